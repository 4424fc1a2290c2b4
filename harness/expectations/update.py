"""Brings a folder of lists into line with some runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from harness.expectations import render
from harness.expectations.draft import Draft
from harness.expectations.entry import Entry, Retirement, When
from harness.expectations.lists import ListItem, at_last_update, list_name, without
from harness.expectations.observations import Observations, by_platform
from harness.expectations.propose import is_stray, propose
from harness.expectations.retire import Review, held_apart, remainder, review
from harness.expectations.ties import from_now_on
from harness.expectations.verdict import Expectations
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.results.run import Run


@dataclass
class Account:
    """What was done for one platform. An old entry has only the ops that were concerned."""

    platform: Platform
    failures: int = 0  # that no entry excused
    strays: list[Outcome] = field(default_factory=list)  # of those, the ones left unlisted
    added: list[Entry] = field(default_factory=list)
    retired: list[Entry] = field(default_factory=list)
    kept: list[Entry] = field(default_factory=list)  # their cases passed, but not all of them ran
    reported: list[Entry] = field(default_factory=list)  # from public reports; their cases passed


def update(draft: Draft, runs: Iterable[Run], reported: bool = False) -> list[Account]:
    """With `reported`, entries from public reports are retired as observed ones are."""
    platforms = by_platform(runs)
    accounts = []
    for i, seen in enumerate(platforms):
        before = draft.texts
        name = _own_list(draft, seen.platform)
        account = _PlatformUpdate(draft, name, seen, older=platforms[:i]).apply(reported)
        if not account.added and not account.retired:
            draft.restore(before)
        accounts.append(account)
    return accounts


class _PlatformUpdate:
    def __init__(
        self, draft: Draft, name: str, seen: Observations, older: Sequence[Observations]
    ) -> None:
        self._draft = draft
        self._name = name  # of the platform's own list
        self._seen = seen
        self._older = older
        self._account = Account(seen.platform)

    def apply(self, reported: bool) -> Account:
        disproved = self._review(reported)
        self._retire(disproved)
        for entry, found in disproved.items():
            if found.still_failing:
                self._remake(entry, found.still_failing)
        outcomes = (each for by_id in self._seen.by_op.values() for each in by_id.values())
        news = _news(self._expectations(), outcomes)
        self._account.failures = len(news)
        self._account.strays = list(filter(is_stray, news))
        self._add(self._proposed(news))
        return self._account

    def _expectations(self) -> Expectations:
        return self._draft.lists.for_platform(self._seen.platform)

    def _review(self, reported: bool) -> dict[Entry, Review]:
        """Gives the entries to retire, and accounts for those that stay although cases passed."""
        disproved = {}
        for entry in self._expectations().entries:
            found = review(entry, self._seen)
            if entry.evidence != "observed" and not reported:
                if found.disproved:
                    self._account.reported.append(replace(entry, ops=tuple(found.disproved)))
                continue
            if found.unproved:
                self._account.kept.append(replace(entry, ops=tuple(found.unproved)))
            if found.disproved:
                disproved[entry] = found
        return disproved

    def _retire(self, disproved: dict[Entry, Review]) -> None:
        platform = self._seen.platform
        replaced = {}
        retirements = []
        for entry, found in disproved.items():
            part = replace(entry, ops=tuple(found.disproved))
            self._account.retired.append(part)
            if self._draft.owns(entry):
                needed_on = [each for each in self._older if self._is_needed(part, each)]
                replaced[entry] = remainder(entry, part.ops, platform, needed_on)
            else:
                when = from_now_on(platform)
                retirements.append(Retirement(entry.key, part.ops, when, entry.reason))
        self._draft.replace(replaced)
        self._draft.add(self._name, "retired", retirements)

    def _is_needed(self, entry: Entry, other: Observations) -> bool:
        """Whether it excuses a failure of the other platform."""
        uses_its_list = list_name(entry.file) in self._draft.lists.names_for(other.platform)
        return uses_its_list and bool(other.excused_by(entry))

    def _remake(self, retired: Entry, still_failing: list[Outcome]) -> None:
        entries = self._proposed(_news(self._expectations(), still_failing))
        self._add([replace(each, reason=retired.reason, link=retired.link) for each in entries])

    def _proposed(self, failures: list[Outcome]) -> list[Entry]:
        entries = propose(self._seen, failures)
        for other in self._older:
            if other.platform.device == self._seen.platform.device:
                entries = [self._kept_from(other, entry) for entry in entries]
        return entries

    def _kept_from(self, other: Observations, entry: Entry) -> Entry:
        """Two betas, or two GPUs, can have the same versions, though only one of them fails."""
        if entry.when.mismatch(other.platform) or not review(entry, other).disproved:
            return entry
        return held_apart(entry, self._seen, other.platform)

    def _add(self, entries: list[Entry]) -> None:
        by_list = defaultdict(list)
        for entry in entries:
            is_for_every_macos = self._seen.platform.device == "mps" and not entry.when.macos
            by_list["common" if is_for_every_macos else self._name].append(entry)
        for name, added in by_list.items():
            self._add_to(name, added)

    def _add_to(self, name: str, entries: list[Entry]) -> None:
        """Where the list has the same entry for another chip or later versions, that is widened."""
        listed = self._draft.lists.entries.get(name, ())
        own = {_essence(each): each for each in listed if self._draft.owns(each)}
        widened = {}
        fresh = []
        for entry in entries:
            alike = own.get(_essence(entry))
            when = _joint(alike.when, entry.when) if alike else None
            if alike and when:
                widened[alike] = [replace(alike, when=when)]
            else:
                fresh.append(entry)
        self._draft.replace(widened)
        self._draft.add(name, "entries", fresh)
        self._account.added += entries


def _news(expectations: Expectations, outcomes: Iterable[Outcome]) -> list[Outcome]:
    failures = (each for each in outcomes if each.status is Status.FAIL)
    return [each for each in failures if expectations.judge(each).is_news]


def _own_list(draft: Draft, platform: Platform) -> str:
    """The name of the platform's list. A new one begins with what the platform had inherited."""
    used = draft.lists.names_for(platform)[0]
    inherited = draft.lists.inherited_major(platform)
    if not inherited:
        return used
    name = f"macos-{(platform.macos or '').partition('.')[0]}"
    counts_as = [platform, at_last_update(platform, inherited)]
    retired = _passed_on(draft.lists.retired[used], counts_as)
    holding = [each for each in retired if not each.when.mismatch(platform)]
    heirs = [without(entry, holding) for entry in _passed_on(draft.lists.entries[used], counts_as)]
    draft.add(name, "entries", [entry for entry in heirs if entry.ops])
    draft.add(name, "retired", retired)
    return name


def _passed_on(items: Iterable[ListItem], platforms: list[Platform]) -> list[ListItem]:
    """Those that hold for the macOS of any of the platforms, freed of their range of macOS."""
    lasting = []
    for item in items:
        if not all(map(When(macos=item.when.macos).mismatch, platforms)):
            lasting.append(replace(item, when=replace(item.when, macos=())))
    return lasting


def _essence(entry: Entry) -> str:
    return render.item_text(replace(entry, when=When(), reason="", link=None))


def _joint(old: When, new: When) -> When | None:
    """What holds where either does, if one `when` can say so."""
    if new.includes(old):
        return new
    if old.chip and replace(old, chip=new.chip) == new:
        return replace(old, chip=(*old.chip, *new.chip))
    return None
