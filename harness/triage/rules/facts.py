"""What a rule may speak of: the facts of a call, in torch's words."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, lru_cache
from typing import Any

from harness import checks
from harness.model import dtypes, layout
from harness.model.case import Case, Constant, Operand, operands_in
from harness.model.layout import Layout, Shape
from harness.triage.rules import layouts
from harness.triage.rules.layouts import LaidOut


class Scale(Enum):
    """Which conditions a fact can have."""

    COUNT = auto()  # thresholds and remainders
    ORDER = auto()  # thresholds
    ALIGNMENT = auto()  # remainders of powers of two
    CHOICE = auto()
    FLAG = auto()
    VALUES = auto()  # a choice among the harness's recipes
    SHOWN = auto()  # none: it is only shown in a table


@dataclass(frozen=True, eq=False)
class Fact:
    """Each is made once, so that it is its own key."""

    scale: Scale
    subject: str  # "the rank of `input`"
    phrase: str  # what comes before its value: "`input` has rank"; of a flag, the whole clause
    code: str = ""  # Python, over the call's arguments
    cost: float = 1.0  # of two facts that explain as much, the cheaper is named
    opposite: str = ""  # the clause for a flag that is false
    shown_as: "Fact | None" = None  # the row of a table that stands for it


Facts = dict[Fact, Any]


@dataclass(frozen=True)
class Spelled:
    """An argument's value, as Python text."""

    text: str
    has_neighbours: bool = False  # like a number: values that were never tried may act alike

    def __str__(self) -> str:
        return self.text


OMITTED = Spelled("omitted", has_neighbours=True)  # its default could be spelled out
TENSOR = Spelled("a tensor")
GRADIENT = "the incoming gradient"
PLAIN = "as a plain call"
FORWARD = "in the forward call"
DTYPE = Fact(Scale.CHOICE, "dtype", "the dtype is", "computed_dtype", cost=0.8)
FORM = Fact(Scale.CHOICE, "form", "the call is made", cost=0.8)
PASS = Fact(Scale.CHOICE, "pass", "the call is checked", cost=0.7)
MODE = Fact(Scale.CHOICE, "mode", "the call is made", cost=0.9)
SCOPES = (DTYPE, PASS, FORM, MODE)  # how far a bug reaches, rather than what sets it off
_PASSES = (FORWARD, "in the backward pass", "in the second derivative")
# These ask only whether a valid call is right.
PLAIN_CHECKS = ("forward", "backward", "double-backward", "inplace", "out", "sequence")
_MODES = {
    "no_grad": "under `torch.no_grad()`",
    "inference": "under `torch.inference_mode()`",
    "repeat": "when the call is made twice",
    "dirty": "with dirty recycled memory",
}
_TARGET = Fact(Scale.CHOICE, "function", "the function is", cost=1.6)


def facts_of(case: Case) -> Facts:
    """A fact that the case lacks, such as `input.size(2)` of a matrix, is left out."""
    facts = dict(_call_facts(case))
    names = spelled_names(case)
    tensors = [each for each in case.operands if each.kind.is_tensor]
    for operand in case.operands:
        facts.update(_operand_facts(names[operand.name], operand, case))
    has_a_list = any(names[each.name] != each.name for each in tensors)  # which may hold just one
    if len(tensors) > 1 or has_a_list:
        facts.update(_joint_facts(tensors, case))
    if tensors:
        facts.update(_axis_facts(names[tensors[0].name], tensors[0].shape, case))
    facts.update(_result_facts(case))
    facts.update(_argument_facts(case))
    return facts


def spelled_names(case: Case) -> dict[str, str]:
    """Each operand as Python names it: `tensors0` is `tensors[0]`."""
    names = {}
    for argument, value in case.call.arguments:
        for operand in operands_in(value):
            position = operand.name.removeprefix(argument)
            names[operand.name] = f"{argument}[{position}]" if position else argument
    return names


def spelled(value: Any) -> Spelled:
    if isinstance(value, Operand):
        return TENSOR if value.kind.is_tensor else Spelled(value.kind.words)
    if isinstance(value, tuple):
        return Spelled(f"[{', '.join(str(spelled(item)) for item in value)}]", True)
    is_word = value is None or isinstance(value, bool | str | Constant)
    return Spelled(repr(value), has_neighbours=not is_word)


