"""Finds a few conditions that tell an op's failing cases from its passing ones.

A set of cases is an integer with a bit for each. A beam search finds the trigger that takes in the most failures and
the fewest passes; the same search, with the two sides swapped, then describes the passes that are left inside it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from harness.expectations.entry import ABSENT, ANY_OPERAND, Condition, Where
from harness.expectations.ranges import parse_range

_DEPTH = 5
_BEAM = 5
_MOST_EXCEPTIONS = 8
_OTHER_KIND = 0.25  # what it costs to take in a failure of another kind, where a pass costs 1
_CAUSES = (
    "check",
    "dtype",
    "gradient",
    "variant",
    "empty",
    "mixed",
    "rank",
)  # preferred, where two axes do as well
_INCIDENTAL = ("example", "after", "size")  # and these are avoided


class Clause(NamedTuple):
    axis: str
    condition: Condition
    cases: int
    cost: float


class Cover(NamedTuple):
    cases: int
    where: Where
    exceptions: tuple[Where | str, ...] = ()
    ids: tuple[str, ...] = ()  # where no conditions tell them from the cases that were not run


class _Candidate(NamedTuple):
    clauses: tuple[Clause, ...]
    cases: int

    @property
    def cost(self) -> float:
        return sum(clause.cost for clause in self.clauses)

    @property
    def where(self) -> Where:
        first = sorted(
            self.clauses,
            key=lambda each: (each.axis not in ("variant", "check", "dtype"), each.axis),
        )
        return {clause.axis: clause.condition for clause in first}


def members(cases: int) -> Iterator[int]:
    return (i for i, bit in enumerate(bin(cases)[:1:-1]) if bit == "1")


class Table:
    """The cases of one op, by the label that each has on each axis."""

    def __init__(
        self, ids: Sequence[str], facts: Sequence[Mapping[str, str]], passes: int, unrun: int
    ) -> None:
        self.passes, self.unrun = passes, unrun
        self.ids, self.everything = ids, (1 << len(ids)) - 1
        self.columns: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for i, each in enumerate(facts):
            bit = 1 << i
            for axis, label in each.items():
                self.columns[axis][label] |= bit
        self.columns.pop("seed", None)
        self._add_any_operand()
        for axis, column in self.columns.items():
            if axis not in self._pooled and (absent := self.everything & ~sum(column.values())):
                column[ABSENT] |= absent

    def _add_any_operand(self) -> None:
        self._pooled = set()
        for word in ANY_OPERAND:
            columns = [column for axis, column in self.columns.items() if axis.endswith(f".{word}")]
            if len(columns) > 1 and word not in self.columns:
                self._pooled.add(word)
                for label, cases in (item for column in columns for item in column.items()):
                    self.columns[word][label] |= cases

    def cover(self, failures: int, others: int, by_luck: bool) -> Iterator[Cover]:
        """Covers that together hold every failure, and no case that passed or was not run.

        `others` fail in another way. With `by_luck`, whether a case shows the failure may depend
        on its values, so what merely trims the trigger becomes an exception.
        """
        left = failures
        while left:
            found = self._next_cover(left, failures, others, by_luck)
            yield found
            left &= ~found.cases

    def _next_cover(self, left: int, failures: int, others: int, by_luck: bool) -> Cover:
        found = None
        for caution in (1, 4, 16, len(self.ids)):
            trigger = self._search(left, self.passes | self.unrun, others, caution)
            if by_luck and caution == 1:
                trigger = self._loosened(trigger, failures)
            if trigger.cases & self.unrun:
                continue
            exceptions = list(self._exceptions(trigger.cases))
            cases = trigger.cases & ~_union(taken for _, taken in exceptions)
            found = Cover(cases, trigger.where, _joined([each for each, _ in exceptions]))
            if len(exceptions) <= _MOST_EXCEPTIONS or caution >= 16:
                break
        return found or Cover(left, {}, ids=tuple(self.ids[i] for i in members(left)))

    def _exceptions(self, inside: int) -> Iterator[tuple[Where | str, int]]:
        """Each takes out only cases that ran and passed."""
        passes, rest = inside & self.passes, inside & ~self.passes
        while passes:
            found = self._search(passes, rest, 0, caution=len(self.ids), beam=2)
            is_contrived = (found.cases & passes).bit_count() == 1 and len(found.clauses) > 2
            if found.cases & rest or is_contrived:
                first = next(members(passes))
                yield self.ids[first], 1 << first
                passes &= passes - 1
            else:
                yield found.where, found.cases
                passes &= ~found.cases

    def _search(
        self, wanted: int, unwanted: int, others: int, caution: int, beam: int = _BEAM
    ) -> _Candidate:
        def counts(cases: int) -> tuple[int, float]:
            wrong = (cases & unwanted).bit_count() + _OTHER_KIND / caution * (
                cases & others
            ).bit_count()
            return (cases & wanted).bit_count(), wrong

        def worth(each: _Candidate) -> float:
            right, wrong = counts(each.cases)
            return right - caution * wrong - each.cost * min(right / 12, 1)

        def promise(each: _Candidate) -> float:
            right, wrong = counts(each.cases)
            return right * math.log(right / (right + wrong) / prior) - each.cost * min(
                right / 12, 1
            )

        best = _Candidate((), self.everything)
        prior, front = wanted.bit_count() / sum(counts(best.cases)), [best]
        for _ in range(_DEPTH):
            longer = [
                _Candidate((*each.clauses, clause), each.cases & clause.cases)
                for each in front
                for clause in self._clauses(each, wanted, unwanted | others)
            ]
            best = max([best, *longer], key=worth)
            unfinished = {
                each.cases: each
                for each in sorted(longer, key=promise)
                if each.cases & (unwanted | others)
                and (each.cases & wanted).bit_count() > worth(best)
            }
            front = sorted(unfinished.values(), key=promise)[-beam:]
        return self._pruned(best, unwanted | others)

    def _clauses(self, start: _Candidate, wanted: int, unwanted: int) -> Iterator[Clause]:
        """For each axis, its labels are ordered by how surely they are wanted, and each head of that order is tried."""
        wanted, unwanted = wanted & start.cases, unwanted & start.cases
        used = {clause.axis for clause in start.clauses}
        for axis, column in self.columns.items():
            if axis in used:
                continue
            seen = {label: cases for label, cases in column.items() if cases & (wanted | unwanted)}
            if len(seen) < 2:
                continue
            purity = {
                label: (cases & wanted).bit_count() / (cases & (wanted | unwanted)).bit_count()
                for label, cases in seen.items()
            }
            for least in sorted({share for share in purity.values() if share}, reverse=True)[:8]:
                chosen = frozenset(label for label in seen if purity[label] >= least)
                if len(chosen) < len(seen):
                    yield self._clause(axis, chosen, frozenset(seen) - chosen)
            yield from self._thresholds(axis, purity)

    def _clause(self, axis: str, chosen: frozenset[str], rest: frozenset[str]) -> Clause:
        column = self.columns[axis]
        usual = max(column, key=lambda label: column[label].bit_count())
        # A label that no case has tried is left out, unless the rule holds for the usual one and nearly all the rest.
        if axis not in self._pooled and usual in chosen and len(rest) < len(chosen):
            cases = self.everything & ~_union(column[label] for label in rest)
            return Clause(axis, Condition(rest, negated=True), cases, _cost(axis, len(rest)))
        return Clause(
            axis,
            Condition(chosen),
            _union(column[label] for label in chosen),
            _cost(axis, len(chosen)),
        )

    def _thresholds(self, axis: str, purity: Mapping[str, float]) -> Iterator[Clause]:
        numbers = sorted(int(label) for label in purity if label.isdigit())
        if len(numbers) < 3 or not (axis in ("rank", "size") or axis[0].isupper()):
            return
        every = {
            int(label): cases for label, cases in self.columns[axis].items() if label.isdigit()
        }
        for below, above in pairwise(numbers):
            step = purity.get(str(above), 0) - purity.get(str(below), 0)
            if step > 0 or (step < 0 and below):
                text = f">={above}" if step > 0 else f"<={below}"
                cases = _union(
                    each for n, each in every.items() if (n >= above if step > 0 else n <= below)
                )
                yield Clause(
                    axis,
                    Condition(ranges=(parse_range(text),)),
                    cases,
                    _cost(axis, 0.5 if step > 0 else 0.8),
                )

    def _without(self, candidate: _Candidate, clause: Clause) -> _Candidate:
        rest, cases = (
            tuple(each for each in candidate.clauses if each is not clause),
            self.everything,
        )
        for each in rest:
            cases &= each.cases
        return _Candidate(rest, cases)

    def _pruned(self, candidate: _Candidate, unwanted: int) -> _Candidate:
        for clause in candidate.clauses:
            shorter = self._without(candidate, clause)
            candidate = (
                shorter if shorter.cases & unwanted == candidate.cases & unwanted else candidate
            )
        return candidate

    def _loosened(self, candidate: _Candidate, failures: int) -> _Candidate:
        for clause in reversed(candidate.clauses):
            shorter = self._without(candidate, clause)
            trims = clause.axis not in (
                "variant",
                "check",
                "gradient",
            ) and 2 * clause.cases.bit_count() > len(self.ids)
            mostly_fail = (shorter.cases & self.passes).bit_count() <= (
                shorter.cases & failures
            ).bit_count()
            if trims and mostly_fail and not shorter.cases & self.unrun:
                candidate = shorter
        return candidate


def _cost(axis: str, labels: float) -> float:
    """A list of lengths or shapes says less of the cause than a list of names does."""
    is_size = axis == "size" or axis[0].isupper()
    return (0.9 if axis in _CAUSES else 1.3 if axis in _INCIDENTAL else 1) + labels * (
        0.6 if is_size else 0.2
    )


def _union(sets: Iterator[int]) -> int:
    union = 0
    for each in sets:
        union |= each
    return union


def _joined(exceptions: Sequence[Where | str]) -> tuple[Where | str, ...]:
    """Those that only list labels of the same axis become one."""
    joined: dict[str | int, Where | str] = {}
    for i, each in enumerate(exceptions):
        axis, condition = (
            next(iter(each.items())) if not isinstance(each, str) and len(each) == 1 else ("", None)
        )
        if condition is None or condition.negated or condition.ranges:
            joined[i] = each
        else:
            earlier = joined.get(axis, each)
            assert not isinstance(earlier, str)
            joined[axis] = {axis: Condition(earlier[axis].labels | condition.labels)}
    return tuple(joined.values())
