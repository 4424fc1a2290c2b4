"""Joins the shards of a run into one file.

Platforms are never mixed, and a missing shard stays missing.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import NamedTuple

from harness.model.errors import InputError
from harness.model.ids import op_of
from harness.model.paths import distinct_files
from harness.plan.selection import Plan, Selection, parse_shard
from harness.results.run import Run, stream_run
from harness.results.writer import RunWriter


class RunShard(NamedTuple):
    number: int  # from 1
    total: int

    def __str__(self) -> str:
        return f"{self.number}/{self.total}"


def shard_of(run: Run) -> RunShard:
    return RunShard(*parse_shard(run.selection.get("shard") or "1/1"))


def missing_shards(present: Container[RunShard], total: int) -> list[str]:
    every = (RunShard(number, total) for number in range(1, total + 1))
    return [str(shard) for shard in every if shard not in present]


def sort_shards(paths: Iterable[Path]) -> list[list[Run]]:
    """The files' headers, in a group for each name and selection, in the order of shards."""
    groups: dict[str, dict[int, Run]] = defaultdict(dict)
    for path in distinct_files(paths):
        run, _ = stream_run(path)
        shard = shard_of(run)
        platform = vars(replace(run.platform, python=""))
        key = [run.launch.label, platform, run.selection | {"shard": shard.total}]
        earlier = groups[json.dumps(key, sort_keys=True)].setdefault(shard.number, run)
        if earlier is not run:
            raise InputError(
                f"{earlier.path} and {path} are both shard {shard} of one run. Leave one out."
            )
    return [[group[number] for number in sorted(group)] for group in groups.values()]


def file_names(groups: Sequence[Sequence[Run]]) -> Iterator[str]:
    """One for each group. It begins with `seed-` for a run with a seed, and else with `fixed-`."""
    used: Counter[str] = Counter()
    for run, *_ in groups:
        prefix = "fixed" if run.selection.get("seed") is None else "seed"
        words = f"{prefix} {run.name}".lower()
        name = re.sub(r"[^a-z0-9.]+", "-", words)[:150].strip("-.")
        used[name] += 1
        suffix = f"-{used[name]}" if used[name] > 1 else ""
        yield f"{name}{suffix}.jsonl.gz"


def merge(shards: Sequence[Run], target: Path) -> str | None:
    """Gives what the joined run lacks, if anything; its end mark says the same."""
    first = shards[0]
    missing = missing_shards(set(map(shard_of, shards)), shard_of(first).total)
    missing = missing or first.selection.get("missing_shards", [])
    selection = first.selection | {"shard": None}
    gaps = []
    if missing:
        selection["missing_shards"] = missing
        gaps.append(f"missing shards: {', '.join(missing)}")
    cells, digest = _whole_plan(shards)
    started = min(run.started for run in shards)
    with closing(RunWriter(target)) as writer:
        writer.begin(first.platform, selection, digest, cells, started, first.launch)
        for shard in shards:
            run = _copy(shard.path, writer)
            if not run.is_complete and not run.selection.get("missing_shards"):
                why = run.stopped or "it was killed"
                gaps.append(f"shard {shard_of(run)} is unfinished ({why})")
        lacking = "; ".join(gaps) or None
        writer.end(lacking)
    return lacking


def _copy(path: Path, writer: RunWriter) -> Run:
    """Gives the run with all its marks."""
    run, outcomes = stream_run(path)
    for outcome in outcomes:
        writer.add(outcome)
    for cell in sorted(run.finished_cells):
        writer.finish_cell(cell, cell in run.cut_cells)
    return run


def _whole_plan(shards: Sequence[Run]) -> tuple[list[str], str]:
    """The cells and the digest.

    Only the specs know the cells of a missing shard, and they may be gone or edited.
    """
    cells = [cell for run in shards for cell in run.cells]
    selection = shards[0].selection
    names = [each.name for each in fields(Selection)]
    stated = {name: selection[name] for name in names if name in selection}
    with suppress(InputError):
        plan = Plan(replace(Selection(**stated), shard=None))
        needs_torch = plan.selection.opinfo or plan.selection.kernels
        if not needs_torch and all(_has_the_same_specs(plan, run) for run in shards):
            return list(dict.fromkeys([*map(str, plan.cells), *cells])), plan.digest()
    return cells, "+".join(run.plan_digest for run in shards)


def _has_the_same_specs(plan: Plan, run: Run) -> bool:
    ops = {op_of(cell) for cell in run.cells}
    return ops <= plan.catalog.ops.keys() and plan.catalog.digest(ops) == run.plan_digest
