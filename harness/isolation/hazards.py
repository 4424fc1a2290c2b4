"""Lets the workers of one machine make invalid calls that may fault its GPU only one at a time.

A kernel answers a bad index with an assertion or a page fault, and the driver must then clear up
after the process. Many of those at once can leave a GPU unusable for everyone.
"""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from harness.model.case import Case


def is_a_hazard(case: Case) -> bool:
    """Whether the call may be invalid in its tensors' values, which only a kernel can see."""
    if not case.refusals.required:
        return False
    return any(each.values.confined or each.values.data is not None for each in case.operands)


class HazardLock:
    """`folder` is one that the workers share. A lone worker has none."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = folder / "hazard" if folder else None

    def is_needed_for(self, case: Case) -> bool:
        return self._path is not None and is_a_hazard(case)

    @contextlib.contextmanager
    def held_for(self, case: Case) -> Iterator[None]:
        if self._path is None or not is_a_hazard(case):
            yield
            return
        with self._path.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
