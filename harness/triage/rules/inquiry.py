"""Fits a rule, tries to refute it with new cases, and fits it again, until one survives."""

import contextlib
from collections.abc import Iterator
from functools import partial

from harness.model import dtypes
from harness.model.status import Reason
from harness.triage.rules.calls import Call, Calls, Edit
from harness.triage.rules.conditions import Condition, Range
from harness.triage.rules.evidence import Evidence, has_unusual_values
from harness.triage.rules.facts import FORM, PLAIN, SCOPES, Scale
from harness.triage.rules.fitting import Fit, rivals
from harness.triage.rules.probes import Probes, is_control
from harness.triage.rules.rule import Rule, rule_from
from harness.triage.shrink import least
from harness.triage.symptom import is_fatal
from harness.triage.trials import Trials

_ROUNDS = 24
_LOOSE_ROUNDS = 3  # of a rule that leaves failures out, or many passes in
_TOLERATED_PASSES = 3  # within a rule, in one round
_WITHIN = 50  # cases in each round
_ANYWHERE = 30
_RIVALS = 8  # for each condition
_AROUND_A_PASS = 8
_PASSES_EXPLORED = 4  # in each round
_OTHER_SEEDS = ("1", "2", "3")
_PATIENCE = 5  # surprises, before the rule is fitted again
# A crash or a hang costs a new process. Passes are cheap, and they are what "only" rests on.
_RESTARTS = 40
_RESTARTS_WITHIN = 6


class _Spent(Exception):
    """The time, the device or the restarts are gone."""


