"""A case: one exact call, as plain data."""

import math
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from harness.model import dtypes
from harness.model.ids import trusted_id
from harness.model.layout import FAR, Layout, Shape, nearest
from harness.model.messages import Topic
from harness.model.operand_kinds import ON_DEVICE, OperandKind

# Recipes that the planner tries on any operand.
GENERAL_RECIPES = (
    "ordinary", "positive", "negative", "ties", "zeros", "ones", "rows", "edges", "large",
    "small", "shifted", "nan", "infinite", "masked", "special", "huge", "tiny", "subnormal",
    "limits", "thresholds", "level", "ascending", "descending",
)  # fmt: skip
SORTED_RECIPES = ("ascending", "descending")
NONFINITE_RECIPES = ("special", "nan", "infinite", "masked")
MATRIX_RECIPES = ("symmetric", "positive_definite", "dominant", "invertible", "singular")
# Recipes whose elements depend on each other, which only a spec can ask for.
STRUCTURED_RECIPES = (
    "unique", "distinct", "sorted", "offsets", "signs", "probabilities", "log_probabilities",
    *MATRIX_RECIPES, "data",
)  # fmt: skip
COMPARISONS = ("exact", "elementwise", "accumulating", "random", "metadata")
DECOMPOSITIONS = ("qr", "svd", "svd_v", "eigh", "eig", "lu", "lu_factor")
PROPERTIES = ("selection", "permutation", "unordered", *DECOMPOSITIONS)
ERROR_CATEGORIES = ("index", "linalg", "argument")


@dataclass(frozen=True)
class Values:
    """How to make an operand's elements; `tensors.recipes` holds the recipes."""

    recipe: str = "ordinary"
    seed: int = 0
    bounds: tuple[float, float] | None = None  # where ordinary values lie, both ends included
    # The operand's position, so that the special values of two operands meet in every pair.
    phase: int = 0
    along: int | None = None  # the dimension that `unique` and `probabilities` work along
    nonzero: bool = False
    data: tuple[Any, ...] | None = None  # the elements themselves, flat, repeated to fill the shape
    marks: tuple[float, ...] = ()  # for the recipe `thresholds`
    stray: float | None = None  # an invalid value, which takes the middle element's place
    confined: bool = False  # nothing outside the bounds is valid

    @property
    def are_finite(self) -> bool:
        return self.recipe not in NONFINITE_RECIPES

    @property
    def are_sorted(self) -> bool:
        return self.recipe in SORTED_RECIPES


@dataclass(frozen=True)
class Operand:
    name: str
    shape: Shape
    dtype: str
    layout: Layout
    values: Values
    kind: OperandKind = ON_DEVICE
    requires_grad: bool = False
    written: bool = False
    same_as: str | None = None  # the earlier operand that is passed here a second time

    @property
    def numel(self) -> int:
        return math.prod(self.shape)

    @property
    def overlaps(self) -> bool:
        """Whether some of its elements share their memory."""
        return self.layout.overlaps(self.shape)

    def bytes_in(self, layout: Layout) -> int:
        return max(self.numel, layout.buffer_length(self.shape)) * dtypes.ITEM_SIZES[self.dtype]

    def describe(self) -> str:
        if not self.kind.is_tensor:
            return f"{self.name}: {self.kind.words}, {self.values.recipe} values"
        if self.same_as:
            return f"{self.name}: the same tensor as {self.same_as}"
        notes = [] if self.layout.name == "stated" else [self.layout.name]
        notes.append(f"{self.values.recipe} values")
        if self.values.stray is not None:
            notes.append(f"one element of {self.values.stray}")
        if self.kind.words:
            notes.append(self.kind.words)
        if self.requires_grad:
            notes.append("requires grad")
        geometry = f"shape {self.shape} strides {self.layout.strides} offset {self.layout.offset}"
        return f"{self.name}: {self.dtype} {geometry} ({', '.join(notes)})"


