"""Compares the values of two observations, each output under its own allowance."""

import math
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from harness.execution.observation import Observation
from harness.judge import elements, properties
from harness.judge.bound import Allowance
from harness.judge.referee import ALL_NUDGES, NUDGES, SHORT_NUDGES, Referee, coarsest_eps
from harness.model import dtypes
from harness.model.case import Case
from harness.model.evidence import Aspect, Evidence, Output, Role, Tolerance
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure, passed
from harness.model.status import Status
from harness.tensors.nested import named_tensors
from harness.tensors.numbers import is_inexact, magnitudes, rms, same_bits

_NEAR = 4  # times the bound
_FEW = 1 / 8  # of the elements
_FEW_VALUES = ("ties", "level", "thresholds")  # recipes
_SWAMPING = 2**13  # `shifted` terms, whose total in float32 rounds their differences away


def identical(one: Any, other: Any) -> bool:
    if isinstance(one, Tensor) and isinstance(other, Tensor):
        return same_bits(one, other)
    return type(one) is type(other) and repr(one) == repr(other)


def all_identical(one: Observation, other: Observation) -> bool:
    return all(identical(one.values[output], value) for output, value in other.values.items())


def comparable(case: Case, seen: Observation) -> dict[Output, Any]:
    """The outputs, with those that are not unique replaced by what is."""
    if case.comparison.property is None:
        return seen.values
    returned = [seen.values[output] for output in seen.returned]
    unique = properties.BY_NAME[case.comparison.property](seen.arguments, returned)
    found = {Output(name, Role.INVARIANT): value for name, value in unique.items()}
    return found | {key: value for key, value in seen.values.items() if key.role is Role.GRADIENT}


def compare(case: Case, actual: Observation, expected: Observation, referee: Referee) -> Outcome:
    """The first failure, or else the least favourable of the other outcomes."""
    worst = passed()
    got = comparable(case, actual)
    for output, wanted in comparable(case, expected).items():
        if not identical(got[output], wanted):
            allowance = allowance_for(case, output, expected)
            outcome = compare_one(output, got[output], wanted, referee, allowance)
            if _may_lack_a_nudge(outcome, allowance):
                allowance = _more_thorough(case, output, expected, referee, allowance)
                outcome = compare_one(output, got[output], wanted, referee, allowance)
            if outcome.status is Status.FAIL:
                return outcome
            worst = elements.least_favourable(worst, outcome)
    return worst


def compare_one(
    output: Output, got: Any, wanted: Any, referee: Referee, allowance: Allowance
) -> Outcome:
    if isinstance(got, float) and isinstance(wanted, float) and allowance.rule != "exact":
        got, wanted = _as_tensor(got), _as_tensor(wanted)
    if isinstance(wanted, Tensor):
        return elements.compare(output, got, wanted, referee, allowance)
    if identical(got, wanted):
        return passed()
    evidence = Evidence(aspect=Aspect.VALUES, result=output.name, role=output.role)
    evidence.got, evidence.wanted = f"{got!r:.300}", f"{wanted!r:.300}"
    return failure(
        Kind.WRONG_VALUES, f"{output} is {evidence.got}, not {evidence.wanted}", evidence
    )


def tolerance_for(case: Case, output: Output, expected: Observation, referee: Referee) -> Tolerance:
    wanted = comparable(case, expected).get(output)
    wanted = _as_tensor(wanted) if isinstance(wanted, float) else wanted
    if not isinstance(wanted, Tensor):
        return Tolerance()
    return elements.tolerance(output, wanted, referee, allowance_for(case, output, expected))


def allowance_for(case: Case, output: Output, expected: Observation) -> Allowance:
    comparison = case.comparison
    is_gradient = output.role is Role.GRADIENT
    rule = "accumulating" if is_gradient else comparison.rule  # broadcasting sums any gradient
    is_number = isinstance(expected.values.get(output), float)
    rounds_on_the_way = rule == "accumulating" or case.destination is not None or is_number
    on_the_way = [case.autocast, case.dtype, *(operand.dtype for operand in case.operands)]
    widened_here = not comparison.tolerance_dtypes or case.dtype in comparison.tolerance_dtypes
    spread = _spread(output, expected) if is_gradient else 0.0
    summands = _summands(case, output, expected) if rule == "accumulating" else 1
    subtracted = 0.0
    if comparison.cancellation:
        subtracted = spread if is_gradient else min(_largest_operand(expected), 1.0)
    return Allowance(
        rule=rule,
        eps=coarsest_eps(on_the_way) if rounds_on_the_way else 0.0,
        times=comparison.tolerance if widened_here else 1.0,
        signed_zeros=comparison.signed_zeros and not is_gradient and not _negates_complex(case),
        nan_or_infinity=comparison.nan_or_infinity,
        subtracted=subtracted,
        summands=summands,
        repeats=rule == "accumulating" and _has_equal_terms(case, output, summands),
        order=_order(case),
        terms=_size_of_terms(case, expected) if is_gradient else 0.0,
        spread=spread,
    )


def mixed_allowance(case: Case, output: Output, actual: Observation) -> Allowance:
    """For a mix of dtypes that the CPU refuses: the device may compute in the coarsest of them."""
    eps = coarsest_eps([case.autocast, case.dtype, *(each.dtype for each in case.operands)])
    allowance = allowance_for(case, output, actual)
    return replace(allowance, rule="accumulating", eps=eps, signed_zeros=False, has_reference=False)


