"""The labels of an operand's own axes: `.dtype`, `.shape`, `.layout`, `.offset` and `.values`."""

from collections.abc import Callable, Set
from functools import cache, lru_cache
from typing import Any

from harness.model import dtypes, layout, operand_kinds
from harness.model.case import NONFINITE_RECIPES, STRUCTURED_RECIPES, Operand
from harness.model.layout import Layout, Shape
from harness.spec.expression import Expression
from harness.spec.types import Spec, TensorSpec

BROADCASTS = ("scalar", "row", "column", "first", "ones")
SHAPE_LABELS = (*operand_kinds.BY_LABEL, *BROADCASTS)
_RESIZINGS: dict[str, tuple[int, Callable[[int], int]]] = {
    "longer_first": (0, lambda size: size + 1),
    "longer_second": (1, lambda size: size + 1),
    "longer_last": (-1, lambda size: size + 1),
    "shorter_last": (-1, lambda size: max(size - 1, 1)),
    "unit_first": (0, lambda _: 1),
    "empty_first": (0, lambda _: 0),
    "empty_last": (-1, lambda _: 0),
}
MISSHAPES = (*_RESIZINGS, "deeper", "shallower")

_IN_ANY_RANGE = ("thresholds", "level", "ascending", "descending")
_ANY_NUMBER = ("ordinary", "positive", "ties", "zeros", "ones")
_ANY_COMPLEX = (*_ANY_NUMBER, "negative", "large", "small")
_ANY_FLOAT = (*_ANY_COMPLEX, *_IN_ANY_RANGE)
_ANY_INTEGER = (*_ANY_NUMBER, "limits", *_IN_ANY_RANGE)
# Recipes that hold what others do, and so are avoided along with them.
_HOLDS = {"thresholds": ("ties", "zeros", "ones", "edges"), "level": ("ties", "ones")}

_REMEMBERED = 1024  # answers. Planning a cell asks the same few questions thousands of times


def dtype_named(label: str, cell: str) -> str:
    return {"same": cell, "real": dtypes.REAL_PART.get(cell, cell)}.get(label, label)


def broadcast_shape(label: str, shape: Shape) -> Shape | None:
    """A smaller shape that broadcasts to this one."""
    smaller = {
        "scalar": (),
        "row": shape[-1:],
        "column": (*shape[:-1], 1),
        "first": (1, *shape[1:]),
        "ones": (1,) * len(shape),
    }.get(label)
    return smaller if shape and smaller != shape else None


def misshapen(label: str, shape: Shape) -> Shape | None:
    """A shape that breaks its relation with the others', unless it broadcasts."""
    if label == "deeper":
        return (2, *shape)
    if label == "shallower":
        return shape[1:] if shape else None
    dim, change = _RESIZINGS.get(label, (len(shape), abs))
    if not -len(shape) <= dim < len(shape):
        return None
    dim %= len(shape)
    changed = (*shape[:dim], change(shape[dim]), *shape[dim + 1 :])
    return changed if changed != shape else None


@lru_cache(maxsize=_REMEMBERED)
def is_structured(tensor: TensorSpec) -> bool:
    return any(recipe in STRUCTURED_RECIPES for recipe in tensor.recipes)


def is_differentiable(tensor: TensorSpec, dtype: str) -> bool:
    return tensor.grad and not tensor.written and dtypes.has_gradient(dtype)


@lru_cache(maxsize=_REMEMBERED)
def layout_named(label: str, shape: Shape, dtype: str, may_overlap: bool) -> Layout | None:
    if label not in (*layout.LAYOUTS, *layout.FAR) or not layout.suits(label, dtype):
        return None
    if label in layout.SELF_OVERLAPPING and not may_overlap:
        return None
    return layout.lay_out(label, shape)


def layout_for(tensor: TensorSpec, operand: Operand, label: str) -> Layout | None:
    """None where the spec, or the operand's shape, leaves no room for it."""
    if tensor.layouts and label not in tensor.layouts:
        return None
    may_overlap = not operand.written and not is_structured(tensor)
    return layout_named(label, operand.shape, operand.dtype, may_overlap)


