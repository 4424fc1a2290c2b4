"""The time that a triage has, and the alarm that ends any work or wait that would outlast it."""

import math
import signal
import time
from collections.abc import Callable

_LONGEST_ALARM = 1e7  # seconds; macOS takes no more than ten times that
_REMINDER = 1.0  # seconds, since Python ignores an exception in a destructor


class _OutOfTime(BaseException):
    """Like Ctrl-C, it passes every handler, and ends the child that was being waited for."""


class Budget:
    def __init__(self, seconds: float) -> None:
        self.end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return max(self.end - time.monotonic(), 0.0)

    def run(self, work: Callable[[], object], seconds: float = math.inf) -> bool:
        """Whether the work ended by itself, within both the seconds and the budget."""
        seconds = min(seconds, self.left, _LONGEST_ALARM)
        if not seconds:
            return False
        earlier_handler = signal.signal(signal.SIGALRM, _interrupt)
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, _REMINDER)
            work()
            signal.setitimer(signal.ITIMER_REAL, 0)
        except _OutOfTime:
            return False
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, earlier_handler)
        return True


def _interrupt(*_: object) -> None:
    raise _OutOfTime
