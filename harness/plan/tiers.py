"""What each tier tries: a sweep of the op's main call along every axis, then each check's own.

A step that turns out not to be valid is dropped later.
"""

import random
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from harness import checks
from harness.checks import Check
from harness.model import dtypes, layout
from harness.model.steps import Step, along, crossed, join
from harness.plan import sizes
from harness.plan.space import SHARPEST_VALUES, Space

_TWO_LAYOUTS = ("offset", "transposed")
_SCALARS = ("number", "cpu_scalar", "scalar")


class Trial(NamedTuple):
    check: str
    step: Step


def trials(space: Space, tier: str, seed: int | None) -> Iterator[Trial]:
    """Those that this tier adds to the one before."""
    sweep = _Sweep(space)
    yield from {"smoke": sweep.smoke, "ci": sweep.ci, "nightly": sweep.nightly}[tier]()
    for check in checks.ALL:
        if not check.on_request:
            yield from trials_of(check, space, tier)
    if tier == "nightly":
        yield from sweep.random_rows(seed)


def trials_of(check: Check, space: Space, tier: str) -> Iterator[Trial]:
    if check.name not in space.spec.checks:
        return iter(())
    plan = {"smoke": check.smoke, "ci": check.ci, "nightly": check.nightly}[tier]
    return _in(check.name, plan(space))


def huge_trials(space: Space) -> Iterator[Trial]:
    """Past 2**31 elements, in the narrowest float, or the narrowest dtype where there is none."""
    floats = [name for name in space.spec.dtypes if dtypes.is_float(name)]
    if space.dtype == min(floats or space.spec.dtypes, key=dtypes.ITEM_SIZES.__getitem__):
        yield from _in(space.axes.check, sizes.total(space.axes, 2**31))


def _in(check: str, steps: Iterable[Step]) -> Iterator[Trial]:
    return (Trial(check, step) for step in steps)


def _pairs(steps: Iterable[Step]) -> Iterator[Step]:
    joined = (join(one, other) for one, other in combinations(steps, 2))
    return (step for step in joined if step is not None)


