"""Sorts one op's failures by the plainest case that each comes down to."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from harness import checks
from harness.model.case import Case
from harness.model.ids import EXIT_CHECK, CaseId, parse_id
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.wire import Cure
from harness.triage import history
from harness.triage.reduce import reduced
from harness.triage.symptom import Symptom, symptom_of
from harness.triage.traits import traits_of
from harness.triage.trials import Trials


@dataclass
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
    late: bool = False  # the budget ran out before it was tried


def suspects_in(
    trials: Trials, failures: list[Outcome], called: Callable[[Case], frozenset[str]]
) -> list[Suspect]:
    alike: dict[tuple[Symptom, bool], list[Outcome]] = defaultdict(list)
    for outcome in sorted(failures, key=_plainness):
        if symptom := symptom_of(outcome):
            alike[symptom, outcome.check == EXIT_CHECK].append(outcome)
    if any(history.is_unsteady(each) and each.check != EXIT_CHECK for each in failures):
        trials.mark_stateful(failures[0].op)
    found = []
    for (symptom, _), outcomes in alike.items():
        with trials.patience(symptom):
            found += [described(each, called) for each in _sorted_out(trials, symptom, outcomes)]
    return found


def _plainness(outcome: Outcome) -> tuple[int, ...]:
    case_id = parse_id(outcome.id)
    check = checks.named(case_id.check).position
    special = "example" in case_id.point or "error" in case_id.point or "after" in case_id.point
    steps = len(case_id.point.keys() - {"variant"})
    return special, steps, outcome.kind is Kind.IMPRECISE, check, outcome.size


def _sorted_out(trials: Trials, symptom: Symptom, outcomes: list[Outcome]) -> Iterator[Suspect]:
    unsteady = (
        outcomes if outcomes[0].check == EXIT_CHECK else history.unsteady_among(trials, outcomes)
    )
    if unsteady:
        first = next(filter(history.is_unsteady, unsteady), unsteady[0])
        others = [each for each in unsteady if each is not first]
        yield Suspect(
            parse_id(first.id), symptom, [first, *others], trials, {"history"}, unsteady=True
        )
    set_aside = {each.id for each in unsteady}
    found: list[Suspect] = []
    for outcome in (each for each in outcomes if each.id not in set_aside):
        case_id = parse_id(outcome.id)
        suspect = next((each for each in found if _explains(each, case_id)), None)
        if suspect is None:
            if "after" in case_id.point:
                trials.mark_stateful(case_id.op)
            seen = trials.outcome(case_id, again=True)
            own = trials if seen and symptom_of(seen) == symptom else trials.from_records()
            case_id = reduced(own, case_id, symptom)
            suspect = next((each for each in found if each.id == case_id), None)
            if suspect is None:
                found.append(suspect := Suspect(case_id, symptom, [], own, late=seen is None))
        suspect.failures.append(outcome)
    yield from found


def _explains(suspect: Suspect, case_id: CaseId) -> bool:
    """Whether a case has all that the suspect's case needs to fail, so that no experiment is called for."""
    if suspect.symptom.message or ("after" in suspect.id.point and "after" in case_id.point):
        return True
    spec, steps = suspect.trials.cases.spec(suspect.id), suspect.trials.cases.steps(suspect.id)
    if spec is None:
        return True
    if suspect.symptom.kind.is_fatal and steps and steps.items() <= case_id.point.items():
        return True
    return (
        suspect.id.point.get("variant") == case_id.point.get("variant")
        and steps.items() <= case_id.point.items()
        and suspect.id.dtype in (case_id.dtype, spec.dtypes[0])
        and suspect.id.check in (case_id.check, "forward", "backward")
    )


def described(suspect: Suspect, called: Callable[[Case], frozenset[str]]) -> Suspect:
    trials, case = suspect.trials, suspect.trials.cases.find(suspect.id)
    if case is None or suspect.unsteady:
        return suspect
    if trials.live:
        suspect.kernel, suspect.cure = trials.culprit(case, suspect.symptom)
    else:
        suspect.called = called(case)
    suspect.traits = traits_of(trials.cases, suspect.id, suspect.cure)
    return suspect
