"""`mpsdiff repro`: prints a script for a case that needs only torch."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

from harness.cli import add_options
from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.errors import Exit, InputError
from harness.model.wire import WriteScript
from harness.plugin import options
from harness.plugin.settings import given_flags, settings_from
from harness.results.run import read_run
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases, catalog_of


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="CASE", help="any case id")
    parser.add_argument(
        "--run",
        type=Path,
        help="write it for this run's device and specs, and for how it failed there",
    )
    child = (option for option in options.CHILD if option.metavar)
    add_options(
        parser,
        "as for `run`; the device need not be here",
        (options.SPECS, *child, options.TIMEOUT),
    )


def main(arguments: argparse.Namespace) -> Exit:
    settings = settings_from(given_flags(arguments))
    run = read_run(arguments.run) if arguments.run else None
    specs, device = settings.selection.specs, settings.child.device or (run and run.platform.device)
    if device and not re.fullmatch(r"[a-z][a-z0-9_]*(:[0-9]+)?", device):
        raise InputError(f"{device!r} cannot name a device. Use mps, cuda or cpu.")
    catalog = catalog_of(run, arguments.specs, specs) if run else load_catalog(specs)
    runner = Runner(
        replace(settings.child, device="cpu" if device else None), 10 * settings.timeout
    )
    try:
        case = Cases(catalog, runner.ask).named(arguments.id)
        outcome = run.outcomes.get(case.id) if run else None
        chosen = device or runner.platform().device
        imports = settings.child.imports
        request = WriteScript(case, chosen, outcome, imports=imports, seconds=settings.timeout)
        sys.stdout.write(runner.ask(request))
    except Death as death:
        raise InputError(
            f"the CPU cannot run {arguments.id} ({death}), so no script can compare with it."
        ) from None
    finally:
        runner.close(gently=False)
    if not device and chosen == "cpu":
        print(
            "note: there is no GPU here, so the script tests the CPU. For a Mac, add --device mps.",
            file=sys.stderr,
        )
    return Exit.OK
