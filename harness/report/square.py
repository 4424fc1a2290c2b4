"""A square of the matrix: one cell on one platform, judged by the lists and by its baseline."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.expectations.verdict import Judgement, Verdict
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.report.support import faults_among, support_level
from harness.results.diff import Shift
from harness.results.run import Run

# Why a case is worth a line, the most pressing first. A square's state is the first that it has.
_TOLD = ("new", "changed", "added", "defect", "missing", "unlisted", "fixed", "grew", "known")
_UNTOLD = ("unjudged", "dropped")  # a square with a pass is a pass, whatever it has of these
TOPICS = (*_TOLD, *_UNTOLD)
STATES = (*_TOLD, "pass", *_UNTOLD)
COUNTS = ("passed", "failed", "listed", *TOPICS)
_QUIET_SHIFTS = {
    Shift.FIXED: "fixed",
    Shift.GREW: "grew",
    Shift.NOT_RUN: "missing",
    Shift.MISSING: "missing",
}


class Note(NamedTuple):
    """A case that did anything but pass as before."""

    topic: str
    id: str
    outcome: Outcome | None
    before: Outcome | None
    shift: Shift | None
    judgement: Judgement | None
    run: Run | None
    since: str | None  # the night on which it began to fail

    @property
    def is_listed(self) -> bool:
        """Whether an entry matches it, and it does not fail in a way that none excuses."""
        return bool(self.judgement and self.judgement.entries and not self.judgement.is_news)

    @property
    def is_a_dropped_pass(self) -> bool:
        """A change of plan makes very many of these, and they are only counted."""
        return self.topic == "dropped" and not self.kind

    @property
    def kind(self) -> str:
        """Its kind of failure, now or before; else its status."""
        if self.topic in ("missing", "defect", "unjudged"):
            return str(self.outcome.status) if self.outcome else ""
        for each in (self.outcome, self.before):
            if each and each.kind:
                return str(each.kind)
        return ""


def topic_of(
    outcome: Outcome | None, shift: Shift | None, judgement: Judgement | None, is_compared: bool
) -> str | None:
    """`is_compared`: whether there is an earlier run that could have had this case."""
    if judgement and judgement.verdict is Verdict.DEFECT:
        return "defect"
    if outcome and judgement and outcome.status is Status.FAIL:
        return _failure_topic(shift, judgement, is_compared)
    if judgement and any(entry.flaky for entry in judgement.entries) and shift is Shift.FIXED:
        return None
    if shift in _QUIET_SHIFTS:
        return _QUIET_SHIFTS[shift]
    if outcome is None or outcome.status is Status.PASS:
        return None
    if outcome.seeded and outcome.status is Status.NOT_RUN:
        return None
    return "unjudged"


def _failure_topic(shift: Shift | None, judgement: Judgement, is_compared: bool) -> str:
    if not judgement.is_news:
        if judgement.entries[0].flaky or shift in (None, Shift.ADDED, Shift.EDITED):
            return "known"
        if shift is Shift.GREW:
            return "grew"
    if shift is None:
        return "unlisted"
    if shift is Shift.BROKE:
        return "new"
    if is_compared and shift in (Shift.ADDED, Shift.EDITED):
        return "added"
    if shift is Shift.CHANGED or judgement.verdict is Verdict.CHANGED:
        return "changed"
    return "unlisted" if shift is Shift.GREW else "new"


@dataclass
class Square:
    shown: dict[str, Outcome]
    notes: list[Note]
    is_partial: bool  # its run was cut short, or its shard is lacking
    unnamed: Counter[str] = field(default_factory=Counter)  # by topic: cases that history counted
    nearest: Outcome | None = None  # the passing case that is nearest to its bound
    counts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self.failures = [
            note for note in self.notes if note.outcome and note.outcome.status is Status.FAIL
        ]
        passed = Status.PASS
        self.passes = Counter(each.check for each in self.shown.values() if each.status is passed)
        self.counts.update(note.topic for note in self.notes)
        self.counts["passed"] = self.passes.total()
        self.counts["failed"] = len(self.failures)
        self.counts.update(self.unnamed)
        self.counts["listed"] = sum(note.is_listed for note in self.failures)

    @property
    def state(self) -> str:
        """Empty where there is nothing to say."""
        present = {topic for topic in TOPICS if self.counts[topic]}
        if self.is_partial:
            present.add("missing")
        if self.counts["passed"]:
            present.add("pass")
        return next((state for state in STATES if state in present), "")

    @property
    def kinds(self) -> list[str]:
        found = {note.kind for note in self.failures}
        return [kind.value for kind in Kind if kind.value in found]

    @property
    def faults(self) -> list[Outcome]:
        return faults_among(note.outcome for note in self.notes if note.outcome)

    @property
    def support(self) -> str:
        """By its own cases alone."""
        return support_level(self.faults, self.passes.keys(), self.is_partial)


Squares = dict[str, list[Square]]  # of one op: dtype -> one for each column
