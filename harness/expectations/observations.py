"""What the runs of one platform show together, and what they leave out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from harness.expectations.entry import Entry
from harness.expectations.ranges import version_of
from harness.model.errors import InputError
from harness.model.ids import WATCHED, op_of
from harness.model.outcome import Outcome, untried
from harness.model.status import Status
from harness.plan.planner import cell_dtypes, plan_cell
from harness.results.merge import missing_shards, shard_of
from harness.results.run import Run
from harness.spec.catalog import Catalog, load_catalog
from harness.spec.types import TIERS

# Of two outcomes of one case, the weightier counts. Any other status weighs 1.
_WEIGHT = {Status.FAIL: 3, Status.PASS: 2, Status.NOT_RUN: 0}
OP_FLAGS = ("ops", "kernels")  # the parts of a selection that leave out whole ops
_NARROWING = ("dtypes", "checks", "cases", "opinfo")


class Observations:
    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = sorted(runs, key=lambda run: run.started)
        self.platform = self.runs[-1].platform
        self.by_op: dict[str, dict[str, Outcome]] = defaultdict(dict)
        self.wavering: set[str] = set()  # ids that failed in one run, and passed in another
        self._runs_of: dict[str, list[Run]] = defaultdict(list)
        for run in self.runs:
            for outcome in run.outcomes.values():
                self._add(outcome)
            for op in {op_of(cell) for cell in run.cells}:
                self._runs_of[op].append(run)

    def _add(self, outcome: Outcome) -> None:
        known = self.by_op[outcome.op]
        earlier = known.setdefault(outcome.id, outcome)
        edited = earlier.digest != outcome.digest
        if not edited and {earlier.status, outcome.status} == {Status.PASS, Status.FAIL}:
            self.wavering.add(outcome.id)
        if edited or _WEIGHT.get(outcome.status, 1) >= _WEIGHT.get(earlier.status, 1):
            known[outcome.id] = outcome

    def tier(self, op: str) -> str:
        """The deepest that the op was run in, with the fixed plan if there is such a run."""
        runs = self._fixed_runs(op) or self._runs_of[op]
        return max(map(_tier_of, runs), key=TIERS.index, default=TIERS[0])

    def excused_by(self, entry: Entry) -> list[Outcome]:
        """Whatever its `when` says."""
        ops = filter(entry.names, self.by_op)
        return [each for op in ops for each in self.by_op[op].values() if entry.accounts_for(each)]

    def times_passed(self, outcome: Outcome) -> int:
        found = (run.outcomes.get(outcome.id) for run in self.runs)
        return sum(each is not None and each.status is Status.PASS for each in found)

    def _is_whole(self, op: str) -> bool:
        """Whether the op's cases in its tier are all there, as the runs themselves tell."""
        tier = self.tier(op)
        wide = [run for run in self.runs if _tier_of(run) == tier and not _is_narrowed(run)]
        if self._fixed_runs(op):
            wide = list(filter(_is_fixed, wide))
        naming = [run for run in wide if any(run is each for each in self._runs_of[op])]
        cells = {cell for run in naming for cell in run.cells}
        for cell in cells:
            if op_of(cell) == op and not any(_has_all_of(run, cell) for run in naming):
                return False
        return any(_has_every_shard(run, wide) for run in naming)

    def left_out(self, op: str, tier: str | None = None) -> list[Outcome] | None:
        """The op's cases that no run has, in its own tier or a deeper one.

        None if its spec is not at hand to tell.
        """
        if all(run.selection.get(WATCHED) for run in self._runs_of[op]):  # no plan made those
            return None
        own = self.tier(op)
        # Cases that were named may be from any tier, whatever the run's own.
        named = all(run.selection.get("cases") for run in self._runs_of[op])
        tier = max(own, tier or own, "ci" if named else own, key=TIERS.index)
        if tier == own and self._is_whole(op):
            return []
        specs = next((catalog.ops[op] for catalog in self._catalogs if op in catalog.ops), None)
        if specs is None:
            return None
        seed = None if self._fixed_runs(op) else self.runs[-1].selection.get("seed")
        left_out = []
        for dtype in cell_dtypes(specs):
            for _, case in plan_cell(specs, dtype, tier, seed=seed):
                if case.id not in self.by_op[op]:
                    left_out.append(untried(case))
        return left_out

    def _fixed_runs(self, op: str) -> list[Run]:
        return list(filter(_is_fixed, self._runs_of[op]))

    @cached_property
    def _catalogs(self) -> list[Catalog]:
        found = []
        for paths in dict.fromkeys(tuple(run.selection.get("specs", ())) for run in self.runs):
            try:
                found.append(load_catalog(paths))
            except InputError:  # a run can come from another machine
                continue
        return found


def _tier_of(run: Run) -> str:
    return run.selection.get("tier", TIERS[0])


def _is_fixed(run: Run) -> bool:
    return run.selection.get("seed") is None


def _is_narrowed(run: Run) -> bool:
    """Whether it left out some cases of the ops that it ran."""
    return any(map(run.selection.get, _NARROWING)) or not run.selection.get("examples", True)


def _has_all_of(run: Run, cell: str) -> bool:
    return cell in run.finished_cells and cell not in run.cut_cells


def _has_every_shard(run: Run, among: list[Run]) -> bool:
    if run.selection.get("missing_shards"):
        return False
    present = {shard_of(each) for each in among if _asks_for_the_same_ops(each, run)}
    return not missing_shards(present, shard_of(run).total)


def _asks_for_the_same_ops(run: Run, other: Run) -> bool:
    return all(run.selection.get(key) == other.selection.get(key) for key in OP_FLAGS)


def by_platform(runs: Iterable[Run]) -> list[Observations]:
    """The oldest macOS first, and then the oldest torch, since entries carry forward."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        settings = dict(sorted(run.platform.settings.items()))
        platform = replace(run.platform, python="", settings=settings)
        groups[repr(platform)].append(run)
    return sorted(map(Observations, groups.values()), key=_age)


def _age(seen: Observations) -> tuple[object, ...]:
    platform = seen.platform
    oldest = version_of("0")
    macos = version_of(platform.macos or "") or oldest
    torch = version_of(platform.torch or "") or oldest
    return macos, torch, len(platform.settings), seen.runs[-1].started
