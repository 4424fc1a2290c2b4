"""Grows one named size at a time, and keeps the call valid and affordable."""

import math
from collections.abc import Iterable, Iterator

from harness.model.ids import shape_label
from harness.model.steps import Step
from harness.plan.axes import Axes
from harness.plan.labels import size_label
from harness.spec.arguments import FREE_SHAPE

_POWERS = [2**exponent for exponent in range(4, 17)]
_WIDTHS = [40, 48, 80, 96, 160, 320, 768]  # of heads and channels
EVERY = sorted(
    {*_POWERS, *(power + 1 for power in _POWERS), 31, 255, 1023, 32767, 65535, 2**17 + 1, *_WIDTHS}
)
MANY = [16, 17, 32, 64, 128, 129, 256, 257, 1024, 1025, 4097, 32769, 65536, 65537]
SOME = [17, 64, 1025, 65537]

CI_ELEMENTS = 300_000
NIGHTLY_ELEMENTS = 1_400_000
RANDOM_ELEMENTS = 20_000  # a random op is called many times in one case
WIDE = 16  # the background for a kernel that needs several sizes to be large at once


def grown(
    axes: Axes, lengths: Iterable[int], limit: int, background: Step | None = None, shapes: int = 1
) -> list[Step]:
    """Each size at each length. A size that is a shape grows in up to three `shapes`: (n,), (3, n) and (n, 3)."""
    if axes.base is None:
        return []
    limit = _affordable(axes, limit)
    steps = []
    for name, size in axes.spec.sizes.items():
        for length in lengths:
            if size.greatest is None or length <= size.greatest:
                fits = (
                    _fit(axes, name, label, length, limit, background or {})
                    for label in _labels(axes, name, length)
                )
                steps += _first(fits, shapes if name == FREE_SHAPE else 1)
    return steps


def boundaries(axes: Axes) -> Iterator[Step]:
    """The lengths that the spec declares, whatever they cost."""
    for name, size in axes.spec.sizes.items():
        for length in size.boundaries:
            yield from _first(
                (
                    _fit(axes, name, label, length, 2**62, {})
                    for label in _labels(axes, name, length)
                ),
                1,
            )


def all_at(axes: Axes, length: int) -> Step:
    """Every size that may be so long, at one length."""
    step: Step = {}
    limit = _affordable(axes, NIGHTLY_ELEMENTS)
    for name, size in axes.spec.sizes.items():
        if size.greatest is None or length <= size.greatest:
            label = shape_label((length, length)) if name == FREE_SHAPE else str(length)
            if (name == FREE_SHAPE or not size.is_shape) and _cost(
                axes, step | {name: label}
            ) <= limit:
                step[name] = label
    return step


def total(axes: Axes, elements: int) -> list[Step]:
    """A free shape, or else the first size that can, grown until the largest tensor has just over this many."""
    if axes.base is None or axes.spec.comparison.rule == "random":
        return []
    for name, size in sorted(axes.spec.sizes.items(), key=lambda item: item[0] != FREE_SHAPE):
        # A batch of matrices, or a module's sequence, may be worked through one at a time.
        grows = (
            size.greatest is None
            and axes.spec.init is None
            and (name == FREE_SHAPE or not size.is_shape)
        )
        for label in _labels(axes, name, 1024) if grows else ():
            if probe := axes.attempt(axes.base.step | {name: label}):
                largest = max(
                    (operand.numel for operand in probe.operands.values()), default=probe.cost()
                )
                length = elements * 1024 // max(largest, 1024) + 3
                step = axes.base.step | {name: label.replace("1024", str(length))}
                if probe.cost() <= 1024 * 512 and _cost(axes, step) <= 3.5 * elements:
                    return [step]
    return []


def _affordable(axes: Axes, limit: int) -> int:
    return min(limit, RANDOM_ELEMENTS) if axes.spec.comparison.rule == "random" else limit


def _first(steps: Iterable[Step | None], count: int) -> list[Step]:
    return [step for _, step in zip(range(count), filter(None, steps))]


def _labels(axes: Axes, name: str, length: int) -> list[str]:
    default = axes.spec.sizes[name].choices[0]
    if not isinstance(default, tuple):
        return [str(length)]
    own = [(*default[:-1], length)]
    shapes = [(length,), (3, length), (length, 3), *own, (2, length, 3), (2, 3, 2, length)]
    return [
        shape_label(shape)
        for shape in (shapes if name == FREE_SHAPE else [(1,) * (len(default) - 1) + (length,)])
    ]


def _cost(axes: Axes, step: Step) -> float:
    found = axes.attempt(step)
    return found.cost() if found else math.inf


def _fit(
    axes: Axes, name: str, label: str, length: int, limit: int, background: Step
) -> Step | None:
    step = (axes.base.step if axes.base else {}) | background | {name: label}
    others = {other: size for other, size in axes.spec.sizes.items() if other != name}
    cost = _cost(axes, step)
    if cost == math.inf:  # another size may have to grow with it, as the input does with a kernel
        repairs = (
            step | {other: _labels(axes, other, longer)[0]}
            for longer in (length, 2 * length + 1)
            for other, size in others.items()
            if size.greatest is None or longer <= size.greatest
        )
        cost, step = next(
            ((c, each) for each in repairs if (c := _cost(axes, each)) < math.inf), (cost, step)
        )
    least = {other: size_label(min(size.choices, key=_weight)) for other, size in others.items()}
    while limit < cost < math.inf and least:
        cost, other = min(
            (_cost(axes, step | {other: label}), other) for other, label in least.items()
        )
        step[other] = least.pop(other)
    return step if cost <= limit else None


def _weight(choice: int | tuple[int, ...]) -> float:
    return (math.prod(choice) if isinstance(choice, tuple) else choice) or math.inf
