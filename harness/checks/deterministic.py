"""In deterministic mode, two calls give the same bits, or the op says that it cannot."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.messages import Raised
from harness.model.outcome import Outcome
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from harness.judge.spec_case import SpecExperiment
    from harness.plan.space import Space


class Deterministic(Check):
    name = "deterministic"
    position = 80
    words = "in deterministic mode"
    is_mode = True
    script_setup = ("torch.use_deterministic_algorithms(True)",)
    script_teardown = ("torch.use_deterministic_algorithms(False)",)
    script_repeats = True

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.axes.values_together(space.base, ["ties"])
            yield from space.here

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.arguments
            yield from space.together(space.base, ("offset", "transposed"))
            yield from crossed(space.here, along("gradient", ["random"]))
        if space.leads_class:
            yield from space.here

    @contextlib.contextmanager
    def setting(self) -> Iterator[None]:
        import torch

        was_on = torch.are_deterministic_algorithms_enabled()
        warn_only = torch.is_deterministic_algorithms_warn_only_enabled()
        # `torch.use_deterministic_algorithms` would import the compiler to pass the setting on.
        torch._C._set_deterministic_algorithms(True)
        try:
            yield
        finally:
            torch._C._set_deterministic_algorithms(was_on, warn_only=warn_only)

    def allows(self, refusal: Raised) -> bool:
        return refusal.lacks_determinism

    def follow_up(self, experiment: SpecExperiment) -> Outcome | None:
        return experiment.second_call(same_bits=True)
