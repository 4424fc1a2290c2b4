"""What a finding says of its trigger, against a device that is a rule over cases.

benchmarks/triage_rules.py does the same with random triggers, on the stand-in.
"""

import math
import re
from functools import cache

import pytest

from harness.model.kinds import Kind
from harness.plan.selection import Plan, Selection
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases
from harness.triage.grouping import causes_of
from harness.triage.issue import issue_text
from harness.triage.search import Search
from harness.triage.suspects import suspects_in
from harness.triage.trials import Trials
from tests.triage.conftest import MAC, SPECS, outcome_under
from tests.triage.test_search import RuledDevice, wrong

CASES = Cases(load_catalog([SPECS.with_name("scans.yaml")]), None)
PLAIN = ["cumsum/forward/float32", "cumsum/forward/float16", "cumsum/forward/float32/dim:0"]


def findings(bug, ids, has_device=True, cases=CASES):
    outcomes = {each: outcome_under([bug], cases.named(each)) for each in ids}
    trials = Trials(cases, outcomes, RuledDevice([bug]) if has_device else None)
    failures = [each for each in outcomes.values() if each.kind]
    found = []
    for cause in causes_of(suspects_in(trials, failures, lambda _: frozenset())):
        search = Search(cause, cause.lead, MAC, list(outcomes.values()), "")
        found.append(search.carry_out().finding)
    return found


def shape(case):
    return case.operands[0].shape or (1,)


def dim(case):
    return dict(case.call.arguments)["dim"] % len(shape(case))


def is_strided(case):
    x = case.operands[0]
    steps = zip(x.shape, x.layout.strides, range(1, len(x.shape) + 1))
    return x.numel and any(
        size > 1 and stride != math.prod(x.shape[i:]) for size, stride, i in steps
    )


def drops_its_tail(case):
    length = shape(case)[dim(case)]
    return case.dtype == "float16" and is_strided(case) and length > 300 and length % 4


@cache
def tail_finding():
    rows = [
        "cumsum/forward/float16/S:3x1025x7/dim:1/input.layout:transposed",
        "cumsum/out/float16/S:2x513/input.layout:stepped/out.layout:offset",
        "cumsum/forward/float16/S:4097x2x3/dim:-3/input.layout:permuted/input.values:ties",
    ]
    (finding,) = findings(wrong(drops_its_tail), PLAIN + rows)
    return finding


def test_rows_of_one_bug_are_one_finding_with_its_whole_trigger():
    finding = tail_finding()
    assert sorted(finding.trigger) == [
        "`input.size(dim)` is 301 or more and no multiple of 4",
        "`input` is not contiguous",
    ]
    assert finding.explanation[0].startswith("Fails only when")
    assert finding.dtypes == "float16"
    assert finding.outcome.size == 301


def test_a_draft_maps_the_reach_in_torchs_words():
    finding = tail_finding()
    reach = {each.subject: each for each in finding.reach}
    assert {"`x.mT`", "`x[..., ::2]`"} <= set(reach["the layout of `input`"].fails)
    assert "at a storage offset" in reach["the layout of `input`"].passes
    assert reach["dtype"].passes == ["float32", "int64"]
    assert not re.search(r"variant|\bS\b|\.layout|\.values", issue_text(finding))


@pytest.mark.parametrize(
    ("strikes", "row", "trigger"),
    [
        (
            lambda case: dim(case) < len(shape(case)) - 1 and shape(case)[dim(case)] > 1024,
            "S:3x1025x7/dim:1",
            ["`dim` is an outer axis, not the last", "`input.size(dim)` is 1,025 or more"],
        ),
        (
            lambda case: (
                (n := math.prod(shape(case)) / max(shape(case)[dim(case)], 1)) > 32 and n % 32
            ),
            "S:257x4",
            ["the number of slices of `input` along `dim` is 33 or more and no multiple of 32"],
        ),
        (lambda case: dict(case.call.arguments)["dim"] < -1, "dim:-2", ["`dim` is -2 or less"]),
    ],
)
def test_the_axis_and_the_slices_are_named(strikes, row, trigger):
    (finding,) = findings(wrong(strikes), [*PLAIN, f"cumsum/forward/float32/{row}"])
    assert sorted(finding.trigger) == trigger
    assert finding.explanation[0].startswith("Fails only when")


def test_passes_that_only_hide_the_error_do_not_spoil_the_rule():
    def shows(case):
        length, x = shape(case)[-1], case.operands[0]
        is_rounded_away = case.dtype == "float16" and length > 150
        cancels = x.layout.strides[-1:] == (0,)
        return length > 32 and length % 32 and not is_rounded_away and not cancels

    rows = ["float32/S:3x257", "float16/S:3x33", "float32/S:3x33/input.layout:expanded"]
    (finding,) = findings(wrong(shows), [*PLAIN, *(f"cumsum/forward/{row}" for row in rows)])
    assert finding.trigger == ["`input.size(-1)` is 33 or more and no multiple of 32"]
    assert finding.explanation[0].startswith("Fails only when")


def test_with_no_device_nothing_is_said_to_be_needed():
    ids = [*PLAIN, "cumsum/forward/float16/S:2x513/input.layout:stepped"]
    (finding,) = findings(wrong(drops_its_tail), ids, has_device=False)
    assert finding.explanation[0].startswith("Seen with")
    assert "only" not in " ".join([finding.title, *finding.explanation])


def test_a_trigger_that_no_rule_can_state_gets_no_false_threshold():
    def strikes(case):
        return sum(shape(case)) > 20

    bug = strikes, Kind.CRASH, "SIGABRT: failed assertion", ""  # which ends the search sooner
    (finding,) = findings(bug, [*PLAIN, "cumsum/forward/float32/S:3x33"])
    assert not [each for each in finding.rule if each.claim == "only"]


@pytest.mark.parametrize(("threshold", "modulus"), [(63, 4), (32, 32)])
def test_a_crash_past_a_threshold_and_off_a_multiple_is_stated_exactly(threshold, modulus):
    def strikes(case):
        return shape(case)[-1] > threshold and shape(case)[-1] % modulus

    bug = strikes, Kind.CRASH, "SIGABRT: failed assertion", ""
    (finding,) = findings(bug, [*PLAIN, "cumsum/forward/float32/S:3x1025/dim:0"])
    least = next(n for n in range(threshold + 1, 1025) if n % modulus)
    true = {f"input.size(-1) >= {least}", f"(input.size(-1)) % {modulus} != 0"}
    needed = {each.code for each in finding.rule if each.claim == "only"}
    assert needed == true


def test_a_loose_rule_does_not_say_that_a_mode_hides_the_bug():
    def overflows(case):
        is_huge = any(each.values.recipe == "huge" for each in case.operands)
        return is_huge and {each.dtype for each in case.operands} == {"float32"}

    plan = Plan(Selection(tier="ci", ops=["hypot"]))
    run = [case.id for cell in plan.cells for case in plan.cases(cell)]

    found = findings(wrong(overflows), run, cases=Cases(load_catalog(), None))

    sentences = " ".join(sentence for each in found for sentence in each.explanation)
    assert "no_grad" not in sentences and "dirty" not in sentences
    assert "huge values" in sentences


def test_a_rule_on_some_operand_takes_in_a_list_of_one():
    def has_an_offset(case):
        return any(each.layout.offset and each.numel for each in case.operands)

    rows = [f"stack/forward/float32/tensors{place}.layout:offset" for place in (0, 1)]

    (finding,) = findings(wrong(has_an_offset), rows, cases=Cases(load_catalog(), None))

    assert "another bug" not in " ".join(finding.explanation)
