"""Puts other numbers into the memory that a kernel must not read, to show one that does."""

import contextlib
import ctypes
import math
import os
import warnings
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from harness.model.case import Operand
from harness.tensors.numbers import is_inexact


class Soil(NamedTuple):
    for_floats: float
    for_integers: int
    for_bytes: int  # of what malloc gives
    packs: bool = False  # the operands are made contiguous, as in a kernel's own copies


# Some kernels skip a NaN, and others notice nothing else.
FINITE = Soil(-3.0, 41, 0x3F)  # that byte makes a finite number in every float dtype
NAN = Soil(math.nan, 43, 0xFF)

_OVERREAD = 2**16  # elements. A vectorized kernel may read a whole stride or tile too far

_M_PERTURB = -6  # glibc's option: fill new memory with the complement of this value's low byte
_NOT_ZERO = 0x100  # a value of 0 would turn the option off


def among(soil: Soil, operand: Operand, buffer: Tensor) -> Tensor:
    """A copy, with soil behind it further than a kernel reads that ignores a stride of 0.

    Soil lies before it too, where an offset that overflows 16 bits points.
    """
    stray = buffer[-1:].clone()
    may_be_an_index = operand.values.bounds or operand.values.data
    if is_inexact(buffer):
        stray.fill_(soil.for_floats)
    elif not may_be_an_index:
        stray.fill_(soil.for_integers)
    behind = stray.expand(operand.numel + _OVERREAD)
    if operand.written:  # it may be resized, and a part of a storage cannot be
        return torch.cat([buffer, behind])[: len(buffer)]
    whole = torch.cat([stray.expand(_OVERREAD), buffer, behind])
    from_the_buffer = whole.untyped_storage()[_OVERREAD * buffer.element_size() :]
    copy = buffer.new_empty(0).set_(from_the_buffer, 0, buffer.shape, (1,))
    return copy.data  # with a new version counter, or else it would count as written


@contextlib.contextmanager
def new_memory_filled(soil: Soil) -> Iterator[None]:
    with _filled_by_torch(), _filled_by_malloc(soil.for_bytes):
        yield


@contextlib.contextmanager
def _filled_by_malloc(byte: int) -> Iterator[None]:
    """For what torch leaves unfilled: most ops' results, and oneDNN's scratch space."""
    set_option = getattr(ctypes.CDLL(None), "mallopt", None)
    if set_option is None:  # as on macOS
        yield
        return
    usual = os.environ.get("MALLOC_PERTURB_", "")
    set_option(_M_PERTURB, _NOT_ZERO | (0xFF - byte))
    try:
        yield
    finally:
        set_option(_M_PERTURB, int(usual) if usual.isdecimal() else 0)


@contextlib.contextmanager
def _filled_by_torch() -> Iterator[None]:
    """In deterministic mode, torch fills what it allocates or resizes with NaN."""
    was_on = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    # `torch.use_deterministic_algorithms` would import the compiler to pass the setting on.
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        torch._C._set_deterministic_algorithms(was_on, warn_only=only_warned)
