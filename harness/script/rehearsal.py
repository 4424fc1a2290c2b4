"""A case on the CPU, which tells a script the shapes of its tensors and the judge's tolerances."""

import contextlib
from collections.abc import Iterator

import torch

from harness import checks
from harness.execution import targets
from harness.execution.device import Device
from harness.execution.execution import Execution, Side
from harness.execution.observation import NotComparable, Observation
from harness.judge import values
from harness.judge.spec_case import SpecExperiment
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.evidence import Output, Tolerance
from harness.model.messages import Raised


class Rehearsal:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.execution: Execution | None = None
        self.shapes: Observation | None = None  # the first observation
        self.seen: Observation | None = None  # None where the CPU raises
        self.error: Raised | None = None
        self._experiment = SpecExperiment(case, Device("cpu"))
        try:
            self.shapes = self._experiment.shapes = self._observe()
            self.seen = self._observe() if checks.named(case.check).needs_shapes else self.shapes
        except (targets.Absent, targets.BadTarget, NotComparable) as error:
            raise InputError(f"no script can be written for {case.id}: {error}.") from None
        except Exception as error:
            self.error = Raised.of(error)

    @property
    def module(self) -> torch.nn.Module | None:
        return self.execution.module if self.execution else None

    def tolerance(self, output: Output) -> Tolerance:
        assert self.seen is not None
        with _apart():
            return values.tolerance_for(self.case, output, self.seen, self._experiment.referee)

    def _observe(self) -> Observation:
        with _apart(), checks.named(self.case.check).setting():
            side = Side.reference(self.case)
            self.execution = Execution(self.case, side, self._experiment.device, self.shapes)
            return self.execution.observe()


@contextlib.contextmanager
def _apart() -> Iterator[None]:
    """A script may be written inside a user's program, whose state must not matter or change."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        yield
