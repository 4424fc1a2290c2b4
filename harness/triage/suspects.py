"""Sorts one op's failures by the plainest case that each comes down to."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

from harness import checks
from harness.checks.backward import Backward
from harness.checks.forward import Forward
from harness.model.case import Case
from harness.model.ids import EXIT_CHECK, CaseId, parse_id
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.wire import Cure
from harness.triage import history
from harness.triage.reduce import reduced
from harness.triage.rules.calls import call_of
from harness.triage.rules.evidence import Evidence
from harness.triage.symptom import Symptom, symptom_of
from harness.triage.traits import traits_of
from harness.triage.trials import Trials

_MANY_PASSES = 20
_FEW_CONDITIONS = 4


@dataclass(eq=False)
class Suspect:
    """Failures that come down to one case. Several suspects may yet share a cause."""

    id: CaseId
    symptom: Symptom
    failures: list[Outcome]
    trials: Trials  # one with no device, if the failure does not show on it
    traits: set[str] = field(default_factory=set)
    kernel: str = ""  # the first that diverges
    cure: Cure | None = None
    called: frozenset[str] = frozenset()  # with no device to ask: every kernel that the case calls
    unsteady: bool = False  # it does not fail by itself
    shares_a_rule: bool = False  # one rule fits all the failures of its op that have its symptom
    is_provisional: bool = False  # it rests on the run's outcomes until its op has had its turn


def suspects_in(
    trials: Trials, failures: list[Outcome], called: Callable[[Case], frozenset[str]]
) -> list[Suspect]:
    """If the trials run out of time, the answer is of no use."""
    if any(map(_misleads_later_trials, failures)):
        trials.mark_stateful(failures[0].op)
    found = []
    for symptom, outcomes in _by_symptom(failures):
        with trials.seeking(symptom):
            found += [described(each, called) for each in _sorted_out(trials, symptom, outcomes)]
    return found


def by_torch(every: Sequence[Trials], failures: list[Outcome]) -> dict[Trials, list[Outcome]]:
    """Each symptom goes to the first torch under which its plainest failure recurs."""
    if len(every) == 1:
        return {every[0]: failures}
    found: dict[Trials, list[Outcome]] = defaultdict(list)
    for symptom, outcomes in _by_symptom(failures):
        showing = (trials for trials in every if _recurs(trials, outcomes[0], symptom))
        found[next(showing, every[0])] += outcomes
    return found


def _recurs(trials: Trials, failure: Outcome, symptom: Symptom) -> bool:
    with trials.seeking(symptom):
        seen = trials.outcome(parse_id(failure.id), again=True)
    return seen is not None and symptom_of(seen) == symptom


def provisional_suspects(from_records: Trials, failures: list[Outcome]) -> list[Suspect]:
    """One for each symptom, led by its plainest failure. That takes next to no time."""
    found = []
    for symptom, outcomes in _by_symptom(failures):
        unsteady, steady = _by_steadiness(from_records, outcomes)
        if unsteady:
            found.append(_unsteady_suspect(from_records, symptom, unsteady))
        if steady:
            found.append(Suspect(parse_id(steady[0].id), symptom, steady, from_records))
    return [replace(suspect, is_provisional=True) for suspect in found]


def _by_symptom(failures: list[Outcome]) -> list[tuple[Symptom, list[Outcome]]]:
    """The plainest first. Those at a child's exit stand apart."""
    alike: dict[tuple[Symptom, bool], list[Outcome]] = defaultdict(list)
    for outcome in sorted(failures, key=_plainness):
        if symptom := symptom_of(outcome):
            alike[symptom, outcome.check == EXIT_CHECK].append(outcome)
    return [(symptom, outcomes) for (symptom, _), outcomes in alike.items()]


def _by_steadiness(trials: Trials, outcomes: list[Outcome]) -> tuple[list[Outcome], list[Outcome]]:
    """Those that do not fail by themselves, and those that do."""
    at_exit = outcomes[0].check == EXIT_CHECK
    unsteady = outcomes if at_exit else history.unsteady_among(trials, outcomes)
    set_aside = {each.id for each in unsteady}
    return unsteady, [each for each in outcomes if each.id not in set_aside]


def _misleads_later_trials(outcome: Outcome) -> bool:
    """A crash that says why is told from any other failure, and leaves no state behind."""
    is_telling_crash = outcome.kind is Kind.CRASH and bool(outcome.known.message)
    return history.is_unsteady(outcome) and outcome.check != EXIT_CHECK and not is_telling_crash


