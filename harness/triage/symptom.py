"""When two failures look the same."""

from typing import NamedTuple

from harness.model import messages
from harness.model.evidence import Role
from harness.model.kinds import Family, Kind
from harness.model.outcome import Outcome


class Symptom(NamedTuple):
    kind: Kind  # one for a whole family, where one bug shows as any of its kinds
    message: str  # without the numbers and dtypes that differ between repeats
    in_gradient: bool


def symptom_of(outcome: Outcome) -> Symptom | None:
    kind, evidence = outcome.kind, outcome.known
    if kind is None:
        return None
    if kind.is_silent:
        return Symptom(Kind.WRONG_VALUES, "", evidence.role is Role.GRADIENT)
    # A bare signal says nothing of the cause, and nor does a GPU fault's error code.
    is_telling = kind.has_words and kind is not Kind.GPU_FAULT
    said = ": ".join(filter(None, [evidence.error, evidence.message]))
    message = messages.signature(said)[:120] if is_telling else ""
    return Symptom(Kind.RAISED if kind.family is Family.EXCEPTION else kind, message, False)


def gravity(outcome: Outcome) -> int:
    """0 for the gravest."""
    return outcome.kind.gravity if outcome.kind else len(Kind)


def is_fatal(outcome: Outcome) -> bool:
    """Whether it costs a new child."""
    return outcome.kind is not None and outcome.kind.is_fatal