@lru_cache(maxsize=_REMEMBERED)
def recipes(spec: Spec, tensor: TensorSpec, dtype: str) -> tuple[str, ...]:
    """The kinds of values for which the op's result is defined, the default first."""
    if tensor.recipes:
        possible = _possible_recipes(dtype)
        stated = tuple(recipe for recipe in tensor.recipes if recipe in possible)
        return stated or ("ordinary",)
    avoided: set[str] = set()
    for avoidance in (*spec.avoid, *tensor.avoid):
        if avoidance.when is None:
            avoided |= avoidance.recipes
    suitable = _recipes_for(dtype, spec.comparison.rule, tensor.confined)
    if not avoided:
        return suitable
    default, *others = suitable
    return (default, *(recipe for recipe in others if not _is_among(recipe, avoided)))


@lru_cache(maxsize=_REMEMBERED)
def avoided_at_times(spec: Spec, tensor: TensorSpec, recipe: str) -> tuple[Expression, ...]:
    """The conditions under which the op's result is undefined for these values."""
    if tensor.recipes:  # the spec asks for them
        return ()
    avoidances = (*spec.avoid, *tensor.avoid)
    return tuple(each.when for each in avoidances if each.when and _is_among(recipe, each.recipes))


def _is_among(recipe: str, avoided: Set[str]) -> bool:
    return recipe in avoided or not avoided.isdisjoint(_HOLDS.get(recipe, ()))


@cache
def _possible_recipes(dtype: str) -> frozenset[str]:
    """Those that a spec may ask for."""
    possible = {*STRUCTURED_RECIPES, *_recipes_for(dtype, "exact", False), "edges"}
    if dtypes.has_gradient(dtype):
        possible |= {"shifted", "huge", "tiny"}
    return frozenset(possible)


@cache
def _recipes_for(dtype: str, rule: str, confined: bool) -> tuple[str, ...]:
    if rule == "metadata" or (rule == "random" and not confined):
        return ("ordinary",)
    if dtype == "bool":
        return ("ordinary", "rows", "zeros", "ones")
    if confined:
        is_ordered = rule != "random" and not dtypes.is_complex(dtype)
        return ("ordinary", "edges", "ties", *(_IN_ANY_RANGE if is_ordered else ()))
    if dtypes.is_integer(dtype):
        return _ANY_INTEGER if dtype.startswith("u") else (*_ANY_INTEGER, "negative")
    if dtypes.is_complex(dtype):
        # What complex arithmetic makes of infinities is left to each library.
        return (*_ANY_COMPLEX, *NONFINITE_RECIPES) if rule == "exact" else _ANY_COMPLEX
    if rule == "accumulating":
        # Whether a sum of huge terms overflows depends on their order.
        return (*_ANY_FLOAT, *NONFINITE_RECIPES, "shifted")
    return (*_ANY_FLOAT, *NONFINITE_RECIPES, "huge", "tiny", "subnormal")


def number(name: str, dtype: str) -> Any:
    """The Python scalar that `{number: name}` means for a dtype, or None where it has none."""
    if dtype == "bool":
        return {"ordinary": True, "zero": False}.get(name)
    least, greatest = dtypes.limits(dtype)
    values: dict[str, Any] = {"zero": 0, "one": 1, "fraction": 0.375}
    if dtypes.is_integer(dtype):
        values["ordinary"] = 3
        values["big"] = min(2**24 + 1, int(greatest) - 8)
        values["greatest"] = min(greatest, 2**63 - 1)
        if least < 0:
            values |= {"negative": -2, "least": least}
    elif dtypes.is_complex(dtype):
        values |= {"ordinary": 1.625 - 0.5j, "negative": -2.5, "big": 1000.0}
    else:
        values |= {"ordinary": 1.625, "negative": -2.5, "big": 1000.0}
        values |= {"greatest": greatest, "least": least}
        values |= {word: float(word) for word in ("inf", "-inf", "nan")}
    return values.get(name)
