"""The conditions that a rule joins with "and", and the tightest ones that some values allow."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.model import dtypes
from harness.triage.rules.facts import OMITTED, Fact, Facts, Scale, Spelled
from harness.triage.words import listed

_POWERS_OF_TWO = [2**exponent for exponent in range(1, 17)]
_MODULI = sorted({*range(2, 129), *_POWERS_OF_TWO})
_VALUES = {
    "nan": "a NaN",
    "special": "non-finite values",
    "infinite": "infinities",
    "masked": "-inf",
    "rows": "a row of zeros",
    "limits": "integers near the dtype's limits",
    "ties": "ties",
    "zeros": "all zeros",
    "ones": "all ones",
    "edges": "the ends of its range",
    "shifted": "values far from zero",
    "stray": "an element outside the valid range",
}
# Those that can be put in a word, by the recipes that have them.
_KINDS_OF_VALUE = {
    _VALUES["stray"]: {"stray"},
    "a NaN": {"nan", "special"},
    "an infinity": {"infinite", "masked", "special"},
    "a NaN or an infinity": {"nan", "infinite", "masked", "special"},
}


@dataclass(frozen=True)
class Condition(ABC):
    fact: Fact

    def holds(self, facts: Facts) -> bool:
        return self.fact in facts and self.admits(facts[self.fact])

    @abstractmethod
    def admits(self, value: Any) -> bool: ...

    @property
    @abstractmethod
    def words(self) -> str:
        """What follows the fact's phrase."""

    @property
    def code(self) -> str:
        """Python over the call's arguments; empty where they do not tell."""
        return self._code(self.fact.code) if self.fact.code else ""

    @abstractmethod
    def _code(self, value: str) -> str: ...

    @property
    def cost(self) -> float:
        """How many passes it must explain to be worth stating."""
        return self.fact.cost

    @property
    def can_be_shown(self) -> bool:
        """Whether trials can show that nothing outside it fails."""
        return True


@dataclass(frozen=True)
class Flag(Condition):
    value: bool

    def admits(self, value: bool) -> bool:
        return value == self.value

    @property
    def words(self) -> str:
        return self.fact.phrase if self.value else self.fact.opposite

    def _code(self, value: str) -> str:
        return value if self.value else f"not ({value})"


@dataclass(frozen=True)
class Range(Condition):
    low: int | None = None
    high: int | None = None

    def admits(self, value: int) -> bool:
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)

    @property
    def words(self) -> str:
        if self.high == self.low or (self.high == 0 and self.fact.scale is Scale.COUNT):
            return f"{self.high:,}"
        if self.high is None:
            return f"{self.low:,} or more"
        if self.low is None:
            return f"{self.high:,} or less"
        return f"from {self.low:,} to {self.high:,}"

    def _code(self, value: str) -> str:
        if self.high is None:
            return f"{value} >= {self.low}"
        if self.low is None:
            return f"{value} <= {self.high}"
        return f"{self.low} <= {value} <= {self.high}"

    @property
    def cost(self) -> float:
        """Kernels mostly fail above a size."""
        if self.high is None:
            return self.fact.cost
        return self.fact.cost + (0.2 if self.low is None else 0.3)


@dataclass(frozen=True)
class Remainder(Condition):
    """Without a `remainder`, any but 0."""

    modulus: int
    remainder: int | None = None

    def admits(self, value: int) -> bool:
        if self.remainder is None:
            return value % self.modulus != 0
        return value % self.modulus == self.remainder

    @property
    def words(self) -> str:
        if self.modulus == 2:
            return "even" if self.remainder == 0 else "odd"
        multiple = f"multiple of {self.modulus:,}"
        if self.remainder is None:
            return f"no {multiple}"
        return f"{self.remainder:,} more than a {multiple}" if self.remainder else f"a {multiple}"

    def _code(self, value: str) -> str:
        test = "!= 0" if self.remainder is None else f"== {self.remainder}"
        return f"({value}) % {self.modulus} {test}"

    @property
    def cost(self) -> float:
        """Tiles and vectors mostly come in powers of two."""
        oddness = 0.0 if self.modulus in _POWERS_OF_TWO else 1.0
        return self.fact.cost + 0.35 + oddness + (0.5 if self.remainder else 0.0)


@dataclass(frozen=True)
class OneOf(Condition):
    values: frozenset[Any]

    def admits(self, value: Any) -> bool:
        return value in self.values

    @property
    def ordered(self) -> list[Any]:
        return in_order(self.values)

    @property
    def words(self) -> str:
        return listed([str(each) for each in self.ordered])

    def _code(self, value: str) -> str:
        texts = [_literal(each) for each in self.ordered]
        return f"{value} in [{', '.join(texts)}]" if all(texts) else ""

    @property
    def cost(self) -> float:
        return self.fact.cost if self.can_be_shown else self.fact.cost + 1 + len(self.values) / 4

    @property
    def can_be_shown(self) -> bool:
        return not any(isinstance(each, Spelled) and each.has_neighbours for each in self.values)