def _plainness(outcome: Outcome) -> tuple[int, ...]:
    case_id = parse_id(outcome.id)
    check = checks.named(case_id.check).position
    special = "example" in case_id.point or "error" in case_id.point or "after" in case_id.point
    steps = len(case_id.point.keys() - {"variant"})
    return special, steps, outcome.kind is Kind.IMPRECISE, check, outcome.size


def _sorted_out(trials: Trials, symptom: Symptom, outcomes: list[Outcome]) -> Iterator[Suspect]:
    unsteady, steady = _by_steadiness(trials, outcomes)
    if unsteady:
        yield _unsteady_suspect(trials, symptom, unsteady)
    found: list[Suspect] = []
    have_one_rule = cache(partial(_have_one_rule, trials, symptom, steady))
    for outcome in steady:
        if trials.is_out_of_time:
            return
        if found and symptom.kind.is_fatal and not symptom.message and have_one_rule():
            suspect = found[0]  # reducing each would cost several new processes
        else:
            suspect = _find_or_add(found, trials, symptom, parse_id(outcome.id))
        suspect.failures.append(outcome)
    for suspect in found:
        suspect.shares_a_rule = len(found) > 1 and have_one_rule()
    yield from found


def _have_one_rule(trials: Trials, symptom: Symptom, failures: list[Outcome]) -> bool:
    """Whether some conditions hold for all of them, and for none of the run's many passes."""
    anchor = call_of(trials.cases, parse_id(failures[0].id))
    if anchor is None:
        return False
    prefix = f"{anchor.id.op}/"
    of_the_op = (each for text, each in trials.recorded.items() if text.startswith(prefix))
    evidence = Evidence(anchor, [symptom])
    evidence.add_recorded(trials.cases, [*failures, *(each for each in of_the_op if not each.kind)])
    rule = evidence.fit()
    is_telling = (
        len(evidence.passes) >= _MANY_PASSES and 0 < len(rule.conditions) <= _FEW_CONDITIONS
    )
    return is_telling and rule.covers_all and rule.is_whole


def _unsteady_suspect(trials: Trials, symptom: Symptom, outcomes: list[Outcome]) -> Suspect:
    first = next(filter(history.is_unsteady, outcomes), outcomes[0])
    failures = [first, *(each for each in outcomes if each is not first)]
    return Suspect(parse_id(first.id), symptom, failures, trials, {"history"}, unsteady=True)


def _find_or_add(
    found: list[Suspect], trials: Trials, symptom: Symptom, case_id: CaseId
) -> Suspect:
    """The suspect that a failed case comes down to."""
    for suspect in found:
        if _explains(suspect, case_id):
            return suspect
    if "after" in case_id.point:
        trials.mark_stateful(case_id.op)
    seen = trials.outcome(case_id, again=True)
    if seen is None or symptom_of(seen) != symptom:
        trials = trials.from_records()
    plainest = reduced(trials, case_id, symptom)
    for suspect in found:
        if suspect.id == plainest:
            return suspect
    found.append(Suspect(plainest, symptom, [], trials))
    return found[-1]


def _explains(suspect: Suspect, case_id: CaseId) -> bool:
    """Whether a case has all that the suspect's needs to fail, which spares an experiment."""
    if suspect.symptom.message or ("after" in suspect.id.point and "after" in case_id.point):
        return True
    spec = suspect.trials.cases.spec(suspect.id)
    if spec is None:
        return True
    steps = suspect.trials.cases.steps(suspect.id)
    if not steps.items() <= case_id.point.items():
        return False
    if steps and suspect.symptom.kind.is_fatal:
        return True
    return (
        suspect.id.point.get("variant") == case_id.point.get("variant")
        and suspect.id.dtype in (case_id.dtype, spec.dtypes[0])
        and suspect.id.check in (case_id.check, Forward.name, Backward.name)
    )


def described(suspect: Suspect, called: Callable[[Case], frozenset[str]]) -> Suspect:
    """Fills in its traits, and what can be learnt of its kernel."""
    trials = suspect.trials
    case = trials.cases.find(suspect.id)
    if case is None or suspect.unsteady:
        return suspect
    if culprit := trials.culprit(case, suspect.symptom):
        suspect.kernel, suspect.cure = culprit
    else:
        suspect.called = called(case)
    suspect.traits = traits_of(trials.cases, suspect.id, suspect.cure)
    return suspect
