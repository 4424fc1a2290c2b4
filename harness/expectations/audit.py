"""Finds entries that can never take effect: they match no case, or another entry covers them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product
from typing import NamedTuple

from harness import checks
from harness.expectations.entry import ABSENT, Condition, Entry, facts_of, where_mismatch
from harness.expectations.lists import Lists, list_name, macos_major
from harness.expectations.ranges import Range, all_included
from harness.model.case import Case
from harness.model.errors import InputError, suggest
from harness.model.ids import EXIT_CHECK, Cell, has_axis
from harness.model.outcome import untried
from harness.plan.planner import cell_dtypes, plan_cell
from harness.plan.resolve import case_named
from harness.spec.catalog import Catalog
from harness.spec.types import TIERS

_UNPLANNED = ("seed", "opinfo")  # axes that only some runs have


class _CaseFacts(NamedTuple):
    id: str
    facts: dict[str, str]

    @classmethod
    def of(cls, case: Case) -> "_CaseFacts":
        return cls(case.id, facts_of(untried(case)))


def problems(entries: Sequence[Entry], lists: Lists, catalogs: Sequence[Catalog]) -> Iterator[str]:
    """Of these entries of the lists. An op's spec is that of the first catalog to have it."""
    plans = _Plans(catalogs)
    for entry in entries:
        if cause := _no_platform(entry) or _no_case(entry, plans):
            yield f"{entry.place}: {cause}"
        elif shadow := _shadow(entry, lists):
            yield (
                f"{entry.place}: this entry is shadowed by {shadow.place}, "
                "which covers all of it. Remove one."
            )


def _no_platform(entry: Entry) -> str | None:
    for key, ranges in (("macos", _macos_in_its_list(entry)), ("torch", entry.when.torch)):
        if ranges and all(each.is_empty for each in ranges):
            return (
                f"no {key} version that uses this list is in its range. "
                "Correct the range, or move the entry."
            )
    return None


def _macos_in_its_list(entry: Entry) -> tuple[Range, ...]:
    major = macos_major(list_name(entry.file))
    if major is None:
        return entry.when.macos
    return tuple(each.within(major) for each in entry.when.macos)


def _no_case(entry: Entry, plans: "_Plans") -> str | None:
    if _is_for_unplanned_cases(entry):
        return None
    for pattern, where in product(entry.ops, _conditions_to_plan(entry)):
        if cause := _no_case_of(pattern, replace(entry, where=where), plans):
            return cause
    return None


def _conditions_to_plan(entry: Entry) -> list[dict[str, Condition]]:
    """Each set must hold in one planned case. A seed draws new rows, which may join any labels."""
    where = {axis: each for axis, each in entry.where.items() if axis not in _UNPLANNED}
    needs_a_seed = "seed" in entry.where and not entry.where["seed"].holds(ABSENT)
    if needs_a_seed and where:
        return [{axis: each} for axis, each in where.items()]
    return [where]


def _is_for_unplanned_cases(entry: Entry) -> bool:
    if "opinfo" in entry.where or any(has_axis(each, "opinfo") for each in entry.cases):
        return True
    return "check" in entry.where and entry.where["check"].labels == {EXIT_CHECK}


def _no_case_of(pattern: str, entry: Entry, plans: "_Plans") -> str | None:
    ops = [op for op in plans.catalogs if fnmatchcase(op, pattern)]
    if not ops:
        advice = suggest(pattern, plans.catalogs)
        return f"this entry matches no case: no spec has the op {pattern!r}. {advice}"
    tried = []
    for op in ops:
        for case in plans.cases(op, entry):
            if not entry.mismatch(case.id, case.facts):
                return None
            tried.append(case.facts)
    return f"this entry matches no case of {pattern}. {_hint(entry, tried)}"


def _hint(entry: Entry, tried: list[dict[str, str]]) -> str:
    for axis, condition in entry.where.items():
        if tried and all(where_mismatch({axis: condition}, facts) for facts in tried):
            return _hint_for_axis(axis, condition, tried)
    return "Widen it, or remove it; `mpsdiff xfail explain CASE` shows a case's facts."


def _hint_for_axis(axis: str, condition: Condition, tried: list[dict[str, str]]) -> str:
    axes = {name: None for facts in tried for name in facts}
    meant = [name for name in axes if axis in (name, name.rpartition(".")[2])]
    if not meant:
        return f"It has no axis {axis!r}. {suggest(axis, axes)}"
    labels: set[str] = set()
    for name in meant:
        labels.update(facts[name] for facts in tried if name in facts)
    asked = min(condition.labels, default="")
    return f"None has that {axis}. {suggest(asked, sorted(labels))}"


