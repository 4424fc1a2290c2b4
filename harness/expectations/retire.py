"""Which entries a platform's runs have disproved, and what is left of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import filter as matching

from packaging.version import Version

from harness.expectations.entry import Entry, When, facts_of
from harness.expectations.lists import list_name, macos_major
from harness.expectations.observations import OP_FLAGS, Observations
from harness.expectations.ranges import EVERY_VERSION, Range, version_of
from harness.model.ids import PARTIAL
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.results.run import Run

QUIET_RUNS = 3  # in which all its cases must pass, before a flaky entry is retired


@dataclass
class Review:
    """What the runs say of an entry, for each op as the entry writes it."""

    disproved: list[str] = field(default_factory=list)
    still_failing: list[Outcome] = field(default_factory=list)  # cases of the disproved ops
    unproved: list[str] = field(default_factory=list)  # what ran has passed, but not all has run


def review(entry: Entry, seen: Observations) -> Review:
    found = Review()
    for pattern in entry.ops:
        ops = matching(list(seen.by_op), pattern)
        outcomes = (each for op in ops for each in seen.by_op[op].values())
        own = [each for each in outcomes if _matches(entry, each) and not each.seeded]
        failing = [each for each in own if entry.excuses(each)]
        if not _is_outdated(entry, seen, own, failing):
            continue
        all_ran = all(_has_run(each, repeats_count=bool(failing)) for each in own)
        every_op = ops == [pattern] or any(map(_selects_every_op, seen.runs))
        if all_ran and every_op and not any(_has_more(entry, seen, op) for op in ops):
            found.disproved.append(pattern)
            found.still_failing += failing
        elif not failing and any(each.status is Status.PASS for each in own):
            found.unproved.append(pattern)
    return found


def _is_outdated(
    entry: Entry, seen: Observations, own: list[Outcome], failing: list[Outcome]
) -> bool:
    passes = [each for each in own if each.status is Status.PASS]
    if failing:
        # An entry that was made from a run matched no passing case then, so it is made again.
        return bool(passes and entry.tier and not entry.flaky)
    if entry.flaky:
        return bool(passes) and all(seen.times_passed(each) >= QUIET_RUNS for each in passes)
    # A crash on mixed dtypes is often mended by refusing them.
    return any(each.status.is_judged or each.status is Status.REFUSED for each in own)


def _has_run(outcome: Outcome, repeats_count: bool) -> bool:
    if outcome.status.is_judged or outcome.status.is_untelling:
        return True
    return repeats_count and bool(outcome.known.repeats)


def _selects_every_op(run: Run) -> bool:
    return not any(map(run.selection.get, OP_FLAGS))


def _matches(entry: Entry, outcome: Outcome) -> bool:
    return not entry.mismatch(outcome.id, facts_of(outcome))


def _has_more(entry: Entry, seen: Observations, op: str) -> bool:
    """Whether it has cases that no run has."""
    if all(run.selection.get(PARTIAL) for run in seen.runs):  # other calls may have the same ids
        return True
    named = [case for case in entry.cases if case.startswith((f"{op}/", "*"))]
    if entry.cases and all(case in seen.by_op[op] for case in named):
        return False
    left_out = seen.left_out(op, entry.tier)
    return left_out is None or any(_matches(entry, each) for each in left_out)


def remainder(
    entry: Entry, ops: Sequence[str], platform: Platform, needed_on: Sequence[Observations]
) -> list[Entry]:
    """The entry, once it no longer holds for these ops on this platform.

    It goes on holding for its other ops and chips, for what is older, and on all of `needed_on`.
    """
    left = []
    if other_ops := tuple(op for op in entry.ops if op not in ops):
        left.append(replace(entry, ops=other_ops))
    entry = replace(entry, ops=tuple(ops))
    when = entry.when
    if other_chips := tuple(chip for chip in when.chip if When(chip=(chip,)).mismatch(platform)):
        left.append(replace(entry, when=replace(when, chip=other_chips)))
        own_chips = tuple(chip for chip in when.chip if chip not in other_chips)
        entry = replace(entry, when=replace(when, chip=own_chips))
    return left + _ended_on(entry, platform, needed_on)


def _ended_on(entry: Entry, platform: Platform, needed_on: Sequence[Observations]) -> list[Entry]:
    needed_on = [each for each in needed_on if not entry.when.mismatch(each.platform)]
    for narrower in _narrower(entry.when, list_name(entry.file), platform):
        if not any(narrower.mismatch(each.platform) for each in needed_on):
            return [replace(entry, when=narrower)]
    parts: list[Entry] = []
    for each in needed_on:
        if not any(_does_as_well(part, entry, each) for part in parts):
            parts.append(held_apart(entry, each, platform))
    return parts


def _does_as_well(part: Entry, whole: Entry, seen: Observations) -> bool:
    if part.when.mismatch(seen.platform):
        return False
    return all(map(part.accounts_for, seen.excused_by(whole)))


def _narrower(when: When, name: str, platform: Platform) -> Iterator[When]:
    """Each way to end it here that leaves something of it, the best for its list first."""
    if unnamed := [setting for setting in platform.settings if setting not in when.settings]:
        yield replace(when, settings={**when.settings, **dict.fromkeys(unnamed)})
    macos = version_of(platform.macos or "") if platform.device == "mps" else None
    if macos is None:
        yield from _before_torch(when, platform.torch)
    elif macos_major(name) is not None:
        yield from _before_torch(when, platform.torch)
        yield from _before_update(when, macos)
    else:
        yield from _around_major(when, macos)
        yield from _before_torch(when, platform.torch)


def _before_torch(when: When, torch: str) -> Iterator[When]:
    if ranges := _ended(when.torch, torch):
        yield replace(when, torch=ranges)


def _before_update(when: When, macos: Version) -> Iterator[When]:
    ranges = _ended(when.macos, str(macos))
    if any(not each.within(macos.major).is_empty for each in ranges):
        yield replace(when, macos=ranges)


def _around_major(when: When, macos: Version) -> Iterator[When]:
    """In a list for every macOS: a run says nothing of another major version."""
    every = when.macos or (EVERY_VERSION,)
    later = _not_empty(each.also(f">{macos.major}") for each in every if str(macos) in each)
    if ranges := _ended(every, str(macos)) + later:
        yield replace(when, macos=ranges)


def _ended(ranges: tuple[Range, ...], version: str) -> tuple[Range, ...]:
    return _not_empty(_cut(ranges, version, f"<{version_of(version)}"))


def _cut(ranges: tuple[Range, ...], version: str | None, clause: str) -> tuple[Range, ...]:
    """The ranges, with one more clause on those that hold the version."""
    return tuple(each.also(clause) if version in each else each for each in ranges)


def _not_empty(ranges: Iterable[Range]) -> tuple[Range, ...]:
    return tuple(each for each in ranges if not each.is_empty)


def held_apart(entry: Entry, seen: Observations, passing: Platform) -> Entry:
    """Held to what tells the failing platform from the passing one; flaky, if `when` cannot."""
    when, failing = entry.when, seen.platform
    settings = {**when.settings, **dict.fromkeys(passing.settings), **failing.settings}
    narrower = [
        replace(when, chip=(failing.chip,)),
        replace(when, vm=failing.vm),
        replace(when, settings=settings),
        *(replace(when, macos=each) for each in _between(when.macos, failing.macos, passing.macos)),
        *(replace(when, torch=each) for each in _between(when.torch, failing.torch, passing.torch)),
        replace(when, build=(failing.build or "",)),
    ]
    for each in narrower:
        if each.mismatch(passing) and not each.mismatch(failing):
            return replace(entry, when=each)
    return entry.as_flaky(seen.excused_by(entry))


def _between(
    ranges: tuple[Range, ...], failing: str | None, passing: str | None
) -> Iterator[tuple[Range, ...]]:
    """Each way to cut the ranges that may part the two versions."""
    fails_on, passes_on = version_of(failing or ""), version_of(passing or "")
    if fails_on is None or passes_on is None:
        return
    for clause in (f"<{passes_on}", f">{passes_on}", f"<={fails_on}"):
        yield _cut(ranges or (EVERY_VERSION,), passing, clause)
