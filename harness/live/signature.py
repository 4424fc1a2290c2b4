"""What may choose a kernel. Offsets and numbers keep changing, so they count by class.

This runs for every call of a watched program, so each value goes straight to its type's function.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from harness.live.invocation import Invocation, is_plain


def signature_of(call: Invocation) -> tuple[Hashable, ...]:
    overload = call.overload
    parts: list[Hashable] = [overload, call.lowered]
    for name, value in call.arguments.items():
        keys = _AS_NUMBER if name in overload.numbers else _AS_SIZE
        parts.append(keys[type(value)](value))
    if len(call.arguments) > call.positional:
        parts.extend(call.arguments)  # their names tell which optional ones were given
    if overload.spec.whole:  # above autograd, a tensor inside `vmap` looks like a plain one
        parts.append(torch._C._are_functorch_transforms_active())
    return tuple(parts)


def _tensor(tensor: Tensor) -> Hashable:
    if tensor.layout is not torch.strided or tensor.is_nested:
        return _opaque_tensor(tensor)
    offset = tensor.storage_offset()
    return (
        tensor.dtype,
        tensor.device,
        tensor.shape,
        tensor.stride(),
        offset % 4 + 1 if offset else 0,
        tensor.requires_grad,
        tensor.is_conj(),
        tensor.is_neg(),
    )


def _subclass(tensor: Tensor) -> Hashable:
    return _tensor(tensor) if is_plain(tensor) else _opaque_tensor(tensor)


def _opaque_tensor(tensor: Tensor) -> Hashable:
    return type(tensor), tensor.layout, tensor.device


def _float_class(value: float) -> Hashable:
    return float, value == 0, value == 1, value < 0, math.isfinite(value)


def _int_class(value: int) -> tuple[type, bool, int]:
    return type(value), value < 0, value.bit_length()


def _itself(value: Hashable) -> Hashable:
    return value


class _Keys(dict[type, Callable[[Any], Hashable]]):
    """For each type, the function that gives a value's part of the signature."""

    def __init__(self, of_int: Callable[[int], Hashable]) -> None:
        super().__init__({Tensor: _tensor, torch.nn.Parameter: _tensor})
        self._by_base: dict[Any, Callable[[Any], Hashable]] = {
            Tensor: _subclass,
            list | tuple: self._items,
            float: _float_class,
            int: of_int,
            str | torch.dtype | torch.device | torch.layout | torch.memory_format: _itself,
        }

    def __missing__(self, kind: type) -> Callable[[Any], Hashable]:
        found = (key for base, key in self._by_base.items() if issubclass(kind, base))
        self[kind] = next(found, type)
        return self[kind]

    def _items(self, items: Sequence[Any]) -> Hashable:
        return tuple([self[type(item)](item) for item in items])


_AS_NUMBER = _Keys(_int_class)
_AS_SIZE = _Keys(_itself)