class Inquiry:
    def __init__(self, trials: Trials, evidence: Evidence, is_costly: bool) -> None:
        self.smallest = evidence.anchor
        self._trials = trials
        self._evidence = evidence
        self._is_costly = is_costly
        self._calls = Calls(trials.cases, evidence.anchor, has_unusual_values(evidence.anchor))
        self._answers: dict[str, bool | None] = {}
        self._avoided = evidence.fit_of_other_crashes()
        self._restarts = 0
        self._restarts_within = 0
        self._lucky = 0  # passes that other values turned into failures

    def carry_out(self) -> Rule:
        """With no device, the rule is only fitted."""
        survivor = None
        with contextlib.suppress(_Spent):
            if self._trials.runner:
                self._try_the_defaults()
                survivor = self._survivor()
                self._shrink_to_the_bounds(survivor or self._evidence.fit())
        return rule_from(self._evidence, survivor, self._lucky)

    def _survivor(self) -> Fit | None:
        """Beside a second bug a rule never comes to rest. It need then only imply failure."""
        loose_rounds = 0
        for _ in range(_ROUNDS):
            rule = self._evidence.fit()
            loose_rounds += not (rule.covers_all and rule.is_whole)
            if rule.covers_all or loose_rounds <= _LOOSE_ROUNDS:
                if self._survives(rule):
                    return rule
            elif self._implies_failure(rule):
                return rule
            if loose_rounds > 3 * _LOOSE_ROUNDS:
                break
        return None

    def _implies_failure(self, rule: Fit) -> bool:
        failures = self._bases(rule)
        passes = list(self._passes_within(Probes(self._calls, rule.conditions, failures), failures))
        return len(passes) <= _TOLERATED_PASSES

    def _try_the_defaults(self) -> None:
        """So that each step of the anchor is accounted for, even if the run has no passes."""
        anchor = self._evidence.anchor
        for axis in self._trials.cases.steps(anchor.id):
            plainer = self._calls.edited(anchor, {axis: None})
            if plainer and not (self._is_costly and axis in anchor.spec.sizes):
                self._fails(plainer)

    def _survives(self, rule: Fit) -> bool:
        """Whether a whole round of new cases leaves the rule as it is."""
        failures = self._bases(rule)
        probes = Probes(self._calls, rule.conditions, failures)
        if self._moves_a_bound(rule, probes, failures):
            return False
        patience = 1 if self._is_costly else _PATIENCE
        for surprises, _ in enumerate(self._surprises(rule, probes, failures), 1):
            if surprises % patience == 0:
                if not self._is_still(rule):
                    return False
                patience *= 2
        return self._is_still(rule)

    def _is_still(self, rule: Fit) -> bool:
        return set(self._evidence.fit().conditions) == set(rule.conditions)

    def _bases(self, rule: Fit) -> list[Call]:
        return [each for each in self._evidence.failures.values() if self._is_base(each, rule)]

    def _is_base(self, call: Call, rule: Fit) -> bool:
        """Whether new cases may start from this failure."""
        anchor = self._evidence.anchor
        if has_unusual_values(call) and not has_unusual_values(anchor):
            return False
        is_usual = call.case.autocast == anchor.case.autocast and call.case.check != "compile"
        is_fit = is_usual and call.cost <= self._calls.limit and rule.holds(call.facts)
        return call is anchor or is_fit

    def _surprises(self, rule: Fit, probes: Probes, failures: list[Call]) -> Iterator[Call]:
        """Passes within the rule, and failures outside it."""
        yield from self._passes_within(probes, failures)
        for condition in rule.conditions:
            yield from filter(self._fails, probes.near_misses(condition))
        if not rule.covers_all:  # nothing will be said to be needed
            return
        for condition in rule.conditions:
            yield from filter(self._fails, self._against_rivals(condition, rule, probes))
        if rule.conditions:
            outside = (each for each in probes.anywhere(_ANYWHERE) if not rule.holds(each.facts))
            yield from filter(self._fails, outside)

    def _against_rivals(self, condition: Condition, rule: Fit, probes: Probes) -> Iterator[Call]:
        """In the cases so far, `size(dim)` may just happen to go with `size(-1)`."""
        failures = [each.facts for each in self._evidence.failures.values()]
        passes = self._evidence.telling_passes
        controls = [each for each in passes if is_control(condition, rule.conditions, each.facts)]
        if not controls:
            return
        if condition.fact not in SCOPES and condition.fact.scale is not Scale.COUNT:
            own = [each for each in controls if each.case.id in self._answers]
            yield from probes.around_a_control(max(own or controls, key=_richness), condition)
        left = rivals(condition, failures, [each.facts for each in controls])
        for _ in range(_RIVALS):
            if not left:
                return
            rival = left.pop(0)
            for call in probes.telling_apart(condition, rival):
                yield call
                if call.case.id in self._evidence.passes:
                    left = [each for each in left if not each.holds(call.facts)]

    def _passes_within(self, probes: Probes, failures: list[Call]) -> Iterator[Call]:
        """One pass is little to go by, so its neighbours are tried too."""
        explored = 0
        for call in self._within(probes, failures):
            if not self._passes_by_right(call, failures):
                continue
            if explored < _PASSES_EXPLORED:
                explored += 1
                for neighbour in probes.around(call, _AROUND_A_PASS):
                    if self._passes_by_right(neighbour, failures) is False and self._is_costly:
                        break
            yield call

    def _within(self, probes: Probes, failures: list[Call]) -> Iterator[Call]:
        if self._is_costly:
            for call in probes.within(_WITHIN):
                if self._restarts_within >= _RESTARTS_WITHIN:
                    return
                before = self._restarts
                self._fails(call)
                self._restarts_within += self._restarts - before
                yield call
            return
        yield from probes.within(_WITHIN)
        yield from probes.along_each_axis(max(failures, key=_richness))

    def _passes_by_right(self, call: Call, failures: list[Call]) -> bool | None:
        """Whether it passes, and not by the luck of its values. A failure joins the others."""
        fails = self._fails(call)
        if fails and call not in failures:
            failures.append(call)
        if fails is not False:
            return None if fails is None else False
        for edit in self._second_looks(call) if self._evidence.is_silent else ():
            again = self._calls.edited(call, edit)
            if again and self._fails(again):
                self._lucky += self._evidence.passes.pop(call.case.id, None) is not None
                return False
            if again and again is not call:
                self._evidence.passes.pop(again.case.id, None)
        return True

    def _second_looks(self, call: Call) -> Iterator[Edit]:
        """Other values; then without what may hide an error, if the bug has shown in spite of it.

        Halves round a small error away, and along an expanded dimension errors may cancel.
        """
        yield from ({"seed": seed} for seed in _OTHER_SEEDS)
        failures = self._evidence.failures.values()
        halves = _halves_in(call)
        if halves and halves in map(_halves_in, failures):
            mixed = (f"{each.name}.dtype" for each in call.case.operands if each.dtype in halves)
            yield {"dtype": "float32", **dict.fromkeys(mixed)}
        expanded = _expanded_in(call)
        if expanded and set(expanded) <= {name for each in failures for name in _expanded_in(each)}:
            yield {f"{name}.layout": None for name in expanded}

    def _moves_a_bound(self, rule: Fit, probes: Probes, failures: list[Call]) -> bool:
        """Searches between each threshold and the nearest pass beyond it."""
        known = len(self._evidence.failures)
        for condition in rule.conditions:
            if isinstance(condition, Range) and condition.fact.scale is Scale.COUNT:
                self._search_beyond(condition, rule, probes, failures)
                if len(self._evidence.failures) > known and not self._is_still(rule):
                    return True
        return False

    def _search_beyond(
        self, condition: Range, rule: Fit, probes: Probes, failures: list[Call]
    ) -> None:
        fact = condition.fact
        passed = [
            each.facts[fact]
            for each in self._evidence.telling_passes
            if fact in each.facts and is_control(condition, rule.conditions, each.facts)
        ]
        start = min(failures, key=lambda each: each.cost)
        fails_at = partial(self._fails_at, probes, start, condition)
        if condition.low is not None:
            below = max((each for each in passed if each < condition.low), default=0)
            least(fails_at, below, condition.low)
        if condition.high is not None:
            above = min((each for each in passed if each > condition.high), default=0)
            least(lambda value: not fails_at(value), condition.high, above)

    def _fails_at(self, probes: Probes, start: Call, condition: Range, value: int) -> bool:
        """At the nearest value, up to this one, that the fact's other conditions admit."""
        admitted = (each for each in range(value, 0, -1) if probes.siblings_admit(condition, each))
        nearest = next(admitted, 0)
        if condition.admits(nearest):
            return True
        call = probes.with_count(start, condition, nearest) if nearest else None
        return bool(call and self._fails(call))

    def _shrink_to_the_bounds(self, rule: Fit) -> None:
        """Shrinking stops where one less passes, which a remainder puts far above the threshold."""
        for condition in rule.conditions:
            if not isinstance(condition, Range) or condition.fact.scale is not Scale.COUNT:
                continue
            if condition.low and self.smallest.facts[condition.fact] > condition.low:
                call = self._calls.aimed(self.smallest, condition.fact, condition.low, plainly=True)
                is_smaller = call and call.cost < self.smallest.cost and rule.holds(call.facts)
                if call and is_smaller and self._fails(call):
                    self.smallest = call

    def _fails(self, call: Call) -> bool | None:
        case_id = call.case.id
        if case_id in self._evidence.failures:
            return True
        if case_id not in self._answers:
            is_avoided = self._avoided and self._avoided.holds(call.facts)
            self._answers[case_id] = None if is_avoided else self._run(call)
        return self._answers[case_id]

    def _run(self, call: Call) -> bool | None:
        if self._restarts >= _RESTARTS:
            raise _Spent
        outcome = self._trials.outcome(call.id)
        if outcome is None:
            raise _Spent
        self._restarts += is_fatal(outcome) or outcome.reason is Reason.CPU_DIED
        fails = self._evidence.add(call, outcome)
        if fails is None and is_fatal(outcome):
            self._avoided = self._evidence.fit_of_other_crashes()
        return fails


def _halves_in(call: Call) -> set[str]:
    return {each.dtype for each in call.case.operands} & set(dtypes.HALVES)


def _expanded_in(call: Call) -> list[str]:
    return [each.name for each in call.case.operands if 0 in each.layout.strides]


def _richness(call: Call) -> tuple[int, ...]:
    """Most labels exist for a plain case with many operands, and three dimensions above 1."""
    operands = call.case.operands
    long = sum(length > 1 for length in operands[0].shape) if operands else 0
    tensors = sum(each.kind.on_device and not each.same_as and each.numel > 1 for each in operands)
    is_plain = call.facts[FORM] == PLAIN
    return is_plain, tensors, min(long, 3), -len(call.id.point), -call.cost
