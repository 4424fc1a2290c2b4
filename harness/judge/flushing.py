"""MPS flushes float32 and bfloat16 subnormals to zero: operands, intermediates and results."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from harness.execution.observation import Observation
from harness.tensors.nested import named_tensors
from harness.tensors.numbers import FLUSHED_DTYPES, flushed


def any_to_flush(arguments: Mapping[str, Any], reach: int) -> bool:
    operands = (each for _, each in named_tensors("", list(arguments.values())))
    lost = (flushed(each, reach) - each for each in operands if _may_flush(each))
    return any((each.abs() > 0).any() for each in lost)


@contextlib.contextmanager
def on_the_cpu_too() -> Iterator[None]:
    """Meanwhile this thread's own arithmetic flushes, where the processor can."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def read_as(actual: Observation, expected: Observation, plain: Observation) -> Observation:
    """The device's answer, as one to the flushed operands that gave `expected`.

    A kernel that only selects may compare flushed values, and return the original bits. And the
    sign of a flushed zero is undefined. So all that lies below the least normal number is equal.
    Each element may flush or not, so one that is as in `plain`, with nothing flushed, is right too.
    """
    values = {
        output: _read_as(value, expected.values.get(output), plain.values.get(output))
        for output, value in actual.values.items()
    }
    return replace(actual, values=values, arguments=expected.arguments)


def _read_as(got: Any, wanted: Any, plain: Any) -> Any:
    if isinstance(got, float) and isinstance(wanted, float):
        return wanted if max(abs(got), abs(wanted)) < torch.finfo(torch.float32).tiny else got
    if not _may_flush(got) or not _may_flush(wanted) or got.shape != wanted.shape:
        return got
    is_right = (flushed(got) == 0) & (flushed(wanted) == 0)
    if _may_flush(plain) and plain.shape == got.shape:
        is_right |= (got == plain) | (got.isnan() & plain.isnan())
    return torch.where(is_right, wanted.to(got.dtype), got)


def _may_flush(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype in FLUSHED_DTYPES
