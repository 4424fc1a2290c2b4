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
    example: Change
    dtypes: Counter[str] = field(default_factory=Counter)
    failing: int = 0


def main(arguments: argparse.Namespace) -> Exit:
    (old, old_packed), (new, new_packed) = read_packed(arguments.old), read_packed(arguments.new)
    ops: dict[Shift, dict[str, _OpChanges]] = defaultdict(dict)
    if not arguments.json:
        _say(_header(old, new))
    for change in packed_changes(old_packed, new_packed):
        _gather(ops[change.shift], change)
        if arguments.json:
            print(json.dumps(_as_record(change)))
        elif arguments.all:
            _say([f"{change.shift.value} {_spelled(change)}"])
    lost = list(lost_cells(old_packed, new_packed))
    if not arguments.json:
        _say(_summary(ops, lost, with_sections=not arguments.all))
    return Exit.UNEXPECTED if ops[Shift.BROKE] or lost else Exit.OK


def _summary(
    ops: dict[Shift, dict[str, _OpChanges]], lost: list[Change], with_sections: bool
) -> Iterator[str]:
    if with_sections:
        for shift in Shift:
            yield from _section(shift, ops[shift])
    counts = [_count(shift, ops[shift]) for shift in Shift if ops[shift] or shift is Shift.BROKE]
    if lost:
        yield ""
        yield f"cells that passed, and were tried again but could not be judged ({len(lost):,}):"
        yield from (f"  {_spelled(change)}" for change in lost[:MOST_OPS])
        counts.append(f"{len(lost):,} of the cells no longer judged")
    yield ""
    yield ", ".join(counts) if any(ops.values()) else "no case differs"


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line).replace("\n", "\\n"))


def _header(old: Run, new: Run) -> Iterator[str]:
    for name, run in (("old", old), ("new", new)):
        yield f"{name}: {run.path} ({run.platform.label})"
        if not run.is_complete:
            yield f"  stopped early ({run.stopped or 'killed'}), with {len(run.missing_cells):,} cells unfinished"
    differences = old.platform.differences(new.platform)
    spelled = [
        f"{name} {before or 'none'} -> {after or 'none'}"
        for name, (before, after) in differences.items()
    ]
    yield f"platform: {', '.join(spelled) or 'the same'}"


def _gather(ops: dict[str, _OpChanges], change: Change) -> None:
    """The example is a failure where there is one, and the shortest of those."""
    found = ops.get(change.latest.op) or ops.setdefault(change.latest.op, _OpChanges(change))
    found.dtypes[change.latest.dtype] += 1
    found.failing += _fails(change)
    found.example = min(found.example, change, key=lambda each: (not _fails(each), len(each.id)))


def _fails(change: Change) -> bool:
    return change.new is not None and change.new.status is Status.FAIL


def _total(ops: dict[str, _OpChanges]) -> int:
    return sum(each.dtypes.total() for each in ops.values())


def _count(shift: Shift, ops: dict[str, _OpChanges]) -> str:
    failing = sum(each.failing for each in ops.values()) if shift not in REAL_CHANGES else 0
    return f"{_total(ops):,} {TITLES[shift]}" + f" ({failing:,} failing)" * (failing > 0)


def _section(shift: Shift, ops: dict[str, _OpChanges]) -> Iterator[str]:
    if not ops:
        return
    is_real = shift in REAL_CHANGES
    yield from ("", f"{TITLES[shift]} ({_total(ops):,}){'' if is_real else ', so not compared'}:")
    ranked = list(ops) if is_real else sorted(ops, key=lambda op: -ops[op].failing)[:MOST_OPS]
    for op in ranked:
        found = ops[op]
        failing = f", {found.failing:,} failing" * (found.failing > 0 and not is_real)
        yield f"  {op}: {found.dtypes.total():,} in {' '.join(found.dtypes)}{failing}"
        if is_real or failing:
            yield f"    {_spelled(found.example)}"
    if len(ops) > len(ranked):
        yield f"  and {len(ops) - len(ranked):,} more ops; --all lists them"


def _word(outcome: Outcome | None) -> str | None:
    return str(outcome.kind or outcome.status) if outcome else None


def _spelled(change: Change) -> str:
    old, new = change.old, change.new
    if old and new and change.shift is Shift.GREW:
        return f"{change.id}: {_word(new)}, at {old.share:.3g} -> {new.share:.3g} of its bound"
    detail = f" ({new.detail[:200]})" if new and new.detail else ""
    return f"{change.id}: {_word(old) or 'none'} -> {_word(new) or 'none'}{detail}"


def _as_record(change: Change) -> dict[str, object]:
    sides = {
        name: each
        and {
            "status": each.status,
            "kind": each.kind,
            "reason": each.reason,
            "share": each.share,
            "detail": each.detail,
        }
        for name, each in (("old", change.old), ("new", change.new))
    }
    return {"id": change.id, "change": change.shift.value, **sides}
