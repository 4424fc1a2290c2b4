"""Finds a case's outcome: by running it while there is a device and time, else in the run."""

import contextlib
import math
import time
from collections import ChainMap
from collections.abc import Iterator, MutableMapping, Sequence

from harness.isolation.child import Death
from harness.isolation.nursery import DeviceLost
from harness.isolation.runner import Runner
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.ids import CaseId
from harness.model.kinds import Family, Kind
from harness.model.outcome import Outcome
from harness.model.wire import Culprit, FindKernel
from harness.spec.catalog import shipped_kernel_specs
from harness.triage.cases import Cases
from harness.triage.symptom import Symptom, is_fatal, symptom_of

# Once a case is known to hang, a simpler one that takes this long is taken to hang too.
HANG_SECONDS = 10


class Trials:
    def __init__(
        self,
        cases: Cases,
        recorded: MutableMapping[str, Outcome],
        runner: Runner | None = None,
        trusted: bool = True,
    ) -> None:
        """If the recorded outcomes are `trusted` on the runner's platform, none is run again."""
        self.cases = cases
        self.recorded = recorded
        self.runner = runner
        self.trusted = trusted
        self.deadline = math.inf
        # Whether a question went unanswered for lack of time, or of a working device.
        self.cut_short = False
        self.is_lost = False  # whether the device has stopped working
        self.restarts = 0
        # Ops whose results depend on earlier calls: each trial gets a new child.
        self.stateful: set[str] = set()
        self._known: dict[str, Outcome] = {}
        self._replays: dict[tuple[tuple[str, ...], bool], list[Outcome]] = {}
        self._culprits: dict[str, Culprit] = {}
        self._sought: Symptom | None = None

    def allow(self, seconds: float) -> None:
        """No trial begins after so long."""
        self.deadline = time.monotonic() + seconds
        self.cut_short = False

    @property
    def live(self) -> bool:
        if self.runner and time.monotonic() > self.deadline:
            self.cut_short = True
            return False
        return self.runner is not None

    @property
    def is_out_of_time(self) -> bool:
        """Whether more time would answer more."""
        return self.cut_short and not self.is_lost

    def from_records(self) -> "Trials":
        trials = Trials(self.cases, self.recorded)
        trials.is_lost = self.is_lost
        return trials

    def so_far(self) -> "Trials":
        """Runs nothing, but knows the outcomes of what has been run here too."""
        return Trials(self.cases, ChainMap(self._known, self.recorded))

    def is_costly(self, op: str, symptom: Symptom) -> bool:
        return symptom.kind.is_fatal or op in self.stateful

    def mark_stateful(self, op: str) -> None:
        if op not in self.stateful:
            self.stateful.add(op)
            self._known = {key: each for key, each in self._known.items() if each.op != op}

    def outcome(self, case_id: CaseId, again: bool = False, run: bool = True) -> Outcome | None:
        """None where there is no such case, or no way to know. `again` distrusts the records."""
        text = str(case_id)
        if text in self._known:
            return self._known[text]
        case = self.cases.find(text)
        if case is None:
            return None
        recorded = self._recorded(text, case.digest)
        is_stateful = case.op in self.stateful
        record_will_do = recorded and self.trusted and not again and not is_stateful
        if self.runner is None or record_will_do:
            return recorded
        if not run or not self.live:
            return None
        outcomes = self.replay([case]) if is_stateful else self._run_in_used_child(case)
        if outcomes:
            self._known[text] = outcomes[0]
        return self._known.get(text)

    def fails(self, case_id: CaseId, symptom: Symptom) -> bool:
        outcome = self.outcome(case_id)
        return outcome is not None and symptom_of(outcome) == symptom

    def replay(self, cases: Sequence[Case], at_exit: bool = False) -> list[Outcome]:
        """The outcomes of cases run in turn in a new child, and with `at_exit` of its exit."""
        key = tuple(case.id for case in cases), at_exit
        if key not in self._replays and self.live:
            self.restarts += 1
            self._replays[key] = self._run_to_exit(cases) if at_exit else self._run_alone(cases)
        return self._replays.get(key, [])

    def culprit(self, case: Case, symptom: Symptom) -> Culprit | None:
        """The first kernel that goes wrong, if one can be named. None if it cannot be asked."""
        if case.id not in self._culprits and self.live:
            try:
                self._culprits[case.id] = self._find_culprit(case, symptom)
            except DeviceLost:
                self._give_up_device()
        return self._culprits.get(case.id)

    @contextlib.contextmanager
    def seeking(self, symptom: Symptom) -> Iterator[None]:
        """While the trials are about this symptom."""
        self._sought = symptom
        runner = self.runner
        if runner is None or symptom.kind is not Kind.HANG:
            yield
            return
        before = runner.timeout
        try:
            runner.timeout = min(before, HANG_SECONDS)
            yield
        finally:
            runner.timeout = before

    def _find_culprit(self, case: Case, symptom: Symptom) -> Culprit:
        assert self.runner is not None
        if case.op in self.stateful:
            self.runner.discard_child()
        raises = symptom.kind.family in (Family.EXCEPTION, Family.FATAL)
        request = FindKernel(case, shipped_kernel_specs(), raises)
        if not symptom.kind.is_fatal:
            with contextlib.suppress(Death):  # another bug's doing, so a new child is asked
                return self.runner.ask(request)
        try:
            return self.runner.ask(request)
        except Death as death:
            return Culprit(death.kernel)

    def _recorded(self, case_id: str, digest: str) -> Outcome | None:
        """The run's outcome, if it judged this very case."""
        outcome = self.recorded.get(case_id)
        if outcome and outcome.status.is_judged and outcome.digest in ("", digest):
            return outcome
        return None

    def _give_up_device(self) -> None:
        self.runner = None
        self.cut_short = self.is_lost = True

    def _run_in_used_child(self, case: Case) -> list[Outcome]:
        """A crash that is not the one sought may be the doing of the child's earlier calls."""
        outcomes = self._run([case])
        if any(each.kind is Kind.CRASH and symptom_of(each) != self._sought for each in outcomes):
            self.restarts -= 1  # it tells nothing of this finding, so that is not charged for it
            return self._run([case])
        return outcomes

    def _run_alone(self, cases: Sequence[Case]) -> list[Outcome]:
        runner = self.runner
        assert runner is not None
        runner.discard_child()
        outcomes = self._run(cases)
        runner.discard_child()
        return outcomes

    def _run_to_exit(self, cases: Sequence[Case]) -> list[Outcome]:
        assert self.runner is not None
        try:
            with Runner(self.runner.options, self.runner.timeout) as own:
                outcomes = [own.run(case) for case in cases]
        except (DeviceLost, InputError):  # the latter, if not even its first child starts
            self._give_up_device()
            return []
        return [*outcomes, *own.late_faults]

    def _run(self, cases: Sequence[Case]) -> list[Outcome]:
        assert self.runner is not None
        try:
            outcomes = [self.runner.run(case) for case in cases]
        except DeviceLost:
            self._give_up_device()
            return []
        self.restarts += sum(map(is_fatal, outcomes))
        return outcomes
