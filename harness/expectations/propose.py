"""Turns failures into a few entries that excuse them, and no other failure."""

import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from harness.expectations import render
from harness.expectations.clauses import CaseTable, case_set, members
from harness.expectations.cover import covers
from harness.expectations.entry import ABSENT, Cause, Condition, Entry, Where, facts_of
from harness.expectations.observations import Observations
from harness.expectations.ties import where_it_will_recur
from harness.model import messages
from harness.model.evidence import Role
from harness.model.ids import EXIT_CHECK, trusted_id
from harness.model.kinds import Family, Kind
from harness.model.outcome import Outcome
from harness.model.status import Reason, Status
from harness.results.run import Run

_NAME = re.compile(r"'aten::[\w.]+'|\"\w+\"")  # of an op or a kernel, in a message
_ANY_SEED = {"seed": Condition(frozenset([ABSENT]), negated=True)}
_FROM_OUTSIDE = ("SIGTERM", "SIGKILL", "SIGINT", "SIGHUP", "SIGQUIT")
_HEADROOM = 2  # of a ceiling, over the largest error seen
_MOST_NEAR_MISSES = 4  # for each failure with garbage, if they are to count as the same bug
_ENOUGH_TO_TELL = 3  # failures, for a label that they share to be no coincidence
_LONGEST_MESSAGE = 300  # well short of where a recorded one is cut
_OPENINGS = {Cause.CHANCE: "Now and then.", Cause.EARLIER_CALL: "After an earlier call."}


def entries_text(run: Run, failures: list[Outcome]) -> str:
    """The entries for some failures of a run, as YAML to put under `entries:`."""
    ops = {outcome.op for outcome in failures}
    outcomes = {key: outcome for key, outcome in run.outcomes.items() if outcome.op in ops}
    entries = propose(Observations([replace(run, outcomes=outcomes)]), failures)
    return "".join(map(render.item_text, entries))


def propose(seen: Observations, failures: Iterable[Outcome]) -> list[Entry]:
    by_op: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in failures:
        if not is_stray(outcome):
            # A crash at exit is filed under whichever op ran last.
            by_op["*" if outcome.check == EXIT_CHECK else outcome.op].append(outcome)
    entries = []
    for op, struck in sorted(by_op.items()):
        for entry in _for_op(seen, op, struck):
            when = where_it_will_recur(seen.platform, list(filter(entry.excuses, struck)))
            entries.append(replace(entry, when=when))
    return _joined(entries)


def is_stray(outcome: Outcome) -> bool:
    """Whether something outside ended the child, once: that says nothing of the device."""
    evidence = outcome.known
    was_ended = outcome.kind is Kind.CRASH and evidence.said in _FROM_OUTSIDE
    return was_ended and evidence.alone is False


def _for_op(seen: Observations, op: str, failures: list[Outcome]) -> Iterator[Entry]:
    if op == "*":
        yield _entry(op, failures, {"check": _one_of([EXIT_CHECK])}, flaky=True)
        return
    yield from _unsteady(op, failures)
    left = [each for each in failures if not Cause.of(each)]
    for make_entries in (_wavering, _steady):
        for seeded in (False, True):
            struck = [each for each in left if each.seeded == seeded]
            for entry in make_entries(seen, op, struck, seeded):
                yield replace(entry, where={**entry.where, **_ANY_SEED}) if seeded else entry
                left = [each for each in left if not entry.accounts_for(each)]


def _unsteady(op: str, failures: list[Outcome]) -> Iterator[Entry]:
    """For those that pass in a fresh process. They may strike other cases next time, so their
    entries are wide, but excuse nothing that fails by itself or in other words."""
    groups: dict[tuple[Cause, Kind | None], list[Outcome]] = defaultdict(list)
    for each in failures:
        if cause := Cause.of(each):
            groups[cause, None if _is_silent(each) else each.kind].append(each)
    for (cause, _), struck in groups.items():
        entry = _entry(op, struck, {}, flaky=True)
        where = {} if entry.messages else _shared_by(struck)
        yield replace(entry, where=where, cause=cause, reason=f"{_OPENINGS[cause]} {entry.reason}")


