"""A spec: how to call an op, and which arguments are valid."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from harness.model.case import Comparison
from harness.model.kernel_spec import StatedKernel
from harness.model.layout import Shape
from harness.model.operand_kinds import OperandKind
from harness.spec.expression import Expression

TIERS = ("smoke", "ci", "nightly")
FORMS = ("function", "method", "operator", "inplace", "out")

# What an expression may name, besides the spec's own sizes and arguments.
CONTEXT = (
    "dtype", "device", "check", "form", "backward", "floating", "integral", "complex", "finite",
)  # fmt: skip
# The harness's own axes in an id, which no argument may be named after.
RESERVED = (
    "variant", "example", "error", "seed", "form", "gradient", "wrt", "after", "history",
    "grad_mode", "autocast", "module_mode", "all", "out", "check", "rank",
)  # fmt: skip
NUMBERS = (
    "ordinary", "zero", "one", "negative", "fraction", "big", "greatest", "least",
    "inf", "-inf", "nan",
)  # fmt: skip


@dataclass(frozen=True)
class Avoidance:
    """Kinds of values for which an op's result is undefined."""

    recipes: frozenset[str]
    reason: str  # empty in a file of version 1, which could not give one
    when: Expression | None = None  # None: in every call


@dataclass(frozen=True)
class Unplanned:
    """Calls that no plan has, since no reference can judge them. Their ids still run."""

    when: Expression
    reason: str


@dataclass(frozen=True, eq=False)
class TensorSpec:
    shape: tuple[Expression, ...]  # each gives one size, or several
    # If empty, the cell's. "same" is the cell's too, and "real" its real part.
    dtypes: tuple[str, ...] = ()
    layouts: tuple[str, ...] = ()  # none: all
    strides: Shape | None = None
    offset: int = 0
    recipes: tuple[str, ...] = ()  # none: all that suit
    avoid: tuple[Avoidance, ...] = ()
    bounds: tuple[Expression, Expression] | None = None
    confined: bool = False  # values outside the bounds are not valid
    along: Expression | None = None
    nonzero: bool = False
    data: tuple[Expression, ...] | None = None
    accepts: frozenset[str] = frozenset()
    grad: bool = True
    written: bool = False
    host: bool = False

    def takes(self, kind: OperandKind, shape: Shape) -> bool:
        return kind.fits(shape, self.accepts, must_stay=self.written or self.host)


@dataclass(frozen=True)
class Dims:
    """A dimension, or several, of an argument."""

    of: Expression
    dims: int | tuple[int, ...]
    extra: int = 0  # dimensions that the op adds


@dataclass(frozen=True)
class Number:
    """A Python scalar that suits the cell's dtype."""

    name: str


@dataclass(frozen=True)
class Slice:
    parts: tuple[Expression, ...]


class Omitted:
    """The argument is not passed."""


# A choice is an Expression, TensorSpec, Dims, Number, Slice or Omitted, or a tuple of choices.
Choices = dict[str, Any]  # by label; the first is the default


@dataclass(frozen=True)
class Size:
    choices: tuple[int | Shape, ...]
    greatest: int | None = None
    boundaries: tuple[int, ...] = ()

    @property
    def is_shape(self) -> bool:
        return isinstance(self.choices[0], tuple)

    def allows(self, length: int) -> bool:
        return self.greatest is None or length <= self.greatest


@dataclass(eq=False)
class Spec:
    op: str
    place: str  # file:line
    call: str
    dtypes: tuple[str, ...]
    args: dict[str, Choices]
    sizes: dict[str, Size]
    comparison: Comparison
    steps: dict[str, str] = field(default_factory=dict)  # how ids name it: variant, example, error
    init: dict[str, Choices] | None = None
    aliases: tuple[str, ...] = ()
    reference: str | None = None
    positional: int = 1
    forms: tuple[str, ...] = ("function",)
    form_calls: dict[str, str] = field(default_factory=dict)  # for method, operator and inplace
    checks: tuple[str, ...] = ()
    require: tuple[Expression, ...] = ()
    cost: Expression | None = None
    summands: Expression | None = None
    grows: dict[str, int] = field(default_factory=dict)  # integer argument -> its greatest value
    thresholds: tuple[Expression, ...] = ()  # each gives one input value, or several
    support: tuple[Expression, Expression] | None = None
    avoid: tuple[Avoidance, ...] = ()
    unplanned: tuple[Unplanned, ...] = ()
    differentiate: tuple[int, ...] | None = None
    takes_generator: bool = False
    promotes: bool = False
    optional: bool = False
    refuses: tuple[str, ...] = ()
    kernels: list[StatedKernel] = field(default_factory=list)
    from_tier: str = "smoke"
    raises: str | None = None
    message: str | None = None
    link: str | None = None
    written_for: str | None = None
    pinned: dict[str, str] = field(default_factory=dict)  # an example's `at`
    children: list["Spec"] = field(default_factory=list)  # its examples and errors

    @cached_property
    def arguments(self) -> dict[str, Choices]:
        return {**(self.init or {}), **self.args}

    @property
    def with_children(self) -> tuple["Spec", ...]:
        return (self, *self.children)

    @property
    def callables(self) -> set[str]:
        of_forms = (self.form_calls.get(form) for form in self.forms)
        return {name for name in (self.call, self.reference, *of_forms) if name}

    @property
    def is_random(self) -> bool:
        return self.comparison.rule == "random"

    @property
    def is_private(self) -> bool:
        """Whether it calls a function of torch's that is not meant for users."""
        return self.call.startswith("torch._")

    @property
    def checks_its_arguments(self) -> bool:
        """Torch's public functions do. An internal one trusts its caller, even on the CPU, and with
        a `reference` the CPU would not be asked about the op itself."""
        is_internal = any(part in self.call for part in ("torch.ops.", "._", ".native_"))
        is_torchs = self.call.startswith(("torch.", "operator."))
        return is_torchs and not is_internal and not self.reference

    @property
    def calls_the_users_code(self) -> bool:
        return self.call.partition(".")[0] not in ("torch", "operator", "mpsdiff")

    @property
    def every_tensor(self) -> list[TensorSpec]:
        """In any choice of any argument."""
        choices = tuple(choice for each in self.arguments.values() for choice in each.values())
        return [tensor for _, tensor in tensors_in("", choices)]

    @property
    def avoidances(self) -> list[Avoidance]:
        """Its own, and its tensors'."""
        return [*self.avoid, *(each for tensor in self.every_tensor for each in tensor.avoid)]


def tensors_in(name: str, choice: Any) -> Iterator[tuple[str, TensorSpec]]:
    """The tensors of a choice, under their operand names: `tensors0`, `tensors1` in a list."""
    if isinstance(choice, TensorSpec):
        yield name, choice
    elif isinstance(choice, tuple):
        for i, item in enumerate(choice):
            yield from tensors_in(f"{name}{i}", item)
