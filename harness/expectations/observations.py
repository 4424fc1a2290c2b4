"""What the runs of one platform show together, and what they leave out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from harness.expectations.ranges import version_of
from harness.model.errors import InputError
from harness.model.ids import op_of
from harness.model.outcome import Outcome, untried
from harness.model.status import Status
from harness.plan.planner import cell_dtypes, plan_cell
from harness.results.merge import shard_of
from harness.results.run import Run
from harness.spec.catalog import Catalog, load_catalog
from harness.spec.types import TIERS

_WEIGHT = {
    Status.FAIL: 3,
    Status.PASS: 2,
    Status.NOT_RUN: 0,
}  # of two outcomes of one case, the weightier counts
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
        return max(
            (run.selection.get("tier", TIERS[0]) for run in runs), key=TIERS.index, default=TIERS[0]
        )

    def times_passed(self, outcome: Outcome) -> int:
        found = (run.outcomes.get(outcome.id) for run in self.runs)
        return sum(each is not None and each.status is Status.PASS for each in found)

    def _is_whole(self, op: str) -> bool:
        """Whether the op's cases in its tier are all there, as the runs themselves tell."""
        wide = [
            run
            for run in self.runs
            if run.selection.get("tier", TIERS[0]) == self.tier(op)
            and (run.selection.get("seed") is None or not self._fixed_runs(op))
            and not any(run.selection.get(key) for key in _NARROWING)
            and run.selection.get("examples", True)
        ]
        naming = [run for run in wide if any(run is each for each in self._runs_of[op])]
        cells = {cell for run in naming for cell in run.cells if op_of(cell) == op}
        if any(
            all(cell not in run.finished_cells or cell in run.cut_cells for run in naming)
            for cell in cells
        ):
            return False
        for run in naming:
            alike = [
                each
                for each in wide
                if all(each.selection.get(key) == run.selection.get(key) for key in OP_FLAGS)
            ]
            shards = {shard_of(each) for each in alike}
            count = shard_of(run)[1]
            if all(
                (index + 1, count) in shards for index in range(count)
            ) and not run.selection.get("missing_shards"):
                return True
        return False

    def left_out(self, op: str, tier: str | None = None) -> list[Outcome] | None:
        """The op's cases that no run has, in its own tier or a deeper one. None if its spec is not at hand to tell."""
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
        planned = (
            case
            for dtype in cell_dtypes(specs)
            for _, case in plan_cell(specs, dtype, tier, seed=seed)
        )
        return [untried(case) for case in planned if case.id not in self.by_op[op]]

    def _fixed_runs(self, op: str) -> list[Run]:
        return [run for run in self._runs_of[op] if run.selection.get("seed") is None]

    @cached_property
    def _catalogs(self) -> list[Catalog]:
        found = []
        for paths in dict.fromkeys(tuple(run.selection.get("specs", ())) for run in self.runs):
            try:
                found.append(load_catalog(paths))
            except InputError:  # a run can come from another machine
                continue
        return found


def by_platform(runs: Iterable[Run]) -> list[Observations]:
    """The oldest macOS first, and then the oldest torch, since entries carry forward."""
    groups: dict[str, list[Run]] = defaultdict(list)
    for run in runs:
        groups[
            repr(
                replace(
                    run.platform, python="", settings=dict(sorted(run.platform.settings.items()))
                )
            )
        ].append(run)
    return sorted(map(Observations, groups.values()), key=_age)


def _age(seen: Observations) -> tuple[object, ...]:
    platform = seen.platform
    versions = (
        version_of(text or "") or version_of("0") for text in (platform.macos, platform.torch)
    )
    return *versions, len(platform.settings), seen.runs[-1].started
