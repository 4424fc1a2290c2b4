"""What one call returned, wrote and derived, on the CPU."""

import dataclasses
import enum
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor

from harness.model.evidence import Output, Role
from harness.model.layout import Shape
from harness.model.messages import Raised
from harness.tensors.numbers import dtype_name, is_inexact, magnitudes, rms
from harness.tensors.placed import Damage

RESULT = Output("result", Role.RETURNED, "result")
MAX_DEPTH = 32
_LEAVES = (
    Tensor, type(None), bool, int, float, complex, str, bytes, range, slice, enum.Enum,
    torch.dtype, torch.layout, torch.memory_format, torch.qscheme,
)  # fmt: skip


class NotComparable(Exception):
    """A result holds something whose content cannot be read."""


class Placement(NamedTuple):
    """What is known of a returned tensor besides its values."""

    device: str
    alias: str | None  # the operand whose storage it shares
    strides: tuple[int, ...]
    requires_grad: bool


@dataclass
class Observation:
    values: dict[Output, Any] = field(default_factory=dict)  # CPU tensors and Python values
    placements: dict[Output, Placement] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)  # as they were before the call
    damage: Damage | None = None

    def tensors(self) -> dict[Output, Tensor]:
        return {key: value for key, value in self.values.items() if isinstance(value, Tensor)}

    @property
    def returned(self) -> list[Output]:
        """The tensors that the call returned."""
        return [output for output in self.tensors() if output.role is Role.RETURNED]

    @property
    def written(self) -> set[str]:
        return {output.name for output in self.values if output.role is Role.OPERAND}

    @property
    def is_one_tensor(self) -> bool:
        return self.returned == [RESULT]

    @property
    def has_gradient(self) -> bool:
        return any(output.role is Role.GRADIENT for output in self.values)

    @property
    def bytes(self) -> int:
        return sum(tensor.nbytes for tensor in self.tensors().values())

    @cached_property
    def largest_rms(self) -> float:
        inexact = (each for each in self.tensors().values() if is_inexact(each) and each.numel())
        return max((rms(magnitudes(each)) for each in inexact), default=0.0)

    def shapes_and_dtypes(self) -> list[tuple[Shape, str]]:
        tensors = (self.values[output] for output in self.returned)
        return [(tuple(tensor.shape), dtype_name(tensor.dtype)) for tensor in tensors]


Answer = Observation | Raised


def flattened(value: Any, output: Output = RESULT, depth: int = 0) -> Iterator[tuple[Output, Any]]:
    """The tensors and plain values that a result holds, in containers and objects of any kind."""
    if isinstance(value, _LEAVES):
        yield output, value
    elif isinstance(value, torch.device):
        return  # it differs by design
    elif depth >= MAX_DEPTH:
        raise NotComparable(f"{output.name[:60]} holds itself, or is nested over {MAX_DEPTH} deep")
    elif hasattr(value, "__array_interface__"):
        array = Output(output.name, Role.ARRAY, f"torch.tensor({output.source})")
        yield array, _from_array(value, output)
    else:
        for label, access, item in _parts(value, output):
            inner = Output(output.name + label, output.role, output.source + access)
            yield from flattened(item, inner, depth + 1)


def _from_array(array: Any, output: Output) -> Tensor:
    try:
        return torch.tensor(array.copy())
    except (TypeError, RuntimeError, AttributeError):
        raise NotComparable(f"{output} is an array of no dtype that torch has") from None


def _parts(value: Any, output: Output) -> list[tuple[str, str, Any]]:
    """For each: how a name says it, how Python finds it, and the part."""
    attributes = [(f".{name}", f".{name}", getattr(value, name)) for name in _attributes(value)]
    items = _items(value)
    if items is not None:
        # A container may hold a tensor beside its items, or hold each item as an attribute too.
        held = {id(item) for _, _, item in items}
        tensors = [part for part in attributes if isinstance(part[2], Tensor)]
        return items + [part for part in tensors if id(part[2]) not in held]
    if not attributes:
        raise NotComparable(
            f"{output} is a {type(value).__name__}, which has no attributes to compare. "
            "Name a function that returns what it holds"
        )
    return attributes


def _items(value: Any) -> list[tuple[str, str, Any]] | None:
    """None for what is no container."""
    if isinstance(value, Mapping):
        return [(f"[{key}]", f"[{key!a}]", item) for key, item in value.items()]
    if isinstance(value, Sequence):
        return [(f"[{i}]", f"[{i}]", item) for i, item in enumerate(value)]
    return None


def _attributes(value: Any) -> list[str]:
    if isinstance(value, torch.nn.Module):
        registered = [name for name, _ in (*value.named_parameters(), *value.named_buffers())]
        return registered + [name for name, each in vars(value).items() if isinstance(each, Tensor)]
    if callable(value) and not dataclasses.is_dataclass(value):
        return []
    names = list(getattr(value, "__dict__", ()))
    for kind in type(value).__mro__:
        slots = getattr(kind, "__slots__", ())
        names += [slots] if isinstance(slots, str) else slots
    return [name for name in names if not name.startswith("__") and hasattr(value, name)]
