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
_PLACEMENT = (
    "device",
    "layout",
    "pin_memory",
)  # arguments that choose a kernel, and are none of its business


def answer(request: ReadNativeFunctions | TraceCases, device: Device) -> Trace | str:
    if isinstance(request, TraceCases):
        return _dispatched(device, request.cases, request.with_kernels)
    return _native_functions()


def _native_functions() -> str:
    package = importlib.util.find_spec("torchgen")
    for folder in (package and package.submodule_search_locations) or ():
        if (path := Path(folder, "packaged", "ATen", "native", "native_functions.yaml")).is_file():
            return path.read_text(encoding="utf-8")
    raise InputError(
        f"torch {torch.__version__} came without torchgen's native_functions.yaml. Install a wheel."
    )


def _dispatched(device: Device, cases: Sequence[Case], with_kernels: Collection[str]) -> Trace:
    """On MPS if that is the device, and else on the CPU. `with_kernels` are the overloads that MPS implements."""
    tracer = _TracingMode(device.name if device.type == "mps" else "cpu", with_kernels)
    for case in cases:
        with contextlib.suppress(Exception):  # what a case reached before it raised still counts
            shapes = (
                shapes_for(case, tracer.device) if checks.named(case.check).needs_shapes else None
            )
            execution = Execution(case, Side.on(tracer.device), tracer.device, shapes)
            with tracer:
                execution.run()
    return tracer.trace


class _TracingMode(TorchDispatchMode):
    """Follows calls as MPS would take them: through shared composites, and not into a backend's own kernel."""

    def __init__(self, device: str, with_kernels: Collection[str]) -> None:
        super().__init__()
        self.device, self.with_kernels = Device(device), with_kernels
        self.trace: Trace = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # skipping it would import it

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, overload = kwargs or {}, func.name().removeprefix("aten::")
        args = [_as_given(value, argument) for value, argument in zip(args, func._schema.arguments)]
        shared = (key for key in _COMPOSITES if func.has_kernel_for_dispatch_key(key))
        # With a mode active, the kernel of `detach` calls `detach`.
        if (
            overload not in self.with_kernels
            and overload != "detach"
            and (key := next(shared, None))
        ):
            with self:
                result = func._op_dk(key, *args, **kwargs)
        else:
            result = func(*args, **kwargs)
        tensors = (
            value for value in tree_leaves((args, kwargs, result)) if isinstance(value, Tensor)
        )
        # Outside autograd's engine, the backward phase is the harness making gradients.
        ours = (
            self.device.progress.phase is Phase.BACKWARD and torch._C._current_graph_task_id() < 0
        )
        if not ours and any(tensor.device.type == self.device.type for tensor in tensors):
            self._note(overload, func._schema.arguments, args, kwargs)
        return result

    def _note(
        self, overload: str, arguments: Sequence[Any], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> None:
        self.trace.setdefault(overload, {})
        for i, argument in enumerate(arguments):
            if argument.name not in _PLACEMENT and str(argument.type) not in _DATA:
                value = (
                    args[i] if i < len(args) else kwargs.get(argument.name, argument.default_value)
                )
                note(self.trace, overload, argument.name, _spelled(value))


def _as_given(value: Any, argument: Any) -> Any:
    """A mode is handed a Python number where the kernel would get a wrapped one, and most kernels refuse that."""
    is_wrapped = isinstance(value, int | float | complex) and isinstance(
        argument.type, torch.TensorType
    )
    return torch.tensor(value) if is_wrapped else value


def _spelled(value: Any) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_spelled, value))}]"
    return type(value).__name__ if isinstance(value, Tensor | torch.Generator) else repr(value)
