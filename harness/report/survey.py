"""Goes through the runs an op at a time, and keeps only counts, and the news in groups."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from harness.expectations.lists import Lists
from harness.model.dtypes import ITEM_SIZES
from harness.model.ids import Cell
from harness.report.columns import Column, timestamp
from harness.report.groups import Group, groups_of_op
from harness.report.history import History, Night
from harness.report.naming import headings, link_keys
from harness.report.square import COUNTS, TOPICS, Square, Squares
from harness.report.track import Track
from harness.report.ways import support_by_dtype

FIELDS = ("op", "dtype", "platform", "state", "support", "fails", "kinds", *COUNTS)
_DTYPE_ORDER = {dtype: index for index, dtype in enumerate(ITEM_SIZES)}
_MOST_SHARDS = 20  # that a warning names


def in_order(dtypes: Iterable[str]) -> list[str]:
    last = len(_DTYPE_ORDER)
    return sorted(set(dtypes), key=lambda dtype: (_DTYPE_ORDER.get(dtype, last), dtype))


@dataclass
class Survey:
    tracks: list[Track]
    squares: pd.DataFrame  # a row for each op, dtype and platform, with FIELDS
    groups: list[Group]
    absent_platforms: list[str]  # the last report had them

    @property
    def names(self) -> list[str]:
        return [track.column.name for track in self.tracks]

    def groups_of(self, topic: str) -> list[Group]:
        return [group for group in self.groups if group.topic == topic]

    def platforms(self) -> list[dict[str, Any]]:
        columns = [track.column for track in self.tracks]
        return [
            {**heading._asdict(), "key": key, **_platform(track)}
            for heading, key, track in zip(headings(columns), link_keys(columns), self.tracks)
        ]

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
            if not track.column.is_baseline
            for entry, count in track.unexpected_passes().items()
        ]


def place(file: str, line: int) -> str:
    """Without the folders of the machine that made the report."""
    return f"{Path(*Path(file).parts[-2:])}:{line}"


def survey(
    columns: Sequence[Column],
    lists: Lists,
    history: History,
    visit: Callable[[str, Squares], None] | None = None,
) -> Survey:
    """`visit` is given each op's squares while they are in memory."""
    tracks = [Track(column, lists, history, columns) for column in columns]
    rows: list[dict[str, Any]] = []
    groups: list[Group] = []
    for op, dtypes in _dtypes_by_op(tracks).items():
        squares = {dtype: _squares_of(Cell(op, dtype), tracks) for dtype in in_order(dtypes)}
        groups += groups_of_op(op, squares, columns)
        rows += _rows(op, squares, columns)
        if visit:
            visit(op, squares)
    groups.sort(key=lambda group: (TOPICS.index(group.topic), -sum(group.cases.values())))
    absent = history.left_behind(lines_of(tracks))
    return Survey(tracks, pd.DataFrame(rows, columns=list(FIELDS)), groups, absent)


def lines_of(tracks: Sequence[Track]) -> list[list[Night]]:
    """The nights of each column that history follows, up to tonight."""
    return [[*track.nights, track.night] for track in tracks if not track.column.is_baseline]


def _dtypes_by_op(tracks: Sequence[Track]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for cell in {cell for track in tracks for cell in track.cells}:
        op, dtype = Cell.named(cell)
        found[op].append(dtype)
    return {op: found[op] for op in sorted(found, key=lambda op: (op.lower(), op))}


def _squares_of(cell: Cell, tracks: Sequence[Track]) -> list[Square]:
    return [track.square(str(cell)) for track in tracks]


def _rows(op: str, squares: Squares, columns: Sequence[Column]) -> Iterator[dict[str, Any]]:
    supports = [
        support_by_dtype({dtype: row[index] for dtype, row in squares.items()})
        for index in range(len(columns))
    ]
    for dtype, row in squares.items():
        for column, square, support in zip(columns, row, supports):
            if state := square.state:
                yield {
                    "op": op,
                    "dtype": dtype,
                    "platform": column.name,
                    "state": state,
                    "support": support[dtype].level,
                    "fails": support[dtype].fails,
                    "kinds": " ".join(square.kinds),
                    **{name: square.counts[name] for name in COUNTS},
                }


def _platform(track: Track) -> dict[str, Any]:
    column = track.column
    return {
        "label": column.name,
        "is_baseline": column.is_baseline,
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
    if column.is_baseline:
        return None
    if column.baseline:
        return _compared_with(column.baseline, column)
    if track.has_overlap:
        earlier = [part for part in column.parts if not part.is_shown] or column.shown[:-1]
        return {"started": timestamp(earlier[-1].started), "differences": {}}
    if not track.nights:
        return None
    return _compared_with(track.nights[-1], column)


def _compared_with(earlier: Column | Night, column: Column) -> dict[str, Any]:
    labels = {"label": (earlier.label, column.label)} if earlier.label != column.label else {}
    differences = labels | earlier.platform.differences(column.platform)
    return {"started": timestamp(earlier.started), "differences": differences}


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
    baseline = None if column.is_baseline else column.baseline
    if baseline and (baseline.missing_shards or baseline.unfinished_cells):
        yield "its baseline is not complete"
    if note := track.tally.expectations.note:
        yield note
