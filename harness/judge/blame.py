"""The rules of blame. The first that applies to an experiment gives its outcome.

`docs/judge.md` shows this table as it stands.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from harness import checks
from harness.execution.observation import Observation
from harness.judge import errors, flushing, values
from harness.judge.experiment import Experiment
from harness.judge.likeness import fail_alike
from harness.model import dtypes, memory
from harness.model.evidence import Aspect, Role
from harness.model.messages import Category, Raised, Topic
from harness.model.outcome import Outcome, passed, unjudged
from harness.model.status import Reason, Status
from harness.tensors.numbers import is_inexact

Decide = Callable[[Experiment], Outcome | None]


class Rule(NamedTuple):
    when: str
    then: str
    decide: Decide


RULES: list[Rule] = []


def judge(experiment: Experiment) -> Outcome:
    for rule in RULES:
        if outcome := rule.decide(experiment):
            return outcome
    return experiment.comparison


def _rule(when: str, then: str) -> Callable[[Decide], Decide]:
    def add(decide: Decide) -> Decide:
        RULES.append(Rule(when, then, decide))
        return decide

    return add


def _cpu_error(experiment: Experiment) -> Raised | None:
    return experiment.expected if isinstance(experiment.expected, Raised) else None


def _device_error(experiment: Experiment) -> Raised | None:
    return experiment.actual if isinstance(experiment.actual, Raised) else None


def _wrong_numbers(experiment: Experiment) -> bool:
    return experiment.comparison.known.aspect in (Aspect.VALUES, Aspect.ZERO_SIGN)


# The CPU's answer alone. Until one of these has had its say, the device is not asked.


@_rule("A watched call raises, and the error is the program's own.", "inconclusive")
def _programs_error(experiment: Experiment) -> Outcome | None:
    why = experiment.programs_error()
    return replace(unjudged(Reason.PROGRAMS_ERROR), detail=why) if why else None


@_rule("The CPU refuses a watched call, for anything but a bad index.", "absent")
def _cpu_refuses_a_watched_call(experiment: Experiment) -> Outcome | None:
    error = _cpu_error(experiment)
    if error and experiment.case.refusals.watched and error.category is not Category.INDEX:
        detail = "the CPU lacks it, or refuses these arguments"
        return replace(unjudged(Reason.CPU_LACKS), detail=detail)
    return None


@_rule("The CPU runs out of memory.", "not-run")
def _cpu_out_of_memory(experiment: Experiment) -> Outcome | None:
    error = _cpu_error(experiment)
    if error and error.category is Category.MEMORY:
        return unjudged(Reason.OUT_OF_MEMORY, str(error))
    return None


@_rule("The spec expects an error, and the CPU raises none, or another.", "invalid")
def _not_the_expected_error(experiment: Experiment) -> Outcome | None:
    refusals, error = experiment.case.refusals, _cpu_error(experiment)
    if not refusals.required:
        return None
    if error is None:
        return None if refusals.cpu_decides else unjudged(Reason.NO_ERROR)
    if refusals.required in ("any", error.category) and (refusals.message or "") in error.text:
        return None
    return unjudged(Reason.OTHER_ERROR, f"{error} ({error.category})")


@_rule("The CPU fails an internal assertion.", "reference-failed")
def _cpu_asserts(experiment: Experiment) -> Outcome | None:
    refusals, error = experiment.case.refusals, _cpu_error(experiment)
    is_asked_for = refusals.required and not refusals.cpu_decides
    if error and error.category is Category.INTERNAL and not is_asked_for:
        return unjudged(Reason.CPU_ERROR, str(error))
    return None


@_rule("The CPU rejects a generated call only for dividing integers by zero.", "inconclusive")
def _cpu_divides_by_zero(experiment: Experiment) -> Outcome | None:
    error = _cpu_error(experiment)
    if error and error.divides_by_zero and experiment.case.refusals.cpu_decides:
        detail = "on a GPU, torch does not check an integer division by zero"
        return replace(unjudged(Reason.UNDEFINED), detail=detail)
    return None


@_rule("The CPU lacks the kernel, its derivative or a deterministic form.", "absent")
def _cpu_lacks_it(experiment: Experiment) -> Outcome | None:
    refusals, error = experiment.case.refusals, _cpu_error(experiment)
    if error is None or refusals.required:
        return None
    lacks_kernel = error.category is Category.UNSUPPORTED and not refusals.cpu
    if lacks_kernel or error.category is Category.NO_DERIVATIVE or error.lacks_determinism:
        return unjudged(Reason.CPU_LACKS, str(error))
    return None


@_rule("The CPU rejects a call that the spec says is valid.", "invalid")
def _cpu_rejects_it(experiment: Experiment) -> Outcome | None:
    case, error = experiment.case, _cpu_error(experiment)
    if error is None or case.refusals.required:
        return None
    only_tensors = all(operand.kind.is_tensor for operand in case.operands)
    if not case.refusals.cpu or (error.is_about_the_signature and only_tensors):
        return unjudged(Reason.CPU_REJECTS, str(error))
    return None


@_rule("The spec says that the op has a gradient, and its plain call has none.", "invalid")
def _no_gradient(experiment: Experiment) -> Outcome | None:
    case, expected = experiment.case, experiment.expected
    if checks.named(case.check).derivatives != 1 or not isinstance(expected, Observation):
        return None
    return unjudged(Reason.NO_GRADIENT) if not expected.has_gradient and case.is_plain else None


# The device raises.


@_rule("The device runs out of memory, and the case could need that much.", "not-run")
def _device_out_of_memory(experiment: Experiment) -> Outcome | None:
    error, expected = _device_error(experiment), experiment.expected
    if error is None or error.category is not Category.MEMORY:
        return None
    results = expected.bytes if isinstance(expected, Observation) else 0
    need = memory.greatest_need(experiment.case, results)
    is_plausible = error.requested_bytes <= max(need, memory.ALWAYS_AT_HAND)
    if is_plausible and experiment.could_run_out_of_memory(need):
        return unjudged(
            Reason.OUT_OF_MEMORY, "" if experiment.case.refusals.watched else str(error)
        )
    return None


@_rule("The spec lacks the dtype, and the device answers or raises without a breakdown.", "pass")
def _survives_an_unlisted_dtype(experiment: Experiment) -> Outcome | None:
    if not experiment.case.refusals.any_answer:
        return None
    actual = experiment.actual
    if isinstance(actual, Observation):
        return None if actual.damage else passed()
    return None if actual.category in errors.BREAKDOWNS else experiment.damage_fault() or passed()


@_rule("The device refuses what it may refuse, in words that are recognised.", "refused")
def _device_refuses(experiment: Experiment) -> Outcome | None:
    error = _device_error(experiment)
    if error and errors.may_refuse(experiment.case, error):
        return unjudged(Reason.DEVICE_REFUSES, str(error))
    return None


@_rule("The device alone refuses to write to elements that share their memory.", "refused")
def _device_refuses_an_overlap(experiment: Experiment) -> Outcome | None:
    case, error = experiment.case, _device_error(experiment)
    if error and error.is_about(Topic.OVERLAP) and case.writes_twice and not _cpu_error(experiment):
        return unjudged(Reason.DEVICE_REFUSES, str(error))
    return None


@_rule(
    "Both refuse a call that the spec does not promise; the device in the CPU's words, "
    "or in ones that are recognised.",
    "refused",
)
def _both_refuse(experiment: Experiment) -> Outcome | None:
    case, error, on_cpu = experiment.case, _device_error(experiment), _cpu_error(experiment)
    if error is None or on_cpu is None:
        return None
    if case.refusals.required:
        lacks_the_op = case.refusals.cpu_decides and error.category is Category.UNSUPPORTED
        return unjudged(Reason.BOTH_REFUSE, str(error)) if lacks_the_op else None
    if errors.refuses_as_the_cpu_does(case, error, on_cpu):
        return unjudged(Reason.BOTH_REFUSE, str(error))
    return None


# Only the CPU raises, at a call that the spec does not promise.


def _only_accepted_by_the_device(experiment: Experiment) -> Observation | None:
    refusals, actual = experiment.case.refusals, experiment.actual
    if refusals.required or refusals.watched or not _cpu_error(experiment):
        return None
    return actual if isinstance(actual, Observation) else None


@_rule("The device alone accepts such a call, and agrees with the referee.", "pass")
def _agrees_with_the_referee(experiment: Experiment) -> Outcome | None:
    case, actual = experiment.case, _only_accepted_by_the_device(experiment)
    if actual is None or actual.damage:
        return None
    if case.comparison.rule in ("random", "metadata"):
        return passed()
    outcome = passed()
    for output, got in values.comparable(case, actual).items():
        if not isinstance(got, Tensor):
            continue
        truth = experiment.referee.tensor(output, got.shape)
        if truth is None or (is_inexact(truth) and not is_inexact(got)):
            return None
        allowance = values.mixed_allowance(case, output, actual)
        found = values.compare_one(output, got, truth.to(got.dtype), experiment.referee, allowance)
        if found.status is Status.FAIL:
            return None
        if found.status is Status.INCONCLUSIVE:
            outcome = found
    return outcome


@_rule("The device alone accepts a mix of dtypes, and there is no referee for it.", "inconclusive")
def _nothing_to_judge_by(experiment: Experiment) -> Outcome | None:
    case, actual = experiment.case, _only_accepted_by_the_device(experiment)
    if actual is None or actual.damage:
        return None
    if checks.named(case.check).changes_dtypes:
        return unjudged(Reason.NO_REFERENCE)
    floats = {operand.dtype for operand in case.operands if dtypes.is_float(operand.dtype)}
    first = next(iter(values.comparable(case, actual)), None)
    if len(floats) > 1 and first and experiment.referee.value(first) is None:
        return unjudged(Reason.NO_REFERENCE)
    return None


@_rule("The device alone accepts such a call, since the CPU lacks the kernel.", "absent")
def _cpu_lacks_the_dtype(experiment: Experiment) -> Outcome | None:
    error, actual = _cpu_error(experiment), experiment.actual
    accepted = isinstance(actual, Observation) and not actual.damage
    if error and error.category is Category.UNSUPPORTED and accepted:
        return unjudged(Reason.CPU_LACKS, str(error))
    return None


# The two answers are compared.


@_rule("They agree, and go on agreeing if the check calls again.", "pass")
def _they_agree(experiment: Experiment) -> Outcome | None:
    comparison = experiment.comparison
    if comparison.status is not Status.PASS:
        return None
    return comparison if _device_error(experiment) else experiment.follow_up() or comparison


@_rule("The bound would admit all zeros, or the CPU is as far from the referee.", "inconclusive")
def _the_bound_cannot_tell(experiment: Experiment) -> Outcome | None:
    comparison = experiment.comparison
    return comparison if comparison.status is Status.INCONCLUSIVE else None


@_rule("They agree once subnormal operands and results count as zeros, as on MPS.", "pass")
def _subnormals_are_flushed(experiment: Experiment) -> Outcome | None:
    return _unless_it_fails(_with_flushed_inputs(experiment, reach=1))


@_rule("They agree once the CPU flushes its subnormal intermediates too.", "pass")
def _intermediates_are_flushed(experiment: Experiment) -> Outcome | None:
    if not _wrong_numbers(experiment) or experiment.case.comparison.rule == "exact":
        return None
    inputs_flushed = _with_flushed_inputs(experiment, reach=1) or experiment
    if outcome := _unless_it_fails(inputs_flushed.with_flushed_arithmetic()):
        return outcome
    # The CPU may halve an operand in float64, where it stays a normal number.
    return _unless_it_fails(_with_flushed_inputs(experiment, reach=2))


def _with_flushed_inputs(experiment: Experiment, reach: int) -> Experiment | None:
    if not _wrong_numbers(experiment):
        return None
    actual, plain = experiment.actual, experiment.expected
    assert isinstance(actual, Observation) and isinstance(plain, Observation)
    other = experiment.with_flushed_inputs(reach)
    if other is None or not isinstance(other.expected, Observation):
        return None
    other.actual = flushing.read_as(actual, other.expected, plain)
    return other


def _unless_it_fails(experiment: Experiment | None) -> Outcome | None:
    if experiment and experiment.comparison.status is not Status.FAIL:
        return experiment.comparison
    return None


@_rule("A gradient differs, after the device chose another valid result.", "inconclusive")
def _chose_otherwise(experiment: Experiment) -> Outcome | None:
    case, actual, expected = experiment.case, experiment.actual, experiment.expected
    in_gradient = _wrong_numbers(experiment) and experiment.comparison.known.role is Role.GRADIENT
    if not in_gradient or not case.comparison.property:
        return None
    assert isinstance(actual, Observation) and isinstance(expected, Observation)
    return unjudged(Reason.OTHER_CHOICE) if values.chose_otherwise(case, actual, expected) else None


@_rule("Values differ in a call whose result torch leaves undefined.", "inconclusive")
def _undefined(experiment: Experiment) -> Outcome | None:
    why = experiment.undefined() if _wrong_numbers(experiment) else None
    return replace(unjudged(Reason.UNDEFINED), detail=why) if why else None


@_rule("The CPU, given the same layouts, has the same failure.", "reference-failed")
def cpu_fails_alike(experiment: Experiment) -> Outcome | None:
    if not fail_alike(experiment):
        return None
    fault = experiment.comparison
    outcome = unjudged(Reason.CPU_FAILS_ALIKE, fault.detail, fault.evidence)
    return replace(outcome, share=fault.share)


@_rule("Otherwise.", "fail")
def _the_device_is_wrong(experiment: Experiment) -> Outcome:
    return experiment.comparison
