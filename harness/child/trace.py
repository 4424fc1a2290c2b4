"""Tells which ATen overloads cases dispatch."""

import contextlib
import importlib.util
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from harness import checks
from harness.execution.device import Device
from harness.execution.execution import Execution, Side, shapes_for
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.trace import Trace, note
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
    package = importlib.util.find_spec("torchgen")
    folders = package.submodule_search_locations if package else None
    for folder in folders or ():
        path = Path(folder, "packaged", "ATen", "native", "native_functions.yaml")
        if path.is_file():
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
        overload = func.name().removeprefix("aten::")
        args = [_as_given(value, argument) for value, argument in zip(args, func._schema.arguments)]
        if key := self._composite_key(func, overload):
            with self:
                result = func._op_dk(key, *args, **kwargs)
        else:
            result = func(*args, **kwargs)
        if not self._is_making_gradients() and self._touches_the_device((args, kwargs, result)):
            self._note(overload, func._schema.arguments, args, kwargs)
        return result

    def _composite_key(self, func: Any, overload: str) -> DispatchKey | None:
        """That of the shared kernel that MPS would take, if it would take one."""
        # With a mode active, the kernel of `detach` calls `detach`.
        if overload in self.with_kernels or overload == "detach":
            return None
        return next((key for key in _COMPOSITES if func.has_kernel_for_dispatch_key(key)), None)

    def _is_making_gradients(self) -> bool:
        """Outside autograd's engine, the calls of the backward phase are the harness's own."""
        is_backward = self.device.progress.phase is Phase.BACKWARD
        return is_backward and torch._C._current_graph_task_id() < 0

    def _touches_the_device(self, values: Any) -> bool:
        tensors = (value for value in tree_leaves(values) if isinstance(value, Tensor))
        return any(tensor.device.type == self.device.type for tensor in tensors)

    def _note(
        self, overload: str, arguments: Sequence[Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> None:
        self.trace.setdefault(overload, {})
        for i, argument in enumerate(arguments):
            if argument.name in _PLACEMENT or str(argument.type) in _DATA:
                continue
            value = args[i] if i < len(args) else kwargs.get(argument.name, argument.default_value)
            note(self.trace, overload, argument.name, _spelled(value))


def _as_given(value: Any, argument: Any) -> Any:
    """A mode is handed a Python number for a wrapped one, which most kernels would refuse."""
    if isinstance(value, int | float | complex) and isinstance(argument.type, torch.TensorType):
        return torch.tensor(value)
    return value


def _spelled(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_spelled, value))}]"
    return type(value).__name__ if isinstance(value, Tensor | torch.Generator) else repr(value)
