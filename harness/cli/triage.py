"""`mpsdiff triage`: turns a run's new failures into a few bug reports."""

import argparse
from dataclasses import replace
from pathlib import Path

from harness.cli import add_options
from harness.expectations.lists import list_folders, load_lists
from harness.model.errors import Exit
from harness.model.text import printable
from harness.model.wire import ChildOptions
from harness.plugin import options
from harness.plugin.settings import Settings, given_flags, seconds, settings_from, with_switches_of
from harness.results.run import Run, read_run
from harness.triage.budget import Budget
from harness.triage.cases import specs_of
from harness.triage.folder import OutputFolder
from harness.triage.publisher import PAGE, Publisher
from harness.triage.records import Records
from harness.triage.session import TriageJob, triage
from harness.triage.summary import Summary


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN")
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
    add_options(parser, "as for `run`", (specs, options.IMPORT, options.TIMEOUT, options.XFAIL))


def main(arguments: argparse.Namespace) -> Exit:
    budget = Budget(seconds("--budget", arguments.time))
    settings = settings_from(given_flags(arguments))
    run = read_run(arguments.run)
    records = Records(run, read_run(arguments.baseline) if arguments.baseline else None)
    expectations = load_lists(list_folders(settings.xfail)).for_platform(run.platform)
    failures = records.new_failures()
    specs = specs_of(run, arguments.specs, settings.selection.specs) if failures else ()
    summary = Summary(records, expectations)
    publisher = Publisher(OutputFolder(arguments.folder), summary, _say)
    _announce(run, len(failures), are_new=bool(records.baseline))
    if failures:
        child = _child_as_in(run, settings)
        pythons = arguments.pythons or _project_pythons(settings)
        job = TriageJob(records, failures, specs, child, pythons, settings.timeout, budget)
        triage(job, publisher, _say)
    else:
        publisher.publish([])
    fixed = sum(summary.fixed.values())
    _say(f"fixed cases: {fixed:,}; list entries that can go: {len(summary.entries_to_remove):,}")
    _say(f"wrote {arguments.folder / PAGE}")
    return Exit.OK


def _child_as_in(run: Run, settings: Settings) -> ChildOptions:
    child = with_switches_of(run.platform, settings.child)
    return replace(child, device=run.platform.device, python=None)


def _project_pythons(settings: Settings) -> list[str]:
    return [settings.child.python] if settings.child.python else []


def _announce(run: Run, failures: int, are_new: bool) -> None:
    noun = "failure" if failures == 1 else "failures"
    if are_new:
        noun = f"new {noun}"
    _say(f"{run.platform.label}: {failures:,} {noun}")
    if not run.is_complete:
        _say("note: the run is not complete")


def _say(text: str) -> None:
    print(printable(text), flush=True)
