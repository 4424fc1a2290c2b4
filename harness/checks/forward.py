"""The plain call. `plan.tiers` takes it along every axis."""

from harness.checks.check import Check


class Forward(Check):
    name = "forward"
    position = 0
