"""Holds a run's outcomes at a small part of their size, and gives them back a cell at a time."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Iterable, KeysView
from dataclasses import fields
from operator import attrgetter
from pathlib import Path

from harness.model.outcome import Outcome
from harness.results.run import Run, stream_run

_as_tuple = attrgetter(*(each.name for each in fields(Outcome)))
_BATCH = 2000  # outcomes that wait unpacked


class PackedOutcomes:
    """Workers, budgets and resumes scatter a cell over its file, so it cannot be read in order."""

    def __init__(self, outcomes: Iterable[Outcome]) -> None:
        self._packs: dict[str, list[bytes]] = defaultdict(list)
        waiting: dict[str, list[Outcome]] = defaultdict(list)
        for count, outcome in enumerate(outcomes, 1):
            waiting[str(outcome.cell)].append(outcome)
            if count % _BATCH == 0:
                self._pack(waiting)
        self._pack(waiting)

    @property
    def cells(self) -> KeysView[str]:
        return self._packs.keys()

    def outcomes(self, cell: str) -> dict[str, Outcome]:
        """By id. Of an id that came twice, the later."""
        found = {}
        for pack in self._packs.get(cell, ()):
            for row in pickle.loads(zlib.decompress(pack)):
                outcome = Outcome(*row)
                found[outcome.id] = outcome
        return found

    def _pack(self, waiting: dict[str, list[Outcome]]) -> None:
        for cell, outcomes in waiting.items():
            rows = list(map(_as_tuple, outcomes))
            self._packs[cell].append(zlib.compress(pickle.dumps(rows), 1))
        waiting.clear()


def read_packed(path: Path | str) -> tuple[Run, PackedOutcomes]:
    """The run with all its marks, and its outcomes beside it."""
    run, outcomes = stream_run(path)
    return run, PackedOutcomes(outcomes)
