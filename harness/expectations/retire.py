"""Which entries a platform's runs have disproved, and what is left of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import filter as matching

from harness.expectations.entry import Entry, When, facts_of
from harness.expectations.lists import list_name
from harness.expectations.observations import OP_FLAGS, Observations
from harness.expectations.ranges import Range, parse_range, version_of
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status

QUIET_RUNS = 3  # in which all its cases must pass, before a flaky entry is retired


@dataclass
class Review:
    """What the runs say of an entry, for each op as the entry writes it."""

    disproved: list[str] = field(default_factory=list)
    still_failing: list[Outcome] = field(
        default_factory=list
    )  # of those ops, where only some cases now pass
    unproved: list[str] = field(default_factory=list)  # what ran has passed, but not all has run


def review(entry: Entry, seen: Observations) -> Review:
    found = Review()
    for pattern in entry.ops:
        ops = matching(list(seen.by_op), pattern)
        own = [
            each
            for each in _matches(entry, [seen.by_op[op].values() for op in ops])
            if not each.seeded
        ]
        failing = [each for each in own if entry.excuses(each)]
        passes = [each for each in own if each.status is Status.PASS]
        if failing:
            # An entry that was made from a run matched no passing case then, so it is made again.
            outdated = bool(passes and entry.tier and not entry.flaky)
        elif entry.flaky:
            outdated = bool(passes) and all(
                seen.times_passed(each) >= QUIET_RUNS for each in passes
            )
        else:
            outdated = any(each.status.is_judged for each in own)
        if not outdated:
            continue
        ran = all(
            each.status.is_judged or each.status.is_untelling or (failing and each.known.repeats)
            for each in own
        )
        every_op = ops == [pattern] or any(
            not any(map(run.selection.get, OP_FLAGS)) for run in seen.runs
        )
        if ran and every_op and not any(_has_more(entry, seen, op) for op in ops):
            found.disproved.append(pattern)
            found.still_failing += failing
        elif passes and not failing:
            found.unproved.append(pattern)
    return found


def _matches(entry: Entry, groups: Iterable[Iterable[Outcome]]) -> Iterator[Outcome]:
    return (
        each for group in groups for each in group if not entry.mismatch(each.id, facts_of(each))
    )


def _has_more(entry: Entry, seen: Observations, op: str) -> bool:
    """Whether it has cases that no run has."""
    if entry.cases and all(
        case in seen.by_op[op] for case in entry.cases if case.startswith((f"{op}/", "*"))
    ):
        return False
    left_out = seen.left_out(op, entry.tier)
    return left_out is None or any(_matches(entry, [left_out]))


def remainder(
    entry: Entry, ops: Sequence[str], platform: Platform, needed_on: Sequence[Platform]
) -> list[Entry]:
    """The entry, once it no longer holds for these ops on this platform. It goes on holding for its other ops and
    chips, for what is older, and on each platform of `needed_on`."""
    left = (
        [replace(entry, ops=rest)]
        if (rest := tuple(op for op in entry.ops if op not in ops))
        else []
    )
    entry, when = replace(entry, ops=tuple(ops)), entry.when
    if others := tuple(chip for chip in when.chip if When(chip=(chip,)).mismatch(platform)):
        left.append(replace(entry, when=replace(when, chip=others)))
        when = replace(when, chip=tuple(chip for chip in when.chip if chip not in others))
    needed_on = [each for each in needed_on if not when.mismatch(each)]
    for narrower in _narrower(when, list_name(entry.file), platform):
        if not any(narrower.mismatch(each) for each in needed_on):
            return [*left, replace(entry, when=narrower)]
    parts: list[Entry] = []
    for each in needed_on:
        if all(part.when.mismatch(each) for part in parts):
            parts.append(held_apart(replace(entry, when=when), each, platform))
    return [*left, *parts]


def _narrower(when: When, name: str, platform: Platform) -> Iterator[When]:
    """Each way to end it here that leaves something of it."""
    if unnamed := [setting for setting in platform.settings if setting not in when.settings]:
        yield replace(when, settings={**when.settings, **dict.fromkeys(unnamed)})
    by_torch = [
        replace(when, torch=ranges) for ranges in [_ended(when.torch, platform.torch)] if ranges
    ]
    macos = version_of(platform.macos or "") if platform.device == "mps" else None
    if macos is None:
        yield from by_torch
    elif name.startswith("macos-"):
        yield from by_torch
        ranges = _ended(when.macos, str(macos))
        if any(not _within(each, macos.major).is_empty for each in ranges):
            yield replace(when, macos=ranges)
    else:  # a list for every macOS: this run says nothing of another major version
        every = when.macos or (parse_range(""),)
        later = (each.also(f">{macos.major}") for each in every if platform.macos in each)
        if ranges := (*_ended(every, str(macos)), *(each for each in later if not each.is_empty)):
            yield replace(when, macos=ranges)
        yield from by_torch


def _ended(ranges: tuple[Range, ...], text: str) -> tuple[Range, ...]:
    ended = (each.also(f"<{version_of(text)}") if text in each else each for each in ranges)
    return tuple(each for each in ended if not each.is_empty)


def _within(versions: Range, major: int) -> Range:
    return versions.also(f"=={major}")


def held_apart(entry: Entry, failing: Platform, passing: Platform) -> Entry:
    """Held to what tells the failing platform from the passing one; or flaky, where `when` cannot."""
    when = entry.when
    narrower = [
        replace(when, chip=(failing.chip,)),
        replace(when, vm=failing.vm),
        replace(
            when, settings={**when.settings, **dict.fromkeys(passing.settings), **failing.settings}
        ),
        *(replace(when, macos=each) for each in _between(when.macos, failing.macos, passing.macos)),
        *(replace(when, torch=each) for each in _between(when.torch, failing.torch, passing.torch)),
        replace(when, build=(failing.build or "",)),
    ]
    found = next(
        (each for each in narrower if each.mismatch(passing) and not each.mismatch(failing)), None
    )
    return replace(entry, when=found) if found else replace(entry, flaky=True)


def _between(
    ranges: tuple[Range, ...], failing: str | None, passing: str | None
) -> Iterator[tuple[Range, ...]]:
    mine, theirs = version_of(failing or ""), version_of(passing or "")
    for clause in (f"<{theirs}", f">{theirs}", f"<={mine}") if mine and theirs else ():
        yield tuple(
            each.also(clause) if passing in each else each for each in ranges or (parse_range(""),)
        )
