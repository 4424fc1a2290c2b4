"""Turns the installed torch's OpInfo samples into plain data. Importing them takes seconds."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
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
_TARGETS = ("torch.{}", "torch.Tensor.{}", "torch.Tensor.{}_", "torch.ops.aten.{}")
_PLAIN = (type(None), bool, int, float, complex, str, slice, type(Ellipsis))


class _NotData(Exception):
    """A sample holds what no case can, such as a function, or is not for a device."""


class _SampleCall(NamedTuple):
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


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


def _samples_of(op: str, dtype_word: str, device: Device) -> list[Sample]:
    dtype = getattr(torch, dtype_word)
    found: list[Sample] = []
    for entry in _database()[op]:
        if dtype not in entry.supported_dtypes("cpu"):
            continue
        refusable = dtype not in entry.supported_dtypes(device.type)
        found += _samples(entry, dtype, backward=False, refusable=refusable)
        if dtype in entry.supported_backward_dtypes("cpu"):
            refusable = dtype not in entry.supported_backward_dtypes(device.type)
            found += _samples(entry, dtype, backward=True, refusable=refusable)
    return found


def _samples(entry: Any, dtype: torch.dtype, backward: bool, refusable: bool) -> Iterator[Sample]:
    from torch.testing._internal.common_utils import set_rng_seed

    seed = zlib.crc32(f"{entry.name}{entry.variant_test_name}".encode())
    set_rng_seed(seed)
    # All are drawn first, since finding out whether one is random moves the generator.
    inputs = list(entry.sample_inputs_func(entry, "cpu", dtype, backward))
    for index, given in enumerate(inputs):
        unseeded = _unseeded(_SampleCall(entry.op, (given.input, *given.args), given.kwargs))
        try:
            call = _as_data(entry, unseeded, seed + index)
        except _NotData:
            continue
        may_draw = unseeded.function is not entry.op
        yield Sample(
            variant=entry.variant_test_name,
            index=index,
            backward=backward,
            call=call,
            random=may_draw and _draws(unseeded),
            undefined=_is_undefined(entry, given.input),
            distrusted=not may_draw and _is_never_compared(entry),
            refusable=refusable,
        )


def _unseeded(call: _SampleCall) -> _SampleCall:
    """Without the fixed seed that OpInfo puts around it, under which all draws would be equal."""
    code = getattr(call.function, "__code__", None)
    if _SEEDER not in getattr(code, "co_names", ()):
        return call

    def capture(inner: Any, *args: Any, **kwargs: Any) -> _SampleCall:
        return _SampleCall(inner, args, kwargs)

    with mock.patch.dict(call.function.__globals__, {_SEEDER: capture}):
        return call.function(*call.args, **call.kwargs)


def _draws(call: _SampleCall) -> bool:
    kwargs = dict(call.kwargs)
    if "device" in kwargs:  # some name CUDA
        kwargs["device"] = "cpu"
    before = torch.get_rng_state()
    try:
        with torch.no_grad():
            call.function(*call.args, **kwargs)
    except Exception:  # running the case will say so
        return False
    return not torch.equal(before, torch.get_rng_state())


def _is_undefined(entry: Any, input: Any) -> bool:
    if entry.name == "byte" and is_inexact(input):  # casts negative floats to uint8
        return True
    return getattr(entry, "has_nondeterministic_output", False)


def _is_never_compared(entry: Any) -> bool:
    return any(
        getattr(each, "test_name", None) == "test_compare_cpu"
        and each.device_type is None
        and each.dtypes is None
        for each in entry.decorators
    )


def _as_data(entry: Any, call: _SampleCall, seed: int) -> Call:
    function, args, kwargs = call
    if getattr(entry, "is_factory_function", False):
        kwargs = {"device": "cpu"} | kwargs
    named = [(_name(entry.name, i, value), value) for i, value in enumerate(args)]
    named += kwargs.items()
    converter = _Converter(seed)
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
    if position == 0:
        return "input"
    if isinstance(value, int) and position == _position_of_dim(op):
        return "dim"
    return f"arg{position}"


@cache
def _position_of_dim(op: str) -> int | None:
    for schema in torch._C._jit_get_schemas_for_operator(f"aten::{op}"):
        for position, argument in enumerate(schema.arguments):
            if argument.name == "dim" and not argument.kwarg_only:
                return position
    return None


@cache
def _target(name: str, function: Any) -> str | None:
    name = name.removeprefix("torch.")
    for pattern in _TARGETS:
        target = pattern.format(name)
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
            return self._operand(name, value)
        if _is_device(value):
            self.on_device = True
            return Constant("device")
        if isinstance(value, torch.dtype | torch.memory_format) or value is torch.strided:
            return Constant(str(value).removeprefix("torch."))
        if isinstance(value, tuple | list):
            return self._sequence(name, value)
        if type(value) not in _PLAIN:
            raise _NotData
        return value

    def _sequence(self, name: str, values: Sequence[Any]) -> Sequence[Any]:
        items = [self.data(f"{name}_{i}", value) for i, value in enumerate(values)]
        # As an index, a list of numbers means something else than a tuple does.
        if isinstance(values, list) and all(type(item) in _PLAIN for item in items):
            return items
        return tuple(items)

    def _operand(self, name: str, tensor: Tensor) -> Operand:
        if earlier := self._operands.get(id(tensor)):
            return replace(earlier, name=name, same_as=earlier.name)
        operand = _new_operand(name, tensor, self.seed + len(self._operands))
        self._operands[id(tensor)] = operand
        return operand


def _is_device(value: Any) -> bool:
    if isinstance(value, str):
        return value.partition(":")[0] in ("cpu", "cuda")
    return isinstance(value, torch.device)


def _new_operand(name: str, tensor: Tensor, seed: int) -> Operand:
    shape = tuple(tensor.shape)
    dtype = dtype_name(tensor.dtype)
    if tensor.layout != torch.strided or tensor.is_nested or dtype not in dtypes.ITEM_SIZES:
        raise _NotData
    if tensor.numel() > MAX_ELEMENTS:
        raise _NotData
    laid = Layout("stated", tensor.stride(), int(tensor.storage_offset()))
    if laid.strides == layout.dense(shape) and laid.offset == 0:
        laid = layout.contiguous(shape)
    stored = tensor.as_strided((laid.span(shape),), (1,)) if laid.overlaps(shape) else tensor
    elements = tuple(fetch(stored).flatten().tolist())
    values = Values("data", seed, data=elements)
    return Operand(name, shape, dtype, laid, values, requires_grad=tensor.requires_grad)
