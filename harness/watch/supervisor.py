"""Stands outside a watched process, so that an abort or a hang gets its report. Needs no torch."""

import contextlib
import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from harness import workaround
from harness.isolation.runner import Runner
from harness.model import package
from harness.model.paths import PACKAGE
from harness.model.platform import Platform
from harness.model.text import printable
from harness.model.wire import ChildOptions
from harness.watch import guardian
from harness.watch.duties import Duties
from harness.watch.journal import (
    DEVICES_TURN,
    Alarm,
    Flight,
    Transcript,
    first_of_each_op,
    read_flight,
    read_record,
)
from harness.watch.nonfinite import stray_sentence
from harness.watch.report import End, Report, alarm_in_flight
from harness.watch.settings import WatchSettings

MOST_RESTARTS = 10
_POLL_SECONDS = 0.1
# The name `harness` stays free, for the program may have a package of that name.
_BOOT_CHILD = (
    "import sys; sys.path[0] = sys.argv[1]; from mpsdiff._loading import private_module; "
    "private_module('watch.child').main(*sys.argv[2:])"
)


def supervise(program: Sequence[str], is_module: bool, settings: WatchSettings) -> Report:
    """The program keeps the terminal, the environment and the process group."""
    with Runner(ChildOptions(settings.device)) as runner:
        platform = runner.platform()
    print(f"mpsdiff: watching on {platform.label}", flush=True)
    words = [settings.device or platform.device, "module" if is_module else "script", *program]
    with tempfile.TemporaryDirectory(prefix="mpsdiff-watch-") as name, _guardian(name) as guard:
        passes = _Passes(Path(name), words, settings.timeout, guard)
        duties = replace(settings.duties, random_states=Path(name))
        record, end = passes.run(duties)
        if settings.repair:
            record, end = _past_deaths(passes, duties, platform, record, end)
        report = Report(record, settings, platform, end)
        if (stray := report.nonfinite.stray) and not (end.died or end.interrupted):
            _say(f"{stray_sentence(stray)} Running the program again, to find its origin.")
            second, _ = passes.run(replace(duties, screen=True, sought=stray))
            report.add_second_pass(second)
        report.write()
    return report


