"""One platform's way through a report: makes its squares, and gathers its totals and tonight's summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from harness.expectations.entry import Entry
from harness.expectations.lists import Lists
from harness.expectations.verdict import Judgement, Tally
from harness.model.ids import Cell
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.report.columns import CellCases, Column
from harness.report.history import TOTALS, History, Night
from harness.report.record import CellRecord, FixedPlan
from harness.report.square import Note, Square, topic_of
from harness.results.diff import shift_between


class Track:
    def __init__(
        self, column: Column, lists: Lists, history: History, columns: Sequence[Column]
    ) -> None:
        self.column, self.tally = column, Tally(lists.for_platform(column.platform))
        self.totals: Counter[str] = Counter()
        self._night = Night.of(column, columns)
        self._stamp = self._night.stamp
        self.nights = history.before(self._night)
        self.records: dict[str, CellRecord] = {}
        self.nearest: dict[
            str, str
        ] = {}  # cell -> the id of the passing case that is nearest to its bound
        self.has_overlap = False
        self._earlier = history.records(self.nights[-1]) if self.nights else {}
        # A run of a few ops does not make the rest of last night's go missing.
        self._same_scope = bool(self.nights) and (
            not column.scopes or set(self.nights[-1].scopes) <= {*column.scopes}
        )
        self._doubted: set[Entry] = set()  # they can no longer be unexpected passes
        self.cells = column.cells | (self._earlier.keys() if self._same_scope else set())

    @property
    def night(self) -> Night:
        """Tonight, with the totals of the squares made so far."""
        totals = {name: self.totals[name] for name in TOTALS}
        return replace(
            self._night, totals=totals | {"unlisted": self.totals["failed"] - self.totals["listed"]}
        )

    def square(self, cell: str) -> Square:
        cases, earlier = self.column.cases(cell), self._earlier.get(cell)
        plan, is_partial = FixedPlan(cases.shown), self.column.lacks(cell)
        remembered = plan.baseline(earlier) if earlier else {}
        if not self._same_scope:
            remembered = {key: outcome for key, outcome in remembered.items() if key in cases.shown}
        self.has_overlap |= bool(cases.before)
        notes = self._notes(cases, remembered | cases.before, earlier or CellRecord())
        shortfall = (
            plan.shortfall(earlier) if earlier and self._same_scope and not cases.before else 0
        )
        unnamed = max(shortfall - sum(note.topic == "missing" for note in notes), 0)
        square = Square(cases.shown, notes, is_partial, unnamed, plan.nearest)
        self.totals.update(square.counts)
        self._weigh_passes(cell, square)
        if plan.outcomes or (earlier and (is_partial or not self.column.scopes)):
            first_seen = {note.id: note.since for note in notes if note.since}
            self.records[cell] = plan.record(earlier, first_seen, is_partial or not plan.outcomes)
        if plan.nearest:
            self.nearest[cell] = plan.nearest.id
        return square

    def unexpected_passes(self) -> dict[Entry, int]:
        """The strict entries whose cases all ran and passed, with how many those were."""
        passing = self.tally.passing_entries()
        return {
            entry: count
            for entry, count in passing.items()
            if entry.is_strict and entry not in self._doubted
        }

    def _notes(
        self, cases: CellCases, before: dict[str, Outcome], earlier: CellRecord
    ) -> list[Note]:
        passed, notes = Status.PASS, []
        for key in {
            key for key, each in cases.shown.items() if each.status is not passed
        } | before.keys():
            outcome, old = cases.shown.get(key), before.get(key)
            shift = shift_between(old, outcome)
            if shift is None and (outcome is None or outcome.status is passed):
                continue
            judgement = self._judge(outcome) if outcome else None
            if topic := topic_of(outcome, shift, judgement):
                since = self._since(outcome, old, earlier)
                notes.append(
                    Note(topic, key, outcome, old, shift, judgement, cases.runs.get(key), since)
                )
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
        if outcome.id in earlier.failures and not (old and old.status is Status.PASS):
            return earlier.failures[outcome.id][3]
        if old and old.status is Status.FAIL:
            return self.column.parts[0].started.isoformat(timespec="milliseconds")
        return self._stamp

    def _weigh_passes(self, cell: str, square: Square) -> None:
        """Matching millions of passes is slow, so it is done only while an entry could still be an unexpected pass."""
        op, dtype = Cell.named(cell)
        entries = [
            entry
            for entry in self.tally.expectations.for_op(op)
            if entry.is_strict and ("dtype" not in entry.where or entry.where["dtype"].holds(dtype))
        ]
        if square.is_partial:
            self._doubted.update(entries)
        if not self._doubted.issuperset(entries):
            for outcome in square.shown.values():
                if outcome.status is Status.PASS:
                    self.tally.add(outcome)
