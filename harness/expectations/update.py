"""Brings a folder of lists into line with some runs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from harness.expectations import render
from harness.expectations.draft import Draft
from harness.expectations.entry import Entry, Retirement, When
from harness.expectations.lists import list_name, without
from harness.expectations.observations import Observations, by_platform
from harness.expectations.propose import from_now_on, is_stray, propose
from harness.expectations.retire import held_apart, remainder, review
from harness.expectations.verdict import Expectations
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.results.run import Run

_Item = TypeVar("_Item", Entry, Retirement)


@dataclass
class Account:
    """What was done for one platform."""

    platform: Platform
    failures: int = 0  # that no entry excused
    strays: list[Outcome] = field(default_factory=list)  # of those, the ones left unlisted
    added: list[Entry] = field(default_factory=list)
    retired: list[Entry] = field(
        default_factory=list
    )  # each with only the ops that it was retired for
    kept: list[Entry] = field(
        default_factory=list
    )  # likewise: their cases passed, but not all of them ran
    reported: list[Entry] = field(
        default_factory=list
    )  # from public reports, and their cases passed


def update(draft: Draft, runs: Iterable[Run], reported: bool = False) -> list[Account]:
    """With `reported`, entries from public reports are retired as observed ones are."""
    platforms, accounts = by_platform(runs), []
    for i, seen in enumerate(platforms):
        before, account = draft.texts, Account(seen.platform)
        name = _own_list(draft, seen.platform)
        for entry, failing in _retire(draft, name, seen, platforms[:i], account, reported):
            unexcused = _news(draft.lists.for_platform(seen.platform), failing)
            remade = _proposed(seen, unexcused, platforms[:i])
            account.added += _add(
                draft,
                name,
                [replace(each, reason=entry.reason, link=entry.link) for each in remade],
            )
        outcomes = (each for op in seen.by_op.values() for each in op.values())
        news = _news(draft.lists.for_platform(seen.platform), outcomes)
        account.failures = len(news)
        account.strays = list(filter(is_stray, news))
        account.added += _add(draft, name, _proposed(seen, news, platforms[:i]))
        if not account.added and not account.retired:
            draft.restore(before)
        accounts.append(account)
    return accounts


def _proposed(
    seen: Observations, failures: list[Outcome], older: Sequence[Observations]
) -> list[Entry]:
    """Two betas, or two GPUs, can have the same versions: what passes on the other one must not be listed for it."""
    entries = propose(seen, failures)
    for other in (each for each in older if each.platform.device == seen.platform.device):
        entries = [
            held_apart(entry, seen.platform, other.platform)
            if not entry.when.mismatch(other.platform) and review(entry, other).disproved
            else entry
            for entry in entries
        ]
    return entries


def _news(expectations: Expectations, outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [
        each for each in outcomes if each.status is Status.FAIL and expectations.judge(each).is_news
    ]


def _own_list(draft: Draft, platform: Platform) -> str:
    """The name of the platform's list. A new one ends the inheritance, so it begins with what was inherited."""
    names, inherited = draft.lists.names_for(platform)
    if not inherited:
        return names[0]
    name = f"macos-{(platform.macos or '').partition('.')[0]}"
    last_update = replace(platform, macos=f"{inherited}.999")

    def passed_on(items: Iterable[_Item]) -> list[_Item]:
        lasting = (
            each
            for each in items
            if not all(map(When(macos=each.when.macos).mismatch, (platform, last_update)))
        )
        return [replace(each, when=replace(each.when, macos=())) for each in lasting]

    retired = passed_on(draft.lists.retired[names[0]])
    holding = [each for each in retired if not each.when.mismatch(platform)]
    heirs = [without(entry, holding) for entry in passed_on(draft.lists.entries[names[0]])]
    draft.add(name, "entries", [entry for entry in heirs if entry.ops])
    draft.add(name, "retired", retired)
    return name


def _retire(
    draft: Draft,
    name: str,
    seen: Observations,
    older: Sequence[Observations],
    account: Account,
    reported: bool,
) -> list[tuple[Entry, list[Outcome]]]:
    """Gives the entries that were retired although some of their cases still fail, with those cases."""
    replaced, retirements, outlived = {}, [], []
    for entry in draft.lists.for_platform(seen.platform).entries:
        found = review(entry, seen)
        disproved = replace(entry, ops=tuple(found.disproved))
        if entry.evidence != "observed" and not reported:
            account.reported += [disproved] * bool(found.disproved)
            continue
        account.kept += [replace(entry, ops=tuple(found.unproved))] * bool(found.unproved)
        if not found.disproved:
            continue
        account.retired.append(disproved)
        outlived += [(entry, found.still_failing)] * bool(found.still_failing)
        if draft.owns(entry):
            needed_on = [
                each.platform for each in older if _is_needed(draft, entry, disproved, each)
            ]
            replaced[entry] = remainder(entry, found.disproved, seen.platform, needed_on)
        else:
            retirements.append(
                Retirement(entry.key, disproved.ops, from_now_on(seen.platform), entry.reason)
            )
    draft.replace(replaced)
    draft.add(name, "retired", retirements)
    return outlived


def _is_needed(draft: Draft, entry: Entry, disproved: Entry, seen: Observations) -> bool:
    if list_name(entry.file) not in draft.lists.names_for(seen.platform)[0]:
        return False
    alone = Expectations([disproved])
    failures = [
        each
        for op in seen.by_op
        if disproved.names(op)
        for each in seen.by_op[op].values()
        if each.kind
    ]
    return len(_news(alone, failures)) < len(failures)


def _add(draft: Draft, name: str, entries: list[Entry]) -> list[Entry]:
    """Where the list has the same entry for another chip, or for later versions, that one is widened instead."""
    own = {_essence(each): each for each in draft.lists.entries.get(name, ()) if draft.owns(each)}
    widened, fresh = {}, []
    for entry in entries:
        alike = own.get(_essence(entry))
        if alike and (when := next(_joint(alike.when, entry.when), None)):
            widened[alike] = [replace(alike, when=when)]
        else:
            fresh.append(entry)
    draft.replace(widened)
    draft.add(name, "entries", fresh)
    return entries


def _essence(entry: Entry) -> str:
    return render.item_text(replace(entry, when=When(), reason="", link=None))


def _joint(old: When, new: When) -> Iterator[When]:
    if new.includes(old):
        yield new
    if old.chip and replace(old, chip=new.chip) == new:
        yield replace(old, chip=(*old.chip, *new.chip))
