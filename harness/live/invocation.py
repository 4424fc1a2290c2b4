"""One ATen call of the watched program, with its live tensors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from harness.execution import targets
from harness.live.overloads import Overload

_PLAIN_TYPES = (Tensor, torch.nn.Parameter)
_KEY = torch._C.DispatchKey
_UNPLAIN_KEYS = (
    _KEY.Python,
    _KEY.FuncTorchBatched,
    _KEY.FuncTorchGradWrapper,
    _KEY.Functionalize,
    _KEY.ZeroTensor,
)


def mapped(value: Any, change: Callable[[Tensor], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [mapped(item, change) for item in value]
    return change(value) if isinstance(value, Tensor) else value


def named_tensors(name: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    """Under the names that a spec gives them: `tensors0`, `tensors1` for the items of a list."""
    if isinstance(value, Tensor):
        yield name, value
    elif isinstance(value, list | tuple):
        for i, item in enumerate(value):
            yield from named_tensors(f"{name}{i}", item)


def is_plain(tensor: Tensor) -> bool:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        return False
    keys = torch._C._dispatch_keys(tensor)
    return not any(keys.has(key) for key in _UNPLAIN_KEYS)


@dataclass(slots=True)
class Invocation:
    overload: Overload
    arguments: dict[str, Any]  # by their names in the schema
    positional: int
    lowered: torch.dtype | None = None  # what autocast is about to make of its floats
    whole: "Invocation | None" = None  # the listwise call of which this is one position

    @classmethod
    def of(cls, overload: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "Invocation":
        return cls(overload, dict(zip(overload.arguments, args), **kwargs), len(args))

    @property
    def op(self) -> OpOverload:
        return self.overload.op

    @property
    def label(self) -> str:
        return str(self.op.overloadpacket)

    def tensors(self) -> dict[str, Tensor]:
        return {
            name: tensor
            for key, value in self.arguments.items()
            for name, tensor in named_tensors(key, value)
        }

    def written(self) -> dict[str, Tensor]:
        written = (key for key in self.arguments if key in self.overload.written)
        return {
            name: tensor
            for key in written
            for name, tensor in named_tensors(key, self.arguments[key])
        }

    def with_arguments(self, arguments: dict[str, Any]) -> "Invocation":
        return Invocation(self.overload, arguments, self.positional, self.lowered)

    def dtype_of(self, tensor: Tensor) -> torch.dtype:
        """As the kernel gets it."""
        lowers = tensor.is_floating_point() and tensor.dtype != torch.float64
        return self.lowered if self.lowered and lowers else tensor.dtype

    def touches(self, device: str) -> bool:
        for value in self.arguments.values():
            for each in value if isinstance(value, list) else (value,):
                place = each.device if isinstance(each, Tensor) else each
                if isinstance(place, torch.device) and place.type == device:
                    return True
        return False

    def run(self, function: Callable[..., Any] | None = None) -> Any:
        """By default through its own overload."""
        items = list(self.arguments.items())
        by_position = [value for _, value in items[: self.positional]]
        return (function or self.op)(*by_position, **dict(items[self.positional :]))

    def run_reference(self) -> Any:
        reference = self.overload.spec.reference
        return self.run(targets.find(reference) if reference else None)

    def positions(self) -> list["Invocation"]:
        """A listwise call as one call for each position of its lists."""
        count = max(len(value) for value in self.arguments.values() if isinstance(value, list))
        parts = (
            {k: v[i : i + 1] if isinstance(v, list) else v for k, v in self.arguments.items()}
            for i in range(count)
        )
        return [
            Invocation(self.overload, arguments, self.positional, whole=self) for arguments in parts
        ]

    def signature(self) -> tuple[Any, ...]:
        """What may choose a kernel. Offsets and numbers, which change at every step, count only by their class."""
        overload = self.overload
        parts = (
            _key(value, overload.view or name in overload.numbers)
            if isinstance(value, _KEYED)
            else value
            for name, value in self.arguments.items()
        )
        return self.op, self.lowered, *parts


_KEYED = (
    Tensor,
    list,
    tuple,
    int,
    float,
    complex,
    torch.Generator,
    torch.UntypedStorage,
    torch.ScriptObject,
)


def _key(value: Any, is_number: bool) -> Any:
    if isinstance(value, Tensor):
        if (
            (type(value) not in _PLAIN_TYPES and not is_plain(value))
            or value.layout != torch.strided
            or value.is_nested
        ):
            return type(value), value.layout, value.device
        offset = value.storage_offset()
        placed = value.device, value.shape, value.stride(), offset and offset % 4 + 1
        return value.dtype, *placed, value.requires_grad, value.is_conj(), value.is_neg()
    if isinstance(value, list | tuple):
        return tuple([_key(item, is_number) for item in value])
    if isinstance(value, float):
        return float, value == 0, value == 1, value < 0, value - value == 0
    if isinstance(value, int):
        return (type(value), value < 0, value.bit_length()) if is_number else value
    return type(value)
