"""`mpsdiff merge`: joins the shards of a run."""

import argparse
from pathlib import Path

from harness.model.errors import Exit, InputError
from harness.model.text import printable
from harness.results.merge import file_names, merge, sort_shards
from harness.results.run import Run, stream_run
from harness.results.writer import WriteError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument(
        "--out", type=Path, metavar="FILE", help="the joined run, gzipped if it ends in .gz"
    )
    where.add_argument(
        "--into", type=Path, metavar="DIR", help="a file there for each platform and selection"
    )


def main(arguments: argparse.Namespace) -> Exit:
    groups = sort_shards(arguments.runs)
    targets = _targets(groups, arguments.out, arguments.into)
    for target in targets:
        _spare_the_shards(target, arguments.runs)
    for shards, target in zip(groups, targets):
        try:
            gaps = merge(shards, target)
        except WriteError as error:
            raise InputError(f"{error.cause}. Make room, and merge again.") from None
        print(printable(f"{target}: {shards[0].name}; {gaps or 'no shard is missing'}"))
    return Exit.OK


def _targets(groups: list[list[Run]], out: Path | None, into: Path) -> list[Path]:
    if not out:
        return [into / name for name in file_names(groups)]
    if len(groups) > 1:
        first, other = groups[0][0], groups[1][0]
        raise InputError(
            f"{first.path} and {other.path} are not shards of one run "
            f"({_differences(first, other)}). Merge them apart, or use --into DIR."
        )
    return [out]


def _spare_the_shards(target: Path, given: list[Path]) -> None:
    """Also one that was not given: a merge never writes a shard."""
    if target.exists() and (any(map(target.samefile, given)) or _is_a_shard(target)):
        raise InputError(f"{target}: would overwrite one of the shards. Give another place.")


def _is_a_shard(path: Path) -> bool:
    try:
        run, _ = stream_run(path)
    except InputError:  # the writer refuses what is no run
        return False
    return bool(run.selection.get("shard"))


def _differences(one: Run, other: Run) -> str:
    """Of their labels, their platforms, or else their selections."""
    if one.launch.label != other.launch.label:
        return f"label {one.launch.label!r} and {other.launch.label!r}"
    selections = {key: (value, other.selection.get(key)) for key, value in one.selection.items()}
    pairs = one.platform.differences(other.platform) or selections
    return ", ".join(
        f"{name} {mine!s:.80} and {theirs!s:.80}"
        for name, (mine, theirs) in pairs.items()
        if mine != theirs
    )
