"""When a kernel goes wrong: conditions on its arguments, all of which hold in a faulty call.

An argument has its name in the ATen schema (`self`, `grad_output`, `dim`). None stands for any of
the call's tensors. A list meets a condition if one of its items does, but for `OneOf`.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any


class Trait(Enum):
    """Of a layout. The value tests the tensor `x`."""

    NOT_CONTIGUOUS = "not x.is_contiguous()"
    CONTIGUOUS = "x.is_contiguous()"
    OFFSET = "x.storage_offset() > 0"
    NOT_PLAIN = "not x.is_contiguous() or x.storage_offset() > 0"
    CHANNELS_LAST = "x.dim() > 2 and x.movedim(1, -1).is_contiguous()"
    STRIDE_ZERO = "0 in x.stride()"
    GAPS = "sum((n - 1) * step for n, step in zip(x.shape, x.stride())) >= x.numel()"
    CONJUGATED = "x.is_conj()"
    NEGATED = "x.is_neg()"
    ON_THE_CPU = "x.is_cpu"


@dataclass(frozen=True)
class Size:
    dim: int

    @property
    def source(self) -> str:
        return f"x.size({self.dim:d})"


@dataclass(frozen=True)
class Elements:
    """The product of the sizes `shape[start:stop]`; by default of all."""

    start: int | None = None
    stop: int | None = None

    @property
    def source(self) -> str:
        if self.start is None and self.stop is None:
            return "x.numel()"
        start, stop = ("" if end is None else f"{end:d}" for end in (self.start, self.stop))
        return f"x.shape[{start}:{stop}].numel()"


@dataclass(frozen=True)
class Rank:
    source = "x.dim()"


@dataclass(frozen=True)
class Offset:
    source = "x.storage_offset()"


@dataclass(frozen=True)
class Number:
    """The argument itself, such as `k` or `dim`."""

    source = "x"


Quantity = Size | Elements | Rank | Offset | Number


@dataclass(frozen=True)
class HasDtype:
    argument: str | None
    dtypes: tuple[str, ...]

    @property
    def source(self) -> str:
        return f"x.dtype in [{', '.join(f'torch.{each}' for each in self.dtypes)}]"


@dataclass(frozen=True)
class HasLayout:
    argument: str | None
    trait: Trait

    @property
    def source(self) -> str:
        return self.trait.value


@dataclass(frozen=True)
class Between:
    """Both ends are included, and either may be open."""

    argument: str | None
    quantity: Quantity
    least: int | None = None
    most: int | None = None

    @property
    def source(self) -> str:
        measured = self.quantity.source
        if self.least is None:
            return "True" if self.most is None else f"{measured} <= {self.most}"
        if self.most is None:
            return f"{measured} >= {self.least}"
        if self.least == self.most:
            return f"{measured} == {self.least}"
        return f"{self.least} <= {measured} <= {self.most}"


@dataclass(frozen=True)
class Remainder:
    """With `negated`, any other remainder: by default, "no multiple of the modulus"."""

    argument: str | None
    quantity: Quantity
    modulus: int
    remainder: int = 0
    negated: bool = False

    @property
    def source(self) -> str:
        relation = "!=" if self.negated else "=="
        return f"{self.quantity.source} % {self.modulus} {relation} {self.remainder}"


@dataclass(frozen=True)
class OneOf:
    """For an argument that is no tensor. Its values are None, booleans, numbers, text or lists."""

    argument: str
    values: tuple[Any, ...]

    @property
    def source(self) -> str:
        return f"x in {_as_lists(self.values)!a}"


@dataclass(frozen=True)
class Expression:
    """Any Python over several arguments, such as `input.size(dim) > 300`."""

    source: str
    arguments: tuple[tuple[str, str], ...]  # each one's name in the source, and in the schema


def _as_lists(value: Any) -> Any:
    """As a kernel gets them."""
    return [_as_lists(item) for item in value] if isinstance(value, tuple | list) else value


Condition = HasDtype | HasLayout | Between | Remainder | OneOf | Expression
Trigger = tuple[Condition, ...]
