"""Turns the installed torch's OpInfo samples into plain data. Importing them takes seconds."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from harness.execution import targets
from harness.execution.device import Device
from harness.model import dtypes, layout, messages
from harness.model.case import Call, Constant, Operand, Values
from harness.model.errors import InputError
from harness.model.layout import Layout
from harness.model.sample import OpInfoOp, Sample
from harness.model.wire import ListOpInfoOps, ListSamples
from harness.tensors.fetch import fetch
from harness.tensors.numbers import dtype_name, is_inexact

MAX_ELEMENTS = 2**20  # of an operand, which crosses the pipes as Python numbers
_LEFT_OUT = ("sparse", "jiterator")  # in an entry's name; the second are CUDA programs
_CPU_DRIVERS = ("gelsy", "gelss", "gelsd")  # of lstsq, which OpInfo gives to no GPU
_SEEDER = "wrapper_set_seed"  # OpInfo wraps each op that may draw in this
_PLAIN = (type(None), bool, int, float, complex, str, slice, type(Ellipsis))


class _NotData(Exception):
    """A sample holds something that no case can, such as a function or a sparse tensor, or is not for a device."""


@cache
def _database() -> dict[str, list[Any]]:
    try:
        from torch.testing._internal.common_methods_invocations import op_db
    except ImportError as error:
        cause = messages.summary(error)
        raise InputError(
            f"torch's OpInfo database does not load ({cause}). Install mpsdiff[opinfo]."
        ) from None
    found: dict[str, list[Any]] = {}
    for entry in op_db:
        if not any(word in entry.name for word in _LEFT_OUT):
            found.setdefault(entry.name, []).append(entry)
    return found


def answer(request: ListOpInfoOps | ListSamples, device: Device) -> Any:
    if isinstance(request, ListSamples):
        return _samples_of(request.op, request.dtype, device)
    return _ops()


def _ops() -> dict[str, OpInfoOp]:
    found = {}
    for name, entries in _database().items():
        known = {dtype_name(dtype) for entry in entries for dtype in entry.supported_dtypes("cpu")}
        aliases = [alias.name for entry in entries for alias in entry.aliases]
        found[name] = OpInfoOp(aliases, [dtype for dtype in dtypes.GROUPS["all"] if dtype in known])
    return found


def _samples_of(op: str, dtype: str, device: Device) -> list[Sample]:
    kind = getattr(torch, dtype)
    found: list[Sample] = []
    for entry in _database()[op]:
        for backward, supported in (
            (False, entry.supported_dtypes),
            (True, entry.supported_backward_dtypes),
        ):
            if kind in supported("cpu") and kind in entry.supported_dtypes("cpu"):
                found += _samples(
                    entry, kind, backward, refusable=kind not in supported(device.type)
                )
    return found


def _samples(entry: Any, dtype: torch.dtype, backward: bool, refusable: bool) -> Iterator[Sample]:
    from torch.testing._internal.common_utils import set_rng_seed

    seed = zlib.crc32(f"{entry.name}{entry.variant_test_name}".encode())
    set_rng_seed(seed)
    # All are drawn first, since finding out whether one is random moves the generator.
    for index, given in enumerate(list(entry.sample_inputs_func(entry, "cpu", dtype, backward))):
        function, args, kwargs = _unwrapped(entry.op, (given.input, *given.args), given.kwargs)
        try:
            call = _call(entry, function, args, kwargs, seed + index)
        except _NotData:
            continue
        may_draw = function is not entry.op
        random = may_draw and _draws(function, args, kwargs)
        wraps = entry.name == "byte" and is_inexact(given.input)  # casts negative floats to uint8
        undefined = wraps or getattr(entry, "has_nondeterministic_output", False)
        distrusted = not may_draw and _is_never_compared(entry)
        yield Sample(
            entry.variant_test_name, index, backward, call, random, undefined, distrusted, refusable
        )


def _unwrapped(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Any, dict[str, Any]]:
    """The call without the fixed seed that OpInfo puts around it, under which all draws would be equal."""
    if _SEEDER not in getattr(getattr(function, "__code__", None), "co_names", ()):
        return function, args, kwargs
    with mock.patch.dict(
        function.__globals__, {_SEEDER: lambda inner, *args, **kwargs: (inner, args, kwargs)}
    ):
        return function(*args, **kwargs)


def _draws(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    before = torch.get_rng_state()
    try:
        with torch.no_grad():
            function(
                *args, **(kwargs | {"device": "cpu"} if "device" in kwargs else kwargs)
            )  # some name CUDA
    except Exception:  # running the case will say so
        return False
    return not torch.equal(before, torch.get_rng_state())


def _is_never_compared(entry: Any) -> bool:
    return any(
        getattr(each, "test_name", None) == "test_compare_cpu"
        and each.device_type is None
        and each.dtypes is None
        for each in entry.decorators
    )


def _call(
    entry: Any, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], seed: int
) -> Call:
    if getattr(entry, "is_factory_function", False):
        kwargs = {"device": "cpu"} | kwargs
    converter = _Converter(seed)
    named = [
        *((_name(entry.name, i, value), value) for i, value in enumerate(args)),
        *kwargs.items(),
    ]
    arguments = tuple((name, converter.data(name, value)) for name, value in named)
    if not converter.on_device or kwargs.get("driver") in _CPU_DRIVERS:
        raise _NotData
    if target := _target(entry.name, function):
        return Call(target, arguments, len(args), seed=seed)
    if function is not entry.op:  # a seeded entry that wraps a function of its own
        raise _NotData
    which = (("name", entry.name), ("variant", entry.variant_test_name))
    return Call("mpsdiff.opinfo", (*which, *arguments), len(which) + len(args), seed=seed)


def _name(op: str, position: int, value: Any) -> str:
    """A property looks `dim` up by its name."""
    if position and isinstance(value, int) and position == _position_of_dim(op):
        return "dim"
    return f"arg{position}" if position else "input"


@cache
def _position_of_dim(op: str) -> int | None:
    signatures = (
        schema.arguments for schema in torch._C._jit_get_schemas_for_operator(f"aten::{op}")
    )
    places = (
        i
        for each in signatures
        for i, one in enumerate(each)
        if one.name == "dim" and not one.kwarg_only
    )
    return next(places, None)


@cache
def _target(name: str, function: Any) -> str | None:
    name = name.removeprefix("torch.")
    for target in (
        f"torch.{name}",
        f"torch.Tensor.{name}",
        f"torch.Tensor.{name}_",
        f"torch.ops.aten.{name}",
    ):
        try:
            if targets.find(target) is function:
                return target
        except (targets.Absent, targets.BadTarget):
            continue
    return None


class _Converter:
    """Turns the arguments of one sample into the values of a case."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.on_device = False
        self._operands: dict[int, Operand] = {}

    def data(self, name: str, value: Any) -> Any:
        if isinstance(value, Tensor):
            self.on_device = True
            if earlier := self._operands.get(id(value)):
                return replace(earlier, name=name, same_as=earlier.name)
            return self._operands.setdefault(id(value), self._operand(name, value))
        if isinstance(value, torch.device) or (
            isinstance(value, str) and value.partition(":")[0] in ("cpu", "cuda")
        ):
            self.on_device = True
            return Constant("device")
        if isinstance(value, torch.dtype | torch.memory_format) or value is torch.strided:
            return Constant(str(value).removeprefix("torch."))
        if isinstance(value, tuple | list):
            items = [self.data(f"{name}_{i}", item) for i, item in enumerate(value)]
            # As an index, a list of numbers means something else than a tuple does.
            return (
                items
                if isinstance(value, list) and all(type(item) in _PLAIN for item in items)
                else tuple(items)
            )
        if type(value) not in _PLAIN:
            raise _NotData
        return value

    def _operand(self, name: str, tensor: Tensor) -> Operand:
        shape, dtype = tuple(tensor.shape), dtype_name(tensor.dtype)
        if tensor.layout != torch.strided or tensor.is_nested or dtype not in dtypes.ITEM_SIZES:
            raise _NotData
        if tensor.numel() > MAX_ELEMENTS:
            raise _NotData
        laid = Layout("stated", tensor.stride(), int(tensor.storage_offset()))
        if (laid.strides, laid.offset) == (layout.dense(shape), 0):
            laid = layout.contiguous(shape)
        stored = tensor.as_strided((laid.span(shape),), (1,)) if laid.overlaps(shape) else tensor
        values = Values(
            "data", self.seed + len(self._operands), data=tuple(fetch(stored).flatten().tolist())
        )
        return Operand(name, shape, dtype, laid, values, requires_grad=tensor.requires_grad)
