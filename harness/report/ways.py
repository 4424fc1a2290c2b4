"""The ways in which an op fails, in words, and which of them a dtype has never tried.

Most cases run in only a few of an op's dtypes. So a dtype whose cases all pass may well share a bug
that only another has met.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from harness import checks
from harness.checks.forward import Forward
from harness.model import dtypes
from harness.model.case import NONFINITE_RECIPES
from harness.model.ids import EXIT_CHECK, trusted_id
from harness.model.kinds import Kind
from harness.model.layout import CONJUGATED
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.report.square import Square
from harness.report.support import check_at_fault

_EXAMPLE = "example"  # the axis
_MOST_CONDITIONS = 3  # for a square
_MOST_LABELS = 5  # in a clause
_MOST_CLAUSES = 3  # in a condition
_MOST_UNTRIED = 50  # that are sought for a square
_VALUES_OF_FLOATS = {*NONFINITE_RECIPES, "huge", "tiny", "subnormal"}
_CLAUSES = {
    "layout": "`{name}` has the layout {labels}",
    "offset": "`{name}` has a storage offset of {labels}",
    "values": "`{name}` holds {labels} values",
    "dtype": "`{name}` is {labels}",
    "shape": "`{name}` has the shape {labels}",
}

Steps = frozenset[tuple[str, str]]  # (axis, label), where a case differs from the default one


class Way(NamedTuple):
    """A failing case, without its dtype."""

    check: str
    steps: Steps
    kind: Kind | None  # None: a refusal

    @classmethod
    def of(cls, outcome: Outcome) -> "Way":
        case_id = trusted_id(outcome.id)
        steps = frozenset(step for step in case_id.point.items() if step[0] != "seed")
        return cls(check_at_fault(outcome), steps, outcome.kind)

    def is_part_of(self, other: "Way") -> bool:
        """Whether the other call does all that this one does. Every check calls the op forward."""
        return self.steps <= other.steps and self.check in (other.check, Forward.name)

    def explains(self, other: "Way") -> bool:
        return self.is_part_of(other) and _family(self) is _family(other)

    def can_occur_in(self, dtype: str) -> bool:
        values, layouts = self._labels_of(".values"), self._labels_of(".layout")
        if not layouts.isdisjoint(CONJUGATED):
            return dtypes.is_complex(dtype)
        if "limits" in values:
            return dtypes.is_integer(dtype)
        if values & _VALUES_OF_FLOATS or checks.named(self.check).derivatives:
            return dtypes.has_gradient(dtype)
        return True

    def _labels_of(self, suffix: str) -> set[str]:
        return {label for axis, label in self.steps if axis.endswith(suffix)}


class Support(NamedTuple):
    level: str
    fails: str  # in words: its own failures, or if `unproven` those that it never tried


def support_by_dtype(squares: Mapping[str, Square]) -> dict[str, Support]:
    """For the squares of one op on one platform."""
    own = {dtype: list(map(Way.of, square.faults)) for dtype, square in squares.items()}
    causes = _gravest_first(_simplest(way for ways in own.values() for way in ways))
    found = {}
    for dtype, square in squares.items():
        level = square.support
        ways = [cause for cause in causes if any(map(cause.explains, own[dtype]))]
        if level == "works" and (ways := _untried(causes, dtype, square)):
            level = "unproven"
        found[dtype] = Support(level, _in_words(ways))
    return found


def _simplest(ways: Iterable[Way]) -> list[Way]:
    """Without those that a simpler one explains, even if that was met in another dtype."""
    kept: list[Way] = []
    for way in sorted(ways, key=lambda each: (len(each.steps), each.check != Forward.name)):
        if not any(each.explains(way) for each in kept):
            kept.append(way)
    return kept


def _family(way: Way) -> object:
    return way.kind and way.kind.family


def _untried(ways: list[Way], dtype: str, square: Square) -> list[Way]:
    possible = [way for way in ways if way.can_occur_in(dtype)]
    if not possible:
        return []
    passes = (each for each in square.shown.values() if each.status is Status.PASS)
    tried = [Way.of(each) for each in passes if not checks.named(each.check).is_invalid]
    untried = (way for way in possible if not any(map(way.is_part_of, tried)))
    return list(islice(untried, _MOST_UNTRIED))


def _gravest_first(ways: Iterable[Way]) -> list[Way]:
    """An example's name says least, so it comes after the others of its kind."""

    def order(way: Way) -> tuple[int, bool, int]:
        gravity = way.kind.gravity if way.kind else len(Kind)
        return gravity, _EXAMPLE in dict(way.steps), len(way.steps)

    return sorted(ways, key=order)


def _in_words(ways: Sequence[Way]) -> str:
    """Such as: crashes in place; is imprecise when `dim` is 0, or when `input` is int8."""
    groups = _alike_but_for_a_label(ways)
    conditions: dict[str, list[str]] = defaultdict(list)
    for group in groups[:_MOST_CONDITIONS]:
        conditions[_deed(group[0])].append(_condition(group))
    clauses = [
        f"{deed} {', or '.join(dict.fromkeys(found))}".strip() for deed, found in conditions.items()
    ]
    if len(groups) > _MOST_CONDITIONS:
        clauses.append("fails in other ways too")
    return "; ".join(clauses)


def _alike_but_for_a_label(ways: Sequence[Way]) -> list[list[Way]]:
    groups: dict[tuple[object, ...], list[Way]] = defaultdict(list)
    for way in ways:
        axes = frozenset(axis for axis, _ in way.steps)
        # Labels of two axes cannot be listed apart without claiming pairs that never failed.
        groups[way.kind, way.check, axes if len(axes) == 1 else way.steps].append(way)
    return list(groups.values())


def _deed(way: Way) -> str:
    deed = way.kind.deed if way.kind else "is refused"
    moment = "at exit" if way.check == EXIT_CHECK else checks.named(way.check).words
    return f"{deed} {moment}".strip()


def _condition(ways: list[Way]) -> str:
    labels: dict[str, list[str]] = defaultdict(list)
    for way in ways:
        for axis, label in sorted(way.steps):
            labels[axis].append(label)
    if _EXAMPLE in labels:
        return f"in the spec's example {_listed(labels[_EXAMPLE])}"
    if len(labels) > _MOST_CLAUSES:
        return f"in a case that varies {len(labels)} things at once"
    clauses = [_clause(axis, _listed(found)) for axis, found in labels.items()]
    return f"when {' and '.join(clauses)}" if clauses else ""


def _clause(axis: str, labels: str) -> str:
    name, _, aspect = axis.rpartition(".")
    if name and aspect in _CLAUSES:
        return _CLAUSES[aspect].format(name=name, labels=labels)
    return f"`{axis.removesuffix('.argument')}` is {labels}"


def _listed(labels: list[str]) -> str:
    labels = list(dict.fromkeys(labels))
    if len(labels) > _MOST_LABELS:
        shown = labels[: _MOST_LABELS - 1]
        labels = [*shown, f"{len(labels) - len(shown)} more"]
    *others, last = labels
    return f"{', '.join(others)} or {last}" if others else last
