"""Sorts runs into a column for each platform: those shown, their baseline, and what they lack."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
            self.label = self.run.platform.label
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

    def __post_init__(self) -> None:
        self.shown = [part for part in self.parts if part.is_shown]
        self.platform: Platform = self.shown[-1].run.platform
        self.started = self.shown[-1].started
        self._fixed = [part for part in self.shown if part.seed is None]
        self.scopes = sorted({part.scope for part in self._fixed})
        self.missing_shards = list(self._missing_shards())
        self.unfinished_cells = self._unfinished_cells()
        self.cells = self.unfinished_cells.union(*(part.packed.cells for part in self.parts))
        self._planned: set[str] = set()
        for part in self._fixed:
            self._planned.update(part.run.cells, part.packed.cells)

    def lacks(self, cell: str) -> bool:
        """Whether the runs meant to cover more of the cell than they did."""
        is_of_a_missing_shard = bool(self.missing_shards) and cell not in self._planned
        return is_of_a_missing_shard or cell in self.unfinished_cells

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


def read_columns(paths: Iterable[Path | str]) -> list[Column]:
    by_label: dict[str, list[Part]] = defaultdict(list)
    for part in sorted(map(Part, run_files(paths)), key=lambda part: part.started):
        by_label[part.label].append(part)
    columns = []
    for parts in by_label.values():
        needed = _needed(parts)
        for part in needed:
            part.load()
        columns.append(Column(needed))
    return sorted(columns, key=lambda column: _order(column.platform))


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


def _order(platform: Platform) -> tuple[object, ...]:
    macos, torch = _release(platform.macos), _release(platform.torch)
    return platform.device != "mps", platform.device, macos, torch, platform.label


def _release(text: str | None) -> tuple[int, ...]:
    version = version_of(text or "")
    return version.release if version else ()


class ColumnHeading(NamedTuple):
    title: str  # the system
    subtitle: str  # torch, and whatever else tells the column from the others


def headings(platforms: list[Platform]) -> list[ColumnHeading]:
    found = [ColumnHeading(_title(each), f"torch {each.torch}") for each in platforms]
    for particulars in zip(*map(_particulars, platforms)):
        found = _told_apart(found, particulars)
    return found


def _title(platform: Platform) -> str:
    is_mac = platform.macos and platform.device == "mps"
    return f"macOS {platform.macos}" if is_mac else platform.device


def _told_apart(names: list[ColumnHeading], particulars: Sequence[str]) -> list[ColumnHeading]:
    """Adds its particular to each heading that it shares with a column that has another."""
    under: dict[ColumnHeading, set[str]] = defaultdict(set)
    for name, particular in zip(names, particulars):
        under[name].add(particular)
    told = []
    for name, particular in zip(names, particulars):
        if particular and len(under[name]) > 1:
            name = ColumnHeading(name.title, f"{name.subtitle}, {particular}")
        told.append(name)
    return told


def _particulars(platform: Platform) -> list[str]:
    machine = f"{platform.chip} VM" if platform.vm else platform.chip
    settings = " ".join(f"{name}={value}" for name, value in sorted(platform.settings.items()))
    return [machine, settings, platform.build or "", platform.macos or "", platform.system]
