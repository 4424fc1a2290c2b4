"""A place for one child at a time, which is replaced when it dies or can no longer be trusted."""

from collections import deque
from collections.abc import Sequence

from harness.isolation.child import Child, Death, Demise, Wait
from harness.isolation.memory import MemoryBudget, left_for_the_device
from harness.isolation.nursery import Nursery
from harness.model import memory, messages
from harness.model.case import Case
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure, unjudged
from harness.model.status import Reason, Status
from harness.model.wire import CaseReply, Phase, Reply, Request, RunCases

REMEMBERED = 200  # ids, for a failure that depends on an earlier case
STDERR_KEPT = 4000
MOST_AHEAD = 512  # cases that a child is sent before their turn
_FIRST_BATCH = 8  # cases
_ENOUGH_FOR_A_NAP = 16  # cases ahead


class Seat:
    def __init__(self, nursery: Nursery, budget: MemoryBudget) -> None:
        self.child: Child | None = None
        self.history: deque[str] = deque(maxlen=REMEMBERED)  # of the present child
        self.ops: set[str] = set()  # that it has run
        self.served = 0
        self.ahead: deque[Case] = deque()  # sent to it, and not yet attempted
        self.seconds = 0.0  # that the last case took it
        self._nursery, self._budget = nursery, budget
        self._limit = budget.total
        self._streak = 0
        self._streak_length = 0

    def occupant(self) -> Child:
        self.child = self.child or self._nursery.child()
        return self.child

    def vacate(self, troubled: bool = True) -> None:
        """The next request gets a fresh child."""
        if self.child:
            self.child.kill()
            self._nursery.keeps_a_spare |= troubled
        self._end_the_streak()
        self.child = None
        self.history, self.ops, self.served = deque(maxlen=REMEMBERED), set(), 0

    def ask(self, request: Request[Reply], timeout: float) -> Reply:
        if self.ahead:
            self.vacate(troubled=False)
        child = self.occupant()
        try:
            return child.ask(request, timeout, self._budget.total)
        finally:
            if not child.is_open:
                self.vacate()

    @property
    def room_ahead(self) -> int:
        """A halt wastes what was sent, so the room grows with the streak.

        No batch is longer than the child's backlog, so it has work while the batch is planned.
        """
        backlog = len(self.ahead)
        most = min(2 + 2 * self._streak_length, MOST_AHEAD)
        if backlog > most // 2 or self._budget.is_awaited():
            return 0
        return min(most - backlog, max(backlog, _FIRST_BATCH))

    def is_next(self, case: Case) -> bool:
        """Whether it is the first of those that were sent ahead."""
        return bool(self.ahead) and self.ahead[0] is case

    def send(
        self,
        cases: Sequence[Case],
        deadline: float | None = None,
        needed: int = 0,
        may_blame_the_cpu: bool = True,
    ) -> None:
        """If more bytes are `needed` than a worker's share, it waits for other workers' shares."""
        child = self.occupant()
        if not self.ahead:
            self._limit = self._budget.take_turn(needed)
        self.ahead.extend(cases)
        for_the_device = left_for_the_device(self._limit, child.resident_bytes())
        child.send(RunCases(cases, self._streak, for_the_device, deadline, may_blame_the_cpu))

    def attempt(
        self, case: Case, wait: Wait, needed: int = 0, may_blame_the_cpu: bool = True
    ) -> Outcome:
        if not self.is_next(case):
            if self.ahead:  # their turn never came
                self.vacate(troubled=False)
            self.send([case], needed=needed, may_blame_the_cpu=may_blame_the_cpu)
        child = self.occupant()
        self.history.append(case.id)
        self.ops.add(case.op)
        self.served += 1
        try:
            reply = self._next_reply(child, wait)
        except Death as death:
            if death.demise is Demise.MEMORY:
                return _outcome_of_overeating(death, case, self._limit - child.bytes_at_start)
            return outcome_of(death)
        outcome = _with_stderr(reply.outcome, child.stderr) if child.stderr else reply.outcome
        if not reply.healthy or outcome.kind is Kind.GPU_FAULT:
            self.vacate()
        return outcome

    def _next_reply(self, child: Child, wait: Wait) -> CaseReply:
        self.seconds = 0.0
        if len(self.ahead) >= _ENOUGH_FOR_A_NAP:
            child.let_replies_gather()
        try:
            reply: CaseReply = child.reply(wait, self._limit)
        except BaseException:
            self.vacate()
            raise
        self.seconds = reply.seconds
        if reply.halts:
            self._end_the_streak()
            return reply
        self._streak_length += 1
        self.ahead.popleft()
        if not self.ahead:
            self._budget.end_turn()
        return reply

    def _end_the_streak(self) -> None:
        if self.ahead:
            self.ahead.clear()
            self._budget.end_turn()
        self._streak += 1
        self._streak_length = 0


def evidence_of(death: Death) -> Evidence:
    return Evidence(
        message=messages.abort_reason(death.stderr),
        signal=death.signal,
        phase=death.phase,
        stderr=death.stderr[-STDERR_KEPT:],
    )


def outcome_of(death: Death) -> Outcome:
    if death.demise is Demise.HANG:
        return failure(Kind.HANG, f"no reply in {death.seconds:g} s", evidence_of(death))
    return failure(Kind.CRASH, str(death), evidence_of(death))


def _outcome_of_overeating(death: Death, case: Case, room: int) -> Outcome:
    """The device is excused only if the case could need all the room that it was given."""
    need = max(memory.greatest_need(case), memory.ALWAYS_AT_HAND)
    if need >= room or death.phase in (Phase.REFERENCE, Phase.CPU_LAYOUTS, Phase.COMPARISON):
        return unjudged(Reason.OUT_OF_MEMORY, "raise --max-memory")
    evidence = evidence_of(death)
    evidence.message, evidence.category = "took all the memory", messages.Category.MEMORY
    detail = (
        f"took over {room >> 20} MiB for {case.operand_bytes:,} bytes of operands, and was ended"
    )
    return failure(Kind.CRASH, detail, evidence)


def _with_stderr(outcome: Outcome, stderr: str) -> Outcome:
    """A GPU fault or a fallback may only print."""
    if fault := messages.gpu_fault(stderr):
        outcome = failure(Kind.GPU_FAULT, fault, outcome.evidence)
        outcome.own_evidence().message = fault
    elif outcome.status is Status.PASS and (warning := messages.fallback(stderr)):
        outcome = failure(Kind.FELL_BACK, warning, Evidence(message=warning))
    if outcome.status is Status.FAIL:
        outcome.own_evidence().stderr = stderr[-STDERR_KEPT:]
    return outcome
