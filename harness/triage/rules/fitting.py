"""Finds the simplest conditions that hold for the failures, and for few of the passes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from harness.triage.rules.conditions import Condition, Flag, OneOf, tightest
from harness.triage.rules.facts import FORM, FORWARD, MODE, PASS, PLAIN, SCOPES, Fact, Facts, Scale

_MOST_CONDITIONS = 7
_BEAM = 12  # partial rules that are kept at each step of the search
_MANY = 0.25  # passes for each failure, past which luck does not explain them
_TOLERATED = 0.1  # passes for each failure, within a rule that counts as whole

Mask = int  # a set of cases, with a bit for each


class Fit(NamedTuple):
    conditions: tuple[Condition, ...]
    covers_all: bool  # else some failures lie outside it, as those of a second bug would
    failures: int  # within it
    passes: int  # within it

    @property
    def is_whole(self) -> bool:
        """Whether nearly every case within it fails."""
        return self.passes <= max(_TOLERATED * self.failures, 1)

    def holds(self, facts: Facts) -> bool:
        return all(each.holds(facts) for each in self.conditions)


def fit(failures: Sequence[Facts], passes: Sequence[Facts]) -> Fit:
    """A rule for all the failures if there is one, and else for those like the first."""
    table = _Table(failures, passes)
    for_all = table.simplest(table.failures)
    if for_all.is_whole:
        return for_all
    may_be_luck = for_all.passes <= _MANY * for_all.failures
    if not may_be_luck:
        # Part of the trigger may be beyond any rule, and counts would only stand in for it.
        outline = table.simplest(table.failures, _is_plain)
        says_something = any(each.fact not in SCOPES for each in outline.conditions)
        if says_something and outline.passes <= 2 * outline.failures:
            return outline
    for_some = table.simplest(table.like_the_first())
    mistakes = for_some.passes + for_all.failures - for_some.failures
    if may_be_luck and for_all.passes < mistakes:
        # Such as where a wrong sum is too long for halves to show it. No second bug is needed.
        return for_all
    return for_some if for_some.is_whole else for_all


def _is_plain(condition: Condition) -> bool:
    return isinstance(condition, Flag | OneOf) and condition.can_be_shown


def rivals(
    condition: Condition, failures: Sequence[Facts], controls: Sequence[Facts]
) -> list[Condition]:
    """Conditions on other facts that explain the same passes as well, the cheapest first."""
    table = _Table(failures, controls)
    tolerated = _TOLERATED * len(controls)
    found = [
        each
        for each, admitted in table.tightest_for(table.failures)
        if each.fact is not condition.fact and admitted.bit_count() <= tolerated
    ]
    return sorted(found, key=lambda each: each.cost)


class _Partial(NamedTuple):
    score: float  # its cost, and a point for each pass that it leaves unexplained
    cost: float
    passes: Mask
    conditions: tuple[Condition, ...]


class _Table:
    def __init__(self, failures: Sequence[Facts], passes: Sequence[Facts]) -> None:
        self.failures: Mask = (1 << len(failures)) - 1
        self.passes: Mask = ((1 << len(passes)) - 1) << len(failures)
        self._first = failures[0]
        self._cases: dict[Fact, dict[Any, Mask]] = defaultdict(lambda: defaultdict(int))
        for position, facts in enumerate([*failures, *passes]):
            bit = 1 << position
            for fact, value in facts.items():
                if fact in self._first:
                    self._cases[fact][value] |= bit

    def simplest(self, failures: Mask, allows: Callable[[Condition], bool] = bool) -> Fit:
        candidates = self._candidates(failures, allows)
        best = _Partial(self.passes.bit_count(), 0.0, self.passes, ())
        beam = [best]
        for _ in range(_MOST_CONDITIONS):
            longer = sorted(_extended(beam, candidates, best.score), key=_score)
            beam = longer[:_BEAM]
            best = min([best, *beam], key=_score)
        conditions = (*best.conditions, *self._implied(best.conditions, failures))
        covered = self.failures
        for condition in conditions:
            covered &= self._mask(condition)
        covers_all = covered == self.failures
        return Fit(conditions, covers_all, covered.bit_count(), best.passes.bit_count())

    def like_the_first(self) -> Mask:
        """Narrows the cases around the first failure by what sheds passes best, as FOIL does."""
        splits = list(dict.fromkeys(self._splits()))
        cases = self.failures | self.passes
        for _ in range(_MOST_CONDITIONS):
            if not cases & self.passes:
                break
            gains = [self._gain(cases, cases & split) for split in splits]
            if max(gains, default=0) <= 0:
                break
            cases &= splits[gains.index(max(gains))]
        return cases & self.failures

    def _gain(self, before: Mask, after: Mask) -> float:
        def precision(cases: Mask) -> float:
            return math.log((cases & self.failures).bit_count() / cases.bit_count())

        return (after & self.failures).bit_count() * (precision(after) - precision(before))

    def _splits(self) -> Iterator[Mask]:
        """Sets of cases that hold the first failure."""
        for fact, cases in self._cases.items():
            own = self._first[fact]
            yield from map(self._mask, tightest(fact, [own], cases))
            if fact.scale in (Scale.COUNT, Scale.ORDER):
                orders = [sorted(cases), sorted(cases, reverse=True)]
            elif fact.scale in (Scale.CHOICE, Scale.VALUES):
                orders = [sorted(cases, key=lambda value: -self._failing_share(cases[value]))]
            else:
                continue
            for values in orders:
                split = 0
                for value in values:
                    split |= cases[value]
                    if split & 1:
                        yield split

    def _failing_share(self, cases: Mask) -> float:
        return (cases & self.failures).bit_count() / cases.bit_count()

    def tightest_for(self, failures: Mask) -> Iterator[tuple[Condition, Mask]]:
        """Conditions that hold for all these failures, each with the passes that it admits."""
        for fact, cases in self._cases.items():
            if failures & ~sum(cases.values()):  # a failure lacks the fact
                continue
            inside = dict.fromkeys(value for value, mask in cases.items() if mask & failures)
            if fact is MODE and PLAIN in inside:  # no case is made to show that a mode hides a bug
                continue
            for condition in tightest(fact, inside, cases):
                yield condition, self._mask(condition) & self.passes

    def _candidates(
        self, failures: Mask, allows: Callable[[Condition], bool]
    ) -> dict[Mask, Condition]:
        """The cheapest condition for each set of passes that one can admit."""
        cheapest: dict[Mask, Condition] = {}
        for condition, admitted in self.tightest_for(failures):
            is_cheaper = admitted not in cheapest or condition.cost < cheapest[admitted].cost
            if is_cheaper and allows(condition):
                cheapest[admitted] = condition
        return cheapest

    def _mask(self, condition: Condition) -> Mask:
        cases = self._cases[condition.fact]
        return sum(mask for value, mask in cases.items() if condition.admits(value))

    def _implied(self, conditions: tuple[Condition, ...], failures: Mask) -> Iterator[Condition]:
        """That only backward or `out=` fails is worth saying, even where the rest implies it."""
        for fact, usual in (PASS, FORWARD), (FORM, PLAIN):
            cases = self._cases[fact]
            inside = [value for value, mask in cases.items() if mask & failures]
            if usual not in inside and all(each.fact is not fact for each in conditions):
                yield OneOf(fact, frozenset(inside))


def _score(partial: _Partial) -> float:
    return round(partial.score, 6)


def _extended(
    beam: list[_Partial], candidates: dict[Mask, Condition], to_beat: float
) -> list[_Partial]:
    """Each with one more condition."""
    cheapest: dict[Mask, _Partial] = {}
    for partial in beam:
        for admitted, condition in candidates.items():
            passes = partial.passes & admitted
            if passes == partial.passes:
                continue
            cost = partial.cost + condition.cost
            if cost < to_beat and (passes not in cheapest or cost < cheapest[passes].cost - 1e-9):
                conditions = (*partial.conditions, condition)
                cheapest[passes] = _Partial(cost + passes.bit_count(), cost, passes, conditions)
    return list(cheapest.values())
