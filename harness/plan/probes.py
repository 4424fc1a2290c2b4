"""A few small cases of an op that can differ in what they dispatch.

They come straight from the spec: planning a whole tier to pick them from would take far longer.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from harness import checks
from harness.model.case import Case
from harness.model.errors import NoSuchCase
from harness.model.ids import CaseId, axis_of
from harness.model.steps import Step, along, crossed
from harness.plan.labels import TooLarge, defaults, size_label
from harness.plan.resolve import resolve
from harness.spec.expression import Expression
from harness.spec.types import Omitted, Spec, TensorSpec, tensors_in

MAX_BYTES = 2**18  # of a case's operands
MAX_LABELS = 3  # of an argument or a size, besides those that may choose another kernel
MAX_PATHS = 6  # to other kernels, on which each argument is changed too


def probes(specs: Sequence[Spec]) -> Iterator[Case]:
    for spec in specs:
        found = {case.id: case for case in _Prober(spec).cases()}
        yield from (case for case in found.values() if case.operand_bytes <= MAX_BYTES)


class _Prober:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.lead = spec.dtypes[0]
        self.changes = {name: _changes(spec, name) for name in (*spec.sizes, *spec.arguments)}
        self.all_changes = [step for steps in self.changes.values() for step in steps]
        self.axes = {axis for step in self.all_changes for axis in step}
        forks = [step for name in spec.arguments for step in _forks(spec, name)]
        self.paths = [{}, *forks, *self._numbers()]

    def cases(self) -> Iterator[Case]:
        spec = self.spec
        for dtype in spec.dtypes:
            yield from self._valid(spec.checks[0], [{}], dtype)
        for check in filter(_may_steer, spec.checks):
            yield from self._valid(check, self._steps(check), self.lead)

    def _steps(self, check: str) -> Iterator[Step]:
        named = checks.named(check)
        yield from self.paths
        if named.derivatives > 1:
            return
        if named.aspect:  # its own axes are switches
            yield from crossed(self.paths, [{axis: "true"} for axis in named.axes])
            return
        yield from crossed(self.paths, along("form", self.spec.forms))
        if named.derivatives:
            yield from along("wrt", [name for name, _ in self._tensors()])
        if named.derivatives or named.form:
            yield from self._variations()
        else:
            yield from self._forward_steps()

    def _variations(self) -> list[Step]:
        varied = [*list(self.spec.sizes)[:1], *self.spec.arguments]
        firsts = [step for name in varied for step in self.changes[name][:1]]
        return [*self.all_changes, *crossed(self.paths[:MAX_PATHS], firsts)]

    def _forward_steps(self) -> Iterator[Step]:
        yield from ({f"{name}.layout": "offset"} for name, _ in self._tensors()[:1])
        if "backward" in self.spec.checks:  # which makes the same calls
            steps = [step for changes in self.changes.values() for step in changes[:1]]
        else:
            steps = self._variations()
        # Autograd hides some composite overloads that MPS implements. Inference mode does not.
        yield from crossed([*self.paths, *steps], along("grad_mode", ["inference"]))

    def _tensors(self) -> list[tuple[str, TensorSpec]]:
        first = {name: next(iter(choices.values())) for name, choices in self.spec.args.items()}
        return [each for name, choice in first.items() for each in tensors_in(name, choice)]

    def _numbers(self) -> Iterator[Step]:
        """A Python number for a tensor takes another overload. Two values tell that it varies."""
        for (name, tensor), values in product(self._tensors(), ("ordinary", "ties")):
            if "number" in tensor.accepts:
                yield {f"{name}.shape": "number", f"{name}.values": values}

    def _valid(self, check: str, steps: Iterable[Step], dtype: str) -> Iterator[Case]:
        """Each step, with one more change where it is not valid alone."""
        for step in steps:
            is_one_change = len(step.keys() & self.axes) == 1
            repairs = self.all_changes if is_one_change else []
            tried = (self._case(check, repair | step, dtype) for repair in [{}, *repairs])
            if case := next(filter(None, tried), None):
                yield case

    def _case(self, check: str, step: Step, dtype: str) -> Case | None:
        known = defaults(self.spec)
        point = {axis: label for axis, label in step.items() if known.get(axis) != label}
        try:
            case = resolve(self.spec, CaseId(self.spec.op, check, dtype, self.spec.steps | point))
        except (NoSuchCase, TooLarge):
            return None
        is_empty = any(0 in operand.shape for operand in case.operands)
        # The harness clones what a call in place will write, and that clone is not the op's.
        return None if case.gradient and (is_empty or case.in_place) else case


def _may_steer(name: str) -> bool:
    check = checks.named(name)
    return name in ("forward", "generator") or bool(check.derivatives or check.form)


def _changes(spec: Spec, name: str) -> list[Step]:
    if name in spec.sizes:
        return along(name, map(size_label, spec.sizes[name].choices[1:MAX_LABELS]))
    return along(axis_of(name), list(spec.arguments[name])[1:MAX_LABELS])


def _forks(spec: Spec, name: str) -> list[Step]:
    """What tends to choose another kernel: other text, as of a `mode`, or another type."""
    labels: dict[object, str] = {}
    for label, choice in spec.arguments[name].items():
        labels.setdefault(_type_of(choice), label)
    return along(axis_of(name), list(labels.values())[1:])


def _type_of(choice: Any) -> object:
    if isinstance(choice, Expression) and not choice.names:
        value = choice(str)
        return value if isinstance(value, str | None) else "number"
    if isinstance(choice, Omitted):
        return None
    return type(choice) if isinstance(choice, TensorSpec | tuple) else "number"
