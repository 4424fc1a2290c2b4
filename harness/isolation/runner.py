"""Runs cases in a long-lived child, so that a crash, a hang or a GPU fault costs one case."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, takewhile

from harness import checks
from harness.isolation import machine
from harness.isolation.child import Death, Demise, Wait
from harness.isolation.declarations import undeclared_kernel
from harness.isolation.memory import MemoryBudget
from harness.isolation.nursery import Nursery
from harness.isolation.seat import Seat, evidence_of, outcome_of
from harness.model import memory, messages
from harness.model.case import Case
from harness.model.ids import EXIT_CHECK, CaseId, cell_of
from harness.model.kinds import Kind
from harness.model.messages import Category
from harness.model.outcome import Outcome, failure, unjudged
from harness.model.platform import Platform
from harness.model.status import Reason
from harness.model.wire import ChildOptions, Phase, Reply, Request, Tidy, TryOnCpu

DEFAULT_TIMEOUT = 60.0
TIDY_EVERY = 1000  # cases
LIFETIME = 200_000  # cases, for a child
LIFETIME_WITH_GRAPHS = 20_000  # where only exiting frees MPS's graphs
_SUCCESSORS_LEAD = 3000  # cases: the next child imports torch while this one finishes


class Runner:
    def __init__(
        self,
        options: ChildOptions,
        timeout: float = DEFAULT_TIMEOUT,
        budget: MemoryBudget | None = None,
    ) -> None:
        self.options = options
        self.timeout = timeout
        self.budget = budget or MemoryBudget()
        self.late_faults: list[Outcome] = []  # crashes at a child's exit, which belong to no case
        self._nursery = Nursery(options)
        self.main = Seat(self._nursery, self.budget)
        self.witness = Seat(self._nursery, self.budget)  # where failures are tried again

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.close(gently=kind is None)

    def platform(self) -> Platform:
        return machine.detect(self.main.occupant().ready(), self.options)

    def ask(self, request: Request[Reply], timeout: float | None = None) -> Reply:
        """Raises Death if it gets no reply. The next request then gets a new child."""
        return self.main.ask(request, timeout or self.timeout)

    def timeout_for(self, case: Case) -> float:
        """Large tensors take the CPU reference a while."""
        return self.timeout * (1 + case.operand_bytes // 2**27) * checks.named(case.check).slowness

    def send_ahead(self, coming: Iterable[Case], deadline: float | None) -> None:
        """Lets the child get on with the cases that `run` will be given next, in this order."""
        seat = self.main
        until_tidying = TIDY_EVERY - seat.served % TIDY_EVERY
        end = min(len(seat.ahead) + seat.room_ahead, until_tidying)
        if end <= len(seat.ahead):
            return
        unsent = islice(coming, len(seat.ahead), end)
        if cases := list(takewhile(self._fits_its_share, unsent)):
            seat.send(cases, deadline)

    def _fits_its_share(self, case: Case) -> bool:
        return memory.estimate(case) <= self.budget.share

    def run(
        self,
        case: Case,
        seat: Seat | None = None,
        timeout: float | None = None,
        patience: float = math.inf,
    ) -> Outcome:
        """`patience` limits the time on the device, and `timeout` the whole."""
        seat = seat or self.main
        wait = Wait(timeout or self.timeout_for(case), patience)
        needed = memory.estimate(case)
        if needed > self.budget.total:
            return unjudged(Reason.TOO_LARGE, f"it needs about {needed >> 20} MiB").stamped(case)
        history = seat.history
        outcome = seat.attempt(case, wait, needed)
        if _may_be_a_neighbours_doing(outcome):
            seat.vacate()
            outcome = seat.attempt(case, wait, needed=self.budget.total)
        if outcome.kind and outcome.known.phase in (Phase.REFERENCE, Phase.CPU_LAYOUTS):
            outcome = self._after_a_death_on_the_cpu(case, seat, outcome, list(history)[:-1])
        if outcome.kind and outcome.kind.is_lack and seat.child:
            outcome.own_evidence().undeclared = undeclared_kernel(outcome, seat.child.ready())
        if seat is self.main:
            self._maintain()
        elif seat.served >= TIDY_EVERY:
            seat.vacate(troubled=False)
        return outcome.stamped(case)

    def discard_child(self) -> None:
        """The next case gets a fresh child."""
        self.main.vacate()

    def close(self, gently: bool = True) -> None:
        try:
            self._nursery.close()
            self.witness.vacate()
            if gently and not self.main.ahead:
                self._retire()
        finally:
            self.main.vacate()
            self.budget.close()

    def _after_a_death_on_the_cpu(
        self, case: Case, seat: Seat, first: Outcome, earlier: list[str]
    ) -> Outcome:
        """Metal may abort long after the call that caused it, while the CPU has its turn."""
        timeout = self.timeout_for(case)
        try:
            seat.ask(TryOnCpu(case, with_layouts=False), timeout)
        except Death as death:
            own = outcome_of(death)
            return unjudged(Reason.CPU_DIED, f"a {own.kind}: {own.detail}", own.evidence)
        may_blame_the_cpu = first.known.phase != Phase.CPU_LAYOUTS
        again = seat.attempt(case, Wait(timeout), memory.estimate(case), may_blame_the_cpu)
        if again.kind:
            again.own_evidence().alone = True
            return again
        first.own_evidence().alone = False
        first.own_evidence().earlier = earlier
        return replace(
            first, detail=f"during the CPU's turn, which is sound by itself: {first.detail}"
        )

    def _maintain(self) -> None:
        child = self.main.child
        if child is None or self.main.served % TIDY_EVERY:
            return
        history = list(self.main.history)
        try:
            held = self.ask(Tidy()) + child.resident_bytes()
        except Death as death:
            self._note_late_fault(death, history)
            return
        lifetime = LIFETIME_WITH_GRAPHS if child.ready().keeps_its_graphs else LIFETIME
        if self.main.served >= lifetime or held > self.budget.share * 3 // 4:
            self._retire()
        elif self.main.served >= lifetime - _SUCCESSORS_LEAD:
            self._nursery.prepare()

    def _retire(self) -> None:
        if self.main.child and (death := self.main.child.close()):
            self._note_late_fault(death, list(self.main.history))
        self.main.vacate(troubled=False)

    def _note_late_fault(self, death: Death, history: list[str]) -> None:
        if not history:
            return
        evidence = replace(evidence_of(death), phase=EXIT_CHECK, alone=False, earlier=history)
        kind = Kind.HANG if death.demise is Demise.HANG else Kind.CRASH
        fault = failure(kind, f"the child died after its last case had ended: {death}", evidence)
        op, dtype = cell_of(history[-1])
        self.late_faults.append(replace(fault, id=str(CaseId(op, EXIT_CHECK, dtype, {}))))


def _may_be_a_neighbours_doing(outcome: Outcome) -> bool:
    """Earlier cases and other workers take memory too, and a GPU fault has victims."""
    if outcome.reason is Reason.OUT_OF_MEMORY:
        return True
    evidence = outcome.evidence
    if evidence is None:
        return False
    return evidence.category is Category.MEMORY or messages.is_victim(evidence.stderr)
