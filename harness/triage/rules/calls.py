"""Makes new cases from known ones: with another label, another shape, or a chosen count."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from harness import checks
from harness.checks.backward import Backward
from harness.checks.forward import Forward
from harness.model import layout
from harness.model.case import GENERAL_RECIPES, Case
from harness.model.errors import InputError
from harness.model.ids import CaseId, axis_of, parse_shape, shape_label
from harness.model.layout import Shape
from harness.plan import operands
from harness.plan.labels import defaults, size_label
from harness.plan.resolve import Resolution
from harness.spec.types import Dims, Number, Spec
from harness.triage.cases import Cases, arguments_of
from harness.triage.rules.facts import Fact, Facts, facts_of

Edit = Mapping[str, str | None]
_ROUND_LENGTHS = (4, 8, 12, 16, 24, 32, 48, 64, 96, 120, 128, 256)
_MIXED_DTYPES = ("float32", "float16", "int64")


@dataclass(frozen=True, eq=False)
class Call:
    """A case, with what a rule can know of it."""

    id: CaseId
    spec: Spec
    case: Case
    facts: Facts
    cost: int  # roughly, the elements that it touches


class _Slot(NamedTuple):
    """One length of a size, or an integer argument."""

    axis: str
    position: int
    length: int
    greatest: float


def call_of(cases: Cases, case_id: CaseId) -> Call | None:
    """None where there is no such case."""
    spec = cases.spec(case_id)
    if spec is None:
        return None
    try:
        resolution = Resolution(spec, case_id)
        case = resolution.planned_case()
    except InputError:
        return None
    return Call(case_id, spec, case, facts_of(case), resolution.cost())


class Calls:
    """Its choices are seeded, so a search that begins again makes the same ones."""

    def __init__(self, cases: Cases, anchor: Call, varies_values: bool) -> None:
        self.random = Random(0)
        self.limit = _cost_limit(anchor)
        self._cases = cases
        self._anchor = anchor
        self._varies_values = varies_values
        self._made: dict[str, Call | None] = {}
        self._bearings: dict[tuple[object, ...], bool] = {}
        self._notable = [slot.length for slot in self._slots(anchor) if slot.length > 8]

    def edited(self, call: Call, edit: Edit) -> Call | None:
        """None if there is no such case, or it costs too much."""
        found = self._resolved(call, edit)
        return found if found and found.cost <= self.limit else None

    def edits(self, call: Call) -> list[list[Edit]]:
        """For each axis, its other labels."""
        own = {**call.id.point, "dtype": call.id.dtype, "check": call.id.check}
        found: list[list[Edit]] = []
        for axis, labels in self._labels(call):
            found.append([{axis: label} for label in labels if label != own.get(axis)])
        stated = self._cases.steps(call.id)
        found.append([{axis: None} for axis in stated])
        found.append(list(self._other_variants(call)))
        return [edits for edits in found if edits]

    def relabelled(self, call: Call) -> Call | None:
        return self.edited(call, self.random.choice(self.random.choice(self.edits(call))))

    def reshaped(self, call: Call) -> Call | None:
        shapes = _shapes(call)
        if not shapes:
            return None
        change = self.random.choice([self._one_length, self._every_length, self._swap, self._rank])
        changed = change(call, shapes)
        edit = {axis: shape_label(shape) for axis, shape in changed.items()}
        rank = max(map(len, changed.values()))
        if rank and _has_one_dim(call) and self.random.random() < 0.6:
            edit["dim"] = str(self.random.randrange(-rank, rank))
        return self._affordable(call, edit) if _is_allowed(call.spec, changed) else None

    def aimed(self, call: Call, fact: Fact, target: int, plainly: bool = False) -> Call | None:
        """The case in which a count is, or is near, the target.

        If several lengths make it up, they share its factors, or `plainly` all but one are 1.
        """
        slots = [each for each in self._slots(call) if self._bears_on(call, each, fact)]
        if not slots:
            return None
        if plainly:
            slots.sort(key=lambda slot: slot.length)
        else:
            self.random.shuffle(slots)
        *others, carrier = slots
        rest = max(target, 1)
        for slot in others:
            factor = 1 if plainly else self._factor_of(rest)
            if changed := self._with_length(call, slot, factor):
                call, rest = changed, rest // factor
        slope = self._slope(call, carrier, fact)
        if not slope:
            return None
        length = carrier.length + round((target - call.facts[fact]) / slope)
        if not min(target, 1) <= length <= carrier.greatest:
            return None
        found = self._with_length(call, carrier, length)
        return found and self._affordable(found, {}, kept=slots)

    def _resolved(self, call: Call, edit: Edit) -> Call | None:
        case_id = self._cases.edited(call.id, edit)
        text = str(case_id)
        if text not in self._made:
            self._made[text] = call_of(self._cases, case_id)
        return self._made[text]

    def _affordable(self, call: Call, edit: Edit, kept: list[_Slot] | None = None) -> Call | None:
        """The edited case, with long lengths cut until its cost is within the limit."""
        found = self._resolved(call, edit)
        fixed = {(slot.axis, slot.position) for slot in kept or ()}
        while found and found.cost > self.limit:
            slots = self._slots(found)
            free = [each for each in slots if each[:2] not in fixed and each.length > 2]
            if not free:
                return None
            weights = [each.length for each in free]
            found = self._with_length(found, self.random.choices(free, weights)[0], 2)
        return found

    def _labels(self, call: Call) -> Iterator[tuple[str, list[str]]]:
        spec, case = call.spec, call.case
        forms = [each.name for each in checks.ALL if each.form]
        yield "dtype", list(spec.dtypes)
        yield "check", [Forward.name, Backward.name, *forms, self._anchor.id.check]
        yield "form", list(spec.forms)
        for axis, choices in arguments_of(spec).items():
            if len(choices) > 1:
                yield axis, list(choices)
        for axis, size in spec.sizes.items():
            yield axis, [size_label(each) for each in size.choices]
        for operand in case.operands:
            yield f"{operand.name}.layout", [*layout.LAYOUTS, "same"]
            if self._varies_values:
                yield f"{operand.name}.values", list(GENERAL_RECIPES)
        if len(case.operands) > 1:
            for operand in case.operands:
                yield f"{operand.name}.shape", list(operands.SHAPE_LABELS)
                yield f"{operand.name}.dtype", list(_MIXED_DTYPES)
        if case.gradient:
            yield "gradient", ["random", "sum", *layout.LAYOUTS[1:]]
            yield "wrt", [*(each.name for each in case.operands), "parameters"]
        if case.grad_mode:
            yield "grad_mode", ["no_grad", "inference"]
        if case.history:
            yield "history", ["repeat", "dirty"]
        if case.destination:
            yield "out.layout", [*layout.WRITABLE, "resized"]
        if spec.init is not None:
            yield "module_mode", ["train", "eval"]

    def _other_variants(self, call: Call) -> Iterator[Edit]:
        """Of the same function, with those steps of the case that they have too."""
        for spec in self._cases.catalog.ops[call.id.op]:
            if spec is call.spec or spec.call != call.spec.call:
                continue
            lacking = defaults(call.spec).keys() - defaults(spec).keys()
            edit = dict.fromkeys(["example", *sorted(lacking)])
            dtype = call.id.dtype if call.id.dtype in spec.dtypes else spec.dtypes[0]
            yield edit | {"variant": spec.steps.get("variant"), "dtype": dtype}

    def _slots(self, call: Call) -> list[_Slot]:
        slots = []
        for axis, shape in _shapes(call).items():
            greatest = _greatest(call.spec, axis)
            slots += [_Slot(axis, i, length, greatest) for i, length in enumerate(shape)]
        at_first = dict(self._anchor.case.all_arguments)
        for name, value in call.case.all_arguments:
            if type(value) is int and _takes_any_count(call, name):
                first = at_first.get(name)
                unstated = 2 * first + 8 if type(first) is int else 8
                slots.append(_Slot(axis_of(name), 0, value, call.spec.grows.get(name, unstated)))
        return slots

    def _with_length(self, call: Call, slot: _Slot, length: int) -> Call | None:
        if length > slot.greatest and length != slot.length:
            return None
        shape = list(_shapes(call).get(slot.axis, (0,)))
        shape[slot.position] = length
        return self._resolved(call, {slot.axis: shape_label(tuple(shape))})

    def _bears_on(self, call: Call, slot: _Slot, fact: Fact) -> bool:
        """It is the same for all cases of the same ranks and `dim`, unless one is empty."""
        ranks = tuple(map(len, _shapes(call).values()))
        key = fact, call.spec, ranks, call.id.point.get("dim"), slot.axis, slot.position
        if key not in self._bearings:
            slope = self._slope(call, slot, fact)
            if slope is None or not call.facts.get(fact):
                return bool(slope)
            self._bearings[key] = bool(slope)
        return self._bearings[key]

    def _slope(self, call: Call, slot: _Slot, fact: Fact) -> float | None:
        """By how much the fact grows with the slot's length. None if that cannot change."""
        for length in (slot.length + 1, slot.length - 1, 2 * slot.length):
            other = self._with_length(call, slot, length) if 0 < length != slot.length else None
            if other and fact in other.facts and fact in call.facts:
                return (other.facts[fact] - call.facts[fact]) / (length - slot.length)
        return None

    def _factor_of(self, number: int) -> int:
        factors = [each for each in range(1, math.isqrt(number) + 1) if number % each == 0]
        return self.random.choice(factors)

    def _length(self) -> int:
        random = self.random
        kind = random.random()
        if kind < 0.55:
            return random.choice([1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9])
        if kind < 0.7:
            return random.choice(_ROUND_LENGTHS)
        if kind < 0.85 or not self._notable:
            return random.randint(10, random.choice([70, 70, 600, 3000]))
        return random.choice(self._notable) * random.choice([1, 1, 2, 3])

    # The ways to reshape. Each gives the sizes that it changes.

    def _one_length(self, call: Call, shapes: dict[str, Shape]) -> dict[str, Shape]:
        axis = self.random.choice(list(shapes))
        shape = list(shapes[axis] or (1,))
        shape[self.random.randrange(len(shape))] = self._length()
        return {axis: tuple(shape)}

    def _every_length(self, call: Call, shapes: dict[str, Shape]) -> dict[str, Shape]:
        return {
            axis: tuple(int(min(self._length(), _greatest(call.spec, axis))) for _ in shape)
            for axis, shape in shapes.items()
        }

    def _swap(self, call: Call, shapes: dict[str, Shape]) -> dict[str, Shape]:
        lengths = [length for shape in shapes.values() for length in shape]
        self.random.shuffle(lengths)
        return {axis: tuple(lengths.pop() for _ in shape) for axis, shape in shapes.items()}

    def _rank(self, call: Call, shapes: dict[str, Shape]) -> dict[str, Shape]:
        """Adds dimensions to a shape, or merges two."""
        free = [axis for axis in shapes if call.spec.sizes[axis].is_shape]
        if not free:
            return self._one_length(call, shapes)
        axis = self.random.choice(free)
        shape = list(shapes[axis])
        rank = self.random.choice(sorted(_ranks(call.spec, axis)))
        while len(shape) < rank:
            shape.insert(self.random.randint(0, len(shape)), self.random.choice([1, 2, 2, 3]))
        while len(shape) > rank:
            dropped = shape.pop(self.random.randrange(len(shape)))
            if shape and self.random.random() < 0.5:
                shape[self.random.randrange(len(shape))] *= dropped
        return {axis: tuple(shape)}


