"""Keeps what was made on the CPU for the next cases, within a budget of bytes."""

from collections.abc import Hashable
from typing import Generic, TypeVar

Kept = TypeVar("Kept")
_OVERHEAD = 4096  # bytes, for the Python objects of one entry


class Store(Generic[Kept]):
    """Drops what was used longest ago. Whoever gets an entry must not change it."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: dict[Hashable, tuple[Kept, int]] = {}
        self._bytes = 0

    def get(self, key: Hashable) -> Kept | None:
        entry = self._entries.pop(key, None)
        if entry is None:
            return None
        self._entries[key] = entry
        return entry[0]

    def put(self, key: Hashable, kept: Kept, size: int) -> None:
        """For a key that `get` did not find."""
        size += _OVERHEAD
        if size > self._budget // 2:
            return
        self._entries[key] = kept, size
        self._bytes += size
        while self._bytes > self._budget:
            _, freed = self._entries.pop(next(iter(self._entries)))
            self._bytes -= freed
