"""The steps that a plan can take away from a spec's defaults, one axis at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from harness.model import dtypes, layout, operand_kinds
from harness.model.case import Operand
from harness.model.errors import NoSuchCase
from harness.model.ids import CaseId, axis_of
from harness.model.steps import Step
from harness.plan import operands
from harness.plan.labels import TooLarge, defaults, size_label
from harness.plan.resolve import Resolution
from harness.spec.types import Spec, TensorSpec

# At infinities, NaN and the edges of the range, no derivative is defined.
DIFFERENTIABLE_RECIPES = (
    "positive", "negative", "ties", "zeros", "ones", "large", "small", "edges", "rows", "shifted",
    "thresholds", "level", "ascending", "descending",
)  # fmt: skip
_MIXES = {
    "float32": ("float16", "int64", "bfloat16", "bool", "int32", "uint8", "complex64"),
    "float16": ("float32", "bfloat16", "int64"),
    "bfloat16": ("float32",),
    "int64": ("int32", "float32", "bool", "uint8"),
    "int32": ("int64", "float16"),
    "int8": ("uint8",),
    "bool": ("int32", "float32"),
    "complex64": ("float32",),
}


@dataclass(frozen=True)
class Context:
    """A valid setting of sizes and arguments, and the operands that it has."""

    step: Step
    operands: dict[str, Operand]
    tensors: dict[str, TensorSpec]
    arguments: dict[str, Any]

    @property
    def is_empty(self) -> bool:
        return any(0 in operand.shape for operand in self.operands.values())


def main_check(spec: Spec) -> str:
    """Forward, unless the spec holds in another check alone."""
    if spec.raises:
        return "error"
    return spec.checks[0] if spec.checks else "forward"


def _lists_other_dtypes(spec: Spec) -> bool:
    return any(len(tensor.dtypes) > 1 for tensor in spec.every_tensor)


@lru_cache(maxsize=128)  # a third of a plan's attempts repeat a recent one
def _attempt(
    spec: Spec, check: str, dtype: str, labels: tuple[tuple[str, str], ...]
) -> Resolution | None:
    resolution = Resolution(spec, CaseId(spec.op, check, dtype, spec.steps | dict(labels)))
    try:
        resolution.planned_case()
    except NoSuchCase:
        return None
    return resolution


class Axes:
    def __init__(self, spec: Spec, dtype: str) -> None:
        self.spec = spec
        self.dtype = dtype
        self.check = main_check(spec)
        self.enabling: dict[tuple[str, int, int], Step | None] = {}  # `sizes.enabling` keeps these
        self._repaired: dict[frozenset[tuple[str, str]], Context | None] = {}

    def attempt(
        self, step: Step, may_be_too_large: bool = True, check: str | None = None
    ) -> Resolution | None:
        """None for a step that is not valid. Callers share the result, and must not change it."""
        try:
            return _attempt(self.spec, check or self.check, self.dtype, tuple(sorted(step.items())))
        except TooLarge:
            if may_be_too_large:
                return None
            raise

    def context(self, step: Step, repairs: Iterable[Step] = ()) -> Context | None:
        """The step, with the first repair that makes it valid if it needs one."""
        for repair in ({}, *repairs):
            if repair.keys().isdisjoint(step) and (found := self.attempt(step | repair)):
                return Context(step | repair, found.operands, found.tensors, found.values)
        return None

    @cached_property
    def declared(self) -> list[Step]:
        """A step to each choice that the spec lists after its default."""
        steps: list[Step] = []
        for name, size in self.spec.sizes.items():
            steps += [{name: size_label(choice)} for choice in size.choices[1:]]
        for name, choices in self.spec.arguments.items():
            steps += [{axis_of(name): label} for label in list(choices)[1:]]
        if self.spec.init is not None:
            steps.append({"module_mode": "eval"})
        return steps

    @cached_property
    def base(self) -> Context | None:
        """The defaults, or the nearest valid setting to them."""
        return self.context({}, self.declared)

    def repaired(self, step: Step) -> Context | None:
        """The base with this step, and with another if it needs one."""
        if self.base is None:
            return None
        key = frozenset(step.items())
        if key not in self._repaired:
            self._repaired[key] = self.context(self.base.step | step, self.declared)
        return self._repaired[key]

    @cached_property
    def contexts(self) -> list[Context]:
        """The base, then each value of each size and argument."""
        if self.base is None:
            return []
        found = map(self.repaired, self.declared)
        unique = {frozenset(each.step.items()): each for each in (self.base, *found) if each}
        return list(unique.values())

    @cached_property
    def argument_contexts(self) -> list[Context]:
        """Those that leave every size alone."""
        return [
            each
            for each in self.contexts
            if each.step.keys().isdisjoint(self.spec.sizes) or each is self.base
        ]

    @cached_property
    def formula_contexts(self) -> list[Context]:
        """Those in which a word, such as `tanh`, or a switch differs from the default call's."""
        usual = self.base.arguments if self.base else {}
        return [
            context
            for context in self.argument_contexts
            if any(
                isinstance(value, str | bool) and value != usual.get(name)
                for name, value in context.arguments.items()
            )
        ]

    @cached_property
    def contexts_with(self) -> dict[str, list[Context]]:
        """Each operand, optional ones included, and the contexts in which it has elements."""
        found: dict[str, list[Context]] = {}
        for context in self.contexts:
            if not context.is_empty:
                for name in context.operands:
                    found.setdefault(name, []).append(context)
        return found

    def layout_fits(self, context: Context, name: str, label: str) -> bool:
        operand, tensor = context.operands[name], context.tensors[name]
        return label != operand.layout.name and bool(operands.layout_for(tensor, operand, label))

    def layouts(
        self, labels: Iterable[str] = layout.LAYOUTS, first_only: bool = False
    ) -> Iterator[Step]:
        """Each layout for each operand on its own, in the first context that has room for it."""
        for name, contexts in self.contexts_with.items():
            for label in labels:
                roomy = (each for each in contexts if self.layout_fits(each, name, label))
                if context := next(roomy, None):
                    yield context.step | {f"{name}.layout": label}
            if first_only:
                return

    def layouts_together(
        self, context: Context, labels: Iterable[str] = layout.LAYOUTS
    ) -> Iterator[tuple[str, Step]]:
        """Each layout for all the operands that can take it at once."""
        for label in labels:
            takers = [name for name in context.operands if self.layout_fits(context, name, label)]
            if takers:
                yield label, context.step | {f"{name}.layout": label for name in takers}

    def shared(self) -> Iterator[Step]:
        """One tensor passed twice."""
        for name, contexts in list(self.contexts_with.items())[1:]:
            yield contexts[0].step | {f"{name}.layout": "same"}

    def _recipes(self, context: Context, name: str) -> tuple[str, ...]:
        return operands.recipes(self.spec, context.tensors[name], context.operands[name].dtype)[1:]

    def values(self, backward: bool = False) -> Iterator[Step]:
        """Each kind of values for each operand on its own."""
        for name, contexts in self.contexts_with.items():
            stated = contexts[0].tensors[name].recipes
            for recipe in self._recipes(contexts[0], name):
                if not backward or recipe in DIFFERENTIABLE_RECIPES or recipe in stated:
                    yield self._with_values(contexts, name, recipe)

    def _with_values(self, contexts: list[Context], name: str, recipe: str) -> Step:
        """In the first context in which the spec does not avoid them."""
        steps = [context.step | {f"{name}.values": recipe} for context in contexts]
        if not self._is_avoided_at_times(contexts[0], name, recipe):
            return steps[0]
        return next(filter(self.attempt, steps), steps[0])

    def _is_avoided_at_times(self, context: Context, name: str, recipe: str) -> bool:
        return bool(operands.avoided_at_times(self.spec, context.tensors[name], recipe))

    def values_together(
        self, context: Context, only: Iterable[str] | None = None
    ) -> Iterator[Step]:
        """Each kind of values in all the operands that can take it.

        Where some operands avoid it in some calls, also in the others alone.
        """
        takers: dict[str, list[str]] = {}
        for name in context.operands:
            for recipe in self._recipes(context, name):
                takers.setdefault(recipe, []).append(name)
        for recipe in takers if only is None else only:
            everyone = takers.get(recipe, [])
            always = [
                name for name in everyone if not self._is_avoided_at_times(context, name, recipe)
            ]
            if always:
                yield context.step | {f"{name}.values": recipe for name in always}
            if always != everyone:
                yield context.step | {f"{name}.values": recipe for name in everyone}

    def differentiable_values_together(self, context: Context) -> Iterator[Step]:
        return self.values_together(context, DIFFERENTIABLE_RECIPES)

    def broadcasts(self, labels: Iterable[str] = operands.SHAPE_LABELS) -> Iterator[Step]:
        """Each operand smaller than the rest, or of another kind, such as a Python number."""
        for name, contexts in self.contexts_with.items():
            context = contexts[0]
            if not context.tensors[name].accepts:
                as_scalar = (each for each in contexts if not each.operands[name].shape)
                context = next(as_scalar, context)
            tensor, shape = context.tensors[name], context.operands[name].shape
            for label in labels:
                kind = operand_kinds.BY_LABEL.get(label)
                if tensor.accepts or not shape or (kind and tensor.takes(kind, shape)):
                    yield context.step | {f"{name}.shape": label}

    def stated_dtypes(self) -> Iterator[Step]:
        """The other dtypes that the spec lists for an operand."""
        if not _lists_other_dtypes(self.spec):  # finding the contexts is most of a small plan
            return
        for name, contexts in self.contexts_with.items():
            for label in contexts[0].tensors[name].dtypes[1:]:
                yield contexts[0].step | {f"{name}.dtype": label}

    def mixes(self, most: int | None = None) -> Iterator[Step]:
        """One operand in another dtype than the rest."""
        first = {name: contexts[0] for name, contexts in self.contexts_with.items()}
        free = [name for name, context in first.items() if not context.tensors[name].dtypes]
        if len(free) < 2 and self.spec.init is None:
            return
        others = self._other_dtypes()[:most]
        for name in free:
            context = first[name]
            for other in others:
                if dtypes.is_float(other) or not operands.is_structured(context.tensors[name]):
                    yield context.step | {f"{name}.dtype": other}

    def _other_dtypes(self) -> list[str]:
        others = [other for other in _MIXES.get(self.dtype, ()) if other in self.spec.dtypes]
        if self.spec.promotes:
            return others
        return [other for other in others if dtypes.is_float(other)][:1]

    def differentiable(self, context: Context) -> list[str]:
        names = [
            name
            for name, tensor in context.tensors.items()
            if operands.is_differentiable(tensor, context.operands[name].dtype)
        ]
        if self.spec.init is not None:
            names.append("parameters")
        return names

    def gradient_subsets(self, context: Context) -> Iterator[Step]:
        """Each differentiable operand alone, and all but each."""
        names = self.differentiable(context)
        if len(names) < 2:
            return
        for name in names:
            yield context.step | {"wrt": name}
            yield context.step | {"wrt": "+".join(other for other in names if other != name)}

    def sequences(self, steps: Iterable[Step]) -> Iterator[Step]:
        """For each step, a call with it after one without it, and the reverse."""
        known = defaults(self.spec)
        for step in filter(None, steps):
            not_sizes = [axis for axis in step if axis not in self.spec.sizes]
            axis = not_sizes[-1] if not_sizes else next(iter(step))
            without = {other: label for other, label in step.items() if other != axis}
            yield step | {"after": f"{axis}:{known[axis]}"}
            yield without | {"after": f"{axis}:{step[axis]}"}
