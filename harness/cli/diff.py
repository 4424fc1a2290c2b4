"""`mpsdiff diff`: what broke, was fixed or changed between two runs."""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness.model.errors import Exit
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.text import printable
from harness.results.diff import Change, Shift, lost_cells, packed_changes
from harness.results.packed import read_packed
from harness.results.run import Run

TITLES = {
    Shift.BROKE: "broke",
    Shift.FIXED: "fixed",
    Shift.CHANGED: "changed kind",
    Shift.GREW: "with larger errors",
    Shift.ADDED: "added",
    Shift.EDITED: "edited",
    Shift.NOT_RUN: "not run",
    Shift.MISSING: "missing",
}
REAL_CHANGES = (Shift.BROKE, Shift.FIXED, Shift.CHANGED, Shift.GREW)
MOST_OPS = 10  # of those that cannot be compared; every op with a real change is named


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", type=Path, metavar="OLD", help="the run to compare with")
    parser.add_argument("new", type=Path, metavar="NEW")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--all",
        action="store_true",
        help="a line for every case, instead of an example for each op",
    )
    form.add_argument(
        "--json", action="store_true", help="a JSON object for every case, one a line"
    )


@dataclass
class _OpChanges:
    """The cases of one op that shifted in one way."""

    example: Change  # a failure where there is one, and the shortest of those
    dtypes: Counter[str] = field(default_factory=Counter)
    failing: int = 0

    def add(self, change: Change) -> None:
        self.dtypes[change.latest.dtype] += 1
        if _fails(change):
            self.failing += 1
        self.example = min(self.example, change, key=lambda each: (not _fails(each), len(each.id)))


_ByOp = dict[str, _OpChanges]


def main(arguments: argparse.Namespace) -> Exit:
    old, old_packed = read_packed(arguments.old)
    new, new_packed = read_packed(arguments.new)
    if not arguments.json:
        _say(_header(old, new))
    shifts: dict[Shift, _ByOp] = defaultdict(dict)
    for change in packed_changes(old_packed, new_packed):
        _gather(shifts[change.shift], change)
        if arguments.json:
            print(json.dumps(_change_record(change)))
        elif arguments.all:
            _say([f"{change.shift.value} {_spelled(change)}"])
    lost = list(lost_cells(old_packed, new_packed))
    if not arguments.json:
        _say(_summary(shifts, lost, with_sections=not arguments.all))
    return Exit.UNEXPECTED if shifts[Shift.BROKE] or lost else Exit.OK


def _gather(ops: _ByOp, change: Change) -> None:
    op = change.latest.op
    if op not in ops:
        ops[op] = _OpChanges(change)
    ops[op].add(change)


def _fails(change: Change) -> bool:
    return change.new is not None and change.new.status is Status.FAIL


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line).replace("\n", "\\n"))


def _header(old: Run, new: Run) -> Iterator[str]:
    for name, run in (("old", old), ("new", new)):
        yield f"{name}: {run.path} ({run.name})"
        if not run.is_complete:
            cause = run.stopped or "killed"
            yield f"  stopped early ({cause}), with {len(run.missing_cells):,} cells unfinished"
    differences = old.platform.differences(new.platform)
    spelled = [
        f"{name} {before or 'none'} -> {after or 'none'}"
        for name, (before, after) in differences.items()
    ]
    yield f"platform: {', '.join(spelled) or 'the same'}"


def _summary(shifts: dict[Shift, _ByOp], lost: list[Change], with_sections: bool) -> Iterator[str]:
    if with_sections:
        for shift in Shift:
            yield from _section(shift, shifts[shift])
    counted = [shift for shift in Shift if shifts[shift] or shift is Shift.BROKE]
    counts = [_count(shift, shifts[shift]) for shift in counted]
    if lost:
        yield ""
        yield f"cells that passed, and were tried again but could not be judged ({len(lost):,}):"
        yield from (f"  {_spelled(change)}" for change in lost[:MOST_OPS])
        counts.append(f"{len(lost):,} of the cells no longer judged")
    yield ""
    yield ", ".join(counts) if any(shifts.values()) else "no case differs"


def _total(ops: _ByOp) -> int:
    return sum(each.dtypes.total() for each in ops.values())


def _count(shift: Shift, ops: _ByOp) -> str:
    count = f"{_total(ops):,} {TITLES[shift]}"
    failing = sum(each.failing for each in ops.values())
    if failing and shift not in REAL_CHANGES:
        return f"{count} ({failing:,} failing)"
    return count


def _section(shift: Shift, ops: _ByOp) -> Iterator[str]:
    if not ops:
        return
    title = f"{TITLES[shift]} ({_total(ops):,})"
    yield ""
    if shift in REAL_CHANGES:
        yield f"{title}:"
        yield from _changed_ops(ops)
    else:
        yield f"{title}, so not compared:"
        yield from _uncompared_ops(ops)


def _changed_ops(ops: _ByOp) -> Iterator[str]:
    for op, changes in ops.items():
        yield _op_line(op, changes)
        yield f"    {_spelled(changes.example)}"


def _uncompared_ops(ops: _ByOp) -> Iterator[str]:
    most_failing_first = sorted(ops, key=lambda op: -ops[op].failing)
    for op in most_failing_first[:MOST_OPS]:
        changes = ops[op]
        if changes.failing:
            yield f"{_op_line(op, changes)}, {changes.failing:,} failing"
            yield f"    {_spelled(changes.example)}"
        else:
            yield _op_line(op, changes)
    if len(ops) > MOST_OPS:
        yield f"  and {len(ops) - MOST_OPS:,} more ops; --all lists them"


def _op_line(op: str, changes: _OpChanges) -> str:
    return f"  {op}: {changes.dtypes.total():,} in {' '.join(changes.dtypes)}"


def _word(outcome: Outcome | None) -> str:
    return str(outcome.kind or outcome.status) if outcome else "none"


def _spelled(change: Change) -> str:
    old, new = change.old, change.new
    if old and new and change.shift is Shift.GREW:
        return f"{change.id}: {_word(new)}, at {old.share:.3g} -> {new.share:.3g} of its bound"
    detail = f" ({new.detail[:200]})" if new and new.detail else ""
    return f"{change.id}: {_word(old)} -> {_word(new)}{detail}"


def _change_record(change: Change) -> dict[str, object]:
    return {
        "id": change.id,
        "change": change.shift.value,
        "old": _outcome_record(change.old),
        "new": _outcome_record(change.new),
    }


def _outcome_record(outcome: Outcome | None) -> dict[str, object] | None:
    if outcome is None:
        return None
    return {
        "status": outcome.status,
        "kind": outcome.kind,
        "reason": outcome.reason,
        "share": outcome.share,
        "detail": outcome.detail,
    }
