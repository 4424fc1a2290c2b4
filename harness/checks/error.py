"""An invalid call, which a spec's `errors` name. The device must raise as the CPU does."""

from harness.checks.check import Check


class Error(Check):
    name = "error"
    position = 50
    is_invalid = True
