"""How a failure, and a whole run, read on the terminal."""

import shlex
from collections.abc import Iterator

from harness.expectations.verdict import Judgement, Tally, Verdict
from harness.model.ids import EXIT_CHECK
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.text import printable
from harness.plugin.settings import Settings


def rerun_command(outcome: Outcome, settings: Settings, device: str) -> str:
    child, selection = settings.child, settings.selection
    words = (
        ["--op", outcome.op, "--tier", selection.tier]
        if outcome.check == EXIT_CHECK
        else ["--case", outcome.id]
    )
    words += ["--device", child.device or device]
    for flag, values in (
        ("--specs", selection.specs),
        ("--import", child.imports),
        ("--python", [child.python]),
    ):
        words += [word for value in values if value for word in (flag, value)]
    words += ["--allow-tf32"] * child.allow_tf32 + ["--metal-validation"] * child.metal_validation
    return shlex.join(["mpsdiff", "run", *words])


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
    for entry, count in tally.passing_entries().items():
        if entry.is_strict:
            yield printable(
                f"UNEXPECTED PASS {entry.place}: all {count} of its cases passed ({entry.reason})"
            )
    if noted := [entry for entry in tally.passing_entries() if not entry.is_strict]:
        yield f"note: {len(noted)} entries that were never observed matched only cases that passed"
    counts = {
        "passed": tally.statuses[Status.PASS],
        "new failures": tally.verdicts[Verdict.NEW_FAILURE],
        "changed failures": tally.verdicts[Verdict.CHANGED],
        "expected failures": tally.verdicts[Verdict.EXPECTED],
        **{
            status.value: tally.statuses[status]
            for status in Status
            if status not in (Status.PASS, Status.FAIL)
        },
    }
    parts = [f"{count:,} {name}" for name, count in counts.items() if count or name == "passed"]
    yield f"{tally.statuses.total():,} cases in {seconds:.1f} s: {', '.join(parts)}"
