"""The cases that a worker will run next, planned before their items' turn."""

import time
from collections.abc import Collection, Iterator
from itertools import pairwise

import pytest

from harness.model.case import Case
from harness.model.errors import InputError
from harness.plan.selection import Plan
from harness.plugin.nodes import CellItem

MOST_ITEMS_AHEAD = 256
LEAST_SHARE = 0.5  # seconds of drawn rows, beside which a cell's first row takes little to plan


class Agenda:
    def __init__(
        self, plan: Plan, finished_cells: Collection[str], recorded_ids: Collection[str]
    ) -> None:
        self._plan = plan
        self._finished = set(finished_cells)
        self._recorded = set(recorded_ids)
        self._next_item: pytest.Item | None = None
        self._planned: dict[CellItem, list[Case]] = {}
        self._successors: dict[pytest.Item, pytest.Item] = {}

    def begin(self, item: pytest.Item, next_item: pytest.Item | None) -> None:
        """Under xdist, a worker knows no item beyond the next."""
        self._next_item = next_item
        if not self._successors and not hasattr(item.config, "workerinput"):
            self._successors = dict(pairwise(item.session.items))

    def is_finished(self, item: CellItem) -> bool:
        """Whether it was recorded before the run was resumed."""
        return str(item.cell) in self._finished

    def take(self, item: CellItem) -> list[Case]:
        """The item's cases, now that its turn has come."""
        cases = self._cases(item)
        del self._planned[item]
        return cases

    def drawn(self, item: CellItem, deadline: float) -> Iterator[Case]:
        """New rows of the item's cell, for its share of the time that is left."""
        now = time.time()
        if now >= deadline:
            return iter(())
        items = item.session.items
        workers = getattr(item.config, "workerinput", {}).get("workercount", 1)
        share = (deadline - now) * workers / (len(items) - items.index(item))
        rows = self._plan.drawn(item.cell, until=min(now + max(share, LEAST_SHARE), deadline))
        return (case for case in rows if case.id not in self._recorded)

    def later(self) -> Iterator[Case]:
        """Those of the next items, up to the first that has no planned cases."""
        item = self._next_item
        for _ in range(MOST_ITEMS_AHEAD):
            if not isinstance(item, CellItem) or item.draws_rows:
                return
            try:
                if not self.is_finished(item):
                    yield from self._cases(item)
            except InputError:  # it is that item's to report
                return
            item = self._successors.get(item)

    def _cases(self, item: CellItem) -> list[Case]:
        if item not in self._planned:
            planned = self._plan.cases(item.cell, item.tier)
            self._planned[item] = [case for case in planned if case.id not in self._recorded]
        return self._planned[item]