@dataclass(frozen=True)
class Constant:
    """An attribute of torch (`float32`, `channels_last`), or `device`: where the call runs."""

    name: str

    def __repr__(self) -> str:
        return "device" if self.name == "device" else f"torch.{self.name}"


# A value is None, a bool, number, str, slice, Ellipsis, Constant or Operand, or a tuple of values.
Arguments = tuple[tuple[str, Any], ...]


@dataclass(frozen=True)
class Call:
    target: str  # a dotted name: torch.add, torch.Tensor.add_, operator.add, torch.nn.LSTM
    arguments: Arguments
    positional: int = 1  # this many go by position, the rest by name
    reference: str | None = None  # what the CPU calls instead
    init: Arguments | None = None  # for a module: its constructor's arguments
    training: bool = True
    seed: int = 0  # of the parameters, destinations and incoming gradients


@dataclass(frozen=True)
class Gradient:
    incoming: str = "random"  # "sum", "random", or a layout's name (with random values)
    parameters: bool = True  # whether a module's parameters require grad
    order: int = 1
    results: tuple[int, ...] | None = None  # those to differentiate; None is all


@dataclass(frozen=True)
class Destination:
    """The tensors for `out=`."""

    # A layout's name, "resized" (empty at first) or "input" (the first operand).
    layout: str = "contiguous"
    dtype: str | None = None


@dataclass(frozen=True)
class Comparison:
    rule: str = "accumulating"
    # A function in `judge.properties` that makes non-unique results comparable.
    property: str | None = None
    referee: bool = True
    tolerance: float = 1.0  # multiplies the bound
    tolerance_dtypes: tuple[str, ...] = ()  # the cells that it is for; none: all
    cancellation: bool = False  # the usual formula subtracts numbers near 1
    nan_or_infinity: bool = False  # a result that is not finite may be either, by the formula
    # Errors scale with the whole matrix and its order, as a decomposition's do.
    normwise: bool = False
    rebuilds: bool = False  # backward may rebuild its terms from rounded results of forward
    summands: int = 1  # the most terms in one sum, where the shapes do not show it
    signed_zeros: bool = False
    # "read": the reference gets the same layouts; "promised": and strides must match.
    strides: str | None = None
    transfers: bool = False  # results may lie on either device, and alias on one alone
    support: tuple[float, float] | None = None  # of a random op
    open_ends: tuple[bool, bool] = (False, False)  # those of the support that are never drawn


@dataclass(frozen=True)
class Refusals:
    """Who may answer with an exception."""

    cpu: bool = False  # the harness added something that the spec does not promise
    device: frozenset[Topic] = frozenset()  # given any, it may also say that it lacks the kernel
    words: tuple[str, ...] = ()  # other messages that then count as a refusal
    wrapped: bool = False  # the call is a user's own code, which refuses in words of its own
    watched: bool = False  # a program made the call, so it may be invalid in any way
    # In the error check, the category that both must raise ("any": the CPU's own).
    required: str | None = None
    message: str | None = None
    cpu_decides: bool = False  # whether an error is required; any will then do
    any_answer: bool = False  # a device may have the dtype or lack it, but must not break down
    # A torch release, such as 2.13; what another one rejects is absent, not invalid.
    written_for: str | None = None


class GraphKey(NamedTuple):
    """What MPS keys a compiled graph by, roughly: each new one costs a compilation."""

    op: str
    has_gradient: bool
    operands: tuple[tuple[str, Shape], ...]  # dtypes and shapes


