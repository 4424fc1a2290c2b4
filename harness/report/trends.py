"""What a platform's nights show together: when failures began, what flakes, which errors drift."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from harness.model.ids import cell_of, op_of
from harness.report.history import History, Night
from harness.report.record import CellRecord
from harness.report.track import Track
from harness.results.diff import has_grown

MOST_LISTED = 200
# For each night, the largest share of its bound that a pass used; None if the cell did not run.
Shares = list[float | None]


def trends(track: Track, history: History) -> dict[str, Any]:
    nights = [*track.nights, track.night]
    failed: dict[str, int] = defaultdict(int)  # id -> a bit for each night
    worst: dict[str, Shares] = defaultdict(lambda: [None] * len(nights))
    alike: dict[str, Shares] = defaultdict(lambda: [None] * len(nights))  # with tonight's cases
    for index, records in enumerate(_nightly_records(track, history)):
        bit = 1 << index
        for cell, record in records.items():
            worst[cell][index] = record.worst
            if cell in track.records and record.plan == track.records[cell].plan:
                alike[cell][index] = record.worst
            for case_id in record.failures:
                failed[case_id] |= bit
    flakes = _flakes(failed, worst)
    return {
        "nights": [_night(each) for each in nights],
        "first_seen": _first_seen(track.records),
        "flaky_cases": len(flakes),
        "flakes": flakes[:MOST_LISTED],
        "drifts": _drifts(alike, track.nearest)[:MOST_LISTED],
    }


def _nightly_records(track: Track, history: History) -> Iterator[Mapping[str, CellRecord]]:
    """Read as they are needed, since all of them would take too much memory."""
    yield from map(history.records, track.nights)
    yield track.records


def _night(night: Night) -> dict[str, Any]:
    platform = night.platform
    versions = {"macos": platform.macos, "build": platform.build, "torch": platform.torch}
    return {"started": night.stamp, **versions, **night.totals}


def _first_seen(records: Mapping[str, CellRecord]) -> list[dict[str, Any]]:
    ops: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, record in records.items():
        for case_id in record.failures:
            ops[record.failure(case_id).since][op_of(cell)] += 1
    newest_first = sorted(ops, reverse=True)
    return [{"started": since, "ops": ops[since].most_common()} for since in newest_first]


def _flakes(failed: Mapping[str, int], worst: Mapping[str, Shares]) -> list[dict[str, Any]]:
    """Cases that failed, passed, and failed again; those that did so most often first."""
    patterns = {}
    for case_id, nights in failed.items():
        onsets = nights & ~(nights << 1)
        if onsets.bit_count() > 1:
            patterns[case_id] = "".join(_marks(nights, worst[str(cell_of(case_id))]))
    flaky = [case_id for case_id, pattern in patterns.items() if _relapses(pattern)]
    flaky.sort(key=lambda case_id: (-_relapses(patterns[case_id]), case_id))
    return [{"id": case_id, "pattern": patterns[case_id]} for case_id in flaky]


def _marks(failed_nights: int, shares: Shares) -> Iterator[str]:
    """F, P, or - where the cell did not run."""
    for index, share in enumerate(shares):
        if failed_nights >> index & 1:
            yield "F"
        else:
            yield "-" if share is None else "P"


def _relapses(pattern: str) -> int:
    return pattern.replace("-", "").lstrip("P").count("PF")


def _drifts(worst: Mapping[str, Shares], nearest: Mapping[str, str]) -> list[dict[str, Any]]:
    """Cells whose largest passing error has grown since their first night, the largest first."""
    latest = {}
    for cell in nearest:
        shares = [share for share in worst[cell] if share is not None]
        if has_grown(shares[0], shares[-1]):
            latest[cell] = shares[-1]
    cells = sorted(latest, key=lambda cell: (-latest[cell], nearest[cell]))
    return [{"id": nearest[cell], "shares": worst[cell]} for cell in cells]
