"""The second derivative."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.messages import Raised
from harness.model.steps import Step

if TYPE_CHECKING:
    from harness.plan.space import Space


class DoubleBackward(Check):
    name = "double-backward"
    aliases = ("second-derivative",)
    position = 20
    words = "in the second derivative"
    derivatives = 2
    unpromised = True

    def allows(self, refusal: Raised) -> bool:
        return "@once_differentiable" in refusal.text

    def nightly(self, space: Space) -> Iterable[Step]:
        return space.arguments if space.leads else ()
