"""Why each entry does, or does not, match a case."""

from collections.abc import Iterator

from harness.expectations.entry import Entry, facts_of
from harness.expectations.lists import Lists, is_shipped
from harness.model.outcome import Outcome
from harness.model.platform import Platform


def explanation(lists: Lists, platform: Platform, outcome: Outcome, judged: bool) -> Iterator[str]:
    """`judged` says that the outcome is from a run, and not just the case's labels."""
    expectations, names = lists.for_platform(platform), lists.names_for(platform)[0]
    facts, matching = facts_of(outcome), expectations.matching(outcome)
    yield f"case      {outcome.id}"
    yield f"facts     {', '.join(f'{axis}: {label}' for axis, label in sorted(facts.items()))}"
    yield f"platform  {platform.label}"
    yield f"lists     {', '.join(name for name in names if name in lists.entries) or 'none'}"
    if expectations.note:
        yield f"note      {expectations.note}"
    if judged:
        yield f"outcome   {outcome.kind or outcome.status}: {expectations.judge(outcome).verdict.value}"
    yield ""
    for entry in matching:
        yield from _match(entry)
    holding = {(entry.place, entry.key) for entry in expectations.for_op(outcome.op)}
    naming = [
        (name, entry)
        for name, entries in lists.entries.items()
        for entry in entries
        if entry.names(outcome.op)
    ]
    if not matching:
        yield "no entry matches" if naming else f"no entry matches: none names {outcome.op}"
    for name, entry in sorted(naming, key=lambda item: item[0] not in names):
        if (entry.place, entry.key) in holding:
            reason = entry.mismatch(outcome.id, facts)
        elif name in names:
            reason = entry.when.mismatch(platform) or "your lists have retired it"
        else:
            reason = f"this platform does not use the list {name}"
        if reason:
            yield f"not {entry.place}: {reason}"


def _match(entry: Entry) -> Iterator[str]:
    manner = (
        "not run"
        if not entry.run
        else "strict"
        if entry.is_strict
        else "flaky"
        if entry.flaky
        else "not strict"
    )
    yield f"matches {entry.place}: expects {entry.expectation}; {entry.evidence}, {manner}"
    yield from (f"  {line}" for line in (entry.reason, entry.link) if line)
    if is_shipped(entry):
        yield f"  shipped; to switch it off, put {{entry: {entry.key}, op: [{', '.join(entry.ops)}]}} under `retired`"
