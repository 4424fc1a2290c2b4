"""Makes a reduced case as small and as plain as it can be while its failure stays the same."""

import math
from collections.abc import Callable, Mapping

from harness.model import dtypes
from harness.model.ids import CaseId, axis_of, parse_shape, shape_label
from harness.model.kinds import Kind
from harness.model.layout import Shape, dense
from harness.plan.labels import defaults
from harness.spec.arguments import label_of
from harness.spec.types import Dims, Spec
from harness.triage.cases import arguments_of
from harness.triage.symptom import Symptom
from harness.triage.traits import LARGE
from harness.triage.trials import Trials

SMALL = 16  # elements. Where each trial costs a new child, tensors of this size are small enough
_PASSES = 3


def shrunk(trials: Trials, case_id: CaseId, symptom: Symptom) -> CaseId:
    spec = trials.cases.spec(case_id)
    return _Shrinker(trials, spec, case_id, symptom).run() if spec else case_id


def lengths_of(spec: Spec, case_id: CaseId) -> dict[str, Shape]:
    """Each size, and each argument that is a large whole number."""
    labels = defaults(spec) | dict(case_id.point)
    numbers = [
        name
        for name in arguments_of(spec)
        if labels.get(name, "").isdigit() and int(labels[name]) >= LARGE
    ]
    return {name: parse_shape(labels[name]) or () for name in (*spec.sizes, *numbers)}


def resized(shape: Shape, dim: int, length: int) -> str:
    return shape_label((*shape[:dim], length, *shape[dim + 1 :]))


