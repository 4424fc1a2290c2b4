"""The few small cases of an op's plan that can differ in what they dispatch."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from harness import checks
from harness.model.case import Case
from harness.model.ids import Point, axis_of, parse_id
from harness.plan.labels import size_label
from harness.plan.planner import cell_dtypes, plan_cell
from harness.spec.types import Spec

MAX_BYTES = 2**18  # of a case's operands
MAX_LABELS = 8  # of an argument, on each path
MAX_SIZES = 3  # of a size
_FORMS = ("form", "grad_mode", "module_mode", "wrt", "example")


def probes(specs: Sequence[Spec]) -> Iterator[Case]:
    """Each case that is the first, on its path, with some label that may steer the dispatch."""
    sizes = {
        (name, size_label(each))
        for spec in specs
        for name, size in spec.sizes.items()
        for each in size.choices
    }
    limits = dict.fromkeys(_FORMS, MAX_LABELS) | {name: MAX_SIZES for name, _ in sizes}
    limits |= {axis_of(name): MAX_LABELS for spec in specs for name in spec.arguments}
    size_names = {name for name, _ in sizes}
    seen: dict[tuple[object, ...], set[str]] = defaultdict(set)
    for case in _planned(specs):
        # Before a gradient, the harness clones what an in-place call will write: that clone is not the op's.
        if not _may_steer(case) or (case.in_place and case.gradient):
            continue
        point = parse_id(case.id).point
        if any(axis in size_names and (axis, label) not in sizes for axis, label in point.items()):
            continue
        path, steering = _path(case, point), _steering(case, point, limits)
        known = {axis: seen[path, axis] for axis in steering}
        has_room = [axis for axis in steering if len(known[axis]) < limits.get(axis, MAX_LABELS)]
        if (
            any(steering[axis] not in known[axis] for axis in has_room)
            and case.operand_bytes <= MAX_BYTES
        ):
            for axis, label in steering.items():
                known[axis].add(label)
            yield case


def _may_steer(case: Case) -> bool:
    check = checks.named(case.check)
    return case.check == "forward" or bool(check.derivatives or check.form)


def _path(case: Case, point: Point) -> tuple[object, ...]:
    """What tends to choose another kernel outright: text such as `mode="bicubic"` does, and a Python number."""
    words = [value for _, value in case.call.arguments if isinstance(value, str)]
    numbers = [operand.name for operand in case.operands if not operand.kind.is_tensor]
    return point.get("variant"), case.check, case.grad_mode == "inference", *words, *numbers


def _steering(case: Case, point: Point, axes: Collection[str]) -> dict[str, str]:
    labels = {axis: label for axis, label in point.items() if axis in axes}
    labels |= {
        f"{each.name}.values": each.values.recipe
        for each in case.operands
        if not each.kind.is_tensor
    }
    return labels | {"dtype": case.dtype if case.check == "forward" else ""}


def _planned(specs: Sequence[Spec]) -> Iterator[Case]:
    leads = {spec.dtypes[0] for spec in specs}
    for dtype in cell_dtypes(specs):
        yield from (
            case for _, case in plan_cell(specs, dtype, "nightly" if dtype in leads else "smoke")
        )
