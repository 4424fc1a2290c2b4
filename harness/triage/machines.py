"""The children that a triage has: one on the device, if it is here, and one for each other Python."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from harness.isolation.runner import Runner
from harness.isolation.seat import DeviceLost
from harness.model.errors import InputError, NoDevice
from harness.model.platform import Platform
from harness.model.wire import ChildOptions, Reply, Request


class Machines:
    def __init__(
        self, options: ChildOptions, timeout: float, cleanup: contextlib.ExitStack
    ) -> None:
        self.options, self.timeout, self._cleanup = options, timeout, cleanup
        self.main: Runner | None = None
        self.platform: Platform | None = None
        self.others: dict[str, Runner] = {}  # by the path given to --python
        self._desk: Runner | None = None

    def start(self, pythons: Sequence[str], torch: str) -> None:
        """Experiments go to a Python that has the run's torch; else to the first one given, or to this one."""
        self.others = {
            python: runner for python in dict.fromkeys(pythons) if (runner := self._open(python))
        }
        matching = next(
            (each for each in self.others.values() if each.platform().torch == torch), None
        )
        own = None if matching else self._open(None)
        first = next(iter(self.others.values()), None)
        self.main = matching or (own if own and own.platform().torch == torch else first or own)
        self.platform = self.main.platform() if self.main else None
        if own and own is not self.main:
            own.discard_child()

    def ask(self, request: Request[Reply]) -> Reply:
        """For what needs only the CPU, and so goes on when the device is absent or lost."""
        with contextlib.suppress(DeviceLost):
            if self.main and self._desk is None:
                return self.main.ask(request, timeout=10 * self.timeout)
        self._desk = self._desk or self._runner(replace(self.options, device="cpu"))
        return self._desk.ask(request, timeout=10 * self.timeout)

    def _open(self, python: str | None) -> Runner | None:
        runner = self._runner(replace(self.options, python=python))
        try:
            runner.platform()
        except NoDevice:
            return None
        except InputError as error:
            raise InputError(f"--python {python}: {error}" if python else str(error)) from None
        return runner

    def _runner(self, options: ChildOptions) -> Runner:
        runner = Runner(options, self.timeout)
        self._cleanup.callback(runner.close, gently=False)
        return runner
