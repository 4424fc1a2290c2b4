"""The op's in-place form, which writes to its first operand."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model import layout
from harness.model.steps import Step, crossed

if TYPE_CHECKING:
    from harness.plan.space import Space


class InPlace(Check):
    name = "inplace"
    aliases = ("in-place",)
    position = 30
    words = "in place"
    form = "inplace"
    unpromised = True

    def ci(self, space: Space) -> Iterator[Step]:
        axes = space.axes
        if space.leads:
            yield from axes.layouts(layout.WRITABLE, first_only=True)
            yield from axes.layouts(("offset", "transposed"))
            yield from axes.broadcasts(("number", "cpu_scalar"))
            yield from space.here
        else:
            yield from space.together(space.base, ["offset"])

    def nightly(self, space: Space) -> Iterator[Step]:
        axes = space.axes
        yield from axes.layouts(layout.MAIN_WRITABLE, first_only=True)
        if space.leads:
            yield from axes.shared()
            yield from axes.broadcasts()
        if space.leads_class:
            yield from crossed(axes.mixes(1), space.arguments)
            yield from space.arguments
        if space.is_narrowest:
            yield from axes.layouts(layout.FAR, first_only=True)

    def in_rows(self, space: Space) -> list[list[Step]]:
        return [[{}]]
