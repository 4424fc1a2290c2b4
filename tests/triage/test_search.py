"""The quality of the search, against a device that is a rule over cases, and so needs no child."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import failure as failure_of
from harness.model.wire import Culprit
from harness.spec.catalog import load_catalog
from harness.triage import history
from harness.triage.cases import Cases
from harness.triage.grouping import causes_of
from harness.triage.search import Search
from harness.triage.shrink import least
from harness.triage.suspects import by_torch, provisional_suspects, suspects_in
from harness.triage.symptom import symptom_of
from harness.triage.trials import Trials
from tests.conftest import SAMPLE_SPECS
from tests.triage.conftest import MAC, outcome_under, recorded

CASES = Cases(load_catalog([SAMPLE_SPECS]), None)


class RuledDevice:
    timeout = 60

    def __init__(self, bugs):
        self.bugs, self.served, self.crashes = bugs, [], 0

    def run(self, case):
        outcome = outcome_under(self.bugs, case)
        self.served.append(case.id)
        self.crashes += outcome.kind is Kind.CRASH
        return outcome

    def discard_child(self):
        self.served = []

    def ask(self, request):
        return Culprit(f"aten::{request.case.op}")


class TiringDevice(RuledDevice):
    """Its child aborts in each fifth call."""

    def run(self, case):
        if len(self.served) < 4:
            return super().run(case)
        self.discard_child()
        return failure_of(Kind.CRASH, "SIGABRT", Evidence(message="exhausted")).stamped(case)


def triaged(bugs, op, device_type=RuledDevice):
    """For each cause, its smallest case and its finding; and the device."""
    _, outcomes = recorded(bugs, SAMPLE_SPECS, ops=[op])
    device = device_type(bugs)
    trials = Trials(CASES, {each.id: each for each in outcomes}, device)
    failures = [each for each in outcomes if each.kind]
    found = []
    for cause in causes_of(suspects_in(trials, failures, lambda _: frozenset())):
        finding, [smallest] = Search(cause, cause.lead, MAC, outcomes, "").carry_out()
        found.append((CASES.named(smallest), finding))
    return found, device


def wrong(strikes):
    return strikes, Kind.WRONG_VALUES, "result: differs", "result"


@given(st.integers(1, 200_000), st.integers(0, 200_000))
def test_a_threshold_is_found_exactly(threshold, beyond):
    assert least(lambda length: length >= threshold, 0, threshold + beyond) == threshold


@pytest.mark.parametrize("threshold", [1024, 1025, 32767, 40_000])
def test_a_crash_at_a_size_is_shrunk_to_its_boundary(threshold):
    bug = (
        lambda case: case.check != "outside" and case.operands[0].shape[1] >= threshold,
        Kind.CRASH,
        "SIGABRT: failed assertion `long'",
        "",
    )
    [(case, finding)], device = triaged([bug], "mm")

    assert [each.shape for each in case.operands] == [(1, threshold), (threshold, 1)]
    assert (
        f"`input.size(1)`: passes at {threshold - 1:,}, fails at {threshold:,}."
        in finding.explanation
    )
    assert device.crashes <= (22 if threshold == 40_000 else 14)


def test_two_bugs_in_one_op_are_two_findings_and_neither_slips_into_the_other():
    offset = wrong(lambda case: case.operands[1].layout.offset > 0)
    one_row = wrong(lambda case: case.operands[0].shape[0] == 1)
    found, _ = triaged([offset, one_row], "mm")

    cases = {finding.trigger[0]: case for case, finding in found}
    assert cases.keys() == {"`mat2` has a storage offset", "`input.size(0)` is 1"}
    for _, finding in found:
        assert not any("only when" in each for each in finding.explanation)
        assert finding.explanation[-1].startswith("Other calls fail too")
    assert cases["`mat2` has a storage offset"].operands[0].shape == (2, 1)


def test_a_size_is_not_said_to_pass_beside_a_call_that_fails_with_it():
    def strikes(case):
        left, right = case.operands
        is_short = left.shape[1:] in ((0,), (1,))
        return right.layout.offset > (3 if is_short else 0)

    found, _ = triaged([wrong(strikes)], "mm")

    sentences = [each for _, finding in found for each in finding.explanation]
    assert any(each.startswith("Other calls fail too") for each in sentences)
    assert not any("passes at 1," in each for each in sentences)


def test_the_dtypes_and_the_form_are_named():
    [(_, finding)], _ = triaged([wrong(lambda case: case.in_place and "int" in case.dtype)], "ceil")
    assert "Fails only in every integer dtype; passes in every float dtype." in finding.explanation
    assert "In place only: the function passes." in finding.explanation


OFFSET = wrong(lambda case: case.operands[1].layout.offset > 0)


def test_crashes_of_another_bug_change_nothing():
    assert triaged([OFFSET], "mm", TiringDevice)[0] == triaged([OFFSET], "mm")[0]


def searched(trials, failures):
    [cause] = causes_of(provisional_suspects(trials, failures))
    return Search(cause, cause.lead, MAC, list(trials.recorded.values()), "").carry_out()


def test_with_no_time_left_nothing_is_run_and_the_records_still_explain():
    _, outcomes = recorded([OFFSET], SAMPLE_SPECS, ops=["mm"])
    device = RuledDevice([OFFSET])
    trials = Trials(CASES, {each.id: each for each in outcomes}, device)
    trials.allow(-1)

    finding, _ = searched(trials, [each for each in outcomes if each.kind])

    assert not device.served
    assert finding.trigger == ["`mat2` has a storage offset"]
    assert finding.explanation[0].startswith("Seen with")
    assert not finding.shrunk and "A smaller case may exist" in finding.notes[0]


def test_a_search_in_many_turns_ends_where_an_unbroken_one_does():
    failure = outcome_under([OFFSET], CASES.named("mm/forward/float32/mat2.layout:offset"))
    unbroken = RuledDevice([OFFSET])
    wanted = searched(Trials(CASES, {}, unbroken), [failure])

    class SlowDevice(RuledDevice):
        def run(self, case):
            if len(self.served) in (0, 1, 2, 5, 20, 100):
                trials.deadline = 0
            return super().run(case)

    trials = Trials(CASES, {}, SlowDevice([OFFSET]))
    found = searched(trials, [failure])
    assert not any("Needs no unusual" in each for each in found.finding.explanation)
    while trials.is_out_of_time:
        trials.allow(3600)
        found = searched(trials, [failure])

    assert found == wanted
    assert trials.runner.served == unbroken.served


def test_a_failure_is_shrunk_under_the_torch_that_shows_it():
    failure = outcome_under([OFFSET], CASES.named("mm/forward/float32/mat2.layout:offset"))
    fixed, broken = (Trials(CASES, {}, RuledDevice(bugs)) for bugs in ([], [OFFSET]))
    assert by_torch([fixed, broken], [failure]) == {broken: [failure]}


def test_errors_of_two_classes_are_two_symptoms():
    errors = [Evidence(error=name) for name in ("KeyError", "AssertionError")]
    assert len({symptom_of(failure_of(Kind.RAISED, "", each)) for each in errors}) == 2


def test_the_shortest_sequence_is_found_among_many_calls():
    earlier = [each.id for each in recorded([], SAMPLE_SPECS, ops=["exp"])[1]][:200]
    culprits = [earlier[17], earlier[140]]
    device = RuledDevice(
        [wrong(lambda case: case.op == "neg" and set(culprits) <= set(device.served))]
    )
    failure = outcome_under([wrong(lambda _: True)], CASES.named("neg/forward/float32"))
    failure.evidence.alone, failure.evidence.earlier = False, earlier
    trials = Trials(CASES, {}, device)

    calls, outcome = history.shortest_sequence(trials, failure)

    assert [case.id for case in calls] == [*culprits, failure.id]
    assert outcome.kind is Kind.WRONG_VALUES
    assert trials.restarts <= 40
