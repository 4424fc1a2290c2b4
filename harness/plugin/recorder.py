"""The one writer of a run: records and judges the workers' outcomes, and sets the exit code."""

import time
from collections import Counter
from dataclasses import asdict

from harness.expectations.lists import Lists
from harness.expectations.verdict import Expectations, Tally
from harness.model.errors import Exit, InputError
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.plan.selection import Plan, parse_shard
from harness.plugin import resuming, wording
from harness.plugin.console import Console
from harness.plugin.settings import Settings
from harness.plugin.worker import Dispatch, Fatal, WorkerSetup
from harness.results.run import Run
from harness.results.writer import RunWriter, WriteError


class Recorder:
    def __init__(self, settings: Settings, plan: Plan, lists: Lists, console: Console) -> None:
        self.settings = settings
        self.plan = plan
        self.lists = lists
        self.console = console
        self.started = time.time()
        self.tally = Tally(Expectations())
        self.platform: Platform | None = None  # None until a worker has told it
        self.fatal: Fatal | None = None
        self.expects_cells = False
        self._items_left: Counter[str] = Counter()  # by cell
        self._cut: set[str] = set()
        self._device_faults: set[str] = set()  # ids; each worker's self-test finds the same
        self.writer = RunWriter(settings.out or resuming.default_run_path(settings.resume))
        self.setup = WorkerSetup(deadline=settings.budget and self.started + settings.budget)
        self._earlier = self._run_to_resume() if settings.resume else None
        if self._earlier:
            resuming.take_over(self._earlier, self.setup)

    def expect(self, cells: list[str]) -> None:
        """The cells that pytest selected, once for each item."""
        self._items_left = Counter(cells)
        self.expects_cells = bool(cells)
        self.console.begin(len(cells))

    def receive(self, dispatch: Dispatch, cell: str | None = None) -> None:
        try:
            if dispatch.platform and not self.fatal:
                self._admit(dispatch.platform)
            if self._can_record():
                for outcome in dispatch.outcomes:
                    self.add(outcome)
                if cell and dispatch.finished:
                    self._finish_item(cell, dispatch.cut)
        except InputError as error:
            self.fatal = Fatal(Exit.BAD_INPUT, str(error))
        except WriteError as error:
            self.fatal = Fatal(Exit.HARNESS_ERROR, str(error))
        self.fatal = self.fatal or dispatch.fatal

    def add(self, outcome: Outcome) -> None:
        if outcome.id not in self._device_faults:
            self.writer.add(outcome)
            self._judge(outcome)

    def note_harness_error(self, message: str) -> None:
        """It ends the run, unless something else already has."""
        self.fatal = self.fatal or Fatal(Exit.HARNESS_ERROR, message)

    def finish(self, interrupted: bool) -> Exit:
        unfinished = sum(1 for left in self._items_left.values() if left)
        stopped = self._why_stopped(interrupted, unfinished)
        self.console.end()
        self._close_file(stopped)
        if self.platform:
            self._summarize(stopped, unfinished)
        if self.fatal:
            self.console.error(self.fatal.message)
            return self.fatal.code
        code = Exit.INTERRUPTED if interrupted else self.tally.exit_code(complete=not stopped)
        if code is Exit.NOTHING_SELECTED:
            self.console.error(
                "no case was judged. Widen the selection, or give it more time or memory."
            )
        return code

    def _run_to_resume(self) -> Run | None:
        try:
            return resuming.run_to_resume(self.writer.path, self.plan, self.settings.label)
        except InputError:
            self.writer.close()
            raise

    def _admit(self, platform: Platform) -> None:
        """The first worker's platform is the run's, and the others must match it."""
        if self.platform is None:
            self._begin(platform)
        elif differences := _differences(self.platform, platform):
            raise InputError(
                f"the workers are on different platforms ({differences}). Make a run for each."
            )

    def _begin(self, platform: Platform) -> None:
        self._open_file(platform)
        self.platform = platform
        _, shards = parse_shard(self.plan.selection.shard or "1/1")
        self.tally = Tally(self.lists.for_platform(platform), self.settings.fail_on, shards)
        self.console.platform(platform, self.plan.scope, self.tally.expectations.note)
        if self._earlier:
            for outcome in self._earlier.outcomes.values():
                self._judge(outcome)
            for cell in self.setup.finished_cells:
                self._items_left.pop(cell, None)
            self._earlier = None

    def _open_file(self, platform: Platform) -> None:
        if not self._earlier:
            selection = asdict(self.plan.selection)
            digest, launch = self.plan.digest(), self.settings.launch
            self.writer.begin(platform, selection, digest, self._items_left, launch=launch)
            return
        if differences := _differences(self._earlier.platform, platform):
            raise InputError(
                f"{self.writer.path}: cannot resume on another platform ({differences}). "
                "Start a new run."
            )
        self.writer.resume(self._earlier)

    def _can_record(self) -> bool:
        """A lost device leaves the file sound, so what is still on its way is kept."""
        if self.platform is None:
            return False
        return self.fatal is None or self.fatal.code is Exit.INTERRUPTED

    def _judge(self, outcome: Outcome) -> None:
        judgement = self.tally.add(outcome)
        if outcome.kind and outcome.known.need:
            self._device_faults.add(outcome.id)
        device = self.platform.device if self.platform else ""
        self.console.outcome(
            outcome, judgement, lambda: wording.rerun_command(outcome, self.settings, device)
        )

    def _finish_item(self, cell: str, cut: bool) -> None:
        self._items_left[cell] -= 1
        if cut:
            self._cut.add(cell)
        if not self._items_left[cell]:
            self.writer.finish_cell(cell, cell in self._cut)

    def _why_stopped(self, interrupted: bool, unfinished: int) -> str | None:
        if self.fatal:
            return self.fatal.message
        if interrupted:
            return "interrupted"
        return "cut short" if unfinished else None

    def _close_file(self, stopped: str | None) -> None:
        try:
            if self.platform:
                self.writer.end(stopped)
        except WriteError as error:
            self.note_harness_error(str(error))
        self.writer.close()

    def _summarize(self, stopped: str | None, unfinished: int) -> None:
        say = self.console.say
        for line in wording.summary_lines(self.tally, time.time() - self.started):
            say(line)
        if self._cut:
            say(f"{len(self._cut)} more cells were not reached within the budget; --resume goes on")
        if stopped:
            say(f"stopped early, with {unfinished} cells unfinished; --resume goes on")
        say(f"run file: {self.writer.path}")
        if not self.fatal:
            for line in wording.next_steps(self.tally, self.writer.path, self.settings):
                say(line)


def _differences(one: Platform, other: Platform) -> str:
    return ", ".join(
        f"{name} {mine} and {theirs}" for name, (mine, theirs) in one.differences(other).items()
    )
