"""Compares all but the values of two observations: guards, dtypes, shapes, places, aliasing."""

from typing import Any

from torch import Tensor

from harness.execution.observation import Observation
from harness.model.case import Case
from harness.model.evidence import Aspect, Evidence, Output, Role
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure

_SENTENCES = {
    Aspect.OUTPUTS: "got {got}, not {wanted}",
    Aspect.TYPE: "{name} is a {got}, not a {wanted}",
    Aspect.DTYPE: "{name} has dtype {got}, not {wanted}",
    Aspect.SHAPE: "{name} has shape {got}, not {wanted}",
    Aspect.STRIDES: "{name} has strides {got}, not {wanted}",
    Aspect.DEVICE: "{name} is on {got}, not on {wanted}",
    Aspect.REQUIRES_GRAD: "{name} has requires_grad={got}",
    Aspect.ALIAS: "{name} shares its storage with {got}, not with {wanted}",
}


def wrong(aspect: Aspect, output: Output | None, got: Any, wanted: Any) -> Outcome:
    evidence = Evidence(aspect=aspect, got=str(got), wanted=str(wanted))
    if output:
        evidence.result, evidence.role = output.name, output.role
    detail = _SENTENCES[aspect].format(name=output, got=got, wanted=wanted)
    return failure(Kind.WRONG_METADATA, detail, evidence)


def damage_fault(actual: Observation) -> Outcome | None:
    damage = actual.damage
    if damage is None:
        return None
    evidence = Evidence(aspect=damage.aspect, result=damage.operand, role=Role.OPERAND)
    evidence.wrong, evidence.got = damage.elements, str(damage.first)
    return failure(Kind.WROTE_OUTSIDE, str(damage), evidence)


def form_fault(actual: Observation, expected: Observation) -> Outcome | None:
    if actual.values.keys() != expected.values.keys():
        got, wanted = (", ".join(map(str, each.values)) for each in (actual, expected))
        return wrong(Aspect.OUTPUTS, None, got, wanted)
    for output, wanted in expected.values.items():
        got = actual.values[output]
        if isinstance(got, Tensor) != isinstance(wanted, Tensor):
            return wrong(Aspect.TYPE, output, type(got).__name__, type(wanted).__name__)
        if isinstance(got, Tensor) and got.dtype != wanted.dtype:
            return wrong(Aspect.DTYPE, output, got.dtype, wanted.dtype)
        if isinstance(got, Tensor) and got.shape != wanted.shape:
            return wrong(Aspect.SHAPE, output, tuple(got.shape), tuple(wanted.shape))
    return None


def place_fault(
    case: Case, actual: Observation, expected: Observation, device: str
) -> Outcome | None:
    if _may_lie_anywhere(case):
        return None
    on_host = {operand.name for operand in case.operands if operand.kind.on_host}
    for output, got in actual.placements.items():
        is_empty = not actual.values[output].numel()  # and so aliases nothing
        may_be_on_host = got.alias in on_host or (on_host and is_empty)
        if got.device != device and not may_be_on_host:
            return wrong(Aspect.DEVICE, output, got.device, device)
        wanted = expected.placements[output]
        if case.gradient and got.requires_grad != wanted.requires_grad:
            return wrong(Aspect.REQUIRES_GRAD, output, got.requires_grad, wanted.requires_grad)
    return None


def strides_fault(case: Case, actual: Observation, expected: Observation) -> Outcome | None:
    if case.comparison.strides != "promised":
        return None
    for output, placement in actual.placements.items():
        shape = actual.values[output].shape
        got, wanted = placement.strides, expected.placements[output].strides
        if 0 not in shape and any(size > 1 and a != b for size, a, b in zip(shape, got, wanted)):
            return wrong(Aspect.STRIDES, output, got, wanted)
    return None


def alias_fault(case: Case, actual: Observation, expected: Observation) -> Outcome | None:
    if _may_lie_anywhere(case):
        return None
    for output, placement in actual.placements.items():
        got, wanted = placement.alias, expected.placements[output].alias
        if got != wanted:
            return wrong(Aspect.ALIAS, output, got or "no operand", wanted or "none")
    return None


def _may_lie_anywhere(case: Case) -> bool:
    """A transfer's results may. So may those of an op with a CPU scalar that it could refuse."""
    if case.comparison.transfers:
        return True
    return bool(case.refusals.device) and any(each.kind.on_host for each in case.operands)
