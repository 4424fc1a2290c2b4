"""What `--out` gets for the alarms: a folder for each, one workaround for all, and a run."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import workaround
from harness.expectations.lists import load_lists
from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.ids import PARTIAL, WATCHED
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.paths import SHIPPED_LISTS, shown
from harness.model.platform import Platform
from harness.model.wire import ChildOptions, WriteScript
from harness.results import faulty_call
from harness.results.faulty_call import FaultyCall
from harness.results.writer import RunWriter
from harness.triage.builds import environment_of
from harness.triage.confirm import run_script
from harness.triage.finding import Finding
from harness.triage.folder import SCRIPT, VALUES, OutputFolder, files_of
from harness.triage.words import call_lines
from harness.watch.journal import Alarm
from harness.watch.known import Acquaintance

RUN = "watched.jsonl"
_NOT_SHRUNK = "Found by `mpsdiff watch` in a program, and not shrunk."
_GAPS = (
    "Where a view leaves gaps in its buffer, the script has 77 and the program had other numbers. "
    "So the script's wrong values may differ from those in the table."
)


def open_output(out: Path | None) -> OutputFolder:
    """The named folder, cleared of an earlier report; a new one if unnamed or edited."""
    with contextlib.suppress(InputError):
        if out and not (out / "findings.json").exists():  # triage's
            output = OutputFolder(out)
            output.clear()
            if not any((out / name).exists() for name in (workaround.FILE, RUN)):  # a user's own
                return output
    parent = out or Path("reports")
    try:
        parent.mkdir(exist_ok=True)
        prefix = time.strftime("watch-%Y%m%d-%H%M%S-")
        return OutputFolder(Path(tempfile.mkdtemp(prefix=prefix, dir=parent)))
    except OSError:  # the findings may have taken hours
        return OutputFolder(Path(tempfile.mkdtemp(prefix="mpsdiff-findings-")))


@dataclass
class AlarmFolder:
    alarm: Alarm
    path: Path
    known: list[str]  # what the shipped lists say of it
    has_script: bool = False
    confirmed: bool | None = None  # whether the script fails in a fresh process, if it was run
    tried: workaround.Tried | None = None

    def lines(self) -> Iterator[str]:
        """For the report."""
        yield from self.known
        yield from self._script_lines()
        if self.tried:
            yield f"workaround: {self.tried.sentence}"
        if self.alarm.has_values:
            yield (
                "This call's inputs, which are your data, were saved in that folder. "
                "Look before you share it."
            )

    def _script_lines(self) -> Iterator[str]:
        script = shown(self.path / SCRIPT)
        if not self.has_script:
            yield self.alarm.note or "No script could be written: this call fails on the CPU too."
        elif self.confirmed is None:
            yield f"script: {script}"
        elif self.confirmed:
            yield f"script: {script} (fails in a fresh process too)"
        else:
            yield f"script: {script} (passes in a fresh process: see below)"
            needs = "earlier calls" if self.alarm.has_values else "earlier calls or your own values"
            yield f"The fault may be flaky, or need {needs}."


def write_folders(
    alarms: list[Alarm], output: OutputFolder, platform: Platform, timeout: float
) -> list[AlarmFolder]:
    if not alarms:
        return []
    shipped = Acquaintance(load_lists([SHIPPED_LISTS]), platform)
    folders = [
        _write_folder(alarm, number, output, _finding(alarm, platform, shipped), timeout)
        for number, alarm in enumerate(alarms, 1)
    ]
    made = workaround.work_around(list(map(_subject, folders)), platform, timeout=timeout)
    output.write(workaround.FILE, made.text)
    for folder, tried in zip(folders, made.tried):
        folder.tried = tried
    return folders


def write_run(
    outcomes: list[Outcome], output: OutputFolder, platform: Platform, is_partial: bool
) -> None:
    """For `mpsdiff xfail update`. Of an id's outcomes, the gravest counts."""
    failures = sorted((each for each in outcomes if each.kind), key=_gravity, reverse=True)
    by_id = {each.id: each for each in (*outcomes, *failures)}
    cells = sorted({str(each.cell) for each in by_id.values()})
    with tempfile.TemporaryDirectory() as spare:
        path = Path(spare, RUN)
        with contextlib.closing(RunWriter(path)) as writer:
            writer.begin(platform, {WATCHED: True, PARTIAL: is_partial}, WATCHED, cells)
            for outcome in by_id.values():
                writer.add(outcome)
            for cell in cells:
                writer.finish_cell(cell)
            writer.end()
        output.write(RUN, path.read_bytes())


def _gravity(failure: Outcome) -> int:
    assert failure.kind is not None
    return failure.kind.gravity


def _finding(alarm: Alarm, platform: Platform, shipped: Acquaintance) -> Finding:
    finding = Finding(alarm.outcome, platform, notes=[_NOT_SHRUNK])
    if _has_odd_layout(alarm.case):
        finding.notes.append(_GAPS)
    finding.known = list(shipped.lines(alarm.case, alarm.outcome))
    finding.call = call_lines(alarm.case, alarm.case.operands)
    finding.environment = environment_of(None, platform)
    return finding


def _has_odd_layout(case: Case) -> bool:
    return any(each.layout.name != "contiguous" for each in case.operands)


def _write_folder(
    alarm: Alarm, number: int, output: OutputFolder, finding: Finding, timeout: float
) -> AlarmFolder:
    platform = finding.platform
    name = finding.folder_name(number)
    with tempfile.TemporaryDirectory() as spare:
        drafts = alarm.drafts
        if not drafts and not alarm.note:
            drafts = _draft_in_flight(alarm, platform, timeout, Path(spare))
        if drafts:
            draft = _first_that_fails(drafts, finding, timeout)
            finding.script = (draft / SCRIPT).read_text(encoding="utf-8")
            for file, text in files_of(finding).items():
                output.write(f"{name}/{file}", text)
            if (draft / VALUES).exists():
                output.write(f"{name}/{VALUES}", (draft / VALUES).read_bytes())
    case = alarm.with_values or alarm.case
    has_values = alarm.with_values is not None
    call = FaultyCall(case, alarm.outcome, platform, alarm.site, has_values, finding.confirmed)
    output.write(f"{name}/{faulty_call.FILE}", faulty_call.call_text(call))
    return AlarmFolder(alarm, output.path / name, finding.known, bool(drafts), finding.confirmed)


def _subject(folder: AlarmFolder) -> workaround.Subject:
    """An op is reported once, so all its overloads are sent round."""
    case = folder.alarm.case
    fails = folder.has_script and folder.confirmed is not False
    return workaround.Subject(
        kernels=(case.op,),
        outcome=folder.alarm.outcome,
        script=folder.path / SCRIPT if fails else None,
        script_name=f"{folder.path.name}/{SCRIPT}",
        has_odd_layout=_has_odd_layout(case),
    )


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
