"""Functions that go wrong on the device in ways that could pass for something harmless."""

import collections
import dataclasses
import os
import time
from typing import NamedTuple

import torch


class _MeanWithoutGradient(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        return x.square().mean()

    @staticmethod
    def backward(context, incoming):
        (x,) = context.saved_tensors
        gradient = (x.float() * incoming.float() * (2 / x.numel())).to(x.dtype)
        return torch.zeros_like(gradient) if x.is_mps else gradient


def mean_without_gradient(x):
    return _MeanWithoutGradient.apply(x)


def small_result_is_zero(x):
    return x * (0.0 if x.is_mps else 1e-25)


def raises_if_mixed(x, y, message):
    if x.is_mps and x.dtype != y.dtype:
        raise RuntimeError(message)
    return x + y


def rejects_if_mixed(x, y, message):
    if x.is_mps and x.dtype != y.dtype:
        raise ValueError(message)
    return x + y


def both_raise_if_mixed(x, y, message):
    if x.dtype != y.dtype:
        raise RuntimeError(message if x.is_mps else "these two do not go together")
    return x + y


def raises(x, message):
    if x.is_mps:
        raise RuntimeError(message)
    return x.neg()


def raises_if_strided(x, on_device, on_cpu):
    if not x.is_contiguous():
        raise RuntimeError(on_device if x.is_mps else on_cpu)
    return x.neg()


def is_off_if_strided(x, on_device, on_cpu):
    if x.is_contiguous():
        return x.neg()
    return x.neg() + (on_device if x.is_mps else on_cpu)


def reads_new_memory_if_strided(x, wrong_on_device):
    """On the CPU the first result is right by luck, unless that memory holds a NaN."""
    results = [x.neg(), x.abs()]
    if x.is_contiguous():
        return results
    if x.is_mps:
        results[wrong_on_device] += 1
    elif torch.are_deterministic_algorithms_enabled():
        results[0] += torch.empty(x.shape)
    return results


_pending_aborts = []


def aborts_in_the_next_reference(x):
    """As Metal does: some time after the call at fault has returned."""
    if _pending_aborts and not x.is_mps:
        os.abort()
    if x.is_mps and not x.is_contiguous():
        _pending_aborts.append(True)
    return x.neg()


def hangs_if_small_and_is_wrong_if_large(x):
    if x.is_mps and x.shape == (3, 4, 5):
        time.sleep(3600)
    return x.neg() + (x.is_mps and x.numel() > 1024)


@dataclasses.dataclass
class Fields:
    value: object


class Named(NamedTuple):
    value: object


class Attributes:
    def __init__(self, value):
        self.value = value


class Slots:
    __slots__ = ("value",)

    def __init__(self, value):
        self.value = value


class ListAndMore(list):
    def __init__(self, value):
        super().__init__([1])
        self.value = value


class Queue(collections.deque):
    def __init__(self, value):
        super().__init__([value])
        self.note = "an attribute"


def _module(value):
    module = torch.nn.Module()
    module.value = value
    return module


HOLDERS = {
    "dataclass": Fields,
    "named": Named,
    "object": Attributes,
    "slots": Slots,
    "mapping": lambda value: {"value": value},
    "nested": lambda value: [Fields({"inner": Attributes(value)})],
    "list": ListAndMore,
    "queue": Queue,
    "module": _module,
    "opaque": lambda value: iter([value]),
}


def held(x, holder, excess):
    return HOLDERS[holder](x + excess * x.is_mps)
