"""Finds a few conditions that tell an op's failing cases from its passing ones.

A beam search finds the trigger that takes in the most failures and the fewest passes. The same
search, with the two sides swapped, then describes the passes that are left inside it.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from harness.expectations.clauses import AxisClause, CaseTable, members, union
from harness.expectations.entry import Condition, Where

_DEPTH = 5
_BEAM = 5
_MOST_EXCEPTIONS = 8
_HIGH_CAUTION = 16  # from here on, a trigger is taken however many exceptions it needs
_OTHER_KIND = 0.25  # what it costs to take in a failure of another kind, where a pass costs 1
_FULL_COST_FROM = 12  # wanted cases; the clauses of a candidate with fewer cost less
_WRITTEN_FIRST = ("variant", "check", "dtype")
_NEVER_LOOSENED = ("variant", "check", "gradient")


class Cover(NamedTuple):
    cases: int
    where: Where
    exceptions: tuple[Where | str, ...] = ()
    ids: tuple[str, ...] = ()  # where no conditions tell them from the cases that were not run


class _Exclusion(NamedTuple):
    written: Where | str  # conditions, or an id
    cases: int


class _Candidate(NamedTuple):
    clauses: tuple[AxisClause, ...]
    cases: int

    @property
    def cost(self) -> float:
        return sum(clause.cost for clause in self.clauses)

    @property
    def where(self) -> Where:
        conditions = {clause.axis: clause.condition for clause in self.clauses}
        axes = sorted(conditions, key=lambda axis: (axis not in _WRITTEN_FIRST, axis))
        return {axis: conditions[axis] for axis in axes}

    def without(self, clause: AxisClause, table: CaseTable) -> "_Candidate":
        rest = tuple(each for each in self.clauses if each is not clause)
        cases = table.everything
        for each in rest:
            cases &= each.cases
        return _Candidate(rest, cases)


@dataclass
class _BeamSearch:
    table: CaseTable
    wanted: int
    unwanted: int
    others: int  # they fail in another way, and are only mildly unwanted
    caution: int  # how many wanted cases it takes to make up for an unwanted one
    beam: int = _BEAM

    def best(self) -> _Candidate:
        best = _Candidate((), self.table.everything)
        front = [best]
        for _ in range(_DEPTH):
            longer = [each for start in front for each in self._longer(start)]
            best = max([best, *longer], key=self._worth)
            front = self._most_promising(longer, to_beat=self._worth(best))
        return self._pruned(best)

    @cached_property
    def _avoided(self) -> int:
        return self.unwanted | self.others

    @cached_property
    def _prior(self) -> float:
        everything = self.table.everything
        return self._right(everything) / (self._right(everything) + self._wrong(everything))

    def _longer(self, start: _Candidate) -> Iterator[_Candidate]:
        wanted = self.wanted & start.cases
        avoided = self._avoided & start.cases
        used = {clause.axis for clause in start.clauses}
        for axis in self.table.axes:
            if axis not in used:
                for clause in self.table.clauses(axis, wanted, avoided):
                    yield _Candidate((*start.clauses, clause), start.cases & clause.cases)

    def _most_promising(self, candidates: list[_Candidate], to_beat: float) -> list[_Candidate]:
        """Of those that another clause could still make the best; one for each set of cases."""
        unfinished = {}
        for each in sorted(candidates, key=self._promise):
            if each.cases & self._avoided and self._right(each.cases) > to_beat:
                unfinished[each.cases] = each
        return sorted(unfinished.values(), key=self._promise)[-self.beam :]

    def _pruned(self, candidate: _Candidate) -> _Candidate:
        for clause in candidate.clauses:
            shorter = candidate.without(clause, self.table)
            if shorter.cases & self._avoided == candidate.cases & self._avoided:
                candidate = shorter
        return candidate

    def _right(self, cases: int) -> int:
        return (cases & self.wanted).bit_count()

    def _wrong(self, cases: int) -> float:
        of_other_kinds = _OTHER_KIND / self.caution * (cases & self.others).bit_count()
        return (cases & self.unwanted).bit_count() + of_other_kinds

    def _worth(self, candidate: _Candidate) -> float:
        """As it stands."""
        right = self._right(candidate.cases)
        return right - self.caution * self._wrong(candidate.cases) - _charge(candidate, right)

    def _promise(self, candidate: _Candidate) -> float:
        """As a start for more clauses: its information gain."""
        right = self._right(candidate.cases)
        precision = right / (right + self._wrong(candidate.cases))
        return right * math.log(precision / self._prior) - _charge(candidate, right)


def _charge(candidate: _Candidate, right: int) -> float:
    return candidate.cost * min(right / _FULL_COST_FROM, 1)


def covers(table: CaseTable, failures: int, others: int, by_luck: bool) -> Iterator[Cover]:
    """Covers that together hold every failure, and no case that passed or was not run.

    `others` fail in another way. With `by_luck`, whether a case shows the failure may depend on
    its values, so what merely trims the trigger becomes an exception.
    """
    left = failures
    while left:
        found = _next_cover(table, left, failures, others, by_luck)
        yield found
        left &= ~found.cases


def _next_cover(table: CaseTable, left: int, failures: int, others: int, by_luck: bool) -> Cover:
    found = None
    for caution in (1, 4, _HIGH_CAUTION, len(table.ids)):
        trigger = _BeamSearch(table, left, table.passes | table.unrun, others, caution).best()
        if by_luck and caution == 1:
            trigger = _loosened(table, trigger, failures)
        if trigger.cases & table.unrun:
            continue
        exclusions = list(_exclusions(table, trigger.cases))
        cases = trigger.cases & ~union(each.cases for each in exclusions)
        found = Cover(cases, trigger.where, _joined(each.written for each in exclusions))
        if len(exclusions) <= _MOST_EXCEPTIONS or caution >= _HIGH_CAUTION:
            break
    return found or Cover(left, {}, ids=tuple(table.ids[i] for i in members(left)))


def _loosened(table: CaseTable, candidate: _Candidate, failures: int) -> _Candidate:
    for clause in reversed(candidate.clauses):
        shorter = candidate.without(clause, table)
        holds_for_most = 2 * clause.cases.bit_count() > len(table.ids)
        only_trims = holds_for_most and clause.axis not in _NEVER_LOOSENED
        passing = (shorter.cases & table.passes).bit_count()
        failing = (shorter.cases & failures).bit_count()
        if only_trims and passing <= failing and not shorter.cases & table.unrun:
            candidate = shorter
    return candidate


def _exclusions(table: CaseTable, inside: int) -> Iterator[_Exclusion]:
    """Each takes out only cases that ran and passed."""
    passes = inside & table.passes
    rest = inside & ~table.passes
    while passes:
        found = _BeamSearch(table, passes, rest, others=0, caution=len(table.ids), beam=2).best()
        is_contrived = (found.cases & passes).bit_count() == 1 and len(found.clauses) > 2
        if found.cases & rest or is_contrived:
            first = next(members(passes))
            exclusion = _Exclusion(table.ids[first], 1 << first)
        else:
            exclusion = _Exclusion(found.where, found.cases)
        yield exclusion
        passes &= ~exclusion.cases


def _joined(exceptions: Iterable[Where | str]) -> tuple[Where | str, ...]:
    """Those that only list labels of the same axis become one, in the place of the first."""
    joined: dict[str | int, Where | str] = {}
    labels: dict[str, frozenset[str]] = {}
    for position, each in enumerate(exceptions):
        if isinstance(each, str) or not _only_lists_labels(each):
            joined[position] = each
            continue
        [(axis, condition)] = each.items()
        labels[axis] = labels.get(axis, frozenset()) | condition.labels
        joined[axis] = {axis: Condition(labels[axis])}
    return tuple(joined.values())


def _only_lists_labels(where: Where) -> bool:
    return len(where) == 1 and not any(each.negated or each.ranges for each in where.values())
