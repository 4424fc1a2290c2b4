"""What the run, its baseline and the lists say, with no experiment."""

from collections import defaultdict
from dataclasses import replace

from harness.expectations.lists import FORMAT_VERSION, Lists
from harness.expectations.propose import entries_text
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.results.diff import diff_runs
from harness.results.run import Run
from harness.triage.known import Known


class Records:
    def __init__(self, run: Run, baseline: Run | None, lists: Lists) -> None:
        self.run = run
        self.baseline = baseline
        self.diff = diff_runs(baseline, run) if baseline else None
        self.known = Known(lists, run.platform)
        self._by_op: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in run.outcomes.values():
            self._by_op[outcome.op].append(outcome)
        self._lists: dict[frozenset[str], str] = {}  # by the ids that each excuses

    def of_op(self, op: str) -> list[Outcome]:
        return self._by_op[op]

    def new_failures(self) -> list[Outcome]:
        """Those that the baseline does not have in the same form; with no baseline, all."""
        failures = [each for each in self.run.outcomes.values() if each.status is Status.FAIL]
        diff = self.diff
        if not diff:
            return failures
        new = set()
        for change in (*diff.broke, *diff.changed, *diff.added, *diff.edited):
            same_kind = change.old and change.new and change.old.kind is change.new.kind
            if not same_kind:
                new.add(change.id)
        return [each for each in failures if each.id in new]

    def last_good(self, failures: list[Outcome]) -> Platform | None:
        """The baseline's platform, if one of these cases passed there."""
        if self.baseline is None:
            return None
        before = (self.baseline.outcomes.get(each.id) for each in failures)
        passed = any(each and each.status is Status.PASS for each in before)
        return self.baseline.platform if passed else None

    def list_for(self, failures: list[Outcome]) -> str:
        """An xfail list that excuses these failures."""
        ids = frozenset(each.id for each in failures)
        if ids not in self._lists:
            self._lists[ids] = self._proposed_list(failures)
        return self._lists[ids]

    def _proposed_list(self, failures: list[Outcome]) -> str:
        ops = dict.fromkeys(each.op for each in failures)
        outcomes = {each.id: each for op in ops for each in self.of_op(op)}
        entries = entries_text(replace(self.run, outcomes=outcomes), failures)
        return f"version: {FORMAT_VERSION}\nentries:\n{entries}"
