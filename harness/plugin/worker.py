"""Runs the cases of pytest items: in the one process of a plain run, or in each xdist worker."""

import pickle
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import pytest

from harness.expectations.lists import Lists
from harness.expectations.verdict import Tally, Verdict
from harness.isolation import hazards
from harness.isolation.cell import CellRunner
from harness.isolation.nursery import DeviceLost
from harness.isolation.runner import Runner
from harness.model.case import Case
from harness.model.errors import Exit, InputError
from harness.model.outcome import Outcome, unjudged, untried
from harness.model.platform import Platform
from harness.model.status import Reason, Status
from harness.plan.reduction import Reduction
from harness.plan.selection import Plan
from harness.plugin import wording
from harness.plugin.agenda import Agenda
from harness.plugin.nodes import CellFailed, CellItem
from harness.plugin.settings import Settings
from harness.results.writer import WriteError

SHOWN_FOR_A_CELL = 5
DRAWN_AT_A_TIME = 32  # rows


@dataclass
class WorkerSetup:
    """What the recorder tells each worker before the first item. Every field can cross execnet."""

    deadline: float | None = None
    finished_cells: list[str] = field(default_factory=list)
    recorded_ids: list[str] = field(default_factory=list)  # of the other cells
    folder: str | None = None  # for the locks on the memory budget


class Fatal(NamedTuple):
    """Why the run cannot go on."""

    code: Exit
    message: str


@dataclass
class Dispatch:
    """What a worker tells the recorder, riding on a pytest report."""

    platform: Platform | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    finished: bool = False  # the item ran to its end
    cut: bool = False  # the time budget left its cases unlisted
    fatal: Fatal | None = None

    def packed(self) -> bytes:
        return zlib.compress(pickle.dumps(self), 1)

    @staticmethod
    def unpacked(data: bytes) -> "Dispatch":
        dispatch: Dispatch = pickle.loads(zlib.decompress(data))
        return dispatch


