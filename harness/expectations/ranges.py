"""Version ranges, read as people mean them.

A bound is as precise as it is written: `15` is every 15.x, and `<=26.3` includes 26.3.1. A source build, nightly or
beta counts as the release that it leads to, unless the bound itself names a pre-release.
"""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from packaging.version import InvalidVersion, Version

from harness.model.errors import InputError

_CLAUSE = re.compile(r"\s*(>=|<=|==|!=|>|<|=)?\s*([0-9][0-9A-Za-z.+*]*)\s*,?")
_OPERATORS: dict[str | None, Callable[[Any, Any], bool]] = {
    ">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne,
    "==": operator.eq, "=": operator.eq, None: operator.eq,
}  # fmt: skip


def version_of(text: str) -> Version | None:
    """Without its local part (`+git0ff6d76`, `+cpu`), and whatever else follows the numbers (`26.0 beta 3`)."""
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
        return version is not None and all(
            _holds(version, sign, bound) for sign, bound in self.clauses
        )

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


def _probes(*ranges: Range) -> Iterator[str]:
    """A version on each side of each bound: between two of them, no range changes its answer."""
    yield "0"
    for bound in (bound for each in ranges for _, bound in each.clauses):
        *head, last = bound.release
        yield str(bound)
        yield bound.base_version if bound.is_prerelease else ".".join(map(str, (*head, last + 1)))


def parse_range(text: str) -> Range:
    clauses, end = [], 0
    while end < len(text) <= 200 and (found := _CLAUSE.match(text, end)):
        try:
            clauses.append((found[1], Version(re.sub(r"\.[*x]$", "", found[2].partition("+")[0]))))
        except InvalidVersion:
            break
        end = found.end()
    if end < len(text) or (len(clauses) > 1 and any(sign is None for sign, _ in clauses)):
        raise InputError(
            f'cannot read the range {text[:200]!r}. Write "15.1", ">=14.4, <15.2", or a list of ranges.'
        )
    return Range(text, tuple(clauses))


def _holds(version: Version, sign: str | None, bound: Version) -> bool:
    if bound.is_prerelease:
        return _OPERATORS[sign](version, bound)
    return _OPERATORS[sign]((*version.release, 0, 0, 0)[: len(bound.release)], bound.release)
