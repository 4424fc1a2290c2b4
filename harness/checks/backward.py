"""The results and the gradients."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model import layout
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from harness.plan.space import Space


class Backward(Check):
    name = "backward"
    position = 10
    words = "in the backward pass"
    derivatives = 1

    def ci(self, space: Space) -> Iterator[Step]:
        if not space.leads:
            return
        axes = space.axes
        # A gradient of ones would hide which element went where, so it comes after a random one.
        yield from space.arguments
        yield from crossed(space.every, along("gradient", ["sum"]))
        yield from crossed(space.here, along("gradient", layout.MAIN))
        yield from axes.gradient_subsets(space.base)
        yield from axes.values_together(space.base, ("ties", "large", "edges", "thresholds"))
        yield from crossed(space.here, along("form", ["inplace"]))
        yield from space.ci_sizes([257])

    def nightly(self, space: Space) -> Iterator[Step]:
        axes = space.axes
        if space.leads:
            for context in axes.argument_contexts:
                yield from axes.gradient_subsets(context)
            yield from axes.values(backward=True)
            yield from crossed(space.here, along("gradient", layout.LAYOUTS[1:]))
        if space.leads_class:
            yield from axes.differentiable_values_together(space.base)
            yield from space.together(space.base, (*layout.MAIN, *layout.CONJUGATED))
            yield from crossed(space.here, along("gradient", ("sum", "transposed", "conjugated")))

    def in_rows(self, space: Space) -> list[list[Step]]:
        subsets = [{"wrt": step["wrt"]} for step in space.axes.gradient_subsets(space.base)]
        # As many rows take all the gradients as take some.
        dense: list[Step] = [{} for _ in range(len(subsets) or 1)]
        strided = ("sum", "transposed", "sum", "stepped", "sum", "offset", "channels_last")
        return [[*dense, *subsets], along("gradient", strided)]
