"""What differs between two runs, case by case."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from typing import NamedTuple

from harness import checks
from harness.model.ids import EXIT_CHECK
from harness.model.outcome import Outcome
from harness.model.status import Reason, Status
from harness.results.packed import PackedOutcomes
from harness.results.run import Run

# An error has grown when its share of the bound rose by both of these.
GROWTH_FACTOR = 1.5
GROWTH_STEP = 0.1

SOUND = (Status.PASS, Status.REFUSED, Status.INCONCLUSIVE)  # failing after these is a break

Outcomes = Mapping[str, Outcome]  # by id


class Shift(Enum):
    """How a case differs. The first four are real changes; the others allow no comparison."""

    BROKE = "broke"
    FIXED = "fixed"
    CHANGED = "changed"  # it fails in both, in another way
    GREW = "grew"  # the same result, with a larger error
    ADDED = "added"  # the old run has no result for it
    EDITED = "edited"  # a spec edit has changed what its id means
    NOT_RUN = "not-run"  # the new run has it, but did not judge it
    MISSING = "missing"  # the new run does not have it


class Change(NamedTuple):
    shift: Shift
    old: Outcome | None
    new: Outcome | None

    @property
    def latest(self) -> Outcome:
        outcome = self.new or self.old
        assert outcome is not None
        return outcome

    @property
    def id(self) -> str:
        return self.latest.id


@dataclass
class Diff:
    """A case is in at most one list. Added and edited cases may well fail: see `Change.new`."""

    platform: dict[str, tuple[object, object]]  # field -> (old, new)
    broke: list[Change] = field(default_factory=list)
    fixed: list[Change] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)
    grew: list[Change] = field(default_factory=list)
    added: list[Change] = field(default_factory=list)
    edited: list[Change] = field(default_factory=list)
    not_run: list[Change] = field(default_factory=list)
    missing: list[Change] = field(default_factory=list)

    def of(self, shift: Shift) -> list[Change]:
        found: list[Change] = getattr(self, shift.name.lower())
        return found


def diff_runs(old: Run, new: Run) -> Diff:
    """For runs from `read_run`. Use `packed_changes` where they are too large to hold."""
    diff = Diff(old.platform.differences(new.platform))
    for change in changes(old.outcomes, new.outcomes):
        diff.of(change.shift).append(change)
    return diff


def packed_changes(old: PackedOutcomes, new: PackedOutcomes) -> Iterator[Change]:
    @cache
    def plan_grew() -> bool:
        return any(has_other_cases(old.outcomes(cell), new.outcomes(cell)) for cell in new.cells)

    for cell in sorted(old.cells | new.cells):
        yield from _changes(old.outcomes(cell), new.outcomes(cell), plan_grew)


def changes(old: Outcomes, new: Outcomes) -> Iterator[Change]:
    return _changes(old, new, cache(lambda: has_other_cases(old, new)))


def _changes(old: Outcomes, new: Outcomes, plan_grew: Callable[[], bool]) -> Iterator[Change]:
    for case_id in {**new, **old}:
        before, after = old.get(case_id), new.get(case_id)
        if shift := shift_between(before, after, plan_grew):
            yield Change(shift, before, after)


def has_other_cases(old: Outcomes, new: Outcomes) -> bool:
    """Whether the new outcomes hold a call that the old ones do not."""
    planned = (each for each in new.values() if each.check != EXIT_CHECK)
    return any(each.id not in old or _is_edited(old[each.id], each) for each in planned)


def _is_edited(old: Outcome, new: Outcome) -> bool:
    return bool(old.digest and new.digest and old.digest != new.digest)


def lost_cells(old: PackedOutcomes, new: PackedOutcomes) -> Iterator[Change]:
    """An example from each cell that passed, and was tried again, but could not be judged."""
    for cell in sorted(old.cells & new.cells):
        now = new.outcomes(cell)
        # That invalid calls still raise says nothing of the op.
        valid = (each for each in now.values() if not checks.named(each.check).is_invalid)
        if not any(each.status.is_judged for each in valid):
            lost = filter(_is_lost, changes(old.outcomes(cell), now))
            yield from itertools.islice(lost, 1)


def _is_lost(change: Change) -> bool:
    old, new = change.old, change.new
    if change.shift is not Shift.NOT_RUN or old is None or new is None:
        return False
    was_tried = not (new.reason and new.reason.is_by_choice)
    return old.status is Status.PASS and was_tried and not _is_edited(old, new)


def shift_between(
    old: Outcome | None, new: Outcome | None, plan_grew: Callable[[], bool]
) -> Shift | None:
    """A seeded case is never missing or fixed, and a case that was not judged is never fixed.

    Any case of a run may be the cause of a crash at exit. So a new one is a break unless the new
    run made calls that the old one did not, which `plan_grew` is then asked.
    """
    if new is None or not new.status.is_judged:
        return _shift_to_unjudged(old, new)
    if old is None:
        return Shift.BROKE if new.check == EXIT_CHECK and not plan_grew() else Shift.ADDED
    if _is_edited(old, new):
        return Shift.EDITED
    if old.status is new.status:
        if old.kind is not new.kind:
            return Shift.CHANGED
        return Shift.GREW if has_grown(old.share, new.share) else None
    if new.status is Status.FAIL:
        return Shift.BROKE if old.status in SOUND else Shift.ADDED
    if old.status is Status.FAIL:
        return None if new.seeded else Shift.FIXED
    return Shift.ADDED


def _shift_to_unjudged(old: Outcome | None, new: Outcome | None) -> Shift | None:
    # A crash at exit is recorded only when it happens, so it can neither go missing nor pass.
    if old is None or not old.status.is_judged or old.seeded or old.check == EXIT_CHECK:
        return None
    if new is None:
        return Shift.MISSING
    if new.status is Status.REFUSED and old.reason is Reason.PASS_OR_REFUSAL:
        return None
    return Shift.NOT_RUN


def has_grown(old: float, new: float) -> bool:
    return new >= old + GROWTH_STEP and new >= old * GROWTH_FACTOR
