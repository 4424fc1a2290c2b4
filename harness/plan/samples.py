"""The plan of `--opinfo`: torch's own samples as cases. An op's spec, if it has one, says how to compare them."""

import fnmatch
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from harness.model.case import (
    PROPERTIES,
    Call,
    Case,
    Comparison,
    Constant,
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

_LENIENCE = (
    "random",
    "metadata",
    "exact",
    "elementwise",
    "accumulating",
)  # the first two say nothing of other calls
_NOT_ON_MPS = ("float64", "complex128")


class SamplePlan(Plan):
    def __init__(
        self, selection: Selection, ask: Ask, catalog: Catalog, only: Collection[str] | None = None
    ) -> None:
        self._ask = ask
        self._ops = ask(ListOpInfoOps())
        self._specs = {
            alias: specs for specs in catalog.ops.values() for alias in specs[0].aliases
        } | catalog.ops
        self._latest: tuple[Cell, dict[str, Case]] | None = None
        super().__init__(selection, catalog, only)

    def digest(self) -> str:
        return self.catalog.digest(
            {self._specs[cell.op][0].op for cell in self.cells if cell.op in self._specs}
        )

    def op_names(self) -> Collection[str]:
        return self._ops

    def ops_matching(self, pattern: str) -> list[str]:
        names = {op: (op, *known.aliases) for op, known in self._ops.items()}
        found = [
            op
            for op, known in names.items()
            if any(fnmatch.fnmatchcase(each, pattern) for each in known)
        ]
        try:
            found = found or [op for op in self.catalog.matching(pattern) if op in names]
        except InputError:
            found = []
        if not found:
            hint = f"{suggest(pattern, names)} `mpsdiff list --opinfo --ops` prints them all."
            raise InputError(f"OpInfo has no op {pattern!r}. {hint}")
        return found

    def dtypes_of(self, op: str) -> list[str]:
        return self._ops[op].dtypes

    def case_named(self, text: str) -> Case:
        case_id = parse_id(text.strip())
        if SAMPLE_AXIS not in case_id.point:
            raise InputError(
                f"{text} is no OpInfo sample. Run it apart from those, and without --opinfo."
            )
        known = case_id.op in self._ops and case_id.dtype in self.dtypes_of(case_id.op)
        if not known or not (
            case := self._cases_of(Cell(case_id.op, case_id.dtype)).get(str(case_id))
        ):
            raise InputError(
                f"this torch has no sample {text}. `mpsdiff list --opinfo --op {case_id.op}` prints ids."
            )
        return case

    def planned(self, cell: Cell, only_tier: str | None) -> Iterator[tuple[str, Case]]:
        return (
            ("smoke", case)
            for case in (self._cases_of(cell).values() if only_tier in (None, "smoke") else ())
        )

    def _cases_of(self, cell: Cell) -> dict[str, Case]:
        if self._latest is None or self._latest[0] != cell:
            cases = (
                _case(cell, each, self._specs.get(cell.op, ()))
                for each in self._ask(ListSamples(*cell))
            )
            self._latest = cell, {case.id: case for case in cases if case}
        return self._latest[1]


def _case(cell: Cell, sample: Sample, specs: Sequence[Spec]) -> Case | None:
    """None for the backward of a sample with no gradient, or with none that the spec trusts."""
    spec, check = _fitting(specs, sample), "backward" if sample.backward else "forward"
    point = {SAMPLE_AXIS: str(sample.index)} | (
        {"variant": sample.variant} if sample.variant else {}
    )
    case = Case(
        id=str(CaseId(cell.op, check, cell.dtype, point)),
        op=cell.op,
        check=check,
        dtype=cell.dtype,
        call=_as_the_spec_says(sample.call, spec, specs) if spec else sample.call,
        comparison=_comparison(sample, spec),
        gradient=Gradient(results=spec.differentiate if spec else None)
        if sample.backward
        else None,
    )
    differentiable = any(each.requires_grad for each in case.operands)
    if sample.backward and (
        not differentiable or (spec and spec.comparison.property and check not in spec.checks)
    ):
        return None
    named = [value.name for _, value in case.call.arguments if isinstance(value, Constant)]
    wide = any(dtype in _NOT_ON_MPS for dtype in (*named, *(each.dtype for each in case.operands)))
    if sample.refusable or wide or any(each.optional for each in specs):
        return replace(case, refusals=Refusals(device=frozenset([Topic.DTYPES])))
    return case


def _fitting(specs: Sequence[Spec], sample: Sample) -> Spec | None:
    """The most lenient of the variants that may be the sample's. `max(x)` is not `max(x, dim)`, for one."""
    values = [value for _, value in sample.call.arguments]
    if sample.random:
        return next((spec for spec in specs if spec.comparison.rule == "random"), None)
    if all(isinstance(value, Operand) for value in values):
        specs = [spec for spec in specs if len(spec.args) == len(values)] or specs

    def lenience(spec: Spec) -> tuple[int, ...]:
        how = spec.comparison
        return (None, *PROPERTIES).index(how.property), _LENIENCE.index(how.rule), how.cancellation

    return max(specs, key=lenience, default=None)


def _comparison(sample: Sample, spec: Spec | None) -> Comparison:
    known = spec.comparison if spec else Comparison()
    if sample.random:
        return Comparison(
            "random" if spec and (not sample.backward or "backward" in spec.checks) else "metadata"
        )
    if sample.undefined or (sample.distrusted and not spec):
        return Comparison("metadata", strides="read", transfers=known.transfers)
    # Such a sample of a random op draws nothing, as dropout in eval mode. The reference always gets the sample's own
    # strides, since no spec may be there to say that the op reads them.
    rule = "accumulating" if known.rule == "random" else known.rule
    return replace(known, rule=rule, strides=known.strides or "read", support=None)


def _as_the_spec_says(call: Call, spec: Spec, variants: Sequence[Spec]) -> Call:
    """Keeps on the CPU what must stay there, and spells out a default that the spec's property needs."""
    hosts = {
        position
        for variant in variants
        for i, (name, choices) in enumerate(variant.args.items())
        if any(tensor.host for choice in choices.values() for _, tensor in tensors_in(name, choice))
        for position in (name, f"arg{i}")
    }
    arguments = [
        (
            name,
            replace(value, kind=ON_HOST) if name in hosts and isinstance(value, Operand) else value,
        )
        for name, value in call.arguments
    ]
    if (
        spec.comparison.property
        and "null" in spec.args.get("dim", ())
        and "dim" not in dict(arguments)
    ):
        arguments.append(
            ("dim", None)
        )  # the op's default, where the property's own is the last dimension
    return replace(call, arguments=tuple(arguments))
