"""The call after a like one: what a cache with too loose a key gets wrong."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.case import Case
from harness.model.errors import NoSuchCase
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space


class Sequence(Check):
    name = "sequence"
    position = 60
    axes = ("after", "history")

    def smoke(self, space: Space) -> Iterable[Step]:
        return crossed(super().smoke(space), along("history", ["repeat"]))

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from _each_argument_changed(space)
            empty = [context.step for context in space.axes.contexts if context.is_empty]
            yield from crossed([*space.here, *empty[:2]], along("history", ["dirty"]))
        if space.leads_class:
            yield from space.like_numbers()

    def nightly(self, space: Space) -> Iterator[Step]:
        if not space.leads:
            return
        axes = space.axes
        one_for_each_axis = {next(iter(step)): step for step in reversed(space.every[1:])}
        changes = [
            *space.arguments[1:],
            *axes.layouts(("offset", "transposed")),
            *axes.stated_dtypes(),
            *axes.mixes(1),
            *one_for_each_axis.values(),
            *axes.broadcasts(["row"]),
        ]
        backward = along("gradient", ["random"])
        histories = along("history", ("repeat", "dirty"))
        other_dtypes = [f"dtype:{other}" for other in space.spec.dtypes[1:4:2]]
        yield from axes.sequences(changes)
        yield from crossed(_each_argument_changed(space), backward)
        yield from crossed(_each_argument_changed(space), along("form", ["inplace"]))
        yield from crossed(space.here, [*along("after", ["seed:1", *other_dtypes]), *histories])
        yield from crossed(crossed(space.here, backward), histories)

    def in_rows(self, space: Space) -> list[list[Step]]:
        return [along("history", ("dirty", "repeat"))] if space.leads else []

    def resolve(self, labels: Resolution, case: Case) -> Case:
        after = labels.label("after")
        if after is None:
            return case
        axis, _, label = after.partition(":")
        if not label or axis in ("after", "check"):
            raise NoSuchCase("`after` takes the axis and the label of the earlier call")
        if axis in labels.unlisted:  # such as 2.0 for an integer tensor
            case = replace(case, refusals=replace(case.refusals, cpu=True))
        changed = None if label == labels.defaults.get(axis) else label
        return replace(case, earlier=labels.neighbour({"after": None, axis: changed}))


def _each_argument_changed(space: Space) -> Iterator[Step]:
    one_for_each = {next(reversed(step)): step for step in reversed(space.arguments[1:])}
    return space.axes.sequences(one_for_each.values())
