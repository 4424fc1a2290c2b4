"""Tries what the harness itself needs of the device, with as little of the harness as it can."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from harness.execution.device import Device
from harness.execution.execution import shapes_for
from harness.execution.link import pattern
from harness.judge import errors
from harness.model.case import Case
from harness.model.evidence import Aspect, Evidence, Role
from harness.model.kinds import Kind
from harness.model.messages import Raised
from harness.model.needs import Need, Probe
from harness.model.outcome import Outcome, failure
from harness.model.wire import Cargo, Phase
from harness.tensors.fetch import fetch
from harness.tensors.numbers import bits, dtype_name, same_bits

_Answers = tuple[Tensor, Tensor]  # what came back from the device, and what should have
_UNARY = ("abs", "sum")


def fault_in(probe: Probe, device: Device) -> Outcome | None:
    device.enter(Phase.FORWARD)
    fault = _fault(_TRIALS[probe.need], probe, device)
    if fault is None:
        return None
    if probe.need is Need.UPLOAD and _fault(_download_alone, probe, device):
        probe = probe._replace(need=Need.DOWNLOAD)
    fault.own_evidence().need = probe.need
    return fault


def results_of(case: Case, device: Device) -> list[Cargo]:
    """As the CPU gives them."""
    seen = shapes_for(case, device)
    tensors = seen.tensors().values() if seen else ()
    return [Cargo(dtype_name(each.dtype), math.prod(each.shape)) for each in tensors]


def _fault(trial: "_Trial", probe: Probe, device: Device) -> Outcome | None:
    dtype = getattr(torch, probe.dtype, None)
    if dtype is None:  # nor has the CPU, so its cases are absent
        return None
    try:
        got, wanted = trial(pattern(dtype, torch.Size([probe.elements])), probe, device)
        device.synchronize()
    except Exception as error:
        return errors.only_the_device_raised(Raised.of(error))
    return None if same_bits(got, wanted) else _wrong(got, wanted)


def _wrong(got: Tensor, wanted: Tensor) -> Outcome:
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return failure(Kind.WRONG_METADATA, "the result has another dtype or shape")
    differs = (bits(got) != bits(wanted)).reshape(got.numel(), -1).any(1)
    evidence = Evidence(aspect=Aspect.VALUES, result="result", role=Role.RETURNED)
    evidence.shape, evidence.wrong = list(got.shape), int(differs.sum())
    detail = f"{evidence.wrong} of {got.numel()} elements differ"
    return failure(Kind.WRONG_VALUES, detail, evidence)


def _allocate(sent: Tensor, probe: Probe, device: Device) -> _Answers:
    torch.empty(sent.shape, dtype=sent.dtype, device=device.name)
    return sent, sent


def _there_and_back(sent: Tensor, probe: Probe, device: Device) -> _Answers:
    return sent.to(device.name).cpu(), sent


def _download_alone(sent: Tensor, probe: Probe, device: Device) -> _Answers:
    """The bytes go up as another dtype."""
    carrier = torch.int8 if sent.dtype == torch.uint8 else torch.uint8
    return sent.view(carrier).to(device.name).view(sent.dtype).cpu(), sent


def _queued(sent: Tensor, probe: Probe, device: Device) -> _Answers:
    return sent.to(device.name, non_blocking=True).to("cpu", non_blocking=True), sent


def _view(sent: Tensor, probe: Probe, device: Device) -> _Answers:
    geometry = (3, 2), (2, 7), 3
    return fetch(sent.to(device.name).as_strided(*geometry)), sent.as_strided(*geometry)


def _kernel(sent: Tensor, probe: Probe, device: Device) -> _Answers:
    """On small whole numbers, for which every dtype has one right answer."""
    operand = (torch.arange(probe.elements) % 3).to(sent.dtype)
    function = getattr(torch, probe.kernel)
    count = 1 if probe.kernel in _UNARY else 2
    return function(*[operand.to(device.name)] * count).cpu(), function(*[operand] * count)


_Trial = Callable[[Tensor, Probe, Device], _Answers]
_TRIALS: dict[Need, _Trial] = {
    Need.ALLOCATION: _allocate,
    Need.UPLOAD: _there_and_back,
    Need.QUEUED_COPY: _queued,
    Need.VIEWS: _view,
    Need.KERNELS: _kernel,
}
