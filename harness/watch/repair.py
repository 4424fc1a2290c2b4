"""Gives a program the CPU's result in place of a faulty call's."""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from harness.execution.observation import Observation
from harness.live import hooks
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation, mapped
from harness.model.kinds import Kind
from harness.model.layout import Layout
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.watch.journal import Journal

_HALVES = (torch.float16, torch.bfloat16)
_Experiments = Mapping[int | None, LiveExperiment]  # by position in a listwise call


class Repairs:
    """A call that cannot be repaired keeps the device's result, and is counted as such."""

    def __init__(self, journal: Journal, device: str) -> None:
        self._journal = journal
        self._device = device

    def of_results(
        self,
        experiments: _Experiments,
        outcomes: Mapping[int | None, Outcome],
        returned: Any,
        is_composite: bool,
    ) -> Any:
        for position, outcome in outcomes.items():
            if outcome.status is not Status.FAIL:
                continue
            experiment = experiments[position]
            if outcome.kind is Kind.DID_NOT_RAISE:
                self._count(experiment.call, worked=True)
                with hooks.aside():
                    experiment.operands().run_reference()  # raises the CPU's error
            is_part = position is not None and returned is not None
            own = returned[position:][:1] if is_part else returned
            with contextlib.suppress(_Beyond):
                own = self._result(experiment, own, is_composite)
            if position is not None and is_part:
                returned = [*returned[:position], *own, *returned[position + 1 :]]
            else:
                returned = own
        return returned

    def of_error(self, experiments: _Experiments, error: Exception, is_composite: bool) -> Any:
        try:
            results = [self._result(each, None, is_composite) for each in experiments.values()]
        except _Beyond:
            raise error from None
        if None in experiments or results[0] is None:
            return results[0]
        return [tensor for part in results for tensor in part]

    def of_composite(self, call: Invocation) -> Any:
        """Runs a call above autograd on the CPU, where its backward then runs too."""
        tracks_gradients = torch.is_grad_enabled()

        def download(tensor: Tensor) -> Tensor:
            return tensor.cpu().to(call.dtype_of(tensor))

        with hooks.aside(), torch.set_grad_enabled(tracks_gradients):
            moved = {name: mapped(value, download) for name, value in call.arguments.items()}
            on_cpu = call.with_arguments(moved)
            results = on_cpu.run()
            for tensor, values in zip(call.written().values(), on_cpu.written().values()):
                _store(tensor, values.detach())
            results = _changed(results, lambda values: values.to(self._device))
        self._count(call, worked=True)
        return results

    def _result(self, experiment: LiveExperiment, returned: Any, is_composite: bool) -> Any:
        call = experiment.call
        try:
            if call.overload.view:
                raise _Beyond
            with hooks.aside():
                if _has_done_damage(experiment) or (is_composite and call.overload.written):
                    experiment.snapshot.restore()
                if not is_composite:
                    results = _repaired(experiment, returned, self._device)
                    self._count(call, worked=True)
                    return results
            return self.of_composite(call)
        except Exception:
            self._count(call, worked=False)
            raise _Beyond from None

    def _count(self, call: Invocation, worked: bool) -> None:
        self._journal.write("repairs", {(call.label, worked): 1})


class _Beyond(Exception):
    """The call cannot be repaired."""


def _has_done_damage(experiment: LiveExperiment) -> bool:
    actual = vars(experiment).get("actual")  # absent for a position that was not judged
    return isinstance(actual, Observation) and actual.damage is not None


def _repaired(experiment: LiveExperiment, returned: Any, device: str) -> Any:
    """For a call below autograd. What it wrote is set right in place."""
    call = experiment.call
    on_cpu = experiment.operands()
    try:
        wanted = on_cpu.run_reference()
    except RuntimeError:  # the CPU lacks this mix of dtypes, so the judge took float32 too
        on_cpu = experiment.operands(_without_halves)
        wanted = _in_dtypes_of(on_cpu.run_reference(), returned)
    written = {}
    for tensor, values in zip(call.written().values(), on_cpu.written().values()):
        _store(tensor, values)
        written[id(values)] = tensor
    home = call.arguments.get("device") or device

    def upload(values: Tensor) -> Tensor:
        return written[id(values)] if id(values) in written else values.to(home)

    results = _changed(wanted, upload)
    if call.overload.spec.private_results and isinstance(returned, tuple):
        # The rest are in the form that the device's backward reads.
        return results[0], *returned[1:]
    return results


def _store(tensor: Tensor, values: Tensor) -> None:
    """Only flat runs of elements cross, since copies have bugs of their own."""
    if tensor.shape != values.shape:
        tensor.resize_(values.shape)
    shape, strides = tuple(tensor.shape), tensor.stride()
    span = Layout("", strides).span(shape)
    flat = torch.empty(0, dtype=tensor.dtype, device=tensor.device)
    flat.set_(tensor.untyped_storage(), int(tensor.storage_offset()), (span,), (1,))
    fetched = flat.cpu()
    view = fetched.as_strided(shape, strides)
    view = view.conj() if tensor.is_conj() else view
    (torch._neg_view(view) if tensor.is_neg() else view).copy_(values)
    flat.copy_(fetched)


def _changed(results: Any, change: Callable[[Tensor], Tensor]) -> Any:
    if isinstance(results, tuple):
        return tuple(_changed(each, change) for each in results)
    return mapped(results, change)


def _without_halves(values: Tensor) -> Tensor:
    return values.float() if values.dtype in _HALVES else values


def _in_dtypes_of(wanted: Any, returned: Any) -> Any:
    if isinstance(wanted, tuple | list):
        return type(wanted)([_in_dtypes_of(*pair) for pair in zip(wanted, returned)])
    are_tensors = isinstance(wanted, Tensor) and isinstance(returned, Tensor)
    return wanted.to(returned.dtype) if are_tensors else wanted
