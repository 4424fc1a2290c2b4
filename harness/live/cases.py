"""Describes a live call as a case, which holds none of its values."""

import math
import re
import zlib
from fnmatch import fnmatchcase
from typing import Any

import torch
from torch import Tensor

from harness.live.invocation import Invocation
from harness.live.layouts import nearest_name
from harness.live.overloads import DROPOUT
from harness.model import dtypes, layout
from harness.model.case import (
    Arguments,
    Call,
    Case,
    Comparison,
    Constant,
    Gradient,
    Operand,
    Values,
    operands_in,
)
from harness.model.ids import WATCHED, CaseId
from harness.model.layout import Layout
from harness.model.operand_kinds import ON_DEVICE, ON_HOST
from harness.tensors.numbers import dtype_name, is_inexact

LONGEST_OFFSET = 2**16  # beyond this, only its alignment is kept
_INDICES = re.compile(r"(index|indices|target)\d*")
_WEIGHTS = re.compile(r"weight|params\d+|w_[ih]h")
_LENGTHS = "batch_sizes"  # part of a packed sequence's shape, which stays on the CPU


def case_of(call: Invocation, device: str, differentiated: bool = False) -> Case:
    """Without dropout, and with made-up values that are valid as far as arguments' names tell."""
    operands = _Operands(call, device, differentiated)
    given = call.arguments | {name: 0.0 for name in DROPOUT if name in call.arguments}
    arguments = tuple((name, operands.value(name, value)) for name, value in given.items())
    if call.overload.draws_numbers(given):
        comparison = Comparison("metadata")
    else:
        comparison = call.overload.comparison(call.arguments, device)
    check = "backward" if differentiated else "forward"
    dtype = _leading_dtype(call)
    return Case(
        id=str(CaseId(call.label, check, dtype, {"variant": WATCHED, **_layouts(arguments)})),
        op=call.label,
        check=check,
        dtype=dtype,
        call=Call(f"torch.ops.{call.op}", arguments, call.positional, call.overload.spec.reference),
        comparison=comparison,
        gradient=Gradient() if differentiated else None,
    )


def _layouts(arguments: Arguments) -> dict[str, str]:
    """As an id's axes. A list has the first of its layouts that is not contiguous."""
    axes: dict[str, str] = {}
    for name, value in arguments:
        for layout_name in map(nearest_name, operands_in(value)):
            if layout_name != "contiguous":
                axes.setdefault(f"{name}.layout", layout_name)
    return axes


def is_portable(call: Invocation) -> bool:
    """Whether it means the same on any device, with any values."""
    overload = call.overload
    if overload.view or overload.excuse or overload.spec.private_results:
        return False
    return overload.spec.capture


def _leading_dtype(call: Invocation) -> str:
    tensors = list(call.tensors().values())
    for tensor in tensors:
        if is_inexact(tensor):
            return dtype_name(call.dtype_of(tensor))
    if tensors:
        return dtype_name(tensors[0].dtype)
    return dtype_name(call.arguments.get("dtype") or torch.get_default_dtype())


class _Operands:
    def __init__(self, call: Invocation, device: str, differentiated: bool) -> None:
        self.call = call
        self.device = device
        self.differentiated = differentiated
        self.written = {id(tensor) for tensor in call.written().values()}
        self.names: dict[int, str] = {}

    def value(self, name: str, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return tuple(self.value(f"{name}{i}", item) for i, item in enumerate(value))
        if isinstance(value, Tensor):
            return self.operand(name, value)
        if isinstance(value, torch.device):
            return Constant("device") if value.type == self.device else value.type
        if isinstance(value, torch.dtype | torch.memory_format | torch.layout):
            return Constant(str(value).removeprefix("torch."))
        return value if isinstance(value, int | float | complex | str) else None

    def operand(self, name: str, tensor: Tensor) -> Operand:
        first = self.names.setdefault(id(tensor), name)
        return Operand(
            name=name,
            shape=tuple(tensor.shape),
            dtype=dtype_name(self.call.dtype_of(tensor)),
            layout=_layout(tensor),
            values=self.values(name, tensor),
            kind=ON_DEVICE if tensor.device.type == self.device and name != _LENGTHS else ON_HOST,
            requires_grad=self.differentiated and tensor.requires_grad,
            written=id(tensor) in self.written,
            same_as=None if first == name else first,
        )

    def values(self, name: str, tensor: Tensor) -> Values:
        seed = zlib.crc32(name.encode())
        if name == _LENGTHS:
            return Values("data", data=tuple(tensor.tolist()))
        if is_inexact(tensor):
            return Values(seed=seed, bounds=self.bounds(name, tensor))
        if not _INDICES.fullmatch(name) or tensor.dtype not in (torch.int64, torch.int32):
            return Values(seed=seed, nonzero=name == "other")
        arguments = self.call.arguments
        undefined = self.call.overload.spec.undefined
        bounds = (0, max(self.index_limit(name), 1) - 1)
        if undefined not in ("indices", "scatter", "index") or arguments.get("accumulate"):
            return Values("ordinary", seed, bounds)
        along = arguments["dim"] if undefined == "scatter" else None
        return Values("unique", seed, bounds, along=along)

    def bounds(self, name: str, tensor: Tensor) -> tuple[float, float] | None:
        for pattern, bounds in self.call.overload.spec.within.items():
            if fnmatchcase(name, pattern):
                return bounds
        if self.becomes_integer():
            return 0, 100
        if _WEIGHTS.fullmatch(name) and (tensor.dim() > 1 or name != "weight"):
            reach = 1.5 / math.sqrt(max(math.prod(tensor.shape[1:] or tensor.shape), 1))
            return -reach, reach
        return None

    def becomes_integer(self) -> bool:
        arguments = self.call.arguments
        is_copy = self.call.overload.spec.copies and "src" in arguments
        dtype = arguments["self"].dtype if is_copy else arguments.get("dtype")
        return dtype is not None and dtypes.is_integer(dtype_name(dtype))

    def index_limit(self, name: str) -> int:
        """The length of what an operand indexes, from shapes alone."""
        arguments = self.call.arguments
        for stated in self.call.overload.spec.indexes:
            if stated in arguments:
                value = arguments[stated]
                return len(value) if isinstance(value, Tensor) else int(value)
        indexed = arguments.get("self")
        if not isinstance(indexed, Tensor) or not indexed.dim():
            return 1
        dim = self.indexed_dimension(name, indexed.dim())
        if isinstance(dim, int) and -indexed.dim() <= dim < indexed.dim():
            return indexed.size(dim)
        return min(indexed.shape)

    def indexed_dimension(self, name: str, rank: int) -> Any:
        if name == "target":
            return min(1, rank - 1)
        if not name[-1].isdigit():
            return self.call.arguments.get("dim")
        before = self.call.arguments["indices"][: int(name.removeprefix("indices"))]
        return sum(map(_dimensions_taken, before))


def _dimensions_taken(index: Tensor | None) -> int:
    """A mask takes as many as it has."""
    return index.dim() if index is not None and index.dtype == torch.bool else 1


def _layout(tensor: Tensor) -> Layout:
    strides = tensor.stride()
    offset = int(tensor.storage_offset())
    if offset >= LONGEST_OFFSET:
        offset = LONGEST_OFFSET + offset % 4096
    if tensor.is_conj():
        name = "conjugated"
    elif tensor.is_neg():
        name = "negated"
    elif offset or strides != layout.dense(tensor.shape):
        name = "stated"
    else:
        name = "contiguous"
    return Layout(name, strides, offset)
