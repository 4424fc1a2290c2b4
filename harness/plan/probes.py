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
    sizes = _declared_sizes(specs)
    limits = dict.fromkeys(_FORMS, MAX_LABELS) | dict.fromkeys(sizes, MAX_SIZES)
    limits |= {axis_of(name): MAX_LABELS for spec in specs for name in spec.arguments}
    seen: dict[tuple[object, ...], set[str]] = defaultdict(set)
    for case in filter(_may_steer, _planned(specs)):
        point = parse_id(case.id).point
        if any(axis in sizes and label not in sizes[axis] for axis, label in point.items()):
            continue
        path = _path(case, point)
        steering = _steering(case, point, limits)
        known = {axis: seen[path, axis] for axis in steering}
        has_room = [axis for axis in steering if len(known[axis]) < limits.get(axis, MAX_LABELS)]
        is_new = any(steering[axis] not in known[axis] for axis in has_room)
        if is_new and case.operand_bytes <= MAX_BYTES:
            for axis, label in steering.items():
                known[axis].add(label)
            yield case


def _declared_sizes(specs: Sequence[Spec]) -> dict[str, set[str]]:
    """The labels that the specs list for each size, without those that the plan grows."""
    labels: dict[str, set[str]] = {}
    for spec in specs:
        for name, size in spec.sizes.items():
            labels.setdefault(name, set()).update(map(size_label, size.choices))
    return labels


def _may_steer(case: Case) -> bool:
    if case.in_place and case.gradient:
        return False  # the harness clones what the call will write, and that clone is not the op's
    check = checks.named(case.check)
    return case.check == "forward" or bool(check.derivatives or check.form)


def _path(case: Case, point: Point) -> tuple[object, ...]:
    """What tends to choose another kernel: text such as `mode="bicubic"`, or a Python number."""
    words = [value for _, value in case.call.arguments if isinstance(value, str)]
    numbers = [operand.name for operand in case.operands if not operand.kind.is_tensor]
    return point.get("variant"), case.check, case.grad_mode == "inference", *words, *numbers


def _steering(case: Case, point: Point, axes: Collection[str]) -> dict[str, str]:
    labels = {axis: label for axis, label in point.items() if axis in axes}
    for operand in case.operands:
        if not operand.kind.is_tensor:
            labels[f"{operand.name}.values"] = operand.values.recipe
    labels["dtype"] = case.dtype if case.check == "forward" else ""
    return labels


def _planned(specs: Sequence[Spec]) -> Iterator[Case]:
    leads = {spec.dtypes[0] for spec in specs}
    for dtype in cell_dtypes(specs):
        tier = "nightly" if dtype in leads else "smoke"
        for _, case in plan_cell(specs, dtype, tier):
            yield case
