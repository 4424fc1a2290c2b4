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
from pathlib import Path
from typing import Any

from harness.isolation.runner import Runner
from harness.model.paths import PACKAGE
from harness.model.platform import Platform
from harness.model.wire import ChildOptions
from harness.watch.journal import DEVICES_TURN, Flight, read_flight, read_record
from harness.watch.report import End, Report
from harness.watch.settings import WatchSettings

_POLL_SECONDS = 0.1


def supervise(program: Sequence[str], is_module: bool, settings: WatchSettings) -> Report:
    """The program keeps the terminal, the environment and the process group."""
    with Runner(ChildOptions(settings.device)) as runner:
        platform = runner.platform()
    print(f"mpsdiff: watching on {platform.label}", flush=True)
    with tempfile.TemporaryDirectory(prefix="mpsdiff-watch-") as name:
        folder = Path(name)
        device = settings.device or platform.device
        calls = "every" if settings.every_call else "sampled"
        kind = "module" if is_module else "script"
        process = subprocess.Popen(_command("child", name, device, calls, kind, *program))
        with _passing_signals(process) as received:
            hung = _hangs(folder, settings.timeout, lambda: _has_ended(process))
            process.kill()
            code = process.wait()
        end = End(code, hung, interrupted=bool(received))
        report = Report(read_record(folder), settings, platform, end)
        report.write()
    return report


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
    settings, platform, parent = pickle.loads((folder / "settings").read_bytes())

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


@contextlib.contextmanager
def _passing_signals(process: subprocess.Popen[bytes]) -> Iterator[list[int]]:
    """The program may handle the first, to save a checkpoint. The second kills it."""
    received: list[int] = []

    def handle(number: int, _: Any) -> None:
        if received:
            process.kill()
        elif number != signal.SIGINT or not _in_foreground():
            process.send_signal(number)
        received.append(number)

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