def _is_silent(outcome: Outcome) -> bool:
    return outcome.kind is not None and outcome.kind.is_silent


def _shared_by(failures: list[Outcome]) -> Where:
    where = {
        "check": _one_of(each.check for each in failures),
        "dtype": _one_of(each.dtype for each in failures),
    }
    if len(failures) < _ENOUGH_TO_TELL:
        return where
    steps = set.intersection(*(set(trusted_id(each.id).point.items()) for each in failures))
    return where | {axis: _one_of([label]) for axis, label in sorted(steps) if axis != "seed"}


def _one_of(labels: Iterable[str]) -> Condition:
    return Condition(frozenset(labels))


def _wavering(
    seen: Observations, op: str, failures: list[Outcome], seeded: bool
) -> Iterator[Entry]:
    """For those that passed in another run of the platform."""
    struck = [each for each in failures if each.id in seen.wavering]
    for entry in _steady(seen, op, struck, seeded, flaky=True):
        yield entry.as_flaky(struck)


def _steady(
    seen: Observations, op: str, failures: list[Outcome], seeded: bool, flaky: bool = False
) -> Iterator[Entry]:
    if not failures:
        return
    left_out = seen.left_out(op)
    if left_out is None:
        for kind in dict.fromkeys(each.kind for each in failures):
            alike = [each for each in failures if each.kind is kind]
            yield replace(_entry(op, alike, {}, flaky), cases=tuple(each.id for each in alike))
        return
    ran = seen.by_op[op].values()
    rows = [each for each in ran if each.seeded == seeded and each.check != EXIT_CHECK]
    for entry in _covering(op, rows, left_out, {each.id: each for each in failures}, flaky):
        yield replace(entry, exceptions=() if seeded else entry.exceptions, tier=seen.tier(op))


def _covering(
    op: str, rows: list[Outcome], left_out: list[Outcome], failures: dict[str, Outcome], flaky: bool
) -> Iterator[Entry]:
    """`rows` are the op's outcomes, and `failures` those of them that need an entry, by id."""
    table = _table(rows, left_out)
    failed = case_set(each.status is Status.FAIL for each in rows)
    left = case_set(each.id in failures for each in rows)
    # For a case that was skipped as a likely repeat, the failure that it would have repeated.
    originals = [failures.get(each.known.repeats) for each in rows]
    for kinds in _kinds_of_one_bug():
        wanted = left & case_set(each.kind in kinds for each in rows)
        if not wanted:
            continue
        repeats = case_set(each is not None and each.kind in kinds for each in originals)
        alike = _of_the_same_bug(rows, kinds, wanted)
        for cover in covers(table, wanted | repeats, failed & ~alike, by_luck=kinds[0].is_silent):
            taken = [rows[i] for i in members(cover.cases & alike & (left | wanted))]
            repeated = [originals[i] for i in members(cover.cases & repeats)]
            # With no case that was seen to fail, a pass would be no surprise.
            entry = _entry(
                op, taken or list(filter(None, repeated)), cover.where, flaky or not taken
            )
            yield replace(entry, exceptions=cover.exceptions, cases=cover.ids)
            left &= ~(cover.cases & alike)


def _table(rows: list[Outcome], left_out: list[Outcome]) -> CaseTable:
    known = rows + left_out
    out_of_time = case_set(each.reason is Reason.OUT_OF_TIME for each in rows)
    never_listed = case_set(True for _ in left_out) << len(rows)
    return CaseTable(
        ids=[each.id for each in known],
        facts=[facts_of(each) for each in known],
        passes=case_set(each.status is Status.PASS for each in rows),
        unrun=out_of_time | never_listed,
    )


