"""Goes through the runs an op at a time, and keeps only counts, and the news in groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from harness.expectations.lists import Lists
from harness.model.dtypes import ITEM_SIZES
from harness.model.ids import Cell
from harness.report.columns import headings, read_columns, timestamp
from harness.report.history import History
from harness.report.square import COUNTS, TOPICS, Note, Square
from harness.report.track import Track

Squares = dict[str, list[Square]]  # dtype -> one for each column
FIELDS = ("op", "dtype", "platform", "state", "support", "kinds", *COUNTS)
_DTYPE_ORDER = {dtype: index for index, dtype in enumerate(ITEM_SIZES)}
_MOST_SHARDS = 20  # that a warning names


def in_order(dtypes: Iterable[str]) -> list[str]:
    last = len(_DTYPE_ORDER)
    return sorted(set(dtypes), key=lambda dtype: (_DTYPE_ORDER.get(dtype, last), dtype))


@dataclass
class Group:
    """The cases of one op that share a topic and a kind."""

    topic: str
    op: str
    kind: str
    cases: dict[int, int] = field(default_factory=dict)  # column -> how many; 0 if that is unknown
    dtypes: list[str] = field(default_factory=list)
    example: str = ""  # the shortest id
    detail: str = ""
    listed: bool = True  # whether the lists excuse every one

    def add(self, column: int, dtype: str, count: int, note: Note | None = None) -> None:
        self.cases[column] = self.cases.get(column, 0) + count
        if dtype not in self.dtypes:
            self.dtypes.append(dtype)
        if note is None or not note.is_listed:
            self.listed = False
        if note and (not self.example or len(note.id) < len(self.example)):
            self.example = note.id
            self.detail = _detail(note)[:300]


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

    @property
    def labels(self) -> list[str]:
        return [track.column.platform.label for track in self.tracks]

    def groups_of(self, topic: str) -> list[Group]:
        return [group for group in self.groups if group.topic == topic]

    def platforms(self) -> list[dict[str, Any]]:
        names = headings([track.column.platform for track in self.tracks])
        return [name._asdict() | _platform(track) for name, track in zip(names, self.tracks)]

    def unexpected_passes(self) -> list[dict[str, Any]]:
        return [
            {
                "column": index,
                "ops": entry.ops,
                "place": place(entry.file, entry.line),
                "reason": entry.reason,
                "cases": count,
            }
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
    rows: list[dict[str, Any]] = []
    groups: list[Group] = []
    for op, dtypes in _dtypes_by_op(tracks).items():
        squares = {dtype: _squares_of(Cell(op, dtype), tracks) for dtype in in_order(dtypes)}
        groups += _groups(op, squares)
        rows += _rows(op, squares, labels)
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
    return {op: found[op] for op in sorted(found, key=lambda op: (op.lower(), op))}


def _squares_of(cell: Cell, tracks: Sequence[Track]) -> list[Square]:
    return [track.square(str(cell)) for track in tracks]


def _rows(op: str, squares: Squares, labels: list[str]) -> Iterator[dict[str, Any]]:
    for dtype, row in squares.items():
        for label, square in zip(labels, row):
            if state := square.state:
                yield {
                    "op": op,
                    "dtype": dtype,
                    "platform": label,
                    "state": state,
                    "support": square.support,
                    "kinds": " ".join(square.kinds),
                    **{name: square.counts[name] for name in COUNTS},
                }


def _groups(op: str, squares: Squares) -> list[Group]:
    found: dict[tuple[str, str], Group] = {}

    def group(topic: str, kind: str) -> Group:
        if (topic, kind) not in found:
            found[topic, kind] = Group(topic, op, kind)
        return found[topic, kind]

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
        "warnings": list(_warnings(track)),
        "totals": {name: track.totals[name] for name in COUNTS},
    }


def _baseline(track: Track) -> dict[str, Any] | None:
    column = track.column
    if track.has_overlap:
        earlier = [part for part in column.parts if not part.is_shown] or column.shown[:-1]
        return {"started": timestamp(earlier[-1].started), "differences": {}}
    if not track.nights:
        return None
    last = track.nights[-1]
    return {"started": last.stamp, "differences": last.platform.differences(column.platform)}


def _warnings(track: Track) -> Iterator[str]:
    column = track.column
    if shards := column.missing_shards:
        noun = "shards" if len(shards) > 1 else "shard"
        more = " ..." if len(shards) > _MOST_SHARDS else ""
        yield f"missing {noun} {', '.join(shards[:_MOST_SHARDS])}{more}"
    if cells := len(column.unfinished_cells):
        noun = "cells" if cells > 1 else "cell"
        yield f"{cells:,} unfinished {noun}"
    for part in column.shown:
        run = part.run
        is_cut_short = run.stopped or not run.ended
        if is_cut_short and part.seed is None and not part.merged_without:
            yield f"{run.path.name} stopped early ({run.stopped or 'killed'})"
    if note := track.tally.expectations.note:
        yield note
