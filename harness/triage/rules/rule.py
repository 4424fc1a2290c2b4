"""A rule, and how much of it the evidence shows."""

from dataclasses import dataclass, replace
from typing import Any

from harness.model.word import Word
from harness.triage.rules.calls import Call
from harness.triage.rules.conditions import Condition, OneOf, Range, Remainder, in_order
from harness.triage.rules.evidence import Evidence
from harness.triage.rules.facts import Scale
from harness.triage.rules.fitting import Fit
from harness.triage.rules.probes import is_control

_LEAST_CONTROLS = 5  # passes that break one condition alone
_MOST_LUCK = 0.3  # passes by luck for each failure. Past that, a threshold is too soft to state


class Claim(Word):
    """What is said of a condition."""

    ONLY = "only"  # no case that breaks it has failed, though many were made to
    WHEN = "when"  # cases within the rule fail, and some outside it do, or may
    SEEN = "seen"  # it fits the outcomes, and was not tested, or not enough


@dataclass(frozen=True)
class Part:
    condition: Condition
    claim: Claim
    failing: list[Any]  # the values of its fact with which cases fail
    controls: list[Call]  # passes that break it, and no other condition

    @property
    def passing(self) -> list[Any]:
        return _values(self.condition, self.controls)


@dataclass(frozen=True)
class Rule:
    parts: list[Part]
    is_tested: bool
    failures: list[Call]  # within it
    passes: list[Call]  # within it
    others: list[Call]  # failures outside it
    in_backward: list[Call]  # outside a rule for the forward call, those that fail in backward


def rule_from(evidence: Evidence, survivor: Fit | None, lucky: int) -> Rule:
    """Without a fit that has survived its tests, the best one is only "seen"."""
    survived = survivor is not None
    fit = survivor or evidence.fit()
    failures = [each for each in evidence.failures.values() if fit.holds(each.facts)]
    others = [each for each in evidence.failures.values() if not fit.holds(each.facts)]
    passes = evidence.telling_passes
    is_sharp = fit.is_whole and lucky <= _MOST_LUCK * len(failures)

    # A captured call's sizes are fixed, or tied to each other, so its neighbours are out of reach.
    is_captured = evidence.anchor.id.op.startswith("aten.")

    parts = []
    for condition in fit.conditions:
        controls = _controls(condition, fit.conditions, passes)
        part = Part(condition, Claim.SEEN, _values(condition, failures), controls)
        unjudged = _values(condition, _controls(condition, fit.conditions, evidence.inconclusive))
        if survived and (others or is_captured):
            part = replace(part, claim=Claim.WHEN)
        elif survived and len(controls) >= _LEAST_CONTROLS and _is_shown(part, unjudged, is_sharp):
            part = replace(
                part, claim=Claim.ONLY, condition=_up_to_the_passes(part, fit.conditions)
            )
        parts.append(part)
    within = [each for each in passes if fit.holds(each.facts)]
    in_backward = [each for each in evidence.in_backward if not fit.holds(each.facts)]
    return Rule(parts, survived, failures, within, others, in_backward)


def _controls(condition: Condition, every: tuple[Condition, ...], calls: list[Call]) -> list[Call]:
    return [each for each in calls if is_control(condition, every, each.facts)]


def _values(condition: Condition, calls: list[Call]) -> list[Any]:
    return in_order({each.facts[condition.fact] for each in calls if condition.fact in each.facts})


def _is_shown(part: Part, unjudged: list[Any], is_sharp: bool) -> bool:
    """A rule that leaves many passes unexplained may have a count in place of the true one."""
    condition = part.condition
    if not condition.can_be_shown or (condition.fact.scale is Scale.COUNT and not is_sharp):
        return False
    if isinstance(condition, Remainder):
        return len(part.passing) > 1
    if isinstance(condition, Range):
        return _nearest_passes(condition, part.passing) != (None, None)
    return not isinstance(condition, OneOf) or set(unjudged) <= set(part.passing)


def _nearest_passes(condition: Range, passing: list[int]) -> tuple[int | None, int | None]:
    """Below the range, and above it."""
    low, high = condition.low, condition.high
    below = [each for each in passing if low is not None and each < low]
    above = [each for each in passing if high is not None and each > high]
    return max(below, default=None), min(above, default=None)


def _up_to_the_passes(part: Part, every: tuple[Condition, ...]) -> Condition:
    """A threshold takes in any value that lies between the failures and the nearest pass."""
    condition = part.condition
    if not isinstance(condition, Range):
        return condition
    siblings = [each for each in every if each.fact is condition.fact and each is not condition]

    def first_admitted(values: range) -> int:
        return next(value for value in values if all(each.admits(value) for each in siblings))

    low, high = condition.low, condition.high
    below, above = _nearest_passes(condition, part.passing)
    if low is not None and below is not None:
        low = first_admitted(range(below + 1, low + 1))
    elif low is not None and low > 1:
        low = None
    if high is not None:
        high = None if above is None else first_admitted(range(above - 1, high - 1, -1))
    return Range(condition.fact, low, high)
