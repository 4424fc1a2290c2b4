"""A spec's case as an experiment."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from harness import checks
from harness.checks.rare import outside
from harness.execution.device import Device
from harness.execution.execution import CPU_WITH_LAYOUTS, Convert, Draws, Execution, Side
from harness.execution.observation import Answer, NotComparable, Observation
from harness.execution.soiling import Soil
from harness.execution.targets import Absent, BadTarget
from harness.judge import elements, errors, flushing, metadata, statistics, values
from harness.judge.blame import cpu_fails_alike, judge
from harness.judge.experiment import Experiment
from harness.judge.referee import coarsest_eps, nudged, nudging_each_step, nudging_what_is_saved
from harness.judge.references import CpuAnswers, References
from harness.model import memory
from harness.model.case import Case, Operand
from harness.model.evidence import Aspect, Evidence, Output, Role
from harness.model.kinds import Kind
from harness.model.messages import Raised
from harness.model.outcome import Outcome, failure, passed, unjudged
from harness.model.status import Reason, Status
from harness.model.wire import Phase
from harness.tensors.fetch import fetch
from harness.tensors.numbers import flushed, is_inexact, widened
from harness.tensors.placed import Placed


def run_case(
    case: Case,
    device: Device,
    may_blame_the_cpu: bool = True,
    references: References | None = None,
) -> Outcome:
    device.link.begin_case()
    outcome = _outcome(SpecExperiment(case, device, may_blame_the_cpu, references))
    if outcome.status is Status.FAIL and device.link.stops_queueing():
        return _outcome(SpecExperiment(case, device, may_blame_the_cpu, references))
    return outcome


def _outcome(experiment: "SpecExperiment") -> Outcome:
    case, device = experiment.case, experiment.device
    try:
        if case.earlier:  # only for what it leaves behind: it is judged as a case of its own
            SpecExperiment(case.earlier, device).observe(Side.on(device))
        with experiment.check.setting():
            outcome = judge(experiment)
    except Absent as error:
        return unjudged(Reason.NOT_IN_TORCH, str(error))
    except BadTarget as error:
        return unjudged(Reason.BAD_CALLABLE, str(error))
    except NotComparable as error:
        return unjudged(Reason.NOT_COMPARABLE, str(error))
    release = case.refusals.written_for
    if outcome.status is Status.INVALID and release and not _is_torch(release):
        return unjudged(Reason.OTHER_TORCH, f"{release}, and here {outcome.detail}")
    return outcome


class SpecExperiment(Experiment):
    def __init__(
        self,
        case: Case,
        device: Device,
        may_blame_the_cpu: bool = True,
        references: References | None = None,
    ) -> None:
        super().__init__(case, device.type)
        self._answers = CpuAnswers(case, references)
        self._may_blame_the_cpu = may_blame_the_cpu
        self.device = device
        self.check = checks.named(case.check)
        self.tested = Side.on(device)
        self.reference = Side.reference(case)
        self.shapes: Observation | None = None  # the reference's first observation
        self._placed: list[Placed] = []  # the operands of a call that is to raise

    def observe(self, side: Side) -> Answer:
        try:
            execution = Execution(self.case, side, self.device, self.shapes)
            if side is self.tested and self.case.refusals.required:
                self._placed = list(execution.placed.values())
            return execution.observe()
        except (Absent, BadTarget, NotComparable):
            raise
        except Exception as error:
            return Raised.of(error)
        finally:
            self.device.enter(Phase.COMPARISON)

    def on_device(self) -> Answer:
        seen = self.observe(self.tested)
        if self.shapes is None and isinstance(seen, Observation):
            self.shapes = seen  # the CPU refused, and the referee must draw the same gradients
        return seen

    def on_cpu(self) -> Answer:
        seen = self._answers.observation("plain", partial(self.observe, self.reference))
        if self.shapes is None and isinstance(seen, Observation):
            self.shapes = seen
            if self.check.needs_shapes:
                return self._answers.observation("shaped", partial(self.observe, self.reference))
        return seen

    def converted(self, convert: Convert) -> Answer:
        """The reference, with each operand changed first."""
        return self.observe(replace(self.reference, convert=convert))

    def in_float64(self, nudge: int) -> Answer:
        if isinstance(self.expected, Raised):  # the shapes of the results are the device's
            return self._in_float64(nudge)
        return self._answers.observation(f"nudge {nudge}", partial(self._in_float64, nudge))

    def _in_float64(self, nudge: int) -> Answer:
        side = replace(
            self.reference,
            convert=partial(self._for_the_referee, nudge),
            wide=True,
            around_backward=nudging_each_step(self.case, nudge),
        )
        with _default_float64(), nudging_what_is_saved(self.case, nudge):
            return self.observe(side)

    def with_flushed_inputs(self, reach: int) -> Experiment | None:
        expected = self.expected
        if isinstance(expected, Raised) or not flushing.any_to_flush(expected.arguments, reach):
            return None
        other = self._variant()
        other.reference = replace(self.reference, convert=lambda _, tensor: flushed(tensor, reach))
        other.actual = self.actual
        return other

    def with_flushed_arithmetic(self) -> Experiment | None:
        plain = self.expected  # by now its operands are made, and so are not flushed themselves
        with flushing.on_the_cpu_too():
            seen = self.observe(self.reference)
        if not isinstance(seen, Observation) or not isinstance(plain, Observation):
            return None
        if seen.values.keys() != plain.values.keys() or values.all_identical(seen, plain):
            return None
        other = self._variant()
        other.actual, other.expected, other.referee = self.actual, seen, self.referee
        return other

    def with_the_cpu_as_device(self, soil: Soil | None = None) -> Experiment | None:
        if not self._may_blame_the_cpu or not _can_try_on_cpu(self.case, self.device):
            return None
        if soil and soil.packs and _is_packed(self.case):
            return None
        other = self._variant()
        other.tested, other.device_type = replace(CPU_WITH_LAYOUTS, soil=soil), "cpu"
        other.expected, other.referee = self.expected, self.referee
        return other

    def could_run_out_of_memory(self, need: int) -> bool:
        limit = self.device.memory_limit
        return need >= min(memory.ALWAYS_AT_HAND, limit // 2 if limit else memory.ALWAYS_AT_HAND)

    def undefined(self) -> str | None:
        return self.check.undefined(self)

    def has_finite_reference(self) -> bool:
        tensors = () if isinstance(self.expected, Raised) else self.expected.tensors().values()
        return all(each.isfinite().all() for each in tensors if is_inexact(each))

    def damage_fault(self) -> Outcome | None:
        guarded = [(each, each.buffer) for each in self._placed if each.buffer is not None]
        try:
            found = [placed.damage(fetch(buffer), written=True) for placed, buffer in guarded]
        except Exception:  # after a kernel's assertion, a device may copy nothing more
            return None
        return metadata.damage_fault(Observation(damage=next(filter(None, found), None)))

    def reference_for(self, actual: Observation, expected: Observation) -> Observation:
        return self.check.reference(self, actual) or expected

    def alias_fault(self, actual: Observation, expected: Observation) -> Outcome | None:
        if self.check.changes_dtypes or not metadata.alias_fault(self.case, actual, expected):
            return None
        # Whether an op can return a view may depend on the layout.
        strided = self.observe(replace(self.reference, strided=True))
        wanted = strided if isinstance(strided, Observation) else expected
        return metadata.alias_fault(self.case, actual, wanted)

    def compare_values(self, actual: Observation, expected: Observation) -> Outcome:
        if self.case.comparison.rule == "random":
            return self._compare_draws()
        return super().compare_values(actual, expected)

    def follow_up(self) -> Outcome | None:
        case = self.case
        if self.check.aspect:
            return self._own_test()
        if case.comparison.rule in ("random", "metadata"):
            return None
        outcome = self.check.follow_up(self)
        if outcome is None and case.history == "repeat":
            outcome = self.second_call()
        on_cpu = self.device.type == "cpu"
        if outcome is None and on_cpu and case.comparison.rule != "exact" and case.is_plain:
            outcome = self._against_the_referee()
        return outcome

    def prepared(self) -> Execution:
        """The call on the device, with operands of its own, for a check to make as it likes."""
        return Execution(self.case, self.tested, self.device, self.shapes)

    def _own_test(self) -> Outcome | None:
        try:
            return self.check.follow_up(self)
        except Exception as error:
            return errors.only_the_device_raised(Raised.of(error))
        finally:
            self.device.enter(Phase.COMPARISON)

    def second_call(self, same_bits: bool = False) -> Outcome | None:
        """A failure of the same call, made once more."""
        again = self._variant()
        again.expected, again.referee = self.expected, self.referee
        outcome = again.comparison
        if outcome.status is Status.FAIL:
            outcome = cpu_fails_alike(again) or outcome
            outcome.own_evidence().second_call = True
            return replace(outcome, detail=f"in the second call: {outcome.detail}")
        first, second = self.actual, again.actual
        if same_bits and isinstance(first, Observation) and isinstance(second, Observation):
            for output, value in second.values.items():
                if not values.identical(value, first.values[output]):
                    return _wrong(
                        output, Aspect.REPEAT, f"differs between two calls {self.check.words}"
                    )
        return None

    def _variant(self) -> "SpecExperiment":
        other = SpecExperiment(self.case, self.device, self._may_blame_the_cpu)
        other.shapes = self.shapes
        return other

    def _for_the_referee(self, nudge: int, operand: Operand, tensor: Tensor) -> Tensor:
        if self.reference.convert:
            tensor = self.reference.convert(operand, tensor)
        if not is_inexact(tensor):
            return tensor
        wide = widened(tensor)
        # An exact op compares its input with a threshold as it is, with no rounding on the way.
        is_decisive = operand.values.marks and self.case.comparison.rule == "exact"
        is_a_label = operand.values.recipe == "signs"  # which an op may test with `== 1`
        if not nudge or not operand.kind.is_tensor or is_decisive or is_a_label:
            return wide
        eps = coarsest_eps([operand.dtype, self.case.autocast])
        made = operand.values
        moved = nudged(wide, eps, nudge, made.phase, made.seed, made.are_sorted)
        if not operand.values.bounds or wide.is_complex():
            return moved
        low, high = operand.values.bounds  # a nudge must not leave the op's domain
        return torch.where((wide >= low) & (wide <= high), moved.clamp(low, high), moved)

    def _against_the_referee(self) -> Outcome | None:
        """For the CPU as the device, whose plain call is the reference itself."""
        expected = self.expected
        assert isinstance(expected, Observation)
        for output, value in values.comparable(self.case, expected).items():
            if not isinstance(value, Tensor) or not is_inexact(value) or not value.numel():
                continue
            truth = self.referee.tensor(output, value.shape)
            if truth is None or not elements.is_far(widened(value), widened(truth)):
                continue
            allowance = values.allowance_for(self.case, output, expected)
            allowance = replace(allowance, has_reference=False)
            found = elements.compare(output, value, truth.to(value.dtype), self.referee, allowance)
            if found.kind is Kind.WRONG_VALUES:
                outcome = _wrong(output, Aspect.FLOAT64, "is far from the same call in float64")
                outcome.own_evidence().tolerance = found.known.tolerance
                return outcome
        return None

    def _compare_draws(self) -> Outcome:
        seed = self.case.call.seed
        try:
            drawn = self._draws(self.tested, seed, statistics.CALLS)
            on_cpu = partial(self._draws, self.reference, seed + 1, statistics.CALLS)
            expected = self._answers.draws(on_cpu)
            again = self._draws(self.tested, seed, 1)
        except Exception as error:
            return errors.only_the_device_raised(Raised.of(error))
        worst = passed()
        for output, rows in drawn.items():
            found = self._difference(output, rows, expected[output])
            if found.complaint:
                kind = Kind.WRONG_NONFINITE if found.drew_nan else Kind.WRONG_VALUES
                evidence = Evidence(
                    aspect=Aspect.DISTRIBUTION, result=output.name, role=output.role
                )
                return failure(kind, f"{output}: {found.complaint}", evidence, found.share)
            if output.role is not Role.GRADIENT and not values.identical(again[output][0], rows[0]):
                return _wrong(output, Aspect.REPEAT, "differs between two calls with one seed")
            worst = elements.least_favourable(worst, passed(found.share))
        return worst

    def _difference(self, output: Output, rows: Tensor, expected: Tensor) -> statistics.Difference:
        found = statistics.compare(rows, expected)
        if found.drew_nan or output.name != "result":
            return found
        comparison = self.case.comparison
        impossible = outside(rows, comparison.support, comparison.open_ends)
        return statistics.Difference(complaint=impossible) if impossible else found

    def _draws(self, side: Side, seed: int, calls: int) -> Draws:
        execution = Execution(self.case, side, self.device, self.shapes)
        if side.under_test:
            self.device.seed(seed)
        else:
            torch.default_generator.manual_seed(seed)
        drawn = execution.draws(calls)
        self.device.enter(Phase.COMPARISON)
        return drawn


def _can_try_on_cpu(case: Case, device: Device) -> bool:
    """A kernel that is given a reference may well not run on the CPU, unless it is torch's."""
    if device.type == "cpu" or checks.named(case.check).changes_dtypes:
        return False
    return not case.call.reference or case.call.target.startswith("torch.")


def _is_packed(case: Case) -> bool:
    return all(each.layout.name == "contiguous" for each in case.operands)


def _wrong(output: Output, aspect: Aspect, words: str) -> Outcome:
    evidence = Evidence(aspect=aspect, result=output.name, role=output.role)
    return failure(Kind.WRONG_VALUES, f"{output} {words}", evidence)


def _is_torch(release: str) -> bool:
    return str(torch.__version__).startswith(f"{release}.")


@contextlib.contextmanager
def _default_float64() -> Iterator[None]:
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(before)
