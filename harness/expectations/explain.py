"""Why each entry does, or does not, match a case."""

from collections.abc import Iterator

from harness.expectations.entry import Entry, facts_of
from harness.expectations.lists import Lists, is_shipped
from harness.expectations.verdict import Expectations
from harness.model.outcome import Outcome
from harness.model.platform import Platform


def explanation(lists: Lists, platform: Platform, outcome: Outcome, judged: bool) -> Iterator[str]:
    """`judged` says that the outcome is from a run, and not just the case's labels."""
    expectations = lists.for_platform(platform)
    facts = [f"{axis}: {label}" for axis, label in sorted(facts_of(outcome).items())]
    used = [name for name in lists.names_for(platform) if name in lists.entries]
    yield f"case      {outcome.id}"
    yield f"facts     {', '.join(facts)}"
    yield f"platform  {platform.label}"
    yield f"lists     {', '.join(used) or 'none'}"
    if expectations.note:
        yield f"note      {expectations.note}"
    if judged:
        verdict = expectations.judge(outcome).verdict
        yield f"outcome   {outcome.kind or outcome.status}: {verdict.value}"
    yield ""
    matching = expectations.judge(outcome).entries
    for entry in matching:
        yield from _match(entry)
    if not matching:
        is_named = any(_naming(lists, name, outcome.op) for name in lists.entries)
        yield "no entry matches" if is_named else f"no entry matches: none names {outcome.op}"
    yield from _mismatches(lists, expectations, platform, outcome)


def _naming(lists: Lists, name: str, op: str) -> list[Entry]:
    return [entry for entry in lists.entries[name] if entry.names(op)]


def _mismatches(
    lists: Lists, expectations: Expectations, platform: Platform, outcome: Outcome
) -> Iterator[str]:
    """Of the entries that name the op, those in the platform's own lists first."""
    used = lists.names_for(platform)
    holding = {(entry.place, entry.key) for entry in expectations.for_op(outcome.op)}
    for name in sorted(lists.entries, key=lambda name: name not in used):
        for entry in _naming(lists, name, outcome.op):
            if (entry.place, entry.key) in holding:
                reason = entry.mismatch(outcome.id, facts_of(outcome))
            elif name in used:
                reason = entry.when.mismatch(platform) or "your lists have retired it"
            else:
                reason = f"this platform does not use the list {name}"
            if reason:
                yield f"not {entry.place}: {reason}"


def _match(entry: Entry) -> Iterator[str]:
    yield f"matches {entry.place}: expects {entry.expectation}; {entry.evidence}, {_manner(entry)}"
    yield from (f"  {line}" for line in (entry.reason, entry.link) if line)
    if entry.line and is_shipped(entry):
        retirement = f"{{entry: {entry.key}, op: [{', '.join(entry.ops)}]}}"
        yield f"  shipped; to switch it off, put {retirement} under `retired`"


def _manner(entry: Entry) -> str:
    if not entry.run:
        return "not run"
    if entry.is_strict:
        return "strict"
    return "flaky" if entry.flaky else "not strict"
