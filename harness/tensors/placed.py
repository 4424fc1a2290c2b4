"""Builds an operand in a buffer, among guard values."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from harness.model.case import Operand
from harness.model.evidence import Aspect
from harness.model.layout import CONJUGATED, GUARD, GUARD_VALUE, Layout, Shape
from harness.tensors import recipes
from harness.tensors.numbers import bits, is_inexact, negated, same_bits
from harness.tensors.store import Store

# A tensor is shared for as long as anything holds it: the store, or a case if it is too large.
_made: WeakValueDictionary[Hashable, Tensor] = WeakValueDictionary()
_recent: Store[Tensor] = Store(2**26)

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
    """Its values, contiguous on the CPU. The caller must not change them."""
    layout = operand.layout if operand.overlaps else None
    return _made_once(_elements, operand, layout)


def _made_once(
    make: Callable[[Operand], Tensor], operand: Operand, layout: Layout | None
) -> Tensor:
    if operand.values.data is not None:  # long to hash, and 0.0 would be taken for -0.0
        return make(operand)
    key = make, operand.values, operand.shape, operand.dtype, layout
    made = _made.get(key)
    if made is None:
        made = _made[key] = make(operand)
        _recent.put(key, made, made.untyped_storage().nbytes())
    made._fix_weakref()  # type: ignore[attr-defined]  # torch asks for it after a weak reference
    return made


def _elements(operand: Operand) -> Tensor:
    """Those that share an address share a value."""
    shape, layout = operand.shape, operand.layout
    if not layout.overlaps(shape):
        return recipes.make(operand.values, shape, operand.dtype)
    flat = recipes.make(operand.values, (layout.span(shape),), operand.dtype)
    return flat.as_strided(shape, layout.strides).contiguous()


def guarded_buffer(operand: Operand, elements: Tensor) -> Tensor:
    """A flat CPU tensor that holds the elements in the operand's layout."""
    length = operand.layout.buffer_length(operand.shape)
    buffer = _guards(operand, elements, length)
    stored = negated(elements) if operand.layout.name == "negated" else _lazily(operand, elements)
    if operand.overlaps:
        addresses = _view(operand, torch.arange(length)).flatten()
        bits(buffer)[addresses] = bits(stored.flatten())
    else:
        _view(operand, buffer).copy_(stored)
    return buffer


def _usual_buffer(operand: Operand) -> Tensor:
    return guarded_buffer(operand, elements_of(operand))


class Placed:
    """An operand as one side passes it: with its layout and guards if uploaded, else contiguous."""

    def __init__(
        self, operand: Operand, elements: Tensor | None = None, upload: Upload | None = None
    ) -> None:
        """`elements` take the place of the operand's own."""
        self.operand = operand
        self.elements = elements_of(operand) if elements is None else elements
        self.buffer: Tensor | None = None
        if upload and operand.kind.is_tensor:
            stored = packed(operand)
            if elements is None:
                self._before = _made_once(_usual_buffer, stored, stored.layout)
            else:
                self._before = guarded_buffer(stored, elements)
            whole = self.buffer = upload(self._before)
            if operand.layout.is_far:
                whole, self.buffer = _spread_out(operand, self.buffer)
                self._before = self._before.view(self.buffer.shape)
            tensor = _lazily(operand, _view(operand, whole))
            if not operand.layout.is_view:
                tensor = tensor.detach()
        else:
            tensor = self.elements.clone()
        self.value: Any = operand.kind.build(tensor)
        if operand.requires_grad and is_inexact(tensor):
            self.value.requires_grad_()

    def restore(self, refill: Callable[[Tensor, Tensor], object]) -> None:
        if self.buffer is not None:
            refill(self.buffer, self._before)
        elif self.value.shape == self.elements.shape:
            self.value.detach().copy_(self.elements)

    def damage(self, after: Tensor, written: bool) -> Damage | None:
        """`after` is its buffer, fetched."""
        if same_bits(after, self._before):
            return None
        changed = (bits(after) != bits(self._before)).view(after.numel(), -1).any(1)
        own = torch.zeros_like(changed)
        _view(packed(self.operand), own).fill_(True)
        outside = (changed & ~own).nonzero().flatten()
        if len(outside):
            return Damage(self.operand.name, Aspect.GUARDS, len(outside), int(outside[0]))
        if written:
            return None
        inside = changed.nonzero().flatten()
        return Damage(self.operand.name, Aspect.READ_ONLY, len(inside), int(inside[0]))


def packed(operand: Operand) -> Operand:
    if not operand.layout.is_far:
        return operand
    return replace(operand, layout=operand.layout.packed(operand.shape))


def filled_parts(operand: Operand) -> tuple[Shape, Layout]:
    """Where a far layout's buffer is filled: a row for each part, with its guards."""
    laid, shape = operand.layout, operand.shape
    rows, stride = (shape[0], laid.strides[0]) if laid.name == "far_rows" else (1, 1)
    length = laid.packed(shape).buffer_length(shape)
    return (rows, length // rows), Layout(laid.name, (stride, 1), laid.offset - GUARD)


def _spread_out(operand: Operand, stored: Tensor) -> tuple[Tensor, Tensor]:
    """A far layout's whole buffer, and its filled parts."""
    shape, parts = filled_parts(operand)
    whole = _unfilled(stored, operand.layout.buffer_length(operand.shape))
    filled = whole.as_strided(shape, parts.strides, parts.offset)
    for place, part in zip(filled, stored.view(shape)):
        place.copy_(part)
    return whole, filled


def _unfilled(like: Tensor, length: int) -> Tensor:
    """In deterministic mode, torch would fill it."""
    settings: Any = torch.utils.deterministic
    before = settings.fill_uninitialized_memory
    settings.fill_uninitialized_memory = False
    try:
        return like.new_empty(length)
    finally:
        settings.fill_uninitialized_memory = before


def _guards(operand: Operand, elements: Tensor, length: int) -> Tensor:
    if elements.dtype == torch.bool:
        buffer = torch.ones(length, dtype=torch.bool)
        buffer[1::3] = False
        return buffer
    guard = GUARD_VALUE
    if operand.values.bounds and not is_inexact(elements):
        # A guard that is misread as an index must not send a kernel out of bounds.
        guard = int(min(max(operand.values.bounds[0], 0), GUARD_VALUE))
    return torch.full((length,), guard, dtype=elements.dtype)


def _view(operand: Operand, buffer: Tensor) -> Tensor:
    return buffer.as_strided(operand.shape, operand.layout.strides, operand.layout.offset)


def _lazily(operand: Operand, tensor: Tensor) -> Tensor:
    if operand.layout.name in CONJUGATED:
        return tensor.conj()
    return torch._neg_view(tensor) if operand.layout.name == "negated" else tensor
