"""Finds entries that can never take effect: they match no case, or another entry already covers them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from harness import checks
from harness.expectations.entry import Condition, Entry, facts_of, where_mismatch
from harness.expectations.lists import Lists, list_name
from harness.model.case import Case
from harness.model.errors import InputError, suggest
from harness.model.ids import EXIT_CHECK, has_axis
from harness.model.outcome import untried
from harness.plan.planner import cell_dtypes, plan_cell
from harness.plan.resolve import case_named
from harness.spec.catalog import Catalog
from harness.spec.types import TIERS

_UNPLANNED = ("seed", "opinfo")  # axes that only some runs have


def problems(entries: Sequence[Entry], lists: Lists, catalogs: Sequence[Catalog]) -> Iterator[str]:
    """Of these entries of the lists. An op's spec is that of the first catalog to have it."""
    plans = _Plans(catalogs)
    for entry in entries:
        if cause := _no_platform(entry) or _no_case(entry, plans):
            yield f"{entry.place}: {cause}"
        elif shadow := _shadow(entry, lists):
            yield f"{entry.place}: this entry is shadowed by {shadow.place}, which covers all of it. Remove one."


def _no_platform(entry: Entry) -> str | None:
    name = list_name(entry.file)
    macos = [
        each.also(f"=={name[6:]}") if name.startswith("macos-") else each
        for each in entry.when.macos
    ]
    for key, ranges in (("macos", macos), ("torch", entry.when.torch)):
        if ranges and all(each.is_empty for each in ranges):
            return f"no {key} version that uses this list is in its range. Correct the range, or move the entry."
    return None


def _no_case(entry: Entry, plans: "_Plans") -> str | None:
    check = entry.where.get("check")
    if (
        "opinfo" in entry.where
        or any(has_axis(each, "opinfo") for each in entry.cases)
        or (check and check.labels == {EXIT_CHECK})
    ):
        return None
    for pattern in entry.ops:
        ops = [op for op in plans.catalogs if fnmatchcase(op, pattern)]
        if not ops:
            return f"this entry matches no case: no spec has the op {pattern!r}. {suggest(pattern, plans.catalogs)}"
        where = {
            axis: condition for axis, condition in entry.where.items() if axis not in _UNPLANNED
        }
        fixed, tried = replace(entry, where=where), []
        for case_id, facts in (each for op in ops for each in plans.cases(op, fixed)):
            if not fixed.mismatch(case_id, facts):
                break
            tried.append(facts)
        else:
            return f"this entry matches no case of {pattern}. {_hint(fixed, tried)}"
    return None


def _hint(entry: Entry, tried: list[dict[str, str]]) -> str:
    for axis, condition in entry.where.items() if tried else ():
        if all(where_mismatch({axis: condition}, facts) for facts in tried):
            labels = sorted(
                {
                    label
                    for facts in tried
                    for name, label in facts.items()
                    if axis in (name, name.rpartition(".")[2])
                }
            )
            if not labels:
                return f"It has no axis {axis!r}. {suggest(axis, {name: None for facts in tried for name in facts})}"
            return f"None has that {axis}. {suggest(min(condition.labels, default=''), labels)}"
    return "Widen it, or remove it; `mpsdiff xfail explain CASE` shows a case's facts."


class _Plans:
    """Planning takes most of the time, so a cell is planned once, and no further than it is read."""

    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.catalogs = {op: catalog for catalog in reversed(catalogs) for op in catalog.ops}
        self._cells: dict[
            tuple[str, str],
            tuple[list[tuple[str, str, dict[str, str]]], Iterator[tuple[str, Case]]],
        ] = {}

    def cases(self, op: str, entry: Entry) -> Iterator[tuple[str, dict[str, str]]]:
        for text in entry.cases:
            with suppress(InputError):  # a glob, or an id that means nothing today
                case = case_named(self.catalogs[op], text)
                yield from [(case.id, _facts(case))] * (case.op == op)
        wanted = entry.where.get("dtype")
        dtypes = [
            each
            for each in cell_dtypes(self.catalogs[op].ops[op])
            if not wanted or wanted.holds(each)
        ]
        for tiers in (TIERS[:-1], TIERS[-1:]):
            for dtype in dtypes:
                for tier, case_id, facts in self._cell(op, dtype):
                    if tier in tiers:
                        yield case_id, facts
                    elif tier == TIERS[-1]:
                        break

    def _cell(self, op: str, dtype: str) -> Iterator[tuple[str, str, dict[str, str]]]:
        on_request = [check for check in checks.ALL if check.on_request]
        planned = plan_cell(
            self.catalogs[op].ops[op], dtype, TIERS[-1], huge=True, requested=on_request
        )
        known, rest = self._cells.setdefault((op, dtype), ([], planned))
        yield from known
        for tier, case in rest:
            known.append((tier, case.id, _facts(case)))
            yield known[-1]


def _facts(case: Case) -> dict[str, str]:
    return facts_of(untried(case))


def _shadow(entry: Entry, lists: Lists) -> Entry | None:
    """Of two that are alike, the later one is the shadowed."""
    name = list_name(entry.file)
    shared = lists.entries.get("common", []) if name.startswith("macos-") else []
    earlier = True
    for other in (*shared, *lists.entries[name]):
        if other is entry:
            earlier = False
        elif _covers(other, entry) and (earlier or not _covers(entry, other)):
            return other
    return None


def _covers(wide: Entry, narrow: Entry) -> bool:
    return (
        all(map(wide.names, narrow.ops))
        and (
            not wide.cases
            or (bool(narrow.cases) and all(_named(case, wide.cases) for case in narrow.cases))
        )
        and all(
            axis in narrow.where and _implies(narrow.where[axis], each)
            for axis, each in wide.where.items()
        )
        and all(each in narrow.exceptions for each in wide.exceptions)
        and wide.when.includes(narrow.when)
        and (not wide.run or (narrow.run and _excuses_as_much(wide, narrow)))
    )


def _excuses_as_much(wide: Entry, narrow: Entry) -> bool:
    """A strict entry inside one that is not still tells when its cases pass."""
    return (
        set(narrow.expect) <= set(wide.expect)
        and (narrow.ceiling or 0) <= (wide.ceiling or 0)
        and wide.cause in (None, narrow.cause)
        and (
            not wide.messages
            or (bool(narrow.messages) and set(narrow.messages) <= set(wide.messages))
        )
        and (wide.is_strict or not narrow.is_strict)
    )


def _named(case: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(case, each) for each in patterns)


def _implies(narrow: Condition, wide: Condition) -> bool:
    if narrow.negated:
        return wide.negated and _implies(
            replace(wide, negated=False), replace(narrow, negated=False)
        )
    inside = all(
        not wide.negated and any(each.includes(part) for each in wide.ranges)
        for part in narrow.ranges
    )
    return inside and all(map(wide.holds, narrow.labels))
