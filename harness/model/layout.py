"""The named ways to lay a shape out in a buffer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from harness.model import dtypes

Shape = tuple[int, ...]
GUARD = 8  # elements after the last one that a layout can reach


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
        return (
            0
            if 0 in shape
            else 1 + sum((size - 1) * stride for size, stride in zip(shape, self.strides))
        )

    def buffer_length(self, shape: Shape) -> int:
        return self.offset + self.span(shape) + GUARD

    def overlaps(self, shape: Shape) -> bool:
        """Whether two elements may share one address."""
        reach = 1
        for stride, size in sorted(zip(self.strides, shape)):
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


def _stepped(shape: Shape, dim: int) -> tuple[Shape, int]:
    strides = dense(_with(shape, dim, 2 * shape[dim]))
    return _with(strides, dim, 2 * strides[dim]), 0


def _narrowed(shape: Shape, dim: int, order: Sequence[int] | None = None) -> tuple[Shape, int]:
    strides = dense(_with(shape, dim, shape[dim] + 3), order)
    return strides, strides[dim]


def _expanded(shape: Shape, dim: int) -> tuple[Shape, int]:
    return _with(dense(_with(shape, dim, 1)), dim, 0), 0


def _channels_last(shape: Shape) -> list[int]:
    return [0, *range(2, len(shape)), 1]


def _unsqueezed(shape: Shape) -> tuple[Shape, int]:
    """Contiguous by torch's rule, which ignores the strides of size-1 dimensions."""
    return tuple(
        3 * stride + 1 if size == 1 else stride for size, stride in zip(shape, dense(shape))
    ), 5


# name -> (least rank, shape -> (strides, offset))
_RULES: dict[str, tuple[int, Callable[[Shape], tuple[Shape, int]]]] = {
    "contiguous": (0, lambda s: (dense(s), 0)),
    "offset": (0, lambda s: (dense(s), 3)),
    "transposed": (2, lambda s: (dense(s, [*range(len(s) - 2), len(s) - 1, len(s) - 2]), 0)),
    "stepped": (1, lambda s: _stepped(s, -1)),
    "channels_last": (3, lambda s: (dense(s, _channels_last(s)), 0)),
    "expanded": (1, lambda s: _expanded(s, 0)),
    "narrowed": (2, lambda s: _narrowed(s, -1)),
    "permuted": (3, lambda s: (dense(s, range(len(s))[::-1]), 0)),
    "sliced": (0, lambda s: (dense(s), 64)),
    "detached": (0, lambda s: (dense(s), 4)),
    "stepped_rows": (2, lambda s: _stepped(s, 0)),
    "chunk": (3, lambda s: _narrowed(s, 1)),
    "channels_last_chunk": (3, lambda s: _narrowed(s, 1, _channels_last(s))),
    "expanded_last": (2, lambda s: _expanded(s, -1)),
    "expanded_all": (2, lambda s: ((0,) * len(s), 1)),
    "overlapping": (2, lambda s: ((*dense((*s[:-2], s[-2] + s[-1])), 1), 0)),
    "unsqueezed": (1, _unsqueezed),
    "conjugated": (0, lambda s: (dense(s), 0)),
    "conjugated_transposed": (2, lambda s: _RULES["transposed"][1](s)),
    "negated": (0, lambda s: (dense(s), 0)),
}
LAYOUTS = tuple(_RULES)
CONJUGATED = ("conjugated", "conjugated_transposed")
# Any shape of rank 4 shows whether a layout gives two elements one address.
_SAMPLES = {name: Layout(name, *rule((2, 3, 4, 5))) for name, (_, rule) in _RULES.items()}
SELF_OVERLAPPING = tuple(name for name, each in _SAMPLES.items() if each.overlaps((2, 3, 4, 5)))
WRITABLE = tuple(name for name in LAYOUTS if name not in SELF_OVERLAPPING)
MAIN = ("offset", "transposed", "stepped", "channels_last", "expanded")
MAIN_WRITABLE = MAIN[:3]


def suits(name: str, dtype: str) -> bool:
    if name in CONJUGATED:
        return dtypes.is_complex(dtype)
    return name != "negated" or dtypes.has_gradient(dtype)


@lru_cache(maxsize=8192)
def lay_out(name: str, shape: Shape) -> Layout | None:
    """The named layout of a shape, or None where it would be no different from a plainer one."""
    least_rank, rule = _RULES[name]
    if len(shape) < least_rank:
        return None
    strides, offset = rule(shape)
    if strides == dense(shape) and name not in (
        "contiguous",
        "offset",
        "sliced",
        "detached",
        "conjugated",
        "negated",
    ):
        return None
    return Layout(name, strides, offset)


def contiguous(shape: Shape) -> Layout:
    return lay_out("contiguous", shape) or Layout("contiguous", dense(shape))


def nearest(name: str, shape: Shape, dtype: str) -> Layout:
    """The named layout, or else one that every shape has: for a tensor whose shape the planner cannot know."""
    found = lay_out(name, shape) if suits(name, dtype) else None
    return found or lay_out("stepped", shape) or Layout("offset", dense(shape), 3)
