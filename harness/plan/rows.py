"""Covering rows: cases that change many things at once, so that every few classes meet."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import cycle

from harness.model.steps import Step
from harness.plan import factors
from harness.plan.cost import cost_of
from harness.plan.covering import Covering, Depth
from harness.plan.dice import PLAINEST, Dice
from harness.plan.levels import Level, OfOperands
from harness.plan.resolve import Resolution
from harness.plan.sketch import Sketch
from harness.plan.space import Space, Trial
from harness.plan.widths import wide_steps

_DRAWS = 4  # at a row's labels, before it takes the plainest
_DEARER = 1.25  # than the plainest, for a dear row
_FOR_AN_AXIS = 2  # times the greatest cost, where a long axis and many slices must meet


def covering_rows(space: Space, depth: Depth, seed: str | None) -> Iterator[Trial]:
    return _Rows(space, _adjusted(depth, space), seed).trials(factors.levels_of(space))


def wide_rows(space: Space, depth: Depth, seed: str | None) -> Iterator[Trial]:
    """In each, all the sizes are moderately large. The other factors vary as in any row."""
    if factors.axis_argument(space.spec):  # its other rows pair each length with many slices
        return
    if widths := wide_steps(space.axes, depth.usual_cost):
        yield from _Rows(space, depth, seed, widths).trials(factors.levels_beside_sizes(space))


def _adjusted(depth: Depth, space: Space) -> Depth:
    if factors.axis_argument(space.spec) and not space.spec.is_random:
        return depth._replace(greatest_cost=_FOR_AN_AXIS * depth.greatest_cost)
    return depth


class _Call:
    def __init__(self, resolution: Resolution) -> None:
        self.resolution = resolution
        self.cost = cost_of(resolution)
        self._has_a_way: dict[Level, bool] = {}

    def takes(self, row: Sequence[Level]) -> bool:
        """Whether its operands can have the row's layouts and values."""
        return all(self._takes(level) for level in row if isinstance(level, OfOperands))

    def _takes(self, level: OfOperands) -> bool:
        if level not in self._has_a_way:
            self._has_a_way[level] = any(level.ways(self.resolution))
        return self._has_a_way[level]


class _Rows:
    def __init__(
        self, space: Space, depth: Depth, seed: str | None, widths: Sequence[Step] = ({},)
    ) -> None:
        self.space = space
        self.depth = depth
        name = f"{space.spec.op}{space.spec.steps}{space.dtype}{depth.strength}{seed}"
        self.dice = Dice(name)
        # The rows take these in turn, so that none comes twice before each has come once.
        self._widths = cycle(Dice(f"widths of {name}").shuffled(widths))
        # Most trials add a layout or some values to a call that is known already.
        plainest = partial(self._shaped, width=widths[0], dice=PLAINEST)
        self._plainest = lru_cache(maxsize=64)(plainest)

    def trials(self, levels: list[Level]) -> Iterator[Trial]:
        if self.depth.strength == 1:  # the cases that change one thing have these for each dtype
            levels = [level for level in levels if not level.blinds]
        for row in Covering(levels, self.depth, self._cost, self.dice).rows():
            yield self._labelled(row)

    def _cost(self, row: Sequence[Level]) -> float:
        """With the plainest label of each class."""
        call = self._plainest(self._shaping(row))
        return call.cost if call and call.takes(row) else math.inf

    def _labelled(self, row: Sequence[Level]) -> Trial:
        call = self._plainest(self._shaping(row))
        assert call is not None
        limit = max(self.depth.usual_cost, _DEARER * call.cost)
        width = next(self._widths)
        drawn = (self._shaped(self._shaping(row), width, self.dice) for _ in range(_DRAWS))
        affordable = (each for each in drawn if each and each.cost <= limit and each.takes(row))
        chosen = next(affordable, call).resolution
        step: Step = dict(chosen.id.point)
        for level in row:
            if isinstance(level, OfOperands):
                step |= self.dice.pick(list(level.ways(chosen)))
        return Trial(chosen.id.check, step)

    def _shaping(self, row: Sequence[Level]) -> tuple[Level, ...]:
        """The levels that have a say in the call's shapes and arguments."""
        usual = self.space.base.step
        return tuple(
            each for each in row if not isinstance(each, OfOperands) or each.needs != usual
        )

    def _shaped(self, levels: tuple[Level, ...], width: Step, dice: Dice) -> _Call | None:
        axes = self.space.axes
        sketch = Sketch(
            axes, dice, axes.check, labels=dict(width), needs=dict(self.space.base.step)
        )
        for level in levels:
            sketch.needs |= level.needs
            level.sketch(sketch)
        step = sketch.step(self.depth.greatest_cost)
        found = None if step is None else axes.attempt(step, check=sketch.check)
        return _Call(found) if found else None