@dataclass(frozen=True)
class Case:
    id: str
    op: str
    check: str
    dtype: str
    call: Call
    comparison: Comparison = Comparison()
    refusals: Refusals = Refusals()
    gradient: Gradient | None = None
    destination: Destination | None = None
    in_place: bool = False  # the call writes to its first operand
    grad_mode: str | None = None  # "no_grad" or "inference"
    autocast: str | None = None
    history: str | None = None  # "repeat" or "dirty"
    earlier: "Case | None" = None  # runs first, in the same process
    # Labels of the axes that the id omits.
    defaults: Mapping[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def operands(self) -> list[Operand]:
        return [operand for _, value in self.call.arguments for operand in operands_in(value)]

    @property
    def writes_twice(self) -> bool:
        """Whether it writes to an operand whose elements share their memory."""
        return any(each.written and each.overlaps for each in self.operands)

    @property
    def has_a_stray_float(self) -> bool:
        """Whether an element of a float operand lies outside its valid range."""
        strayed = (each for each in self.operands if each.values.stray is not None)
        return any(dtypes.is_float(each.dtype) for each in strayed)

    @property
    def is_plain(self) -> bool:
        """Whether every axis is at its default: ordinary values, at a small size."""
        return trusted_id(self.id).point.keys() <= {"variant", "seed"}

    @property
    def digest(self) -> str:
        """Changes when an edit of the spec changes what the id means."""
        parts = [
            self.call.target,
            *(f"{name}={_essence(value)}" for name, value in self.all_arguments),
        ]
        return f"{zlib.crc32(' '.join(parts).encode()) & 0xFFFFFF:06x}"

    @property
    def signature(self) -> GraphKey:
        operands = tuple((each.dtype, each.shape) for each in self.operands)
        return GraphKey(self.op, self.gradient is not None, operands)

    @cached_property
    def operand_bytes(self) -> int:
        """Without the unfilled parts of far buffers."""
        return sum(each.bytes_in(each.layout.packed(each.shape)) for each in self.operands)

    @property
    def unfilled_bytes(self) -> int:
        """Of the buffers of far layouts."""
        far = [each for each in self.operands if each.layout.is_far]
        if self.destination and self.destination.layout in FAR:
            laid = nearest(self.destination.layout, (2,), self.dtype)
            far.append(Operand("out", (2,), self.dtype, laid, Values()))
        return sum(each.bytes_in(each.layout) for each in far)

    @property
    def has_doubles(self) -> bool:
        """Whether it names float64 or complex128, which MPS lacks."""
        named = [value.name for _, value in self.call.arguments if isinstance(value, Constant)]
        used = {self.dtype, *named, *(operand.dtype for operand in self.operands)}
        return "float64" in used or "complex128" in used

    def seed_for(self, name: str) -> int:
        """Of a tensor that only the child can shape."""
        return zlib.crc32(name.encode(), self.call.seed)

    def describe(self) -> list[str]:
        """The call, then a line for each operand."""
        init = "" if self.call.init is None else f"({_spell(self.call.init, 0)})"
        out = ", out=out" if self.destination else ""
        call = f"{self.call.target}{init}({_spell(self.call.arguments, self.call.positional)}{out})"
        return [call, *(operand.describe() for operand in self.operands)]

    @property
    def all_arguments(self) -> Arguments:
        """Those that make a module, and then those of the call."""
        return (*(self.call.init or ()), *self.call.arguments)


def operands_in(value: Any) -> Iterator[Operand]:
    if isinstance(value, Operand):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from operands_in(item)


def _essence(value: Any) -> str:
    if isinstance(value, Operand):
        made, laid = value.values, value.layout
        geometry = f"{value.shape}{laid.strides}{laid.offset}"
        further = [str(each) for each in (*made.marks, made.stray) if each is not None]
        return f"{value.dtype}{geometry}{made.recipe}{made.bounds}{made.data}{' '.join(further)}"
    return f"({','.join(map(_essence, value))})" if isinstance(value, tuple) else repr(value)


def _spell(arguments: Arguments, positional: int) -> str:
    def spell(value: Any) -> str:
        if isinstance(value, tuple):
            return f"[{', '.join(map(spell, value))}]"
        return value.name if isinstance(value, Operand) else repr(value)

    by_position = [spell(value) for _, value in arguments[:positional]]
    by_name = [f"{name}={spell(value)}" for name, value in arguments[positional:]]
    return ", ".join([*by_position, *by_name])
