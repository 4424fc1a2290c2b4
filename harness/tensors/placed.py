"""Builds an operand in a buffer, among guard values."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from harness.model.case import Operand
from harness.model.evidence import Aspect
from harness.model.layout import CONJUGATED
from harness.tensors import recipes
from harness.tensors.fetch import fetch
from harness.tensors.numbers import bits, is_inexact, same_bits

_GUARD = 77

Upload = Callable[[Tensor], Tensor]  # copies a buffer to where the operand is to lie


class Damage(NamedTuple):
    """What a call did to bytes that were not its to write."""

    operand: str
    aspect: Aspect  # GUARDS or READ_ONLY
    elements: int
    first: int  # the place in the buffer

    def __str__(self) -> str:
        if self.aspect is Aspect.READ_ONLY:
            return f"{self.elements} elements of the read-only {self.operand} changed"
        return (
            f"{self.elements} guard elements around {self.operand} changed, "
            f"the first at {self.first} in its buffer"
        )


def elements_of(operand: Operand) -> Tensor:
    """Its values, contiguous on the CPU. Elements that share an address share a value."""
    shape, layout = operand.shape, operand.layout
    if not layout.overlaps(shape):
        return recipes.make(operand.values, shape, operand.dtype)
    flat = recipes.make(operand.values, (layout.span(shape),), operand.dtype)
    return flat.as_strided(shape, layout.strides).contiguous()


def guarded_buffer(operand: Operand, elements: Tensor) -> Tensor:
    """A flat CPU tensor that holds the elements in the operand's layout."""
    length = operand.layout.buffer_length(operand.shape)
    buffer = _guards(operand, elements, length)
    stored = _lazily(operand, elements)
    if operand.layout.overlaps(operand.shape):
        addresses = _view(operand, torch.arange(length)).flatten()
        bits(buffer)[addresses] = bits(stored.flatten())
    else:
        _view(operand, buffer).copy_(stored)
    return buffer


class Placed:
    """An operand as one side passes it: with its layout and guards if uploaded, else contiguous."""

    def __init__(self, operand: Operand, elements: Tensor, upload: Upload | None = None) -> None:
        self.operand = operand
        self.elements = elements
        self._buffer: Tensor | None = None
        if upload and operand.kind.is_tensor:
            self._before = guarded_buffer(operand, elements)
            self._buffer = upload(self._before)
            tensor = _lazily(operand, _view(operand, self._buffer))
            if not operand.layout.is_view:
                tensor = tensor.detach()
        else:
            tensor = elements.clone()
        self.value: Any = operand.kind.build(tensor)
        if operand.requires_grad and is_inexact(tensor):
            self.value.requires_grad_()

    def restore(self) -> None:
        if self._buffer is not None:
            self._buffer.copy_(self._before)
        elif self.value.shape == self.elements.shape:
            self.value.detach().copy_(self.elements)

    def damage(self, written: bool) -> Damage | None:
        if self._buffer is None:
            return None
        after = fetch(self._buffer)
        if same_bits(after, self._before):
            return None
        changed = (bits(after) != bits(self._before)).view(len(after), -1).any(1)
        own = torch.zeros_like(changed)
        _view(self.operand, own).fill_(True)
        outside = (changed & ~own).nonzero().flatten()
        if len(outside):
            return Damage(self.operand.name, Aspect.GUARDS, len(outside), int(outside[0]))
        if written:
            return None
        inside = changed.nonzero().flatten()
        return Damage(self.operand.name, Aspect.READ_ONLY, len(inside), int(inside[0]))


def _guards(operand: Operand, elements: Tensor, length: int) -> Tensor:
    if elements.dtype == torch.bool:
        buffer = torch.ones(length, dtype=torch.bool)
        buffer[1::3] = False
        return buffer
    guard = _GUARD
    if operand.values.bounds and not is_inexact(elements):
        # A guard that is misread as an index must not send a kernel out of bounds.
        guard = int(min(max(operand.values.bounds[0], 0), _GUARD))
    return torch.full((length,), guard, dtype=elements.dtype)


def _view(operand: Operand, buffer: Tensor) -> Tensor:
    return buffer.as_strided(operand.shape, operand.layout.strides, operand.layout.offset)


def _lazily(operand: Operand, tensor: Tensor) -> Tensor:
    if operand.layout.name in CONJUGATED:
        return tensor.conj()
    return torch._neg_view(tensor) if operand.layout.name == "negated" else tensor