def least(fails: Callable[[int], bool], low: int, high: int) -> int:
    """The least length above `low` that fails, given that `high` does.

    Powers of two come first, from below, and then the neighbours of what is left: kernels switch paths there, and so
    few of the trials fail, which matters when each failure is a crash.
    """
    for length in (2**exponent for exponent in range(high.bit_length())):
        if low < length < high:
            low, high = (low, length) if fails(length) else (length, high)
    guesses = iter((-1, 1, -1))
    while high - low > 1:
        length = {-1: high - 1, 1: low + 1, 0: (low + high) // 2}[next(guesses, 0)]
        low, high = (low, length) if fails(length) else (length, high)
    return high


class _Shrinker:
    def __init__(self, trials: Trials, spec: Spec, case_id: CaseId, symptom: Symptom) -> None:
        self.trials, self.spec, self.id, self.symptom = trials, spec, case_id, symptom
        self.needed = trials.cases.steps(case_id)
        self.costly = trials.is_costly(case_id.op, symptom)
        first = trials.outcome(case_id)
        self.faint = first is not None and first.kind is Kind.IMPRECISE

    def run(self) -> CaseId:
        self._plainer_layouts()
        if not self.costly:
            self._fewer_arguments()
        self._all_at_once()
        for _ in range(_PASSES):
            before = self.id
            for name in sorted(self._lengths(), key=lambda name: -math.prod(self._lengths()[name])):
                self._one_size(name)
            if self.id == before:
                break
        if not self.costly:
            self._smaller_lists()
        self._plainer_values()
        return self.id

    def _take(self, changes: Mapping[str, str | None]) -> bool:
        """Moves on to the edited case if it fails in the same way, and for the same reason."""
        trials = self.trials
        edited = trials.cases.edited(self.id, changes)
        if edited == self.id or not trials.fails(edited, self.symptom):
            return False
        outcome = trials.outcome(edited)
        if outcome and outcome.kind is Kind.IMPRECISE and not self.faint:
            return False
        # If it fails without its trigger too, it has slipped into another bug. A message would have shown that.
        control = trials.cases.edited(edited, dict.fromkeys(self.needed))
        if not self.symptom.message and control != edited and trials.fails(control, self.symptom):
            return False
        self.id = edited
        return True

    def _lengths(self) -> dict[str, Shape]:
        return lengths_of(self.spec, self.id)

    def _is_small(self) -> bool:
        case = self.trials.cases.find(self.id)
        spans = (
            (max(each.numel, each.layout.span(each.shape)) for each in case.operands)
            if case
            else ()
        )
        return (
            max((*spans, *(max(shape, default=0) for shape in self._lengths().values())), default=0)
            <= SMALL
        )

    def _plainer_layouts(self) -> None:
        case = self.trials.cases.find(self.id)
        for operand in case.operands if case else ():
            laid, axis = operand.layout, f"{operand.name}.layout"
            strided = laid.strides != dense(operand.shape) and not self.costly
            wanted = ["offset"] * bool(laid.offset) + ["transposed", "stepped"] * strided
            for label in wanted if axis in self.needed and not operand.same_as else ():
                if label == laid.name or self._take({axis: label}):
                    break

    def _fewer_arguments(self) -> None:
        """Left out where they can be, and else the least count that the spec lists; and a gradient from `.sum()`."""
        for axis, choices in arguments_of(self.spec).items():
            first, usual = next(iter(choices.items()))
            counts = [
                each
                for each in choices
                if each.isdigit() and first.isdigit() and 0 < int(each) < int(first)
            ]
            labels = ["default", "null", *sorted(counts * (not isinstance(usual, Dims)), key=int)]
            for label in labels if axis not in self.needed else ():
                if label in choices and self._take({axis: label}):
                    break
        if self.id.check == "backward" and self.needed and "gradient" not in self.needed:
            self._take({"gradient": "sum"})

    def _all_at_once(self) -> None:
        """Every length that is not large, to 1 or else to 2."""
        for most in (1, 2):
            shapes = {
                name: tuple(
                    length if length >= LARGE and name in self.needed else min(length, most)
                    for length in shape
                )
                for name, shape in self._lengths().items()
                if name in self.spec.sizes
            }
            kept = {
                name: shape
                for name, shape in shapes.items()
                if name not in self.needed or len(shape) > 1
            }
            if any(
                self._take({name: shape_label(each) for name, each in some.items()})
                for some in (shapes, kept)
            ):
                return

    def _one_size(self, name: str) -> None:
        is_shape = name in self.spec.sizes and self.spec.sizes[name].is_shape
        for dim in range(len(self._lengths().get(name, ())))[::-1]:
            if self.costly and self._is_small():
                return
            shape = self._lengths().get(name, ())
            if (
                is_shape
                and len(shape) > 1
                and self._take({name: shape_label(shape[:dim] + shape[dim + 1 :])})
            ):
                continue
            if dim < len(shape) and shape[dim] > 1:
                least(lambda n, s=shape, d=dim: self._take({name: resized(s, d, n)}), 0, shape[dim])  # type: ignore[misc]

    def _smaller_lists(self) -> None:
        """Paddings, repeats and the like make a large result of a small input."""
        case = self.trials.cases.find(self.id)
        for name, value in case.call.arguments if case else ():
            if (
                isinstance(value, tuple)
                and all(type(item) is int for item in value)
                and max(value, default=0) > 2
            ):
                for i in range(len(value)):
                    smaller = (
                        (*value[:i], item, *value[i + 1 :]) for item in range(min(value[i], 3))
                    )
                    value = next(
                        (each for each in smaller if self._take({axis_of(name): label_of(each)})),
                        value,
                    )

    def _plainer_values(self) -> None:
        """Halves and whole numbers read best; where the values cannot matter, ones."""
        case = self.trials.cases.find(self.id)
        if case is None or case.comparison.property or (self.costly and self._is_small()):
            return
        silent = self.symptom.kind.is_silent
        if silent and not self._is_small():
            return
        axes = [
            f"{each.name}.values"
            for each in case.operands
            if each.values.recipe == "ordinary"
            and dtypes.has_gradient(each.dtype)
            and not each.same_as
        ]
        if not self._take(dict.fromkeys(axes, "ties" if silent else "ones")) and not self.costly:
            for axis in axes:
                self._take({axis: "ties" if silent else "ones"})
