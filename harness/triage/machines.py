"""A triage's children: one on the device, if it is here, and one for each other Python."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from harness.isolation.nursery import DeviceLost
from harness.isolation.runner import Runner
from harness.model.errors import InputError, NoDevice
from harness.model.platform import Platform
from harness.model.wire import ChildOptions, Reply, Request


class Machines:
    def __init__(
        self, options: ChildOptions, timeout: float, cleanup: contextlib.ExitStack
    ) -> None:
        self.options = options
        self.timeout = timeout
        self._cleanup = cleanup
        self.main: Runner | None = None
        self.platform: Platform | None = None
        self.others: dict[str, Runner] = {}  # by the path given to --python
        self._on_cpu: Runner | None = None

    def start(self, pythons: Sequence[str], torch: str) -> None:
        for python in dict.fromkeys(pythons):
            if runner := self._open(python):
                self.others[python] = runner
        self.main = self._choose_main(torch)
        self.platform = self.main.platform() if self.main else None

    def _choose_main(self, torch: str) -> Runner | None:
        """A Python that has the run's torch; else the first one given, or this one."""
        given = list(self.others.values())
        for runner in given:
            if runner.platform().torch == torch:
                return runner
        own = self._open(None)
        if not given or (own and own.platform().torch == torch):
            return own
        if own:
            own.discard_child()
        return given[0]

    def ask(self, request: Request[Reply]) -> Reply:
        """For what needs only the CPU, and so goes on when the device is absent or lost."""
        with contextlib.suppress(DeviceLost):
            if self.main and self._on_cpu is None:
                return self.main.ask(request, timeout=10 * self.timeout)
        self._on_cpu = self._on_cpu or self._runner(replace(self.options, device="cpu"))
        return self._on_cpu.ask(request, timeout=10 * self.timeout)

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
