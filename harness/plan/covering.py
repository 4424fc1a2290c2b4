"""Chooses rows that together hold every pair, or triple, of levels that can occur.

The libraries for this want their constraints written out, and know no cost. Here only a trial
tells whether a row is valid, and one row can cost a thousand times as much as another.
"""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Generic, NamedTuple, Protocol, TypeVar

from harness.plan.dice import Dice

_ROOM = 2  # how many times dearer than its first levels a dear row may become


class Coverable(Protocol):
    @property
    def factor(self) -> str:
        """A row has at most one level of each factor."""

    @property
    def blinds(self) -> bool:
        """Whether it may hide what the row's other levels would show, as a NaN does."""

    @property
    def turn(self) -> int:
        """Factors with a lower one are set first."""


Level = TypeVar("Level", bound=Coverable)
_Row = tuple[int, ...]  # the levels' positions, in rising order


class Depth(NamedTuple):
    strength: int  # 1 covers each level, 2 each pair, 3 each triple
    most_rows: int
    usual_cost: int  # in elements. A row is dearer only if what it is made for needs that
    greatest_cost: int


class Covering(Generic[Level]):
    """Greedy: a row begins with a combination that is still owed, and takes for each other factor
    the level that settles the most. A row with a blinding level settles only what holds that level.

    `cost` takes any few levels, and is infinite where they make no valid call.
    """

    def __init__(
        self,
        levels: Sequence[Level],
        depth: Depth,
        cost: Callable[[Sequence[Level]], float],
        dice: Dice,
    ) -> None:
        alone = {level: cost([level]) for level in levels}
        self._levels = [level for level in levels if alone[level] <= depth.greatest_cost]
        # Roughly, how many times dearer each level makes a row.
        usual = statistics.median([max(alone[level], 1) for level in self._levels] or [1])
        self._weights = [max(alone[level] / usual, 1) for level in self._levels]
        self._depth, self._cost_of, self._dice = depth, cost, dice
        self._blinding = {i for i, level in enumerate(self._levels) if level.blinds}
        self._factors: dict[str, list[int]] = {}
        for i, level in enumerate(self._levels):
            self._factors.setdefault(level.factor, []).append(i)
        self._strength = min(depth.strength, len(self._factors))
        # For all but one level of a combination, the levels that it has yet to meet.
        self._owed = {key: rest for key, rest in self._everything().items() if rest}

    def rows(self) -> Iterator[list[Level]]:
        for _ in range(self._depth.most_rows):
            start = self._next_start()
            if start is None:
                return
            row = self._filled(start)
            self._settle(row)
            yield [self._levels[i] for i in row]

    def _everything(self) -> dict[_Row, set[int]]:
        every = range(len(self._levels))
        if self._strength < 2:
            return {(): set(every)}
        partners: dict[int, set[int]] = {i: set() for i in every}
        pairs = [pair for pair in combinations(every, 2) if self._may_meet(*pair)]
        if self._strength > 2:  # one trial here saves one for each third level
            pairs = [pair for pair in pairs if self._cost(pair) <= self._depth.greatest_cost]
        for one, other in pairs:
            partners[one].add(other)
            partners[other].add(one)
        if self._strength == 2:
            return {(i,): partners[i] for i in every}
        return {(one, other): partners[one] & partners[other] for one, other in pairs}

    def _may_meet(self, one: int, other: int) -> bool:
        if one in self._blinding and other in self._blinding:
            return False
        return self._levels[one].factor != self._levels[other].factor

    def _cost(self, row: _Row) -> float:
        return self._cost_of([self._levels[i] for i in row])

    def _next_start(self) -> _Row | None:
        """An owed combination that can occur. Those that cannot are written off on the way."""
        while self._owed:
            key = max(self._owed, key=lambda each: len(self._owed[each]))
            for last in self._dice.shuffled(sorted(self._owed[key])):
                start = _with(key, last)
                if self._cost(start) <= self._depth.greatest_cost:
                    return start
                self._settle(start)
        return None

    def _filled(self, row: _Row) -> _Row:
        depth, cost = self._depth, self._cost(row)
        limit = min(max(depth.usual_cost, _ROOM * cost), depth.greatest_cost)
        room = limit / max(cost, 1)
        for factors in self._factors_left(row):
            # Trials take most of the time, and one for all these factors is often enough.
            longer = self._extended(row, factors, room, lambda _: True)
            if self._cost(longer) > limit:
                longer = self._extended(row, factors, room, lambda each: self._cost(each) <= limit)
            row = longer
        return row

    def _extended(
        self, row: _Row, factors: list[list[int]], room: float, admits: Callable[[_Row], bool]
    ) -> _Row:
        """With a level of each factor, where one is admitted. `room` limits their joint weight."""
        gains: Counter[int] = Counter()
        for key in combinations(row, self._strength - 1):
            self._count(key, row, gains)
        for levels in factors:
            light = (i for i in levels if i not in self._blinding and self._weights[i] <= room)
            best_first = sorted(self._dice.shuffled(light), key=gains.__getitem__, reverse=True)
            chosen = next((i for i in best_first if admits(_with(row, i))), None)
            if chosen is None:
                continue
            if self._strength > 1:
                for others in combinations(row, self._strength - 2):
                    self._count(_with(others, chosen), row, gains)
            row = _with(row, chosen)
            room /= self._weights[chosen]
        return row

    def _factors_left(self, row: _Row) -> list[list[list[int]]]:
        """Turn by turn."""
        by_turn: dict[int, list[list[int]]] = {}
        for levels in self._dice.shuffled(self._factors.values()):
            if set(levels).isdisjoint(row):
                by_turn.setdefault(self._levels[levels[0]].turn, []).append(levels)
        return [by_turn[turn] for turn in sorted(by_turn)]

    def _count(self, key: _Row, row: _Row, gains: Counter[int]) -> None:
        """One gain for each level that would settle something with this part of the row."""
        if self._blinding.intersection(row).issubset(key):
            gains.update(self._owed.get(key, ()))

    def _settle(self, row: _Row) -> None:
        blinding = self._blinding.intersection(row)
        for key in combinations(row, self._strength - 1):
            if key in self._owed:
                self._owed[key].difference_update(blinding.difference(key) or row)
                if not self._owed[key]:
                    del self._owed[key]


def _with(row: _Row, level: int) -> _Row:
    return tuple(sorted((*row, level)))
