"""The page that sums a triage up: what is new, what is fixed, and which list entries can go."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness import page
from harness.expectations.verdict import Expectations, Tally, Verdict
from harness.page.findings import card, shown_file
from harness.results.run import Run
from harness.triage.finding import Finding
from harness.triage.records import Records


class Summary:
    def __init__(self, records: Records, expectations: Expectations) -> None:
        self._records = records
        self._expectations = expectations
        fixed = records.diff.fixed if records.diff else []
        self.fixed = dict(Counter(each.latest.op for each in fixed).most_common())
        self.entries_to_remove = _entries_to_remove(records.run, expectations)

    def data(self, findings: list[dict[str, Any]]) -> dict[str, Any]:
        """As `findings.json` holds it."""
        run, baseline, diff = self._records.run, self._records.baseline, self._records.diff
        return {
            "platform": run.name,
            "baseline": baseline and baseline.name,
            "complete": run.is_complete,
            "findings": findings,
            "fixed": self.fixed,
            "not_compared": len(diff.not_run) + len(diff.missing) if diff else 0,
            "entries_to_remove": self.entries_to_remove,
            "inherited": self._expectations.note,
        }

    def described(self, name: str, finding: Finding, files: list[str]) -> dict[str, Any]:
        verdicts = [self._expectations.judge(each).verdict for each in finding.failures]
        return {
            "folder": name,
            "files": files,
            "title": finding.title,
            "kind": finding.outcome.kind,
            "case": finding.outcome.id,
            "ops": finding.ops,
            "failures": len(finding.failures),
            "listed": verdicts.count(Verdict.EXPECTED),
            "kernel": finding.kernel,
            "trigger": finding.trigger,
            "rule": [each._asdict() for each in finding.rule],
            "explanation": [*finding.explanation, *finding.known],
            "workaround": finding.remedy,
            "notes": finding.notes,
            "shrunk": finding.shrunk,
            "confirmed": finding.confirmed,
            "finished": finding.finished,
            "appearances": [each._asdict() for each in finding.appearances],
            "script": finding.script,
        }


def _entries_to_remove(run: Run, expectations: Expectations) -> list[dict[str, Any]]:
    tally = Tally(expectations)
    for outcome in run.outcomes.values():
        tally.add(outcome)
    return [
        {
            "place": f"{Path(entry.file).name}:{entry.line}",
            "ops": entry.ops,
            "reason": entry.reason,
            "passed": count,
        }
        for entry, count in tally.passing_entries().items()
    ]


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=1) + "\n"


def as_page(data: dict[str, Any], files: Mapping[str, str]) -> str:
    """The report's Triage view, by itself. `files` are those of all findings, by `folder/name`."""
    findings = []
    for each in data["findings"]:
        own = [shown_file(name, files[f"{each['folder']}/{name}"]) for name in each["files"]]
        findings.append(card(each) | {"detail": {"files": own}})
    return page.triage_page(data | {"findings": findings, "folder": "."})
