"""The floats that a call reads and gives, and the worst that they hold."""

import cmath
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from harness.live.invocation import Invocation
from harness.tensors.fetch import fetch
from harness.tensors.nested import named_tensors
from harness.tensors.numbers import is_inexact
from harness.watch.journal import Extreme

_HALVES = (torch.float16, torch.bfloat16)


def float_results(call: Invocation, returned: Any) -> list[Tensor]:
    """What it returned and wrote, on any device."""
    if isinstance(returned, tuple) and call.overload.spec.private_results:
        returned = returned[0]
    found = {id(each): each for _, each in named_tensors("", returned)}
    if call.overload.written:
        found |= {id(each): each for each in call.written().values()}
    return list(filter(_has_floats, found.values()))


def float_inputs(call: Invocation, device: str) -> dict[str, Tensor]:
    """Those on the device, so that an upload of a NaN counts as making it."""
    unread = call.written() if call.overload.spec.overwrites or "out" in call.arguments else {}
    return {
        name: tensor
        for name, tensor in call.tensors().items()
        if name not in unread and tensor.device.type == device and _has_floats(tensor)
    }


def extreme_of(tensors: Iterable[Tensor]) -> Extreme:
    """Waits for the device."""
    return max(map(_extreme_of_one, filter(_has_floats, tensors)), default=Extreme.FINITE)


def extreme_of_number(number: complex) -> Extreme:
    if cmath.isfinite(number):
        return Extreme.FINITE
    return Extreme.NAN if cmath.isnan(number) else Extreme.INFINITY


def _extreme_of_one(tensor: Tensor) -> Extreme:
    try:
        total = _total(tensor)
    except RuntimeError:  # the device cannot sum this one
        tensor = fetch(tensor)
        total = _total(tensor)
    if cmath.isfinite(total.item()):
        return Extreme.FINITE
    if tensor.isnan().any():
        return Extreme.NAN
    return Extreme.INFINITY if tensor.isinf().any() else Extreme.FINITE


def _total(tensor: Tensor) -> Tensor:
    if tensor.dtype is torch.complex32:
        tensor = torch.view_as_real(tensor.resolve_conj())
    return tensor.sum(dtype=torch.float32) if tensor.dtype in _HALVES else tensor.sum()


def _has_floats(tensor: Tensor) -> bool:
    is_dense = tensor.layout is torch.strided and not tensor.is_nested and not tensor.is_meta
    return is_dense and is_inexact(tensor) and tensor.itemsize > 1 and tensor.numel() > 0
