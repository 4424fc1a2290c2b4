"""Halves the versions between a good one and a bad one, around any that cannot be tested."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from harness.bisect.step import Standing
from harness.model.errors import InputError

_MOST_SUGGESTED = 6


class Boundary(NamedTuple):
    good: Version
    bad: Version
    untestable: list[Version]  # between the two


def version_from(flag: str, text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        raise InputError(
            f"{flag} takes a version of torch, such as 2.9.1 or 2.10.0.dev20251001, not {text!r}. "
            "For commits, use `git bisect run mpsdiff bisect SCRIPT`."
        ) from None


def between(good: Version, bad: Version, available: Sequence[Version]) -> list[Version]:
    """From the good one to the bad one, which may be the older. One build of each version."""
    ends = _offered("--good", good, available), _offered("--bad", bad, available)
    low, high = sorted(Version(each.public) for each in ends)
    if low == high:
        raise InputError(f"--good and --bad are both {low}. Give two versions.")
    builds: dict[Version, Version] = {}
    for each in sorted(available, key=lambda each: each.local != ends[1].local):
        builds.setdefault(Version(each.public), each)
    inner = [builds[each] for each in sorted(builds, reverse=good > bad) if low < each < high]
    return [ends[0], *inner, ends[1]]


def _offered(flag: str, wanted: Version, available: Sequence[Version]) -> Version:
    """`2.9.1` stands for `2.9.1+cpu` too, as it does to pip."""
    fitting = [each for each in available if wanted in (each, Version(each.public))]
    if fitting:
        return fitting[0]
    position = sum(each < wanted for each in available)
    start = max(position - _MOST_SUGGESTED // 2, 0)
    near = ", ".join(map(str, available[start : start + _MOST_SUGGESTED]))
    hint = " Nightlies have an index of their own: see --index-url." if wanted.is_devrelease else ""
    raise InputError(
        f"{flag} {wanted}: the index has no such torch for this Python. Near: {near}.{hint}"
    )


def boundary(versions: Sequence[Version], test: Callable[[Version], Standing]) -> Boundary:
    """Given that the first is good and the last is bad."""
    good, bad = 0, len(versions) - 1
    untestable: set[int] = set()
    while left := [each for each in range(good + 1, bad) if each not in untestable]:
        middle = left[len(left) // 2]
        match test(versions[middle]):
            case Standing.GOOD:
                good = middle
            case Standing.BAD:
                bad = middle
            case Standing.UNTESTABLE:
                untestable.add(middle)
    return Boundary(versions[good], versions[bad], list(versions[good + 1 : bad]))
