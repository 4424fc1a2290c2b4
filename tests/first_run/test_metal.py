"""What the Metal Shading Language lets a GPU do is no failure, and a little more than that is."""

import functools
from dataclasses import replace

import pytest
import torch

from harness.execution.device import Device
from harness.execution.observation import RESULT
from harness.judge.blame import judge
from harness.judge.spec_case import SpecExperiment
from harness.model.status import Status
from harness.plan.resolve import case_named
from harness.spec.catalog import load_catalog
from harness.tensors.numbers import flushed

# Section 8.4 of the specification, without fast math: units in the last place, in float32.
ULPS = {
    **dict.fromkeys(["acos", "acosh", "asin", "asinh", "cos", "cosh", "sin", "sinh"], 4),
    **dict.fromkeys(["exp", "log", "log2", "log10"], 4),
    **dict.fromkeys(["atan", "atanh", "tanh"], 5),
    **dict.fromkeys(["atan2", "tan"], 6),
    **dict.fromkeys(["pow", "__rpow__", "exp2"], 16),
}
HALF_ULPS = 1


@functools.cache
def catalog():
    return load_catalog([])


def status_of(case_id, kernel):
    """If the device returns `kernel(experiment)` in the place of the CPU's first result."""
    experiment = SpecExperiment(case_named(catalog(), case_id), Device("cpu"))
    expected = experiment.expected
    answer = {expected.returned[0]: kernel(experiment)}
    experiment.actual = replace(expected, values=expected.values | answer)
    return judge(experiment).status


def off_by(ulps):
    """The farthest number from the true result that is within so many units of it."""

    def kernel(experiment):
        truth, dtype = experiment.referee.value(RESULT), experiment.expected.values[RESULT].dtype
        info = torch.finfo(dtype)
        unit = truth.abs().clamp(min=info.tiny).log2().floor().exp2() * info.eps
        nearest = (truth + ulps * unit).to(dtype)
        is_too_far = (nearest - truth).abs() > abs(ulps) * unit
        within = torch.where(is_too_far, nearest.nextafter(truth.to(dtype)), nearest)
        return torch.where(truth.isfinite(), within, truth.to(dtype))

    return kernel


@pytest.mark.parametrize("op", ULPS)
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_the_bound_admits_the_least_accurate_built_in(op, dtype):
    variant = "/variant:real" if op == "pow" else ""
    case_id = f"{op}/forward/{dtype}{variant}/S:4099"
    ulps = ULPS[op] if dtype == "float32" else HALF_ULPS
    assert status_of(case_id, off_by(ulps)) is Status.PASS
    assert status_of(case_id, off_by(-ulps)) is Status.PASS
    assert status_of(case_id, off_by(12 * ulps)) is Status.FAIL


def operands(experiment):
    return list(experiment.expected.arguments.values())


def relu_keeping_bits(experiment):
    x = operands(experiment)[0]
    return torch.where(flushed(x) < 0, 0, x)


def maximum_keeping_bits(experiment):
    x, y = operands(experiment)
    return torch.where(flushed(x) < flushed(y), y, x)


def sorted_as_flushed(experiment):
    x = operands(experiment)[0]
    return x.gather(0, flushed(x).argsort(dim=0, stable=True))


@pytest.mark.parametrize(
    ("case_id", "kernel"),
    [
        ("nn.functional.relu/forward/float32/input.values:subnormal", relu_keeping_bits),
        ("nn.functional.relu/forward/bfloat16/input.values:subnormal", relu_keeping_bits),
        (
            "maximum/forward/float32/input.values:subnormal/other.values:subnormal",
            maximum_keeping_bits,
        ),
        ("msort/forward/float32/variant:values/input.values:subnormal", sorted_as_flushed),
    ],
)
def test_a_kernel_may_compare_flushed_subnormals_and_return_their_bits(case_id, kernel):
    assert status_of(case_id, kernel) is Status.PASS
    assert status_of(case_id, lambda each: kernel(each) * 0) is Status.FAIL


def test_float16_subnormals_are_not_flushed():
    case_id = "nn.functional.relu/forward/float16/input.values:subnormal"

    def keeps_the_negative_ones(experiment):
        x = operands(experiment)[0]
        return torch.where(x <= -torch.finfo(x.dtype).tiny, 0, x)

    assert status_of(case_id, keeps_the_negative_ones) is Status.FAIL


def test_an_intermediate_may_be_flushed():
    tiny = "tensor1.values:tiny/tensor2.values:tiny"
    case_id = f"addcdiv/forward/float32/S:4099/input.values:zeros/{tiny}/value:fraction"

    def kernel(experiment):
        x, above, below, factor = operands(experiment)
        assert (flushed(factor * above) == 0).any()
        return x + flushed(factor * above) / below

    assert status_of(case_id, kernel) is Status.PASS


def test_an_operand_may_be_flushed_when_it_is_halved():
    def kernel(experiment):
        x = operands(experiment)[0]
        return torch.special.modified_bessel_k0(torch.where(x < 0, x, flushed(x / 2) * 2))

    case_id = "special.modified_bessel_k0/forward/float32/S:4099/input.values:tiny"
    assert status_of(case_id, kernel) is Status.PASS


def test_lerp_may_have_either_formula_but_must_keep_what_is_not_finite():
    case_id = "lerp/forward/float32/end.values:special/input.values:special"

    def from_the_start(experiment):
        start, end, weight = operands(experiment)
        return start + weight * (end - start)

    assert status_of(case_id, from_the_start) is Status.PASS
    assert status_of(case_id, lambda each: from_the_start(each).nan_to_num(0)) is Status.FAIL