@cache
def _number(code: str, cost: float, subject: str = "", scale: Scale = Scale.COUNT) -> Fact:
    subject = subject or f"`{code}`"
    return Fact(scale, subject, f"{subject} is", code, cost)


@cache
def _flag(clause: str, opposite: str, code: str = "", cost: float = 0.9) -> Fact:
    return Fact(Scale.FLAG, clause, clause, code, cost, opposite)


@cache
def _named(scale: Scale, subject: str, phrase: str, code: str = "", cost: float = 0.9) -> Fact:
    return Fact(scale, subject, phrase, code, cost)


def _call_facts(case: Case) -> Iterator[tuple[Fact, Any]]:
    check = checks.named(case.check)
    yield DTYPE, _computed_dtype(case)
    yield PASS, _PASSES[case.gradient.order if case.gradient else 0]
    if case.in_place:
        yield FORM, "in place"
    else:
        yield FORM, "with `out=`" if case.destination else PLAIN
        yield _TARGET, Spelled(case.call.target)
    if case.check not in PLAIN_CHECKS:
        yield MODE, check.words or f"in the {check.name} check"
    else:
        yield MODE, _MODES.get(case.grad_mode or case.history or "", PLAIN)
    if case.call.init is not None:
        yield _flag("the module is training", "the module is in eval mode"), case.call.training
        if case.gradient:
            frozen = _flag("the parameters require grad", "the parameters do not require grad")
            yield frozen, case.gradient.parameters


def _follows_the_cell(operand: Operand, case: Case) -> bool:
    is_usual = case.defaults.get(f"{operand.name}.dtype", "same") == "same"
    return is_usual and operand.kind.is_tensor


def _computed_dtype(case: Case) -> str:
    stated = dict(case.call.arguments).get("dtype")
    if case.autocast:
        return case.autocast
    if isinstance(stated, Constant) and stated.name in dtypes.ITEM_SIZES:
        return stated.name
    own = (each.dtype for each in case.operands if _follows_the_cell(each, case))
    return next(own, case.dtype)


def _operand_facts(name: str, operand: Operand, case: Case) -> Iterator[tuple[Fact, Any]]:
    quoted = f"`{name}`"
    is_usual = operand.values.recipe == case.defaults.get(f"{operand.name}.values", "ordinary")
    recipe = "ordinary" if is_usual else operand.values.recipe
    if operand.values.stray is not None:
        recipe = "stray"
    yield _named(Scale.VALUES, f"the values of {quoted}", f"{quoted} holds"), recipe
    yield _named(Scale.CHOICE, f"what {quoted} is", f"{quoted} is"), _kind_of(operand)
    if not operand.kind.is_tensor:
        return
    dtype = _named(Scale.CHOICE, f"`{name}.dtype`", f"{quoted} is", f"{name}.dtype", 1.0)
    yield dtype, operand.dtype
    if case.gradient:
        clauses = f"{quoted} requires grad", f"{quoted} does not require grad"
        yield _flag(*clauses, f"{name}.requires_grad", 1.0), operand.requires_grad
    yield _number(f"{name}.nbytes", 1.9), operand.numel * dtypes.ITEM_SIZES[operand.dtype]
    yield from _shape_facts(name, operand.shape)
    yield from _layout_facts(quoted, name, LaidOut(operand.layout, operand.shape))


def _kind_of(operand: Operand) -> Spelled:
    if operand.same_as:
        return Spelled(f"the same tensor as `{operand.same_as}`")
    return Spelled(operand.kind.words or "a tensor on the device")


