"""Chooses the calls to repeat on the CPU: each new signature, then what a share of time allows."""

import time
from dataclasses import dataclass

SHARE = 0.03  # of the program's own time
MOST_CREDIT = 1.0  # seconds; a small program is checked throughout
EAGER_CHECKS = 8  # after these, the gaps between a signature's checks grow


@dataclass(slots=True)
class Attention:
    """What one signature has had."""

    checks: int = 0
    skipped: int = 0  # since its last check
    cost: float = 0.0  # of its last check, in seconds


class Sampler:
    def __init__(self, every_call: bool) -> None:
        self.every_call = every_call
        self._credit = MOST_CREDIT
        self._since = time.perf_counter()

    def wants(self, attention: Attention) -> bool:
        if self.every_call or not attention.checks:
            return True
        attention.skipped += 1
        is_due = attention.skipped > attention.checks - EAGER_CHECKS
        return is_due and self._earned() >= min(attention.cost, MOST_CREDIT)

    def spend(self, attention: Attention, seconds: float) -> None:
        """A first check is not optional, so it leaves no debt."""
        left = self._earned() - seconds * (1 + SHARE)
        self._credit = left if attention.checks else max(left, min(self._credit, 0.0))
        attention.checks += 1
        attention.skipped = 0
        attention.cost = seconds

    def _earned(self) -> float:
        now = time.perf_counter()
        self._credit = min(self._credit + SHARE * (now - self._since), MOST_CREDIT)
        self._since = now
        return self._credit
