"""Whether the CPU has the device's very failure, and not just one of its kind."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

from harness.execution.observation import Observation
from harness.execution.soiling import FINITE, NAN, Soil
from harness.judge import values
from harness.judge.experiment import Experiment
from harness.judge.referee import NO_REFEREE
from harness.model.evidence import Aspect
from harness.model.kinds import Kind
from harness.model.messages import Raised
from harness.model.outcome import Outcome
from harness.model.status import Status

_Soiled = Callable[[Soil], Experiment | None]  # the call on the CPU, made once for each soil


def fail_alike(experiment: Experiment) -> bool:
    on_cpu = experiment.with_the_cpu_as_device()
    if on_cpu is None:
        return False
    fault = experiment.comparison
    soiled = cache(experiment.with_the_cpu_as_device)
    return (
        _has_the_same_failure(experiment, on_cpu)
        or _reads_stray_memory(fault, on_cpu, soiled)
        or _spreads_a_stray_nan(fault, soiled, packs=False)
        or _spreads_a_stray_nan(fault, soiled, packs=True)
    )


def _has_the_same_failure(experiment: Experiment, on_cpu: Experiment) -> bool:
    if on_cpu.comparison.status is not Status.FAIL:
        return False
    if _place(on_cpu.comparison) != _place(experiment.comparison):
        return False
    got, own = experiment.actual, on_cpu.actual
    if isinstance(got, Raised) and isinstance(own, Raised):
        return got.is_like(own)
    if isinstance(got, Raised) or isinstance(own, Raised):
        return False
    if experiment.comparison.known.aspect is not Aspect.VALUES:
        return _particulars(on_cpu.comparison) == _particulars(experiment.comparison)
    return _same_values(experiment, got, own)


def _place(fault: Outcome) -> tuple[object, ...]:
    return fault.known.aspect, fault.known.result


def _particulars(fault: Outcome) -> tuple[object, ...]:
    return fault.kind, fault.known.got, fault.known.wrong


def _same_values(experiment: Experiment, got: Observation, own: Observation) -> bool:
    """Without a referee the bound is too tight, so beside a gross error a near miss is alike."""
    found = values.compare(experiment.case, got, own, NO_REFEREE)
    if found.kind is Kind.IMPRECISE:
        return experiment.comparison.kind is not Kind.IMPRECISE
    return found.status is not Status.FAIL


def _reads_stray_memory(fault: Outcome, on_cpu: Experiment, soiled: _Soiled) -> bool:
    """If so, the CPU's garbage changes with its surroundings, and no device could match it.

    Left to chance, that memory may hold what is right, or what spoils another output first.
    """
    if not _has_wrong_numbers(fault):
        return False
    trials = [on_cpu]
    for soil in (FINITE, NAN):
        trials.append(soiled(soil) or on_cpu)
        if not any(_has_wrong_numbers(trial.comparison) for trial in trials):
            return False
    changing = _outputs_that_change(trials)
    fails_there = any(_place(trial.comparison) == _place(fault) for trial in trials)
    return fault.known.result in changing or (fails_there and bool(changing))


def _spreads_a_stray_nan(fault: Outcome, soiled: _Soiled, packs: bool) -> bool:
    """A stray number that a kernel multiplies by zero shows only if it is a NaN.

    No soil lies behind a kernel's own copy of a strided operand. With `packs` it needs no copy.
    """
    if fault.kind is not Kind.WRONG_NONFINITE:
        return False
    spoiled = soiled(NAN._replace(packs=packs))
    if spoiled is None or spoiled.comparison.kind is not Kind.WRONG_NONFINITE:
        return False
    clean = soiled(FINITE._replace(packs=packs))
    return clean is not None and fault.known.result in _outputs_that_change([clean, spoiled])


def _has_wrong_numbers(outcome: Outcome) -> bool:
    is_of_numbers = outcome.known.aspect in (Aspect.VALUES, Aspect.ZERO_SIGN)
    return outcome.status is Status.FAIL and is_of_numbers


def _outputs_that_change(trials: list[Experiment]) -> set[str]:
    seen = [
        values.comparable(trial.case, trial.actual)
        for trial in trials
        if isinstance(trial.actual, Observation)
    ]
    return {
        output.name
        for one, other in pairwise(seen)
        for output in one
        if not values.identical(one[output], other.get(output))
    }
