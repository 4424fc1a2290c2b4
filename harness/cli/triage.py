"""`mpsdiff triage`: turns a run's new failures into a few bug reports."""

import argparse
from dataclasses import replace
from pathlib import Path

from harness.cli import add_options
from harness.expectations.lists import list_folders, load_lists
from harness.model.errors import Exit
from harness.model.text import printable
from harness.plugin import options
from harness.plugin.settings import given_flags, seconds, settings_from
from harness.results.diff import diff_runs
from harness.results.run import read_run
from harness.triage import summary
from harness.triage.cases import catalog_of
from harness.triage.folder import OutputFolder
from harness.triage.session import TriageJob, new_failures, triage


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
        help="for experiments (default: 30m)",
    )
    specs = options.SPECS._replace(help="the specs of the run, if they have moved")
    add_options(parser, "as for `run`", (specs, options.IMPORT, options.TIMEOUT, options.XFAIL))


def main(arguments: argparse.Namespace) -> Exit:
    settings, budget = settings_from(given_flags(arguments)), seconds("--budget", arguments.time)
    run = read_run(arguments.run)
    baseline = read_run(arguments.baseline) if arguments.baseline else None
    expectations = load_lists(list_folders(settings.xfail)).for_platform(run.platform)
    diff = diff_runs(baseline, run) if baseline else None
    failures = new_failures(run, diff)
    catalog = catalog_of(run, arguments.specs, settings.selection.specs) if failures else None
    output = OutputFolder(arguments.folder)
    _say(
        f"{run.platform.label}: {len(failures):,} {'new ' * bool(baseline)}failure{'s' * (len(failures) != 1)}"
    )
    if not run.is_complete:
        _say("note: the run is not complete")
    findings = {}
    if catalog:
        switches = {
            name: name in run.platform.settings for name in ("allow_tf32", "metal_validation")
        }
        child = replace(settings.child, device=run.platform.device, python=None, **switches)  # type: ignore[arg-type]
        pythons = arguments.pythons or list(filter(None, [settings.child.python]))
        job = TriageJob(run, baseline, catalog, child, pythons, settings.timeout, budget)
        findings = triage(job, failures, output, _say)
    else:
        output.clear()
    data = summary.summary(run, baseline, diff, findings, expectations)
    output.write("findings.json", summary.as_json(data))
    page = output.write("index.html", summary.as_page(data))
    _say(
        f"fixed cases: {sum(data['fixed'].values()):,}; list entries that can go: {len(data['entries_to_remove']):,}"
    )
    _say(f"wrote {page}")
    return Exit.OK


def _say(text: str) -> None:
    print(printable(text), flush=True)