class _LazyCell:
    """Planning takes most of the time, so a cell is planned once, and only as far as it is read."""

    def __init__(self, planned: Iterator[tuple[str, Case]]) -> None:
        self._unread = planned
        self._read: list[tuple[str, _CaseFacts]] = []

    def cases(self, tiers: Sequence[str]) -> Iterator[_CaseFacts]:
        for tier, case in self._with_tiers():
            if tier in tiers:
                yield case
            elif tier == TIERS[-1]:
                break

    def _with_tiers(self) -> Iterator[tuple[str, _CaseFacts]]:
        yield from self._read
        for tier, case in self._unread:
            self._read.append((tier, _CaseFacts.of(case)))
            yield self._read[-1]


class _Plans:
    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.catalogs = {op: catalog for catalog in reversed(catalogs) for op in catalog.ops}
        self._cells: dict[tuple[Cell, bool], _LazyCell] = {}

    def cases(self, op: str, entry: Entry) -> Iterator[_CaseFacts]:
        """The op's cases that the entry may match: those it names first, covering rows last."""
        for text in entry.cases:
            with suppress(InputError):  # a glob, or an id that means nothing today
                case = case_named(self.catalogs[op], text)
                if case.op == op:
                    yield _CaseFacts.of(case)
        dtypes = list(filter(entry.admits_dtype, cell_dtypes(self.catalogs[op].ops[op])))
        for rows, tiers, dtype in product((False, True), (TIERS[:-1], TIERS[-1:]), dtypes):
            yield from self._cell(Cell(op, dtype), rows).cases(tiers)

    def _cell(self, cell: Cell, rows: bool) -> _LazyCell:
        if (cell, rows) not in self._cells:
            specs = self.catalogs[cell.op].ops[cell.op]
            on_request = [check for check in checks.ALL if check.on_request]
            planned = plan_cell(
                specs, cell.dtype, TIERS[-1], huge=True, requested=on_request, rows=rows
            )
            self._cells[cell, rows] = _LazyCell(planned)
        return self._cells[cell, rows]


def _shadow(entry: Entry, lists: Lists) -> Entry | None:
    """Of two that are alike, the later one is the shadowed."""
    name = list_name(entry.file)
    shared = [] if macos_major(name) is None else lists.entries.get("common", [])
    earlier = True
    for other in (*shared, *lists.entries[name]):
        if other is entry:
            earlier = False
        elif _covers(other, entry) and (earlier or not _covers(entry, other)):
            return other
    return None


def _covers(wide: Entry, narrow: Entry) -> bool:
    if not _matches_as_much(wide, narrow) or not wide.when.includes(narrow.when):
        return False
    return not wide.run or (narrow.run and _excuses_as_much(wide, narrow))


def _matches_as_much(wide: Entry, narrow: Entry) -> bool:
    if not all(map(wide.names, narrow.ops)):
        return False
    if wide.cases and not (narrow.cases and all(map(wide.names_case, narrow.cases))):
        return False
    for axis, condition in wide.where.items():
        if axis not in narrow.where or not _implies(narrow.where[axis], condition):
            return False
    return all(each in narrow.exceptions for each in wide.exceptions)


def _excuses_as_much(wide: Entry, narrow: Entry) -> bool:
    """A strict entry inside one that is not still tells when its cases pass."""
    if wide.messages and not (narrow.messages and set(narrow.messages) <= set(wide.messages)):
        return False
    limits = (wide.max_error, narrow.max_error), (wide.max_fraction, narrow.max_fraction)
    if any(outer and not (inner and inner <= outer) for outer, inner in limits):
        return False
    return (
        set(narrow.expect) <= set(wide.expect)
        and (narrow.ceiling or 0) <= (wide.ceiling or 0)
        and wide.cause in (None, narrow.cause)
        and (wide.is_strict or not narrow.is_strict)
    )


def _implies(narrow: Condition, wide: Condition) -> bool:
    if narrow.negated:
        return wide.negated and _implies(wide.opposite, narrow.opposite)
    if narrow.ranges and (wide.negated or not all_included(narrow.ranges, wide.ranges)):
        return False
    return all(map(wide.holds, narrow.labels))
