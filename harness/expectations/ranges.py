"""Version ranges, read as people mean them.

A bound is as precise as it is written: `15` is every 15.x, and `<=26.3` includes 26.3.1. A source
build, nightly or beta counts as the release that it leads to, unless the bound is a pre-release.
"""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from packaging.version import InvalidVersion, Version

from harness.model.errors import InputError

_CLAUSE = re.compile(r"\s*(>=|<=|==|!=|>|<|=)?\s*([0-9][0-9A-Za-z.+*]*)\s*,?")
_OPERATORS: dict[str | None, Callable[[Any, Any], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    None: operator.eq,
}
_MAX_LENGTH = 200


def version_of(text: str) -> Version | None:
    """Without its local part (`+cpu`), or whatever else follows the numbers (`26.0 beta 3`)."""
    numbers = re.match(r"[0-9]+(\.[0-9]+)*", text)
    for candidate in (text.partition("+")[0], numbers[0] if numbers else ""):
        try:
            return Version(candidate)
        except InvalidVersion:
            continue
    return None


@dataclass(frozen=True)
class Range:
    text: str
    clauses: tuple[tuple[str | None, Version], ...]  # all must hold

    def __contains__(self, text: str | None) -> bool:
        version = version_of(text or "")
        if version is None:
            return False
        return all(_holds(version, sign, bound) for sign, bound in self.clauses)

    def within(self, major: int) -> "Range":
        return self.also(f"=={major}")

    def also(self, clause: str) -> "Range":
        """The part of it in which one more clause holds."""
        own = [f"{sign or '=='}{bound}" for sign, bound in self.clauses]
        needed = [each for each in own if not parse_range(each).includes(parse_range(clause))]
        return parse_range(", ".join([*needed, clause]))

    @property
    def is_empty(self) -> bool:
        return not any(probe in self for probe in _probes(self))

    def includes(self, other: "Range") -> bool:
        return all(probe in self for probe in _probes(self, other) if probe in other)


EVERY_VERSION = Range("", ())


def all_included(parts: Sequence[Range], wholes: Sequence[Range]) -> bool:
    """Whether each part lies inside one of the wholes."""
    return all(any(whole.includes(part) for whole in wholes) for part in parts)


def _probes(*ranges: Range) -> Iterator[str]:
    """A version on each side of each bound: between two of them, no range changes its answer."""
    yield "0"
    for each in ranges:
        for _, bound in each.clauses:
            yield str(bound)
            yield _next_release(bound)


def _next_release(version: Version) -> str:
    if version.is_prerelease:
        return version.base_version
    *head, last = version.release
    return ".".join(map(str, (*head, last + 1)))


def parse_range(text: str) -> Range:
    if len(text) > _MAX_LENGTH:
        raise _unreadable(text)
    clauses = []
    end = 0
    while end < len(text):
        found = _CLAUSE.match(text, end)
        bound = _bound(found[2]) if found else None
        if found is None or bound is None:
            raise _unreadable(text)
        clauses.append((found[1], bound))
        end = found.end()
    if len(clauses) > 1 and any(sign is None for sign, _ in clauses):
        raise _unreadable(text)
    return Range(text, tuple(clauses))


def _bound(text: str) -> Version | None:
    """Without a local part, or a closing `.*` or `.x`."""
    try:
        return Version(re.sub(r"\.[*x]$", "", text.partition("+")[0]))
    except InvalidVersion:
        return None


def _unreadable(text: str) -> InputError:
    return InputError(
        f"cannot read the range {text[:_MAX_LENGTH]!r}. "
        'Write "15.1", ">=14.4, <15.2", or a list of ranges.'
    )


def _holds(version: Version, sign: str | None, bound: Version) -> bool:
    if bound.is_prerelease:
        return _OPERATORS[sign](version, bound)
    as_precise = (*version.release, 0, 0, 0)[: len(bound.release)]
    return _OPERATORS[sign](as_precise, bound.release)
