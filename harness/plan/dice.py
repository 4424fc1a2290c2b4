"""The planner's chance, which gives the same draws on every machine and Python."""

import random
from collections.abc import Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


class Dice:
    """It calls `random()` alone, since Python promises the sequence of nothing else."""

    def __init__(self, seed: str) -> None:
        self._next = random.Random(seed).random

    def pick(self, items: Sequence[Item]) -> Item:
        return items[int(self._next() * len(items))]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return sorted(items, key=lambda _: self._next())


class _NoChance(Dice):
    def pick(self, items: Sequence[Item]) -> Item:
        return items[0]

    def shuffled(self, items: Iterable[Item]) -> list[Item]:
        return list(items)


PLAINEST = _NoChance("")  # always takes the first
