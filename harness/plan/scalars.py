"""A spec's scalar arguments, and the numbers that are tried for them beyond those it lists."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from harness.model import dtypes
from harness.model.ids import axis_of
from harness.spec.expression import Expression
from harness.spec.types import Choices, Number, Spec

# Six decimals, as C++'s `to_string` writes a number into a key, do not show this difference.
_LATE_DIGIT = 4e-7
_SMALL = 0.001  # for an argument that takes any number: here that difference is far from rounding


class Lookalikes(NamedTuple):
    axis: str
    earlier: str
    later: str


def literals(choices: Choices) -> list[Any]:
    """The values of those that name nothing."""
    constant = (each for each in choices.values() if isinstance(each, Expression))
    return [each(str) for each in constant if not each.names]


def takes_any_number(choices: Choices) -> bool:
    return any(isinstance(choice, Number) for choice in choices.values())


@cache
def real_arguments(spec: Spec) -> tuple[str, ...]:
    """Those that take a quantity, and not a count or a dimension."""
    return tuple(
        name
        for name, choices in spec.arguments.items()
        if takes_any_number(choices) or any(type(each) is float for each in literals(choices))
    )


def lookalikes(spec: Spec, dtype: str) -> Iterator[Lookalikes]:
    """Two that differ in a late digit, and one number as an int and as a float, in both orders."""
    for name in real_arguments(spec):
        choices = spec.arguments[name]
        listed = [each for each in literals(choices) if _is_ordinary(each)]
        if takes_any_number(choices):
            listed = [_SMALL, 2]
        fractions = [each for each in listed if each != int(each)]
        if fractions and dtypes.has_gradient(dtype):
            least = min(fractions, key=abs)
            yield Lookalikes(axis_of(name), repr(least), repr(_just_below(least)))
        for whole in [each for each in listed if each == int(each)][:1]:
            as_int, as_float = str(int(whole)), str(float(whole))
            yield Lookalikes(axis_of(name), as_int, as_float)
            yield Lookalikes(axis_of(name), as_float, as_int)


def _is_ordinary(value: Any) -> bool:
    return type(value) in (int, float) and 0 < abs(value) < 1e6


def _just_below(number: float) -> float:
    """In magnitude, which keeps it in a range such as a probability's."""
    step = min(_LATE_DIGIT, abs(number) / 2)
    return float(f"{number - math.copysign(step, number):.10g}")
