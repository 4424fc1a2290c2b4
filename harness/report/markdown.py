"""The report in Markdown, short enough for a pull request or a job summary."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from harness.report import wording
from harness.report.groups import Group
from harness.report.square import STATES
from harness.report.survey import Survey
from harness.report.text import as_markdown

MOST_BYTES = 60_000  # a GitHub comment takes 65,536 characters
MOST_GROUPS = 15
MOST_ROWS = 60
MOST_CHARACTERS = 160
_TOTALS = ("new", "changed", "added", "fixed", "missing", "unlisted", "known", "passed")


def markdown(found: Survey) -> str:
    platforms = found.platforms()
    names = [f"{each['title']}, {each['subtitle']}" for each in platforms]
    lines = [f"## mpsdiff: {as_markdown(wording.headline(found))}", *_summary(platforms)]
    lines += [f"\n> **No run this time:** {as_markdown(name)}" for name in found.absent_platforms]
    compared = {at: name for at, name in enumerate(names) if not platforms[at]["is_baseline"]}
    for topic in wording.SECTIONS:
        lines += _section(topic, found.groups_of(topic), compared)
    lines += _unexpected_passes(found, names)
    lines += _matrix(found, names)
    return _cut_to_size("\n".join(lines) + "\n")


def _cut_to_size(text: str) -> str:
    encoded = text.encode()
    if len(encoded) <= MOST_BYTES:
        return text
    whole_lines, _, _ = encoded[:MOST_BYTES].rpartition(b"\n")
    return f"{whole_lines.decode()}\n\nThe rest is in index.html.\n"


def _summary(platforms: list[dict[str, Any]]) -> Iterator[str]:
    rows = []
    for each in platforms:
        totals = [f"{each['totals'][name]:,}" for name in _TOTALS]
        rows.append([each["label"], _since(each), *totals])
    yield from _table(["Platform", "Since", *map(str.capitalize, _TOTALS)], rows, len(rows))
    yield "\nA known failure has an entry in the xfail lists. An unlisted one is old, and has none."
    for each in platforms:
        name = f"{as_markdown(each['title'])}, {as_markdown(each['subtitle'])}"
        for warning in each["warnings"]:
            yield f"\n> **{name}:** {as_markdown(warning)}"


def _since(platform: dict[str, Any]) -> str:
    baseline = platform["baseline"]
    if platform["is_baseline"]:
        return "the baseline"
    if not baseline:
        return "no earlier run"
    day = baseline["started"][:10]
    differences = [f"{name} {old or 'none'}" for name, (old, _) in baseline["differences"].items()]
    return ", ".join([day, *differences])


def _section(topic: str, groups: list[Group], names: dict[int, str]) -> list[str]:
    """`names` are by column."""
    if not groups:
        return []
    rows = []
    for group in groups:
        counts = [_count(group, column) for column in names]
        rows.append([group.op, group.kind, " ".join(group.dtypes), *counts, group.detail])
    heads = ["Op", "Kind", "Dtypes", *names.values(), "Example"]
    title, meaning = wording.SECTIONS[topic], wording.STATES[topic].meaning
    return ["", f"### {title}", "", meaning, *_table(heads, rows, MOST_GROUPS)]


def _count(group: Group, column: int) -> str:
    if column not in group.cases:
        return ""
    return str(group.cases[column] or "?")


def _unexpected_passes(found: Survey, names: list[str]) -> list[str]:
    rows = [
        [each["place"], ", ".join(each["ops"]), names[each["column"]], each["reason"]]
        for each in found.unexpected_passes()
    ]
    if not rows:
        return []
    heads = ["Entry", "Ops", "Platform", "Reason"]
    return ["", "### Unexpected passes", *_table(heads, rows, MOST_GROUPS)]


def _matrix(found: Survey, names: list[str]) -> list[str]:
    """An op a row, the most pressing first; a square names the dtypes in each state."""
    squares = found.squares.assign(rank=found.squares["state"].map(STATES.index))
    ops = squares.groupby("op", sort=False)["rank"].min().sort_values(kind="stable").index
    shown = squares[squares["op"].isin(ops[:MOST_ROWS])]
    dtypes = shown.groupby(["op", "platform", "state"])["dtype"].agg(list).to_dict()

    def square(op: str, label: str) -> str:
        states = [state for state in STATES if (op, label, state) in dtypes]
        return _square({state: dtypes[op, label, state] for state in states})

    labels = found.names
    rows = [[op, *(square(op, label) for label in labels)] for op in ops]
    return ["", "### Matrix", *_table(["Op", *names], rows, MOST_ROWS)]


def _square(dtypes_by_state: dict[str, list[str]]) -> str:
    if len(dtypes_by_state) == 1:
        [state] = dtypes_by_state
        legend = wording.STATES[state]
        return f"{legend.mark} {legend.name}"
    return "; ".join(
        f"{wording.STATES[state].mark} {state}: {' '.join(dtypes)}"
        for state, dtypes in dtypes_by_state.items()
        if state != "pass"
    )


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]], most: int) -> Iterator[str]:
    yield from ("", _row(heads), "|" + "---|" * len(heads), *map(_row, rows[:most]))
    if len(rows) > most:
        yield from ("", f"{len(rows) - most:,} more in index.html.")


def _row(texts: Iterable[str]) -> str:
    cells = [as_markdown(_shortened(text)) for text in texts]
    return f"| {' | '.join(cells)} |"


def _shortened(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
