"""Random ops: what a distribution cannot show is caught, and another rounding is no failure."""

import pytest
import torch

from harness.execution import targets
from harness.execution.device import Device
from harness.judge import statistics
from harness.judge.spec_case import run_case
from harness.model.errors import InputError
from harness.model.evidence import Aspect
from harness.model.status import Status
from harness.model.wire import WriteScript
from harness.plan.planner import plan_cell
from harness.plan.resolve import case_named
from harness.script import script_for
from harness.spec.catalog import load_catalog
from tests.conftest import TESTS

FLAWED = TESTS / "specs" / "draws"
CATALOG = load_catalog([FLAWED])
LARGE = "S:4194304"


@pytest.fixture(scope="module", autouse=True)
def flawed_kernels():
    targets.import_module(str(FLAWED / "flawed.py"))


def run_script(case, outcome):
    exec(script_for(WriteScript(case, "cpu", outcome)), {})


@pytest.mark.parametrize(
    ("case_id", "aspect", "words"),
    [
        ("rounded/forward/bfloat16", Aspect.DISTRIBUTION, "to 1, outside [0, 1)"),
        (f"rare_one/rare/float32/{LARGE}", Aspect.SUPPORT, "to 1, outside [0, 1)"),
        ("ignoring/generator/float32", Aspect.GENERATOR, "under another default seed"),
        ("advancing/generator/float32", Aspect.GENERATOR, "advances the default generator"),
        ("copying/generator/float32", Aspect.GENERATOR, "does not advance the generator"),
        ("second_mask/slope/float32", Aspect.SLOPE, "grad of input predicts"),
        ("no_mask/slope/float32", Aspect.SLOPE, "grad of input predicts"),
    ],
)
def test_a_flaw_is_caught_and_its_script_fails(case_id, aspect, words):
    case = case_named(CATALOG, case_id)
    outcome = run_case(case, Device("cpu"))

    assert (outcome.status, outcome.known.aspect) == (Status.FAIL, aspect)
    assert words in outcome.detail
    with pytest.raises(AssertionError):
        run_script(case, outcome)


@pytest.mark.parametrize(
    "case_id",
    [
        "rare_one/forward/float32",
        "second_mask/backward/float32",
        "honest_rand/rare/float16/S:65536",
        "honest_rand/generator/float32",
        "honest_rand/leak/float32",
        "honest_dropout/slope/float32",
        "honest_dropout/slope/float32/S:4097",
    ],
)
def test_a_case_that_can_see_no_flaw_passes_and_so_does_its_script(case_id):
    case = case_named(CATALOG, case_id)

    assert run_case(case, Device("cpu")).status is Status.PASS
    run_script(case, None)


def test_ci_has_a_large_draw_for_an_op_with_a_support():
    planned = [case.id for _, case in plan_cell(CATALOG.ops["rare_one"], "float32", "ci")]
    assert f"rare_one/rare/float32/{LARGE}" in planned


def test_a_support_needs_one_end_of_each_kind(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("version: 2\nops:\n  rand: {args: {size: 3}, support: {least: 0, above: 0}}\n")
    with pytest.raises(InputError, match=r"mine\.yaml:3: `support` takes `least` or `above`"):
        load_catalog([path])


SCALINGS = {
    "in float32": lambda x, p: (x.float() * (1 / (1 - p))).to(x.dtype),
    "by a rounded scale": lambda x, p: x * torch.tensor(1 / (1 - p), dtype=x.dtype),
    "over a rounded share": lambda x, p: x / torch.tensor(1 - p, dtype=x.dtype),
}


def dropped(scaled, p, generator):
    return scaled * (torch.rand(statistics.CALLS, *scaled.shape, generator=generator) >= p)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("scaling", ["in float32", "over a rounded share"])
def test_dropout_that_rounds_otherwise_has_the_same_distribution(dtype, scaling):
    generator = torch.Generator().manual_seed(0)
    for p, distinct, copies in [(0.3, 60, 1), (0.1, 60, 1), (0.1, 5, 12), (0.1, 1, 60)] * 15:
        x = (torch.rand(distinct, generator=generator) * 2.5 + 0.5).to(dtype).repeat(copies)
        actual = dropped(SCALINGS[scaling](x, p), p, generator)
        reference = dropped(SCALINGS["by a rounded scale"](x, p), p, generator)

        assert not statistics.compare(actual, reference).complaint


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_dropout_with_another_scale_or_share_or_a_stuck_element_has_not(dtype):
    generator = torch.Generator().manual_seed(0)
    x = (torch.rand(60, generator=generator) * 2.5 + 0.5).to(dtype)
    reference = dropped(x / 0.7, 0.3, generator)
    stuck = dropped(x / 0.7, 0.3, generator)
    stuck[:, -1] = 0

    for actual in (dropped(x, 0.3, generator), dropped(x / 0.7, 0.5, generator), stuck):
        assert statistics.compare(actual, reference).complaint


def test_a_long_draw_with_one_wrong_lane_in_32_is_caught():
    generator = torch.Generator().manual_seed(0)
    honest, reference = torch.rand(2, statistics.CALLS, 2**16, generator=generator)
    stuck = honest.clone()
    stuck[:, 1000:-1000:32] /= 8

    assert not statistics.compare(honest, reference).complaint
    assert statistics.compare(stuck, reference).complaint


def test_ci_has_a_long_draw_in_each_class_of_layout():
    planned = {case.id for _, case in plan_cell(load_catalog([]).ops["uniform"], "float32", "ci")}
    long = {each.partition("layout:")[2] for each in planned if "/S:65537" in each}

    assert long >= {"", "offset", "stepped", "transposed"}