class _Passes:
    """Runs the program, each time with a journal of its own."""

    def __init__(
        self, folder: Path, words: list[str], timeout: float, guard: Callable[[int], None]
    ) -> None:
        self.timeout = timeout
        self._folder = folder
        self._words = words
        self._guard = guard

    def run(self, duties: Duties) -> tuple[Transcript, End]:
        """A second pass gets no input, and what it prints is dropped."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        (folder / "duties").write_bytes(pickle.dumps(duties))
        stream = subprocess.DEVNULL if duties.sought else None
        words = [str(PACKAGE.parent), str(folder), *self._words]
        command = [sys.executable, "-c", _BOOT_CHILD, *words]
        process = subprocess.Popen(command, stdin=stream, stdout=stream, stderr=stream)
        self._guard(process.pid)
        with _passing_signals(process) as signals:
            hung = _hangs(folder, self.timeout, lambda: _has_ended(process))
            if hung:
                guardian.kill(guardian.family(process.pid))
            code = process.wait()
            guardian.kill(signals.family)
        return read_record(folder), End(code, hung, interrupted=signals.count > 0)


def _past_deaths(
    passes: _Passes, duties: Duties, platform: Platform, record: Transcript, end: End
) -> tuple[Transcript, End]:
    """A call that kills the program is repaired by starting again, with its op on the CPU."""
    deaths: list[Alarm] = []
    while len(deaths) < MOST_RESTARTS:
        death = alarm_in_flight(record, end, passes.timeout)
        if death is None or death.case.op in (each.case.op for each in deaths):
            break
        deaths.append(death)
        _say(f"{death.headline}. Starting the program again, with that op on the CPU.")
        subjects = [workaround.Subject((each.case.op,), each.outcome) for each in deaths]
        earlier = [*record.alarms, death]
        text = workaround.work_around(subjects, platform).text
        record, end = passes.run(replace(duties, workaround=text))
        record.alarms = first_of_each_op([*earlier, *record.alarms])
        record.rerouted = [each.case.op for each in deaths]
    return record, end


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # a closed pipe must not cost the report
        print(printable(f"mpsdiff: {text}"), file=sys.stderr, flush=True)


@contextlib.contextmanager
def _guardian(folder: str) -> Iterator[Callable[[int], None]]:
    """Gives a function that tells it of a program."""
    process = subprocess.Popen(
        _command("guardian", folder),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        bufsize=0,
    )

    def guard(pid: int) -> None:
        assert process.stdin is not None
        with contextlib.suppress(OSError):
            process.stdin.write(b"%d\n" % pid)

    try:
        yield guard
    finally:
        process.communicate()


@contextlib.contextmanager
def sentinel(folder: Path, settings: WatchSettings, platform: Platform) -> Iterator[None]:
    """For a process that watches itself: another, which speaks only if this one dies or hangs."""
    (folder / "settings").write_bytes(pickle.dumps((settings, platform, os.getpid())))
    process = subprocess.Popen(
        _command("supervisor", str(folder)), stdin=subprocess.PIPE, start_new_session=True
    )
    try:
        yield
    finally:
        process.kill()
        process.communicate()


def main(name: str) -> None:
    """The sentinel's process."""
    folder = Path(name)
    settings, platform, parent = package.loads((folder / "settings").read_bytes())

    def has_ended() -> bool:
        """A data loader's forked workers keep the pipe open, so the parent's id counts too."""
        closed, _, _ = select.select([sys.stdin], [], [], _POLL_SECONDS)
        return bool(closed) or os.getppid() != parent

    while True:
        hung = _hangs(folder, settings.timeout, has_ended)
        flight = read_flight(folder)
        record = read_record(folder)
        if not record.ended:
            report = Report(record, settings, platform, End(None, hung))
            report.write()
            print(report.text, file=sys.stderr, flush=True)
        if not hung or not _recovers(folder, flight, has_ended):
            break
    shutil.rmtree(folder, ignore_errors=True)


def _recovers(folder: Path, stuck: Flight, has_ended: Callable[[], bool]) -> bool:
    """Waits for a hung process to go on, or to end. It is the user's to end."""
    while read_flight(folder) == stuck:
        if has_ended():
            return False
    return True


def _command(module: str, *arguments: str) -> list[str]:
    boot = (
        "import sys; sys.path[0] = sys.argv[1]; "
        f"from harness.watch.{module} import main; main(*sys.argv[2:])"
    )
    return [sys.executable, "-c", boot, str(PACKAGE.parent), *arguments]


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(_POLL_SECONDS)
    return process.returncode is not None


def _hangs(folder: Path, timeout: float, has_ended: Callable[[], bool]) -> bool:
    """Waits for the end or a hang. It counts polls, so that Ctrl-Z or a sleeping Mac is no hang."""
    last = None
    polls = 0
    while not has_ended():
        flight = read_flight(folder)
        polls = polls + 1 if flight == last and flight.state == DEVICES_TURN else 0
        if polls * _POLL_SECONDS > timeout:
            return True
        last = flight
    return False


@dataclass
class _Signals:
    count: int = 0
    family: list[psutil.Process] = field(default_factory=list)  # the program's, when they came


@contextlib.contextmanager
def _passing_signals(process: subprocess.Popen[bytes]) -> Iterator[_Signals]:
    """The program may handle the first, to save a checkpoint. The second kills it."""
    received = _Signals()

    def handle(number: int, _: Any) -> None:
        received.family += guardian.family(process.pid)
        if received.count:
            process.kill()
        elif number != signal.SIGINT or not _in_foreground():
            process.send_signal(number)
        received.count += 1

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    """If so, the terminal has sent Ctrl-C to the program too."""
    try:
        with open("/dev/tty", "rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
