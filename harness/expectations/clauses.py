"""The cases of one op as a table, and the conditions on one axis that are worth trying on it.

A set of cases is an integer with a bit for each.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from harness.expectations.entry import ABSENT, ANY_OPERAND, Condition
from harness.expectations.ranges import parse_range

# Where two axes do as well, a cause is preferred, and what is incidental is avoided.
_CAUSES = ("check", "dtype", "gradient", "variant", "empty", "mixed", "rank", "dim.place")
_INCIDENTAL = ("example", "after", "size")
_MOST_CLAUSES = 8  # that list labels of one axis
# What a bound costs, as a number of labels.
_LOWER_BOUND = 0.5
_UPPER_BOUND = 0.8


class AxisClause(NamedTuple):
    axis: str
    condition: Condition
    cases: int
    cost: float


def case_set(chosen: Iterable[bool]) -> int:
    """With a bit for each, the first one lowest."""
    digits = ["1" if each else "0" for each in chosen]
    return int("".join(reversed(digits)) or "0", 2)


def members(cases: int) -> Iterator[int]:
    lowest_first = reversed(f"{cases:b}")
    return (i for i, bit in enumerate(lowest_first) if bit == "1")


def union(sets: Iterable[int]) -> int:
    cases = 0
    for each in sets:
        cases |= each
    return cases


class CaseTable:
    """The cases of one op, by the label that each has on each axis."""

    def __init__(
        self, ids: Sequence[str], facts: Sequence[Mapping[str, str]], passes: int, unrun: int
    ) -> None:
        self.ids = ids
        self.passes = passes
        self.unrun = unrun
        self.everything = (1 << len(ids)) - 1
        self._columns: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        self._pooled: set[str] = set()  # axes that stand for any operand
        for i, each in enumerate(facts):
            bit = 1 << i
            for axis, label in each.items():
                self._columns[axis][label] |= bit
        self._columns.pop("seed", None)
        for word in ANY_OPERAND:
            self._pool(word)
        self._label_the_absent()

    def _pool(self, word: str) -> None:
        columns = [column for axis, column in self._columns.items() if axis.endswith(f".{word}")]
        if len(columns) < 2 or word in self._columns:
            return
        self._pooled.add(word)
        for column in columns:
            for label, cases in column.items():
                self._columns[word][label] |= cases

    def _label_the_absent(self) -> None:
        for axis, column in self._columns.items():
            absent = self.everything & ~union(column.values())
            if absent and axis not in self._pooled:
                column[ABSENT] |= absent

    @property
    def axes(self) -> Iterable[str]:
        return self._columns.keys()

    def clauses(self, axis: str, wanted: int, unwanted: int) -> Iterator[AxisClause]:
        """The labels are ordered by how surely they are wanted, and each head of that is tried."""
        purity = self._purity(axis, wanted, unwanted)
        if len(purity) < 2:
            return
        levels = sorted({share for share in purity.values() if share}, reverse=True)
        for least in levels[:_MOST_CLAUSES]:
            chosen = frozenset(label for label, share in purity.items() if share >= least)
            if len(chosen) < len(purity):
                yield self._listing(axis, chosen, frozenset(purity) - chosen)
        yield from self._bounds(axis, purity)

    def _purity(self, axis: str, wanted: int, unwanted: int) -> dict[str, float]:
        """For each label that either set has, the share of its cases that is wanted."""
        either = wanted | unwanted
        return {
            label: (cases & wanted).bit_count() / (cases & either).bit_count()
            for label, cases in self._columns[axis].items()
            if cases & either
        }

    def _listing(self, axis: str, chosen: frozenset[str], rest: frozenset[str]) -> AxisClause:
        """An untried label is left out, unless the usual one and most others are chosen."""
        column = self._columns[axis]
        usual = max(column, key=lambda label: column[label].bit_count())
        if axis not in self._pooled and usual in chosen and len(rest) < len(chosen):
            cases = self.everything & ~union(column[label] for label in rest)
            return AxisClause(axis, Condition(rest, negated=True), cases, _cost(axis, len(rest)))
        cases = union(column[label] for label in chosen)
        return AxisClause(axis, Condition(chosen), cases, _cost(axis, len(chosen)))

    def _bounds(self, axis: str, purity: Mapping[str, float]) -> Iterator[AxisClause]:
        """One wherever the purity changes from one number to the next."""
        numbers = sorted(int(label) for label in purity if label.isdigit())
        if len(numbers) < 3 or not (axis == "rank" or _is_size(axis)):
            return
        column = self._columns[axis]
        by_number = {int(label): cases for label, cases in column.items() if label.isdigit()}
        for below, above in pairwise(numbers):
            step = purity.get(str(above), 0) - purity.get(str(below), 0)
            if step > 0:
                cases = union(each for number, each in by_number.items() if number >= above)
                yield _bound(axis, f">={above}", cases, _LOWER_BOUND)
            elif step < 0 and below:
                cases = union(each for number, each in by_number.items() if number <= below)
                yield _bound(axis, f"<={below}", cases, _UPPER_BOUND)


def _bound(axis: str, text: str, cases: int, labels: float) -> AxisClause:
    return AxisClause(axis, Condition(ranges=(parse_range(text),)), cases, _cost(axis, labels))


def _is_size(axis: str) -> bool:
    return axis in ("size", "dim.length", "dim.slices") or axis[0].isupper()


def _cost(axis: str, labels: float) -> float:
    """A list of lengths or shapes says less of the cause than a list of names does."""
    of_labels = labels * (0.6 if _is_size(axis) else 0.2)
    if axis in _CAUSES:
        return 0.9 + of_labels
    if axis in _INCIDENTAL:
        return 1.3 + of_labels
    return 1 + of_labels
