"""`with harness.watch():`, and the part of it that the command's child shares."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.execution.device import Device, present_device
from harness.isolation import machine
from harness.live import hooks
from harness.live.overloads import Overloads
from harness.model.errors import Exit, InputError
from harness.model.platform import Platform
from harness.model.wire import ChildOptions
from harness.spec.catalog import shipped_kernel_specs
from harness.watch import supervisor, threads
from harness.watch.composites import Composites
from harness.watch.duties import Duties
from harness.watch.journal import Journal, read_record
from harness.watch.report import End, Report
from harness.watch.settings import watch_settings_from
from harness.watch.watcher import Watcher

_watching: list[Watcher] = []


def _note_fork() -> None:
    for watcher in _watching:
        watcher.in_fork = True


os.register_at_fork(after_in_child=_note_fork)


@contextlib.contextmanager
def recording(folder: Path, device: str, duties: Duties | None = None) -> Iterator[Watcher]:
    """Writes a journal of the calls within."""
    if hooks.are_hooked():
        raise InputError(
            "this program is already being watched. "
            "Use the command, the flag or `watch()`, not two."
        )
    with contextlib.closing(Journal(folder)) as journal:
        watcher = Watcher(Device(device), journal, duties or Duties())
        _watching.append(watcher)
        try:
            overloads = Overloads(shipped_kernel_specs())
            with (
                hooks.hooked(overloads, watcher.on_call, Composites(watcher).on_call),
                threads.counted(overloads, journal, watcher.device.type),
            ):
                yield watcher
        finally:
            _watching.clear()
            with contextlib.suppress(RuntimeError):  # the program has left the device broken
                watcher.lookout.catch_up()


def detected_platform(device: Device) -> Platform:
    return machine.detect(device.greeting(), ChildOptions())


class Watch:
    """Checks every op within, and prints the report on leaving.

    With `strict`, a finding raises AssertionError. Afterwards `findings`, `judged` and `unjudged`
    hold what the report says.
    """

    def __init__(
        self,
        device: Any = None,
        *,
        out: Path | str | None = None,
        capture: Path | str | None = None,
        budget: int | None = None,
        timeout: float | None = None,
        every_call: bool = False,
        screen: bool = False,
        repair: bool = False,
        strict: bool = True,
        quiet: bool = False,
    ) -> None:
        given = {
            "device": device and str(device),
            "out": out,
            "capture": capture,
            "budget": budget,
            "timeout": timeout,
            "every_call": every_call,
            "screen": screen,
            "repair": repair,
        }
        self.settings = watch_settings_from(given)
        self.strict = strict
        self.quiet = quiet

    def __enter__(self) -> "Watch":
        device = present_device(self.settings.device)
        self.platform = detected_platform(device)
        with contextlib.ExitStack() as stack:
            self._folder = Path(tempfile.mkdtemp(prefix="mpsdiff-watch-"))
            stack.callback(shutil.rmtree, self._folder, ignore_errors=True)
            stack.enter_context(supervisor.sentinel(self._folder, self.settings, self.platform))
            self._recording = stack.enter_context(contextlib.ExitStack())
            self.watcher = self._recording.enter_context(
                recording(self._folder, device.name, self.settings.duties)
            )
            self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._stack:
            self._recording.close()
            self.report = Report(read_record(self._folder), self.settings, self.platform, End())
            self.report.write()
        self.findings = self.report.findings
        self.judged = self.report.judged
        self.unjudged = self.report.unjudged
        if self.strict and kind is None and self.report.exit_code is not Exit.OK:
            raise AssertionError(self.report.text)
        if not self.quiet:
            print(self.report.text, file=sys.stderr)
