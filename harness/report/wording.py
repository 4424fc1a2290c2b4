"""The words and marks that the page and the Markdown share. No meaning rests on colour."""

from harness.report.survey import Survey

# state -> mark, name, meaning
STATES = {
    "new": (
        "✖",
        "new",
        "Fails, and either passed last time, or has no earlier result and no list entry.",
    ),
    "changed": (
        "⇄",
        "changed",
        "Fails in another way than last time, or than its list entry says.",
    ),
    "defect": (
        "!",
        "defect",
        "An invalid case, or an error of the harness: no fault of the device.",
    ),
    "missing": ("?", "missing", "Was judged last time, or was planned, and has no result now."),
    "unlisted": ("●", "unlisted", "Fails as it did last time, and no list entry excuses it."),
    "fixed": ("✚", "fixed", "Failed last time, and passes now."),
    "grew": ("▲", "grew", "The same result as last time, with a larger error."),
    "known": ("○", "known", "Fails as a list entry says."),
    "pass": ("✓", "pass", "Agrees with the CPU."),
    "unjudged": (
        "∅",
        "unjudged",
        "Refused, inconclusive, absent from this torch, failed on the CPU too, or not run.",
    ),
}
SECTIONS = {
    "new": "New failures",
    "changed": "Changed kind of failure",
    "fixed": "Fixed",
    "missing": "Missing",
    "grew": "Errors that grew",
    "defect": "Defects of the specs or the harness",
    "unlisted": "Still failing, and not listed",
}
SUPPORT = {
    "works": ("✓", "works", "Every judged case passed."),
    "forward-only": ("→", "forward only", "Only gradients fail."),
    "partly": ("◐", "partly", "Some layouts, sizes or values fail."),
    "broken": ("✖", "broken", "No forward case passed."),
    "unsupported": ("⊘", "unsupported", "Not implemented, refused, or falls back to the CPU."),
    "untested": ("?", "untested", "Nothing was judged, or the run did not finish it."),
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def headline(found: Survey) -> str:
    """The answer to the morning's question."""
    platforms = found.platforms()
    for topic, noun in (("new", "new failure"), ("changed", "changed failure")):
        if groups := [group for group in found.groups if group.topic == topic]:
            places = list(
                dict.fromkeys(each["title"] for each in platforms if each["totals"][topic])
            )
            count, ops = (
                sum(each["totals"][topic] for each in platforms),
                len({group.op for group in groups}),
            )
            where = " and ".join(places) if len(places) < 3 else f"{len(places)} systems"
            return f"{counted(count, noun)} in {counted(ops, 'op')}, on {where}"
    topics = {group.topic for group in found.groups}
    if not any(each["totals"]["passed"] + each["totals"]["failed"] for each in platforms):
        return "No case was judged"
    if (
        "missing" in topics
        or found.absent_platforms
        or any(each["missing_shards"] for each in platforms)
    ):
        return "No new failures, but results are missing"
    if "defect" in topics:
        return "No new failures, but some cases could not be run"
    if unlisted := sum(each["totals"]["unlisted"] for each in platforms):
        return f"No new failures; {counted(unlisted, 'earlier one')} still unlisted"
    return "No new failures" + ", and some listed ones now pass" * bool(found.unexpected_passes())
