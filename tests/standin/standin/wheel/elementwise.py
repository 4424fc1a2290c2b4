"""Runs the wheel's own kernels for elementwise ops.

The CPU's kernel runs first, for its checks and for the result's shape, dtype and strides. Then the Metal
kernel runs on packed copies of the operands, and its values replace the CPU's.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch

from .. import faults
from . import coverage
from .air import Compiler, Kernel
from .launches import ROUTES, Launch, Operand, Route
from .release import Release

# Each dtype's name in Metal, and its number in c10::ScalarType.
TYPES = {
    torch.uint8: ("uchar", 0),
    torch.int8: ("char", 1),
    torch.int16: ("short", 2),
    torch.int32: ("int", 3),
    torch.int64: ("long", 4),
    torch.float16: ("half", 5),
    torch.float32: ("float", 6),
    torch.complex32: ("half2", 8),
    torch.complex64: ("float2", 9),
    torch.bool: ("bool", 11),
    torch.bfloat16: ("bfloat", 15),
}
NARROWED = {torch.float64: torch.float32, torch.complex128: torch.complex64}
NUMBERS = {bool: torch.bool, int: torch.int64, float: torch.float32, complex: torch.complex64}


def install(release: Release, compiler: Compiler) -> None:
    metal = Metal(release, compiler)
    for name, route in ROUTES.items():
        for packet in filter(
            None, (getattr(torch.ops.aten, each, None) for each in (name, f"{name}_"))
        ):
            for op in (getattr(packet, overload) for overload in packet.overloads()):
                present = release.ops.get(op.name().removeprefix("aten::"), "missing") != "missing"
                if present and op.has_kernel_for_dispatch_key(torch._C.DispatchKey.MPS):
                    host, keys = faults._correct_kernel(op)
                    faults._register(op, partial(metal.run, op, host, route), keys)


class Metal:
    def __init__(self, release: Release, compiler: Compiler) -> None:
        self._names = release.kernels.keys()
        self._families = {name.partition("_dense_")[0] for name in self._names}
        self._kernel: Callable[[str], Kernel] = cache(
            lambda name: compiler.kernel(name, release.bitcode(name))
        )

    def run(self, op: Any, host: Callable, route: Route, /, *args: Any, **kwargs: Any) -> Any:
        launch = None if coverage.on_cpu() else route(faults.Call(op, host, *args, **kwargs))
        if launch is None or launch.kernel not in self._families:
            return host(*args, **kwargs)
        inputs = [
            _copy(operand, launch.promoted) for operand in launch.operands
        ]  # the op may overwrite them
        results = host(*args, **kwargs)
        result = results[0] if isinstance(results, tuple) else results
        if 0 < result.numel() < 2**31 and all(each.dtype in TYPES for each in (result, *inputs)):
            self._overwrite(_on_host(result), launch, inputs, natural=not op._schema.is_mutable)
        return results

    def _overwrite(
        self, result: torch.Tensor, launch: Launch, inputs: list[torch.Tensor], natural: bool
    ) -> None:
        """`natural` says that the op chose the result's dtype. The CPU's values stay if no kernel is known to fit."""
        first = inputs[0].dtype
        real_part = (
            launch.kernel in ("abs", "angle")
            and first.is_complex
            and result.dtype == first.to_real()
        )
        output = torch.empty(result.shape, dtype=first if real_part else result.dtype, device="cpu")
        mixed = any(each.dtype != first for each in inputs)
        starts = (
            _casting_names(launch, output.dtype, natural)
            if mixed
            else _names(launch, output.dtype, first)
        )
        found = [
            (name, dtype)
            for start in starts
            for name, dtype in _endings(start, launch)
            if name in self._names
        ]
        if not found:
            return
        name, parameter_type = found[0]
        buffers = [output, *(each.expand(result.shape).contiguous() for each in inputs)]
        if parameter_type:
            try:
                buffers.append(_parameters(launch, parameter_type))
            except RuntimeError:  # a value that the type cannot hold
                return
        if mixed:
            layout = [each.element_size() for each in inputs] + [
                TYPES[each.dtype][1] for each in inputs
            ]
            buffers.append(torch.tensor(layout, dtype=torch.int32, device="cpu"))
        self._kernel(name)([each.data_ptr() for each in buffers], output.numel())
        result.copy_(output.real if real_part else output)


def _names(launch: Launch, output: torch.dtype, input_: torch.dtype) -> list[str]:
    """What the kernel for packed operands of one dtype may be called, best first."""
    types = f"{TYPES[output][0]}_{TYPES[input_][0]}"
    if launch.kernel == "lerp_tensor":
        return [f"lerp_tensor_dense_{TYPES[output][0]}"] if output == input_ else []
    if (
        len(launch.operands) == 1
    ):  # from 2.13, the plain name is that of a kernel with four elements to a thread
        return [f"{launch.kernel}_dense_scalar_{types}", f"{launch.kernel}_dense_{types}"]
    return [f"{launch.kernel}_dense_{types}"]


def _casting_names(launch: Launch, output: torch.dtype, natural: bool) -> list[str]:
    """The same for two operands of different dtypes, which the kernel converts. 2.12 names one type only."""
    if len(launch.operands) != 2 or launch.struct:
        return []
    common = torch.result_type(*launch.operands)
    if common not in TYPES or not (natural or output in (common, torch.bool)):
        return []
    start = f"{launch.kernel}_dense_cast_{TYPES[output][0]}"
    return [f"{start}_{TYPES[common if output == torch.bool else output][0]}", start]


def _endings(start: str, launch: Launch) -> list[tuple[str, torch.dtype | None]]:
    """A kernel with parameters has their type last in its name. A wheel has one such for each start."""
    if not launch.parameters:
        return [(start, None)]
    return [
        ("_".join(filter(None, (start, launch.struct, name))), dtype)
        for dtype, (name, _) in TYPES.items()
    ]


def _parameters(launch: Launch, dtype: torch.dtype) -> torch.Tensor:
    fields = [torch.full((1,), value, dtype=dtype, device="cpu") for value in launch.parameters]
    return torch.cat(
        [field.view(torch.uint8) for field in (*fields, torch.tensor([launch.flag], device="cpu"))]
    )


def _copy(operand: Operand, dtype: torch.dtype | None) -> torch.Tensor:
    """An operand as the kernel gets it: in host memory, and never in double precision."""
    if not isinstance(operand, torch.Tensor):
        wide = isinstance(operand, int) and operand >= 2**63
        return torch.tensor(
            operand, dtype=torch.uint64 if wide else NUMBERS[type(operand)], device="cpu"
        )
    return _on_host(operand).to(dtype or NARROWED.get(operand.dtype, operand.dtype), copy=True)


def _on_host(tensor: torch.Tensor) -> torch.Tensor:
    """A CPU tensor over the same bytes, made without running a kernel of the device, where a replay may lie."""
    storage = tensor.untyped_storage()
    memory = torch._C._construct_storage_from_data_pointer(
        storage.data_ptr(), torch.device("cpu"), storage.nbytes()
    )
    alias = torch.empty(0, dtype=tensor.dtype, device="cpu")
    return alias.set_(memory, tensor.storage_offset(), tensor.shape, tensor.stride())
