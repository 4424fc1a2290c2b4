"""The op's function, with tensors of the harness's own for `out=`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from harness.checks.check import Check
from harness.model import dtypes, layout
from harness.model.case import Case, Destination, Operand, Values
from harness.model.errors import NoSuchCase
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from harness.execution.execution import Execution
    from harness.execution.observation import Observation
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space
    from harness.script.body import Body

RESIZED = "resized"  # empty at first
INPUT = "input"  # the first operand itself


class Out(Check):
    name = "out"
    aliases = ("out=",)
    position = 40
    words = "with `out=`"
    form = "out"
    axes = ("out.layout", "out.dtype")
    unpromised = True
    needs_shapes = True

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.axes.layouts(("offset", "transposed"))
            yield from crossed(space.here, along("out.layout", (*layout.WRITABLE[1:8], RESIZED)))
            yield from space.axes.broadcasts(("number", "cpu_scalar"))
            yield from space.here
            yield from _of_other_dtypes(space, ["float16"])

    def nightly(self, space: Space) -> Iterator[Step]:
        layouts = layout.MAIN_WRITABLE if space.leads_class else ["offset"]
        yield from crossed(space.here, along("out.layout", layouts))
        if space.leads:
            yield from self._nightly_lead(space)
        if space.leads_class:
            yield from space.arguments
        if space.is_narrowest:
            yield from crossed(space.here, along("out.layout", ("far_offset", "far_rows")))

    def _nightly_lead(self, space: Space) -> Iterator[Step]:
        axes, spec = space.axes, space.spec
        yield from axes.mixes(2)
        yield from crossed(space.every, along("out.layout", [RESIZED]))
        yield from crossed(space.here, along("out.layout", layout.WRITABLE[1:]))
        yield from _of_other_dtypes(space, ["int32"])
        for label, step in axes.layouts_together(space.base):
            yield step | {"out.layout": label}
        maps_each_element = spec.comparison.rule in ("exact", "elementwise")
        if maps_each_element and "inplace" in spec.forms and len(space.arguments) == 1:
            yield from crossed(space.here, along("out.layout", [INPUT]))

    def in_rows(self, space: Space) -> list[list[Step]]:
        return [[{}, *along("out.layout", (*layout.MAIN_WRITABLE, "channels_last", RESIZED))]]

    def resolve(self, labels: Resolution, case: Case) -> Case:
        if labels.form != "function" or case.grad_mode:
            raise NoSuchCase("only the function takes out=")
        known = (*layout.WRITABLE, *layout.FAR, RESIZED, INPUT)
        named = labels.one_of("out.layout", known) or "contiguous"
        dtype = labels.one_of("out.dtype", tuple(dtypes.ITEM_SIZES))
        return replace(case, destination=Destination(named, dtype))

    def extra_arguments(self, execution: Execution) -> dict[str, Any]:
        case, results = execution.case, execution.reference
        if results is None:
            return {}
        made = [
            execution.place(operand, guarded=_is_guarded(case))
            for operand in _destinations(case, results)
        ]
        return {"out": made[0] if results.is_one_tensor else tuple(made)}

    def script_arguments(self, body: Body) -> list[tuple[str, str]]:
        case, results = body.case, body.rehearsal.shapes
        if results is None:
            return []
        made = [
            body.operand(operand, may_guard=_is_guarded(case))
            for operand in _destinations(case, results)
        ]
        return [("out", made[0] if results.is_one_tensor else body.sequence(made))]


def _of_other_dtypes(space: Space, names: list[str]) -> list[Step]:
    if space.spec.is_private:  # it trusts its caller, even on the CPU
        return []
    return crossed(space.here, along("out.dtype", names))


def _is_guarded(case: Case) -> bool:
    """One that is resized gets another buffer."""
    return case.destination is not None and case.destination.layout != RESIZED


def _destinations(case: Case, results: Observation) -> Iterator[Operand]:
    assert case.destination is not None
    named = case.destination.layout
    first = next(iter(case.operands), None)
    for position, (shape, dtype) in enumerate(results.shapes_and_dtypes()):
        if position == 0:
            if named == INPUT and first and (first.shape, first.dtype) == (shape, dtype):
                yield first
                continue
            dtype = case.destination.dtype or dtype
        name = f"out{position or ''}"
        shape = (0,) if named == RESIZED else shape
        laid = layout.nearest("contiguous" if named in (RESIZED, INPUT) else named, shape, dtype)
        yield Operand(name, shape, dtype, laid, Values(seed=case.seed_for(name)), written=True)
