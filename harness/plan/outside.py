"""Steps to calls that lie just outside what a spec says is valid."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from harness.model import dtypes
from harness.model.case import MATRIX_RECIPES
from harness.model.ids import axis_of
from harness.model.steps import Step, along, crossed
from harness.plan import operands
from harness.plan.axes import Axes, Context
from harness.plan.scalars import real_arguments
from harness.spec.arguments import FREE_SHAPE, label_of
from harness.spec.expression import Expression
from harness.spec.types import Dims

_NEAR = 24  # how far from its default a size or an integer is sought that breaks a condition
_FOR_A_CONDITION = 2  # steps
_ONE_OF_EACH_CLASS = ("bool", "int64", "complex64")


class Outside:
    def __init__(self, axes: Axes, base: Context, check: str) -> None:
        self.axes, self.spec, self.base, self.check = axes, axes.spec, base, check

    def each_way(self) -> Iterator[Step]:
        if not self.spec.checks_its_arguments:
            return
        yield from self._broken_conditions()
        yield from self._numbers()
        yield from self._dimensions()
        yield from self._empty_sizes()
        yield from self._written_twice()
        for name, contexts in self.axes.contexts_with.items():
            yield from self._operand(contexts[0], name)

    def unlisted_dtypes(self) -> Iterator[Step]:
        """Each class of dtypes that the spec lacks, in every operand that has the cell's dtype."""
        followers = [name for name, tensor in self.base.tensors.items() if not tensor.dtypes]
        if not self.spec.checks_its_arguments or not followers:
            return
        listed = set(map(dtypes.class_of, self.spec.dtypes))
        for dtype in _ONE_OF_EACH_CLASS:
            if dtypes.class_of(dtype) not in listed:
                yield self.base.step | {f"{name}.dtype": dtype for name in followers}

    def operands_with_each_argument(self) -> Iterator[Step]:
        if self.spec.checks_its_arguments:
            for context in self.axes.argument_contexts:
                for name in context.operands:
                    yield from self._operand(context, name)

    def _operand(self, context: Context, name: str) -> list[Step]:
        return crossed([context.step], [*self._shapes(context, name), *self._values(context, name)])

    def _empty_sizes(self) -> Iterator[Step]:
        for name, size in self.spec.sizes.items():
            if not size.is_shape and 0 not in size.choices:
                yield self.base.step | {name: "0"}

    def _written_twice(self) -> Iterator[Step]:
        """In place, on a tensor whose elements share their memory."""
        if "inplace" in self.spec.forms:
            for name in islice(self.base.operands, 1):
                yield self.base.step | {"form": "inplace", f"{name}.layout": "expanded"}

    def _broken_conditions(self) -> Iterator[Step]:
        """Each `require` alone: by one listed choice, by a number near the default, or by two
        choices that exclude each other."""
        declared = self.axes.declared
        for condition in self.spec.require:
            axes = {*map(axis_of, condition.names), *self.spec.sizes}
            related = [step for step in declared if not axes.isdisjoint(step)]
            for steps in (related, self._near(condition), crossed(related, related)):
                whole = (self.base.step | step for step in steps)
                breaking = (step for step in whole if self._broken_by(step) == [condition])
                yield from islice(breaking, _FOR_A_CONDITION if steps is related else 1)

    def _broken_by(self, step: Step) -> list[Expression]:
        found = self.axes.attempt(step, check=self.check)
        return found.broken_conditions() if found else []

    def _near(self, condition: Expression) -> Iterator[Step]:
        found = self.axes.attempt(self.base.step)
        assert found is not None
        known = sorted(condition.names & {*self.spec.sizes, *self.spec.arguments})
        integers = {name: found.lookup(name) for name in known if type(found.lookup(name)) is int}
        for distance in range(1, _NEAR):
            for name, value in integers.items():
                axis = name if name in self.spec.sizes else axis_of(name)
                yield {axis: str(value + distance)}
                yield {axis: str(value - distance)}

    def _numbers(self) -> Iterator[Step]:
        """Zero, one, a negative number, and one past those that the spec lists."""
        for name, choices in self.spec.arguments.items():
            if any(isinstance(choice, Dims) for choice in choices.values()):
                continue
            seen = [
                (context, context.arguments[name])
                for context in self.axes.argument_contexts
                if _numbers_in(context.arguments.get(name))
            ]
            if not seen:
                continue
            context, first = seen[0]
            listed = [value for _, value in seen]
            greatest = max(number for value in listed for number in _numbers_in(value))
            past = [greatest + 1] if name not in real_arguments(self.spec) or greatest <= 1 else []
            for number in (0, 1, -1, *past):
                value = (number,) * len(first) if isinstance(first, tuple) else number
                if value not in listed:
                    yield context.step | {axis_of(name): label_of(value)}

    def _dimensions(self) -> Iterator[Step]:
        found = self.axes.attempt(self.base.step)
        assert found is not None
        for name, choices in self.spec.arguments.items():
            dims = [choice for choice in choices.values() if isinstance(choice, Dims)]
            if not dims or not isinstance(shape := dims[0].of(found.lookup), tuple):
                continue
            rank = len(shape) + dims[0].extra
            past: list[Any] = []
            if any(isinstance(each.dims, int) for each in dims):
                past += [rank, -rank - 1]
            if any(isinstance(each.dims, tuple) for each in dims):
                past += [(0, rank), (0, -rank)]
            yield from (self.base.step | {axis_of(name): label_of(each)} for each in past)

    def _shapes(self, context: Context, name: str) -> Iterator[Step]:
        is_free = [part.text for part in context.tensors[name].shape] == [FREE_SHAPE]
        if is_free and len(context.operands) == 1:
            return  # the spec lists the shapes that it has, and its conditions the others
        shape = context.operands[name].shape
        distinct = {operands.misshapen(label, shape): label for label in operands.MISSHAPES}
        yield from (
            {f"{name}.shape": label} for each, label in distinct.items() if each is not None
        )

    def _values(self, context: Context, name: str) -> Iterator[Step]:
        tensor, operand = context.tensors[name], context.operands[name]
        if tensor.confined and dtypes.is_integer(operand.dtype):
            yield {f"{name}.values": "beyond"}
            if not tensor.recipes:  # -1 may be the last, and so repeat an index that is unique
                yield {f"{name}.values": "below"}
        if tensor.confined and dtypes.is_float(operand.dtype):
            yield from along(f"{name}.values", ("beyond", "below", "not_a_number"))
        if tensor.dtypes and dtypes.is_integer(operand.dtype):
            yield {f"{name}.dtype": "float32"}
        if operand.values.recipe in MATRIX_RECIPES:
            yield {f"{name}.values": "singular"}


def _numbers_in(value: Any) -> list[float]:
    """None, unless it is a moderate number or a flat list of such integers."""
    if isinstance(value, tuple):
        return list(value) if all(type(item) is int for item in value) else []
    return [value] if type(value) in (int, float) and abs(value) < 2**16 else []
