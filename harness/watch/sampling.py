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
    price: float = 0.0  # the running time, in seconds, that earns another check


class Sampler:
    def __init__(self, every_call: bool, no_call: bool = False) -> None:
        self.every_call = every_call
        self.no_call = no_call
        # The credit is a share of the time since this moment. In debt, it is yet to come.
        self._spent_until = time.perf_counter() - MOST_CREDIT / SHARE

    def wants(self, attention: Attention) -> bool:
        if self.every_call or not attention.checks:
            return not self.no_call
        attention.skipped += 1
        is_due = attention.skipped > attention.checks - EAGER_CHECKS
        return is_due and time.perf_counter() - self._spent_until >= attention.price

    def spend(self, attention: Attention, seconds: float) -> None:
        """A first check is not optional, so it leaves no debt."""
        now = time.perf_counter()
        before = max(self._spent_until, now - MOST_CREDIT / SHARE)
        after = before + seconds / SHARE + seconds  # a check's own time earns nothing
        self._spent_until = after if attention.checks else min(after, max(before, now))
        attention.checks += 1
        attention.skipped = 0
        attention.price = min(seconds, MOST_CREDIT) / SHARE
