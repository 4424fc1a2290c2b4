"""Changes a failed case along one axis at a time, and records where it still fails."""

from collections.abc import Iterator
from typing import NamedTuple

from harness.model import dtypes, layout
from harness.model.case import GENERAL_RECIPES
from harness.model.ids import CaseId
from harness.model.status import Status
from harness.plan import operands
from harness.plan.labels import defaults, size_label
from harness.spec.types import Spec
from harness.triage.cases import arguments_of
from harness.triage.finding import Sweep
from harness.triage.shrink import lengths_of, resized
from harness.triage.symptom import Symptom, symptom_of
from harness.triage.traits import LARGE
from harness.triage.trials import Trials

RESTARTS = 7  # that the experiments on one finding may cost; the run's own outcomes are free
_PER_AXIS = 2
_SILENT_DEFAULTS = {"gradient": "random", "out.layout": "contiguous"}
NONE = "none"  # the label of an axis that a case does not have


class Boundary(NamedTuple):
    axis: str
    dim: int
    length: int  # the least that fails; one less passes
    alone: bool  # whether one more passes too


class Prober:
    def __init__(self, trials: Trials, spec: Spec, case_id: CaseId, symptom: Symptom) -> None:
        self.trials, self.spec, self.id, self.symptom = trials, spec, case_id, symptom
        self._spent = trials.restarts + RESTARTS

    def at(self, axis: str, label: str) -> CaseId:
        return self.trials.cases.edited(
            self.id,
            {axis: None if label == NONE and axis not in arguments_of(self.spec) else label},
        )

    def label(self, axis: str) -> str:
        own = {"dtype": self.id.dtype, "check": self.id.check}
        return (_SILENT_DEFAULTS | defaults(self.spec) | dict(self.id.point) | own).get(axis, NONE)

    def boundaries(self) -> Iterator[Boundary]:
        for axis, shape in lengths_of(self.spec, self.id).items():
            for dim, length in enumerate(shape):
                if (
                    length >= LARGE
                    and self._fails(self.at(axis, resized(shape, dim, length - 1))) is False
                ):
                    above = self._fails(self.at(axis, resized(shape, dim, length + 1)))
                    yield Boundary(axis, dim, length, above is False)

    def experiments(self, needed: list[str]) -> Iterator[Sweep]:
        """The axes that the failure is known to need come first, since the allowance may not reach the rest."""
        others = [name for name, choices in arguments_of(self.spec).items() if len(choices) > 1]
        others += ["module_mode"] * (self.spec.init is not None)
        others += ["gradient"] * (self.id.check == "backward")
        costly = self.trials.is_costly(self.id.op, self.symptom)
        for axis in dict.fromkeys([*needed, "dtype", "check", *others, *self.spec.sizes]):
            share = (
                _PER_AXIS
                if axis in (*needed, "dtype")
                else 0
                if costly and axis in self.spec.sizes
                else 1
            )
            experiment, spent = Sweep(axis, [self.label(axis)], []), self.trials.restarts + share
            for label in dict.fromkeys(self._labels(axis)):
                if label != experiment.fails[0]:
                    fails = self._fails(
                        self.at(axis, label), run=not costly or self.trials.restarts < spent
                    )
                    if fails is not None:
                        (experiment.fails if fails else experiment.passes).append(label)
            if axis in needed and not experiment.passes:
                continue
            if len(experiment.fails) + len(experiment.passes) > 1:
                yield experiment

    def others_with(self, axis: str) -> list[str]:
        """The other operands that make the case fail if they take this operand's step instead."""
        name, _, suffix = axis.rpartition(".")
        case = self.trials.cases.find(self.id)
        names = [each.name for each in case.operands] if case else []
        free = [each for each in names if name in names and f"{each}.{suffix}" not in self.id.point]
        moved = {
            each: self.trials.cases.edited(
                self.id, {axis: None, f"{each}.{suffix}": self.label(axis)}
            )
            for each in free
        }
        return [each for each, case_id in moved.items() if self._fails(case_id)]

    def _fails(self, case_id: CaseId, run: bool = True) -> bool | None:
        """None where the case does not exist, was not tried, or ended in some other way."""
        outcome = self.trials.outcome(case_id, run=run and self.trials.restarts < self._spent)
        if outcome is None or (
            outcome.status is not Status.PASS and symptom_of(outcome) != self.symptom
        ):
            return None
        return outcome.status is not Status.PASS

    def _labels(self, axis: str) -> list[str]:
        spec, suffix = self.spec, axis.rpartition(".")[2]
        default = (_SILENT_DEFAULTS | defaults(spec)).get(axis, NONE)
        if axis == "dtype":  # one of each class first
            return sorted(
                spec.dtypes, key=lambda name: name not in ("float32", "float16", "int64", "bool")
            )
        if axis == "check":
            return ["inplace", "out"] if self.id.check == "forward" else ["forward"]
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
        return [default, *by_suffix.get(suffix, ())]
