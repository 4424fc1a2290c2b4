"""Whether the CPU has the device's very failure, and not just one of its kind."""

from harness.execution.observation import Observation
from harness.judge import values
from harness.judge.experiment import Experiment
from harness.judge.referee import NO_REFEREE
from harness.model.evidence import Aspect
from harness.model.kinds import Kind
from harness.model.messages import Raised
from harness.model.outcome import Outcome
from harness.model.status import Status


def fail_alike(experiment: Experiment) -> bool:
    on_cpu = experiment.with_the_cpu_as_device()
    if on_cpu is None:
        return False
    if on_cpu.comparison.status is not Status.FAIL:
        return _passed_by_luck(experiment)
    if _place(on_cpu.comparison) != _place(experiment.comparison):
        return False
    got, own = experiment.actual, on_cpu.actual
    if isinstance(got, Raised) and isinstance(own, Raised):
        return got.is_like(own)
    if isinstance(got, Raised) or isinstance(own, Raised):
        return False
    if experiment.comparison.known.aspect is not Aspect.VALUES:
        return _particulars(on_cpu.comparison) == _particulars(experiment.comparison)
    return _same_values(experiment, got, own) or _reads_stray_memory(experiment, own)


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


def _passed_by_luck(experiment: Experiment) -> bool:
    """The memory that the CPU reads past an expanded operand may happen to hold what is right."""
    if not any(each.layout.overlaps(each.shape) for each in experiment.case.operands):
        return False
    again = experiment.with_the_cpu_as_device(padded=True)
    if again is None or again.comparison.status is not Status.FAIL:
        return False
    return _place(again.comparison) == _place(experiment.comparison)


def _reads_stray_memory(experiment: Experiment, own: Observation) -> bool:
    """If so, the CPU's garbage changes with its surroundings, and no device could match it."""
    again = experiment.with_the_cpu_as_device(padded=True)
    second = again.actual if again else None
    return isinstance(second, Observation) and not values.all_identical(second, own)
