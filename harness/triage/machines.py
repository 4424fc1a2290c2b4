"""A triage's children: one on the device, if it is here, and one for each other Python."""

from collections.abc import Sequence
from dataclasses import replace

from harness.isolation.child import Death, Demise
from harness.isolation.nursery import DeviceLost
from harness.isolation.runner import Runner
from harness.model.errors import InputError, NoDevice
from harness.model.platform import Platform
from harness.model.wire import ChildOptions, Reply, Request
from harness.triage.builds import commit_of


class Machines:
    def __init__(self, options: ChildOptions, pythons: Sequence[str], timeout: float) -> None:
        self.options = options
        self.pythons = list(dict.fromkeys(pythons))
        self.timeout = timeout
        self.main: Runner | None = None
        self.platform: Platform | None = None
        self.others: dict[str, Runner] = {}  # by the path given to --python
        self.builds: dict[str, str] = {}  # by that path: what tells its torch from the others
        self._runners: dict[ChildOptions, Runner] = {}
        self._has_lost_main = False

    def launch(self) -> None:
        """Lets the children import torch meanwhile. `start` waits for them."""
        for python in self.pythons:
            self._runner(replace(self.options, python=python))
        if not self.pythons:
            self._runner(self.options)

    def start(self, torch: str) -> None:
        for python in self.pythons:
            if runner := self._open(python):
                self.others[python] = runner
        self.builds = _builds(self.others)
        self.main = self._choose_main(torch)
        self.platform = self.main.platform() if self.main else None

    @property
    def on_the_device(self) -> list[Runner]:
        """Those under which a failure may be shrunk, the likeliest to show it first."""
        return list(dict.fromkeys(filter(None, [self.main, *self.others.values()])))

    def discard_children(self) -> None:
        """After an interruption, which may have come in the middle of a request."""
        for runner in self._runners.values():
            runner.discard_child()

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close(gently=False)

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
        if self.main and not self._has_lost_main:
            try:
                return self._ask_twice(self.main, request)
            except DeviceLost:
                self._has_lost_main = True
        on_cpu = self._runner(replace(self.options, device="cpu"))
        return on_cpu.ask(request, timeout=10 * self.timeout)

    def _ask_twice(self, runner: Runner, request: Request[Reply]) -> Reply:
        """The device may abort long after the call at fault, and so in the CPU's work."""
        try:
            return runner.ask(request, timeout=10 * self.timeout)
        except Death as death:
            if death.demise is not Demise.CRASH:
                raise
        return runner.ask(request, timeout=10 * self.timeout)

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
        if options not in self._runners:
            self._runners[options] = Runner(options, self.timeout)
        return self._runners[options]


def _builds(runners: dict[str, Runner]) -> dict[str, str]:
    """Each torch's version; where two are alike its commit too, and then its Python."""
    names = {python: runner.platform().torch for python, runner in runners.items()}
    for python in _alike(names):
        if commit := commit_of(python):
            names[python] += f" at commit {commit}"
    for python in _alike(names):
        names[python] += f" in {python}"
    return names


def _alike(names: dict[str, str]) -> list[str]:
    every = list(names.values())
    return [python for python, name in names.items() if every.count(name) > 1]
