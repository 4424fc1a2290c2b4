"""Runs as DataFrames. `docs/reports.md` has examples."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from harness.expectations.lists import Lists, list_folders, load_lists
from harness.model.ids import Cell
from harness.report.columns import read_columns
from harness.report.history import History
from harness.report.survey import Survey, survey

_CATEGORIES = ("platform", "op", "dtype", "check", "status", "kind", "verdict")


class _OutcomeRow(NamedTuple):
    id: str
    platform: str
    op: str
    dtype: str
    check: str
    status: str
    kind: str | None
    verdict: str
    share: float
    seeded: bool
    detail: str


def outcomes(*runs: Path | str, xfail: Path | str | None = None) -> pd.DataFrame:
    """A row for each case and platform. `xfail` means what `--xfail` does."""
    frame = pd.DataFrame(_outcome_rows(runs, _lists(xfail)), columns=list(_OutcomeRow._fields))
    return frame.astype(dict.fromkeys(_CATEGORIES, "category"))


def squares(
    *runs: Path | str,
    xfail: Path | str | None = None,
    history: Path | str | None = None,
    baseline: Path | str | None = None,
) -> pd.DataFrame:
    """A row for each op, dtype and platform, with state and counts. The history is only read."""
    return _survey(runs, xfail, history, baseline).squares


def matrix(
    *runs: Path | str,
    xfail: Path | str | None = None,
    history: Path | str | None = None,
    baseline: Path | str | None = None,
) -> pd.DataFrame:
    """The states, with op and dtype down the side and a column for each platform."""
    return across(_survey(runs, xfail, history, baseline), "state")


def across(found: Survey, values: str) -> pd.DataFrame:
    """One field of the squares, in the report's order; empty where a platform has no such cell."""
    rows = pd.MultiIndex.from_frame(found.squares[["op", "dtype"]].drop_duplicates())
    wide = found.squares.pivot(index=["op", "dtype"], columns="platform", values=values)
    return wide.reindex(index=rows, columns=found.names).fillna("")


def _lists(xfail: Path | str | None) -> Lists:
    return load_lists(list_folders(None if xfail is None else str(xfail)))


def _survey(
    runs: tuple[Path | str, ...],
    xfail: Path | str | None,
    history: Path | str | None,
    baseline: Path | str | None,
) -> Survey:
    columns = read_columns(runs, [baseline] if baseline else [])
    return survey(columns, _lists(xfail), History(Path(history) if history else None))


def _outcome_rows(runs: tuple[Path | str, ...], lists: Lists) -> Iterator[_OutcomeRow]:
    for column in read_columns(runs):
        expectations = lists.for_platform(column.platform)
        for cell in sorted(column.cells):
            op, dtype = Cell.named(cell)
            for outcome in column.cases(cell).shown.values():
                yield _OutcomeRow(
                    id=outcome.id,
                    platform=column.name,
                    op=op,
                    dtype=dtype,
                    check=outcome.check,
                    status=outcome.status.value,
                    kind=outcome.kind.value if outcome.kind else None,
                    verdict=expectations.judge(outcome).verdict.value,
                    share=outcome.share,
                    seeded=outcome.seeded,
                    detail=outcome.detail,
                )
