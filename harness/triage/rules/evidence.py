"""The cases of one op that speak for or against a rule."""

from collections.abc import Collection, Iterable
from itertools import islice

from harness.model.ids import parse_id
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.triage.cases import Cases
from harness.triage.rules.calls import Call, call_of
from harness.triage.rules.facts import PLAIN_CHECKS, Scale
from harness.triage.rules.fitting import Fit, fit
from harness.triage.symptom import Symptom, symptom_of

_MOST_RECORDED_PASSES = 2000


class Evidence:
    def __init__(self, anchor: Call, symptoms: Collection[Symptom]) -> None:
        """The anchor is known to fail. The bug may show as any of the symptoms."""
        self.anchor = anchor
        self.failures = {anchor.case.id: anchor}
        self.passes: dict[str, Call] = {}
        # Where the anchor fails in forward. Backward makes calls of its own, with other operands.
        self.in_backward: list[Call] = []
        self.inconclusive: list[Call] = []
        self.other_crashes: list[Call] = []
        self.is_silent = any(each.kind.is_silent for each in symptoms)
        self._symptoms = symptoms

    def add_recorded(self, cases: Cases, outcomes: Iterable[Outcome]) -> None:
        """Every failure that stands by itself, and passes up to a limit."""
        telling = [each for each in outcomes if each.status.is_judged and _stands_alone(each)]
        asking_alike = (*PLAIN_CHECKS, self.anchor.id.check)
        passed = [each for each in telling if not each.kind and each.check in asking_alike]
        step = len(passed) // _MOST_RECORDED_PASSES + 1
        for outcome in [*(each for each in telling if each.kind), *islice(passed, 0, None, step)]:
            call = call_of(cases, parse_id(outcome.id))
            is_comparable = call and call.spec.call == self.anchor.spec.call
            if call and is_comparable and outcome.digest in ("", call.case.digest):
                self.add(call, outcome)

    def add(self, call: Call, outcome: Outcome) -> bool | None:
        """Whether the case fails from this bug. None if it ends in some other way."""
        symptom = symptom_of(outcome)
        if outcome.status is Status.PASS:
            if call.case.id not in self.failures:
                self.passes[call.case.id] = call
            return False
        # A kernel that is wrong in forward may be called in backward too, and the reverse.
        if symptom and (symptom in self._symptoms or (symptom.kind.is_silent and self.is_silent)):
            may_be_backward = symptom.in_gradient or not symptom.kind.is_silent
            if call.case.gradient and may_be_backward and not self.anchor.case.gradient:
                self.in_backward.append(call)
                return None
            self.failures.setdefault(call.case.id, call)
            return True
        if symptom and symptom.kind.is_fatal:
            self.other_crashes.append(call)
        if outcome.status is Status.INCONCLUSIVE:
            self.inconclusive.append(call)
        return None

    @property
    def telling_passes(self) -> list[Call]:
        """A wrong value cannot show in an empty tensor, and may not among zeros."""
        passes = list(self.passes.values())
        if not self.is_silent:
            return passes
        if not any(map(_is_empty, self.failures.values())):
            passes = [each for each in passes if not _is_empty(each)]
        if not has_unusual_values(self.anchor):
            passes = [each for each in passes if not has_unusual_values(each)]
        return passes

    def fit(self) -> Fit:
        failures = [each.facts for each in self.failures.values()]
        return fit(failures, [each.facts for each in self.telling_passes])

    def fit_of_other_crashes(self) -> Fit | None:
        """Where not to look, since each such case costs a new process and tells nothing."""
        if not self.other_crashes:
            return None
        survivors = [*self.failures.values(), *self.passes.values()]
        found = fit([each.facts for each in self.other_crashes], [each.facts for each in survivors])
        return found if found.conditions and found.is_whole else None


def has_unusual_values(call: Call) -> bool:
    values = (value for fact, value in call.facts.items() if fact.scale is Scale.VALUES)
    return any(recipe != "ordinary" for recipe in values)


def _is_empty(call: Call) -> bool:
    return any(each.numel == 0 for each in call.case.operands)


def _stands_alone(outcome: Outcome) -> bool:
    """Whether it is a valid call that owes nothing to earlier ones."""
    steps = parse_id(outcome.id).point
    return outcome.known.alone is not False and "error" not in steps and "after" not in steps