@lru_cache(maxsize=4096)
def _shape_facts(name: str, shape: Shape) -> list[tuple[Fact, Any]]:
    rank = _named(Scale.ORDER, f"the rank of `{name}`", f"`{name}` has rank", f"{name}.dim()", 1.1)
    facts: list[tuple[Fact, Any]] = [
        (_named(Scale.SHOWN, f"`{name}.shape`", ""), shape),
        (rank, len(shape)),
        (_number(f"{name}.numel()", 1.2), math.prod(shape)),
    ]
    for dim, length in enumerate(shape):
        facts.append((_number(f"{name}.size({dim})", 1.3), length))
        facts.append((_number(f"{name}.size({dim - len(shape)})", 1.31), length))
    products = {
        ":-1": (shape[:-1], 1.5),
        ":-2": (shape[:-2], 1.7),
        "-2:": (shape[-2:], 1.7),
        "1:": (shape[1:], 1.7),
        "2:": (shape[2:], 1.7),
        ":2": (shape[:2], 1.8),
    }
    for part, (lengths, cost) in products.items():
        facts.append((_number(f"{name}.shape[{part}].numel()", cost), math.prod(lengths)))
    if len(shape) > 1:
        per_channel = _number(f"{name}.numel() // {name}.size(1)", 1.8)
        facts.append((per_channel, shape[0] * math.prod(shape[2:])))
    return facts


@lru_cache(maxsize=4096)
def _layout_facts(subject: str, name: str, laid_out: LaidOut) -> list[tuple[Fact, Any]]:
    properties = [each.holds(laid_out) for each in layouts.PROPERTIES]
    values = [laid_out.words, laid_out.layout.offset, *properties]
    return list(zip(_facts_of_a_layout(subject, name), values))


@cache
def _facts_of_a_layout(subject: str, name: str) -> list[Fact]:
    """The layout, its offset, and each property."""
    shown = Fact(Scale.SHOWN, f"the layout of {subject}", "")
    offset = f"the storage offset of {subject}"
    code = f"{name}.storage_offset()"
    facts = [shown, Fact(Scale.ALIGNMENT, offset, f"{offset} is", code, 1.2, shown_as=shown)]
    for each in layouts.PROPERTIES:
        clause = f"{subject} {each.words}"
        opposite = f"{subject} {each.opposite}" if each.opposite else ""
        code = each.code.format(x=name)
        facts.append(Fact(Scale.FLAG, clause, clause, code, each.cost, opposite, shown))
    return facts


def _joint_facts(tensors: list[Operand], case: Case) -> Iterator[tuple[Fact, Any]]:
    """A kernel often treats all its operands alike."""
    laid_out = [LaidOut(each.layout, each.shape) for each in tensors]
    for each in layouts.PROPERTIES:
        code = f"any({each.code.format(x='x')} for x in operands)"
        flag = _flag(f"some operand {each.words}", "", code, each.cost + 0.15)
        yield flag, any(map(each.holds, laid_out))
    on_cpu = _flag("some operand is a CPU tensor", "", "any(x.is_cpu for x in operands)", 1.0)
    yield on_cpu, any(each.kind.on_host for each in tensors)
    used = {each.dtype for each in tensors if _follows_the_cell(each, case)}
    yield _flag("the operands' dtypes differ", "the operands have one dtype"), len(used) > 1
    shapes = {each.shape for each in tensors}
    clauses = "the operands' shapes differ", "the operands have one shape"
    yield _flag(*clauses, "len({x.shape for x in operands}) > 1", 1.4), len(shapes) > 1


def _axis_facts(name: str, shape: Shape, case: Case) -> Iterator[tuple[Fact, Any]]:
    """How the first operand falls into the slices that the op works along."""
    arguments = dict(case.all_arguments)
    normalized = arguments.get("normalized_shape")
    if isinstance(normalized, tuple):
        outer = shape[: len(shape) - len(normalized)]
        code = f"{name}.shape[:-len(normalized_shape)].numel()"
        yield _number(code, 1.15, f"the number of rows (`{code}`)"), math.prod(outer)
        length = _number("torch.Size(normalized_shape).numel()", 1.15, "the length of a row")
        yield length, math.prod(normalized)
    if not shape or ("dim" not in arguments and "dim" not in case.defaults):
        return
    given = arguments.get("dim")
    listed = (given,) if isinstance(given, int) else given or tuple(range(len(shape)))
    if not all(isinstance(dim, int) and -len(shape) <= dim < len(shape) for dim in listed):
        return
    dims = [dim % len(shape) for dim in listed]
    yield from _slice_facts(name, shape, dims)
    if isinstance(given, int):
        yield _number(f"{name}.size(dim)", 1.14), shape[given]
    if len(dims) == 1:
        yield from _position_facts(name, shape, dims[0], listed[0])


