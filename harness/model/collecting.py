"""Spares a run most of the garbage collector's work: its many objects form few cycles."""

import atexit
import contextlib
import gc
from collections.abc import Iterator

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextlib.contextmanager
def rarely() -> Iterator[None]:
    """For a process that is ours. It also leaves out the search for cycles at its exit."""
    before = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)
