"""The comparison from both sides: planted errors are caught, and honest rounding is not."""

from collections import defaultdict

import pytest
import torch

from harness.execution.device import Device
from harness.judge.spec_case import SpecExperiment
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.plan.resolve import case_named
from harness.results.run import read_run
from harness.spec.catalog import load_catalog
from tests.conftest import TESTS, run_mpsdiff
from tests.engine.support import OUT, cases, outcomes_in

PLANTED = TESTS / "specs" / "planted"


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    # Listed failures are not confirmed in a fresh process, which keeps this quick.
    (folder / "xfail").mkdir()
    (folder / "xfail" / "cpu.yaml").write_text(
        "version: 1\nentries:\n"
        f"- {{op: '*', expect: [{', '.join(Kind)}], ceiling: 1e30, reason: planted}}\n"
    )
    specs = ["--specs", PLANTED, "--import", PLANTED / "planted.py"]
    done = run_mpsdiff(
        "run", *specs, "--tier", "ci", "--device", "cpu", "--out", "run.jsonl", cwd=folder
    )
    assert done.returncode == 0, done.stdout + done.stderr
    by_cell = defaultdict(list)
    for outcome in read_run(folder / "run.jsonl").outcomes.values():
        by_cell[outcome.op, outcome.dtype].append(outcome)
    return by_cell


@pytest.mark.parametrize(
    ("op", "dtype", "kinds"),
    [
        ("exp_off_by_1e5", "float32", {Kind.IMPRECISE}),
        ("exp_off_by_5_percent", "float16", {Kind.IMPRECISE, Kind.WRONG_VALUES}),
        ("exp_off_by_5_percent", "bfloat16", {Kind.IMPRECISE}),
        ("ceil_off_by_one", "float32", {Kind.WRONG_VALUES}),
        ("sum_without_a_term", "float32", {Kind.WRONG_VALUES}),
        ("exp_in_half", "float32", {Kind.IMPRECISE}),
        ("mm_in_half", "float32", {Kind.IMPRECISE}),
        ("sum_accumulated_in_half", "float16", {Kind.WRONG_VALUES}),
        ("abs_keeps_minus_zero", "float32", {Kind.WRONG_VALUES}),
        ("neg_changes_its_input", "float32", {Kind.WROTE_OUTSIDE}),
        ("neg_writes_past_its_input", "float32", {Kind.WROTE_OUTSIDE}),
        ("transposed_copy", "float32", {Kind.WRONG_METADATA}),
        ("sort_repeats_an_index", "float32", {Kind.WRONG_VALUES}),
        ("rand_too_narrow", "float32", {Kind.WRONG_VALUES}),
        ("rand_too_narrow", "bfloat16", {Kind.WRONG_VALUES}),
        ("rand_repeats_rows", "float32", {Kind.WRONG_VALUES}),
    ],
)
def test_a_planted_error_is_caught_as_its_kind(outcomes, op, dtype, kinds):
    assert kinds & {outcome.kind for outcome in outcomes[op, dtype]}


def test_honest_rounding_ties_and_streams_raise_no_alarm(outcomes):
    honest = [
        outcome for (op, _), cell in outcomes.items() if op.startswith("honest") for outcome in cell
    ]
    assert [
        outcome.id for outcome in honest if outcome.status not in (Status.PASS, Status.INCONCLUSIVE)
    ] == []
    assert sum(outcome.status is Status.INCONCLUSIVE for outcome in honest) < len(honest) / 100
    assert any(0 < outcome.share <= 1 for outcome in honest)


def test_a_failure_says_where_the_wrong_element_is(outcomes):
    evidence = outcomes["exp_off_by_1e5", "float32"][0].evidence
    assert (evidence.wrong, evidence.shape, evidence.worst[0]["index"]) == (1, [3, 4, 5], [1, 2, 0])
    assert float(evidence.worst[0]["device"]) == pytest.approx(
        float(evidence.worst[0]["referee"]) * (1 + 1e-5), 1e-6
    )
    assert evidence.picture[6] == "90000" and set("".join(evidence.picture[:6])) == {"0"}


def statuses(folder, specs, ids):
    """Of these cases, under specs that call the planted kernels."""
    (folder / "specs.yaml").write_text(specs)
    words = ["--specs", "specs.yaml", "--import", PLANTED / "planted.py", "--device", "cpu"]
    run_mpsdiff("run", *words, *cases(*ids), *OUT, cwd=folder)
    return {key: each.status for key, each in outcomes_in(folder).items()}