def _kinds_of_one_bug() -> Iterator[list[Kind]]:
    """Garbage of all kinds together, and then each other kind by itself."""
    yield [kind for kind in Kind if kind.family is Family.GARBAGE]
    yield from ([kind] for kind in Kind if kind.family is not Family.GARBAGE)


def _of_the_same_bug(rows: list[Outcome], kinds: list[Kind], wanted: int) -> int:
    """Near misses among garbage come from the same bug, unless they far outnumber it."""
    if kinds[0].family is Family.GARBAGE:
        alike = case_set(map(_is_silent, rows))
    else:
        alike = case_set(each.kind in kinds for each in rows)
    is_outnumbered = (alike & ~wanted).bit_count() > _MOST_NEAR_MISSES * wanted.bit_count()
    return wanted if is_outnumbered else alike


def _entry(op: str, failures: Sequence[Outcome], where: Where, flaky: bool) -> Entry:
    kinds = tuple(kind for kind in Kind if any(each.kind is kind for each in failures))
    return Entry(
        file="",
        line=0,
        ops=(op,),
        expect=kinds,
        reason=_reason(kinds, failures),
        where=where,
        ceiling=_ceiling(failures, Kind.WRONG_VALUES in kinds and not flaky),
        messages=_messages(failures),
        flaky=flaky,
    )


def _ceiling(failures: Sequence[Outcome], excuses_worse: bool) -> float | None:
    shares = [each.share for each in failures if each.kind is Kind.IMPRECISE]
    if not shares:
        return None
    if excuses_worse:
        return math.inf
    largest = min(max(*shares, 1), 1e30)
    return float(2 ** math.ceil(math.log2(_HEADROOM * largest)))


def _messages(failures: Sequence[Outcome]) -> tuple[str, ...]:
    """None, if one of them said nothing."""
    worded = [each for each in failures if each.kind and each.kind.has_words]
    patterns = sorted(set(map(_message_pattern, worded)))
    return tuple(patterns) if all(patterns) else ()


def _message_pattern(failure: Outcome) -> str:
    """Every sentence counts, since internal assertions all begin alike. But what follows the
    news of a missing kernel is advice, which changes with torch."""
    said = failure.known.said
    if failure.kind and failure.kind.is_lack:
        said = _first_sentence(said)
    whole_words = textwrap.shorten(said, _LONGEST_MESSAGE, placeholder="", break_on_hyphens=False)
    return messages.signature(_NAME.sub("*", whole_words)).strip("* ")


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[a-z]\.) (?=[A-Z])", " ".join(text.split()))[0]


def _reason(kinds: Sequence[Kind], failures: Sequence[Outcome]) -> str:
    if all(kind.is_silent or kind is Kind.HANG for kind in kinds):
        worst = [kind for kind in kinds if kind is not Kind.IMPRECISE] or kinds
        text = ", or ".join(kind.deed for kind in worst)
        if all(each.known.role is Role.GRADIENT for each in failures):
            text += " in the gradient"
        return f"{text[0].upper()}{text[1:]}."
    signatures = [messages.signature(each.detail) for each in failures]
    [(commonest, _)] = Counter(signatures).most_common(1)
    typical = failures[signatures.index(commonest)]
    return _first_sentence(typical.detail)[:200].strip() or str(kinds[0])


def _joined(entries: Iterable[Entry]) -> list[Entry]:
    """Ops that fail in the same way, under the same conditions, share an entry."""
    groups: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        reason = _NAME.sub("...", entry.reason)
        groups[render.item_text(replace(entry, ops=(), reason=reason))].append(entry)
    joined = []
    for first, *others in groups.values():
        ops = tuple(dict.fromkeys(each.ops[0] for each in (first, *others)))
        is_shared = all(each.reason == first.reason for each in others)
        reason = first.reason if is_shared else _NAME.sub("...", first.reason)
        joined.append(replace(first, ops=ops, reason=reason))
    return joined
