"""Makes a reduced case as small and as plain as it can be while its failure stays the same."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from harness.checks.backward import Backward
from harness.model import dtypes
from harness.model.case import Operand
from harness.model.ids import CaseId, axis_of, parse_shape, shape_label
from harness.model.kinds import Kind
from harness.model.layout import Shape, dense
from harness.plan.labels import defaults
from harness.spec.arguments import label_of
from harness.spec.types import Choices, Dims, Spec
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
    axes = list(spec.sizes)
    for axis in arguments_of(spec):
        label = labels.get(axis, "")
        if label.isdigit() and int(label) >= LARGE:
            axes.append(axis)
    return {axis: parse_shape(labels[axis]) or () for axis in axes}


def resized(shape: Shape, dim: int, length: int) -> str:
    return shape_label((*shape[:dim], length, *shape[dim + 1 :]))


def least(fails: Callable[[int], bool], low: int, high: int) -> int:
    """The least length above `low` that fails, given that `high` does.

    Powers of two come first, from below, and then the neighbours of what is left. Kernels switch
    paths there, and so few of the trials fail, which matters when each failure is a crash.
    """

    def guesses() -> Iterator[int]:
        """Each is made from the bounds as they then stand."""
        for exponent in range(high.bit_length()):
            yield 2**exponent
        yield high - 1
        yield low + 1
        yield high - 1
        while high - low > 1:
            yield (low + high) // 2

    for length in guesses():
        if not low < length < high:
            continue
        if fails(length):
            high = length
        else:
            low = length
    return high


class _Shrinker:
    def __init__(self, trials: Trials, spec: Spec, case_id: CaseId, symptom: Symptom) -> None:
        self.trials = trials
        self.spec = spec
        self.id = case_id
        self.symptom = symptom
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
        # If it fails without its trigger too, it has slipped into another bug. Where there is a
        # message, that would have shown it.
        control = trials.cases.edited(edited, dict.fromkeys(self.needed))
        if not self.symptom.message and control != edited and trials.fails(control, self.symptom):
            return False
        self.id = edited
        return True

    def _lengths(self) -> dict[str, Shape]:
        return lengths_of(self.spec, self.id)

    def _operands(self) -> list[Operand]:
        case = self.trials.cases.find(self.id)
        return list(case.operands) if case else []

    def _is_small(self) -> bool:
        sizes = [max(each.numel, each.layout.span(each.shape)) for each in self._operands()]
        for shape in self._lengths().values():
            sizes += shape
        return all(size <= SMALL for size in sizes)

    def _plainer_layouts(self) -> None:
        for operand in self._operands():
            axis = f"{operand.name}.layout"
            if axis not in self.needed or operand.same_as:
                continue
            labels = ["offset"] if operand.layout.offset else []
            if operand.layout.strides != dense(operand.shape) and not self.costly:
                labels += ["transposed", "stepped"]
            for label in labels:
                if label == operand.layout.name or self._take({axis: label}):
                    break

    def _fewer_arguments(self) -> None:
        """And the gradient of a `.sum()`, which needs no tensor."""
        for axis, choices in arguments_of(self.spec).items():
            if axis in self.needed:
                continue
            for label in _plainer_labels(choices):
                if self._take({axis: label}):
                    break
        if self.id.check == Backward.name and self.needed and "gradient" not in self.needed:
            self._take({"gradient": "sum"})

    def _all_at_once(self) -> None:
        """Every length that is not large, to 1 or else to 2."""
        shapes = {axis: shape for axis, shape in self._lengths().items() if axis in self.spec.sizes}
        needed_lengths = {axis for axis in shapes if axis in self.needed and len(shapes[axis]) <= 1}
        for most in (1, 2):
            every = {axis: self._capped(axis, shape, most) for axis, shape in shapes.items()}
            others = {axis: label for axis, label in every.items() if axis not in needed_lengths}
            if self._take(every) or self._take(others):
                return

    def _capped(self, axis: str, shape: Shape, most: int) -> str:
        lengths = []
        for length in shape:
            may_matter = length >= LARGE and axis in self.needed
            lengths.append(length if may_matter else min(length, most))
        return shape_label(tuple(lengths))

    def _one_size(self, name: str) -> None:
        """Drops each dimension, or else shortens it."""
        is_shape = name in self.spec.sizes and self.spec.sizes[name].is_shape
        rank = len(self._lengths().get(name, ()))
        for dim in reversed(range(rank)):
            if self.costly and self._is_small():
                return
            shape = self._lengths().get(name, ())
            without = shape_label(shape[:dim] + shape[dim + 1 :])
            if is_shape and len(shape) > 1 and self._take({name: without}):
                continue
            if dim < len(shape) and shape[dim] > 1:
                least(partial(self._take_length, name, shape, dim), 0, shape[dim])

    def _take_length(self, name: str, shape: Shape, dim: int, length: int) -> bool:
        return self._take({name: resized(shape, dim, length)})

    def _smaller_lists(self) -> None:
        """Paddings, repeats and the like make a large result of a small input."""
        case = self.trials.cases.find(self.id)
        if case is None:
            return
        for name, value in case.call.arguments:
            is_counts = isinstance(value, tuple) and all(type(item) is int for item in value)
            if is_counts and max(value, default=0) > 2:
                self._smaller_list(axis_of(name), value)

    def _smaller_list(self, axis: str, counts: tuple[int, ...]) -> None:
        for i in range(len(counts)):
            for count in range(min(counts[i], 3)):
                smaller = (*counts[:i], count, *counts[i + 1 :])
                if self._take({axis: label_of(smaller)}):
                    counts = smaller
                    break

    def _plainer_values(self) -> None:
        """Halves and whole numbers read best; where the values cannot matter, ones."""
        case = self.trials.cases.find(self.id)
        if case is None or case.comparison.property or (self.costly and self._is_small()):
            return
        silent = self.symptom.kind.is_silent
        if silent and not self._is_small():
            return
        recipe = "ties" if silent else "ones"
        axes = [f"{each.name}.values" for each in case.operands if _has_free_values(each)]
        if not self._take(dict.fromkeys(axes, recipe)) and not self.costly:
            for axis in axes:
                self._take({axis: recipe})


def _plainer_labels(choices: Choices) -> list[str]:
    """Those that leave an argument out, and then the counts below its usual one."""
    labels: list[str] = [label for label in ("default", "null") if label in choices]
    usual_label, usual = next(iter(choices.items()))
    if not usual_label.isdigit() or isinstance(usual, Dims):
        return labels
    counts = [label for label in choices if label.isdigit() and 0 < int(label) < int(usual_label)]
    return labels + sorted(counts, key=int)


def _has_free_values(operand: Operand) -> bool:
    is_ordinary = operand.values.recipe == "ordinary"
    return is_ordinary and dtypes.has_gradient(operand.dtype) and not operand.same_as
