"""What outcomes mean under the xfail lists."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum
from typing import NamedTuple

from harness.expectations.entry import Entry, facts_of
from harness.model.errors import Exit
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Status

# Stands for torch's own table of kernels, which needs no list to repeat it.
UNDECLARED = Entry(
    file="native_functions.yaml",
    line=0,
    ops=("*",),
    expect=(Kind.UNSUPPORTED, Kind.FELL_BACK),
    reason="This torch declares no MPS kernel for it.",
    evidence="source",
)


class Verdict(Enum):
    PASS = "pass"
    NEW_FAILURE = "new failure"
    EXPECTED = "expected"
    CHANGED = "changed"  # listed, but as another failure
    UNJUDGED = "unjudged"  # refused, inconclusive, reference failed, absent, not run
    DEFECT = "defect"  # of the harness or the spec


class Judgement(NamedTuple):
    verdict: Verdict
    entries: Sequence[Entry]  # that match the case; one that excuses its failure is first

    @property
    def is_news(self) -> bool:
        return self.verdict in (Verdict.NEW_FAILURE, Verdict.CHANGED)


class Expectations:
    """The entries that hold on one platform."""

    def __init__(
        self, entries: Sequence[Entry] = (), note: str | None = None, trusts_torch: bool = False
    ) -> None:
        """With `trusts_torch`, a kernel that torch does not declare for MPS needs no entry."""
        self.entries = entries
        self.note = note
        self._trusts_torch = trusts_torch
        self._by_op: dict[str, list[Entry]] = {}

    def for_op(self, op: str) -> list[Entry]:
        if op not in self._by_op:
            self._by_op[op] = [entry for entry in self.entries if entry.names(op)]
        return self._by_op[op]

    def matching(self, outcome: Outcome) -> list[Entry]:
        entries = self.for_op(outcome.op)
        facts = facts_of(outcome) if entries else {}
        return [entry for entry in entries if not entry.mismatch(outcome.id, facts)]

    def judge(self, outcome: Outcome) -> Judgement:
        """A pure function, so old runs can be judged again under today's lists."""
        entries = self.matching(outcome)
        if outcome.status is Status.PASS:
            return Judgement(Verdict.PASS, entries)
        if outcome.status is not Status.FAIL:
            verdict = Verdict.DEFECT if outcome.status.is_defect else Verdict.UNJUDGED
            return Judgement(verdict, entries)
        if self._trusts_torch and outcome.known.undeclared:
            entries.append(UNDECLARED)
        entries.sort(key=lambda entry: not entry.excuses(outcome))
        if not entries:
            return Judgement(Verdict.NEW_FAILURE, entries)
        verdict = Verdict.EXPECTED if entries[0].excuses(outcome) else Verdict.CHANGED
        return Judgement(verdict, entries)


class Tally:
    """The verdicts of a whole run, and its unexpected passes: entries none of whose cases fails."""

    def __init__(
        self, expectations: Expectations, fail_on: Collection[Kind] = (), shards: int = 1
    ) -> None:
        """`shards` is their number, where this run is only one of them."""
        self.expectations = expectations
        self.fail_on = fail_on
        self._shards = shards
        self.statuses: Counter[Status] = Counter()
        self.verdicts: Counter[Verdict] = Counter()
        self.gating = 0
        self.undeclared: Counter[str] = Counter()  # expected failures, by the kernel that they lack
        self._passes: Counter[Entry] = Counter()
        self._in_doubt: set[Entry] = set()

    def add(self, outcome: Outcome) -> Judgement:
        judgement = self.expectations.judge(outcome)
        self.statuses[outcome.status] += 1
        self.verdicts[judgement.verdict] += 1
        if self.gates(outcome, judgement):
            self.gating += 1
        if outcome.status is Status.PASS:
            if not outcome.seeded:  # other values may well miss a listed bug
                self._passes.update(judgement.entries)
        elif judgement.verdict is Verdict.EXPECTED:
            self._in_doubt.update(entry for entry in judgement.entries if entry.excuses(outcome))
            if outcome.known.undeclared:
                self.undeclared[outcome.known.undeclared] += 1
        elif not outcome.status.is_untelling:
            self._in_doubt.update(judgement.entries)
        return judgement

    def gates(self, outcome: Outcome, judgement: Judgement) -> bool:
        return judgement.is_news and (not self.fail_on or outcome.kind in self.fail_on)

    def passing_entries(self) -> dict[Entry, int]:
        """The entries whose cases all passed, with how many those were."""
        return {
            entry: n
            for entry, n in self._passes.items()
            if entry not in self._in_doubt and not entry.flaky
        }

    def unexpected_passes(self) -> list[Entry]:
        """One shard has none, since an entry's failures may all lie in the others."""
        if self._shards > 1:
            return []
        return [entry for entry in self.passing_entries() if entry.is_strict]

    def exit_code(self, complete: bool = True) -> Exit:
        if self.verdicts[Verdict.DEFECT]:
            return Exit.HARNESS_ERROR
        if self.gating:
            return Exit.UNEXPECTED
        if not complete:
            return Exit.INTERRUPTED
        if any(map(self._pass_gates, self.unexpected_passes())):
            return Exit.UNEXPECTED
        return Exit.OK if self._has_an_answer() else Exit.NOTHING_SELECTED

    def _has_an_answer(self) -> bool:
        """Refusals are one only if they leave no case open, as for `double` on MPS."""
        if self.statuses[Status.PASS] or self.statuses[Status.FAIL]:
            return True
        possible = self.statuses.total() - self.statuses[Status.ABSENT]
        return 0 < self.statuses[Status.REFUSED] == possible

    def _pass_gates(self, entry: Entry) -> bool:
        return not self.fail_on or any(kind in self.fail_on for kind in entry.expect)
