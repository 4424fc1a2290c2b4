"""Failures that need earlier calls."""

from collections.abc import Callable
from typing import NamedTuple

from harness.checks.backward import Backward
from harness.checks.sequence import Sequence
from harness.model.case import Case
from harness.model.ids import EXIT_CHECK, CaseId, parse_id, shape_label
from harness.model.outcome import Outcome
from harness.triage.cases import Cases
from harness.triage.shrink import lengths_of
from harness.triage.symptom import is_fatal, symptom_of
from harness.triage.trials import Trials

_ROUNDS = 4
_GUESSES = 3


class FailingCalls(NamedTuple):
    calls: list[Case]
    outcome: Outcome  # of the last call, or of the exit after it


def is_unsteady(outcome: Outcome) -> bool:
    """Whether the run saw it pass in a fresh child."""
    return outcome.evidence is not None and outcome.evidence.alone is False


def unsteady_among(trials: Trials, failures: list[Outcome]) -> list[Outcome]:
    """Of one op's failures with one symptom, those that do not fail by themselves.

    A run confirms only one failure of a kind in a cell. Rather than start a child for each of the
    others, this runs them all in one, sets aside those that pass, and repeats that with the rest.
    """
    found = {each.id for each in failures if is_unsteady(each)}
    if not found:
        return []
    if trials.runner is None or is_fatal(failures[0]):
        steady = any(each.evidence and each.evidence.alone for each in failures)
        return [each for each in failures if each.id in found or not steady]
    for _ in range(_ROUNDS):
        left = trials.cases.find_all(each.id for each in failures if each.id not in found)
        passed = {each.id for each in trials.replay(left) if not each.kind} if left else set()
        if not passed:
            break
        found |= passed
    return [each for each in failures if each.id in found]


def shortest_sequence(trials: Trials, failure: Outcome) -> FailingCalls | None:
    """The fewest of the cases that ran before a failure, then its own, that still fail."""
    earlier = trials.cases.find_all(failure.known.earlier)
    last = [] if failure.check == EXIT_CHECK else trials.cases.find_all([failure.id])
    best = None

    def fails_after(cases: list[Case]) -> bool:
        nonlocal best
        calls = [*cases, *last]
        outcome = _recurs(trials, calls, failure)
        if outcome:
            best = FailingCalls(calls, outcome)
        return outcome is not None

    # The usual cause is a cache that is keyed too loosely, so calls with the same shapes go first.
    alike = [case for case in earlier if last and case.signature == last[0].signature]
    guessed = any(fails_after([case]) for case in alike[:_GUESSES])
    if not guessed and fails_after(earlier):
        _drop_stretches(trials, earlier, fails_after)
    return best


def _drop_stretches(trials: Trials, calls: list[Case], fails: Callable[[list[Case]], bool]) -> None:
    """Tries the calls without each half, then without each quarter, and so on."""
    size = len(calls)
    while size > 1 and not trials.cut_short:
        size = (min(size, len(calls)) + 1) // 2
        for start in reversed(range(0, len(calls), size)):
            rest = calls[:start] + calls[start + size :]
            if rest and fails(rest):
                calls = rest


def with_small_sizes(trials: Trials, found: FailingCalls) -> FailingCalls:
    """One trial, with every length of every call at most 2."""
    small = [_small(trials.cases, case) for case in found.calls]
    if small == found.calls:
        return found
    outcome = _recurs(trials, small, found.outcome)
    return FailingCalls(small, outcome) if outcome else found


def _small(cases: Cases, case: Case) -> Case:
    case_id = parse_id(case.id)
    spec = cases.spec(case_id)
    sizes = {}
    if spec:
        for axis, shape in lengths_of(spec, case_id).items():
            sizes[axis] = shape_label(tuple(min(length, 2) for length in shape))
    return cases.find(cases.edited(case_id, sizes)) or case


def _recurs(trials: Trials, calls: list[Case], failure: Outcome) -> Outcome | None:
    at_exit = failure.check == EXIT_CHECK
    outcomes = trials.replay(calls, at_exit) if calls else []
    if not outcomes:
        return None
    last = outcomes[-1]
    same_moment = (last.check == EXIT_CHECK) == at_exit
    return last if same_moment and symptom_of(last) == symptom_of(failure) else None


def as_one_case(cases: Cases, calls: list[Case]) -> CaseId | None:
    """Two calls of one op that differ along one axis are a `sequence` case, which can be shrunk."""
    if len(calls) != 2 or calls[0].op != calls[1].op or any(case.earlier for case in calls):
        return None
    first, last = (parse_id(case.id) for case in calls)
    before = {**calls[1].defaults, **first.point, "dtype": first.dtype}
    after = {**calls[1].defaults, **last.point, "dtype": last.dtype}
    differing = [f"{axis}:{label}" for axis, label in before.items() if after.get(axis) != label]
    if len(differing) != 1:
        return None
    changes = {"check": Sequence.name, "after": differing[0]}
    if last.check == Backward.name:
        changes["gradient"] = last.point.get("gradient", "random")
    return cases.edited(last, changes)
