"""What the plan finds by combining things, by stepping outside a spec, and at edges."""

import itertools
import json
import math
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.expectations.entry import facts_of
from harness.expectations.lists import load_lists
from harness.model.ids import parse_id
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.plan.covering import Covering, Depth
from harness.plan.dice import Dice
from harness.plan.selection import Plan, Selection
from harness.results.run import read_run
from tests.conftest import TESTS, run_mpsdiff
from tests.engine.support import OUT, cases, outcomes_in

SPECS = ["--specs", TESTS / "engine" / "rows.yaml"]
CATALOGUE = [TESTS / "engine" / "faults.py"]
SCAN = ["run", *SPECS, "--op", "cumsum", "--tier", "ci"]
PLANTED = [
    "long-outer-scan-is-wrong",
    "halves-lose-their-tail",
    "gradient-passes-at-the-bound",
    "key-rounds-the-slope",
    "gather-clamps-its-indices",
    "mm-writes-before-it-checks",
]


@dataclass(frozen=True)
class Level:
    factor: str
    number: int
    blinds: bool
    turn = 0


@given(
    st.lists(st.integers(1, 4), min_size=3, max_size=5),
    st.integers(1, 3),
    st.sets(st.integers(0, 12), max_size=2),
    st.sets(st.tuples(st.integers(0, 12), st.integers(0, 12)), max_size=4),
)
def test_rows_are_valid_and_hold_every_valid_combination_unhidden(
    counts, strength, blinding, forbidden
):
    factors = [str(factor) for factor, count in enumerate(counts) for _ in range(count)]
    levels = [Level(factor, i, i in blinding) for i, factor in enumerate(factors)]

    def cost(row):
        pairs = itertools.permutations([level.number for level in row], 2)
        return math.inf if forbidden.intersection(pairs) else 1

    def hidden_by(row):
        return {level for level in row if level.blinds}

    rows = list(Covering(levels, Depth(strength, 1000, 1, 1), cost, Dice("")).rows())

    assert all(cost(row) == 1 and len({each.factor for each in row}) == len(row) for row in rows)
    for wanted in map(set, itertools.combinations(levels, strength)):
        is_apart = len({level.factor for level in wanted}) == strength
        if is_apart and cost(wanted) == 1 and len(hidden_by(wanted)) < 2:
            assert any(wanted <= set(row) and hidden_by(row) <= wanted for row in rows)


def test_ci_has_each_class_of_length_on_each_axis_and_in_each_dtype():
    plan = Plan(Selection(tier="ci", ops=["cumsum"], dtypes=["float32", "int8"]))
    found = set()
    for case in (case for cell in plan.cells for case in plan.cases(cell)):
        shape, dim = case.operands[0].shape, dict(case.call.arguments)["dim"]
        if case.check not in ("outside", "error") and shape and 0 not in shape:
            length = sum(shape[dim] > limit for limit in (32, 1024, 2**16))
            found |= {(length, case.dtype), (length, dim % len(shape) == len(shape) - 1)}
    assert found == set(itertools.product(range(4), ["float32", "int8", True, False]))


def shapes_in_ci(op):
    plan = Plan(Selection(tier="ci", ops=[op], dtypes=["float32", "float16"]))
    planned = (case for cell in plan.cells for case in plan.cases(cell))
    return [(case, case.operands[0].shape) for case in planned if case.operands]


@pytest.mark.parametrize("op", ["sin", "add", "bmm"])
def test_ci_has_all_sizes_large_at_once_in_each_dtype_and_with_strides(op):
    wide = [case for case, shape in shapes_in_ci(op) if len(shape) > 2 and min(shape) > 5]

    assert {case.dtype for case in wide} == {"float32", "float16"}
    assert any(not case.operands[0].layout.is_contiguous(case.operands[0].shape) for case in wide)


@pytest.mark.parametrize("op", ["sin", "cos", "exp", "tanh"])
def test_ci_has_wide_shapes_of_each_rank_with_remainders_and_without(op):
    shapes = [shape for case, shape in shapes_in_ci(op) if case.dtype == "float32"]
    wide = [shape for shape in shapes if len(shape) > 2 and min(shape) > 5]

    found = {(len(shape), all(length % 8 == 0 for length in shape)) for shape in wide}

    assert found >= {(3, True), (3, False), (4, True), (4, False), (5, False)}


def test_ci_has_a_random_draw_past_16_bits():
    assert any(math.prod(shape) > 2**16 for _, shape in shapes_in_ci("nn.functional.dropout"))


def test_values_that_only_the_default_call_avoids_meet_other_layouts():
    first = [case.operands[0] for case, _ in shapes_in_ci("grid_sampler_3d")]
    not_finite = [each for each in first if not each.values.are_finite]

    assert any(not each.layout.is_contiguous(each.shape) for each in not_finite)


def test_a_spec_can_leave_values_out_of_the_plan_and_keep_their_ids():
    plan = Plan(Selection(tier="nightly", ops=["linalg.matrix_norm"], dtypes=["float16"]))
    planned = (case for cell in plan.cells for case in plan.cases(cell))
    of_sorted_values = [case for case in planned if "A.values:descending" in case.id]
    tied = "linalg.matrix_norm/backward/float16/variant:entrywise/A.values:descending/ord:inf"

    with_an_order = {case.gradient is None for case in of_sorted_values if "/ord:" in case.id}
    assert with_an_order == {True}
    assert plan.case_named(tied).gradient


