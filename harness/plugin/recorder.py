"""The one writer of a run: takes outcomes from the workers, records and judges them, and sets the exit code."""

import contextlib
import json
import time
from collections import Counter
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from harness.expectations.lists import Lists
from harness.expectations.verdict import Expectations, Tally
from harness.model.errors import Exit, InputError
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Reason
from harness.plan.selection import Plan
from harness.plugin import wording
from harness.plugin.console import Console
from harness.plugin.settings import Settings
from harness.plugin.worker import Dispatch, WorkerSetup
from harness.results.run import Run, lines_of, read_run
from harness.results.writer import RunWriter, WriteError

RUNS_FOLDER = Path("reports")


class Recorder:
    def __init__(self, settings: Settings, plan: Plan, lists: Lists, console: Console) -> None:
        self.settings, self.plan, self.lists, self.console = settings, plan, lists, console
        self.started = time.time()
        self.tally = Tally(Expectations())
        self.platform: Platform | None = None
        self.fatal: tuple[Exit, str] | None = None
        self.expects_cells = False
        self._items_left: Counter[str] = Counter()
        self._cut: set[str] = set()
        self.writer = RunWriter(settings.out or _default_path(settings.resume))
        try:
            self._earlier = self._run_to_resume()
        except InputError:
            self.writer.close()
            raise
        self.setup = WorkerSetup(deadline=settings.budget and self.started + settings.budget)
        if self._earlier:
            self._take_over(self._earlier)

    def expect(self, cells: list[str]) -> None:
        """The cells that pytest selected, once for each item."""
        self._items_left, self.expects_cells = Counter(cells), bool(cells)
        self.console.begin(len(cells))

    def receive(self, dispatch: Dispatch, cell: str | None = None) -> None:
        try:
            if dispatch.platform and not self.fatal:
                self._admit(dispatch.platform)
            if self.platform and not (self.fatal and self.fatal[0] is not Exit.INTERRUPTED):
                for outcome in dispatch.outcomes:
                    self.add(outcome)
                if cell and dispatch.finished:
                    self._finish_item(cell, dispatch.cut)
        except InputError as error:
            self.fatal = (Exit.BAD_INPUT, str(error))
        except WriteError as error:
            self.fatal = (Exit.HARNESS_ERROR, str(error))
        self.fatal = self.fatal or dispatch.fatal

    def add(self, outcome: Outcome) -> None:
        self.writer.add(outcome)
        self._judge(outcome)

    def finish(self, interrupted: bool) -> Exit:
        unfinished = [cell for cell, left in self._items_left.items() if left]
        stopped = (
            self.fatal[1]
            if self.fatal
            else "interrupted"
            if interrupted
            else "cut short"
            if unfinished
            else None
        )
        self.console.end()
        try:
            if self.platform:
                self.writer.end(stopped)
        except WriteError as error:
            self.fatal = self.fatal or (Exit.HARNESS_ERROR, str(error))
        self.writer.close()
        if self.platform:
            self._summarize(stopped, len(unfinished))
        if self.fatal:
            self.console.error(self.fatal[1])
            return self.fatal[0]
        code = Exit.INTERRUPTED if interrupted else self.tally.exit_code(complete=not stopped)
        if code is Exit.NOTHING_SELECTED:
            self.console.error(
                "no case was judged. Widen the selection, or give it more time or memory."
            )
        return code

    def _summarize(self, stopped: str | None, unfinished: int) -> None:
        for line in wording.summary_lines(self.tally, time.time() - self.started):
            self.console.say(line)
        if self._cut:
            self.console.say(
                f"{len(self._cut)} more cells were not reached within the budget; --resume goes on"
            )
        if stopped:
            self.console.say(f"stopped early, with {unfinished} cells unfinished; --resume goes on")
        self.console.say(f"run file: {self.writer.path}")

    def _judge(self, outcome: Outcome) -> None:
        judgement = self.tally.add(outcome)
        device = self.platform.device if self.platform else ""
        self.console.outcome(
            outcome, judgement, lambda: wording.rerun_command(outcome, self.settings, device)
        )

    def _finish_item(self, cell: str, cut: bool) -> None:
        self._items_left[cell] -= 1
        self._cut |= {cell} if cut else set()
        if not self._items_left[cell]:
            self.writer.finish_cell(cell, cell in self._cut)

    def _admit(self, platform: Platform) -> None:
        if self.platform:
            if differences := _spelled(self.platform, platform):
                raise InputError(
                    f"the workers are on different platforms ({differences}). Make a run for each."
                )
            return
        if self._earlier and (differences := _spelled(self._earlier.platform, platform)):
            raise InputError(
                f"{self.writer.path}: cannot resume on another platform ({differences}). Start a new run."
            )
        if self._earlier:
            self.writer.resume(self._earlier)
        else:
            self.writer.begin(
                platform, asdict(self.plan.selection), self.plan.digest(), self._items_left
            )
        self.platform = platform
        self.tally = Tally(self.lists.for_platform(platform), self.settings.fail_on)
        self.console.platform(platform, self.plan.selection.tier, self.tally.expectations.note)
        if self._earlier:
            for outcome in self._earlier.outcomes.values():
                self._judge(outcome)
            for cell in self.setup.finished_cells:
                self._items_left.pop(cell, None)
            self._earlier = None

    def _run_to_resume(self) -> Run | None:
        path = _file_to_resume(self.writer.path) if self.settings.resume else None
        if path is None:
            return None
        run = read_run(path)
        selection = json.loads(json.dumps(asdict(self.plan.selection)))
        changed = [
            f"{key} was {run.selection.get(key)!r:.80}"
            for key in selection
            if selection[key] != run.selection.get(key)
        ]
        if changed or run.plan_digest != self.plan.digest():
            cause = "; ".join(changed) or "the specs have changed"
            raise InputError(
                f"{path}: cannot resume with another plan ({cause}). Restore it, or start a new run."
            )
        return run

    def _take_over(self, run: Run) -> None:
        postponed = [
            outcome for outcome in run.outcomes.values() if outcome.reason is Reason.OUT_OF_TIME
        ]
        finished = run.finished_cells - run.cut_cells - {str(each.cell) for each in postponed}
        for outcome in postponed:
            del run.outcomes[outcome.id]
        self.setup.finished_cells = sorted(finished)
        self.setup.recorded_ids = [
            each.id for each in run.outcomes.values() if str(each.cell) not in finished
        ]


def _file_to_resume(out: Path) -> Path | None:
    """None where no outcome has been recorded yet."""
    first_line = next(lines_of(out), b"")
    if first_line:
        is_cut = first_line.startswith(b"{") and not first_line.endswith(b"\n")
        return None if is_cut else out
    # Format 1 kept a run that was to be gzipped under its plain name, until it ended.
    plain = out.with_suffix("")
    if out.suffix == ".gz" and plain.is_file():
        with contextlib.suppress(InputError):
            return None if read_run(plain).ended else plain
    return None


def _spelled(one: Platform, other: Platform) -> str:
    return ", ".join(
        f"{name} {mine} and {theirs}" for name, (mine, theirs) in one.differences(other).items()
    )


def _default_path(resume: bool) -> Path:
    if not resume:
        return RUNS_FOLDER / f"run-{datetime.now():%Y%m%d-%H%M%S-%f}.jsonl"
    if not (runs := list(RUNS_FOLDER.glob("*.jsonl"))):
        raise InputError(f"there is no run in {RUNS_FOLDER}/ to resume. Name one with --out.")
    return max(runs, key=lambda path: path.stat().st_mtime)
