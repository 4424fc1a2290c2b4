"""One memory budget for all the workers of a run on one machine."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import psutil


def default_budget() -> int:
    return psutil.virtual_memory().total * 3 // 4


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

    @contextlib.contextmanager
    def turn(self, alone: bool) -> Iterator[int]:
        """Yields the bytes that the case may use."""
        if not self._locks:
            yield self.total
            return
        queue, room = self._locks
        fcntl.flock(queue, fcntl.LOCK_EX)  # whoever waits to be alone holds the others back here
        fcntl.flock(room, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        try:
            yield self.total if alone else self.share
        finally:
            fcntl.flock(room, fcntl.LOCK_UN)

    def close(self) -> None:
        for lock in self._locks:
            lock.close()
