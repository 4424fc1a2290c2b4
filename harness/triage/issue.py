"""A finding as a report for PyTorch's tracker, in Markdown."""

import re
from collections.abc import Iterator

from harness.model.kinds import Kind
from harness.model.platform import Platform
from harness.model.text import printable
from harness.triage.finding import Finding

_MOST_OPS = 12


def issue_text(finding: Finding) -> str:
    sections = [
        f"# {inline(finding.title)}",
        *_description(finding),
        *_results(finding),
        *_versions(finding),
    ]
    return printable("\n\n".join(filter(None, sections))) + "\n"


def inline(text: str) -> str:
    """One line in which only backquotes mean anything to Markdown."""
    parts = " ".join(text.split()).split("`")
    if len(parts) % 2 == 0:
        parts[-2:] = [f"{parts[-2]}'{parts[-1]}"]
    escaped = re.compile(r"[\\*<>|&~@#]|\](?=[(\[])|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
    return "`".join(
        part if i % 2 else escaped.sub(r"\\\g<0>", part) for i, part in enumerate(parts)
    )


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {inline(each)}" for each in sentences)


def _table(heading: list[str], rows: list[list[str]]) -> str:
    lines = [
        heading,
        ["---"] * len(heading),
        *([inline(cell.replace("`", "'")) for cell in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def _description(finding: Finding) -> Iterator[str]:
    yield "### Describe the bug"
    sentences = list(finding.explanation)
    if finding.kernel:
        sentences.append(f"The first kernel that goes wrong is `{finding.kernel}`.")
    if others := finding.ops[1:]:
        more = f" and {len(others) - _MOST_OPS} more" * (len(others) > _MOST_OPS)
        sentences.append(
            f"Also reached through {', '.join(f'`{op}`' for op in others[:_MOST_OPS])}{more}."
        )
    yield _bullets(sentences)
    if finding.script:
        yield _fenced(finding.script, "python")
        yield "The script exits 0 once the bug is fixed." + " It was run, and fails." * bool(
            finding.confirmed
        )
    yield _bullets(finding.notes)


def _results(finding: Finding) -> Iterator[str]:
    outcome = finding.outcome
    evidence = outcome.known
    yield "### Expected"
    yield (outcome.kind or Kind.WRONG_VALUES).expected
    yield "### Actual"
    yield _fenced("\n".join([f"{outcome.kind}: {outcome.detail}", *evidence.call]))
    columns = {
        "index": "Index",
        "device": f"Actual ({finding.platform.device})",
        "reference": "Expected (CPU)",
    }
    columns |= (
        {"referee": "CPU in float64"} if all("referee" in each for each in evidence.worst) else {}
    )
    yield _table(
        list(columns.values()),
        [[str(each.get(key, "")) for key in columns] for each in evidence.worst],
    )
    if finding.output:
        yield f"The script prints:\n\n{_fenced(finding.output)}"
    rows = [
        [axis, ", ".join(fails), ", ".join(passes)] for axis, fails, passes in finding.experiments
    ]
    if rows:
        table = _table(["Axis", "Fails with", "Passes with"], rows)
        yield f"<details><summary>Experiments, one axis at a time</summary>\n\n{table}\n\n</details>"


def _versions(finding: Finding) -> Iterator[str]:
    yield "### Versions"
    lines = [f"Fails on: {_label(finding.platform)}"]
    lines.append(f"Last good: {_label(finding.last_good) if finding.last_good else 'not known'}")
    yield _bullets(
        [*lines, *(f"With torch {each.torch}: {each.verdict}" for each in finding.appearances)]
    )


def _label(platform: Platform) -> str:
    return platform.label + f", Python {platform.python}" * bool(platform.python)
