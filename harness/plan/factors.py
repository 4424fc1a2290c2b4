"""The factors of a spec's covering rows, each with its levels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from harness import checks
from harness.model import dtypes, layout, operand_kinds
from harness.model.ids import axis_of
from harness.model.steps import Step
from harness.plan import classes, operands
from harness.plan.axes import Context
from harness.plan.labels import size_elements, size_label
from harness.plan.levels import LaidOut, Length, Level, OfTheFreeShape, OneOf, Remainder, Valued
from harness.plan.sketch import Geometry
from harness.plan.space import Space
from harness.spec.arguments import FREE_SHAPE
from harness.spec.types import Dims, Number, Size, Spec, TensorSpec

_BLINDING = "blinding"


def levels_of(space: Space) -> list[Level]:
    factors = _Factors(space)
    return [
        *factors.calls(),
        *factors.free_shape(),
        *factors.sizes(),
        *factors.arguments(),
        *factors.operands(),
    ]


def levels_beside_sizes(space: Space) -> list[Level]:
    factors = _Factors(space)
    arguments = (level for level in factors.arguments() if not isinstance(level, Length))
    return [*factors.calls(), *arguments, *factors.operands()]


def has_geometry(spec: Spec) -> bool:
    """Whether rows may make up their own free shapes."""
    size = spec.sizes.get(FREE_SHAPE)
    return size is not None and size.is_shape and size.greatest != 0


def axis_argument(spec: Spec) -> str | None:
    """The argument that names a dimension of the free shape, along which the op works."""
    if not has_geometry(spec):
        return None
    for name, choices in spec.arguments.items():
        if any(_is_one_dim(choice) and not choice.extra for choice in choices.values()):
            return name
    return None


def _is_one_dim(choice: Any) -> bool:
    return isinstance(choice, Dims) and isinstance(choice.dims, int)


class _Factors:
    def __init__(self, space: Space) -> None:
        self.space, self.axes, self.spec = space, space.axes, space.spec
        self.axis_argument = axis_argument(self.spec)

    def calls(self) -> Iterator[Level]:
        for check in checks.ALL:
            if check.name in self.spec.checks:
                # Most ops refuse to write a float's result into an integer.
                blinds = check.form == "inplace" and not dtypes.has_gradient(self.space.dtype)
                for steps in check.in_rows(self.space):
                    yield OneOf(factor="check", steps=tuple(steps), check=check.name, blinds=blinds)

    def free_shape(self) -> Iterator[Level]:
        if not has_geometry(self.spec):
            return
        shapes = self.spec.sizes[FREE_SHAPE].choices
        listed_ranks = {len(shape) for shape in shapes if isinstance(shape, tuple)}
        for ranks in classes.RANKS:
            if valid := tuple(rank for rank in ranks if rank in listed_ranks):
                yield OfTheFreeShape(factor="rank", part=Geometry(ranks=valid))
        argument = self.axis_argument and axis_of(self.axis_argument)
        for place in classes.PLACES:
            part = Geometry(place=place, argument=argument)
            yield OfTheFreeShape(factor=argument or "long axis", part=part)
        empty = [classes.EMPTY] if 0 in map(size_elements, shapes) else []
        one = [classes.ONE] if any(_has_a_one(shape) for shape in shapes) else []
        for band in (*empty, *one, *classes.GROWN):
            blinds = band is classes.EMPTY
            yield OfTheFreeShape(factor="length", part=Geometry(length=band), blinds=blinds)
        # To an op with no axis, many slices are no different from a long one.
        for band in (*empty, classes.ONE, *classes.GROWN) if argument else _FEW_SLICES:
            blinds = band is classes.EMPTY
            yield OfTheFreeShape(factor="slices", part=Geometry(slices=band), blinds=blinds)

    def sizes(self) -> Iterator[Level]:
        for name, size in self.spec.sizes.items():
            if name != FREE_SHAPE or not has_geometry(self.spec):
                yield from self._listed_sizes(name, size)
                yield from _lengths(name, size)
        if self.spec.grows or any(size.allows(32) for size in self.spec.sizes.values()):
            for remainder in classes.REMAINDERS:
                yield Remainder(factor="remainder", remainder=remainder)

    def _listed_sizes(self, name: str, size: Size) -> Iterator[Level]:
        empty = [size_label(choice) for choice in size.choices if not size_elements(choice)]
        groups = [[size_label(choice)] for choice in size.choices if size_elements(choice)]
        for labels in _at_most(classes.MOST_CLASSES // 2, groups):
            yield self._one_of(name, name, labels)
        if size.boundaries:
            yield self._one_of(name, name, [str(each) for each in size.boundaries])
        if empty:
            yield self._one_of(name, name, empty, blinds=True)

    def arguments(self) -> Iterator[Level]:
        for name, choices in self.spec.arguments.items():
            grows = name in self.spec.grows
            if len(choices) < 2 and not grows:
                continue
            groups: dict[str, list[str]] = defaultdict(list)
            for label, choice in choices.items():
                if name != self.axis_argument or not _is_one_dim(choice):
                    groups[_class_of(label, choice)].append(label)
            factor = name if grows else axis_of(name)
            if blinding := groups.pop(_BLINDING, None):
                yield self._one_of(factor, axis_of(name), blinding, blinds=True)
            for labels in _at_most(classes.MOST_CLASSES, list(groups.values())):
                yield self._one_of(factor, axis_of(name), labels)
            if grows:
                yield from _lengths(name, Size((1,), self.spec.grows[name]))
        if self.spec.init is not None:
            for mode in ("train", "eval"):
                yield self._one_of("module_mode", "module_mode", [mode])

    def _one_of(self, factor: str, axis: str, labels: list[str], blinds: bool = False) -> Level:
        """With the labels first that are valid as the call stands."""
        found = {label: self.axes.repaired({axis: label}) for label in labels}
        labels = sorted(labels, key=lambda label: found[label] is None)
        context = found[labels[0]]
        steps = tuple({axis: label} for label in labels)
        return OneOf(
            factor=factor, steps=steps, needs=context.step if context else {}, blinds=blinds
        )

    def operands(self) -> list[Level]:
        return [*self.dtypes(), *self.broadcasts(), *self.layouts(), *self.values()]

    def dtypes(self) -> Iterator[Level]:
        for name, context in self._first_contexts():
            stated = context.tensors[name].dtypes
            if len(stated) > 1:
                axis = f"{name}.dtype"
                for labels in _at_most(classes.MOST_CLASSES, [[each] for each in stated]):
                    steps = tuple({axis: label} for label in labels)
                    yield OneOf(factor=axis, steps=steps, needs=context.step)
        if mixes := self._own_labels(self.axes.mixes(2), ".dtype"):
            yield OneOf(factor="mix", steps=({},))
            yield OneOf(factor="mix", steps=mixes, blinds=True)  # either side may refuse it

    def broadcasts(self) -> Iterator[Level]:
        smaller = self._own_labels(self.axes.broadcasts(operands.BROADCASTS), ".shape")
        other_kinds = self._own_labels(self.axes.broadcasts(operand_kinds.BY_LABEL), ".shape")
        if smaller or other_kinds:
            yield OneOf(factor="broadcast", steps=({},))
        if smaller:
            yield OneOf(factor="broadcast", steps=smaller)
        if other_kinds:
            yield OneOf(factor="broadcast", steps=other_kinds, blinds=True)

    def _own_labels(self, steps: Iterator[Step], suffix: str) -> tuple[Step, ...]:
        """Of those that are valid in the default call, the last operand's first."""
        own = [{axis: step[axis] for axis in step if axis.endswith(suffix)} for step in steps]
        return tuple(
            step for step in reversed(own) if self.axes.attempt(self.space.base.step | step)
        )

    def layouts(self) -> Iterator[Level]:
        for name, contexts in self.axes.contexts_with.items():
            if contexts[0].tensors[name].strides is not None:
                continue
            for labels in layout.CLASSES:
                roomy = (each for each in contexts if _has_room(each, name, labels))
                if context := next(roomy, None):
                    factor = f"{name}.layout"
                    yield LaidOut(factor=factor, operand=name, labels=labels, needs=context.step)

    def values(self) -> Iterator[Level]:
        """Operands that may hold any numbers share a factor. Each other one has its own."""
        contexts = dict(self._first_contexts())
        free = [name for name, each in contexts.items() if _is_free(each, name)]
        if free:
            yield from self._values("values", free, contexts[free[0]])
        for name, context in contexts.items():
            if name not in free:
                yield from self._values(f"{name}.values", [name], context)

    def _values(self, factor: str, names: list[str], context: Context) -> Iterator[Level]:
        general = {name for each in classes.VALUES for name in each.names}
        stated = context.tensors[names[0]].recipes
        structures = [classes.Recipes((name,)) for name in stated if name not in general]
        for each in (*structures, *classes.VALUES):
            level = Valued(
                factor=factor,
                operands=tuple(names),
                recipes=each.names,
                blinds=each.blinds,
                needs=context.step,
            )
            yield self._where_it_is_defined(level)

    def _where_it_is_defined(self, level: Valued) -> Valued:
        """The spec may avoid these values in its default call alone."""
        if any(each.when for each in self.spec.avoidances):
            for context in self.axes.contexts_with[level.operands[0]]:
                call = self.axes.attempt(context.step)
                if call and any(level.ways(call)):
                    return replace(level, needs=context.step)
        return level

    def _first_contexts(self) -> Iterator[tuple[str, Context]]:
        return ((name, contexts[0]) for name, contexts in self.axes.contexts_with.items())


