"""Exit codes, and the exceptions that stand for a user's mistake."""

import difflib
from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    UNEXPECTED = 1
    INTERRUPTED = 2
    HARNESS_ERROR = 3
    BAD_INPUT = 4
    NOTHING_SELECTED = 5


class InputError(Exception):
    """Bad usage or a bad file. Its message gives place, cause and fix, and gets no traceback."""

    exit_code = Exit.BAD_INPUT


class NothingSelected(InputError):
    """The selection is valid, and empty."""

    exit_code = Exit.NOTHING_SELECTED


class NoDevice(InputError):
    """The named device is absent, or does not work."""


class NoSuchCase(InputError):
    """An id names something that its spec does not allow."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The fix for an unknown name: the nearest known ones, or all of them when they are few."""
    names = list(dict.fromkeys(known))
    near = [name for name in names if name.lower() == word.lower() or name.endswith(f".{word}")]
    near = near or difflib.get_close_matches(word[:100], names, n=3)
    if near:
        return f"Did you mean {' or '.join(map(repr, near))}?"
    return (
        f"Use one of: {', '.join(names)}." if 0 < len(names) <= 40 else "No known name is near it."
    )