LONG_SUMS = """\
version: 1
templates:
  long:
    checks: forward
    args: {input: {shape: [262144]}}
ops:
  sum: {like: long, call: planted.drifting_sum, reference: torch.sum, dtypes: float16}
  rfft: {like: long, call: planted.noisy_spectrum, reference: torch.fft.rfft, dtypes: int64}
"""


def test_terms_that_cancel_late_may_leave_a_rounding_of_their_total(tmp_path):
    wanted = {
        "sum/forward/float16": Status.FAIL,
        "sum/forward/float16/input.values:ascending": Status.PASS,
        "rfft/forward/int64/input.layout:expanded": Status.PASS,
    }

    assert statuses(tmp_path, LONG_SUMS, wanted) == wanted


def test_a_gradient_that_cancels_is_no_alarm_where_the_cpu_refuses_the_call(
    mpsdiff, standin, tmp_path
):
    case_id = (
        "nn.functional.scaled_dot_product_attention/backward/float32"
        "/variant:prefill/key.layout:expanded_all/value.dtype:float16"
    )
    mpsdiff("run", *cases(case_id), *OUT, env=standin())

    assert outcomes_in(tmp_path)[case_id].status is Status.PASS


CANCELLING = """\
version: 2
templates:
  norm:
    dtypes: float32
    reference: planted.standardized
    args: {input: {shape: [32, 15], grad: false}, weight: {shape: [1]}}
ops:
  rounded: {like: norm, call: planted.standardized_by_a_rounded_mean}
  wrong: {like: norm, call: planted.standardized_by_a_wrong_mean}
  sloped:
    dtypes: float32
    call: planted.sloped_with_a_rounding
    reference: planted.sloped
    args: {input: {shape: [2, 8], grad: false}, place: {shape: [8]}}
"""


def test_a_gradient_of_a_constant_may_keep_a_magnified_rounding(tmp_path):
    constant = "backward/float32/gradient:sum/input.layout:expanded_all"
    wanted = {
        f"rounded/{constant}": Status.PASS,
        f"wrong/{constant}": Status.FAIL,
        f"sloped/{constant}": Status.PASS,
    }

    assert statuses(tmp_path, CANCELLING, wanted) == wanted


ALWAYS_ZERO = """\
version: 2
templates:
  direction:
    dtypes: float32
    reference: planted.lucky_direction
    args: {input: {shape: [64], within: [0.004, 0.008]}}
ops:
  rounded: {like: direction, call: planted.direction}
  wrong: {like: direction, call: planted.direction_with_a_wrong_term}
  on_the_cpu: {like: direction, call: planted.direction, reference: planted.direction}
  in_halves: {like: direction, call: planted.direction, dtypes: bfloat16}
  faint: {like: direction, call: planted.faint_doubled, reference: planted.faint}
"""


def test_a_gradient_that_is_always_zero_may_keep_a_rounding_of_its_terms(tmp_path):
    wanted = {
        "rounded/backward/float32": Status.PASS,
        "wrong/backward/float32": Status.FAIL,
        "on_the_cpu/backward/float32": Status.PASS,
        "in_halves/backward/bfloat16": Status.FAIL,
        "faint/backward/float32": Status.FAIL,
    }

    assert statuses(tmp_path, ALWAYS_ZERO, wanted) == wanted


REMAINDER = """\
version: 2
templates:
  tilted:
    dtypes: float32
    compare: accumulating
    reference: planted.tilted
    args: {input: {shape: [64], within: [0.004, 0.008]}}
ops:
  rounded: {like: tilted, call: planted.tilted_with_roundings, cancellation: true}
  wrong: {like: tilted, call: planted.tilted_with_a_wrong_term, cancellation: true}
  undeclared: {like: tilted, call: planted.tilted_with_roundings}
"""


def test_an_accumulating_spec_may_say_that_the_steps_of_its_gradient_cancel(tmp_path):
    wanted = {
        "rounded/backward/float32/gradient:sum": Status.PASS,
        "wrong/backward/float32/gradient:sum": Status.FAIL,
        "undeclared/backward/float32/gradient:sum": Status.FAIL,
    }

    assert statuses(tmp_path, REMAINDER, wanted) == wanted


NOT_LINEAR = """\
version: 2
templates:
  square: {dtypes: float32, reference: planted.covariance, args: {input: {shape: [8, 1024]}}}
  step: {dtypes: float32, reference: planted.stepped, args: {input: {shape: [2, 64]}}}
ops:
  rounded_square: {like: square, call: planted.covariance_about_a_rounded_mean}
  wrong_square: {like: square, call: planted.covariance_about_a_wrong_mean}
  rounded_step: {like: step, call: planted.stepped_a_little_early}
  wrong_step: {like: step, call: planted.stepped_far_too_early}
  elementwise_step: {like: step, call: planted.stepped_a_little_early, compare: elementwise}
"""


