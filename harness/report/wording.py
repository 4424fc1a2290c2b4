"""The words and marks that the page and the Markdown share. No meaning rests on colour."""

from typing import Any, NamedTuple

from harness.model.text import counted
from harness.report.survey import Survey


class Legend(NamedTuple):
    mark: str
    name: str
    meaning: str


STATES = {
    "new": Legend(
        "✖",
        "new",
        "Fails, and passed last time. If there is no last time: fails, and is in no xfail list.",
    ),
    "changed": Legend(
        "⇄",
        "changed",
        "Fails in another way than last time, or than its xfail entry says.",
    ),
    "added": Legend(
        "✱",
        "added",
        "Fails, and has no earlier result to compare with, as when the plan gains a case.",
    ),
    "defect": Legend(
        "!",
        "defect",
        "An invalid case, or an error of the harness: no fault of the device.",
    ),
    "missing": Legend(
        "?", "missing", "Was judged last time, or was planned, and has no result now."
    ),
    "unlisted": Legend(
        "●", "unlisted", "Fails as it did last time, and no xfail list has it as a known bug."
    ),
    "fixed": Legend("✚", "fixed", "Failed last time, and passes now."),
    "grew": Legend("▲", "grew", "The same result as last time, with a larger error."),
    "known": Legend("○", "known", "Fails as an entry of the xfail lists says."),
    "pass": Legend("✓", "pass", "Agrees with the CPU."),
    "unjudged": Legend(
        "∅",
        "unjudged",
        "Refused, inconclusive, absent from this torch, failed on the CPU too, or not run.",
    ),
    "dropped": Legend("⊖", "dropped", "Was judged last time, and is not in this run's plan."),
}
SECTIONS = {
    "new": "New failures",
    "changed": "Changed kind of failure",
    "added": "Failures with no earlier result",
    "fixed": "Fixed",
    "missing": "Missing",
    "grew": "Errors that grew",
    "defect": "Defects of the specs or the harness",
    "unlisted": "Still failing, and not listed",
    "dropped": "Failed before, and no longer tried",
}
SUPPORT = {
    "works": Legend("✓", "works", "Every judged case passed."),
    "unproven": Legend(
        "◌",
        "unproven",
        "Its own cases passed, but another dtype fails in a way that this one never tried.",
    ),
    "forward-only": Legend("→", "forward only", "Only gradients fail, or are refused."),
    "partly": Legend("◐", "partly", "Some layouts, sizes or values fail, or are refused."),
    "broken": Legend("✖", "broken", "No forward case passed."),
    "unsupported": Legend(
        "⊘", "unsupported", "Not implemented, refused, or falls back to the CPU."
    ),
    "untested": Legend("?", "untested", "Nothing was judged, or the run did not finish it."),
}


def headline(found: Survey) -> str:
    """The answer to the morning's question."""
    platforms = [each for each in found.platforms() if not each["is_baseline"]]
    for topic in ("new", "changed", "added"):
        if found.groups_of(topic):
            return _news(found, platforms, topic)
    if not _total(platforms, "passed") and not _total(platforms, "failed"):
        return "No case was judged"
    lacks_shards = any(each["missing_shards"] for each in platforms)
    if found.groups_of("missing") or found.absent_platforms or lacks_shards:
        return "No new failures, but results are missing"
    if found.groups_of("defect"):
        return "No new failures, but some cases could not be run"
    if unlisted := _total(platforms, "unlisted"):
        return f"No new failures; {counted(unlisted, 'earlier one')} still in no xfail list"
    if found.unexpected_passes():
        return "No new failures, and some listed ones now pass"
    return "No new failures"


def _news(found: Survey, platforms: list[dict[str, Any]], topic: str) -> str:
    count = _total(platforms, topic)
    if topic == "added":
        failures = f"{counted(count, 'failure')} with no earlier result"
    else:
        failures = counted(count, f"{topic} failure")
    ops = {group.op for group in found.groups_of(topic)}
    systems = dict.fromkeys(each["title"] for each in platforms if each["totals"][topic])
    where = " and ".join(systems) if len(systems) < 3 else f"{len(systems)} systems"
    return f"{failures} in {counted(len(ops), 'op')}, on {where}"


def _total(platforms: list[dict[str, Any]], name: str) -> int:
    return sum(each["totals"][name] for each in platforms)
