"""Levels: the classes of values that a factor of a covering row can take."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from harness.model.case import Operand
from harness.model.steps import Step
from harness.plan import operands
from harness.plan.axes import DIFFERENTIABLE_RECIPES
from harness.plan.classes import Band
from harness.plan.resolve import Resolution
from harness.plan.sketch import Geometry, Sketch


@dataclass(frozen=True, eq=False, kw_only=True)
class Level:
    factor: str
    blinds: bool = False
    needs: Step = field(default_factory=dict)  # other labels that make it valid

    # The shapes and arguments of a call are settled before its operands' layouts and values.
    turn: ClassVar[int] = 0

    def sketch(self, sketch: Sketch) -> None:
        """Says what it asks of the call."""


@dataclass(frozen=True, eq=False, kw_only=True)
class OneOf(Level):
    steps: tuple[Step, ...]
    check: str | None = None

    def sketch(self, sketch: Sketch) -> None:
        sketch.labels |= sketch.dice.pick(self.steps)
        sketch.check = self.check or sketch.check


@dataclass(frozen=True, eq=False, kw_only=True)
class Length(Level):
    """Of the named size, or the growing argument, that is its factor."""

    band: Band

    def sketch(self, sketch: Sketch) -> None:
        sketch.bands[self.factor] = self.band


@dataclass(frozen=True, eq=False, kw_only=True)
class Remainder(Level):
    """Of all the lengths in the row."""

    remainder: str

    def sketch(self, sketch: Sketch) -> None:
        sketch.remainder = self.remainder


@dataclass(frozen=True, eq=False, kw_only=True)
class OfTheFreeShape(Level):
    part: Geometry

    def sketch(self, sketch: Sketch) -> None:
        for name, value in vars(self.part).items():
            if value is not None:
                setattr(sketch.geometry, name, value)


@dataclass(frozen=True, eq=False, kw_only=True)
class OfOperands(Level):
    turn: ClassVar[int] = 1

    def ways(self, call: Resolution) -> Iterator[Step]:
        """To give it to the operands of this call."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, kw_only=True)
class LaidOut(OfOperands):
    operand: str
    labels: tuple[str, ...]

    def ways(self, call: Resolution) -> Iterator[Step]:
        operand = call.operands.get(self.operand)
        if operand is None or not operand.kind.is_tensor:
            return
        tensor = call.tensors[self.operand]
        for label in self.labels:
            # torch writes through a lazy bit by a fallback, before any kernel sees the tensor.
            if operand.written and label == "negated":
                continue
            laid = operands.layout_for(tensor, operand, label)
            if laid and laid.shows_in(operand.shape):
                yield {f"{self.operand}.layout": label}


@dataclass(frozen=True, eq=False, kw_only=True)
class Valued(OfOperands):
    operands: tuple[str, ...]
    recipes: tuple[str, ...]

    def ways(self, call: Resolution) -> Iterator[Step]:
        """In all the operands at once; but one that blinds would hide another's, so also alone."""
        present = [call.operands[name] for name in self.operands if name in call.operands]
        for recipe in self.recipes:
            takers = [each.name for each in present if _takes(call, each, recipe)]
            steps = [{f"{name}.values": recipe} for name in takers]
            if not steps:
                continue
            yield {f"{name}.values": recipe for name in takers}
            if self.blinds and len(steps) > 1:
                yield from steps


def _takes(call: Resolution, operand: Operand, recipe: str) -> bool:
    tensor = call.tensors[operand.name]
    if recipe not in operands.recipes(call.spec, tensor, operand.dtype):
        return False
    if call.is_backward and recipe not in (*DIFFERENTIABLE_RECIPES, "ordinary", *tensor.recipes):
        return False
    return call.why_avoided(operand.name, recipe) is None
