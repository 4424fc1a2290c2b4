"""Runs a cell's cases: skips the likely repeats of a crash, and confirms what would be news."""

import time
from collections.abc import Callable, Iterable, Iterator

from harness.isolation.confirm import Confirmer
from harness.isolation.repeats import Fatality, Repeats
from harness.isolation.runner import Runner
from harness.model.case import Case
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason

# A suspect of a known hang gets this long, or this many times the cell's slowest case.
LEAST_PATIENCE = 2.0
PATIENCE = 10

Excuse = Callable[[Case], Outcome | None]  # gives the outcome of a case that is not to be run


class CellRunner:
    def __init__(self, runner: Runner, excuse: Excuse, is_news: Callable[[Outcome], bool]) -> None:
        self._runner, self._excuse, self._is_news = runner, excuse, is_news
        self._confirmer = Confirmer(runner)
        self._repeats = Repeats()
        self._slowest = 0.0

    def outcomes(self, cases: Iterable[Case]) -> Iterator[Outcome]:
        """One for each case."""
        self._repeats, self._slowest = Repeats(), 0.0
        self._confirmer.begin_cell()
        for case in cases:
            excused = self._excuse(case)
            yield excused.stamped(case) if excused else self._outcome(case)

    def _outcome(self, case: Case) -> Outcome:
        suspected = self._repeats.suspect(case)
        if suspected and not self._repeats.breaks_new_ground(case):
            return _likely_repeat(suspected).stamped(case)
        runner = self._runner
        runner.main.occupant()  # so that starting a child is not timed
        history, started = runner.main.history, time.monotonic()
        timeout = self._patience(case) if suspected and suspected.kind is Kind.HANG else None
        outcome = runner.run(case, timeout=timeout)
        if suspected and timeout and outcome.kind is Kind.HANG:  # it may only have been slow
            self._repeats.note_stall(case, suspected)
            return _likely_repeat(suspected).stamped(case)
        if outcome.kind is not Kind.HANG:
            self._slowest = max(self._slowest, time.monotonic() - started)
        if outcome.kind and self._is_news(outcome):
            outcome = self._confirmer.confirm(case, outcome, list(history)[:-1])
        self._repeats.note(case, outcome)
        return outcome

    def _patience(self, case: Case) -> float:
        return min(self._runner.timeout_for(case), max(LEAST_PATIENCE, PATIENCE * self._slowest))


def _likely_repeat(of: Fatality) -> Outcome:
    outcome = unjudged(Reason.LIKELY_REPEAT, evidence=Evidence(repeats=of.id))
    outcome.detail += f" of the {of.kind} of {of.id}"
    return outcome
