"""Calls in which every size is moderately large at once, as a tiled kernel needs."""

from collections.abc import Iterator
from itertools import cycle

from harness.model.ids import shape_label
from harness.model.steps import Step
from harness.plan.axes import Axes
from harness.plan.cost import cost_of
from harness.plan.labels import TooLarge
from harness.spec.arguments import FREE_SHAPE
from harness.spec.types import Size

# Neighbouring dimensions take their lengths in turn from one group, so that few are alike.
# A call gets the widest group that it can afford, of those with remainders and of those without.
_WITH_REMAINDERS = ((129, 131, 133), (33, 35, 37), (17, 19, 21), (11, 13, 15), (7, 6, 9))
_WHOLE_TILES = ((128, 192), (64, 32), (16, 32), (8, 16))
_RANKS = (3, 4, 5)  # of the free shape
_TOGETHER = 3  # sizes. Of more, no call can afford to have all past a SIMD group

_Ranks = dict[str, int]  # of the sizes to widen


def wide_steps(axes: Axes, limit: int) -> list[Step]:
    """Each touches at most so many elements. An op with only one dimension to widen has none."""
    steps: list[Step] = []
    for ranks in _selections(axes):
        for groups in (_WITH_REMAINDERS, _WHOLE_TILES):
            widened = (_widened(axes, ranks, lengths) for lengths in groups)
            step = next((each for each in widened if _is_affordable(axes, each, limit)), None)
            if step and step not in steps:
                steps.append(step)
    return steps


def _selections(axes: Axes) -> Iterator[_Ranks]:
    """All the sizes, and each few that the spec lists side by side, at each rank of `S`."""
    sizes = {name: size for name, size in axes.spec.sizes.items() if size.greatest != 0}
    names = list(sizes)
    few = [names[start : start + _TOGETHER] for start in range(len(names) - _TOGETHER + 1)]
    for chosen in (names, *few):
        ranks = {name: _rank(sizes[name].choices[0]) for name in chosen}
        listed = set(map(_rank, sizes[FREE_SHAPE].choices)) if FREE_SHAPE in chosen else set()
        others = [ranks | {FREE_SHAPE: rank} for rank in _RANKS if rank in listed]
        yield from others or [ranks]


def _widened(axes: Axes, ranks: _Ranks, group: tuple[int, ...]) -> Step:
    """A size stays as it is where its new length would make the call invalid."""
    assert axes.base is not None
    step: Step = {}
    lengths = cycle(group)
    for name, rank in ranks.items():
        size = axes.spec.sizes[name]
        if rank and size.allows(max(group)):
            wider = step | {name: _label(size, rank, lengths)}
            if _is_valid(axes, axes.base.step | wider):
                step = wider
    return step if sum(ranks[name] for name in step) > 1 else {}


def _rank(choice: int | tuple[int, ...]) -> int:
    return len(choice) if isinstance(choice, tuple) else 1


def _label(size: Size, rank: int, lengths: Iterator[int]) -> str:
    shape = tuple(next(lengths) for _ in range(rank))
    return shape_label(shape) if size.is_shape else str(shape[0])


def _is_valid(axes: Axes, step: Step) -> bool:
    """However large it is."""
    try:
        return axes.attempt(step, may_be_too_large=False) is not None
    except TooLarge:
        return True


def _is_affordable(axes: Axes, step: Step, limit: int) -> bool:
    assert axes.base is not None
    found = axes.attempt(axes.base.step | step) if step else None
    return found is not None and cost_of(found) <= limit
