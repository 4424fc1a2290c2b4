"""`mpsdiff report`: runs as a regression matrix."""

import argparse
import gc
from dataclasses import replace
from pathlib import Path

from harness.expectations.lists import list_folders, load_lists
from harness.model.errors import Exit
from harness.model.outcome import Outcome
from harness.model.text import printable
from harness.plan.selection import Selection
from harness.plugin import options
from harness.plugin.settings import Settings, given_flags, settings_from
from harness.plugin.wording import rerun_command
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
    parser.add_argument(options.XFAIL.flag, **options.XFAIL.keywords())
    parser.add_argument(
        "--history",
        type=Path,
        metavar="DIR",
        help="compare with the nights kept here, and add this one",
    )
    parser.add_argument(
        "--triage", type=Path, metavar="DIR", help="link these findings (default: triage/ in --out)"
    )


def main(arguments: argparse.Namespace) -> Exit:
    from harness.report.history import History
    from harness.report.site import write_report

    settings = settings_from(given_flags(arguments))
    of_runs: dict[Path, Settings] = {}

    def rerun(outcome: Outcome, run: Run) -> str:
        if run.path not in of_runs:
            of_runs[run.path] = _as_in(run, settings)
        return rerun_command(outcome, of_runs[run.path], run.platform.device)

    lists, history = load_lists(list_folders(settings.xfail)), History(arguments.history)
    gc.disable()  # millions of outcomes pass through, in no cycle; looking for one takes a quarter of the time
    try:
        write_report(arguments.runs, arguments.folder, lists, history, arguments.triage, rerun)
    finally:
        gc.enable()
    print(printable(str(arguments.folder / "index.html")))
    return Exit.OK


def _as_in(run: Run, settings: Settings) -> Settings:
    """The project's settings, with all that the run file says of its own."""
    selection = Selection(
        **{name: value for name, value in run.selection.items() if name in vars(settings.selection)}
    )
    switches = run.platform.settings
    child = replace(
        settings.child,
        device=None,
        allow_tf32="allow_tf32" in switches,
        metal_validation="metal_validation" in switches,
    )
    return replace(settings, selection=selection, child=child)
