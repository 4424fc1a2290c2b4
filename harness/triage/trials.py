"""Finds a case's outcome: by running it while there is a device and time, else in the run."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping, Sequence

from harness.isolation.child import Death
from harness.isolation.nursery import DeviceLost
from harness.isolation.runner import Runner
from harness.model.case import Case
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
        recorded: Mapping[str, Outcome],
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
        self.restarts = 0
        # Ops whose results depend on earlier calls: each trial gets a new child.
        self.stateful: set[str] = set()
        self._known: dict[str, Outcome] = {}

    @property
    def live(self) -> bool:
        if self.runner and time.monotonic() > self.deadline:
            self.cut_short = True
            return False
        return self.runner is not None

    def from_records(self) -> "Trials":
        return Trials(self.cases, self.recorded)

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
        outcomes = self.replay([case]) if is_stateful else self._run([case])
        if outcomes:
            self._known[text] = outcomes[0]
        return self._known.get(text)

    def fails(self, case_id: CaseId, symptom: Symptom) -> bool:
        outcome = self.outcome(case_id)
        return outcome is not None and symptom_of(outcome) == symptom

    def replay(self, cases: Sequence[Case], at_exit: bool = False) -> list[Outcome]:
        """The outcomes of cases run in turn in a new child, and with `at_exit` of its exit."""
        if self.runner is None or not self.live:
            return []
        self.restarts += 1
        if at_exit:
            with Runner(self.runner.options, self.runner.timeout) as own:
                outcomes = [own.run(case) for case in cases]
            return [*outcomes, *own.late_faults]
        self.runner.discard_child()
        outcomes = self._run(cases)
        if self.runner:
            self.runner.discard_child()
        return outcomes

    def culprit(self, case: Case, symptom: Symptom) -> Culprit:
        """The first kernel that goes wrong, if one can be named."""
        assert self.runner is not None
        if case.op in self.stateful:
            self.runner.discard_child()
        raises = symptom.kind.family in (Family.EXCEPTION, Family.FATAL)
        try:
            return self.runner.ask(FindKernel(case, shipped_kernel_specs(), raises))
        except Death as death:
            return Culprit(death.kernel)
        except DeviceLost:
            self._give_up_device()
            return Culprit()

    @contextlib.contextmanager
    def patience(self, symptom: Symptom) -> Iterator[None]:
        runner = self.runner
        if runner is None or symptom.kind is not Kind.HANG:
            yield
            return
        before = runner.timeout
        runner.timeout = min(before, HANG_SECONDS)
        try:
            yield
        finally:
            runner.timeout = before

    def _recorded(self, case_id: str, digest: str) -> Outcome | None:
        """The run's outcome, if it judged this very case."""
        outcome = self.recorded.get(case_id)
        if outcome and outcome.status.is_judged and outcome.digest in ("", digest):
            return outcome
        return None

    def _give_up_device(self) -> None:
        self.runner = None
        self.cut_short = True

    def _run(self, cases: Sequence[Case]) -> list[Outcome]:
        assert self.runner is not None
        try:
            outcomes = [self.runner.run(case) for case in cases]
        except DeviceLost:
            self._give_up_device()
            return []
        self.restarts += sum(map(is_fatal, outcomes))
        return outcomes
