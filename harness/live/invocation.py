"""One ATen call of the watched program, with its live tensors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from harness.execution import targets
from harness.live.overloads import Overload
from harness.tensors.nested import named_tensors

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


def is_plain(tensor: Tensor) -> bool:
    if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized or tensor.is_meta:
        return False
    keys = torch._C._dispatch_keys(tensor)
    return not any(keys.has(key) for key in _UNPLAIN_KEYS)


@cache
def _type_of(device: torch.device) -> str:
    """torch spells it anew each time, which takes longer than this."""
    return device.type


@dataclass(slots=True)
class Invocation:
    overload: Overload
    arguments: dict[str, Any]  # by their names in the schema
    positional: int
    lowered: torch.dtype | None = None  # what autocast is about to make of its floats
    whole: "Invocation | None" = None  # the listwise call of which this is one position

    @classmethod
    def of(cls, overload: Overload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> "Invocation":
        arguments = dict(zip(overload.arguments, args))
        if kwargs:
            arguments.update(kwargs)
        return cls(overload, arguments, len(args))

    @property
    def op(self) -> OpOverload:
        return self.overload.op

    @property
    def label(self) -> str:
        return str(self.op.overloadpacket)

    def tensors(self) -> dict[str, Tensor]:
        return self._tensors_in(self.arguments)

    def written(self) -> dict[str, Tensor]:
        return self._tensors_in(name for name in self.arguments if name in self.overload.written)

    def _tensors_in(self, names: Iterable[str]) -> dict[str, Tensor]:
        found: dict[str, Tensor] = {}
        for name in names:
            found.update(named_tensors(name, self.arguments[name]))
        return found

    def with_arguments(self, arguments: dict[str, Any]) -> "Invocation":
        return Invocation(self.overload, arguments, self.positional, self.lowered)

    def dtype_of(self, tensor: Tensor) -> torch.dtype:
        """As the kernel gets it."""
        lowers = tensor.is_floating_point() and tensor.dtype != torch.float64
        return self.lowered if self.lowered and lowers else tensor.dtype

    def touches(self, device: str) -> bool:
        for value in self.arguments.values():
            items = value if type(value) is list else (value,)
            for each in items:
                place = each.device if isinstance(each, Tensor) else each
                if type(place) is torch.device and _type_of(place) == device:
                    return True
        return False

    def run(self, function: Callable[..., Any] | None = None) -> Any:
        """By default through its own overload."""
        function = function or self.overload.function
        if self.positional == len(self.arguments):
            return function(*self.arguments.values())
        items = list(self.arguments.items())
        by_position = [value for _, value in items[: self.positional]]
        return function(*by_position, **dict(items[self.positional :]))

    def run_reference(self) -> Any:
        reference = self.overload.spec.reference
        return self.run(targets.find(reference) if reference else None)

    def positions(self) -> list["Invocation"]:
        """A listwise call as one call for each position of its lists."""
        count = max(len(value) for value in self.arguments.values() if isinstance(value, list))
        return [self._position(i) for i in range(count)]

    def _position(self, i: int) -> "Invocation":
        arguments = {}
        for name, value in self.arguments.items():
            arguments[name] = value[i : i + 1] if isinstance(value, list) else value
        return Invocation(self.overload, arguments, self.positional, whole=self)
