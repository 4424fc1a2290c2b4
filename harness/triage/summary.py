"""The page that sums a triage up: what is new, what is fixed, and which list entries can go."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from harness.expectations.verdict import Expectations, Tally, Verdict
from harness.model.text import printable
from harness.results.diff import Diff
from harness.results.run import Run
from harness.triage.finding import Finding
from harness.triage.folder import files_of


def summary(
    run: Run,
    baseline: Run | None,
    diff: Diff | None,
    findings: dict[str, Finding],
    expectations: Expectations,
) -> dict[str, Any]:
    """As `findings.json` holds it."""

    return {
        "platform": run.platform.label,
        "baseline": baseline and baseline.platform.label,
        "complete": run.is_complete,
        "findings": [_described(name, finding, expectations) for name, finding in findings.items()],
        "fixed": dict(Counter(each.latest.op for each in diff.fixed).most_common()) if diff else {},
        "not_compared": len(diff.not_run) + len(diff.missing) if diff else 0,
        "entries_to_remove": _entries_to_remove(run, expectations),
        "inherited": expectations.note,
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


def _described(name: str, finding: Finding, expectations: Expectations) -> dict[str, Any]:
    verdicts = [expectations.judge(each).verdict for each in finding.failures]
    return {
        "folder": name,
        "files": list(files_of(finding)),
        "title": finding.title,
        "kind": finding.outcome.kind,
        "case": finding.outcome.id,
        "ops": finding.ops,
        "failures": len(finding.failures),
        "listed": verdicts.count(Verdict.EXPECTED),
        "kernel": finding.kernel,
        "trigger": finding.trigger,
        "explanation": finding.explanation,
        "notes": finding.notes,
        "shrunk": finding.shrunk,
        "confirmed": finding.confirmed,
        "appearances": [each._asdict() for each in finding.appearances],
        "script": finding.script,
    }


def as_json(data: dict[str, Any]) -> str:
    return json.dumps(data, indent=1) + "\n"


def as_page(data: dict[str, Any]) -> str:
    import jinja2
    from markupsafe import Markup, escape

    def prose(text: str) -> Markup:
        parts = (
            Markup("<code>{}</code>").format(each) if i % 2 else escape(each)
            for i, each in enumerate(text.split("`"))
        )
        return Markup("").join(parts)

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["prose"] = prose
    template = Path(__file__).with_name("summary.html").read_text("utf-8")
    return printable(environment.from_string(template).render(data))
