"""A selection: which cases a command is about."""

import fnmatch
import re
import time
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from harness import checks
from harness.model import dtypes
from harness.model.case import Case
from harness.model.errors import InputError, suggest
from harness.model.ids import CaseId, Cell
from harness.plan.cost import cost_of
from harness.plan.planner import cell_dtypes, endless_rows, plan_cell, validate
from harness.plan.resolve import Resolution, case_named
from harness.spec.catalog import Catalog, load_catalog

_GLOB = re.compile(r"[*?\[]")
# Just above any row's cost. A row keeps its other sizes at 1 to afford a long one, so each change
# that a follow-up drops may multiply it.
_DEAREST_FOLLOW_UP = 4_000_000


@dataclass(frozen=True)
class Selection:
    """Every field is JSON as it stands, since a run file records it."""

    tier: str = "smoke"
    ops: list[str] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    # Ids, which need not be in the tier, and globs over the tier.
    cases: list[str] = field(default_factory=list)
    specs: list[str] = field(default_factory=list)
    shard: str | None = None
    seed: int | None = None
    examples: bool = True
    huge: bool = False
    kernels: list[str] = field(default_factory=list)
    opinfo: bool = False  # torch's own samples, instead of the specs' cases


class Plan:
    """The cells of a selection. Cases are planned a cell at a time, when they are asked for."""

    def __init__(
        self,
        selection: Selection,
        catalog: Catalog | None = None,
        only: Collection[str] | None = None,
    ) -> None:
        """`only` are the ops that reach the selection's kernels, which takes torch to tell."""
        self.selection = selection
        self._only = only
        self.catalog = catalog or load_catalog(selection.specs)
        self._checks = {check for pattern in selection.checks for check in _checks(pattern)}
        self._globs = [text for text in selection.cases if _GLOB.search(text)]
        self._named: dict[Cell, dict[str, Case]] = {}
        for text in selection.cases:
            if not _GLOB.search(text):
                case = self.case_named(text)
                self._named.setdefault(Cell(case.op, case.dtype), {})[case.id] = case
        self.cells = list(self._cells())

    def cases(self, cell: Cell, only_tier: str | None = None) -> list[Case]:
        """With `only_tier`, just those that this tier adds to the one before."""
        named = self._named.get(cell, {})
        found = dict(named) if only_tier in (None, "smoke") else {}
        if self._globs or not self.selection.cases:
            for tier, case in self.planned(cell, only_tier):
                if only_tier in (None, tier) and case.id not in named and self._matches(case):
                    found[case.id] = case
        return list(filter(self._is_of_a_chosen_check, found.values()))

    def drawn(self, cell: Cell, until: float) -> Iterator[Case]:
        """New rows until that time, for a selection with a seed."""
        assert self.selection.seed is not None
        rows = endless_rows(self.catalog.ops[cell.op], cell.dtype, self.selection.seed)
        return filter(self._is_of_a_chosen_check, takewhile(lambda _: time.time() < until, rows))

    @property
    def draws_rows(self) -> bool:
        """Whether `drawn` can fill the time that the tier leaves."""
        chosen = self.selection
        return chosen.seed is not None and not chosen.cases and not chosen.opinfo

    @property
    def scope(self) -> str:
        """In words. Ids that are spelled out belong to no tier."""
        is_named = self.selection.cases and not self._globs
        return "named cases" if is_named else f"tier {self.selection.tier}"

    def follow_up(self, case_id: CaseId) -> Case | None:
        """A case beside the plan, if it is valid and affordable, and the selection admits it."""
        if self.selection.cases:
            return None
        try:
            call = Resolution(self.catalog.spec_of(case_id), case_id)
            case = call.planned_case()
        except InputError:
            return None
        if cost_of(call) > _DEAREST_FOLLOW_UP:
            return None
        return case if self._is_of_a_chosen_check(case) else None

    def _is_of_a_chosen_check(self, case: Case) -> bool:
        return not self._checks or case.check in self._checks

    def _matches(self, case: Case) -> bool:
        return not self._globs or any(fnmatch.fnmatchcase(case.id, glob) for glob in self._globs)

    def digest(self) -> str:
        return self.catalog.digest({cell.op for cell in self.cells})

    # Where the cases come from. `SamplePlan` has other answers.

    def op_names(self) -> Collection[str]:
        return self.catalog.ops

    def ops_matching(self, pattern: str) -> list[str]:
        return self.catalog.matching(pattern)

    def dtypes_of(self, op: str) -> list[str]:
        validate(self.catalog.ops[op])
        return cell_dtypes(self.catalog.ops[op])

    def case_named(self, text: str) -> Case:
        return case_named(self.catalog, text)

    def planned(self, cell: Cell, only_tier: str | None) -> Iterator[tuple[str, Case]]:
        """Each case up to the tier, with the tier that adds it."""
        chosen = self.selection
        last = only_tier in (None, chosen.tier)
        requested = [check for check in checks.ALL if check.on_request and self._names(check.name)]
        return plan_cell(
            self.catalog.ops[cell.op],
            cell.dtype,
            only_tier or chosen.tier,
            seed=chosen.seed,
            examples=chosen.examples,
            huge=chosen.huge and last,
            requested=requested if last else (),
        )

    def _names(self, check: str) -> bool:
        """Whether the selection spells a check out, and does not just match it."""
        typed = map(str.lower, self.selection.checks)
        return check in typed or any(f"/{check}" in glob for glob in self._globs)

    def _cells(self) -> Iterator[Cell]:
        chosen = self.selection
        ops = {op for pattern in chosen.ops for op in self.ops_matching(pattern)}
        wanted_dtypes = {dtype for pattern in chosen.dtypes for dtype in _dtypes(pattern)}
        index, count = parse_shard(chosen.shard) if chosen.shard else (1, 1)
        for op in self.op_names():
            if ops and op not in ops:
                continue
            if self._only is not None and op not in self._only:
                continue
            for cell in self._cells_of(op):
                is_wanted = not wanted_dtypes or cell.dtype in wanted_dtypes
                if is_wanted and _shard_of(cell, count) == index:
                    yield cell

    def _cells_of(self, op: str) -> list[Cell]:
        planned = self.dtypes_of(op) if self._is_planned(op) else []
        named = [cell.dtype for cell in self._named if cell.op == op]
        return [Cell(op, dtype) for dtype in dict.fromkeys([*planned, *named])]

    def _is_planned(self, op: str) -> bool:
        """Where the selection lists cases, only an op that one of its globs could match is."""
        if not self.selection.cases:
            return True
        start = f"{op}/"
        prefixes = (_GLOB.split(glob)[0] for glob in self._globs)
        return any(start.startswith(prefix) or prefix.startswith(start) for prefix in prefixes)


def _shard_of(cell: Cell, count: int) -> int:
    """It depends on the cell's name alone, so new specs move no old cell."""
    return zlib.crc32(str(cell).encode()) % count + 1


def parse_shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,6})\s*/\s*([0-9]{1,6})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}.")
    return int(found[1]), int(found[2])


def _dtypes(pattern: str) -> list[str]:
    if _GLOB.search(pattern):
        return _matching(pattern, list(dtypes.ITEM_SIZES))
    return list(dtypes.expand(pattern))


def _checks(pattern: str) -> list[str]:
    if _GLOB.search(pattern):
        return _matching(pattern, list(checks.NAMES))
    return [checks.canonical(pattern)]


def _matching(pattern: str, names: list[str]) -> list[str]:
    if found := fnmatch.filter(names, pattern.lower()):
        return found
    raise InputError(f"nothing matches {pattern!r}. {suggest('', names)}")
