"""Journal -> findings, their folders, and the text that the user reads. It needs no torch."""

import linecache
import signal
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import workaround
from harness.model.errors import Exit
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure
from harness.model.paths import shown
from harness.model.platform import Platform
from harness.model.text import counted, printable
from harness.triage.folder import REPORT
from harness.watch.capture import write_capture
from harness.watch.folders import AlarmFolder, open_output, write_folders, write_run
from harness.watch.journal import (
    CPUS_TURN,
    DEVICES_TURN,
    Alarm,
    Transcript,
    first_of_each_op,
    joined,
    read_record,
)
from harness.watch.nonfinite import Nonfinite
from harness.watch.settings import WatchSettings

_ELSEWHERE = "in other threads"


class End(NamedTuple):
    """How the program ended."""

    code: int | None = 0  # negative for a signal; None where only its death is known
    hung: bool = False
    interrupted: bool = False

    @property
    def died(self) -> bool:
        return not self.interrupted and (self.code is None or self.code < 0)

    @property
    def cause(self) -> str:
        known = self.code is not None and -self.code in signal.valid_signals()
        return f" ({signal.Signals(-(self.code or 0)).name})" if known else ""


def alarm_in_flight(record: Transcript, end: End, timeout: float) -> Alarm | None:
    """For the call in which the process died or hung."""
    case = record.last_case
    if case is None or record.flight.state != DEVICES_TURN:
        return None
    if end.hung:
        outcome = failure(Kind.HANG, f"this call had not returned after {timeout:g} s")
    elif end.died:
        outcome = failure(Kind.CRASH, f"the process died{end.cause} in this call")
    else:
        return None
    return Alarm(record.sites[record.flight.site], case, outcome.stamped(case))


