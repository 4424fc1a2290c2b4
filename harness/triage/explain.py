"""Puts a rule into words, and claims no more for each part than was shown."""

from collections.abc import Iterator, Sequence
from typing import Any

from harness.model.case import Case
from harness.triage.finding import Finding, Reach, Stated
from harness.triage.rules import facts
from harness.triage.rules.calls import Call
from harness.triage.rules.conditions import Range, clauses, in_order, value_words
from harness.triage.rules.evidence import has_unusual_values
from harness.triage.rules.facts import DTYPE, FORM, MODE, PASS, SCOPES, Fact, Scale
from harness.triage.rules.rule import Claim, Part, Rule
from harness.triage.words import dtype_words, listed, operand_words, quoted

_SEEN = "Seen with calls in which"
_ONLY = {
    "in the backward pass": "Backward only: the forward call passes.",
    "in place": "In place only: the function passes.",
}
_MOST_IN_A_CELL = 12  # values, in the table
_MOST_SHAPES = 4
_MOST_EXAMPLES = 24


def explain(finding: Finding, rule: Rule) -> None:
    """Fills in the trigger, the explanation and the reach."""
    triggers = [each for each in rule.parts if not _is_scope(each)]
    finding.rule = [_stated(each) for each in rule.parts]
    finding.trigger = clauses([each.condition for each in triggers])
    step = len(rule.failures) // _MOST_EXAMPLES + 1
    finding.examples = [each.case.id for each in rule.failures[::step]]
    finding.is_tested = rule.is_tested
    finding.reach = list(_reach(rule))
    for part in rule.parts:
        if part.condition.fact is DTYPE and part.claim is Claim.ONLY:
            finding.dtypes = dtype_words(part.failing)
    finding.explanation += [
        *_trigger_sentences(triggers, rule),
        *filter(None, (_bound_sentence(each, rule) for each in triggers)),
        *filter(None, (_scope_sentence(fact, rule) for fact in SCOPES)),
        *_exceptions(rule),
    ]


def explain_as_seen(finding: Finding, clause: str) -> None:
    """For a trigger that no rule over one valid call can hold."""
    finding.trigger = [clause]
    finding.explanation.append(f"{_SEEN} {clause}.")


def differences(earlier: Case, last: Case) -> str:
    """How an earlier call of the same op stands to the one that fails."""
    particulars = ["the same shapes" if _shapes(earlier) == _shapes(last) else "other shapes"]
    before, after = dict(earlier.all_arguments), dict(last.all_arguments)
    for name in before | after:
        was, now = (_spelled(each, name) for each in (before, after))
        if was != now:
            particulars.append(f"`{name}` = {was}")
    for one, other in zip(earlier.operands, last.operands):
        if (one.dtype, one.layout) != (other.dtype, other.layout):
            particulars.append(f"`{one.name}` as {operand_words(one)}")
    return listed(particulars, "and")


def sequence_sentence(earlier: list[Case], last: Case | None) -> str:
    targets = listed(quoted(each.call.target for each in earlier), "and")
    count = "one call" if len(earlier) == 1 else f"{len(earlier)} calls"
    sentence = f"The shortest sequence found begins with {count}, of {targets}"
    if last is None or earlier[-1].op != last.op:
        return f"{sentence}."
    return f"{sentence}, with {differences(earlier[-1], last)}."


def _shapes(case: Case) -> list[tuple[int, ...]]:
    return [each.shape for each in case.operands]


def _spelled(arguments: dict[str, Any], name: str) -> facts.Spelled:
    return facts.spelled(arguments[name]) if name in arguments else facts.OMITTED


def _is_scope(part: Part) -> bool:
    return part.condition.fact in SCOPES


def _stated(part: Part) -> Stated:
    (clause,) = clauses([part.condition])
    return Stated(clause, part.condition.code, part.claim)


def _fails(rule: Rule) -> str:
    return "The forward call fails" if rule.in_backward else "Fails"


def _trigger_sentences(triggers: list[Part], rule: Rule) -> Iterator[str]:
    openings = {
        Claim.ONLY: f"{_fails(rule)} only when",
        Claim.WHEN: "Fails when",
        Claim.SEEN: _SEEN,
    }
    for claim, opening in openings.items():
        if own := [each.condition for each in triggers if each.claim is claim]:
            yield f"{opening} {', and '.join(clauses(own))}."
    if triggers:
        return
    if rule.is_tested and not rule.passes:
        yield "Needs no unusual layout, size, value or argument."
    else:
        yield f"Seen with {call_words(rule.failures[0])}; no rule for it was found."


def call_words(call: Call) -> str:
    case = call.case
    names = facts.spelled_names(case)
    operands = [f"`{names[each.name]}`: {operand_words(each)}" for each in case.operands]
    how = [call.facts[fact] for fact in (PASS, MODE)]
    unusual = [each for each in how if each not in (facts.FORWARD, facts.PLAIN)]
    described = f"({'; '.join(operands)})" if operands else ""
    return " ".join(filter(None, [f"`{case.describe()[0]}`", described, *unusual]))


