"""An alarm's folder: its first script that fails in a fresh process, values and an issue draft."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.errors import InputError
from harness.model.kinds import Kind
from harness.model.platform import Platform
from harness.model.wire import ChildOptions, WriteScript
from harness.triage.confirm import run_script
from harness.triage.finding import Finding
from harness.triage.folder import SCRIPT, VALUES, OutputFolder, files_of
from harness.watch.journal import Alarm

_NOT_SHRUNK = "Found by `mpsdiff watch` in a program, and not shrunk."


def open_output(out: Path | None) -> OutputFolder:
    """The named folder, cleared of an earlier report; a new one if unnamed or edited."""
    with contextlib.suppress(InputError):
        if out and not (out / "findings.json").exists():  # triage's
            output = OutputFolder(out)
            output.clear()
            return output
    parent = out or Path("reports")
    try:
        parent.mkdir(exist_ok=True)
        prefix = time.strftime("watch-%Y%m%d-%H%M%S-")
        return OutputFolder(Path(tempfile.mkdtemp(prefix=prefix, dir=parent)))
    except OSError:  # the findings may have taken hours
        return OutputFolder(Path(tempfile.mkdtemp(prefix="mpsdiff-findings-")))


def write_folder(
    alarm: Alarm, number: int, output: OutputFolder, platform: Platform, timeout: float
) -> Iterator[str]:
    """Yields lines for the report."""
    finding = Finding(alarm.outcome, platform, notes=[_NOT_SHRUNK])
    name = finding.folder_name(number)
    with tempfile.TemporaryDirectory() as spare:
        drafts = alarm.drafts
        if not drafts and not alarm.note:
            drafts = _draft_in_flight(alarm, platform, timeout, Path(spare))
        if not drafts:
            yield alarm.note or "No script could be written: this call fails on the CPU too."
            return
        draft = _first_that_fails(drafts, finding, timeout)
        finding.script = (draft / SCRIPT).read_text(encoding="utf-8")
        for file, text in files_of(finding).items():
            output.write(f"{name}/{file}", text)
        has_values_file = (draft / VALUES).exists()
        if has_values_file:
            output.write(f"{name}/{VALUES}", (draft / VALUES).read_bytes())
    yield from _script_lines(output.path / name / SCRIPT, finding.confirmed, alarm.has_values)
    if alarm.has_values:
        holder = VALUES if has_values_file else SCRIPT
        yield (
            f"This call's inputs, which are your data, were saved in {holder}. "
            "Look before you share it."
        )


def _script_lines(script: Path, confirmed: bool | None, has_values: bool) -> Iterator[str]:
    if confirmed is None:
        yield f"script: {script}"
    elif confirmed:
        yield f"script: {script} (fails in a fresh process too)"
    else:
        yield f"script: {script} (passes in a fresh process: see below)"
        needs = "earlier calls" if has_values else "earlier calls or your own values"
        yield f"The fault may be flaky, or need {needs}."


def _first_that_fails(drafts: list[Path], finding: Finding, timeout: float) -> Path:
    """A hang is not brought about again: it costs the timeout, and may take the GPU with it."""
    if finding.outcome.kind is Kind.HANG:
        return drafts[0]
    for draft in drafts:
        finding.confirmed, finding.output = run_script(
            draft / SCRIPT, finding.outcome, ChildOptions(), timeout
        )
        if finding.confirmed:
            return draft
    return drafts[0]


def _draft_in_flight(alarm: Alarm, platform: Platform, timeout: float, folder: Path) -> list[Path]:
    """The values died with the process, so this script makes up its own."""
    request = WriteScript(alarm.case, platform.device, alarm.outcome, seconds=timeout)
    try:
        with Runner(ChildOptions("cpu")) as runner:
            text = runner.ask(request)
    except (Death, InputError, RuntimeError):
        return []
    (folder / SCRIPT).write_text(text, encoding="utf-8")
    return [folder]
