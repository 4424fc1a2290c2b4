"""Joins suspects that have the same kernel and symptom, and triggers that do not conflict."""

from dataclasses import dataclass
from typing import NamedTuple

from harness.model.ids import EXIT_CHECK
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.triage.suspects import Suspect
from harness.triage.symptom import gravity
from harness.triage.traits import ARGUMENT

# An op that fails at its defaults has none of these traits, so another call of it that needs one
# has a bug of its own.
_DISTINCT = {"layout", "lazy", "large", "history"}


@dataclass
class SuspectGroup:
    suspects: list[Suspect]  # the first has the fewest traits

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for suspect in self.suspects for outcome in suspect.failures]

    @property
    def lead(self) -> Suspect:
        """The one to shrink and to report."""
        return min(self.suspects, key=_unfitness)


def causes_of(suspects: list[Suspect]) -> list[SuspectGroup]:
    """The gravest first, and among equals those with the most failures."""
    causes: list[SuspectGroup] = []
    for suspect in sorted(suspects, key=_complexity):
        fitting = [cause for cause in causes if _fits(cause, suspect)]
        if fitting:
            nearest = max(fitting, key=lambda cause: len(cause.suspects[0].traits & suspect.traits))
            nearest.suspects.append(suspect)
        else:
            causes.append(SuspectGroup([suspect]))
    return sorted(causes, key=_priority)


def _complexity(suspect: Suspect) -> tuple[int, ...]:
    return suspect.unsteady, len(suspect.traits), len(suspect.called)


def _priority(cause: SuspectGroup) -> tuple[int, int]:
    return min(map(gravity, cause.failures)), -len(cause.failures)


def _fits(cause: SuspectGroup, suspect: Suspect) -> bool:
    """It is held against the plainest suspect of its own op, or else of all, so that a suspect
    with two triggers links nothing.
    """
    of_its_op = (each for each in cause.suspects if each.id.op == suspect.id.op)
    other = next(of_its_op, cause.suspects[0])
    deadly = other.symptom.kind.is_fatal or suspect.symptom.kind.is_fatal
    if suspect.unsteady or other.unsteady:
        same_op = other.id.op == suspect.id.op or suspect.id.check == other.id.check == EXIT_CHECK
        alike = not deadly or other.symptom == suspect.symptom
        return same_op and alike and "history" in suspect.traits & other.traits
    if not _same_place(other, suspect):
        return False
    same_kind = other.symptom.kind is suspect.symptom.kind
    if not same_kind or other.symptom.message != suspect.symptom.message:
        # A kernel that misreads a layout may as well raise, or fail to.
        return not deadly and "layout" in other.traits & suspect.traits
    return bool(other.symptom.message) or _same_trigger(other, suspect)


def _same_place(one: Suspect, other: Suspect) -> bool:
    if one.kernel and other.kernel:
        return one.kernel.rstrip("_") == other.kernel.rstrip("_")
    if one.id.op == other.id.op:
        same_pass = one.symptom.in_gradient == other.symptom.in_gradient
        return same_pass and not one.kernel and not other.kernel
    if "aten::" in one.symptom.message:
        return one.symptom == other.symptom
    if not one.called or not other.called:
        return False
    return one.called <= other.called or other.called <= one.called


def _same_trigger(one: Suspect, other: Suspect) -> bool:
    same_op = one.id.op == other.id.op
    if same_op and one.shares_a_rule and other.shares_a_rule and one.symptom == other.symptom:
        return True
    if one.traits and other.traits:
        if same_op:
            return bool(one.traits & other.traits)
        return bool(_coarse(one.traits) & _coarse(other.traits))
    if not same_op:
        return bool(one.kernel) or one.traits == other.traits
    return not (one.traits | other.traits) & _DISTINCT


def _coarse(traits: set[str]) -> set[str]:
    """Ops name their arguments differently, and a size in one is an argument in another."""
    return {"shape" if trait.startswith(ARGUMENT) else trait for trait in traits}


class _Unfitness(NamedTuple):
    """What speaks against a suspect as a lead, the weightiest first."""

    has_no_case: bool
    has_no_device: bool
    is_unsteady: bool
    is_not_the_kernels_op: bool
    is_example_or_error: bool
    is_faint: bool
    is_degenerate: bool
    is_in_gradient: bool
    traits: int
    rarity: int


def _unfitness(suspect: Suspect) -> _Unfitness:
    case = suspect.trials.cases.find(suspect.id)
    name = suspect.id.op.rpartition(".")[2].strip("_")
    return _Unfitness(
        has_no_case=case is None,
        has_no_device=suspect.trials.runner is None,
        is_unsteady=suspect.unsteady,
        is_not_the_kernels_op=name not in suspect.kernel,
        is_example_or_error="example" in suspect.id.point or "error" in suspect.id.point,
        is_faint=all(each.kind is Kind.IMPRECISE for each in suspect.failures),
        is_degenerate=case is not None and any(each.numel <= 1 for each in case.operands[:1]),
        is_in_gradient=suspect.symptom.in_gradient,
        traits=len(suspect.traits),
        rarity=-len(suspect.failures),
    )