def _bound_sentence(part: Part, rule: Rule) -> str:
    """Where a count passes just beyond a threshold."""
    condition = part.condition
    if not isinstance(condition, Range) or condition.fact.scale is not Scale.COUNT:
        return ""
    least, greatest = part.failing[0], part.failing[-1]
    also_failing = {each.facts.get(condition.fact) for each in rule.others}
    passing = [each for each in part.passing if each not in also_failing]
    below = [each for each in passing if 0 < each < least]
    above = [each for each in passing if each > greatest]
    if not below:
        return ""
    subject = condition.fact.subject
    sentence = f"{subject[0].upper()}{subject[1:]}: passes at {below[-1]:,}, fails at {least:,}"
    return f"{sentence}, and passes again at {above[0]:,}." if above else f"{sentence}."


def _scope_sentence(fact: Fact, rule: Rule) -> str:
    part = next((each for each in rule.parts if each.condition.fact is fact), None)
    failing = in_order({each.facts[fact] for each in rule.failures})
    passing = part.passing if part else []
    is_only = part is not None and part.claim is Claim.ONLY
    if fact is DTYPE:
        return _dtype_sentence(failing, passing, is_only, rule)
    unusual = [each for each in failing if each not in (facts.PLAIN, facts.FORWARD)]
    if unusual == failing:
        if is_only:
            return _ONLY.get(failing[0], f"Only {listed(failing)}.")
        return f"Seen {listed(failing, 'and')}."
    sentences = []
    if unusual and fact is FORM:
        sentences.append(f"Also fails {listed(unusual, 'and')}.")
    if passing:
        sentences.append(f"{'Passes' if is_only else 'Seen to pass'} {listed(passing, 'and')}.")
    return " ".join(sentences)


def _dtype_sentence(failing: list[str], passing: list[str], is_only: bool, rule: Rule) -> str:
    if passing:
        opening = f"{_fails(rule)} only in" if is_only else "Seen in"
        return f"{opening} {dtype_words(failing)}; passes in {dtype_words(passing)}."
    if set(failing) >= set(rule.failures[0].spec.dtypes) and len(failing) > 1:
        return f"Fails in each dtype that was tried: {dtype_words(failing)}."
    return f"Seen in {dtype_words(failing)}."


def _exceptions(rule: Rule) -> Iterator[str]:
    if rule.passes and rule.parts:
        tried = len(rule.passes) + len(rule.failures)
        yield f"Not every such call fails: {len(rule.passes):,} of the {tried:,} tried did not."
        yield from _unusual_values(rule)
    if rule.others:
        yield f"Other calls fail too, perhaps from another bug, such as {_plainest(rule.others)}."
    if rule.in_backward:
        yield f"Backward fails in other calls too, such as {_plainest(rule.in_backward)}."


def _unusual_values(rule: Rule) -> Iterator[str]:
    """They may do in either operand, which no one condition can say."""
    is_stated = any(each.condition.fact.scale is Scale.VALUES for each in rule.parts)
    if is_stated or not all(map(has_unusual_values, rule.failures)):
        return
    first = rule.failures[0].facts
    recipes = (recipe for fact, recipe in first.items() if fact.scale is Scale.VALUES)
    recipe = next(each for each in recipes if each != "ordinary")
    yield f"In each that failed, an operand holds something unusual, such as {value_words(recipe)}."


def _plainest(calls: list[Call]) -> str:
    return call_words(min(calls, key=lambda each: (len(each.id.point), each.cost)))


def _reach(rule: Rule) -> Iterator[Reach]:
    """A row for each fact of the rule, and for each other that a reader would ask about."""
    own = {each.condition.fact for each in rule.parts}
    for fact in rule.failures[0].facts:
        parts = [each for each in rule.parts if each.condition.fact is fact]
        has_a_row = any(fact.subject == each.subject for each in own)
        is_shown = fact in own or (_is_usually_shown(fact) and not has_a_row)
        if fact.scale is Scale.FLAG or not is_shown:
            continue
        failing = in_order({each.facts[fact] for each in rule.failures if fact in each.facts})
        passing = {value for part in parts for value in part.passing}
        if fact.scale is Scale.SHOWN:
            passing = _passing_layouts(fact, rule) - set(failing)
        if passing or len(failing) > 1:
            yield Reach(fact.subject, _cell(fact, failing), _cell(fact, in_order(passing), failing))


def _is_usually_shown(fact: Fact) -> bool:
    is_argument = fact.scale is Scale.CHOICE and fact.subject == f"`{fact.code}`"
    return (
        fact in (DTYPE, FORM) or fact.scale is Scale.SHOWN or (is_argument and "." not in fact.code)
    )


def _passing_layouts(fact: Fact, rule: Rule) -> set[Any]:
    """Those of the cases that pass for no other reason than this tensor's layout."""
    about_it = [each for each in rule.parts if each.condition.fact.shown_as is fact]
    return {call.facts[fact] for part in about_it for call in part.controls if fact in call.facts}


def _cell(fact: Fact, values: Sequence[Any], near: Sequence[Any] = ()) -> list[str]:
    """Of many counts, those nearest to the first that is `near`."""
    most = _MOST_IN_A_CELL if not values or not isinstance(values[0], tuple) else _MOST_SHAPES
    shown = list(values)
    if fact.scale is Scale.COUNT and near:
        shown = sorted(sorted(values, key=lambda value: abs(value - near[0]))[:most])
    elif fact.scale is not Scale.SHOWN or most == _MOST_SHAPES:
        shown = shown[:most]
    words = [value_words(each) if fact.scale is Scale.VALUES else str(each) for each in shown]
    more = len(values) - len(shown)
    return [*words, f"{more} more"] if more else words
