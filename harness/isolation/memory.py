"""One memory budget for all the workers of a run on one machine, for its CPU and its GPU."""

import fcntl
import math
import time
from pathlib import Path
from typing import TextIO

import psutil

_POLL = 0.005  # seconds


def default_budget() -> int:
    return psutil.virtual_memory().total * 3 // 4


def left_for_the_device(limit: int, resident: int) -> int:
    """Never 0, which to MPS means no limit at all."""
    return max(limit - resident, limit // 16, 1)


class MemoryBudget:
    """There is a share for each worker. A case that needs more waits for as many as it needs."""

    def __init__(
        self, total: int | None = None, workers: int = 1, folder: Path | None = None
    ) -> None:
        self.total = total or default_budget()
        self.share = self.total // workers
        self._queue: TextIO | None = None
        self._shares: list[TextIO] = []  # a lock for each
        self._held: list[TextIO] = []
        if folder and workers > 1:
            self._queue = (folder / "queue").open("w")
            self._shares = [(folder / f"share-{n}").open("w") for n in range(workers)]

    @property
    def is_shared(self) -> bool:
        """Whether other workers run on this machine."""
        return self._queue is not None

    def take_turn(self, needed: int) -> int:
        """Returns the bytes that each case may use until `end_turn`."""
        if self._queue is None:
            return self.total
        self.end_turn()
        count = min(max(math.ceil(needed / self.share), 1), len(self._shares))
        fcntl.flock(self._queue, fcntl.LOCK_EX)  # whoever waits for shares holds the others back
        while not self._gather(count):
            time.sleep(_POLL)
        fcntl.flock(self._queue, fcntl.LOCK_UN)
        return count * self.share

    def end_turn(self) -> None:
        while self._held:
            fcntl.flock(self._held.pop(), fcntl.LOCK_UN)

    def is_awaited(self) -> bool:
        """Whether another worker waits for its turn, so that this one's should end."""
        if self._queue is None:
            return False
        if not _try_to_lock(self._queue, fcntl.LOCK_SH):
            return True
        fcntl.flock(self._queue, fcntl.LOCK_UN)
        return False

    def close(self) -> None:
        for lock in filter(None, [self._queue, *self._shares]):
            lock.close()
        self._queue, self._shares, self._held = None, [], []

    def _gather(self, count: int) -> bool:
        """Takes shares that are free. Returns whether it now holds that many."""
        for share in self._shares:
            if share not in self._held and _try_to_lock(share, fcntl.LOCK_EX):
                self._held.append(share)
            if len(self._held) == count:
                return True
        return False


def _try_to_lock(file: TextIO, mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
