"""Failures that need earlier calls."""

from harness.model.case import Case
from harness.model.ids import EXIT_CHECK, CaseId, parse_id, shape_label
from harness.model.outcome import Outcome
from harness.triage.cases import Cases
from harness.triage.shrink import lengths_of
from harness.triage.symptom import is_fatal, symptom_of
from harness.triage.trials import Trials

_ROUNDS = 4
_GUESSES = 3


def is_unsteady(outcome: Outcome) -> bool:
    """Whether the run saw it pass in a fresh child."""
    return outcome.evidence is not None and outcome.evidence.alone is False


def unsteady_among(trials: Trials, failures: list[Outcome]) -> list[Outcome]:
    """Of one op's failures with one symptom, those that do not fail by themselves.

    A run confirms only one failure of a kind in a cell. Rather than start a child for each of the others, this
    runs them all in one, sets aside those that pass, and repeats that with the rest.
    """
    found = {each.id for each in failures if is_unsteady(each)}
    if not found:
        return []
    if not trials.live or is_fatal(failures[0]):
        steady = any(each.evidence and each.evidence.alone for each in failures)
        return [each for each in failures if each.id in found or not steady]
    for _ in range(_ROUNDS):
        left = [
            case
            for each in failures
            if each.id not in found and (case := trials.cases.find(each.id))
        ]
        passed = {each.id for each in trials.replay(left) if not each.kind} if left else set()
        if not passed:
            break
        found |= passed
    return [each for each in failures if each.id in found]


def shortest_sequence(trials: Trials, failure: Outcome) -> tuple[list[Case], Outcome] | None:
    """The fewest of the cases that ran before a failure, then its own, that still fail; and how they do."""
    at_exit = failure.check == EXIT_CHECK
    earlier = [
        case
        for each in (failure.evidence.earlier if failure.evidence else ())
        if (case := trials.cases.find(each))
    ]
    last = [] if at_exit else [case for case in [trials.cases.find(failure.id)] if case]
    best: list[tuple[list[Case], Outcome]] = []

    def fails(cases: list[Case]) -> bool:
        outcome = _recurs(trials, [*cases, *last], failure)
        best.extend([([*cases, *last], outcome)] if outcome else [])
        return outcome is not None

    # A cache that is keyed too loosely is the usual cause, so calls with the same shapes are tried first.
    alike = [case for case in earlier if last and case.signature == last[0].signature]
    if not any(fails([case]) for case in alike[:_GUESSES]) and fails(earlier):
        size = len(earlier)
        while size > 1 and trials.live:
            size = (min(size, len(earlier)) + 1) // 2
            for start in range(0, len(earlier), size)[::-1]:
                rest = earlier[:start] + earlier[start + size :]
                earlier = rest if rest and fails(rest) else earlier
    return best[-1] if best else None


def with_small_sizes(
    trials: Trials, calls: list[Case], failure: Outcome
) -> tuple[list[Case], Outcome]:
    """One trial, with every length of every call at most 2."""
    small = []
    for case in calls:
        case_id = parse_id(case.id)
        spec = trials.cases.spec(case_id)
        lengths = lengths_of(spec, case_id).items() if spec else ()
        sizes = {
            name: shape_label(tuple(min(length, 2) for length in shape)) for name, shape in lengths
        }
        small.append(trials.cases.find(trials.cases.edited(case_id, sizes)) or case)
    outcome = _recurs(trials, small, failure) if small != calls else None
    return (small, outcome) if outcome else (calls, failure)


def _recurs(trials: Trials, calls: list[Case], failure: Outcome) -> Outcome | None:
    at_exit = failure.check == EXIT_CHECK
    for last in trials.replay(calls, at_exit)[-1:] if calls else ():
        if (last.check == EXIT_CHECK) == at_exit and symptom_of(last) == symptom_of(failure):
            return last
    return None


def as_one_case(cases: Cases, calls: list[Case]) -> CaseId | None:
    """Two calls of one op that differ along one axis are a case of the sequence check, which can be shrunk."""
    if len(calls) != 2 or calls[0].op != calls[1].op or any(case.earlier for case in calls):
        return None
    first, last = (parse_id(case.id) for case in calls)
    labels = [{**calls[1].defaults, **each.point, "dtype": each.dtype} for each in (first, last)]
    differing = [(axis, label) for axis, label in labels[0].items() if labels[1].get(axis) != label]
    if len(differing) != 1:
        return None
    gradient = (
        {"gradient": last.point.get("gradient", "random")} if last.check == "backward" else {}
    )
    return cases.edited(last, {"check": "sequence", "after": ":".join(differing[0])} | gradient)