_FEW_SLICES = (classes.ONE, classes.SIMD, classes.THREADGROUP)


def _lengths(name: str, size: Size) -> Iterator[Level]:
    for band in classes.GROWN:
        if size.allows(band.odd[0]):
            yield Length(factor=name, band=band)


def _has_a_one(shape: Any) -> bool:
    return 1 in shape


def _class_of(label: str, choice: Any) -> str:
    if isinstance(choice, Number) and choice.name in classes.BLINDING_NUMBERS:
        return _BLINDING
    if isinstance(choice, Number) and choice.name in classes.ORDINARY_NUMBERS:
        return "ordinary numbers"
    if _is_one_dim(choice):
        return {-1: "last", 0: "first"}.get(choice.dims, "middle") + " dimension"
    return "several dimensions" if isinstance(choice, Dims) else f"label {label}"


def _at_most(count: int, groups: Sequence[list[str]]) -> list[list[str]]:
    """The first stays as it is, and the others are dealt out among the rest."""
    if len(groups) <= count:
        return list(groups)
    first, *others = groups
    shares = [others[i :: count - 1] for i in range(count - 1)]
    return [first, *([label for group in share for label in group] for share in shares)]


def _has_room(context: Context, name: str, labels: tuple[str, ...]) -> bool:
    tensor, operand = context.tensors[name], context.operands[name]
    found = (operands.layout_for(tensor, operand, label) for label in labels)
    return any(laid and laid.shows_in(operand.shape) for laid in found)


def _is_free(context: Context, name: str) -> bool:
    tensor: TensorSpec = context.tensors[name]
    return not (tensor.recipes or tensor.confined or context.operands[name].dtype == "bool")
