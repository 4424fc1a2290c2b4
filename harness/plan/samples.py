"""The plan of `--opinfo`: torch's own samples as cases, compared as the op's spec says, if any."""

import fnmatch
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from harness.model.case import (
    PROPERTIES,
    Call,
    Case,
    Comparison,
    Gradient,
    Operand,
    Refusals,
)
from harness.model.errors import InputError, suggest
from harness.model.ids import CaseId, Cell, parse_id
from harness.model.messages import Topic
from harness.model.operand_kinds import ON_HOST
from harness.model.sample import SAMPLE_AXIS, Sample
from harness.model.wire import Ask, ListOpInfoOps, ListSamples
from harness.plan.selection import Plan, Selection
from harness.spec.catalog import Catalog
from harness.spec.types import Spec, tensors_in

# The first two say nothing of other calls.
_LENIENCE = ("random", "metadata", "exact", "elementwise", "accumulating")


class SamplePlan(Plan):
    def __init__(
        self, selection: Selection, ask: Ask, catalog: Catalog, only: Collection[str] | None = None
    ) -> None:
        self._ask = ask
        self._ops = ask(ListOpInfoOps())
        by_alias = {alias: specs for specs in catalog.ops.values() for alias in specs[0].aliases}
        self._specs = by_alias | dict(catalog.ops)
        self._latest: tuple[Cell, dict[str, Case]] | None = None
        super().__init__(selection, catalog, only)

    def digest(self) -> str:
        described = {self._specs[cell.op][0].op for cell in self.cells if cell.op in self._specs}
        return self.catalog.digest(described)

    def op_names(self) -> Collection[str]:
        return self._ops

    def ops_matching(self, pattern: str) -> list[str]:
        found = [op for op in self._ops if self._is_called(op, pattern)]
        found = found or self._matching_in_the_specs(pattern)
        if not found:
            hint = f"{suggest(pattern, self._ops)} `mpsdiff list --opinfo --ops` prints them all."
            raise InputError(f"OpInfo has no op {pattern!r}. {hint}")
        return found

    def _is_called(self, op: str, pattern: str) -> bool:
        return any(fnmatch.fnmatchcase(name, pattern) for name in (op, *self._ops[op].aliases))

    def _matching_in_the_specs(self, pattern: str) -> list[str]:
        try:
            return [op for op in self.catalog.matching(pattern) if op in self._ops]
        except InputError:
            return []

    def dtypes_of(self, op: str) -> list[str]:
        return self._ops[op].dtypes

    def case_named(self, text: str) -> Case:
        case_id = parse_id(text.strip())
        if SAMPLE_AXIS not in case_id.point:
            raise InputError(
                f"{text} is no OpInfo sample. Run it apart from those, and without --opinfo."
            )
        cell = Cell(case_id.op, case_id.dtype)
        known = cell.op in self._ops and cell.dtype in self.dtypes_of(cell.op)
        case = self._cases_of(cell).get(str(case_id)) if known else None
        if case is None:
            hint = f"`mpsdiff list --opinfo --op {cell.op}` prints ids."
            raise InputError(f"this torch has no sample {text}. {hint}")
        return case

    def planned(self, cell: Cell, only_tier: str | None) -> Iterator[tuple[str, Case]]:
        if only_tier in (None, "smoke"):
            for case in self._cases_of(cell).values():
                yield "smoke", case

    def _cases_of(self, cell: Cell) -> dict[str, Case]:
        if self._latest is None or self._latest[0] != cell:
            specs = self._specs.get(cell.op, ())
            cases = (_case(cell, sample, specs) for sample in self._ask(ListSamples(*cell)))
            self._latest = cell, {case.id: case for case in cases if case}
        return self._latest[1]


def _case(cell: Cell, sample: Sample, specs: Sequence[Spec]) -> Case | None:
    """None for the backward of a sample with no gradient, or with none that the spec trusts."""
    spec = _fitting(specs, sample)
    case_id = _sample_id(cell, sample)
    gradient = Gradient(results=spec.differentiate if spec else None)
    case = Case(
        id=str(case_id),
        op=cell.op,
        check=case_id.check,
        dtype=cell.dtype,
        call=_as_the_spec_says(sample.call, spec, specs) if spec else sample.call,
        comparison=_comparison(sample, spec),
        gradient=gradient if sample.backward else None,
    )
    if sample.backward and not _has_a_trusted_gradient(case, spec):
        return None
    if sample.refusable or case.has_doubles or any(each.optional for each in specs):
        return replace(case, refusals=Refusals(device=frozenset([Topic.DTYPES])))
    return case


def _sample_id(cell: Cell, sample: Sample) -> CaseId:
    point = {SAMPLE_AXIS: str(sample.index)}
    if sample.variant:
        point["variant"] = sample.variant
    return CaseId(cell.op, "backward" if sample.backward else "forward", cell.dtype, point)


def _has_a_trusted_gradient(case: Case, spec: Spec | None) -> bool:
    if spec and spec.comparison.property and "backward" not in spec.checks:
        return False
    return any(operand.requires_grad for operand in case.operands)


def _fitting(specs: Sequence[Spec], sample: Sample) -> Spec | None:
    """The most lenient variant that may be the sample's. `max(x)` is not `max(x, dim)`, for one."""
    values = [value for _, value in sample.call.arguments]
    if sample.random:
        return next((spec for spec in specs if spec.is_random), None)
    if all(isinstance(value, Operand) for value in values):
        specs = [spec for spec in specs if len(spec.args) == len(values)] or specs

    def lenience(spec: Spec) -> tuple[int, ...]:
        how = spec.comparison
        return (None, *PROPERTIES).index(how.property), _LENIENCE.index(how.rule), how.cancellation

    return max(specs, key=lenience, default=None)


def _comparison(sample: Sample, spec: Spec | None) -> Comparison:
    known = spec.comparison if spec else Comparison()
    if sample.random:
        is_described = spec and (not sample.backward or "backward" in spec.checks)
        return Comparison("random" if is_described else "metadata")
    if sample.undefined or (sample.distrusted and not spec):
        return Comparison("metadata", strides="read", transfers=known.transfers)
    # Such a sample of a random op draws nothing, as dropout in eval mode.
    rule = "accumulating" if known.rule == "random" else known.rule
    # The reference gets the sample's own strides: there may be no spec to say that they are read.
    return replace(known, rule=rule, strides=known.strides or "read", support=None)


def _as_the_spec_says(call: Call, spec: Spec, variants: Sequence[Spec]) -> Call:
    """Keeps on the CPU what must stay there, and spells out a default that a property needs."""
    hosts = _host_arguments(variants)
    arguments = []
    for name, value in call.arguments:
        if name in hosts and isinstance(value, Operand):
            value = replace(value, kind=ON_HOST)
        arguments.append((name, value))
    may_have_no_dim = "null" in spec.args.get("dim", ())
    if spec.comparison.property and may_have_no_dim and "dim" not in dict(arguments):
        # The op's default, where the property's own is the last dimension.
        arguments.append(("dim", None))
    return replace(call, arguments=tuple(arguments))


def _host_arguments(variants: Sequence[Spec]) -> set[str]:
    """Those that stay on the CPU, both by name and by position."""
    hosts = set()
    for variant in variants:
        for position, (name, choices) in enumerate(variant.args.items()):
            if any(tensor.host for _, tensor in tensors_in(name, tuple(choices.values()))):
                hosts |= {name, f"arg{position}"}
    return hosts