def test_a_spec_can_leave_far_layouts_out_of_the_plan():
    plan = Plan(Selection(tier="nightly", ops=["load", "clone"], dtypes=["bool", "float16"]))
    planned = (case for cell in plan.cells for case in plan.cases(cell))

    assert {case.op for case in planned if "input.layout:far_offset" in case.id} == {"clone"}


@pytest.fixture(scope="module")
def night(standin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    env = standin(faults=PLANTED, catalogue=CATALOGUE)
    done = run_mpsdiff("run", *SPECS, "--tier", "ci", *OUT, cwd=folder, env=env)
    assert done.returncode == 1, done.stdout + done.stderr
    return folder


def failures(folder, op):
    return [each for each in outcomes_in(folder).values() if each.op == op and each.kind]


@pytest.mark.parametrize(
    ("op", "kind", "sign"),
    [
        ("sin", Kind.WRONG_VALUES, "/bfloat16/"),
        ("nn.functional.hardtanh", Kind.WRONG_VALUES, "input.values:thresholds"),
        ("nn.functional.leaky_relu", Kind.IMPRECISE, "negative_slope:0.0099996"),
        ("gather", Kind.DID_NOT_RAISE, "index.values:beyond"),
        ("mm", Kind.WROTE_OUTSIDE, "input.shape:longer_last"),
    ],
)
def test_ci_finds_the_planted_bug(night, op, kind, sign):
    assert any(each.kind is kind and sign in each.id for each in failures(night, op))


def test_an_invalid_call_passes_where_both_raise_or_both_accept(night):
    outcomes = outcomes_in(night)
    assert outcomes["mm/outside/float32/input.shape:deeper"].status is Status.PASS
    assert outcomes["mm/outside/float32/input.shape:longer_first"].status is Status.PASS


def test_a_failed_row_is_reduced_to_its_trigger(night):
    changed = [set(parse_id(each.id).point) for each in failures(night, "cumsum")]
    assert max(map(len, changed)) > 3
    assert min(changed, key=len) == {"S", "dim"}


def test_a_listed_bug_is_named_by_its_trigger_and_hides_no_other(night, standin, tmp_path):
    run_mpsdiff("xfail", "update", night / "run.jsonl", "--write", cwd=tmp_path)
    entries = load_lists([tmp_path / "xfail"]).entries["macos-15"]
    # The values decide whether the error counts as gross or as a near miss.
    named = {frozenset(each.where) - {"input.values"} for each in entries if "cumsum" in each.ops}
    assert named == {frozenset({"dim.length", "dim.place"})}

    known = standin(faults=PLANTED[:1], catalogue=CATALOGUE)
    assert run_mpsdiff(*SCAN, cwd=tmp_path, env=known).returncode == 0
    outcomes = outcomes_in(night)
    for row in (each for each in failures(night, "cumsum") if len(parse_id(each.id).point) > 3):
        without_the_axis = str(parse_id(row.id).changed({"dim": None}))
        assert outcomes[without_the_axis].status is Status.PASS
        assert facts_of(outcomes[without_the_axis])["dim.place"] == "last"


def test_a_row_is_not_followed_up_by_a_far_larger_case():
    plan = Plan(Selection(tier="nightly", ops=["nn.functional.conv_transpose3d"]))
    row = parse_id("nn.functional.conv_transpose3d/forward/float16/D:1/H:1/K:1/O:65600/W:1")

    assert plan.follow_up(row.changed({"O": None}))
    assert plan.follow_up(row.changed({"H": None, "W": None})) is None


def test_a_far_layout_shows_a_32_bit_offset(mpsdiff, standin, tmp_path):
    plan = Plan(Selection(tier="nightly", specs=[str(SPECS[1])], ops=["neg"]))
    far = [case.id for case in plan.cases(plan.cells[0]) if ":far_" in case.id]
    env = standin(faults=["offset-has-32-bits"], catalogue=CATALOGUE)
    mpsdiff("run", *SPECS, *cases(*far), *OUT, env=env)
    found = {key: each.kind or each.status for key, each in outcomes_in(tmp_path).items()}
    assert found.pop("neg/forward/int8/input.layout:far_offset") is Kind.WRONG_VALUES
    assert "neg/out/int8/out.layout:far_rows" in found
    assert set(found.values()) == {Status.PASS}


def test_a_seed_and_a_budget_go_on_drawing_rows(mpsdiff, tmp_path):
    words = ["run", *SPECS, "--op", "sin", "--device", "cpu", "--seed", "7", "--budget", "15s"]
    assert mpsdiff(*words, *OUT).returncode == 0
    run = read_run(tmp_path / "run.jsonl")
    drawn = [each for each in run.outcomes.values() if "/seed:7." in each.id]
    assert {each.dtype for each in drawn} == {"float32", "float16", "bfloat16"}
    assert all(each.status is Status.PASS for each in drawn)
    assert json.loads((tmp_path / "run.jsonl").read_text().splitlines()[-1])["stopped"] is None
    assert mpsdiff("repro", drawn[-1].id, *SPECS, "--device", "cpu").returncode == 0
