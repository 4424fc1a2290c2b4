"""Follows up the covering rows that fail: finds the trigger of each, and tries the rest without it.

So a run holds the smallest case of each bug, and a known bug hides no other in the same row.
What is tried depends on the outcomes alone, so an unchanged device gives the same run again.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator

from harness import checks
from harness.checks.forward import Forward
from harness.model.case import Case
from harness.model.ids import CaseId, trusted_id
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Reason

_LEAST_CHANGES = 3  # in a row
_IDENTITY = ("variant", "seed")  # axes that say which call it is, and are never dropped
_EXACT_CALLS = ("example", "error")
_OF_A_GRADIENT = ("gradient", "wrt")
_CHECK = "check"

Changes = frozenset[tuple[str, str]]  # the labels that differ from the default call's
Fault = Kind | Reason  # equal for two outcomes that one bug may explain


def _fault(outcome: Outcome) -> Fault | None:
    """A row that was skipped for a known fault has tried nothing either."""
    if outcome.reason is Reason.LISTED:
        return outcome.reason
    if outcome.reason is Reason.LIKELY_REPEAT:
        return Kind.CRASH
    if outcome.kind is None or outcome.known.alone is False:
        return None
    if outcome.kind.is_death:
        return Kind.CRASH
    return Kind.WRONG_VALUES if outcome.kind.is_silent else outcome.kind


def _changes(case_id: CaseId) -> Changes:
    check = {} if case_id.check == Forward.name else {_CHECK: case_id.check}
    return frozenset((check | dict(case_id.point)).items())


def _droppable(case_id: CaseId) -> list[str]:
    """A check with a test of its own stays: its sizes may be far too large for any other."""
    kept = (*_IDENTITY, _CHECK) if checks.named(case_id.check).aspect else _IDENTITY
    return sorted(axis for axis, _ in _changes(case_id) if axis not in kept)


def _without(case_id: CaseId, axis: str) -> CaseId:
    if axis != _CHECK:
        return case_id.changed({axis: None})
    own_axes = (*checks.named(case_id.check).axes, *_OF_A_GRADIENT)
    return case_id.changed({_CHECK: Forward.name, **dict.fromkeys(own_axes)})


def _is_a_row(case_id: CaseId) -> bool:
    is_exact = any(axis in case_id.point for axis in _EXACT_CALLS)
    is_valid = not checks.named(case_id.check).is_invalid
    return is_valid and not is_exact and len(_droppable(case_id)) >= _LEAST_CHANGES


class Reduction:
    """For one cell. `find` gives None for an id that is not valid or not selected, and `run` gives
    None once there is no time left."""

    def __init__(
        self, find: Callable[[CaseId], Case | None], run: Callable[[Case], Outcome | None]
    ) -> None:
        self._find, self._run = find, run
        self._faults: dict[str, Fault | None] = {}  # of every case so far, by id
        self._failed: list[tuple[CaseId, Fault]] = []
        self._triggers: list[tuple[CaseId, Fault]] = []
        self._rows: deque[tuple[CaseId, Fault]] = deque()
        self._tries_left = 0

    @property
    def has_rows(self) -> bool:
        return bool(self._rows)

    def note(self, outcome: Outcome) -> None:
        """Of a planned case."""
        self._tries_left += 2
        fault = self._faults[outcome.id] = _fault(outcome)
        if fault:
            case_id = trusted_id(outcome.id)
            (self._rows if _is_a_row(case_id) else self._failed).append((case_id, fault))

    def follow_ups(self) -> Iterator[Outcome]:
        while self._rows and self._tries_left > 0:
            row, fault = self._rows.popleft()
            trigger = self._known_trigger(row, fault) or (yield from self._trigger(row, fault))
            for axis in _droppable(trigger):
                rest = _without(row, axis)
                is_new = str(rest) not in self._faults
                other = yield from self._try(rest)
                if other and is_new:
                    self._rows.append((rest, other))

    def _known_trigger(self, row: CaseId, fault: Fault) -> CaseId | None:
        """The smallest part of the row that has failed alike."""
        changes = _changes(row)
        parts = (each for each, its in self._failed if its is fault and _changes(each) <= changes)
        return min(parts, key=lambda each: len(_changes(each)), default=None)

    def _trigger(self, row: CaseId, fault: Fault) -> Generator[Outcome, None, CaseId]:
        """Drops each change that the fault does not need."""
        guess = self._like_the_last_trigger(row, fault)
        least = guess if (yield from self._try(guess)) is fault else row
        for axis in _droppable(least):
            smaller = _without(least, axis)
            if (yield from self._try(smaller)) is fault:
                least = smaller
        self._failed.append((least, fault))
        self._triggers.append((least, fault))
        return least

    def _like_the_last_trigger(self, row: CaseId, fault: Fault) -> CaseId:
        """With the same axes. One bug in long inputs strikes each row at another length."""
        earlier = [each for each, its in self._triggers if its is fault]
        needed = _droppable(earlier[-1] if earlier else row)
        for axis in _droppable(row):
            if axis not in needed:
                row = _without(row, axis)
        return row

    def _try(self, case_id: CaseId) -> Generator[Outcome, None, Fault | None]:
        text = str(case_id)
        if text in self._faults or self._tries_left <= 0:
            return self._faults.get(text)
        case = self._find(case_id)
        outcome = self._run(case) if case else None
        self._faults[text] = _fault(outcome) if outcome else None
        if outcome and outcome.reason not in (Reason.LISTED, Reason.LIKELY_REPEAT):
            self._tries_left -= 1
            yield outcome
        return self._faults[text]
