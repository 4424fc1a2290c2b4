"""Keeps what was made on the CPU for the next cases, within a budget of bytes."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

Kept = TypeVar("Kept")
_OVERHEAD = 4096  # bytes, for the Python objects of one entry


class Store(Generic[Kept]):
    """Drops the oldest entries. Whoever gets an entry must not change it."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._entries: OrderedDict[Hashable, tuple[Kept, int]] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable) -> Kept | None:
        entry = self._entries.get(key)
        return None if entry is None else entry[0]

    def put(self, key: Hashable, kept: Kept, size: int) -> None:
        """For a key that `get` did not find."""
        size += _OVERHEAD
        if size > self._budget // 2:
            return
        self._entries[key] = kept, size
        self._bytes += size
        while self._bytes > self._budget:
            _, (_, freed) = self._entries.popitem(last=False)
            self._bytes -= freed
