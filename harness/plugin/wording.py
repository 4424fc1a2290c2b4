"""How a failure, and a whole run, read on the terminal."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from harness.expectations.verdict import Judgement, Tally, Verdict
from harness.model.ids import EXIT_CHECK
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.text import counted, printable
from harness.plugin.settings import Settings


def rerun_command(outcome: Outcome, settings: Settings, device: str) -> str:
    words = ["mpsdiff", "run"]
    if outcome.check == EXIT_CHECK:
        words += ["--op", outcome.op, "--tier", settings.selection.tier]
    else:
        words += ["--case", outcome.id]
    child = settings.child
    words += ["--device", child.device or device]
    words += _repeated("--specs", settings.selection.specs)
    words += _repeated("--import", child.imports)
    if child.python:
        words += ["--python", child.python]
    if child.allow_tf32:
        words.append("--allow-tf32")
    if child.metal_validation:
        words.append("--metal-validation")
    return shlex.join(words)


def _repeated(flag: str, values: Iterable[str]) -> Iterator[str]:
    for value in values:
        if value:
            yield from (flag, value)


def failure_text(outcome: Outcome, judgement: Judgement, command: str) -> str:
    lines = [f"{outcome.kind or outcome.status}: {outcome.detail}", *outcome.known.lines()]
    if outcome.share > 1:
        lines.append(f"the largest error is {outcome.share:.3g} times its bound")
    if judgement.verdict is Verdict.CHANGED:
        entry = judgement.entries[0]
        lines.append(f"{entry.place} expects {entry.expectation}: {entry.reason}")
    body = "\n".join([*lines, f"again: {command}"]).replace("\n", "\n  ")
    return printable(f"{judgement.verdict.value.upper()} {outcome.id}\n  {body}")


def summary_lines(tally: Tally, seconds: float) -> Iterator[str]:
    passing, unexpected = tally.passing_entries(), tally.unexpected_passes()
    for entry in unexpected:
        yield printable(
            f"UNEXPECTED PASS {entry.place}: "
            f"all {passing[entry]} of its cases passed ({entry.reason})"
        )
    unobserved = sum(not entry.is_strict for entry in passing)
    if undecided := len(passing) - len(unexpected) - unobserved:
        listed = counted(undecided, "listed bug")
        yield f"note: {listed} did not show in this shard; `mpsdiff merge` and `xfail check` decide"
    if unobserved:
        reported = counted(unobserved, "bug")
        yield f"note: {reported} that the lists have from a report or torch's source did not show"
    if tally.undeclared:
        cases, kernels = tally.undeclared.total(), len(tally.undeclared)
        yield f"note: {cases:,} expected failures need {kernels:,} kernels that this torch lacks"
    yield f"{counted(tally.statuses.total(), 'case')} in {seconds:.1f} s: {_counts(tally)}"


def next_steps(tally: Tally, run: Path, settings: Settings) -> Iterator[str]:
    """Commands to paste, the most pressing first."""
    path = shlex.quote(str(run))
    lists = f" --xfail {shlex.quote(settings.xfail)}" if settings.xfail else ""
    can_list = (settings.xfail or "").lower() != "none"
    has_news = tally.verdicts[Verdict.NEW_FAILURE] or tally.verdicts[Verdict.CHANGED]
    imports = list(_repeated("--import", settings.child.imports))
    steps = {}
    if tally.verdicts[Verdict.DEFECT]:
        lint = ["mpsdiff", "lint", *filter(None, settings.selection.specs), *imports]
        steps[shlex.join(lint)] = "an invalid case is a defect of its spec"
    if has_news:
        triage = ["mpsdiff", "triage", str(run), "--out", "findings", *imports]
        triage += _repeated("--python", [settings.child.python or ""])
        steps[shlex.join(triage)] = "a small script and a report for each bug"
    if can_list and (has_news or tally.unexpected_passes()):
        purpose = "expect the same from now on" if has_news else "retire the entries that pass"
        steps[f"mpsdiff xfail update {path}{lists} --write"] = purpose
    steps[f"mpsdiff report {path}{lists} --out site"] = "the matrix"
    if not has_news and settings.selection.tier == "smoke" and not settings.selection.cases:
        steps["the same with --tier ci"] = "other layouts, sizes and kinds of value"
    width = max(map(len, steps))
    yield "next:"
    for command, purpose in steps.items():
        yield printable(f"  {command:{width}}  # {purpose}")


def _counts(tally: Tally) -> str:
    others = {
        "new failures": tally.verdicts[Verdict.NEW_FAILURE],
        "changed failures": tally.verdicts[Verdict.CHANGED],
        "expected failures": tally.verdicts[Verdict.EXPECTED],
    }
    for status in Status:
        if status not in (Status.PASS, Status.FAIL):
            others[status.value] = tally.statuses[status]
    parts = [f"{tally.statuses[Status.PASS]:,} passed"]
    parts += [f"{count:,} {name}" for name, count in others.items() if count]
    return ", ".join(parts)
