"""The list entries and the reports that cover a finding already."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from harness.expectations.entry import Entry
from harness.expectations.lists import Lists, list_name
from harness.model.ids import parse_id
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.triage.cases import Cases

_MOST_NAMED = 3  # entries of each sort


def reported_entries(lists: Lists, platform: Platform) -> list[Entry]:
    """Those with a link, for this kind of device under any version."""
    for_the_device = lists.names_for(platform)
    return [
        entry
        for name, entries in lists.entries.items()
        if name in for_the_device or (platform.device == "mps" and name.startswith("macos-"))
        for entry in entries
        if entry.link
    ]


class Known:
    def __init__(self, lists: Lists, platform: Platform) -> None:
        self._here = lists.for_platform(platform).entries
        self._reported = reported_entries(lists, platform)

    def sentences(self, failures: Sequence[Outcome], cases: Cases) -> list[str]:
        listed = _covering(self._here, failures)
        found = [
            f"Known: {_words(entry)} {_share(count, failures)}"
            for entry, count in listed.most_common(_MOST_NAMED)
        ]
        links = {entry.link for entry in listed}
        # A failure that changes many things may meet another bug's conditions by chance.
        alike = _covering(self._reported, _plainest(failures))
        for entry, count in _covering(alike, failures).most_common(_MOST_NAMED):
            if entry.link not in links:
                links.add(entry.link)
                opening = "Like a report for another version or machine"
                found.append(f"{opening}: {_words(entry)} {_share(count, failures)}")
        for link in dict.fromkeys(_links_of_examples(failures, cases)):
            if link not in links:
                found.append(f"Like an earlier report: the call from {link} fails too.")
        return found


def _covering(entries: Iterable[Entry], failures: Sequence[Outcome]) -> Counter[Entry]:
    ops = {each.op for each in failures}
    naming = [entry for entry in entries if any(map(entry.names, ops))]
    return Counter(
        entry
        for entry in naming
        for failure in failures
        if entry.names(failure.op) and entry.accounts_for(failure)
    )


def _plainest(failures: Sequence[Outcome]) -> list[Outcome]:
    """Those with the fewest steps from their spec's defaults. An example hides its steps."""
    points = [(each, parse_id(each.id).point) for each in failures]
    fewest = min((len(point) for _, point in points if "example" not in point), default=0)
    return [each for each, point in points if len(point) <= fewest or "example" in point]


def _words(entry: Entry) -> str:
    source = entry.link or f"the list {list_name(entry.file)}, line {entry.line}"
    return f"{entry.reason.strip().rstrip('.')} ({source})."


def _share(count: int, failures: Sequence[Outcome]) -> str:
    if count == len(failures):
        return "That covers every failed case."
    return f"That covers {count:,} of the {len(failures):,} failed cases."


def _links_of_examples(failures: Sequence[Outcome], cases: Cases) -> Iterator[str]:
    for failure in failures:
        case_id = parse_id(failure.id)
        spec = cases.spec(case_id) if "example" in case_id.point else None
        if spec and spec.link:
            yield spec.link
