"""The named ways to lay a shape out in a buffer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from harness.model import dtypes

Shape = tuple[int, ...]
GUARD = 8  # elements after the last one that a layout can reach
GUARD_VALUE = 77  # fills a buffer wherever its operand does not lie
_FAR = 2**31  # elements
_MOST_FAR_ROWS = 64


@dataclass(frozen=True)
class Layout:
    name: str
    strides: Shape
    offset: int = 0

    @property
    def is_view(self) -> bool:
        """Whether torch knows the tensor as a view of its buffer."""
        return self.name not in ("contiguous", "detached")

    def span(self, shape: Shape) -> int:
        """Elements from the first that it reaches to the last."""
        if 0 in shape:
            return 0
        return 1 + sum((size - 1) * stride for size, stride in zip(shape, self.strides))

    def buffer_length(self, shape: Shape) -> int:
        return self.offset + self.span(shape) + GUARD

    def overlaps(self, shape: Shape) -> bool:
        """Whether two elements may share one address."""
        return _overlaps(self.strides, shape)

    @property
    def is_far(self) -> bool:
        """Whether its buffer is too large to fill."""
        return self.name in ("far_offset", "far_rows")

    def packed(self, shape: Shape) -> "Layout":
        """A far layout without the parts of its buffer that are left unfilled."""
        if not self.is_far:
            return self
        strides = dense(shape)
        if self.name == "far_rows":
            strides = _with(strides, 0, strides[0] + 2 * GUARD)
        return Layout(self.name, strides, GUARD)

    def shows_in(self, shape: Shape) -> bool:
        """Whether it is what its name says. With one row, a transposed matrix is contiguous."""
        if 0 in shape or _PLACINGS[self.name].is_dense or self.name == "unsqueezed":
            return True
        return not self.is_contiguous(shape)

    def is_contiguous(self, shape: Shape) -> bool:
        """As torch counts it: the offset, and the strides of size-1 dimensions, do not matter."""
        dimensions = zip(shape, self.strides, dense(shape))
        return 0 in shape or all(size == 1 or own == packed for size, own, packed in dimensions)


@lru_cache(maxsize=8192)
def _overlaps(strides: Shape, shape: Shape) -> bool:
    reach = 1
    for stride, size in sorted(zip(strides, shape)):
        if size > 1 and stride < reach:
            return 0 not in shape
        reach += (size - 1) * stride
    return False


def dense(shape: Sequence[int], order: Sequence[int] | None = None) -> Shape:
    """Strides without gaps. `order` lists the dimensions from the slowest to the fastest."""
    strides, step = [0] * len(shape), 1
    for dim in reversed(order or range(len(shape))):
        strides[dim] = step
        step *= max(shape[dim], 1)
    return tuple(strides)


def _with(values: Shape, dim: int, value: int) -> Shape:
    dim %= len(values)
    return (*values[:dim], value, *values[dim + 1 :])


def _stepped(shape: Shape, dim: int, step: int = 2) -> tuple[Shape, int]:
    strides = dense(_with(shape, dim, step * shape[dim]))
    return _with(strides, dim, step * strides[dim]), 0


def _narrowed(shape: Shape, dim: int, order: Sequence[int] | None = None) -> tuple[Shape, int]:
    strides = dense(_with(shape, dim, shape[dim] + 3), order)
    return strides, strides[dim]


def _expanded(shape: Shape, dim: int) -> tuple[Shape, int]:
    return _with(dense(_with(shape, dim, 1)), dim, 0), 0


def _channels_last(shape: Shape) -> list[int]:
    return [0, *range(2, len(shape)), 1]


def _unsqueezed(shape: Shape) -> tuple[Shape, int]:
    """Contiguous by torch's rule, which ignores the strides of size-1 dimensions."""
    strides = (3 * each + 1 if size == 1 else each for size, each in zip(shape, dense(shape)))
    return tuple(strides), 5


def _transposed(shape: Shape) -> tuple[Shape, int]:
    last = len(shape) - 1
    return dense(shape, [*range(last - 1), last, last - 1]), 0


def _overlapping(shape: Shape) -> tuple[Shape, int]:
    """Sliding windows, as `unfold` makes."""
    return (*dense((*shape[:-2], shape[-2] + shape[-1])), 1), 0


