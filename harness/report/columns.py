"""Sorts runs into a column for each name: those shown, their baseline, and what they lack."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from harness.expectations.ranges import version_of
from harness.model.errors import InputError
from harness.model.outcome import Outcome
from harness.model.paths import distinct_files
from harness.model.platform import Platform
from harness.results.merge import missing_shards, shard_of
from harness.results.packed import PackedOutcomes, read_packed
from harness.results.run import Run, stream_run

ONE_NIGHT = timedelta(hours=12)  # runs that start within this of each other belong together
# The parts of a selection that may differ from night to night.
_NOT_SCOPE = ("shard", "missing_shards", "seed", "specs")


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return parsed.astimezone(timezone.utc) if parsed.tzinfo else parsed.replace(tzinfo=timezone.utc)


def timestamp(when: datetime) -> str:
    return when.isoformat(timespec="milliseconds")


class Part:
    """One run file of a column."""

    def __init__(self, path: Path) -> None:
        self.run, _ = stream_run(path)
        self.packed = PackedOutcomes(())
        self.is_shown = True  # otherwise it is only a baseline
        try:
            selection = self.run.selection
            self.started = moment(self.run.started)
            self.seed = selection.get("seed")
            self.shard = shard_of(self.run)
            self.merged_without = list(map(str, selection.get("missing_shards", ())))
            self.is_filtered = bool(selection.get("cases") or selection.get("checks"))
            self.name = self.run.name
        except (InputError, ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path}:1: a damaged first line ({error}). Restore it, or leave the run out."
            ) from None
        asked = {key: value for key, value in selection.items() if value and key not in _NOT_SCOPE}
        self.scope = json.dumps(asked, sort_keys=True)

    def load(self) -> None:
        self.run, self.packed = read_packed(self.run.path)


class CellCases(NamedTuple):
    """One cell of one column, by id."""

    shown: dict[str, Outcome]
    before: dict[str, Outcome]
    runs: dict[str, Run]  # where each was last seen


@dataclass
class Column:
    parts: list[Part]  # the oldest first
    baseline: "Column | None" = None  # from --baseline; else its own earlier runs serve
    is_baseline: bool = False  # shown only so that the others can be read beside it

    def __post_init__(self) -> None:
        self.shown = [part for part in self.parts if part.is_shown]
        self.platform: Platform = self.shown[-1].run.platform
        self.label = self.shown[-1].run.launch.label
        self.name = self.shown[-1].name
        self.started = self.shown[-1].started
        self._fixed = [part for part in self.shown if part.seed is None]
        self.scopes = sorted({part.scope for part in self._fixed})
        self.missing_shards = list(self._missing_shards())
        self.unfinished_cells = self._unfinished_cells()
        self.cells: set[str] = self.unfinished_cells.union(
            *(part.packed.cells for part in self.parts),
            self.baseline.cells if self.baseline else (),
        )
        replaced = {(part.scope, part.shard) for part in self.parts if not part.is_shown}
        self._repeats = {
            part.run.path for part in self.shown if (part.scope, part.shard) in replaced
        }
        self._planned: set[str] = set()
        for part in self._fixed:
            self._planned.update(part.run.cells, part.packed.cells)

    def lacks(self, cell: str) -> bool:
        """Whether the runs meant to cover more of the cell than they did."""
        is_of_a_missing_shard = bool(self.missing_shards) and cell not in self._planned
        return is_of_a_missing_shard or cell in self.unfinished_cells

    def repeats_an_earlier_run(self, run: Run) -> bool:
        return run.path in self._repeats

    def cases(self, cell: str) -> CellCases:
        shown: dict[str, Outcome] = {}
        before: dict[str, Outcome] = {}
        runs: dict[str, Run] = {}
        for part in self.parts:
            found = part.packed.outcomes(cell)
            for case_id in found.keys() & shown.keys():
                before[case_id] = shown.pop(case_id)
            if part.is_shown:
                shown |= found
            else:
                before |= found
            runs |= dict.fromkeys(found, part.run)
        if self.baseline:
            before = self.baseline.cases(cell).shown
        return CellCases(shown, before, runs)

    def _missing_shards(self) -> Iterator[str]:
        for part in self._fixed:
            yield from part.merged_without
        for scope in self.scopes:
            shards = {part.shard for part in self._fixed if part.scope == scope}
            yield from missing_shards(shards, next(iter(shards)).total)

    def _unfinished_cells(self) -> set[str]:
        cells: set[str] = set()
        for part in self._fixed:
            if not part.is_filtered:
                cells -= part.run.finished_cells
            cells |= {*part.run.missing_cells, *part.run.cut_cells}
        return cells


def read_columns(
    paths: Iterable[Path | str], baseline_paths: Iterable[Path | str] = ()
) -> list[Column]:
    files, baseline_files = run_files(paths), run_files(baseline_paths)
    if baseline_files:
        columns = _compared_columns(files, baseline_files)
    else:
        columns = [Column(_loaded(parts)) for parts in _by_name(files)]
    return sorted(columns, key=_order)


def _compared_columns(files: list[Path], baseline_files: list[Path]) -> list[Column]:
    """A baseline that is also among the runs gets a column too, if it has a name of its own."""
    baselines = [Column(_latest(parts)) for parts in _by_name(baseline_files)]
    of_baselines = {path.resolve() for path in baseline_files}
    others = [path for path in files if path.resolve() not in of_baselines]
    columns = [
        Column(_latest(parts), _most_alike(parts[-1], baselines))
        for parts in _by_name(others or files)
    ]
    names = {column.name for column in columns}
    asked_for = {path.resolve() for path in files}
    for baseline in baselines:
        is_asked_for = any(part.run.path.resolve() in asked_for for part in baseline.parts)
        if is_asked_for and baseline.name not in names:
            columns.append(Column(baseline.parts, baseline, is_baseline=True))
    return columns


def _most_alike(part: Part, baselines: list[Column]) -> Column:
    def likeness(baseline: Column) -> tuple[object, ...]:
        mine, theirs = part.run.platform, baseline.platform
        return (
            mine.device == theirs.device,
            major_system(mine) == major_system(theirs),
            -len(mine.differences(theirs)),
            part.name == baseline.name,
            baseline.started,
        )

    return max(baselines, key=likeness)


def major_system(platform: Platform) -> str:
    return (platform.macos or platform.system).partition(".")[0]


def is_torch_release(platform: Platform) -> bool:
    version = version_of(platform.torch)
    return version is not None and not version.is_prerelease


def _by_name(files: list[Path]) -> list[list[Part]]:
    """The parts that each column needs."""
    by_name: dict[str, list[Part]] = defaultdict(list)
    for part in sorted(map(Part, files), key=lambda part: part.started):
        by_name[part.name].append(part)
    return [_needed(parts) for parts in by_name.values()]


def _latest(parts: list[Part]) -> list[Part]:
    return _loaded([part for part in parts if part.is_shown])


def _loaded(parts: list[Part]) -> list[Part]:
    for part in parts:
        part.load()
    return parts


def run_files(paths: Iterable[Path | str]) -> list[Path]:
    """Each file once. A folder stands for the runs under it."""
    files = []
    for path in map(Path, paths):
        found = [path]
        if path.is_dir():
            found = sorted([*path.rglob("*.jsonl"), *path.rglob("*.jsonl.gz")])
        if not found:
            raise InputError(
                f"{path}: holds no .jsonl or .jsonl.gz file. Name a run that `mpsdiff run` wrote."
            )
        files += found
    return distinct_files(files)


def _needed(parts: list[Part]) -> list[Part]:
    """Marks the runs that later ones replace, and drops those too old to be even a baseline."""
    series: dict[tuple[str, object], list[Part]] = defaultdict(list)
    for part in parts:
        series[part.scope, part.seed].append(part)
    for members in series.values():
        _mark_replaced(members)
    for part in parts:
        if part.seed is not None and parts[-1].started - part.started > ONE_NIGHT:
            part.is_shown = False
    replaced = [part for part in parts if not part.is_shown]
    baselines = {(part.scope, part.seed is None, part.shard): part for part in replaced}
    return [part for part in parts if part.is_shown or part in baselines.values()]


def _mark_replaced(series: list[Part]) -> None:
    """Once some shards have run again, an earlier night's no longer stands in for tonight's."""
    newest = series[-1]
    latest = {part.shard: part for part in series if part.shard.total == newest.shard.total}
    ran_again = len(latest) < len(series)
    for part in series:
        is_stale = ran_again and newest.started - part.started > ONE_NIGHT
        part.is_shown = latest.get(part.shard) is part and not is_stale


def _order(column: Column) -> tuple[object, ...]:
    platform = column.platform
    device = platform.device != "mps", platform.device
    versions = _release(platform.macos), _release(platform.torch)
    return not column.is_baseline, device, versions, platform.label, column.label


def _release(text: str | None) -> tuple[int, ...]:
    version = version_of(text or "")
    return version.release if version else ()
