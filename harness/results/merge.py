"""Joins the shards of a run into one file. Platforms are never mixed, and a missing shard stays missing."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path

from harness.model.errors import InputError
from harness.model.ids import op_of
from harness.plan.selection import Plan, Selection, parse_shard
from harness.results.run import Run, stream_run
from harness.results.writer import RunWriter


def sort_shards(paths: Iterable[Path]) -> list[list[Run]]:
    """The files' headers, in a group for each platform and selection, and in the order of their shards."""
    groups: dict[str, dict[int, Run]] = defaultdict(dict)
    for path in {path.resolve(): path for path in paths}.values():
        run = stream_run(path)[0]
        index, count = shard_of(run)
        key = [vars(replace(run.platform, python="")), run.selection | {"shard": count}]
        earlier = groups[json.dumps(key, sort_keys=True)].setdefault(index, run)
        if earlier is not run:
            raise InputError(
                f"{earlier.path} and {path} are both shard {index}/{count} of one run. Leave one out."
            )
    return [[group[index] for index in sorted(group)] for group in groups.values()]


def file_names(groups: Sequence[Sequence[Run]]) -> Iterator[str]:
    """One for each group. That of a run with a seed begins with `seed-`, and any other with `fixed-`."""
    used: Counter[str] = Counter()
    for run in (group[0] for group in groups):
        kind = "fixed" if run.selection.get("seed") is None else "seed"
        name = re.sub(r"[^a-z0-9.]+", "-", f"{kind} {run.platform.label}".lower())[:150].strip("-.")
        used[name] += 1
        yield f"{name}{f'-{used[name]}' * (used[name] > 1)}.jsonl.gz"


def merge(shards: Sequence[Run], target: Path) -> str | None:
    """Gives what the joined run lacks, if anything; its end mark says the same."""
    first, count = shards[0], shard_of(shards[0])[1]
    present = {shard_of(run)[0] for run in shards}
    missing = [f"{index}/{count}" for index in range(1, count + 1) if index not in present]
    missing = missing or first.selection.get("missing_shards", [])
    selection = first.selection | {"shard": None} | ({"missing_shards": missing} if missing else {})
    cells, digest = _whole_plan(shards)
    gaps = [f"missing shards: {', '.join(missing)}"] * bool(missing)
    writer = RunWriter(target)
    try:
        writer.begin(first.platform, selection, digest, cells, min(run.started for run in shards))
        for shard in shards:
            run, outcomes = stream_run(shard.path)
            for outcome in outcomes:
                writer.add(outcome)
            for cell in sorted(run.finished_cells):
                writer.finish_cell(cell, cell in run.cut_cells)
            if not run.is_complete and not run.selection.get("missing_shards"):
                gaps.append(
                    f"shard {shard_of(run)[0]}/{count} is unfinished ({run.stopped or 'it was killed'})"
                )
        writer.end("; ".join(gaps) or None)
    finally:
        writer.close()
    return "; ".join(gaps) or None


def shard_of(run: Run) -> tuple[int, int]:
    return parse_shard(run.selection.get("shard") or "1/1")


def _whole_plan(shards: Sequence[Run]) -> tuple[list[str], str]:
    """The cells and the digest. Only the specs know the cells of a missing shard, and they may be gone or edited."""
    cells = [cell for run in shards for cell in run.cells]
    stated = {
        each.name: shards[0].selection[each.name]
        for each in fields(Selection)
        if each.name in shards[0].selection
    }
    with suppress(InputError):
        plan = Plan(replace(Selection(**stated), shard=None))
        ops = [{op_of(cell) for cell in run.cells} for run in shards]
        needs_torch = plan.selection.opinfo or plan.selection.kernels
        known = not needs_torch and all(each <= plan.catalog.ops.keys() for each in ops)
        if known and all(
            plan.catalog.digest(each) == run.plan_digest for each, run in zip(ops, shards)
        ):
            return list(dict.fromkeys([*map(str, plan.cells), *cells])), plan.digest()
    return cells, "+".join(run.plan_digest for run in shards)
