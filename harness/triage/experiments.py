"""Changes a failed case along one axis at a time, and records where it still fails."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from harness import checks
from harness.checks.backward import Backward
from harness.checks.forward import Forward
from harness.model import dtypes, layout
from harness.model.case import GENERAL_RECIPES, Case
from harness.model.ids import CaseId
from harness.model.status import Status
from harness.plan import operands
from harness.plan.labels import defaults, size_label
from harness.spec.types import Spec
from harness.triage.cases import arguments_of
from harness.triage.finding import AxisResult
from harness.triage.shrink import lengths_of, resized
from harness.triage.symptom import Symptom, symptom_of
from harness.triage.traits import LARGE
from harness.triage.trials import Trials

RESTARTS = 7  # that the experiments on one finding may cost; the run's own outcomes are free
_RESTARTS_PER_AXIS = 2
_ONE_OF_EACH_CLASS = ("float32", "float16", "int64", "bool")
_SILENT_DEFAULTS = {"gradient": "random", "out.layout": "contiguous"}
NONE = "none"  # the label of an axis that a case does not have


class Boundary(NamedTuple):
    axis: str
    dim: int
    length: int  # the least that fails; one less passes
    alone: bool  # whether one more passes too


class Prober:
    def __init__(self, trials: Trials, spec: Spec, case_id: CaseId, symptom: Symptom) -> None:
        self.trials = trials
        self.spec = spec
        self.id = case_id
        self.symptom = symptom
        self._restart_limit = trials.restarts + RESTARTS

    def at(self, axis: str, label: str) -> CaseId:
        is_absent = label == NONE and axis not in arguments_of(self.spec)
        return self.trials.cases.edited(self.id, {axis: None if is_absent else label})

    def case_at(self, axis: str, label: str) -> Case:
        return self.trials.cases.named(str(self.at(axis, label)))

    def label(self, axis: str) -> str:
        own = {**self.id.point, "dtype": self.id.dtype, "check": self.id.check}
        return own.get(axis, self._default(axis))

    def boundaries(self) -> Iterator[Boundary]:
        for axis, shape in lengths_of(self.spec, self.id).items():
            for dim, length in enumerate(shape):
                if length >= LARGE and self._passes_at(axis, resized(shape, dim, length - 1)):
                    alone = self._passes_at(axis, resized(shape, dim, length + 1))
                    yield Boundary(axis, dim, length, alone)

    def experiments(self, needed: list[str]) -> Iterator[AxisResult]:
        """The axes that the failure needs come first, since the restarts may not last."""
        is_costly = self.trials.is_costly(self.id.op, self.symptom)
        for axis in dict.fromkeys([*needed, *self._usual_axes()]):
            result = self._along(axis, self._restarts_for(axis, needed) if is_costly else math.inf)
            if axis in needed and not result.passes:
                continue
            if len(result.fails) + len(result.passes) > 1:
                yield result

    def others_with(self, axis: str) -> list[str]:
        """The other operands that make the case fail if they take this operand's step instead."""
        name, _, suffix = axis.rpartition(".")
        case = self.trials.cases.find(self.id)
        names = [each.name for each in case.operands] if case else []
        if name not in names:
            return []
        found = []
        for other in names:
            other_axis = f"{other}.{suffix}"
            if other_axis in self.id.point:
                continue
            moved = self.trials.cases.edited(self.id, {axis: None, other_axis: self.label(axis)})
            if self._fails(moved):
                found.append(other)
        return found

    def _usual_axes(self) -> Iterator[str]:
        yield "dtype"
        yield "check"
        yield from (axis for axis, choices in arguments_of(self.spec).items() if len(choices) > 1)
        if self.spec.init is not None:
            yield "module_mode"
        if self.id.check == Backward.name:
            yield "gradient"
        yield from self.spec.sizes

    def _restarts_for(self, axis: str, needed: list[str]) -> int:
        if axis in needed or axis == "dtype":
            return _RESTARTS_PER_AXIS
        return 0 if axis in self.spec.sizes else 1

    def _along(self, axis: str, restarts: float) -> AxisResult:
        """Once the `restarts` are spent, only outcomes that are known already count."""
        own = self.label(axis)
        result = AxisResult(axis, fails=[own], passes=[])
        limit = self.trials.restarts + restarts
        for label in dict.fromkeys(self._labels(axis)):
            if label == own:
                continue
            fails = self._fails(self.at(axis, label), run=self.trials.restarts < limit)
            if fails:
                result.fails.append(label)
            elif fails is False:
                result.passes.append(label)
        return result

    def _passes_at(self, axis: str, label: str) -> bool:
        return self._fails(self.at(axis, label)) is False

    def _fails(self, case_id: CaseId, run: bool = True) -> bool | None:
        """None where the case does not exist, was not tried, or ended in some other way."""
        may_run = run and self.trials.restarts < self._restart_limit
        outcome = self.trials.outcome(case_id, run=may_run)
        if outcome is None:
            return None
        if outcome.status is Status.PASS:
            return False
        return True if symptom_of(outcome) == self.symptom else None

    def _default(self, axis: str) -> str:
        return (_SILENT_DEFAULTS | defaults(self.spec)).get(axis, NONE)

    def _labels(self, axis: str) -> list[str]:
        spec = self.spec
        if axis == "dtype":
            return sorted(spec.dtypes, key=lambda name: name not in _ONE_OF_EACH_CLASS)
        if axis == "check":
            other_forms = [check.name for check in checks.ALL if check.form]
            return other_forms if self.id.check == Forward.name else [Forward.name]
        if axis in spec.sizes:
            return [size_label(each) for each in spec.sizes[axis].choices]
        if axis in arguments_of(spec):
            return list(arguments_of(spec)[axis])
        by_suffix = {
            "layout": layout.LAYOUTS,
            "gradient": ("sum", *layout.LAYOUTS[1:]),
            "values": GENERAL_RECIPES,
            "dtype": dtypes.GROUPS["all"],
            "shape": operands.SHAPE_LABELS,
            "form": spec.forms,
            "grad_mode": ("no_grad", "inference"),
            "module_mode": ("eval",),
            "wrt": (*spec.args, "parameters"),
        }
        suffix = axis.rpartition(".")[2]
        return [self._default(axis), *by_suffix.get(suffix, ())]
