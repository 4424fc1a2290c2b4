"""Tells which ATen overloads cases dispatch."""

import contextlib
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode

from harness import checks
from harness.execution.device import Device, native_functions_file
from harness.execution.execution import Execution, Side, shapes_for
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.trace import Trace, note, varies
from harness.model.wire import Phase, ReadNativeFunctions, TraceCases

# The kernels that every backend without one of its own shares.
_COMPOSITES = (
    DispatchKey.CompositeExplicitAutogradNonFunctional,
    DispatchKey.CompositeExplicitAutograd,
    DispatchKey.CompositeImplicitAutograd,
)
_DATA = ("Tensor", "List[Tensor]", "Storage")  # types of arguments that the axes vary
# Arguments that choose a kernel, and are none of its business.
_PLACEMENT = ("device", "layout", "pin_memory")


def answer(request: ReadNativeFunctions | TraceCases, device: Device) -> Trace | str:
    if isinstance(request, TraceCases):
        return _dispatched(device, request.cases, request.with_kernels)
    return _native_functions()


def _native_functions() -> str:
    if path := native_functions_file():
        return path.read_text(encoding="utf-8")
    raise InputError(
        f"torch {torch.__version__} came without torchgen's native_functions.yaml. Install a wheel."
    )


def _dispatched(device: Device, cases: Sequence[Case], with_kernels: Collection[str]) -> Trace:
    """On MPS if that is the device, and else on the CPU."""
    mode = _TracingMode(device.name if device.type == "mps" else "cpu", with_kernels)
    for case in cases:
        with contextlib.suppress(Exception):  # what a case reached before it raised still counts
            needs_shapes = checks.named(case.check).needs_shapes
            shapes = shapes_for(case, mode.device) if needs_shapes else None
            execution = Execution(case, Side.on(mode.device), mode.device, shapes)
            with mode:
                execution.run()
    return mode.trace


class _TracingMode(TorchDispatchMode):
    """Follows calls as MPS takes them: through shared composites, and not into its own kernels."""

    def __init__(self, device: str, with_kernels: Collection[str]) -> None:
        super().__init__()
        self.device = Device(device)
        self.with_kernels = with_kernels  # the overloads that MPS implements
        self.trace: Trace = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # skipping it would import it

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        overload = _overload(func)
        args = [_as_given(value, is_tensor) for value, is_tensor in zip(args, overload.tensors)]
        if overload.composite and overload.name not in self.with_kernels:
            with self:
                result = func._op_dk(overload.composite, *args, **kwargs)
        else:
            result = func(*args, **kwargs)
        values = (*args, *kwargs.values(), result)
        if not self._is_making_gradients() and self._touches_the_device(values):
            self._note(overload, args, kwargs)
        return result

    def _is_making_gradients(self) -> bool:
        """Outside autograd's engine, the calls of the backward phase are the harness's own."""
        is_backward = self.device.progress.phase is Phase.BACKWARD
        return is_backward and torch._C._current_graph_task_id() < 0

    def _touches_the_device(self, value: Any) -> bool:
        if isinstance(value, tuple | list):
            return any(map(self._touches_the_device, value))
        return isinstance(value, Tensor) and value.device.type == self.device.type

    def _note(self, overload: "_Overload", args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.trace.setdefault(overload.name, {})
        for position, name, default in overload.settings:
            if not varies(self.trace, overload.name, name):
                value = args[position] if position < len(args) else kwargs.get(name, default)
                note(self.trace, overload.name, name, _spelled(value))


class _Overload(NamedTuple):
    name: str
    composite: DispatchKey | None  # of the kernel that backends without their own share
    tensors: list[bool]  # whether each argument is one
    settings: list[tuple[int, str, Any]]  # the other arguments: position, name and default


@cache
def _overload(func: Any) -> _Overload:
    name, arguments = func.name().removeprefix("aten::"), func._schema.arguments
    shared = [key for key in _COMPOSITES if func.has_kernel_for_dispatch_key(key)]
    return _Overload(
        name=name,
        # With a mode active, the kernel of `detach` calls `detach`.
        composite=shared[0] if shared and name != "detach" else None,
        tensors=[isinstance(argument.type, torch.TensorType) for argument in arguments],
        settings=[
            (position, argument.name, argument.default_value)
            for position, argument in enumerate(arguments)
            if argument.name not in _PLACEMENT and str(argument.type) not in _DATA
        ],
    )


def _as_given(value: Any, is_tensor: bool) -> Any:
    """A mode is handed a Python number for a wrapped one, which most kernels would refuse."""
    return torch.tensor(value) if is_tensor and isinstance(value, int | float | complex) else value


def _spelled(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_spelled, value))}]"
    return type(value).__name__ if isinstance(value, Tensor | torch.Generator) else repr(value)
