"""Compares a case's answers where one side, or both, raised."""

from harness import checks
from harness.model.case import Case
from harness.model.evidence import Aspect, Evidence
from harness.model.kinds import Kind
from harness.model.messages import Category, Raised, Topic
from harness.model.outcome import Outcome, failure, passed

LACKING = (Category.UNSUPPORTED, Category.NO_DERIVATIVE)
BREAKDOWNS = (Category.INTERNAL, Category.MEMORY)  # no refusal, whatever their class or words


def evidence_of(raised: Raised) -> Evidence:
    return Evidence(error=raised.error, category=raised.category, message=raised.message)


def only_the_device_raised(raised: Raised) -> Outcome:
    is_lacking = raised.category in LACKING or raised.takes_fewer_dtypes
    kind = Kind.UNSUPPORTED if is_lacking else Kind.RAISED
    return failure(kind, str(raised), evidence_of(raised))


def only_the_cpu_raised(on_cpu: Raised) -> Outcome:
    return failure(Kind.DID_NOT_RAISE, f"the CPU raises {on_cpu}", Evidence(wanted=str(on_cpu)))


def both_raised(case: Case, raised: Raised, on_cpu: Raised) -> Outcome:
    """Only an error that the spec asks for can pass. Any other is a refusal, or a failure."""
    if raised.category is Category.ASSERTION:
        return passed()
    if case.refusals.cpu_decides and raised.category not in BREAKDOWNS:
        return passed()  # the call may be wrong in two ways, which each side checks in its order
    if not case.refusals.required or not _same_category(case, raised, on_cpu):
        detail = f"{raised} ({raised.category}), where the CPU raises {on_cpu} ({on_cpu.category})"
        kind = Kind.UNSUPPORTED if raised.category is Category.UNSUPPORTED else Kind.WRONG_ERROR
        return _wrong_error(kind, detail, raised, Aspect.ERROR_CATEGORY, on_cpu.category)
    words = case.refusals.message or ""
    if words not in raised.text:
        detail = f"{raised}, which lacks the words {words!r}"
        return _wrong_error(Kind.WRONG_ERROR, detail, raised, Aspect.ERROR_WORDING, words)
    return passed()


def may_refuse(case: Case, raised: Raised) -> bool:
    """Whether this is a refusal that is recognised, and that the device has a right to here."""
    if checks.named(case.check).allows(raised):
        return True
    topics = case.refusals.device
    if not topics:
        return False
    if raised.category is Category.UNSUPPORTED:
        return True
    if case.refusals.required:  # any other error is compared with the one that is asked for
        return False
    return _is_the_ops_own_refusal(case, raised) or any(map(raised.is_about, topics))


def refuses_as_the_cpu_does(case: Case, raised: Raised, on_cpu: Raised) -> bool:
    """For a call that the spec does not promise: the CPU's error, or a refusal that is known."""
    if raised.is_like(on_cpu) or _is_the_ops_own_refusal(case, raised):
        return True
    if raised.category in (*LACKING, Category.ASSERTION):
        return True
    if raised.category in (Category.INDEX, Category.LINALG):
        return raised.category is on_cpu.category
    return any(map(raised.is_about, Topic))


def _is_the_ops_own_refusal(case: Case, raised: Raised) -> bool:
    if raised.category in BREAKDOWNS:
        return False
    if case.refusals.wrapped and raised.is_an_argument_check:
        return True
    return any(words in f"{raised.error}: {raised.text}" for words in case.refusals.words)


def _same_category(case: Case, raised: Raised, on_cpu: Raised) -> bool:
    # The CPU may check a value before its kernel, where a GPU leaves that to a bounds check.
    checked_later = (raised.category, on_cpu.category) == (Category.INDEX, Category.ARGUMENT)
    return raised.category is on_cpu.category or (checked_later and case.refusals.required == "any")


def _wrong_error(kind: Kind, detail: str, raised: Raised, aspect: Aspect, wanted: str) -> Outcome:
    evidence = evidence_of(raised)
    evidence.aspect, evidence.wanted = aspect, str(wanted)
    return failure(kind, detail, evidence)
