"""What `ci` plans outright, where covering rows would meet it only by chance."""

import pytest

from harness.model.kinds import Kind
from harness.model.status import Status
from harness.plan.selection import Plan, Selection
from tests.conftest import TESTS, run_mpsdiff
from tests.engine.support import OUT, cases, outcomes_in

BUGS = {
    "tanh-form-overflows": (
        "nn.functional.gelu/forward/float32/approximate:tanh/input.values:large",
        Kind.WRONG_NONFINITE,
    ),
    "idle-lanes-hold-zero": (
        "amax/forward/int64/S:100/input.values:negative",
        Kind.WRONG_VALUES,
    ),
    "probabilities-are-clamped": (
        "bernoulli/outside/float32/variant:probabilities/input.values:beyond",
        Kind.DID_NOT_RAISE,
    ),
    "channels-last-is-read-from-the-start": (
        "nn.functional.avg_pool2d/backward/float32/input.layout:channels_last/input.offset:3",
        Kind.WRONG_VALUES,
    ),
    "bools-fail-an-assertion": (
        "softmax/outside/float32/variant:floats/input.dtype:bool",
        Kind.WRONG_ERROR,
    ),
}
FURTHER_DTYPE = "softmax/outside/float32/variant:floats/input.dtype:int64"
UNCHECKED_QUANTILE = "nanquantile/outside/float32/variant:values/q:tensor.3/q.values:below"


def planned_beside(case_id):
    op, _, dtype, *_ = case_id.split("/")
    plan = Plan(Selection(tier="ci", ops=[op], dtypes=[dtype]))
    return {case.id: case for cell in plan.cells for case in plan.cases(cell)}


@pytest.fixture(scope="module")
def broken(standin):
    faults = [*BUGS, "integers-are-taken-too"]
    return standin(faults=faults, catalogue=[TESTS / "engine" / "faults.py"])


@pytest.fixture(scope="module")
def outcomes(broken, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corners")
    ids = [case_id for case_id, _ in BUGS.values()]
    run_mpsdiff("run", *cases(*ids, FURTHER_DTYPE), *OUT, cwd=folder, env=broken)
    return outcomes_in(folder)


@pytest.mark.parametrize("bug", BUGS)
def test_ci_has_a_case_that_finds_it(outcomes, bug):
    case_id, kind = BUGS[bug]

    assert case_id in planned_beside(case_id)
    assert outcomes[case_id].kind is kind


def test_a_device_may_have_a_dtype_that_the_cpu_lacks(outcomes):
    assert outcomes[FURTHER_DTYPE].status is Status.PASS


def test_a_range_that_torch_checks_on_the_cpu_alone_is_not_left():
    planned = planned_beside(UNCHECKED_QUANTILE)

    assert UNCHECKED_QUANTILE not in planned
    assert any(key.endswith("/q:tensor.3") for key in planned)


def test_ci_has_a_cubic_convolution_and_a_pointwise_one():
    planned = planned_beside("nn.functional.conv3d/backward/float32").values()

    assert {(3, 3, 3, 3, 3), (1, 1, 1, 1, 1)} <= {case.operands[1].shape for case in planned}


@pytest.mark.parametrize("op", ["addmm", "addmv", "addr", "addbmm", "baddbmm"])
def test_ci_has_a_nan_that_a_complex_product_must_ignore(op):
    planned = planned_beside(f"{op}/forward/complex64").values()
    with_a_nan = [case for case in planned if not case.operands[0].values.are_finite]

    assert {dict(case.call.arguments)["beta"] for case in with_a_nan} == {0}


def test_triage_names_an_invalid_element_as_the_trigger(mpsdiff, broken):
    case_id, _ = BUGS["probabilities-are-clamped"]
    mpsdiff("run", *cases(case_id), *OUT, env=broken)

    done = mpsdiff("triage", "run.jsonl", "--out", "findings", env=broken)

    assert "`input` holds an element outside the valid range" in done.stdout