def _slice_facts(name: str, shape: Shape, dims: list[int]) -> Iterator[tuple[Fact, Any]]:
    slices = f'torch.empty({name}.shape, device="meta").sum(dim).numel()'
    along = _number(f"{name}.numel() // {slices}", 1.15, f"the length of `{name}` along `dim`")
    yield along, math.prod(shape[dim] for dim in dims)
    count = _number(slices, 1.18, f"the number of slices of `{name}` along `dim`")
    yield count, math.prod(length for dim, length in enumerate(shape) if dim not in dims)


def _position_facts(name: str, shape: Shape, dim: int, given: int) -> Iterator[tuple[Fact, Any]]:
    number = "(dim if isinstance(dim, int) else dim[0])"
    position = f"{number} % {name}.dim()"
    after = len(shape) - 1 - dim
    clauses = "`dim` is the last axis", "`dim` is an outer axis, not the last"
    yield _flag(*clauses, f"{position} == {name}.dim() - 1"), after == 0
    yield (
        _flag("`dim` is the first axis", "`dim` is not the first axis", f"{position} == 0"),
        not dim,
    )
    yield _flag("`dim` is negative", "`dim` is not negative", f"{number} < 0", 1.0), given < 0
    yield _number(number, 1.3, "`dim`", Scale.ORDER), given
    for subject, code, value in (
        ("the number of axes before `dim`", position, dim),
        ("the number of axes after `dim`", f"{name}.dim() - 1 - {position}", after),
    ):
        yield _number(code, 1.25, subject, Scale.ORDER), value
    for side, part, lengths in (
        ("before", f":{position}", shape[:dim]),
        ("after", f"{position} + 1:", shape[dim + 1 :]),
    ):
        subject = f"the product of the sizes {side} `dim`"
        yield _number(f"{name}.shape[{part}].numel()", 1.45, subject), math.prod(lengths)


def _result_facts(case: Case) -> Iterator[tuple[Fact, Any]]:
    """Only the child knows the shape of a destination or a gradient, so an operand's stands in."""
    shape = case.operands[0].shape if case.operands else (2, 3)
    if case.gradient:
        yield from _layout_facts(
            GRADIENT, "grad_output", _laid_out(case.gradient.incoming, shape, case)
        )
        clauses = f"{GRADIENT} is all ones, as after `.sum()`", f"{GRADIENT} is not all ones"
        yield _flag(*clauses, cost=1.2), case.gradient.incoming == "sum"
    if case.destination:
        label = case.destination.layout
        yield from _layout_facts("`out`", "out", _laid_out(label, shape, case))
        yield _flag("`out` is empty at first", "`out` has the result's shape"), label == "resized"
        yield _flag("`out` is the input", "`out` is not the input"), label == "input"
        clauses = "`out` has another dtype than the result", "`out` has the result's dtype"
        yield _flag(*clauses), case.destination.dtype is not None


def _laid_out(label: str, shape: Shape, case: Case) -> LaidOut:
    if label == "sum":
        return LaidOut(Layout("sum", (0,) * len(shape)), shape)
    name = label if label in layout.LAYOUTS else "contiguous"
    return LaidOut(layout.nearest(name, shape, case.dtype), shape)


def _argument_facts(case: Case) -> Iterator[tuple[Fact, Any]]:
    given = dict(case.all_arguments)
    for axis in case.defaults:
        name = axis.removesuffix(".argument")
        is_argument = name.islower() and "." not in name and name not in ("form", "module_mode")
        if is_argument and name not in given:
            yield _argument(name), OMITTED
    for name, value in given.items():
        yield _argument(name), spelled(value)
        if type(value) is int and name != "dim":
            is_axis = "dim" in name or "axis" in name
            yield _number(name, 1.1, scale=Scale.ORDER if is_axis else Scale.COUNT), value
        elif isinstance(value, tuple):
            yield _number(f"len({name})", 1.5, scale=Scale.ORDER), len(value)
            if value and all(type(item) is int for item in value) and name != "dim":
                yield _number(f"max({name})", 1.6), max(value)


def _argument(name: str) -> Fact:
    return _named(Scale.CHOICE, f"`{name}`", f"`{name}` is", name)