@dataclass(frozen=True)
class Holds(OneOf):
    """An operand's values. Recipes overlap, so only those with a `kind` exclude the others."""

    kind: str = ""

    @property
    def words(self) -> str:
        return self.kind or listed([value_words(each) for each in self.ordered])

    @property
    def cost(self) -> float:
        return self.fact.cost if self.kind else self.fact.cost + 0.1

    @property
    def can_be_shown(self) -> bool:
        return bool(self.kind)


@dataclass(frozen=True)
class Not(Condition):
    value: Spelled

    def admits(self, value: Spelled) -> bool:
        return value != self.value

    @property
    def words(self) -> str:
        return "given" if self.value == OMITTED else f"not {self.value}"

    def _code(self, value: str) -> str:
        text = _literal(self.value)
        return f"{value} != {text}" if text and not text.startswith("[") else ""

    @property
    def cost(self) -> float:
        return self.fact.cost + 0.3


def value_words(recipe: str) -> str:
    return _VALUES.get(recipe, f"{recipe} values")


def in_order(values: Collection[Any]) -> list[Any]:
    if all(value in dtypes.ITEM_SIZES for value in values):
        return [name for name in dtypes.ITEM_SIZES if name in values]
    if all(isinstance(value, int) for value in values):
        return sorted(values)
    if all(isinstance(value, tuple) for value in values):
        return sorted(values, key=lambda shape: (math.prod(shape), len(shape), shape))
    return sorted(values, key=str)


def _literal(value: Any) -> str:
    """Empty for what Python cannot spell, such as "a tensor"."""
    if value in dtypes.ITEM_SIZES:
        return f"torch.{value}"
    text = str(value)
    is_plain = text in ("None", "True", "False") or text.startswith(("'", "torch."))
    return text if is_plain or text.lstrip("-").replace(".", "", 1).isdigit() else ""


def clauses(conditions: Sequence[Condition]) -> list[str]:
    """One for each fact: "`k` is 33 or more and no multiple of 32"."""
    found = []
    for fact in dict.fromkeys(each.fact for each in conditions):
        own = [each for each in conditions if each.fact is fact]
        own.sort(key=lambda each: (not isinstance(each, Range), each.words))
        words = " and ".join(each.words for each in own)
        found.append(words if fact.scale is Scale.FLAG else f"{fact.phrase} {words}")
    return found


def tightest(fact: Fact, inside: Collection[Any], every: Collection[Any]) -> Iterator[Condition]:
    """Those that admit all the values `inside`, and as few of the others as their kind can."""
    outside = [value for value in every if value not in inside]
    match fact.scale:
        case Scale.FLAG if len(inside) == 1:
            (value,) = inside
            if value or fact.opposite:
                yield Flag(fact, value)
        case Scale.CHOICE:
            yield OneOf(fact, frozenset(inside))
            yield from (Not(fact, each) for each in outside if isinstance(each, Spelled))
        case Scale.VALUES if "ordinary" not in inside:
            yield Holds(fact, frozenset(inside))
            for kind, recipes in _KINDS_OF_VALUE.items():
                if recipes.issuperset(inside):
                    yield Holds(fact, frozenset(recipes), kind)
        case Scale.ALIGNMENT:
            # Few offsets are tried, so the weakest comes first.
            yield from _never_multiples(fact, _POWERS_OF_TWO[::-1], inside, outside)
        case Scale.ORDER:
            yield from _ranges(fact, inside)
        case Scale.COUNT:
            yield from _ranges(fact, inside)
            yield from _never_multiples(fact, _MODULI, inside, outside)
            yield from _remainders(fact, inside)


def _ranges(fact: Fact, inside: Collection[int]) -> Iterator[Range]:
    low, high = min(inside), max(inside)
    yield Range(fact, low=low)
    yield Range(fact, high=high)
    if low == high:
        yield Range(fact, low, high)


def _never_multiples(
    fact: Fact, moduli: list[int], inside: Collection[int], outside: list[int]
) -> Iterator[Remainder]:
    greatest = max(outside, default=0)
    for modulus in moduli:
        if modulus <= greatest and all(value % modulus for value in inside):
            yield Remainder(fact, modulus)


def _remainders(fact: Fact, inside: Collection[int]) -> Iterator[Remainder]:
    """A power of two that divides the modulus is a candidate too, since it costs less."""
    least = min(inside)
    period = math.gcd(*(value - least for value in inside))
    divisor = math.gcd(*inside)
    for modulus in dict.fromkeys((divisor, divisor & -divisor, period, period & -period)):
        if modulus > 1:
            yield Remainder(fact, modulus, least % modulus)
