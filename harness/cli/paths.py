"""Paths as they are given on a command line."""

from collections.abc import Iterable
from pathlib import Path


def distinct_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, however it was spelled."""
    by_file = {path.resolve(): path for path in paths}
    return list(by_file.values())
