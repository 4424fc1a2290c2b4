"""The plain call. `plan.tiers` takes it along every axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.steps import Step, along

if TYPE_CHECKING:
    from harness.plan.space import Space


class Forward(Check):
    name = "forward"
    position = 0

    def in_rows(self, space: Space) -> list[list[Step]]:
        return [[{}, {}, *along("grad_mode", ("no_grad", "inference"))]]
