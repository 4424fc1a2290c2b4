"""Reads into data what a run of format 1 held only as sentences. Nothing else parses them."""

import re

from harness.model.evidence import Aspect, Evidence, Role
from harness.model.kinds import Family, Kind
from harness.model.messages import Raised
from harness.model.outcome import Outcome
from harness.model.status import Reason, Status

_SECOND_CALL = "in the second call: "
_REPEAT = re.compile(r"a likely repeat of the (?:crash|hang) of (\S+)")
# How a sentence began, for each reason. The first that fits the status counts.
_OPENINGS = (
    ("the time budget ran out", Reason.OUT_OF_TIME),
    ("listed with `run: false`", Reason.LISTED),
    ("needs about", Reason.TOO_LARGE),
    ("out of memory", Reason.OUT_OF_MEMORY),
    ("a likely repeat", Reason.LIKELY_REPEAT),
    ("the CPU lacks it", Reason.CPU_LACKS),
    ("the spec is written for", Reason.OTHER_TORCH),
    ("", Reason.NOT_IN_TORCH),
    ("the CPU fails in the same way", Reason.CPU_FAILS_ALIKE),
    ("a crash of the CPU", Reason.CPU_DIED),
    ("a hang of the CPU", Reason.CPU_DIED),
    ("", Reason.CPU_ERROR),
    ("the bound is so wide", Reason.WIDE_BOUND),
    ("the reference is far", Reason.FAR_REFERENCE),
    ("the device chose another", Reason.OTHER_CHOICE),
    ("", Reason.NO_REFERENCE),
    ("the CPU rejects it", Reason.CPU_REJECTS),
    ("the CPU raises another", Reason.OTHER_ERROR),
    ("the spec expects an error", Reason.NO_ERROR),
    ("no result has a gradient", Reason.NO_GRADIENT),
    ("", Reason.BAD_CALLABLE),
    ("", Reason.OWN_ERROR),
)
_DIFFERENCES = {
    Aspect.GUARDS: r"\d+ guard elements around (?P<name>.+) changed",
    Aspect.READ_ONLY: r"\d+ elements of the read-only (?P<name>.+) changed",
    Aspect.ZERO_SIGN: r"(?P<name>.+?): .* zeros of the wrong sign",
    Aspect.FLOAT64: r"(?P<name>.+) is far from the same call in float64",
    Aspect.REPEAT: r"(?P<name>.+) differs between two calls",
    Aspect.DISTRIBUTION: r"(?P<name>.+?): (.* averages|drew|the device drew) ",
    Aspect.DTYPE: r"(?P<name>.+) has dtype ",
    Aspect.SHAPE: r"(?P<name>.+) has shape ",
    Aspect.STRIDES: r"(?P<name>.+) has strides ",
    Aspect.DEVICE: r"(?P<name>.+) is on ",
    Aspect.REQUIRES_GRAD: r"(?P<name>.+) has requires_grad",
    Aspect.ALIAS: r"(?P<name>.+) shares its storage",
    Aspect.TYPE: r"(?P<name>.+) is a \w+, not a ",
    Aspect.OUTPUTS: r"(?P<name>)got ",
    Aspect.VALUES: r"(?P<name>.+?)(: | is )",
}


def upgraded(outcome: Outcome) -> Outcome:
    if outcome.status is Status.PASS:
        outcome.reason = Reason.PASS_OR_REFUSAL
    elif outcome.kind:
        outcome.evidence = outcome.known
        outcome.evidence.second_call = outcome.detail.startswith(_SECOND_CALL)
        _read_failure(outcome.kind, outcome.detail.removeprefix(_SECOND_CALL), outcome.evidence)
    else:
        outcome.reason = _reason(outcome)
        if repeat := _REPEAT.match(outcome.detail):
            outcome.evidence = Evidence(repeats=repeat[1])
    return outcome


def _reason(outcome: Outcome) -> Reason | None:
    for opening, reason in _OPENINGS:
        if reason.status is outcome.status and outcome.detail.startswith(opening):
            return reason
    return None


def _read_failure(kind: Kind, detail: str, evidence: Evidence) -> None:
    if kind.family is Family.EXCEPTION:
        _read_exception(detail, evidence)
    elif kind.is_only_printed:
        evidence.message = detail
    elif kind is Kind.CRASH:
        _read_crash(detail, evidence)
    elif kind.is_silent or kind is Kind.WRONG_METADATA:
        _read_difference(detail, evidence)


def _read_exception(detail: str, evidence: Evidence) -> None:
    own, *rest = re.split(r"( \(category |, which lacks the words )", detail, maxsplit=1)
    evidence.error, _, evidence.message = own.partition(": ")
    evidence.category = Raised.of(RuntimeError(evidence.message)).category
    if rest:
        evidence.aspect = Aspect.ERROR_CATEGORY if "category" in rest[0] else Aspect.ERROR_WORDING


def _read_crash(detail: str, evidence: Evidence) -> None:
    detail = detail.removeprefix("the child died after its last case had ended: ")
    signal, _, evidence.message = detail.partition(": ")
    evidence.signal = evidence.signal or signal


def _read_difference(detail: str, evidence: Evidence) -> None:
    for aspect, pattern in _DIFFERENCES.items():
        if found := re.match(pattern, detail):
            evidence.aspect = aspect
            evidence.result = evidence.result or found["name"]
            break
    if "grad of " in evidence.result:
        evidence.role = Role.GRADIENT
    elif evidence.result.startswith("result"):
        evidence.role = Role.RETURNED