def _far_rows(shape: Shape) -> tuple[Shape, int]:
    """The last of a few rows begins past 2^31."""
    if not 1 < shape[0] <= _MOST_FAR_ROWS or 0 in shape:
        return dense(shape), 0
    stride = max(_FAR // (shape[0] - 1), math.prod(shape[1:]) + 2 * GUARD) + 3
    return _with(dense(shape), 0, stride), GUARD


def _far_unit(shape: Shape) -> tuple[Shape, int]:
    """A size-1 dimension may have any stride, at no cost in memory."""
    return tuple(_FAR + 1 if size == 1 else each for size, each in zip(shape, dense(shape))), 0


class _Placing(NamedTuple):
    least_rank: int
    strides_and_offset: Callable[[Shape], tuple[Shape, int]]
    is_dense: bool = False  # by design; any other is dropped for a shape that it leaves dense


_PLACINGS = {
    "contiguous": _Placing(0, lambda s: (dense(s), 0), is_dense=True),
    "offset": _Placing(0, lambda s: (dense(s), 3), is_dense=True),
    "transposed": _Placing(2, _transposed),
    "stepped": _Placing(1, lambda s: _stepped(s, -1)),
    "channels_last": _Placing(3, lambda s: (dense(s, _channels_last(s)), 0)),
    "expanded": _Placing(1, lambda s: _expanded(s, 0)),
    "narrowed": _Placing(2, lambda s: _narrowed(s, -1)),
    "permuted": _Placing(3, lambda s: (dense(s, range(len(s))[::-1]), 0)),
    "sliced": _Placing(0, lambda s: (dense(s), 64), is_dense=True),
    "detached": _Placing(0, lambda s: (dense(s), 4), is_dense=True),
    "stepped_rows": _Placing(2, lambda s: _stepped(s, 0)),
    "chunk": _Placing(3, lambda s: _narrowed(s, 1)),
    "channels_last_chunk": _Placing(3, lambda s: _narrowed(s, 1, _channels_last(s))),
    "expanded_last": _Placing(2, lambda s: _expanded(s, -1)),
    "expanded_all": _Placing(2, lambda s: ((0,) * len(s), 1)),
    "overlapping": _Placing(2, _overlapping),
    "unsqueezed": _Placing(1, _unsqueezed),
    "conjugated": _Placing(0, lambda s: (dense(s), 0), is_dense=True),
    "conjugated_transposed": _Placing(2, _transposed),
    "negated": _Placing(0, lambda s: (dense(s), 0), is_dense=True),
}
LAYOUTS = tuple(_PLACINGS)
# For 64-bit indexing. These are no part of `LAYOUTS`, since most take gigabytes.
_FAR_PLACINGS = {
    "far_offset": _Placing(0, lambda s: (dense(s), _FAR + 3), is_dense=True),
    "far_rows": _Placing(1, _far_rows),
    "far_unit": _Placing(1, _far_unit),
}
FAR = tuple(_FAR_PLACINGS)
CONJUGATED = ("conjugated", "conjugated_transposed")
_SAMPLE = (2, 3, 4, 5)  # any shape of rank 4 shows whether two elements get one address
SELF_OVERLAPPING = tuple(
    name
    for name, placing in _PLACINGS.items()
    if Layout(name, *placing.strides_and_offset(_SAMPLE)).overlaps(_SAMPLE)
)
WRITABLE = tuple(name for name in LAYOUTS if name not in SELF_OVERLAPPING)
MAIN = ("offset", "transposed", "stepped", "channels_last", "expanded")
MAIN_WRITABLE = MAIN[:3]
# A kernel that reads these strides in place must add an offset too, as for a part of a batch.
DISPLACEABLE = ("transposed", "channels_last")
DISPLACEMENT = 3  # elements


def _class_of(name: str) -> str:
    laid = Layout(name, *_PLACINGS[name].strides_and_offset(_SAMPLE))
    if name in ("contiguous", "channels_last"):
        return name
    if laid.overlaps(_SAMPLE):
        return "overlapping"
    if laid.span(_SAMPLE) > math.prod(_SAMPLE):
        return "with gaps"
    return "dense" if laid.strides == dense(_SAMPLE) else "permuted"


def _classes() -> tuple[tuple[str, ...], ...]:
    """Those that a kernel is likely to treat alike."""
    members: dict[str, list[str]] = {}
    for name in LAYOUTS:
        members.setdefault(_class_of(name), []).append(name)
    return tuple(map(tuple, members.values()))


CLASSES = _classes()


def suits(name: str, dtype: str) -> bool:
    if name in CONJUGATED:
        return dtypes.is_complex(dtype)
    return name != "negated" or dtypes.has_gradient(dtype)


@lru_cache(maxsize=8192)
def lay_out(name: str, shape: Shape) -> Layout | None:
    """The named layout of a shape, or None where it would be no different from a plainer one."""
    placing = _PLACINGS.get(name) or _FAR_PLACINGS[name]
    if len(shape) < placing.least_rank:
        return None
    strides, offset = placing.strides_and_offset(shape)
    if strides == dense(shape) and not placing.is_dense:
        return None
    return Layout(name, strides, offset)


@lru_cache(maxsize=8192)
def contiguous(shape: Shape) -> Layout:
    return Layout("contiguous", dense(shape))


def nearest(name: str, shape: Shape, dtype: str) -> Layout:
    """The named layout, or else one that every shape has, for a shape that only the child knows."""
    found = lay_out(name, shape) if suits(name, dtype) else None
    return found or lay_out("stepped", shape) or Layout("offset", dense(shape), 3)