def test_a_few_roundings_may_be_squared_or_cross_a_step(tmp_path):
    wanted = {
        "rounded_square/forward/float32/input.layout:expanded_last": Status.PASS,
        "wrong_square/forward/float32/input.layout:expanded_last": Status.FAIL,
        "rounded_step/forward/float32/input.layout:expanded": Status.PASS,
        "wrong_step/forward/float32/input.layout:expanded": Status.FAIL,
        "elementwise_step/forward/float32/input.layout:expanded": Status.FAIL,
    }

    assert statuses(tmp_path, NOT_LINEAR, wanted) == wanted


REBUILT = """\
version: 2
templates:
  deviation:
    dtypes: float32
    reference: planted.deviation
    args: {input: {shape: [64, 2], within: [100, 101]}}
ops:
  rounded: {like: deviation, call: planted.rounded_deviation, rebuilds: true}
  wrong: {like: deviation, call: planted.wrong_deviation, rebuilds: true}
  undeclared: {like: deviation, call: planted.rounded_deviation}
"""


def test_a_spec_may_say_that_backward_rebuilds_its_terms(tmp_path):
    wanted = {
        "rounded/backward/float32": Status.PASS,
        "wrong/backward/float32": Status.FAIL,
        "undeclared/backward/float32": Status.FAIL,
    }

    assert statuses(tmp_path, REBUILT, wanted) == wanted


ATTENTION = """\
version: 2
templates:
  attention:
    dtypes: float16
    positional: 3
    rebuilds: true
    reference: torch.nn.functional.scaled_dot_product_attention
    args:
      query: {query}
      key: {key}
      value: {value}
ops:
  fused: {{like: attention, call: planted.fused_attention}}
  wrong: {{like: attention, call: planted.fused_attention_with_a_wrong_total}}
"""
FUSED = ATTENTION.format(
    query="{shape: [2, 33, 129, 64], values: positive}",
    key="{shape: [2, 33, 9, 64], values: positive, grad: false}",
    value="{shape: [2, 33, 9, 72], values: positive, grad: false}",
)


def test_backward_may_rebuild_its_terms_from_a_result_that_the_cpu_does_not_save(tmp_path):
    wanted = {"fused/backward/float16": Status.PASS, "wrong/backward/float16": Status.FAIL}

    assert statuses(tmp_path, FUSED, wanted) == wanted


ASCENDING = ATTENTION.format(
    query="{shape: [2, 32, 19, 64]}",
    key="{shape: [2, 32, 67, 64], values: ascending, grad: false}",
    value="{shape: [2, 32, 67, 72], values: ascending, grad: false}",
)


def test_a_gradient_smaller_than_one_rounding_moves_it_is_no_alarm(tmp_path):
    wanted = {"fused/backward/float16": Status.INCONCLUSIVE, "wrong/backward/float16": Status.FAIL}

    assert statuses(tmp_path, ASCENDING, wanted) == wanted


def test_an_eps_that_depends_on_the_dtype_is_the_same_for_the_referee():
    case = case_named(
        load_catalog([]),
        "nn.functional.rms_norm/forward/float32/variant:default-eps/input.values:small",
    )
    experiment = SpecExperiment(case, Device("cpu"))
    [result] = experiment.expected.returned

    truth = experiment.referee.value(result)

    torch.testing.assert_close(truth.float(), experiment.expected.values[result])


def test_long_sums_of_equal_terms_inside_an_op_are_no_alarm(mpsdiff, standin, tmp_path):
    renorm = "renorm/backward/float32/S:1x2x5462x2x3/dim:-5/input.layout:expanded_all/p:0.5"
    attention = (
        "nn.functional.multi_head_attention_forward/backward/float32/E:1/T:65600"
        "/bias_k:tensor.1.1.HxE/bias_v:tensor.1.1.HxE/in_proj_bias.layout:expanded"
        "/key.values:thresholds/need_weights:false/query.values:thresholds"
    )
    wanted = {renorm: Status.PASS, attention: Status.INCONCLUSIVE}

    mpsdiff("run", *cases(*wanted), *OUT, env=standin())

    assert {key: each.status for key, each in outcomes_in(tmp_path).items()} == wanted
