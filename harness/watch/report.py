"""Journal -> findings, their folders, and the text that the user reads. It needs no torch."""

import linecache
import signal
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from harness.model.errors import Exit
from harness.model.kinds import Kind
from harness.model.outcome import failure
from harness.model.platform import Platform
from harness.model.text import printable
from harness.triage.folder import REPORT
from harness.watch.capture import write_capture
from harness.watch.folders import AlarmFolder, open_output, write_folders
from harness.watch.journal import CPUS_TURN, DEVICES_TURN, Alarm, Transcript
from harness.watch.settings import WatchSettings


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


class Report:
    def __init__(
        self, record: Transcript, settings: WatchSettings, platform: Platform, end: End
    ) -> None:
        self.record = record
        self.settings = settings
        self.platform = platform
        self.end = end
        self.findings = [*record.alarms, *self._call_in_flight()]
        self.judged = record.judged
        self.unjudged = {(op, why): count for (op, why), count in record.counts.items() if why}
        self.folders: list[AlarmFolder] = []
        self.text = ""

    @property
    def exit_code(self) -> Exit:
        if self.findings or (self.end.died and self.record.flight.state != CPUS_TURN):
            return Exit.UNEXPECTED
        if self.end != End():
            return Exit.INTERRUPTED
        return Exit.OK if self.judged else Exit.NOTHING_SELECTED

    def write(self) -> None:
        """The findings' folders, the capture, and `text`."""
        out = open_output(self.settings.out) if self.settings.out or self.findings else None
        lines = []
        if out:
            self.folders = write_folders(self.findings, out, self.platform, self.settings.timeout)
        for number, folder in enumerate(self.folders, 1):
            alarm = folder.alarm
            body = [*_description(alarm), *folder.lines()]
            lines += [f"{number}. {alarm.headline}", *(f"   {line}" for line in body), ""]
        lines += [*self._unjudged(), *self._ending()]
        if self.settings.capture:
            lines.append(write_capture(self.record, self.settings.capture, self.settings.budget))
        self.text = printable("\n".join([*lines, self._verdict()]))
        if out:
            out.write(REPORT, f"{self.platform.label}\n\n{self.text}\n")

    def _call_in_flight(self) -> Iterator[Alarm]:
        flight = self.record.flight
        case = self.record.last_case
        if case is None or flight.state != DEVICES_TURN:
            return
        if self.end.hung:
            seconds = self.settings.timeout
            outcome = failure(Kind.HANG, f"this call had not returned after {seconds:g} s")
        elif self.end.died:
            outcome = failure(Kind.CRASH, f"the process died{self.end.cause} in this call")
        else:
            return
        yield Alarm(self.record.sites[flight.site], case, outcome.stamped(case))

    def _unjudged(self) -> Iterator[str]:
        reasons: dict[str, Counter[str]] = {}
        for (op, reason), count in self.unjudged.items():
            reasons.setdefault(reason, Counter())[op] = count
        if reasons:
            yield f"Not judged: {sum(self.unjudged.values()):,} calls"
        for reason, ops in reasons.items():
            counts = ", ".join(f"{op} ({count:,})" for op, count in ops.most_common())
            yield f"   {reason}: {counts}"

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
        calls, device = self.record.flight.calls, self.platform.device
        if not calls:
            return (
                f"Nothing was judged: no op ran on {device} in the watched thread. "
                "Check that the program uses that device, or name the one that it uses."
            )
        count = len(self.findings)
        found = {0: "No faulty op", 1: "1 faulty op"}.get(count, f"{count} faulty ops")
        return f"{found}: {calls:,} calls on {device}, {self.judged:,} judged."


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
