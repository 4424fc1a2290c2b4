"""Goes through the runs an op at a time, and keeps only what every format needs: counts, and the news in groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from harness.expectations.lists import Lists
from harness.model.dtypes import ITEM_SIZES
from harness.model.ids import Cell
from harness.report.columns import headings, read_columns
from harness.report.history import History
from harness.report.square import COUNTS, TOPICS, Note, Square
from harness.report.track import Track

Squares = dict[str, list[Square]]  # dtype -> one for each column
FIELDS = ("op", "dtype", "platform", "state", "support", "kinds", *COUNTS)
_DTYPE_ORDER = {dtype: index for index, dtype in enumerate(ITEM_SIZES)}


def in_order(dtypes: Iterable[str]) -> list[str]:
    return sorted(
        set(dtypes), key=lambda dtype: (_DTYPE_ORDER.get(dtype, len(_DTYPE_ORDER)), dtype)
    )


@dataclass
class Group:
    """The cases of one op that share a topic and a kind."""

    topic: str
    op: str
    kind: str
    cases: dict[int, int] = field(
        default_factory=dict
    )  # column -> how many; 0 for a cell whose cases are unknown
    dtypes: list[str] = field(default_factory=list)
    example: str = ""  # the shortest id
    detail: str = ""
    listed: bool = True  # whether the lists excuse every one

    def add(self, column: int, dtype: str, count: int, note: Note | None = None) -> None:
        self.cases[column] = self.cases.get(column, 0) + count
        if dtype not in self.dtypes:
            self.dtypes.append(dtype)
        self.listed &= bool(
            note and note.judgement and note.judgement.entries and not note.judgement.is_news
        )
        if note and (not self.example or len(note.id) < len(self.example)):
            self.example, self.detail = note.id, _detail(note)[:300]


def _detail(note: Note) -> str:
    now, before = note.outcome, note.before
    if now and before and note.topic == "grew":
        return f"the error went from {before.share:.3g} to {now.share:.3g} of its bound"
    if now and note.topic == "changed":
        if before and before.kind and before.kind is not now.kind:
            return f"was {before.kind}; now {now.detail}"
        if note.judgement and note.judgement.entries:
            return f"listed as {note.judgement.entries[0].expectation}; now {now.detail}"
    return now.detail if now else "not in these runs"


@dataclass
class Survey:
    tracks: list[Track]
    squares: pd.DataFrame  # a row for each op, dtype and platform, with FIELDS
    groups: list[Group]
    absent_platforms: list[str]  # the last report had them

    def platforms(self) -> list[dict[str, Any]]:
        names = headings([track.column.platform for track in self.tracks])
        return [
            {"title": name[0], "subtitle": name[1], **_platform(each)}
            for name, each in zip(names, self.tracks)
        ]

    def unexpected_passes(self) -> list[dict[str, Any]]:
        return [
            {
                "column": index,
                "ops": entry.ops,
                "place": place(entry.file, entry.line),
                "reason": entry.reason,
            }
            | {"cases": count}
            for index, track in enumerate(self.tracks)
            for entry, count in track.unexpected_passes().items()
        ]


def place(file: str, line: int) -> str:
    """Without the folders of the machine that made the report."""
    return f"{Path(*Path(file).parts[-2:])}:{line}"


def survey(
    paths: Iterable[Path | str],
    lists: Lists,
    history: History,
    visit: Callable[[str, Squares], None] | None = None,
) -> Survey:
    """`visit` is given each op's squares while they are in memory."""
    columns = read_columns(paths)
    tracks = [Track(column, lists, history, columns) for column in columns]
    labels = [column.platform.label for column in columns]
    rows, groups = [], []
    for op, dtypes in _dtypes_by_op(tracks).items():
        squares = {
            dtype: [track.square(f"{op}/{dtype}") for track in tracks] for dtype in in_order(dtypes)
        }
        groups += _groups(op, squares)
        rows += [
            (
                op,
                dtype,
                label,
                each.state,
                each.support,
                " ".join(each.kinds),
                *(each.counts[n] for n in COUNTS),
            )
            for dtype, row in squares.items()
            for label, each in zip(labels, row)
            if each.state
        ]
        if visit:
            visit(op, squares)
    groups.sort(key=lambda group: (TOPICS.index(group.topic), -sum(group.cases.values())))
    absent = history.left_behind([[*track.nights, track.night] for track in tracks])
    return Survey(tracks, pd.DataFrame(rows, columns=list(FIELDS)), groups, absent)


def _dtypes_by_op(tracks: Sequence[Track]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for cell in {cell for track in tracks for cell in track.cells}:
        op, dtype = Cell.named(cell)
        found[op].append(dtype)
    return dict(sorted(found.items(), key=lambda item: (item[0].lower(), item[0])))


def _groups(op: str, squares: Squares) -> list[Group]:
    found: dict[tuple[str, str], Group] = {}

    def group(topic: str, kind: str) -> Group:
        return found.get((topic, kind)) or found.setdefault((topic, kind), Group(topic, op, kind))

    for dtype, row in squares.items():
        for column, square in enumerate(row):
            for note in square.notes:
                if note.topic not in ("known", "unjudged"):
                    group(note.topic, note.kind).add(column, dtype, 1, note)
            if square.is_partial or square.unnamed_missing:
                group("missing", "").add(column, dtype, square.unnamed_missing)
    return list(found.values())


def _platform(track: Track) -> dict[str, Any]:
    column = track.column
    return {
        "label": column.platform.label,
        "platform": vars(column.platform),
        "started": track.night.stamp,
        "runs": [part.run.path.name for part in column.shown],
        "baseline": _baseline(track),
        "missing_shards": column.missing_shards,
        "unfinished_cells": len(column.unfinished_cells),
        "warnings": _warnings(track),
        "totals": {name: track.totals[name] for name in COUNTS},
    }


def _baseline(track: Track) -> dict[str, Any] | None:
    column = track.column
    if track.has_overlap:
        earlier = [part for part in column.parts if not part.is_shown] or column.shown[:-1]
        return {
            "started": earlier[-1].started.isoformat(timespec="milliseconds"),
            "differences": {},
        }
    if not track.nights:
        return None
    return {
        "started": track.nights[-1].stamp,
        "differences": track.nights[-1].platform.differences(column.platform),
    }


def _warnings(track: Track) -> list[str]:
    column, warnings = track.column, []
    if shards := column.missing_shards:
        warnings.append(
            f"missing shard{'s' * (len(shards) > 1)} {', '.join(shards[:20])}{' ...' * (len(shards) > 20)}"
        )
    if cells := len(column.unfinished_cells):
        warnings.append(f"{cells:,} unfinished cell{'s' * (cells > 1)}")
    for run in (part.run for part in column.shown if part.seed is None and not part.merged_without):
        if run.stopped or not run.ended:
            warnings.append(f"{run.path.name} stopped early ({run.stopped or 'killed'})")
    return [*warnings, *filter(None, [track.tally.expectations.note])]
