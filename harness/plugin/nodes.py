"""The pytest nodes: one item for each op and dtype."""

import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness.plan.selection import Cell, Plan
from harness.spec.types import TIERS

WORKER = "mpsdiff-worker"
_NAME = re.compile(r"(?:.*::)?([\w.]+)/(\w+)(?:/\w+)?\Z")


class CellFailed(Exception):
    """Its text is the whole report."""


class CellItem(pytest.Item):
    def __init__(self, *, cell: Cell, tier: str | None, **keywords: Any) -> None:
        super().__init__(**keywords)
        self.cell = cell
        self.tier = tier
        # A cell times each case and confirms each failure itself, and records its outcomes once.
        plugins = self.config.pluginmanager
        if plugins.has_plugin("timeout") or plugins.has_plugin("pytest_timeout"):
            self.add_marker(pytest.mark.timeout(0))
        if plugins.has_plugin("rerunfailures") or plugins.has_plugin("pytest_rerunfailures"):
            self.add_marker(pytest.mark.flaky(reruns=0))

    @property
    def draws_rows(self) -> bool:
        return self.tier not in (None, *TIERS)

    def setup(self) -> None:
        self._worker().prepare()

    def runtest(self) -> None:
        self._worker().run(self)

    def _worker(self) -> Any:
        return self.config.pluginmanager.get_plugin(WORKER)

    def repr_failure(self, excinfo: Any, style: Any = None) -> Any:
        if isinstance(excinfo.value, CellFailed):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SpecFile(pytest.File):
    def __init__(self, *, cells: list[Cell], tiers: list[str | None], **keywords: Any) -> None:
        super().__init__(**keywords)
        self.cells = cells
        self.tiers = tiers

    def collect(self) -> Iterator[CellItem]:
        return make_items(self, self.cells, self.tiers)


def item_tiers(plan: Plan, breadth_first: bool) -> list[str | None]:
    """Each cell has an item for each of these; None stands for all of its cases.

    Under a time budget, every cell gets its smoke cases before any goes on. With a seed too, a
    last item draws new rows. The seed is in its name, which orders the cells anew for each.
    """
    if not breadth_first:
        return [None]
    deepest = TIERS.index(plan.selection.tier)
    drawn = [f"drawn_{abs(plan.selection.seed or 0)}"] if plan.draws_rows else []
    return [*TIERS[: deepest + 1], *drawn]


def make_items(
    parent: pytest.Collector, cells: Iterable[Cell], tiers: list[str | None]
) -> Iterator[CellItem]:
    for cell in cells:
        for tier in tiers:
            name = f"{cell}/{tier}" if tier else str(cell)
            yield CellItem.from_parent(parent, name=name, cell=cell, tier=tier)


def breadth_first_order(item: pytest.Item) -> tuple[int, int]:
    """Tier by tier, and scrambled within one, so a cut falls evenly on the families of ops."""
    tier = getattr(item, "tier", None)
    if not tier:
        return -1, 0
    stage = TIERS.index(tier) if tier in TIERS else len(TIERS)
    return stage, zlib.crc32(item.name.encode())


def cell_of_node(nodeid: str) -> str | None:
    """None for a project's own tests."""
    found = _NAME.match(nodeid)
    return f"{found[1]}/{found[2]}" if found and ".py::" not in nodeid else None