def _cost_limit(anchor: Call) -> int:
    """Room to move the anchor's lengths about. Modules and random ops are slow for their size."""
    is_slow = anchor.spec.init is not None or anchor.case.comparison.rule == "random"
    if is_slow:
        return max(4 * anchor.cost, 1000)
    return max(min(24 * anchor.cost, 300_000), 4 * anchor.cost, 20_000)


def _shapes(call: Call) -> dict[str, Shape]:
    labels = defaults(call.spec) | dict(call.id.point)
    return {axis: parse_shape(labels[axis]) or () for axis in call.spec.sizes}


def _has_one_dim(call: Call) -> bool:
    choices = call.spec.arguments.get("dim", {}).values()
    return any(isinstance(each, Dims) and isinstance(each.dims, int) for each in choices)


def _ranks(spec: Spec, axis: str) -> set[int]:
    return {len(each) if isinstance(each, tuple) else 1 for each in spec.sizes[axis].choices}


def _greatest(spec: Spec, axis: str) -> float:
    size = spec.sizes[axis]
    if size.greatest is None:
        return math.inf
    shapes = (each if isinstance(each, tuple) else (each,) for each in size.choices)
    return max([size.greatest, *(length for shape in shapes for length in shape)])


def _is_allowed(spec: Spec, shapes: dict[str, Shape]) -> bool:
    return all(
        len(shape) in _ranks(spec, axis) and max(shape, default=0) <= _greatest(spec, axis)
        for axis, shape in shapes.items()
    )


def _takes_any_count(call: Call, name: str) -> bool:
    """Whether an argument is a plain number, and not a dimension or worked out from the sizes."""
    choices = call.spec.arguments[name]
    label = call.id.point.get(axis_of(name)) or next(iter(choices))
    if any(isinstance(each, Dims) for each in choices.values()) or "dim" in name:
        return False
    is_free = name in call.spec.grows or len(choices) > 1
    return is_free and (label.isdigit() or isinstance(choices.get(label), Number))
