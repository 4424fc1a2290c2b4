"""Grows one named size at a time, and keeps the call valid and affordable."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

from harness.model.ids import axis_of, shape_label
from harness.model.layout import Shape
from harness.model.steps import Step
from harness.plan.axes import Axes
from harness.plan.labels import size_elements, size_label
from harness.spec.arguments import FREE_SHAPE
from harness.spec.types import Size

_POWERS = [2**exponent for exponent in range(4, 17)]
_WIDTHS = [40, 48, 80, 96, 160, 320, 768]  # of heads and channels
EVERY = sorted(
    {*_POWERS, *(power + 1 for power in _POWERS), 31, 255, 1023, 32767, 65535, 2**17 + 1, *_WIDTHS}
)
SOME = [64, 1025, 65537]  # one of each class past that of the listed sizes

CI_ELEMENTS = 300_000
NIGHTLY_ELEMENTS = 1_400_000
RANDOM_ELEMENTS = 20_000  # a random op is called many times in one case
WIDE = 16  # the background for a kernel that needs several sizes to be large at once
_NO_LIMIT = 2**62
_TRIAL_LENGTH = 1024  # at which a size is tried, to see how the tensors grow with it


def grown(
    axes: Axes, lengths: Iterable[int], limit: int, background: Step | None = None, shapes: int = 1
) -> list[Step]:
    """Each size at each length. The free shape grows in so many `shapes`: (n,), (3, n), (n, 3)."""
    if axes.base is None:
        return []
    limit = _affordable(axes, limit)
    steps: list[Step] = []
    for name, size in _growing(axes).items():
        count = shapes if name == FREE_SHAPE else 1
        for length in lengths:
            if size.allows(length):
                steps += islice(_fits(axes, name, length, limit, background or {}), count)
    return steps


def enabling(axes: Axes, name: str, length: int, limit: int) -> Step | None:
    """A valid and affordable step in which a size, or a growing argument, has this length."""
    key = name, length, limit
    if key not in axes.enabling:
        is_allowed = _growing(axes)[name].allows(length)
        axes.enabling[key] = (
            next(_fits(axes, name, length, limit, {}), None) if is_allowed else None
        )
    return axes.enabling[key]


def axis_for(axes: Axes, name: str) -> str:
    return name if name in axes.spec.sizes else axis_of(name)


def _growing(axes: Axes) -> dict[str, Size]:
    """The spec's sizes, and the arguments that grow as they do."""
    arguments = {name: Size((1,), greatest) for name, greatest in axes.spec.grows.items()}
    return axes.spec.sizes | arguments


def boundaries(axes: Axes) -> Iterator[Step]:
    """The lengths that the spec declares, whatever they cost."""
    for name, size in axes.spec.sizes.items():
        for length in size.boundaries:
            yield from islice(_fits(axes, name, length, _NO_LIMIT, {}), 1)


def all_at(axes: Axes, length: int) -> Step:
    """Every size that may be so long, at one length."""
    step: Step = {}
    limit = _affordable(axes, NIGHTLY_ELEMENTS)
    for name, size in axes.spec.sizes.items():
        if size.allows(length) and not _is_batch(axes, name):
            label = shape_label((length, length)) if name == FREE_SHAPE else str(length)
            if _cost(axes, step | {name: label}) <= limit:
                step[name] = label
    return step


def all_at_one(axes: Axes) -> Step:
    """Only a size that lists 1 is known to be valid there."""
    step: Step = {}
    for name, size in axes.spec.sizes.items():
        if 1 in size.choices and axes.attempt(step | {name: "1"}):
            step[name] = "1"
    return step


def total(axes: Axes, elements: int) -> list[Step]:
    """One size, the free shape if it can, grown until the largest tensor has just over so many."""
    spec = axes.spec
    # A module's sequence, like a batch of matrices, may be worked through one at a time.
    if axes.base is None or spec.is_random or spec.init is not None:
        return []
    for name in sorted(spec.sizes, key=lambda name: name != FREE_SHAPE):
        if spec.sizes[name].greatest is not None or _is_batch(axes, name):
            continue
        for label in _labels(axes, name, _TRIAL_LENGTH):
            if step := _scaled_up(axes, axes.base.step | {name: label}, name, elements):
                return [step]
    return []


def _scaled_up(axes: Axes, trial: Step, name: str, elements: int) -> Step | None:
    found = axes.attempt(trial)
    if found is None:
        return None
    largest = max((operand.numel for operand in found.operands.values()), default=found.cost())
    length = elements * _TRIAL_LENGTH // max(largest, _TRIAL_LENGTH) + 3
    step = trial | {name: trial[name].replace(str(_TRIAL_LENGTH), str(length))}
    is_affordable = found.cost() <= _TRIAL_LENGTH * 512 and _cost(axes, step) <= 3.5 * elements
    return step if is_affordable else None


def _is_batch(axes: Axes, name: str) -> bool:
    """Any shape but the free one."""
    return name != FREE_SHAPE and axes.spec.sizes[name].is_shape


def _affordable(axes: Axes, limit: int) -> int:
    return min(limit, RANDOM_ELEMENTS) if axes.spec.is_random else limit


def _labels(axes: Axes, name: str, length: int) -> list[str]:
    """The ways in which a size can have this length, the plainest first."""
    default = _growing(axes)[name].choices[0]
    if not isinstance(default, tuple):
        return [str(length)]
    if name != FREE_SHAPE:
        ones = (1,) * (len(default) - 1)
        return [shape_label((*ones, length))]
    own = (*default[:-1], length)
    shapes = [(length,), (3, length), (length, 3), own, (2, length, 3), (2, 3, 2, length)]
    return [shape_label(shape) for shape in shapes]


def _cost(axes: Axes, step: Step) -> float:
    """Infinite for a step that is not valid."""
    found = axes.attempt(step)
    return found.cost() if found else math.inf


def _fits(axes: Axes, name: str, length: int, limit: int, background: Step) -> Iterator[Step]:
    """The valid and affordable steps that give a size this length."""
    base = axes.base.step if axes.base else {}
    for label in _labels(axes, name, length):
        wanted = base | background | {axis_for(axes, name): label}
        for step in _with_repairs(axes, wanted, name, length):
            cost = _cost(axes, step)
            if cost < math.inf:
                if cheap := _cheapened(axes, step, name, cost, limit):
                    yield cheap
                break


def _with_repairs(axes: Axes, step: Step, name: str, length: int) -> Iterator[Step]:
    """The step, and then with another size grown too, as the input must grow with a kernel."""
    yield step
    for longer in (length, 2 * length + 1):
        for other, size in axes.spec.sizes.items():
            if other != name and size.allows(longer):
                yield step | {other: _labels(axes, other, longer)[0]}


def _cheapened(axes: Axes, step: Step, name: str, cost: float, limit: int) -> Step | None:
    """Shrinks the other sizes, the one that saves most first, until the cost is in the limit."""
    least = {
        other: size_label(min(size.choices, key=_weight))
        for other, size in axes.spec.sizes.items()
        if other != name
    }
    while limit < cost < math.inf and least:
        costs = [(_cost(axes, step | {other: label}), other) for other, label in least.items()]
        cost, other = min(costs)
        step = step | {other: least.pop(other)}
    return step if cost <= limit else None


def _weight(choice: int | Shape) -> float:
    """An empty choice is the last to shrink to."""
    return size_elements(choice) or math.inf
