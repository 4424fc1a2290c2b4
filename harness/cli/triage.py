"""`mpsdiff triage`: turns a run's new failures, or a program's, into a few bug reports."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.cli import add_options
from harness.expectations.lists import Lists, list_folders, load_lists
from harness.model.errors import Exit, InputError
from harness.model.paths import SHIPPED_LISTS, SHIPPED_SPECS
from harness.model.text import printable
from harness.model.wire import ChildOptions
from harness.plugin import options
from harness.plugin.settings import Settings, given_flags, seconds, settings_from, with_switches_of
from harness.results.run import Run, read_run
from harness.snippet.intake import Intake, Program, is_from_a_program
from harness.triage.budget import Budget
from harness.triage.cases import specs_of
from harness.triage.folder import OutputFolder
from harness.triage.publisher import PAGE, Publisher
from harness.triage.records import Records
from harness.triage.session import TriageJob, triage
from harness.triage.summary import Summary

_IMPROVISED = "specs.yaml"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run",
        type=Path,
        metavar="RUN",
        help="a run file; or a Python file of a few lines; or a folder of `mpsdiff watch`",
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="RUN", help="leave out what failed in this run too"
    )
    parser.add_argument(
        "--out", dest="folder", type=Path, required=True, metavar="DIR", help="where findings go"
    )
    parser.add_argument(
        "--python",
        dest="pythons",
        action="append",
        metavar="PATH",
        help="also try each finding under this Python's torch; repeat it to compare versions",
    )
    parser.add_argument(
        "--budget",
        dest="time",
        default="30m",
        metavar="TIME",
        help="stop improving the findings after 90s, 15m or 2h (default: 30m)",
    )
    specs = options.SPECS._replace(help="the specs of the run, if they have moved")
    device = options.DEVICE._replace(help="whose calls to check, in a Python file")
    add_options(
        parser, "as for `run`", (specs, device, options.IMPORT, options.TIMEOUT, options.XFAIL)
    )


def main(arguments: argparse.Namespace) -> Exit:
    budget = Budget(seconds("--budget", arguments.time))
    settings = settings_from(given_flags(arguments))
    lists = load_lists(list_folders(settings.xfail))
    if is_from_a_program(arguments.run):
        _triage_program(arguments, settings, lists, budget)
    else:
        _triage_run(arguments, settings, lists, budget)
    _say(f"wrote {arguments.folder / PAGE}")
    return Exit.OK


def _triage_run(
    arguments: argparse.Namespace, settings: Settings, lists: Lists, budget: Budget
) -> None:
    if arguments.device:
        raise InputError("a run names its own device. Leave out --device.")
    run = read_run(arguments.run)
    baseline = read_run(arguments.baseline) if arguments.baseline else None
    records = Records(run, baseline, _or_shipped(lists))
    failures = records.new_failures()
    specs = specs_of(run, arguments.specs, settings.selection.specs) if failures else ()
    summary = Summary(records, lists.for_platform(run.platform))
    publisher = Publisher(OutputFolder(arguments.folder), summary, _say)
    _announce(run, len(failures), are_new=bool(records.baseline))
    _investigate(records, specs, arguments, settings, budget, publisher)
    fixed = sum(summary.fixed.values())
    _say(f"fixed cases: {fixed:,}; list entries that can go: {len(summary.entries_to_remove):,}")


def _triage_program(
    arguments: argparse.Namespace, settings: Settings, lists: Lists, budget: Budget
) -> None:
    if arguments.baseline:
        raise InputError("--baseline is for a run. To compare versions of torch, use --python.")
    output = OutputFolder(arguments.folder)
    if output.would_replace(arguments.run):
        raise InputError(f"{arguments.run}: is among the files that --out replaces. Give another.")
    specs = [*(arguments.specs or ()), str(SHIPPED_SPECS)]
    child = replace(settings.child, python=None)
    program = Program(arguments.run, specs, child, _pythons(arguments, settings), settings.timeout)
    taken: list[Intake] = []
    if not budget.run(lambda: taken.append(program.take_in(_say))):
        raise InputError(
            f"{arguments.run}: the time ran out before its calls were known. Raise --budget."
        )
    run, improvised, lost = taken[0]
    records = Records(run, None, _or_shipped(lists))
    publisher = Publisher(output, Summary(records, lists.for_platform(run.platform)), _say)
    if improvised:
        output.refuse_if_foreign(_IMPROVISED)
        specs.append(str(publisher.keep(_IMPROVISED, improvised)))
    if not run.outcomes and not lost:
        _say(f"{run.platform.label}: no call is faulty")
    _investigate(records, specs, arguments, settings, budget, publisher)


def _investigate(
    records: Records,
    specs: Sequence[str],
    arguments: argparse.Namespace,
    settings: Settings,
    budget: Budget,
    publisher: Publisher,
) -> None:
    failures = records.new_failures()
    if not failures:
        publisher.publish([])
        return
    child = _child_as_in(records.run, settings)
    pythons = _pythons(arguments, settings)
    job = TriageJob(records, failures, specs, child, pythons, settings.timeout, budget)
    triage(job, publisher, _say)


def _or_shipped(lists: Lists) -> Lists:
    """Even with `--xfail none`, no one wants to report a known bug again."""
    return lists if lists.entries else load_lists([SHIPPED_LISTS])


def _child_as_in(run: Run, settings: Settings) -> ChildOptions:
    child = with_switches_of(run.platform, settings.child)
    return replace(child, device=run.platform.device, python=None)


def _pythons(arguments: argparse.Namespace, settings: Settings) -> list[str]:
    """Those given, or else the project's."""
    return arguments.pythons or ([settings.child.python] if settings.child.python else [])


def _announce(run: Run, failures: int, are_new: bool) -> None:
    noun = "failure" if failures == 1 else "failures"
    if are_new:
        noun = f"new {noun}"
    _say(f"{run.platform.label}: {failures:,} {noun}")
    if not run.is_complete:
        _say("note: the run is not complete")


def _say(text: str) -> None:
    print(printable(text), flush=True)
