"""Runs a cell's cases: skips the likely repeats of a crash, and confirms what would be news."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile

from harness.isolation.confirm import Confirmer
from harness.isolation.patience import Patience
from harness.isolation.repeats import Fatality, Repeats
from harness.isolation.runner import Runner
from harness.isolation.self_test import SelfTest
from harness.model.case import Case
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason

Excuse = Callable[[Case], Outcome | None]  # gives the outcome of a case that is not to be run


class CellRunner:
    def __init__(
        self,
        runner: Runner,
        excuse: Excuse,
        is_news: Callable[[Outcome], bool],
        deadline: float | None = None,
    ) -> None:
        self._runner = runner
        self._own_excuse = excuse
        self._is_news = is_news
        self._deadline = deadline
        self._patience = Patience()
        self._confirmer = Confirmer(runner, self._patience)
        self._repeats = Repeats()
        self._has_a_new_hang = False
        self.self_test = SelfTest(runner)

    def outcomes(
        self, cases: Sequence[Case], later: Callable[[], Iterator[Case]]
    ) -> Iterator[Outcome]:
        """One for each case, and each finding of the self-test before the first that rests on it.

        `later` gives the cases of the cells that will follow, as far as they are known.
        """
        self._repeats = Repeats()
        self._confirmer.begin_cell()
        for position, case in enumerate(cases):
            if not self._repeats.has_victims:  # or each outcome decides whether the next is run
                coming = chain(cases[position:], later())
                self._runner.send_ahead(takewhile(self._is_due, coming), self._deadline)
            excused = None if self._runner.main.is_next(case) else self._excuse(case)
            outcome = excused.stamped(case) if excused else self._outcome(case)
            if outcome.reason is Reason.SELF_TEST:
                yield from self.self_test.untold(outcome.known.rests_on)
            if not self.self_test.speaks_for(case):
                yield outcome

    def follow_up(self, case: Case) -> Outcome | None:
        """Of one more case of the last cell. None if time is up, or the self-test excuses it."""
        excused = self._excuse(case)
        outcome = excused.stamped(case) if excused else self._outcome(case)
        return None if outcome.reason in (Reason.OUT_OF_TIME, Reason.SELF_TEST) else outcome

    def _is_due(self, case: Case) -> bool:
        return self._excuse(case) is None

    def _excuse(self, case: Case) -> Outcome | None:
        if self._deadline and time.time() > self._deadline:
            return unjudged(Reason.OUT_OF_TIME)
        return self._own_excuse(case) or self.self_test.excuse(case)

    def _outcome(self, case: Case) -> Outcome:
        suspected = self._repeats.suspect(case)
        if suspected and not self._repeats.breaks_new_ground(case):
            return _likely_repeat(suspected).stamped(case)

        hang = suspected if suspected and suspected.kind is Kind.HANG else None
        patience = self._patience.for_a_suspect(case) if hang else self._patience.for_any(case)
        history = self._runner.main.history
        outcome = self._runner.run(case, patience=patience)
        if hang and outcome.kind is Kind.HANG:  # it may only have been slow
            self._repeats.note_stall(case, hang)
            self._learn_from_the_hangs(case.op)
            return _likely_repeat(hang).stamped(case)
        if outcome.kind is Kind.HANG and self._is_news(outcome) and not self._has_a_new_hang:
            if patience < math.inf:  # only a whole timeout may turn a run red
                outcome = self._runner.run(case)
            self._has_a_new_hang = outcome.kind is Kind.HANG
        if outcome.status.is_judged and not (outcome.kind and outcome.kind.is_death):
            self._patience.note_time(case, self._runner.main.seconds)
        if outcome.kind and self._is_news(outcome):
            if excuse := self.self_test.explain(case, outcome):
                return excuse.stamped(case)
            outcome = self._confirmer.confirm(case, outcome, list(history)[:-1])
        self._repeats.note(case, outcome)
        if outcome.kind is Kind.HANG:
            self._learn_from_the_hangs(case.op)
        return outcome

    def _learn_from_the_hangs(self, op: str) -> None:
        for fatality, pattern in self._repeats.patterns().items():
            if fatality.kind is Kind.HANG:
                self._patience.note_hang(op, pattern)


def _likely_repeat(of: Fatality) -> Outcome:
    outcome = unjudged(Reason.LIKELY_REPEAT, evidence=Evidence(repeats=of.id))
    outcome.detail += f" of the {of.kind} of {of.id}"
    return outcome
