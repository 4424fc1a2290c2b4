"""What a platform's nights show together: when failures began, which cases flake, which errors drift."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from harness.model.ids import cell_of, op_of
from harness.report.history import History
from harness.report.record import CellRecord
from harness.report.track import Track
from harness.results.diff import has_grown

MOST_LISTED = 200


def trends(track: Track, history: History) -> dict[str, Any]:
    nights = [*track.nights, track.night]
    failed: dict[str, int] = defaultdict(int)  # id -> a bit for each night
    worst: dict[str, list[float | None]] = defaultdict(lambda: [None] * len(nights))
    for index, night in enumerate(nights):  # one in memory at a time
        bit = 1 << index
        for cell, record in (
            history.records(night) if index < len(track.nights) else track.records
        ).items():
            worst[cell][index] = record.worst
            for key in record.failures:
                failed[key] |= bit
    flakes = _flakes(failed, worst)
    return {
        "nights": [
            {"started": each.stamp, "macos": each.platform.macos, "build": each.platform.build}
            | {"torch": each.platform.torch, **each.totals}
            for each in nights
        ],
        "first_seen": _first_seen(track.records),
        "flaky_cases": len(flakes),
        "flakes": flakes[:MOST_LISTED],
        "drifts": _drifts(worst, track.nearest)[:MOST_LISTED],
    }


def _first_seen(records: Mapping[str, CellRecord]) -> list[dict[str, Any]]:
    ops: dict[str, Counter[str]] = defaultdict(Counter)
    for cell, record in records.items():
        for *_, since in record.failures.values():
            ops[since][op_of(cell)] += 1
    return [
        {"started": since, "ops": ops[since].most_common()} for since in sorted(ops, reverse=True)
    ]


def _flakes(
    failed: Mapping[str, int], worst: Mapping[str, list[float | None]]
) -> list[dict[str, Any]]:
    """Cases that failed, passed, and failed again. A pattern has F, P, or - where the cell did not run."""
    flakes = []
    for key, bits in failed.items():
        if (bits & ~(bits << 1)).bit_count() > 1:
            op, dtype = cell_of(key)
            ran = [share is not None for share in worst[f"{op}/{dtype}"]]
            pattern = "".join(
                "F" if bits >> at & 1 else "P" if did else "-" for at, did in enumerate(ran)
            )
            if relapses := pattern.replace("-", "").lstrip("P").count("PF"):
                flakes.append((-relapses, key, pattern))
    return [{"id": key, "pattern": pattern} for _, key, pattern in sorted(flakes)]


def _drifts(
    worst: Mapping[str, list[float | None]], nearest: Mapping[str, str]
) -> list[dict[str, Any]]:
    """Cells whose largest passing error has grown since the first night that had any, the nearest to failing first."""
    drifts = []
    for cell, key in nearest.items():
        shares = [share for share in worst[cell] if share is not None]
        if has_grown(shares[0], shares[-1]):
            drifts.append((-shares[-1], key, worst[cell]))
    return [{"id": key, "shares": shares} for _, key, shares in sorted(drifts)]
