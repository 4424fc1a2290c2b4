"""The report in Markdown, short enough for a pull request or a job summary."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from harness.report import wording
from harness.report.square import STATES
from harness.report.survey import Group, Survey
from harness.report.text import as_markdown

MOST_BYTES = 60_000  # a GitHub comment takes 65,536 characters
MOST_GROUPS, MOST_ROWS, MOST_CHARACTERS = 15, 60, 160
_TOTALS = ("new", "changed", "fixed", "missing", "unlisted", "known", "passed")


def markdown(found: Survey) -> str:
    platforms = found.platforms()
    names = [f"{each['title']}, {each['subtitle']}" for each in platforms]
    lines = [f"## mpsdiff: {as_markdown(wording.headline(found))}", *_summary(platforms)]
    lines += [f"\n> **No run this time:** {as_markdown(label)}" for label in found.absent_platforms]
    for topic, title in wording.SECTIONS.items():
        lines += _section(title, [group for group in found.groups if group.topic == topic], names)
    if passes := found.unexpected_passes():
        rows = [
            [each["place"], ", ".join(each["ops"]), names[each["column"]], each["reason"]]
            for each in passes
        ]
        lines += [
            "",
            "### Unexpected passes",
            *_table(["Entry", "Ops", "Platform", "Reason"], rows, MOST_GROUPS),
        ]
    text = "\n".join([*lines, *_matrix(found, names), ""]).encode()
    if len(text) > MOST_BYTES:
        text = text[:MOST_BYTES].rpartition(b"\n")[0] + b"\n\nThe rest is in index.html.\n"
    return text.decode()


def _summary(platforms: list[dict[str, Any]]) -> Iterator[str]:
    rows = [
        [each["label"], _since(each), *(f"{each['totals'][name]:,}" for name in _TOTALS)]
        for each in platforms
    ]
    yield from _table(["Platform", "Since", *map(str.capitalize, _TOTALS)], rows, len(rows))
    for each in platforms:
        for warning in each["warnings"]:
            yield f"\n> **{as_markdown(each['title'])}, {as_markdown(each['subtitle'])}:** {as_markdown(warning)}"


def _since(platform: dict[str, Any]) -> str:
    baseline = platform["baseline"]
    if not baseline:
        return "no earlier run"
    return ", ".join(
        [
            baseline["started"][:10],
            *(f"{name} {old}" for name, (old, _) in baseline["differences"].items()),
        ]
    )


def _section(title: str, groups: list[Group], names: list[str]) -> list[str]:
    rows = [
        [
            *(group.op, group.kind, " ".join(group.dtypes)),
            *(f"{group.cases[at] or '?'}" if at in group.cases else "" for at in range(len(names))),
            group.detail,
        ]
        for group in groups
    ]
    return (
        [
            "",
            f"### {title}",
            *_table(["Op", "Kind", "Dtypes", *names, "Example"], rows, MOST_GROUPS),
        ]
        if rows
        else []
    )


def _matrix(found: Survey, names: list[str]) -> list[str]:
    """An op a row, the most pressing first; a square names the dtypes in each state."""
    labels = [track.column.platform.label for track in found.tracks]
    squares = found.squares.assign(rank=found.squares["state"].map(STATES.index))
    ops = squares.groupby("op", sort=False)["rank"].min().sort_values(kind="stable").index
    shown = squares[squares["op"].isin(ops[:MOST_ROWS])]
    dtypes = shown.groupby(["op", "platform", "state"])["dtype"].agg(list).to_dict()

    def square(op: str, label: str) -> str:
        states = {
            state: dtypes[op, label, state] for state in STATES if (op, label, state) in dtypes
        }
        if len(states) == 1:
            return " ".join(wording.STATES[next(iter(states))][:2])
        return "; ".join(
            f"{wording.STATES[s][0]} {s}: {' '.join(of)}" for s, of in states.items() if s != "pass"
        )

    rows = [[op, *(square(op, label) for label in labels)] for op in ops]
    return ["", "### Matrix", *_table(["Op", *names], rows, MOST_ROWS)]


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], most: int) -> Iterator[str]:
    yield from ("", _row(heads), "|" + "---|" * len(heads), *map(_row, rows[:most]))
    if len(rows) > most:
        yield from ("", f"{len(rows) - most:,} more in index.html.")


def _row(texts: Iterable[str]) -> str:
    short = (
        text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…" for text in texts
    )
    return f"| {' | '.join(map(as_markdown, short))} |"
