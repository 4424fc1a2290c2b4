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
from harness.plugin.settings import Settings, given_flags, settings_from
from harness.results.run import Run, read_run
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases, specs_of

_DEVICE_NAME = re.compile(r"[a-z][a-z0-9_]*(:[0-9]+)?")
_NO_GPU = "note: there is no GPU here, so the script tests the CPU. For a Mac, add --device mps."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="CASE", help="any case id")
    parser.add_argument(
        "--run",
        type=Path,
        help="write it for this run's device and specs, and for how it failed there",
    )
    flags = (options.SPECS, options.DEVICE, options.IMPORT, options.PYTHON, options.TIMEOUT)
    add_options(parser, "as for `run`; the device need not be here", flags)


def main(arguments: argparse.Namespace) -> Exit:
    settings = settings_from(given_flags(arguments))
    run = read_run(arguments.run) if arguments.run else None
    named_device = _named_device(settings, run)
    specs = settings.selection.specs
    catalog = load_catalog(specs_of(run, arguments.specs, specs) if run else specs)
    # The child opens a device only to say which is the best one here.
    child = replace(settings.child, device="cpu" if named_device else None)
    runner = Runner(child, 10 * settings.timeout)
    try:
        case = Cases(catalog, runner.ask).named(arguments.id)
        outcome = run.outcomes.get(case.id) if run else None
        device = named_device or runner.platform().device
        script = WriteScript(case, device, outcome, imports=child.imports, seconds=settings.timeout)
        sys.stdout.write(runner.ask(script))
    except Death as death:
        raise InputError(
            f"the CPU cannot run {arguments.id} ({death}), so no script can compare with it."
        ) from None
    finally:
        runner.close(gently=False)
    if not named_device and device == "cpu":
        print(_NO_GPU, file=sys.stderr)
    return Exit.OK


def _named_device(settings: Settings, run: Run | None) -> str | None:
    device = settings.child.device
    if run and not device:
        device = run.platform.device
    if device and not _DEVICE_NAME.fullmatch(device):
        raise InputError(f"{device!r} cannot name a device. Use mps, cuda or cpu.")
    return device
