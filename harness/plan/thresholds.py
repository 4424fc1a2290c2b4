"""The marks for the recipe `thresholds`: input values at which an op may switch formula."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from harness.model.case import Arguments, Operand

# Where functions round, change sign, or leave their domain.
_COMMON = (0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0)
_MODERATE = 100  # past this, a sum of such values may overflow in one order and not in another


def marked(arguments: Arguments, thresholds: Iterable[Any]) -> Arguments:
    """With the marks in each operand that has the recipe."""
    own = tuple(_numbers(thresholds))
    return tuple((name, _marked(value, own)) for name, value in arguments)


def of_moderate_size(values: Iterable[Any]) -> list[float]:
    """With both signs, since a width such as `lambd` marks two places."""
    return [sign * each for each in _numbers(values) if abs(each) <= _MODERATE for sign in (1, -1)]


def _marked(value: Any, own: tuple[float, ...]) -> Any:
    if isinstance(value, tuple):
        return tuple(_marked(item, own) for item in value)
    if not isinstance(value, Operand) or value.values.recipe != "thresholds":
        return value
    marks = tuple(dict.fromkeys([*own, *(value.values.bounds or ()), *_COMMON]))
    return replace(value, values=replace(value.values, marks=marks))


def _numbers(values: Iterable[Any]) -> Iterator[float]:
    for value in values:
        if isinstance(value, tuple):
            yield from _numbers(value)
        elif type(value) in (int, float) and math.isfinite(value):
            yield value
