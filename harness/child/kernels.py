"""Finds the first ATen kernel of a case that goes wrong, by watching it as a program is watched."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import DispatchKey

from harness import checks
from harness.execution.device import Device
from harness.execution.execution import Execution, Side, shapes_for
from harness.judge.blame import judge
from harness.live import hooks
from harness.live.cases import case_of
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation, is_plain, mapped
from harness.live.overloads import Overloads
from harness.model.case import Case
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import Culprit, Cure, FindKernel, ListKernels
from harness.tensors.fetch import fetch
from harness.tensors.nested import named_tensors

# They move data about for other kernels, and are not taken apart.
_PLUMBING = ("_to_copy", "clone", "copy_", "_local_scalar_dense")

Hooks = contextlib.AbstractContextManager[Any]


def answer(request: FindKernel | ListKernels, device: Device) -> Culprit | frozenset[str]:
    overloads = Overloads(request.specs)
    if isinstance(request, ListKernels):
        return _called(request.case, overloads)
    trail = _Trail(device, overloads, judging=not request.raises)
    if request.case.earlier:
        _run(request.case.earlier, device, contextlib.nullcontext())
    _run(request.case, device, hooks.hooked(overloads, trail.on_call, trail.on_composite))
    return Culprit(trail.raised) if request.raises else trail.culprit()


def _called(case: Case, overloads: Overloads) -> frozenset[str]:
    names = set()

    def note(call: Invocation) -> Any:
        if call.tensors() and not call.overload.view and call.overload.name not in _PLUMBING:
            names.add(_name(call))
        return call.run()

    _run(case, Device("cpu"), hooks.below_autograd(overloads, note))
    return frozenset(names)


def _run(case: Case, device: Device, following: Hooks) -> None:
    shapes = shapes_for(case, device)
    with contextlib.suppress(Exception), checks.named(case.check).setting():
        execution = Execution(case, Side.on(device), device, shapes)
        with following:
            execution.run()


def _name(call: Invocation) -> str:
    return str(call.op._schema.name)


class _Faulty(NamedTuple):
    culprit: Culprit
    is_faint: bool  # merely imprecise, so any other is the likelier cause


class _Trail:
    """Judges each kernel as it is called, and keeps the suspects."""

    def __init__(self, device: Device, overloads: Overloads, judging: bool) -> None:
        self.raised = ""  # the innermost kernel that an exception came from
        self._device = device
        self._overloads = overloads
        self._judging = judging and device.type != "cpu"
        self._faulty: list[_Faulty] = []  # an inner kernel comes before the one that called it
        self._unjudged: list[str] = []  # those that draw numbers, or that the CPU lacks

    def culprit(self) -> Culprit:
        if self._faulty:
            return min(self._faulty, key=lambda each: each.is_faint).culprit
        return Culprit(next(iter(self._unjudged), ""))

    def on_call(self, call: Invocation) -> Any:
        if call.overload.view:
            return call.run()
        return self._follow(call, partial(self._run_in_parts, call))

    def on_composite(self, call: Invocation) -> Any:
        """Ops such as `lstm` choose their kernels by the device, above autograd."""
        if torch.is_autocast_enabled(self._device.type):
            return call.run()
        faulty_before = len(self._faulty)
        unjudged_before = len(self._unjudged)
        returned = self._follow(call, call.run)
        if len(self._unjudged) > unjudged_before:  # a kernel within it is the nearer suspect
            within = self._faulty[faulty_before:]
            others = [each for each in within if each.culprit.kernel != _name(call)]
            self._faulty[faulty_before:] = others
        return returned

    def _follow(self, call: Invocation, run: Callable[[], Any]) -> Any:
        experiment = self._experiment(call)
        with self._in_flight(_name(call)):
            returned = run()
        if experiment:
            with contextlib.suppress(Exception), hooks.aside():
                self._note(experiment, judge(experiment.returned(returned)))
        return returned

    def _experiment(self, call: Invocation) -> LiveExperiment | None:
        if not self._judging or call.overload.excuse or not call.touches(self._device.type):
            return None
        if call.overload.draws_numbers(call.arguments):
            self._unjudged.append(_name(call))
            return None
        with contextlib.suppress(Exception), hooks.aside():
            if all(map(is_plain, call.tensors().values())):
                return LiveExperiment(call, case_of(call, self._device.type), guards_inputs=True)
        return None

    def _note(self, experiment: LiveExperiment, outcome: Outcome) -> None:
        name = _name(experiment.call)
        if outcome.status is Status.ABSENT:
            self._unjudged.append(name)
        elif outcome.status is Status.FAIL:
            culprit = Culprit(name, self._cure(experiment))
            self._faulty.append(_Faulty(culprit, outcome.kind is Kind.IMPRECISE))

    def _cure(self, experiment: LiveExperiment) -> Cure | None:
        for name, value in experiment.call.arguments.items():
            tensors = [tensor for _, tensor in named_tensors(name, value)]
            if any(map(_is_lazy, tensors)) and self._is_right(experiment, name, _resolved):
                return Cure(name, lazy=True)
            if not all(map(_is_packed, tensors)) and self._is_right(experiment, name, _packed):
                return Cure(name, lazy=False)
        return None

    def _is_right(
        self, experiment: LiveExperiment, argument: str, change: Callable[[Tensor], Tensor]
    ) -> bool:
        call = experiment.snapshot.rebuild(home=True)
        call.arguments[argument] = mapped(call.arguments[argument], change)
        again = LiveExperiment(call, experiment.case)
        try:
            return judge(again.returned(call.run())).status is Status.PASS
        except Exception:
            return False

    @contextlib.contextmanager
    def _in_flight(self, name: str) -> Iterator[None]:
        progress = self._device.progress
        outer = progress.kernel
        progress.kernel = name
        try:
            yield
            self._device.synchronize()
        except Exception:
            self.raised = self.raised or name
            raise
        finally:
            progress.kernel = outer

    def _run_in_parts(self, call: Invocation) -> Any:
        """An op with no kernel for the device is made of others, and those are followed too."""
        if not self._is_made_of_others(call):
            return call.run()
        with hooks.below_autograd(self._overloads, self.on_call):
            return call.run(partial(call.op._op_dk, DispatchKey.CompositeExplicitAutograd))

    def _is_made_of_others(self, call: Invocation) -> bool:
        if self._device.type == "cpu" or call.overload.name in _PLUMBING:
            return False
        has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, call.op.name())
        own_key = torch._C._dispatch_key_for_device(self._device.type)
        only_shared = has_kernel("CompositeExplicitAutograd") and not has_kernel(own_key)
        return only_shared and not _has_number_for_a_tensor(call)


def _has_number_for_a_tensor(call: Invocation) -> bool:
    """A mode is handed a Python number for a wrapped one, which the kernel itself would refuse."""
    return any(
        str(declared.type) == "Tensor" and not isinstance(given, Tensor)
        for declared, given in zip(call.op._schema.arguments, call.arguments.values())
    )


def _is_lazy(tensor: Tensor) -> bool:
    return tensor.is_conj() or tensor.is_neg()


def _is_packed(tensor: Tensor) -> bool:
    dense = tensor.is_contiguous() and 0 not in tensor.stride()
    return dense and not tensor.storage_offset() and not _is_lazy(tensor)


def _resolved(tensor: Tensor) -> Tensor:
    return fetch(tensor).to(tensor.device) if _is_lazy(tensor) else tensor


def _packed(tensor: Tensor) -> Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype).copy_(fetch(tensor)).to(tensor.device)
