"""Puts a program's ATen call in the terms of its op's spec, as nearly as an id can say it."""

import re
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

from harness.checks.backward import Backward
from harness.checks.out import Out
from harness.live.layouts import nearest_name
from harness.model.case import Case, Operand
from harness.model.ids import CaseId, axis_of, shape_label
from harness.model.layout import Shape
from harness.plan.operands import BROADCASTS, broadcast_shape
from harness.spec.arguments import label_of
from harness.spec.expression import Expression
from harness.spec.types import Spec, TensorSpec, tensors_in
from harness.triage.cases import Cases
from harness.watch.known import GRADIENT, check_like, gradient_label, spec_names

_MOST_SIZINGS = 40  # ways to share the lengths among a spec's sizes
_MOST_IDS = 3
# A backward kernel that lacks the input has one of these, of the same shape.
_INPUTS = ("self", "input", "A", "self_or_result", "output", "result")
Point = dict[str, str]


def ids_like(call: Case, cases: Cases) -> list[CaseId]:
    """The likest first."""
    ops = [op for op in dict.fromkeys(spec_names(call)) if op in cases.catalog.ops]
    scored: list[tuple[int, CaseId]] = []
    for spec in (spec for op in ops for spec in cases.catalog.ops[op]):
        scored += _Matching(call, spec, cases).scored_ids()
    scored.sort(key=lambda each: -each[0])
    return [case_id for _, case_id in scored[:_MOST_IDS]]


class _Matching:
    def __init__(self, call: Case, spec: Spec, cases: Cases) -> None:
        self._call = call
        self._spec = spec
        self._cases = cases
        self._tensors: dict[str, TensorSpec] = {}
        for name, choices in spec.args.items():
            for choice in choices.values():
                for operand, tensor in tensors_in(name, choice):
                    self._tensors.setdefault(operand, tensor)
        self._operands = self._paired_operands()
        given = dict(call.call.arguments)
        self._plain = {
            name: given[name]
            for name in spec.args
            if name in given and not isinstance(given[name], Operand)
        }

    def scored_ids(self) -> Iterator[tuple[int, CaseId]]:
        call, spec = self._call, self._spec
        start = CaseId(spec.op, check_like(call), call.dtype, spec.steps)
        for sizes in islice(self._sizings(), _MOST_SIZINGS):
            case_id = self._cases.edited(start, sizes | self._binding_arguments())
            if self._cases.find(case_id):
                for step in self._further_steps():
                    case_id = self._with_if_valid(case_id, step)
                yield self._likeness(self._cases.named(str(case_id))), case_id

    def _paired_operands(self) -> dict[str, Operand]:
        """By the spec's names: those that have the same name, and then the rest in order."""
        left = {
            each.name: each
            for each in self._call.operands
            if each.name != "out" and not GRADIENT.fullmatch(each.name)
        }
        paired = {name: left.pop(name) for name in self._tensors if name in left}
        first = next((name for name in _INPUTS if name in left), None)
        if first and "input" in self._tensors and "input" not in paired:
            paired["input"] = left.pop(first)
        given = dict(self._call.call.arguments)
        unpaired = [name for name in self._tensors if name not in paired and name not in given]
        return paired | dict(zip(unpaired, left.values()))

    def _sizings(self) -> Iterator[Point]:
        """Where two operands disagree on a size, the larger counts: the other is broadcast."""
        largest_first = sorted(self._operands.items(), key=lambda each: -each[1].numel)
        ways = [
            list(_shared_out(self._spec, self._tensors[name].shape, operand.shape)) or [{}]
            for name, operand in largest_first
        ]
        for parts in product(*ways):
            yield {name: label for part in reversed(parts) for name, label in part.items()}

    def _binding_arguments(self) -> Point:
        """Those without which the sizes may not be valid: `dim`, and any that is a size itself."""
        point = {}
        for name, value in self._plain.items():
            first = next(iter(self._spec.args[name].values()))
            is_size = isinstance(first, Expression) and first.text in self._spec.sizes
            if is_size and type(value) is int:
                point[first.text] = str(value)
            elif name == "dim" and value not in (None, ()):
                point[name] = label_of(_single(value))
        return point

    def _further_steps(self) -> Iterator[Point]:
        for name, value in self._plain.items():
            if len(self._spec.args[name]) > 1 and axis_of(name) not in self._binding_arguments():
                yield {axis_of(name): label_of(value)}
                yield {axis_of(name): label_of(_single(value))}
        for name, operand in self._operands.items():
            yield {f"{name}.layout": nearest_name(operand)}
            if operand.dtype != self._call.dtype:
                yield {f"{name}.dtype": operand.dtype}
            if operand.kind.on_host:
                yield {f"{name}.shape": "cpu_scalar"}
        yield from self._broadcasts()
        for operand in self._call.operands:
            if operand.name == "out" and check_like(self._call) == Out.name:
                yield {"out.layout": nearest_name(operand)}
            if GRADIENT.fullmatch(operand.name) and check_like(self._call) == Backward.name:
                yield {"gradient": gradient_label(operand)}

    def _broadcasts(self) -> Iterator[Point]:
        full = max((each.shape for each in self._operands.values()), key=len, default=())
        for name, operand in self._operands.items():
            for label in BROADCASTS:
                if broadcast_shape(label, full) == operand.shape and operand.kind.on_device:
                    yield {f"{name}.shape": label}

    def _with_if_valid(self, case_id: CaseId, step: Point) -> CaseId:
        edited = self._cases.edited(case_id, step)
        case = self._cases.find(edited)
        before = self._cases.named(str(case_id))
        return edited if case and self._likeness(case) >= self._likeness(before) else case_id

    def _likeness(self, case: Case) -> int:
        """How many shapes, strides and plain arguments are the program's."""
        score = 0
        for operand in case.operands:
            if wanted := self._operands.get(operand.name):
                score += 2 * (operand.shape == wanted.shape)
                score += operand.layout.strides == wanted.layout.strides
        arguments = dict(case.call.arguments)
        for name, value in self._plain.items():
            score += _single(arguments.get(name)) == _single(value)
        return score


def _single(value: Any) -> Any:
    """ATen gets `[2, 2]` for a stride of 2, and `[1]` for a `dim` of 1."""
    return value[0] if isinstance(value, tuple) and len(set(value)) == 1 else value


def _shared_out(spec: Spec, parts: tuple[Expression, ...], shape: Shape) -> Iterator[Point]:
    """Each way to give a shape's lengths to the sizes. In `C*G`, the first name takes it all."""
    if not parts:
        if not shape:
            yield {}
        return
    names = [name for name in re.findall(r"\w+", parts[0].text) if name in spec.sizes]
    is_shape = bool(names) and spec.sizes[names[0]].is_shape
    for count in range(len(shape) + 1) if is_shape else range(1, min(len(shape), 1) + 1):
        own = {names[0]: shape_label(shape[:count])} if names else {}
        for rest in _shared_out(spec, parts[1:], shape[count:]):
            yield rest | own