def chose_otherwise(case: Case, actual: Observation, expected: Observation) -> bool:
    """Whether the device broke a tie, or signed a factor, its own way where a gradient follows."""
    differentiated = case.gradient.results if case.gradient else None
    for position, output in enumerate(expected.returned):
        got, wanted = actual.values[output], expected.values[output]
        if not is_inexact(wanted):
            if not torch.equal(got, wanted):
                return True
        elif wanted.numel() and (not differentiated or position in differentiated):
            size = magnitudes(wanted)
            if (magnitudes(got - wanted) > (size + rms(size)) / 10).any():
                return True
    return False


def _may_lack_a_nudge(outcome: Outcome, allowance: Allowance) -> bool:
    """Where a sum cancels, or lies at a ReLU's kink, its bound rests on the four random nudges
    alone. Among thousands of elements, there is one that all four happen to move little. If it has
    only a few terms, they may all move alike, and leave it where it is."""
    if outcome.status is not Status.FAIL or outcome.share <= 1 or allowance.rule != "accumulating":
        return False
    evidence = outcome.known
    are_few = evidence.wrong <= _FEW * math.prod(evidence.shape)
    return outcome.share < _NEAR or are_few or allowance.repeats


def _more_thorough(
    case: Case, output: Output, expected: Observation, referee: Referee, allowance: Allowance
) -> Allowance:
    if case.comparison.rule != "accumulating":  # its kinks and ties are met with no rounding
        return replace(allowance, nudges=SHORT_NUDGES)
    allowance = replace(allowance, nudges=ALL_NUDGES)
    if output.role is not Role.GRADIENT or not allowance.eps:
        return allowance
    noise = _noise_of_the_results(output, expected, referee) / allowance.eps
    return replace(allowance, terms=max(allowance.terms, noise), pooled=case.comparison.rebuilds)


def _noise_of_the_results(gradient: Output, seen: Observation, referee: Referee) -> float:
    """How far one nudge moves the results that go into one element of the gradient, together.

    The gradient of a norm's sum cancels for every input, so no nudge of its own shows this.
    """
    total = 0.0
    for output in seen.returned:
        shape = seen.values[output].shape
        truth, moved = (referee.tensor(output, shape, nudge) for nudge in (0, NUDGES))
        if truth is not None and moved is not None and is_inexact(truth) and truth.numel():
            # The median, since a few results may jump.
            total += float(magnitudes(moved - truth).median()) * truth.numel()
    return total / max(seen.values[gradient].numel(), 1)


def _as_tensor(number: float) -> Tensor:
    """A Python float stands for a float32, since that is the most that MPS computes in."""
    return torch.tensor(number, dtype=torch.float32)


def _size_of_terms(case: Case, seen: Observation) -> float:
    """An exact op only passes on the incoming gradient, of size 1, however large its results."""
    return min(seen.largest_rms, 1.0) if case.comparison.rule == "exact" else seen.largest_rms


def _summands(case: Case, output: Output, seen: Observation) -> int:
    """The most terms that may be added up on the way to one element of the output."""
    shapes = [each.shape for each in case.operands]
    if output.role is Role.GRADIENT:
        shapes += [tuple(seen.values[each].shape) for each in seen.returned]
    largest = max(map(math.prod, shapes), default=1)
    counts = [1, case.comparison.summands]
    if output.role is not Role.INVARIANT:
        value = seen.values.get(output)
        counts.append(largest // max(value.numel(), 1) if isinstance(value, Tensor) else largest)
    if case.comparison.rule == "accumulating":
        counts += [length for shape in shapes for length in shape]
        # As in a norm, whose weight has an element for each sum.
        counts += [largest // each.numel for each in case.operands if each.shape and each.numel]
    return max(counts)


def _has_equal_terms(case: Case, output: Output, summands: int) -> bool:
    if output.role is Role.GRADIENT and case.gradient and case.gradient.incoming == "sum":
        return True
    if not dtypes.has_gradient(case.dtype):  # integers and bools take few values
        return True
    if summands > _SWAMPING and any(each.values.recipe == "shifted" for each in case.operands):
        return True
    return any(each.overlaps or each.values.recipe in _FEW_VALUES for each in case.operands)


def _negates_complex(case: Case) -> bool:
    """The negative of a complex zero is +0 in the CPU's vector code, and -0 elsewhere."""
    negated = (each for each in case.operands if each.layout.name == "negated")
    return any(dtypes.is_complex(each.dtype) for each in negated)


def _order(case: Case) -> float:
    """LAPACK's own tests allow a decomposition an error of some n * eps times the norm."""
    if not case.comparison.normwise or not case.operands:
        return 0.0
    sides = case.operands[0].shape[-2:]
    return max(min(sides), math.sqrt(max(sides))) if sides else 0.0


def _spread(gradient: Output, seen: Observation) -> float:
    """How thinly the results spread over a gradient: a mean of n gives each element 1/n."""
    returned = sum(seen.values[output].numel() for output in seen.returned)
    return min(returned / max(seen.values[gradient].numel(), 1), 1.0)


def _largest_operand(seen: Observation) -> float:
    operands = (each for _, each in named_tensors("", list(seen.arguments.values())))
    return max((float(magnitudes(each).max()) for each in operands if each.numel()), default=1.0)
