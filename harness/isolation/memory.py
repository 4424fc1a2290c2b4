"""One memory budget for all the workers of a run on one machine, for its CPU and its GPU."""

import fcntl
from pathlib import Path
from typing import TextIO

import psutil


def default_budget() -> int:
    return psutil.virtual_memory().total * 3 // 4


def left_for_the_device(limit: int, resident: int) -> int:
    """Never 0, which to MPS means no limit at all."""
    return max(limit - resident, limit // 16, 1)


class MemoryBudget:
    """Each worker has an equal share. A case that needs more waits to run alone, and has all."""

    def __init__(
        self, total: int | None = None, workers: int = 1, folder: Path | None = None
    ) -> None:
        self.total = total or default_budget()
        self.share = self.total // workers
        self._locks: list[TextIO] = []
        if folder and workers > 1:
            self._locks = [(folder / name).open("w") for name in ("queue", "room")]

    @property
    def is_shared(self) -> bool:
        """Whether other workers run on this machine."""
        return bool(self._locks)

    def take_turn(self, alone: bool) -> int:
        """Returns the bytes that each case may use until `end_turn`."""
        if not self._locks:
            return self.total
        queue, room = self._locks
        fcntl.flock(queue, fcntl.LOCK_EX)  # whoever waits to be alone holds the others back here
        fcntl.flock(room, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        return self.total if alone else self.share

    def end_turn(self) -> None:
        if self._locks:
            _, room = self._locks
            fcntl.flock(room, fcntl.LOCK_UN)

    def is_awaited(self) -> bool:
        """Whether another worker waits for its turn, so that this one's should end."""
        if not self._locks:
            return False
        queue, _ = self._locks
        try:
            fcntl.flock(queue, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(queue, fcntl.LOCK_UN)
        return False

    def close(self) -> None:
        for lock in self._locks:
            lock.close()
        self._locks = []
