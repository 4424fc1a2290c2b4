"""Recognises the likely repeats of a crash or a hang in a cell, each of which costs a new child."""

from collections import defaultdict
from typing import NamedTuple

from harness.model import layout, messages
from harness.model.case import Case, Operand
from harness.model.ids import trusted_id
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, untried

_SEEN_ENOUGH = {Kind.CRASH: 3, Kind.HANG: 1}
_LARGE = 1024  # elements

Features = frozenset[tuple[str, object]]


class Fatality(NamedTuple):
    """A case that crashed or hung."""

    kind: Kind
    id: str


class _Profile(NamedTuple):
    features: Features  # its labels, and what a kernel sees of them
    ground: Features  # the few that may each lead to another kernel, and so must each be tried


def _profile(case: Case) -> _Profile:
    operands, point = case.operands, trusted_id(case.id).point
    seen_by_a_kernel: dict[str, object] = {
        "check": case.check,
        "variant": point.get("variant"),
        "has a gradient": case.gradient is not None,
        "is mixed": len({each.dtype for each in operands}) > 1,
        "is empty": any(each.numel == 0 for each in operands),
        "is large": any(each.numel > _LARGE for each in operands),
        "is strided": any(map(_is_strided, operands)),
        "is offset": any(each.layout.offset for each in operands),
        "is not finite": not all(each.values.are_finite for each in operands),
    }
    varied = [("varies", axis) for axis in point]
    features = frozenset([*untried(case).facts().items(), *seen_by_a_kernel.items()])
    return _Profile(features, frozenset([*seen_by_a_kernel.items(), *varied]))


def features_of(case: Case) -> Features:
    return _profile(case).features


def _is_strided(operand: Operand) -> bool:
    return operand.layout.strides != layout.dense(operand.shape)


class Repeats:
    """A fault that has been seen often enough has a pattern: what all its cases share, and no
    case that ran to the end has. A case with that pattern is suspect. It is skipped, unless it
    breaks new ground: a check, an axis, a class of size or layout that no tried case has."""

    def __init__(self) -> None:
        self._unprofiled: list[Case] = []  # survivors; most cells never need their profiles
        self._survivors: list[Features] = []
        self._tried: set[tuple[str, object]] = set()
        self._victims: dict[tuple[Kind, str], list[tuple[str, Features]]] = defaultdict(list)
        self._patterns: dict[Fatality, Features] | None = {}  # None: to be worked out again

    def note(self, case: Case, outcome: Outcome) -> None:
        if outcome.kind in _SEEN_ENOUGH and outcome.known.alone is not False:
            profile = _profile(case)
            self._tried |= profile.ground
            fault = outcome.kind, messages.signature(outcome.known.said)
            self._victims[fault].append((case.id, profile.features))
        elif outcome.status.is_judged and outcome.kind not in _SEEN_ENOUGH:
            self._unprofiled.append(case)
        if self._victims:
            self._patterns = None

    def note_stall(self, case: Case, like: Fatality) -> None:
        """A suspect of a hang was given up on."""
        profile = _profile(case)
        self._tried |= profile.ground
        for victims in self._victims.values():
            if victims[0][0] == like.id:
                victims.append((case.id, profile.features))
        self._patterns = None

    def suspect(self, case: Case) -> Fatality | None:
        """The fault that this case would probably repeat."""
        patterns = self.patterns()
        if not patterns:
            return None
        features = features_of(case)
        return next((fatality for fatality, each in patterns.items() if each <= features), None)

    def patterns(self) -> dict[Fatality, Features]:
        if self._patterns is None:
            self._patterns = self._learn()
        return self._patterns

    @property
    def has_victims(self) -> bool:
        return bool(self._victims)

    def breaks_new_ground(self, case: Case) -> bool:
        return not _profile(case).ground <= self._tried

    def _learn(self) -> dict[Fatality, Features]:
        for profile in map(_profile, self._unprofiled):
            self._survivors.append(profile.features)
            self._tried |= profile.ground
        self._unprofiled.clear()
        patterns = {}
        for (kind, _), victims in self._victims.items():
            if len(victims) >= _SEEN_ENOUGH[kind]:
                shared = frozenset.intersection(*(features for _, features in victims))
                if (pattern := self._telling(shared)) is not None:
                    patterns[Fatality(kind, victims[0][0])] = pattern
        return patterns

    def _telling(self, shared: Features) -> Features | None:
        """All that alone tell the victims from the survivors; or else a few that do together."""
        if any(shared <= each for each in self._survivors):
            return None
        if alone := shared.difference(*self._survivors):
            return alone
        chosen, left = set(), self._survivors
        while left:
            rarest = min(shared, key=lambda one: (sum(one in each for each in left), str(one)))
            chosen.add(rarest)
            left = [each for each in left if rarest in each]
        return frozenset(chosen)
