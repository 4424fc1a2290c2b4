"""A place for one child at a time, which is replaced when it dies or can no longer be trusted."""

import time
from collections import deque

from harness.isolation.child import Child, Death, Demise
from harness.isolation.memory import MemoryBudget
from harness.model import memory, messages
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure, unjudged
from harness.model.status import Reason, Status
from harness.model.wire import ChildOptions, LimitMemory, Phase, Reply, Request, RunCase

REMEMBERED = 200  # ids, for a failure that depends on an earlier case
STDERR_KEPT = 4000
_RESTART_PAUSES = (0.0, 1.0, 4.0)


class DeviceLost(Exception):
    """The device no longer passes its known-good case, even in a new child."""


class Nursery:
    """Starts children. A spare costs an import of torch, so one is kept only after a death."""

    def __init__(self, options: ChildOptions) -> None:
        self.options = options
        self.keeps_a_spare = False
        self._spare: Child | None = Child(options)
        self._has_worked = False

    def child(self) -> Child:
        pauses = iter(_RESTART_PAUSES)
        while True:
            child = self._spare or Child(self.options)
            self._spare = Child(self.options) if self.keeps_a_spare else None
            try:
                child.ready()
            except BaseException as error:
                child.kill()
                if not isinstance(error, InputError) or not self._has_worked:
                    raise
                if (pause := next(pauses, None)) is None:
                    raise DeviceLost(str(error)) from None
                time.sleep(pause)
            else:
                self._has_worked = True
                return child

    def close(self) -> None:
        if self._spare:
            self._spare.kill()


class Seat:
    def __init__(self, nursery: Nursery, budget: MemoryBudget) -> None:
        self.child: Child | None = None
        self.history: deque[str] = deque(maxlen=REMEMBERED)  # of the present child
        self.ops: set[str] = set()  # that it has run
        self.served = 0
        self._nursery, self._budget = nursery, budget
        self._limit: int | None = None

    def occupant(self) -> Child:
        self.child = self.child or self._nursery.child()
        return self.child

    def vacate(self, troubled: bool = True) -> None:
        """The next request gets a fresh child."""
        if self.child:
            self.child.kill()
            self._nursery.keeps_a_spare |= troubled
        self.child, self._limit = None, None
        self.history, self.ops, self.served = deque(maxlen=REMEMBERED), set(), 0

    def ask(self, request: Request[Reply], timeout: float, limit: int | None = None) -> Reply:
        child = self.occupant()
        try:
            return child.ask(request, timeout, limit or self._budget.total)
        finally:
            if not child.is_open:
                self.vacate()

    def attempt(self, request: RunCase, timeout: float, alone: bool) -> Outcome:
        """`alone` waits until no other worker is running a case, and takes all the memory."""
        child, case = self.occupant(), request.case
        self.history.append(case.id)
        self.ops.add(case.op)
        self.served += 1
        with self._budget.turn(alone) as limit:
            try:
                if limit != self._limit:
                    self._limit = limit
                    self.ask(LimitMemory(limit), timeout)
                outcome, healthy = self.ask(request, timeout, limit)
            except Death as death:
                if death.demise is Demise.MEMORY:
                    return _outcome_of_overeating(death, case, limit - child.bytes_at_start)
                return outcome_of(death, timeout)
        outcome = _with_stderr(outcome, child.stderr) if child.stderr else outcome
        if not healthy or outcome.kind is Kind.GPU_FAULT:
            self.vacate()
        return outcome


def evidence_of(death: Death) -> Evidence:
    return Evidence(
        message=messages.abort_reason(death.stderr),
        signal=death.signal,
        phase=death.phase,
        stderr=death.stderr[-STDERR_KEPT:],
    )


def outcome_of(death: Death, timeout: float) -> Outcome:
    if death.demise is Demise.HANG:
        return failure(Kind.HANG, f"no reply in {timeout:g} s", evidence_of(death))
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
        outcome.known.message = fault
    elif outcome.status is Status.PASS and (warning := messages.fallback(stderr)):
        outcome = failure(Kind.FELL_BACK, warning, Evidence(message=warning))
    if outcome.status is Status.FAIL:
        outcome.known.stderr = stderr[-STDERR_KEPT:]
    return outcome
