"""Joins suspects into causes: the same kernel, the same symptom, and triggers that do not contradict each other."""

from dataclasses import dataclass

from harness.model.ids import EXIT_CHECK
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.triage.suspects import Suspect
from harness.triage.symptom import gravity
from harness.triage.traits import ARGUMENT

# An op that fails at its defaults has none of these, so another call of it that needs one has a bug of its own.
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
    for suspect in sorted(
        suspects, key=lambda each: (each.unsteady, len(each.traits), len(each.called))
    ):
        fitting = [cause for cause in causes if _fits(cause, suspect)]
        if fitting:
            max(
                fitting, key=lambda cause: len(cause.suspects[0].traits & suspect.traits)
            ).suspects.append(suspect)
        else:
            causes.append(SuspectGroup([suspect]))
    return sorted(
        causes, key=lambda cause: (min(map(gravity, cause.failures)), -len(cause.failures))
    )


def _fits(cause: SuspectGroup, suspect: Suspect) -> bool:
    """It is held against the plainest suspect of its own op, or else of all: one with two triggers links nothing."""
    other = next(
        (each for each in cause.suspects if each.id.op == suspect.id.op), cause.suspects[0]
    )
    deadly = other.symptom.kind.is_fatal or suspect.symptom.kind.is_fatal
    if suspect.unsteady or other.unsteady:
        same_op = other.id.op == suspect.id.op or suspect.id.check == other.id.check == EXIT_CHECK
        alike = not deadly or other.symptom == suspect.symptom
        return same_op and alike and "history" in suspect.traits & other.traits
    if not _same_place(other, suspect):
        return False
    if (
        other.symptom[:2] != suspect.symptom[:2]
    ):  # a kernel that misreads a layout may as well raise, or fail to
        return not deadly and "layout" in other.traits & suspect.traits
    return bool(other.symptom.message) or _same_trigger(other, suspect)


def _same_place(one: Suspect, other: Suspect) -> bool:
    if one.kernel and other.kernel:
        return one.kernel.rstrip("_") == other.kernel.rstrip("_")
    if one.id.op == other.id.op:
        return one.symptom.in_gradient == other.symptom.in_gradient and bool(one.kernel) == bool(
            other.kernel
        )
    if "aten::" in one.symptom.message:
        return one.symptom == other.symptom
    return bool(one.called and other.called) and (
        one.called <= other.called or other.called <= one.called
    )


def _same_trigger(one: Suspect, other: Suspect) -> bool:
    same_op = one.id.op == other.id.op
    if one.traits and other.traits:
        # Two ops have their own names for an argument, and what is a size in one is an argument in another.
        return bool(
            one.traits & other.traits if same_op else _coarse(one.traits) & _coarse(other.traits)
        )
    if not same_op:
        return bool(one.kernel) or one.traits == other.traits
    return not (one.traits | other.traits) & _DISTINCT


def _coarse(traits: set[str]) -> set[str]:
    return {"shape" if trait.startswith(ARGUMENT) else trait for trait in traits}


def _unfitness(suspect: Suspect) -> tuple[int, ...]:
    """A good lead fails here, by itself and grossly, in the kernel's own op, on tensors that have elements."""
    case = suspect.trials.cases.find(suspect.id)
    degenerate = case is not None and any(each.numel <= 1 for each in case.operands[:1])
    named = suspect.id.op.rpartition(".")[2].strip("_") in suspect.kernel
    special = "example" in suspect.id.point or "error" in suspect.id.point
    faint = all(each.kind is Kind.IMPRECISE for each in suspect.failures)
    unusable = case is None, suspect.trials.runner is None, suspect.unsteady
    return (
        *unusable,
        not named,
        special,
        faint,
        degenerate,
        len(suspect.traits),
        -len(suspect.failures),
    )
