"""One platform's way through a report: its squares, its totals and tonight's summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from harness.expectations.entry import Entry
from harness.expectations.lists import Lists
from harness.expectations.verdict import Judgement, Tally
from harness.model.ids import Cell
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.report.columns import CellCases, Column, timestamp
from harness.report.history import TOTALS, History, Night
from harness.report.record import CellRecord, FixedPlan
from harness.report.square import Note, Square, topic_of
from harness.results.diff import Shift, has_other_cases, shift_between
from harness.results.run import Run


class Track:
    def __init__(
        self, column: Column, lists: Lists, history: History, columns: Sequence[Column]
    ) -> None:
        self.column = column
        self.tally = Tally(lists.for_platform(column.platform))
        self.totals: Counter[str] = Counter()
        self._night = Night.of(column, columns)
        self._stamp = self._night.stamp
        self.nights = history.before(self._night)
        self.records: dict[str, CellRecord] = {}
        self.nearest: dict[str, str] = {}  # cell -> the id of the pass nearest to its bound
        self.has_overlap = False  # whether any case has a baseline among the runs themselves
        self._earlier = history.records(self.nights[-1]) if self.nights else {}
        self._same_scope = self._repeats_last_scope()
        self._doubted: set[Entry] = set()  # they can no longer be unexpected passes
        self.cells = column.cells
        if self._same_scope and not column.baseline:
            self.cells = column.cells.union(self._earlier)

    def _repeats_last_scope(self) -> bool:
        """A run of a few ops does not make the rest of last night's go missing."""
        last = self.column.baseline or (self.nights[-1] if self.nights else None)
        if last is None:
            return False
        scopes = set(self.column.scopes)
        return not scopes or scopes.issuperset(last.scopes)

    @property
    def night(self) -> Night:
        """Tonight, with the totals of the squares made so far."""
        totals = {name: self.totals[name] for name in TOTALS}
        totals["unlisted"] = self.totals["failed"] - self.totals["listed"]
        return replace(self._night, totals=totals)

    def square(self, cell: str) -> Square:
        cases = self.column.cases(cell)
        plan = FixedPlan(cases.shown)
        earlier = None if self.column.baseline else self._earlier.get(cell)
        absence = "dropped" if self._ran_as_planned(cell, plan) else "missing"
        notes = [
            note._replace(topic=absence) if note.shift is Shift.MISSING else note
            for note in self._notes(cell, cases, self._baseline(cases, plan, earlier))
        ]
        unnamed: Counter[str] = Counter()
        if cases.before:
            self.has_overlap = True
        elif earlier and self._same_scope:
            named = sum(note.topic in ("missing", "dropped") for note in notes)
            unnamed[absence] = max(plan.shortfall(earlier) - named, 0)
        square = Square(cases.shown, notes, self.column.lacks(cell), unnamed, plan.nearest)
        self.totals.update(square.counts)
        self._weigh_passes(cell, square)
        self._record(cell, square, plan)
        return square

    def unexpected_passes(self) -> dict[Entry, int]:
        """The strict entries whose cases all ran and passed, with how many those were."""
        passing = self.tally.passing_entries()
        return {
            entry: count
            for entry, count in passing.items()
            if entry.is_strict and entry not in self._doubted
        }

    def _ran_as_planned(self, cell: str, plan: FixedPlan) -> bool:
        """Then a case that it lacks has left the plan. A cell that is gone unasked is missing."""
        if self.column.lacks(cell):
            return False
        return bool(plan.outcomes) or bool(self.column.baseline and not self._same_scope)

    @cached_property
    def _plan_grew(self) -> bool:
        """It reads every cell, so it is asked only where there is a new crash at exit."""
        return any(map(self._has_other_cases, self.column.cells))

    def _has_other_cases(self, cell: str) -> bool:
        cases = self.column.cases(cell)
        if cases.before or self.column.baseline:
            return has_other_cases(cases.before, cases.shown)
        plan = FixedPlan(cases.shown)
        return bool(plan.outcomes) and not plan.is_as_in(self._earlier.get(cell, CellRecord()))

    def _is_compared(self, outcome: Outcome | None, run: Run | None) -> bool:
        """Each night draws other seeded cases in search of new failures, so theirs are that."""
        if self.column.baseline:
            return True
        if outcome is None or run is None or outcome.seeded:
            return False
        return bool(self.nights) or self.column.repeats_an_earlier_run(run)

    def _baseline(
        self, cases: CellCases, plan: FixedPlan, earlier: CellRecord | None
    ) -> dict[str, Outcome]:
        remembered = plan.baseline(earlier) if earlier else {}
        if not self._same_scope:
            remembered = {key: outcome for key, outcome in remembered.items() if key in cases.shown}
        return remembered | cases.before

    def _record(self, cell: str, square: Square, plan: FixedPlan) -> None:
        earlier = self._earlier.get(cell)
        is_carried_over = earlier and (square.is_partial or not self.column.scopes)
        if plan.outcomes or is_carried_over:
            first_seen = {note.id: note.since for note in square.notes if note.since}
            is_partial = square.is_partial or not plan.outcomes
            self.records[cell] = plan.record(earlier, first_seen, is_partial)
        if plan.nearest:
            self.nearest[cell] = plan.nearest.id

    def _notes(self, cell: str, cases: CellCases, before: dict[str, Outcome]) -> list[Note]:
        earlier = self._earlier.get(cell, CellRecord())
        passed = Status.PASS  # looked up once, as it is compared with millions of cases
        not_passed = {key for key, each in cases.shown.items() if each.status is not passed}
        notes = []

        def plan_grew() -> bool:
            return self._plan_grew

        for key in not_passed | before.keys():
            outcome, old = cases.shown.get(key), before.get(key)
            shift = shift_between(old, outcome, plan_grew)
            if shift is None and key not in not_passed:
                continue
            judgement = self._judge(outcome) if outcome else None
            run = cases.runs.get(key)
            if topic := topic_of(outcome, shift, judgement, self._is_compared(outcome, run)):
                since = self._since(outcome, old, earlier)
                notes.append(Note(topic, key, outcome, old, shift, judgement, run, since))
        return sorted(notes, key=lambda note: (len(note.id), note.id))

    def _judge(self, outcome: Outcome) -> Judgement:
        if outcome.status is Status.PASS:
            return self.tally.expectations.judge(outcome)
        judgement = self.tally.add(outcome)
        if outcome.status is Status.FAIL:
            self._doubted.update(judgement.entries[:1])
        return judgement

    def _since(
        self, outcome: Outcome | None, old: Outcome | None, earlier: CellRecord
    ) -> str | None:
        if outcome is None or outcome.status is not Status.FAIL or outcome.seeded:
            return None
        baseline = self.column.baseline
        passed_meanwhile = not baseline and old and old.status is Status.PASS
        if outcome.id in earlier.failures and not passed_meanwhile:
            return earlier.failure(outcome.id).since
        if old and old.status is Status.FAIL:
            return timestamp((baseline or self.column).parts[0].started)
        return self._stamp

    def _weigh_passes(self, cell: str, square: Square) -> None:
        """Matching millions of passes is slow, so it stops once no unexpected pass is possible."""
        op, dtype = Cell.named(cell)
        naming = self.tally.expectations.for_op(op)
        entries = [entry for entry in naming if entry.is_strict and entry.admits_dtype(dtype)]
        if square.is_partial:
            self._doubted.update(entries)
        if not self._doubted.issuperset(entries):
            for outcome in square.shown.values():
                if outcome.status is Status.PASS:
                    self.tally.add(outcome)
