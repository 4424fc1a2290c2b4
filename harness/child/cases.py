"""Runs the cases that the parent sends, some of them before it has asked for their outcomes."""

import gc
import time
import traceback
from collections.abc import Iterator

from harness.execution.device import Device
from harness.judge import references
from harness.judge.spec_case import run_case
from harness.model.case import Case
from harness.model.outcome import unjudged
from harness.model.status import Reason, Status
from harness.model.wire import CaseReply, RunCases

_MAY_LEAVE_MUCH = 0.01  # seconds: a longer case may have left large tensors in reference cycles


class CaseService:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._references = references.References(references.BUDGET)
        self._halted_streak: int | None = None

    def replies(self, request: RunCases) -> Iterator[CaseReply]:
        for case in request.cases:
            if request.streak == self._halted_streak:
                return
            reply = self._reply(case, request)
            if reply.halts:
                self._halted_streak = request.streak
            yield reply

    def _reply(self, case: Case, request: RunCases) -> CaseReply:
        if request.deadline and time.time() > request.deadline:
            return CaseReply(unjudged(Reason.OUT_OF_TIME), healthy=True, seconds=0.0)
        device, started = self._device, time.monotonic()
        try:
            device.limit_memory(request.memory_limit)
            outcome = run_case(case, device, request.may_blame_the_cpu, self._references)
        except Exception:
            outcome = unjudged(Reason.OWN_ERROR, traceback.format_exc(limit=-4))
        may_have_raised = outcome.status is not Status.PASS or case.refusals.required
        is_broken = may_have_raised and device.complaint()
        seconds = time.monotonic() - started
        # After a kernel's assertion, freeing a tensor may abort the process.
        if seconds > _MAY_LEAVE_MUCH and not is_broken:
            gc.collect(1)
        # A far layout's buffer may have taken other workers' shares of the memory.
        if case.unfilled_bytes and not is_broken:
            device.empty_cache()
        return CaseReply(outcome, healthy=not is_broken, seconds=seconds)
