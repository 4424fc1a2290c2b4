"""`mpsdiff report`: runs as a regression matrix."""

import argparse
import gc
from dataclasses import replace
from pathlib import Path

from harness.expectations.lists import list_folders, load_lists
from harness.model.errors import Exit, InputError
from harness.model.outcome import Outcome
from harness.model.text import printable
from harness.plan.selection import Selection
from harness.plugin import options
from harness.plugin.settings import Settings, given_flags, settings_from, with_switches_of
from harness.plugin.wording import rerun_command
from harness.report.columns import read_columns
from harness.report.history import DEFAULT_NIGHTS, History
from harness.results.run import Run

DEFAULT_FOLDER = Path("reports/latest")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs", nargs="+", type=Path, metavar="RUN", help="a run file, or a folder of them"
    )
    parser.add_argument(
        "--out",
        dest="folder",
        type=Path,
        default=DEFAULT_FOLDER,
        metavar="DIR",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--baseline",
        dest="baselines",
        action="append",
        default=[],
        type=Path,
        metavar="RUN",
        help="compare with this run, or folder of runs, as `diff` does, whatever its platform",
    )
    parser.add_argument(options.XFAIL.flag, **options.XFAIL.keywords())
    parser.add_argument(
        "--history",
        type=Path,
        metavar="DIR",
        help="compare with the nights kept here, and add this one",
    )
    parser.add_argument(
        "--nights",
        type=int,
        default=DEFAULT_NIGHTS,
        metavar="N",
        help="how many nights the history keeps; older ones are deleted (default: %(default)s)",
    )
    parser.add_argument(
        "--triage", type=Path, metavar="DIR", help="show these findings (default: triage/ in --out)"
    )


def main(arguments: argparse.Namespace) -> Exit:
    from harness.report.findings import read_findings
    from harness.report.site import check_folder, write_report

    if arguments.nights < 2:
        raise InputError(
            f"--nights takes 2 or more, for tonight and the night before, not {arguments.nights}."
        )
    settings = settings_from(given_flags(arguments))
    settings_by_run: dict[Path, Settings] = {}

    def rerun(outcome: Outcome, run: Run) -> str:
        if run.path not in settings_by_run:
            settings_by_run[run.path] = _as_in(run, settings)
        return rerun_command(outcome, settings_by_run[run.path], run.platform.device)

    lists = load_lists(list_folders(settings.xfail))
    history = History(arguments.history, arguments.nights)
    out = arguments.folder
    check_folder(out)
    findings = read_findings(arguments.triage, out)
    # Millions of outcomes pass through, in no cycle. Looking for one takes a quarter of the time.
    gc.disable()
    try:
        columns = read_columns(arguments.runs, arguments.baselines)
        write_report(columns, out, lists, history, findings, rerun)
    finally:
        gc.enable()
    print(printable(str(out / "index.html")))
    return Exit.OK


def _as_in(run: Run, settings: Settings) -> Settings:
    """The project's settings, with all that the run file says of its own."""
    fields = vars(settings.selection)
    recorded = {name: value for name, value in run.selection.items() if name in fields}
    child = replace(with_switches_of(run.platform, settings.child), device=None)
    if run.launch.imports is not None:
        child = replace(child, imports=run.launch.imports, python=run.launch.python)
    return replace(settings, selection=Selection(**recorded), child=child)
