"""What the page loads when an op is opened: its checks, and its cases on every platform."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from harness.expectations.entry import Entry
from harness.model.evidence import Evidence
from harness.model.ids import check_of
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.report.square import Note, Square, Squares
from harness.report.survey import place
from harness.results.run import Run

Rerun = Callable[[Outcome, Run], str]  # the command that runs a case again
MOST_CASES = 200  # of one topic, kind and finding in one square
MOST_TEXT = 4000
_MOST_ENTRIES = 3  # of one case


def op_detail(squares: Squares, rerun: Rerun, findings: Mapping[str, str]) -> dict[str, Any]:
    """`findings` gives the folder of a case's finding, by its id."""
    entries: dict[Entry, int] = {}  # the position by which cases refer to each
    dtypes = {}
    for dtype, row in squares.items():
        checks = [_checks(square) for square in row]
        cases = _cases(row, _notable_ids(row, findings), rerun, entries)
        for case in cases:
            if case["id"] in findings:
                case["finding"] = findings[case["id"]]
        dtypes[dtype] = {"checks": checks, "cases": cases}
    return {"dtypes": dtypes, "entries": [_entry(entry) for entry in entries]}


def _checks(square: Square) -> dict[str, Counter[str]]:
    checks = {check: Counter(passed=count) for check, count in square.passes.items()}
    for note in square.notes:
        checks.setdefault(check_of(note.id), Counter())[note.topic] += 1
    return checks


def _cases(
    row: list[Square], ids: list[str], rerun: Rerun, entries: dict[Entry, int]
) -> list[dict[str, Any]]:
    notes = [{note.id: note for note in square.notes} for square in row]
    cases = []
    for case_id in ids:
        results: list[dict[str, Any] | None] = []
        for square, by_id in zip(row, notes):
            if case_id in by_id:
                results.append(_noted(by_id[case_id], rerun, entries))
            else:
                results.append(_plain(square.shown.get(case_id)))
        cases.append({"id": case_id, "results": results})
    return cases


def _notable_ids(row: list[Square], findings: Mapping[str, str]) -> list[str]:
    """Those with a note on any platform, and the passes that come nearest to their bounds."""
    chosen = {square.nearest.id for square in row if square.nearest}
    for square in row:
        telling = [note for note in square.notes if not note.is_a_dropped_pass]
        chosen.update(note.id for note in _first_of_each(telling, findings))
    return sorted(chosen, key=lambda case_id: (len(case_id), case_id))


def _first_of_each(notes: list[Note], findings: Mapping[str, str]) -> list[Note]:
    seen: Counter[tuple[str, str, str]] = Counter()
    chosen = []
    for note in notes:
        key = note.topic, note.kind, findings.get(note.id, "")
        seen[key] += 1
        if seen[key] <= MOST_CASES:
            chosen.append(note)
    return chosen


def _plain(outcome: Outcome | None) -> dict[str, Any] | None:
    if outcome is None:
        return None
    return {
        "state": "pass" if outcome.status is Status.PASS else "unjudged",
        "share": outcome.share,
    }


def _noted(note: Note, rerun: Rerun, entries: dict[Entry, int]) -> dict[str, Any]:
    result: dict[str, Any] = {
        "state": note.topic,
        "kind": note.kind,
        "shift": note.shift and note.shift.value,
        "since": note.since,
    }
    if before := note.before:
        result["before"] = str(before.kind or before.status)
        result["shareBefore"] = before.share
    if judgement := note.judgement:
        shown = judgement.entries[:_MOST_ENTRIES]
        result["entries"] = [entries.setdefault(entry, len(entries)) for entry in shown]
        result["unexcused"] = judgement.is_news
    if outcome := note.outcome:
        result["detail"] = outcome.detail[:MOST_TEXT]
        result["share"] = outcome.share
        result["command"] = note.run and rerun(outcome, note.run)
        if outcome.evidence:
            result |= _evidence(outcome.evidence)
    return {key: value for key, value in result.items() if value}


def _evidence(evidence: Evidence) -> dict[str, Any]:
    stderr = str(evidence.stderr)[-MOST_TEXT:]
    return vars(evidence) | {"stderr": stderr, "flaky": evidence.alone is False}


def _entry(entry: Entry) -> dict[str, Any]:
    return {
        "place": place(entry.file, entry.line),
        "expectation": entry.expectation,
        "reason": entry.reason,
        "link": entry.link,
        "evidence": entry.evidence,
        "flaky": entry.flaky,
    }