class Report:
    def __init__(
        self, record: Transcript, settings: WatchSettings, platform: Platform, end: End
    ) -> None:
        self.record = record
        self.settings = settings
        self.platform = platform
        self.end = end
        in_flight = alarm_in_flight(record, end, settings.timeout)
        self.findings = [*record.alarms, *filter(None, [in_flight])]
        self.nonfinite = Nonfinite(record, was_screened=settings.duties.screen)
        self.judged = record.judged
        self.unjudged = {(op, why): count for (op, why), count in record.counts.items() if why}
        self.unjudged |= {(op, _ELSEWHERE): count for op, count in record.elsewhere}
        self.folders: list[AlarmFolder] = []
        self.out: Path | None = None  # once it is written, if anything was
        self.text = ""

    @property
    def exit_code(self) -> Exit:
        if self.findings or (self.end.died and self.record.flight.state != CPUS_TURN):
            return Exit.UNEXPECTED
        if self.end != End() or self.nonfinite.is_open:
            return Exit.INTERRUPTED
        return Exit.OK if self.judged else Exit.NOTHING_SELECTED

    def add_second_pass(self, record: Transcript) -> None:
        self.nonfinite.add_second_pass(record)
        self.findings = first_of_each_op([*self.findings, *record.alarms])

    def write(self, is_partial: bool = False) -> None:
        """The findings' folders, the run, the capture, and `text`.

        With `is_partial`, some of the program was left out, and so its run retires no entry.
        """
        out = open_output(self.settings.out) if self.settings.out or self.findings else None
        if out:
            self.out = out.path
            self.folders = write_folders(self.findings, out, self.platform, self.settings.timeout)
            outcomes = [*self.record.outcomes, *self._outcomes_of_findings()]
            write_run(outcomes, out, self.platform, is_partial or self.end != End())
        lines = [
            *self._findings(),
            *self._listed(),
            *self.nonfinite.lines(),
            *self._repairs(),
            *self._unjudged(),
            *self._ending(),
        ]
        if self.settings.capture:
            lines.append(write_capture(self.record, self.settings.capture, self.settings.budget))
        self.text = printable("\n".join([*lines, self._verdict()]))
        if out:
            out.write(REPORT, f"{self.platform.label}\n\n{self.text}\n")

    def _outcomes_of_findings(self) -> list[Outcome]:
        """Those that the journal lacks: of a death, or from another pass."""
        recorded = {each.id for each in self.record.outcomes if each.kind}
        return [each.outcome for each in self.findings if each.outcome.id not in recorded]

    def _findings(self) -> Iterator[str]:
        if not self.folders:
            return
        for number, folder in enumerate(self.folders, 1):
            alarm = folder.alarm
            yield f"{number}. {alarm.headline}"
            yield from (f"   {line}" for line in (*_description(alarm), *folder.lines()))
            yield ""
        file = shown(self.folders[0].path.with_name(workaround.FILE))
        yield f"To go on meanwhile, put {file} beside your program, and `import workaround`."

    def _listed(self) -> Iterator[str]:
        if self.record.listed:
            yield "Faulty, as the lists expect:"
        for op, words in self.record.listed:
            yield f"   {op}: {words}"

    def _repairs(self) -> Iterator[str]:
        repairs = self.record.repairs.items()
        mended = [f"{op} ({count:,})" for (op, worked), count in repairs if worked]
        mended += [f"{op} (all)" for op in self.record.rerouted]
        beyond = [f"{op} ({count:,})" for (op, worked), count in repairs if not worked]
        if mended:
            yield f"Calls that got the CPU's result: {', '.join(mended)}"
        if beyond:
            yield f"Faulty calls that could not be repaired: {', '.join(beyond)}"
        if mended and not beyond and self.end == End():
            yield "   If the program's results are right now, these ops are the whole cause."

    @property
    def _passed_over(self) -> int:
        return self.record.flight.calls - self.record.attended

    @property
    def _calls(self) -> int:
        """With the probes, and with a call for each tensor of a list."""
        return self.judged + self._passed_over + sum(self.unjudged.values())

    def _unjudged(self) -> Iterator[str]:
        reasons: dict[str, Counter[str]] = {}
        for (op, reason), count in self.unjudged.items():
            reasons.setdefault(reason, Counter())[op] = count
        total = self._calls - self.judged
        if total or self.record.older_threads:
            yield f"Not judged: {counted(total, 'call')} ({_percent(total, self._calls)})"
        if self._passed_over:
            yield f"   repeats that sampling passed over: {self._passed_over:,}"
        for reason, ops in reasons.items():
            counts = ", ".join(f"{op} ({count:,})" for op, count in ops.most_common())
            yield f"   {reason}: {counts}"
        if threads := self.record.older_threads:
            yield f"   not counted: the work of threads that began before the watch ({threads})"

    def _ending(self) -> Iterator[str]:
        flight, end = self.record.flight, self.end
        case = self.record.last_case
        call = f"{case.op}, at {self.record.sites[flight.site].place}" if case else "no call"
        if end.interrupted:
            when = "in" if flight.state == DEVICES_TURN else "after"
            yield f"The program was interrupted {when} {call}."
        elif end.died and flight.state == CPUS_TURN:
            yield (
                f"The process died{end.cause} while mpsdiff was repeating {call}. "
                "The device may not be to blame."
            )
        elif end.died and not (case and flight.state == DEVICES_TURN):
            yield f"The process died{end.cause} after {call}."
        elif end.code and end.code > 0:
            yield f"The program stopped with exit code {end.code}."

    def _verdict(self) -> str:
        device = self.platform.device
        if not self.record.flight.calls:
            return (
                f"Nothing was judged: no op ran on {device} in the watched thread. "
                "Check that the program uses that device, or name the one that it uses."
            )
        count = len(self.findings)
        found = counted(count, "faulty op") if count else "No faulty op"
        if not count and self.record.listed:
            found = "No new faulty op"
        if not count and self.nonfinite.is_open:
            found += ", but the device is not cleared"
        return f"{found}: {counted(self._calls, 'call')} on {device}, {self.judged:,} judged."


def _percent(part: int, whole: int) -> str:
    """Rounded away from both none and all."""
    if part in (0, whole):
        return "100%" if part else "0%"
    return f"{min(max(round(100 * part / whole), 1), 99)}%"


def _description(alarm: Alarm) -> Iterator[str]:
    site, outcome = alarm.site, alarm.outcome
    if source := linecache.getline(site.file, site.line).strip():
        yield f"{'forward line' if site.phase == 'backward' else 'line'}: {source[:200]}"
    if site.module:
        yield f"module: {site.module}"
    if site.library:
        yield f"through: {site.library}"
    yield outcome.detail
    if outcome.evidence:
        yield from outcome.evidence.lines()
    if outcome.share > 1:
        yield f"the largest error is {outcome.share:.3g} times its bound"


def joint_report(folders: list[Path], settings: WatchSettings) -> Report | None:
    """On the journals of processes that shared the work, and that have ended or died."""
    records = [read_record(folder) for folder in folders]
    for record in records:
        if not record.ended and (death := alarm_in_flight(record, End(None), settings.timeout)):
            record.alarms.append(death)
    whole = joined(records)
    return Report(whole, settings, whole.platform, End()) if whole.platform else None
