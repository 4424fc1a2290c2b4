"""The CPU's answers, kept for the cases that differ only in what the CPU is not given: layouts."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

from harness import checks
from harness.execution.execution import Draws
from harness.execution.observation import Answer, Observation
from harness.model import layout
from harness.model.case import Case, Destination, Gradient, Operand
from harness.tensors.store import Store

BUDGET = 2**26  # bytes
References = Store[Any]


class CpuAnswers:
    """Those for one case. An exception is not kept, since memory may run out only once."""

    def __init__(self, case: Case, references: References | None) -> None:
        is_shared = not case.comparison.strides and not any(map(_has_data, case.operands))
        self._references = references if is_shared else None
        self._call = None if self._references is None else _call_on_the_cpu(case)
        self._operand_bytes = case.operand_bytes

    def observation(self, question: str, observe: Callable[[], Answer]) -> Answer:
        seen: Answer | None = self._kept(question)
        if seen is None:
            seen = observe()
            if isinstance(seen, Observation):
                self._keep(question, seen, seen.bytes + 2 * self._operand_bytes)
        return seen

    def draws(self, draw: Callable[[], Draws]) -> Draws:
        drawn: Draws | None = self._kept("draws")
        if drawn is None:
            drawn = draw()
            self._keep("draws", drawn, sum(rows.nbytes for rows in drawn.values()))
        return drawn

    def _kept(self, question: str) -> Any:
        return None if self._references is None else self._references.get((question, self._call))

    def _keep(self, question: str, answer: Any, size: int) -> None:
        if self._references is not None:
            self._references.put((question, self._call), answer, size)


def _has_data(operand: Operand) -> bool:
    return operand.values.data is not None


def _call_on_the_cpu(case: Case) -> Hashable:
    call = case.call
    return (
        _what_the_cpu_sees_of(case.check),
        case.dtype,
        call.target,
        call.reference,
        _without_layouts(case.all_arguments),
        call.positional,
        call.training,
        call.seed,
        case.gradient and _plain_gradient(case.gradient),
        case.destination and _plain_destination(case.destination),
        case.in_place,
        case.grad_mode,
        case.autocast,
    )


def _what_the_cpu_sees_of(name: str) -> Hashable:
    """Most checks change only what the device does."""
    check = type(checks.named(name))
    return check.setting, check.extra_arguments


def _without_layouts(value: Any) -> Hashable:
    """Numbers become text, since 1, 1.0 and True are equal, and so are 0.0 and -0.0."""
    if isinstance(value, tuple):
        return tuple(map(_without_layouts, value))
    if not isinstance(value, Operand):
        return repr(value)
    return (
        value.name,
        value.shape,
        value.dtype,
        value.layout if value.overlaps else None,  # which then decides the values
        value.values,
        value.kind,
        value.requires_grad,
        value.written,
        value.same_as,
    )


def _plain_gradient(gradient: Gradient) -> Gradient:
    is_a_layout = gradient.incoming in layout.WRITABLE
    return replace(gradient, incoming="random") if is_a_layout else gradient


def _plain_destination(destination: Destination) -> Destination:
    is_a_layout = destination.layout in layout.WRITABLE
    return Destination(dtype=destination.dtype) if is_a_layout else destination
