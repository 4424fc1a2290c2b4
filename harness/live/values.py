"""Puts values into the case of a live call."""

from dataclasses import replace
from typing import Any

from harness.live.invocation import Invocation
from harness.model.case import Case, Operand, Values
from harness.tensors.fetch import fetch


def with_operands(case: Case, values: dict[str, Values]) -> Case:
    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return replace(value, values=values[value.name]) if isinstance(value, Operand) else value

    arguments = tuple((name, changed(value)) for name, value in case.call.arguments)
    return replace(case, call=replace(case.call, arguments=arguments))


def with_values(case: Case, call: Invocation) -> Case:
    """The data stays a tensor: as a tuple, a large operand would take gigabytes."""
    tensors = call.tensors()
    values = {}
    for operand in case.operands:
        tensor = tensors[operand.name]
        if operand.overlaps:
            tensor = tensor.as_strided((operand.layout.span(operand.shape),), (1,))
        data: Any = fetch(tensor).flatten()
        values[operand.name] = Values("data", data=data)
    return with_operands(case, values)
