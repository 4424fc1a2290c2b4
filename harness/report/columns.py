"""Sorts runs into columns, one for each platform: which runs are shown, which are their baseline, what is lacking."""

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
from harness.model.platform import Platform
from harness.results.merge import shard_of
from harness.results.packed import PackedOutcomes, read_packed
from harness.results.run import Run, stream_run

ONE_NIGHT = timedelta(hours=12)  # runs that start within this of each other belong together
_NOT_SCOPE = (
    "shard",
    "missing_shards",
    "seed",
    "specs",
)  # of a selection: these may differ from night to night


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text.replace("Z", "+00:00"))
    return parsed.astimezone(timezone.utc) if parsed.tzinfo else parsed.replace(tzinfo=timezone.utc)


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
        self.cells = {
            cell for part in self.parts for cell in part.packed.cells
        } | self.unfinished_cells
        self._planned = {
            cell for part in self._fixed for cell in (*part.run.cells, *part.packed.cells)
        }

    def lacks(self, cell: str) -> bool:
        """Whether the runs meant to cover more of the cell than they did."""
        return cell in self.unfinished_cells or (
            bool(self.missing_shards) and cell not in self._planned
        )

    def cases(self, cell: str) -> CellCases:
        shown: dict[str, Outcome] = {}
        before: dict[str, Outcome] = {}
        runs: dict[str, Run] = {}
        for part in self.parts:
            found = part.packed.outcomes(cell)
            before |= {case_id: shown.pop(case_id) for case_id in found.keys() & shown.keys()}
            (shown if part.is_shown else before).update(found)
            runs |= dict.fromkeys(found, part.run)
        return CellCases(shown, before, runs)

    def _missing_shards(self) -> Iterator[str]:
        yield from (shard for part in self._fixed for shard in part.merged_without)
        for scope in self.scopes:
            shards = {part.shard for part in self._fixed if part.scope == scope}
            count = next(iter(shards))[1]
            yield from (
                f"{index}/{count}" for index in range(1, count + 1) if (index, count) not in shards
            )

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
    files: dict[Path, Path] = {}
    for path in map(Path, paths):
        found = (
            sorted([*path.rglob("*.jsonl"), *path.rglob("*.jsonl.gz")]) if path.is_dir() else [path]
        )
        if not found:
            raise InputError(
                f"{path}: holds no .jsonl or .jsonl.gz file. Name a run that `mpsdiff run` wrote."
            )
        files |= {each.resolve(): each for each in found}
    return list(files.values())


def _needed(parts: list[Part]) -> list[Part]:
    """Marks the runs that later ones replace, and drops those that are too old to be even a baseline."""
    series: dict[tuple[str, object], list[Part]] = defaultdict(list)
    for part in parts:
        series[part.scope, part.seed].append(part)
    for members in series.values():
        _mark_replaced(members)
    for part in parts:
        if part.seed is not None and parts[-1].started - part.started > ONE_NIGHT:
            part.is_shown = False
    baselines = {
        (part.scope, part.seed is None, part.shard): part for part in parts if not part.is_shown
    }
    return [part for part in parts if part.is_shown or part in baselines.values()]


def _mark_replaced(series: list[Part]) -> None:
    """Once some shards have run again, a shard from an earlier night no longer stands in for tonight's."""
    newest = series[-1]
    latest = {part.shard: part for part in series if part.shard[1] == newest.shard[1]}
    ran_again = len(latest) < len(series)
    for part in series:
        is_stale = ran_again and newest.started - part.started > ONE_NIGHT
        part.is_shown = latest.get(part.shard) is part and not is_stale


def _order(platform: Platform) -> tuple[object, ...]:
    releases = [
        version.release if (version := version_of(t or "")) else ()
        for t in (platform.macos, platform.torch)
    ]
    return platform.device != "mps", platform.device, *releases, platform.label


def headings(platforms: list[Platform]) -> list[tuple[str, str]]:
    """A title and a subtitle for each: the system and torch, and whatever else tells columns apart."""
    titles = [f"macOS {p.macos}" if p.macos and p.device == "mps" else p.device for p in platforms]
    subtitles = [f"torch {platform.torch}" for platform in platforms]
    for extras in zip(*map(_particulars, platforms)):
        names = list(zip(titles, subtitles))
        for index, extra in enumerate(extras):
            if extra and any(
                name == names[index] and other != extra for name, other in zip(names, extras)
            ):
                subtitles[index] += f", {extra}"
    return list(zip(titles, subtitles))


def _particulars(platform: Platform) -> list[str]:
    settings = " ".join(f"{name}={value}" for name, value in sorted(platform.settings.items()))
    return [
        platform.chip + " VM" * platform.vm,
        settings,
        platform.build or "",
        platform.macos or "",
        platform.system,
    ]