class Worker:
    def __init__(
        self, settings: Settings, plan: Plan, lists: Lists, runner: Runner, setup: WorkerSetup
    ) -> None:
        self.settings = settings
        self.lists = lists
        self.runner = runner
        self.setup = setup
        # A recorder in this process takes both directly. Else they ride on the next report.
        self.record: Callable[[Outcome], None] = self._dispatch_outcome
        self.announce: Callable[[Platform], None] = self._dispatch_platform
        self._plan = plan
        self._dispatch = Dispatch()
        self._platform: Platform | None = None
        self._cells = CellRunner(runner, self._excuse, self._is_news, setup.deadline)
        self._agenda = Agenda(plan, setup.finished_cells, setup.recorded_ids)
        self._failed: dict[str, CellFailed] = {}  # by node id
        self._fatal: Fatal | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> Generator[None, object, object]:
        self._agenda.begin(item, nextitem)
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, pytest.TestReport]:
        report: pytest.TestReport = yield
        if call.excinfo and call.excinfo.errisinstance(CellFailed):
            report.mpsdiff_judged = True  # type: ignore[attr-defined]
        if isinstance(item, CellItem) and self._dispatch != Dispatch():
            report.mpsdiff = self._dispatch.packed()  # type: ignore[attr-defined]
            self._dispatch = Dispatch()
        return report

    def prepare(self) -> None:
        """Before each item, so that the platform is known and shown before the first case runs."""
        if self._platform is None and not self._fatal:
            try:
                self._platform = self.runner.platform()
                self._cells.self_test.run(self._platform.device)
                self.announce(self._platform)
                self._expectations = self.lists.for_platform(self._platform)
            except (InputError, DeviceLost) as error:
                self._fatal = self._dispatch.fatal = _as_fatal(error)

    def run(self, item: CellItem) -> None:
        if self._fatal or item.session.shouldstop:
            pytest.skip("the run is stopping")
        if self._agenda.is_finished(item):
            pytest.skip("recorded before the run was resumed")
        if item.nodeid in self._failed:  # another plugin runs it again, whatever its marks say
            raise self._failed[item.nodeid]
        try:
            self._run(item)
        except CellFailed as failed:
            self._failed[item.nodeid] = failed
            raise

    def _run(self, item: CellItem) -> None:
        tally = Tally(self._expectations, self.settings.fail_on)
        try:
            complaints = self._run_cases(item, tally)
        except (InputError, DeviceLost, WriteError) as error:
            self._fatal = _as_fatal(error)
            complaints = [self._fatal.message]
        self._dispatch.fatal = self._fatal
        _conclude(tally, complaints)

    def _run_cases(self, item: CellItem, tally: Tally) -> list[str]:
        """Returns the text of each failure that gates."""
        complaints = []
        for outcome in self._outcomes(item):
            self.record(outcome)
            judgement = tally.add(outcome)
            if tally.gates(outcome, judgement) or judgement.verdict is Verdict.DEFECT:
                command = wording.rerun_command(outcome, self.settings, self._device)
                complaints.append(wording.failure_text(outcome, judgement, command))
                if item.config.getoption("maxfail") == 1:
                    return complaints
        self._dispatch.finished = True
        return complaints

    def finish(self, gently: bool) -> Dispatch:
        self.runner.close(gently)
        return Dispatch(outcomes=self.runner.late_faults)

    @property
    def _device(self) -> str:
        return self._platform.device if self._platform else ""

    def _dispatch_outcome(self, outcome: Outcome) -> None:
        self._dispatch.outcomes.append(outcome)

    def _dispatch_platform(self, platform: Platform) -> None:
        self._dispatch.platform = platform

    def _outcomes(self, item: CellItem) -> Iterator[Outcome]:
        if item.draws_rows:
            yield from self._drawn_outcomes(item)
        elif self._is_too_late_to_list():
            self._dispatch.cut = True
        else:
            yield from self._followed_up(self._agenda.take(item))

    def _drawn_outcomes(self, item: CellItem) -> Iterator[Outcome]:
        """No plan counts on these rows, so those that the budget cuts off are not recorded."""
        rows = self._agenda.drawn(item, self.setup.deadline or 0)
        while batch := list(islice(rows, DRAWN_AT_A_TIME)):
            outcomes = self._followed_up(batch)
            yield from (each for each in outcomes if each.reason is not Reason.OUT_OF_TIME)

    def _followed_up(self, cases: list[Case]) -> Iterator[Outcome]:
        reduction = Reduction(self._plan.follow_up, self._cells.follow_up)

        def later() -> Iterator[Case]:
            return iter(()) if reduction.has_rows else self._agenda.later()

        for outcome in self._cells.outcomes(cases, later):
            reduction.note(outcome)
            yield outcome
        yield from reduction.follow_ups()

    def _is_too_late_to_list(self) -> bool:
        """Listing the rest of a nightly plan takes minutes, so it gets only a short grace."""
        deadline, budget = self.setup.deadline, self.settings.budget
        if not deadline or not budget:
            return False
        grace = max(10, budget / 20)
        return time.time() > deadline + grace

    def _is_news(self, outcome: Outcome) -> bool:
        return self._expectations.judge(outcome).is_news

    def _excuse(self, case: Case) -> Outcome | None:
        is_shared = self.runner.budget.is_shared
        return self._listed_excuse(case) or hazards.excuse(case, self._device, is_shared)

    def _listed_excuse(self, case: Case) -> Outcome | None:
        if all(entry.run for entry in self._expectations.for_op(case.op)):
            return None
        for entry in self._expectations.matching(untried(case)):
            if not entry.run:
                return unjudged(Reason.LISTED, entry.reason)
        return None


def _as_fatal(error: Exception) -> Fatal:
    if isinstance(error, InputError):
        return Fatal(Exit.BAD_INPUT, str(error))
    if isinstance(error, DeviceLost):
        return Fatal(Exit.INTERRUPTED, f"the device stays broken, even for a new process: {error}")
    return Fatal(Exit.HARNESS_ERROR, str(error))


def _conclude(tally: Tally, complaints: list[str]) -> None:
    """Tells pytest how the item ended. Returning is a pass."""
    if complaints:
        shown = complaints[:SHOWN_FOR_A_CELL]
        if len(complaints) > len(shown):
            shown.append(f"... and {len(complaints) - len(shown)} more")
        raise CellFailed("\n\n".join(shown))
    if expected := tally.verdicts[Verdict.EXPECTED]:
        pytest.xfail(f"{expected} of {tally.statuses.total()} cases fail as listed")
    if not tally.statuses[Status.PASS]:
        pytest.skip(f"no case was judged ({', '.join(tally.statuses) or 'none is selected'})")
