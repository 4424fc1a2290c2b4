"""What the page loads when an op is opened: its checks, and its cases side by side on every platform."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from harness.expectations.entry import Entry
from harness.model.ids import check_of
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.report.square import Note, Square
from harness.report.survey import Squares, place
from harness.results.run import Run

Rerun = Callable[[Outcome, Run], str]  # the command that runs a case again
MOST_CASES = 200  # of one topic and kind in one square
MOST_TEXT = 4000


def op_detail(squares: Squares, rerun: Rerun) -> dict[str, Any]:
    entries: dict[Entry, int] = {}
    dtypes = {
        dtype: {"checks": [_checks(square) for square in row], "cases": _cases(row, rerun, entries)}
        for dtype, row in squares.items()
    }
    return {"dtypes": dtypes, "entries": [_entry(entry) for entry in entries]}


def _checks(square: Square) -> dict[str, Counter[str]]:
    checks = {check: Counter(passed=count) for check, count in square.passes.items()}
    for note in square.notes:
        checks.setdefault(check_of(note.id), Counter())[note.topic] += 1
    return checks


def _cases(row: list[Square], rerun: Rerun, entries: dict[Entry, int]) -> list[dict[str, Any]]:
    """A case is listed if it is notable on any platform, or is the pass that comes nearest to its bound."""
    chosen = {note.id for square in row for note in _first_of_each(square.notes)}
    chosen |= {square.nearest.id for square in row if square.nearest}
    notes = [{note.id: note for note in square.notes} for square in row]
    return [
        {
            "id": key,
            "results": [
                _noted(noted[key], rerun, entries)
                if key in noted
                else _plain(square.shown.get(key))
                for square, noted in zip(row, notes)
            ],
        }
        for key in sorted(chosen, key=lambda key: (len(key), key))
    ]


def _first_of_each(notes: list[Note]) -> list[Note]:
    seen: Counter[tuple[str, str]] = Counter()
    chosen = []
    for note in notes:
        key = note.topic, note.kind
        seen[key] += 1
        chosen += [note] * (seen[key] <= MOST_CASES)
    return chosen


def _plain(outcome: Outcome | None) -> dict[str, Any] | None:
    if outcome is None:
        return None
    return {
        "state": "pass" if outcome.status is Status.PASS else "unjudged",
        "share": outcome.share,
    }


def _noted(note: Note, rerun: Rerun, entries: dict[Entry, int]) -> dict[str, Any]:
    outcome, before, judgement = note.outcome, note.before, note.judgement
    result: dict[str, Any] = {
        "state": note.topic,
        "kind": note.kind,
        "shift": note.shift and note.shift.value,
        "since": note.since,
        "before": before and str(before.kind or before.status),
        "shareBefore": before and before.share,
        "entries": judgement
        and [entries.setdefault(entry, len(entries)) for entry in judgement.entries[:3]],
        "unexcused": judgement and judgement.is_news,
    }
    if outcome:
        result |= {"detail": outcome.detail[:MOST_TEXT], "share": outcome.share}
        result["command"] = note.run and rerun(outcome, note.run)
    if outcome and outcome.evidence:
        evidence = vars(outcome.evidence)
        result |= evidence | {
            "stderr": str(evidence["stderr"])[-MOST_TEXT:],
            "flaky": evidence["alone"] is False,
        }
    return {key: value for key, value in result.items() if value}


def _entry(entry: Entry) -> dict[str, Any]:
    return {
        "place": place(entry.file, entry.line),
        "expect": [kind.value for kind in entry.expect],
        **{
            name: getattr(entry, name)
            for name in ("reason", "link", "evidence", "ceiling", "flaky")
        },
    }
