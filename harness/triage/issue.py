"""A finding as a report for PyTorch's tracker, in Markdown."""

import re
from collections.abc import Iterator

from harness.model.evidence import Role
from harness.model.kinds import Kind
from harness.model.platform import Platform
from harness.model.text import printable
from harness.triage.finding import Finding
from harness.triage.words import quoted

_MOST_OPS = 12
_MARKUP = re.compile(r"[\\*<>|&~@#]|\](?=[(\[])|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")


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
    if len(parts) % 2 == 0:  # the last backquote has no partner
        parts[-2:] = [f"{parts[-2]}'{parts[-1]}"]
    parts[::2] = [_MARKUP.sub(r"\\\g<0>", prose) for prose in parts[::2]]
    return "`".join(parts)


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _bullets(sentences: list[str]) -> str:
    return "\n".join(f"- {inline(each)}" for each in sentences)


def _table(heading: list[str], rows: list[list[str]]) -> str:
    if not rows:
        return ""
    lines = [heading, ["---"] * len(heading)]
    for row in rows:
        lines.append([_cell(cell) for cell in row])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(text: str) -> str:
    """A bar ends a cell even between backquotes."""
    return inline(text.replace("`", "'") if "|" in text else text)


def _description(finding: Finding) -> Iterator[str]:
    yield "### Describe the bug"
    sentences = [*finding.known, *finding.explanation]
    if finding.kernel:
        sentences.append(f"The first kernel that goes wrong is `{finding.kernel}`.")
    if others := finding.ops[1:]:
        shown = ", ".join(quoted(others[:_MOST_OPS]))
        more = f" and {len(others) - _MOST_OPS} more" if len(others) > _MOST_OPS else ""
        sentences.append(f"Also reached through {shown}{more}.")
    yield _bullets(sentences)
    if finding.script:
        yield _fenced(finding.script, "python")
        confirmation = " It was run, and fails." if finding.confirmed else ""
        yield f"The script exits 0 once the bug is fixed.{confirmation}"
    if finding.kernel_script:
        yield "The faulty ATen call alone needs only torch. It was run, and fails."
        yield _fenced(finding.kernel_script, "python")
    yield _bullets(finding.notes)
    if finding.remedy:
        yield inline(f"There is a workaround. {finding.remedy}")


def _results(finding: Finding) -> Iterator[str]:
    outcome = finding.outcome
    yield "### Expected"
    yield (outcome.kind or Kind.WRONG_VALUES).expected
    yield "### Actual"
    yield _fenced("\n".join([outcome.detail, *(finding.call or outcome.known.call)]))
    if outcome.known.role is Role.INVARIANT:
        yield inline(f"More than one result is valid, so this compares `{outcome.known.result}`.")
    yield _worst_elements(finding)
    if finding.output:
        yield f"The script prints:\n\n{_fenced(finding.output)}"
    if finding.reach:
        yield _reach(finding)


def _worst_elements(finding: Finding) -> str:
    worst = finding.outcome.known.worst
    columns = {
        "index": "Index",
        "device": f"Actual ({finding.platform.device})",
        "reference": "Expected (CPU)",
    }
    if all("referee" in element for element in worst):
        columns["referee"] = "CPU in float64"
    rows = [[str(element.get(key, "")) for key in columns] for element in worst]
    return _table(list(columns.values()), rows)


def _reach(finding: Finding) -> str:
    rows = [[each.subject, "; ".join(each.fails), "; ".join(each.passes)] for each in finding.reach]
    table = _table(["", "Fails with", "Passes with"], rows)
    legend = "A row counts as passes only the calls that meet all the other conditions above."
    return f"<details><summary>How far it reaches</summary>\n\n{legend}\n\n{table}\n\n</details>"


def _versions(finding: Finding) -> Iterator[str]:
    yield "### Versions"
    last_good = _label(finding.last_good) if finding.last_good else "not known"
    lines = [f"Fails on: {_label(finding.platform)}", f"Last good: {last_good}"]
    lines += [f"With torch {each.torch}: {each.verdict}" for each in finding.appearances]
    yield _bullets(lines)
    if finding.environment:
        collected = _fenced(finding.environment)
        yield f"<details><summary>collect_env</summary>\n\n{collected}\n\n</details>"
    else:
        yield "Add the output of `python -m torch.utils.collect_env` on the machine where it fails."


def _label(platform: Platform) -> str:
    return f"{platform.label}, Python {platform.python}" if platform.python else platform.label
