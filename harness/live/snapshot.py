"""A call's operands as they were before it, and the same call again from those bits."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from harness.live.invocation import Invocation, mapped
from harness.model.evidence import Aspect
from harness.model.layout import GUARD, Layout
from harness.tensors.fetch import fetch
from harness.tensors.numbers import bits
from harness.tensors.placed import Damage


@dataclass(frozen=True)
class _Framing:
    """A call may change a tensor's own shape and strides."""

    window: "_Window"
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int
    conjugated: bool
    negated: bool

    def on(self, buffer: Tensor) -> Tensor:
        tensor = buffer.as_strided(self.shape, self.strides, self.offset)
        tensor = tensor.conj() if self.conjugated else tensor
        return torch._neg_view(tensor) if self.negated else tensor


class _Window:
    """One storage, of which only the stretches that operands reach are copied, or even read."""

    def __init__(self, tensor: Tensor) -> None:
        self.length = tensor.untyped_storage().nbytes() // tensor.element_size()
        self.live = tensor.new_empty(0).set_(tensor.untyped_storage(), 0, (self.length,), (1,))
        self.stretches: dict[tuple[int, int], Tensor] = {}

    def keep(self, start: int, stop: int) -> None:
        ends = max(start - GUARD, 0), min(stop + GUARD, self.length)
        if ends not in self.stretches:
            values = fetch(self.live[slice(*ends)])
            self.stretches[ends] = values.clone() if self.live.is_cpu else values

    def buffer(self, convert: Callable[[Tensor], Tensor]) -> Tensor:
        converted = {ends: convert(values) for ends, values in self.stretches.items()}
        buffer = torch.empty(self.length, dtype=next(iter(converted.values()), self.live).dtype)
        for (start, stop), values in converted.items():
            buffer[start:stop] = values
        return buffer

    def changed_outside(self, views: Iterable[_Framing]) -> list[int]:
        """The places that differ from what was kept, and that none of these views reaches."""
        reached = torch.empty(self.length, dtype=torch.bool)
        for start, stop in self.stretches:
            reached[start:stop] = False
        for view in views:
            if view.window is self:
                reached.as_strided(view.shape, view.strides, view.offset).fill_(True)
        for (start, stop), before in self.stretches.items():
            around = (~reached[start:stop]).nonzero().flatten()
            if not len(around):
                continue
            differs = bits(fetch(self.live[start:stop])[around]) != bits(before[around])
            changed = around[differs.view(len(around), -1).any(1)]
            if len(changed):
                return (changed + start).tolist()
        return []


class Snapshot:
    def __init__(self, call: Invocation) -> None:
        self.call = call
        self._windows: dict[tuple[int, torch.dtype], _Window] = {}
        self._views = {id(tensor): self._keep(tensor) for tensor in call.tensors().values()}

    def _keep(self, tensor: Tensor) -> _Framing:
        key = tensor.untyped_storage()._cdata, tensor.dtype
        if key not in self._windows:
            self._windows[key] = _Window(tensor)
        window = self._windows[key]
        shape = tuple(tensor.shape)
        strides = tensor.stride()
        offset = int(tensor.storage_offset())
        if not self.call.overload.view:
            if "storage_offset" in self.call.overload.arguments:  # it may reach anywhere
                window.keep(0, window.length)
            else:
                window.keep(offset, offset + Layout("", strides).span(shape))
        return _Framing(window, shape, strides, offset, tensor.is_conj(), tensor.is_neg())

    def rebuild(
        self, convert: Callable[[Tensor], Tensor] = lambda values: values, home: bool = False
    ) -> Invocation:
        """The call with the same strides, offsets and aliasing.

        It is on the CPU; or, with `home`, each operand is where it was.
        """
        buffers = {window: window.buffer(convert) for window in self._windows.values()}
        if home:
            buffers = {window: buffer.to(window.live.device) for window, buffer in buffers.items()}
        made = {key: view.on(buffers[view.window]) for key, view in self._views.items()}
        arguments = {}
        for name, value in self.call.arguments.items():
            rebuilt = mapped(value, lambda tensor: made[id(tensor)])
            arguments[name] = rebuilt if home else _on_cpu(name, rebuilt)
        return self.call.with_arguments(arguments)

    def restore(self) -> None:
        """Undoes the call, and what it did around its operands."""
        for window in self._windows.values():
            for (start, stop), values in window.stretches.items():
                window.live[start:stop].copy_(values)

    def damage(self, guards_inputs: bool) -> Damage | None:
        """What the call did around the elements that it was to write, or to its inputs."""
        written = self.call.written()
        views = {name: self._views[id(tensor)] for name, tensor in written.items()}
        for name, view in views.items():
            if (view.shape, view.strides) != (written[name].shape, written[name].stride()):
                return None  # it resized its destination
        guarded = self.call.tensors() if guards_inputs else written
        for name, tensor in guarded.items():
            window = self._views[id(tensor)].window
            if self._neighbours_were_written(window):
                continue
            if changed := window.changed_outside(views.values()):
                aspect = Aspect.GUARDS if name in written else Aspect.READ_ONLY
                return Damage(name, aspect, len(changed), changed[0])
        return None

    def _neighbours_were_written(self, window: _Window) -> bool:
        """By other positions of a listwise call, as in a flat buffer of parameters."""
        if self.call.whole is None:
            return False
        storage = window.live.untyped_storage()
        written = self.call.whole.written().values()
        others = (each for each in written if id(each) not in self._views)
        return any(each.untyped_storage() is storage for each in others)


def _on_cpu(name: str, value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return False if name in ("pin_memory", "non_blocking") else value
