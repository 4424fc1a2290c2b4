"""Tests the device before its ops, so that what every case rests on is blamed only once."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from harness import checks
from harness.isolation.child import Death
from harness.isolation.nursery import DeviceLost
from harness.isolation.runner import Runner
from harness.isolation.seat import outcome_of
from harness.model import dtypes, layout, messages
from harness.model.case import Case
from harness.model.errors import NoDevice
from harness.model.evidence import Evidence
from harness.model.needs import Need, Probe
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason
from harness.model.wire import Cargo, ListResults, TryProbe

# A bug in one of these is that op's own. If fewer than two of them work, no op is to blame.
KERNELS = ("mul", "add", "eq", "sum", "abs")
ENOUGH_KERNELS = 2
LONGEST_COPY = 2**25  # elements, of one that is tried again after a failure


class _Fault(NamedTuple):
    need: Need
    dtype: str
    finding: Outcome


class SelfTest:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._findings: dict[str, Outcome] = {}  # by id
        self._told: set[str] = set()
        self._faults: list[_Fault] = []
        self._dtypes: tuple[str, ...] = ()  # that were tested
        self._computing: str | None = None  # the first of them in which kernels ran
        self._kernels = list(KERNELS)
        self._copies: dict[Cargo, Outcome | None] = {}
        self._compiler_doubted_for: set[str] = set()

    def run(self, device: str) -> None:
        """Raises NoDevice if it runs no kernels."""
        self._dtypes = () if device == "cpu" else dtypes.GROUPS["storable"]
        for dtype in self._dtypes:
            if self._lacks(Need.ALLOCATION, dtype) or self._lacks(Need.UPLOAD, dtype):
                continue
            self._lacks(Need.QUEUED_COPY, dtype)
            self._lacks(Need.VIEWS, dtype)
            if dtype in dtypes.GROUPS["all"]:
                self._test_kernels(device, dtype)

    def excuse(self, case: Case) -> Outcome | None:
        """For a case whose operands rest on what is broken."""
        if not self._faults:
            return None
        used = {case.dtype, case.autocast}
        used.update(each.dtype for each in case.operands if each.kind.on_device)
        return self._excuse_by_dtype(case, used)

    def explain(self, case: Case, outcome: Outcome) -> Outcome | None:
        """For a failure that is the device's own, though the self-test had not shown it.

        Raises DeviceLost if the compiler has died meanwhile.
        """
        kind = outcome.kind
        if not self._dtypes or kind is None or kind.is_fatal or kind.is_only_printed:
            return None
        if messages.is_a_compiler_failure(outcome.known.message):
            self._doubt_the_compiler(case.op)
        if not kind.is_silent and not self._faults:
            return None
        results = self._results(case)
        excuse = self._excuse_by_dtype(case, {each.dtype for each in results})
        if excuse or not kind.is_silent:
            return excuse
        findings = map(self._bad_copy, (*_buffers(case), *results))
        return next(map(_resting_on, filter(None, findings)), None)

    def untold(self, finding_id: str) -> Iterator[Outcome]:
        """The finding, the first time. One on which no case rests is never told."""
        if finding_id not in self._told:
            self._told.add(finding_id)
            yield self._findings[finding_id]

    def speaks_for(self, case: Case) -> bool:
        """Whether a finding with its id has been told."""
        return case.id in self._told

    def _lacks(self, need: Need, dtype: str) -> bool:
        probe = Probe(need, dtype)
        if fault := self._try(probe):
            self._note(probe, fault)
        return fault is not None

    def _note(self, probe: Probe, fault: Outcome) -> None:
        finding = self._finding(probe, fault)
        self._faults.append(_Fault(probe.need, probe.dtype, finding))

    def _test_kernels(self, device: str, dtype: str) -> None:
        fault = self._kernels_fault(dtype)
        if fault is None:
            self._computing = self._computing or dtype
        elif self._computing:
            self._note(Probe(Need.KERNELS, dtype), fault)
        else:
            raise NoDevice(
                f"the device {device} is broken: it copies, but runs no kernels ({fault.detail}). "
                "Restart the machine, or choose another with --device."
            )

    def _kernels_fault(self, dtype: str) -> Outcome | None:
        working, first_fault = 0, None
        for kernel in tuple(self._kernels):
            fault = self._try(Probe(Need.KERNELS, dtype, kernel=kernel))
            if fault:  # it may cost a child in each dtype, so it goes last
                self._kernels.remove(kernel)
                self._kernels.append(kernel)
                first_fault = first_fault or fault
                continue
            working += 1
            if working == ENOUGH_KERNELS:
                return None
        return first_fault

    def _doubt_the_compiler(self, op: str) -> None:
        """In a new child, since this one keeps the kernels that it has compiled."""
        if not self._computing or op in self._compiler_doubted_for:
            return
        self._compiler_doubted_for.add(op)
        self._runner.main.vacate(troubled=False)
        if fault := self._kernels_fault(self._computing):
            raise DeviceLost(f"it runs no kernels ({fault.detail})")

    def _try(self, probe: Probe) -> Outcome | None:
        try:
            return self._runner.ask(TryProbe(probe))
        except Death as death:
            return outcome_of(death)

    def _results(self, case: Case) -> list[Cargo]:
        try:
            return self._runner.ask(ListResults(case), self._runner.timeout_for(case))
        except Death:
            return []

    def _bad_copy(self, cargo: Cargo) -> Outcome | None:
        """A copy may go wrong only at some lengths. The first such length stands for them all."""
        if cargo.dtype not in self._dtypes or not 0 < cargo.elements <= LONGEST_COPY:
            return None
        if cargo not in self._copies:
            probe = Probe(Need.UPLOAD, *cargo)
            fault = self._try(probe)
            alike = (each for other, each in self._copies.items() if other.dtype == cargo.dtype)
            earlier = next(filter(None, alike), None)
            self._copies[cargo] = fault and (earlier or self._finding(probe, fault))
        return self._copies[cargo]

    def _finding(self, probe: Probe, fault: Outcome) -> Outcome:
        """It takes the id of a case that asks the same, which can be listed and run again."""
        evidence = fault.own_evidence()
        need = evidence.need = evidence.need or probe.need
        fault.id = probe._replace(need=need).case_id
        fault.detail = f"{need.subject.format(probe.dtype)} fails: {fault.detail}"
        fault.rank, fault.size = 1, probe.elements
        self._findings[fault.id] = fault
        return fault

    def _excuse_by_dtype(self, case: Case, used: Iterable[str | None]) -> Outcome | None:
        for fault in self._faults:
            if fault.dtype in used and _has_need_of(fault.need, case):
                return _resting_on(fault.finding)
        return None


def _has_need_of(need: Need, case: Case) -> bool:
    if need is Need.QUEUED_COPY:  # any other case blocks, once a queued copy has failed it
        return not checks.named(case.check).waits
    if need is Need.VIEWS:
        has_views = any(each.layout != layout.contiguous(each.shape) for each in case.operands)
        return has_views or case.comparison.strides is not None or case.destination is not None
    return True


def _buffers(case: Case) -> Iterator[Cargo]:
    for operand in case.operands:
        if operand.kind.is_tensor and operand.kind.on_device:
            yield Cargo(operand.dtype, operand.layout.buffer_length(operand.shape))


def _resting_on(finding: Outcome) -> Outcome:
    return unjudged(Reason.SELF_TEST, finding.id, Evidence(rests_on=finding.id))
