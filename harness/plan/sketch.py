"""A covering row on its way from classes to labels."""

import math
from dataclasses import dataclass, field

from harness.model.ids import shape_label
from harness.model.layout import Shape
from harness.model.steps import Step
from harness.plan import classes, sizes
from harness.plan.axes import Axes
from harness.plan.classes import Band
from harness.plan.dice import Dice
from harness.spec.arguments import FREE_SHAPE

_MOST_SLICES_UNDER_A_CAP = 12  # times the greatest length, for a free shape that has one


@dataclass
class Geometry:
    """The free shape, as a kernel sees it: so many slices of one length, along one axis."""

    ranks: tuple[int, ...] | None = None
    place: str | None = None
    length: Band | None = None
    slices: Band | None = None
    argument: str | None = None  # that is to name the axis


@dataclass
class Sketch:
    """What a row's levels ask for. The dice choose within each class."""

    axes: Axes
    dice: Dice
    check: str
    labels: Step = field(default_factory=dict)
    needs: Step = field(default_factory=dict)  # what makes them valid, unless a level says else
    bands: dict[str, Band] = field(default_factory=dict)  # of named sizes and growing arguments
    remainder: str = classes.REMAINDERS[0]
    geometry: Geometry = field(default_factory=Geometry)

    def step(self, greatest_cost: int) -> Step | None:
        """None where the classes contradict each other."""
        needs, grown = dict(self.needs), {}
        lengths = {name: self._length(band) for name, band in self.bands.items()}
        for name, length in lengths.items():
            enabling = sizes.enabling(self.axes, name, length, greatest_cost)
            if enabling is None:
                return None
            needs |= enabling
            grown[sizes.axis_for(self.axes, name)] = enabling[sizes.axis_for(self.axes, name)]
        arguments = [length for name, length in lengths.items() if name in self.axes.spec.grows]
        shaped = self._free_shape(at_least=max(arguments, default=0))
        return None if shaped is None else needs | self.labels | grown | shaped

    def _length(self, band: Band) -> int:
        return self.dice.pick(band.lengths(self.remainder))

    def _free_shape(self, at_least: int) -> Step | None:
        """A length that no level sets makes room for a grown argument, such as `k`."""
        geometry = self.geometry
        if geometry == Geometry():
            return {}
        rank = self.dice.pick(geometry.ranks) if geometry.ranks else self._usual_rank()
        if rank == 0:
            is_alone = geometry == Geometry(geometry.ranks)
            return {FREE_SHAPE: shape_label(())} if is_alone else None
        axis = self._axis(rank)
        others = self._other_dimensions(rank - 1)
        if axis is None or others is None:
            return None
        length = self._length(geometry.length or classes.SIMD)
        if geometry.length is None:
            length = max(length, at_least)
        shape = (*others[:axis], length, *others[axis:])
        if not self._is_allowed(shape):
            return None
        step = {FREE_SHAPE: shape_label(shape)}
        if geometry.argument:
            step[geometry.argument] = str(self.dice.pick((axis - rank, axis)))
        return step

    def _usual_rank(self) -> int:
        """That of the shape that the other levels need, or else the spec's first."""
        needed = self.needs.get(FREE_SHAPE)
        first = self.axes.spec.sizes[FREE_SHAPE].choices[0]
        assert isinstance(first, tuple)
        usual = needed.count("x") + 1 if needed else len(first)
        return max(usual, 3 if self.geometry.place == "middle" else 1)

    def _axis(self, rank: int) -> int | None:
        fitting = {
            None: range(rank - 1, -1, -1),
            "last": [rank - 1],
            "first": [0] if rank > 1 else [],
            "middle": range(1, rank - 1),
        }[self.geometry.place]
        return self.dice.pick(fitting) if fitting else None

    def _other_dimensions(self, count: int) -> Shape | None:
        """Small ones, and one that holds the rest of the slices."""
        band = self.geometry.slices
        if count == 0:
            return () if band in (None, classes.ONE) else None
        slices = self.dice.pick((band or classes.SIMD).slices)
        dimensions = []
        for _ in range(count - 1):
            small = self.dice.pick((2, 3))
            if 0 < slices < 2 * small:
                small = 1
            dimensions.append(small)
            slices = math.ceil(slices / small)
        return tuple(self.dice.shuffled([*dimensions, slices]))

    def _is_allowed(self, shape: Shape) -> bool:
        greatest = self.axes.spec.sizes[FREE_SHAPE].greatest
        if greatest is None:
            return True
        return max(shape) <= greatest and math.prod(shape) <= _MOST_SLICES_UNDER_A_CAP * greatest