class _Sweep:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.axes = space.axes
        self.base = space.base
        self.main_check = self.axes.check
        has_gradient = self.axes.differentiable(self.base) and "backward" in space.spec.checks
        self.deepest_check = "backward" if has_gradient else self.main_check

    def plain(self, steps: Iterable[Step]) -> Iterator[Trial]:
        return _in(self.main_check, steps)

    def deepest(self, steps: Iterable[Step]) -> Iterator[Trial]:
        """A backward case compares the forward results too, so pairs are tried there."""
        return _in(self.deepest_check, steps)

    def both(self, steps: Iterable[Step]) -> Iterator[Trial]:
        for step in steps:
            yield Trial(self.main_check, step)
            yield Trial(self.deepest_check, step)

    def smoke(self) -> Iterator[Trial]:
        """Each dtype. Later variants of an op run in their lead dtype alone."""
        if self.space.leads or self.space.is_first_variant:
            yield from self.both(self.space.here)

    def ci(self) -> Iterator[Trial]:
        """Each value of each axis, in the lead dtype."""
        space, axes = self.space, self.axes
        yield from self.both(space.here)
        yield from self.plain(axes.stated_dtypes())
        if space.leads_class:
            yield from self.plain(space.arguments)
            yield from self.plain(axes.values_together(self.base))
        else:
            yield from self.plain(space.sharpest_values(self.base))
        yield from self.plain(self._extreme_numbers())
        if space.leads:
            yield from self._ci_lead()
        else:
            yield from self.plain(space.strided)
        if space.leads_class:
            yield from self.plain(axes.mixes(2 if space.leads else 1))
            yield from self.plain(space.ci_sizes(sizes.SOME if space.leads else [1025]))
            yield from self.plain(self._long_sums())

    def _ci_lead(self) -> Iterator[Trial]:
        space, axes = self.space, self.axes
        yield from self.plain(space.every)
        yield from self.both(axes.layouts())
        yield from self.plain(self._rank_layouts())
        yield from self.deepest(axes.broadcasts())
        yield from self.deepest(axes.shared())
        yield from self.plain(crossed(space.here, along("form", space.spec.forms)))
        yield from self.plain(crossed(space.here, along("grad_mode", ("no_grad", "inference"))))
        yield from self.both(sizes.boundaries(axes))

    def _rank_layouts(self) -> Iterator[Step]:
        """Layouts that mean something else at another rank, as one element of a vector does."""
        by_rank: dict[int | None, list[str]] = {None: ["offset"], 0: ["offset"], 1: ["stepped"]}
        seen = set()
        for context in self.axes.contexts:
            rank = next((len(operand.shape) for operand in context.operands.values()), None)
            if rank not in seen and not context.is_empty:
                seen.add(rank)
                yield from self.space.together(context, by_rank.get(rank, ["channels_last"]))

    def _extreme_numbers(self) -> Iterator[Step]:
        """A scalar's range depends on the very dtype, not on its class."""
        for name, choices in self.space.spec.arguments.items():
            labels = [label for label in ("big", "greatest", "least") if label in choices]
            yield from crossed(self.space.here, along(name, labels))

    def _long_sums(self) -> list[Step]:
        """Many terms of one sign, which stall an accumulator that is too narrow."""
        space = self.space
        if space.spec.comparison.rule != "accumulating" or not dtypes.is_float(space.dtype):
            return []
        positive = self.axes.values_together(self.base, ["positive"])
        return crossed(space.ci_sizes([10_000]), positive)

    def nightly(self) -> Iterator[Trial]:
        """Pairs, and the triples that past bugs have needed."""
        space, axes = self.space, self.axes
        layouts = layout.LAYOUTS if space.leads_class else layout.MAIN
        yield from self.deepest(space.every)
        yield from self.plain(axes.values_together(self.base))
        yield from self.plain(axes.mixes())
        yield from self.plain(axes.broadcasts(_SCALARS))
        yield from self.plain(space.together(self.base, layouts))
        if space.leads:
            yield from self._nightly_lead()
        if space.leads_class:
            yield from self.plain(self._nightly_class())
            yield from self._nightly_sizes()
        else:
            # A narrow dtype overflows, or loses count, at lengths where its class's first does not.
            yield from self.plain(space.ci_sizes([1025]))
            yield from self.plain(self._long_sums())

    def _nightly_class(self) -> Iterator[Step]:
        space, axes = self.space, self.axes
        yield from axes.values()
        yield from axes.layouts((*_TWO_LAYOUTS, *layout.CONJUGATED))
        for context in axes.argument_contexts:
            yield from axes.values_together(context, None if space.leads else SHARPEST_VALUES)
        yield from crossed(axes.mixes(1), space.arguments)
        yield from crossed(axes.mixes(2), axes.broadcasts(_SCALARS))
        yield from crossed(axes.broadcasts(("number", "cpu_scalar")), space.arguments)
        yield from crossed(axes.broadcasts(["number"]), axes.values_together(self.base))
        yield from crossed(axes.broadcasts(("row", "column")), [{}, *axes.mixes(1)])
        if space.is_major and not space.leads:
            yield from crossed(space.arguments, space.every)
            for context in axes.argument_contexts:
                yield from space.together(context, _TWO_LAYOUTS)

    def _nightly_lead(self) -> Iterator[Trial]:
        space, axes = self.space, self.axes
        yield from self.plain(crossed(axes.stated_dtypes(), space.every))
        yield from self._each_context_with_layouts_and_values()
        # One operand at a time: a NaN that beta=0 must ignore is lost among the others' own.
        telling = {"nan", "infinite", "zeros"}
        alone = [step for step in axes.values() if telling & set(step.values())]
        for step in space.arguments:
            yield from self.plain(crossed([step], alone))
            yield from self.plain(crossed([step], axes.broadcasts(("scalar", "row", "column"))))
        yield from self.deepest(_pairs(space.every))
        yield from self.plain(_pairs(list(axes.layouts(layout.MAIN))[:15]))
        yield from self.plain(axes.broadcasts())
        yield from self.plain(crossed(axes.broadcasts(), axes.layouts(_TWO_LAYOUTS)))
        yield from self.deepest(crossed(axes.mixes(1), [{}, *axes.layouts(_TWO_LAYOUTS)]))
        yield from self.plain(crossed(space.arguments, along("grad_mode", ["inference"])))

    def _each_context_with_layouts_and_values(self) -> Iterator[Trial]:
        values = ("nan", "masked", "ties", *SHARPEST_VALUES[1:])
        for context in self.axes.contexts:
            if context is self.base:
                layouts = layout.LAYOUTS
            elif context.is_empty:
                layouts = _TWO_LAYOUTS
            else:
                layouts = (*layout.MAIN, "narrowed", "permuted", "unsqueezed")
            for label, step in self.axes.layouts_together(context, layouts):
                gradient = {"gradient": label} if self.deepest_check == "backward" else {}
                yield Trial(self.deepest_check, step | gradient)
            yield from self.plain(self.space.together(context, _TWO_LAYOUTS))
            yield from self.plain(self.axes.values_together(context, values))

    def _nightly_sizes(self) -> Iterator[Trial]:
        space, axes, limit = self.space, self.axes, sizes.NIGHTLY_ELEMENTS
        lengths = sizes.MANY if space.is_major else sizes.SOME
        yield from self.plain(sizes.grown(axes, sizes.EVERY if space.leads else lengths, limit))
        yield from self.plain(sizes.boundaries(axes))
        yield from self.deepest(sizes.all_at(axes, length) for length in (16, 33, 64, 128, 257))
        if space.is_major:
            wide = sizes.all_at(axes, sizes.WIDE)
            yield from self.plain(sizes.grown(axes, sizes.SOME, limit, shapes=3))
            yield from self.plain(sizes.grown(axes, (1025, 32769, 65537), limit, wide))
        if space.leads:
            values = axes.values_together(self.base, ("ties", "nan", "shifted"))
            layouts = space.together(self.base, layout.MAIN_WRITABLE)
            yield from self.deepest(crossed(space.long, space.arguments))
            yield from self.plain(crossed(space.long, layouts))
            yield from self.plain(crossed(space.long, values))
            yield from self.plain(sizes.total(axes, 2**24))

    def random_rows(self, seed: int | None) -> Iterator[Trial]:
        """Several steps at once, drawn at random, for the triples that nobody has thought of."""
        space, axes, spec = self.space, self.axes, self.space.spec
        draw = random.Random(f"{spec.op}{spec.steps}{space.dtype}{seed}").random
        wanted = (self.main_check, self.deepest_check, "inplace", "out")
        names = [name for name in wanted if name in spec.checks]
        layouts = list(axes.layouts())
        # Extreme values in a narrower dtype would be a cast that overflows, so a row has only one.
        values_or_dtypes = [*axes.values(backward=True), *axes.mixes(2), *axes.stated_dtypes()]
        broadcasts = list(axes.broadcasts())
        every = space.every
        families = [every, every, every, layouts, layouts, values_or_dtypes, broadcasts]
        for _ in range(self._random_row_count()):
            row: Step = {}
            for family in filter(None, families):
                longer = join(row, family[int(draw() * len(family))])
                if draw() < 0.7 and longer and axes.attempt(longer):
                    row = longer
            yield Trial(names[int(draw() * len(names))], row)

    def _random_row_count(self) -> int:
        if self.space.leads:
            return 60
        return 12 if self.space.leads_class else 4
