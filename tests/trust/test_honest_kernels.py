"""A kernel that only adds in another order, or refuses in other words, raises no alarm."""

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from harness.model.kinds import Kind
from harness.model.status import Status
from tests.conftest import TESTS
from tests.engine.support import OUT, cases, outcomes_in
from tests.trust.test_blame import outcome_of, status_of

HONEST = [TESTS / "trust" / "honest.py"]
EXPECTED = {
    "one-running-sum-in-float32": {
        "cumsum/forward/float32/S:65540x4/dim:0": Status.PASS,
        "cumsum/forward/float32/S:65540x4/dim:0/input.values:positive": Status.PASS,
        "cumsum/forward/float32/S:65540x4/dim:0/input.values:descending": Status.PASS,
        "cumsum/forward/float32/S:65540x4/dim:0/input.layout:expanded": Status.PASS,
        "cumsum/forward/float32/S:2048x3x3x1x2x1/dim:-6/input.layout:expanded": Status.PASS,
        "cumulative_trapezoid/forward/float32/S:1x131072x2/dim:-2/dx:0.375/y.values:shifted": (
            Status.PASS
        ),
    },
    "leaks-a-rounding-of-its-peak": {
        "stft/backward/float32/F:1088/L:1088/center:false/gradient:sum/window.values:thresholds": (
            Status.PASS
        ),
        "fft.irfft2/forward/bool/variant:real/S:2x2x65600": Status.PASS,
    },
    "two-passes-in-float32": {
        "std/forward/float32/S:2x512x2x3/input.values:thresholds": Status.INCONCLUSIVE,
    },
    "factors-of-the-other-sign": {
        "linalg.qr/forward/float32/A:wide/B:scalar/N:2/X:65600": Status.PASS,
    },
    "expands-the-mask-first": {
        "masked_fill/inplace/float32/input.shape:ones": Status.REFUSED,
        "masked_fill/inplace/float32/input.shape:scalar": Status.REFUSED,
    },
    "rounds-its-mean-otherwise": {
        "native_batch_norm/backward/float32/C:65600/P:scalar/gradient:sum": Status.PASS,
        "nn.BatchNorm2d/backward/float32/C:256/N:1/affine:false/gradient:sum"
        "/input.values:ascending": Status.PASS,
    },
    "will-not-write-twice": {
        "index_put/outside/float32/variant:accumulate/form:inplace/input.layout:expanded": (
            Status.REFUSED
        ),
    },
    "a-fused-tanh": {"nn.RNN/forward/float32/variant:dropout": Status.PASS},
    "subtracts-a-rounded-total": {
        "nn.functional.scaled_dot_product_attention/backward/float16/variant:prefill/gradient:sum"
        "/key.values:positive/value:wider/value.values:positive": Status.PASS,
    },
    "negates-complex-zeros": {
        "bfloat16/forward/complex64/S:6x4x2x3/input.layout:negated/input.values:zeros": Status.PASS,
    },
    "meets-a-nan-before-its-input": {
        "nn.functional.grid_sample/forward/bfloat16/variant:2d/B:1/C:1/OH:1/W:4096"
        "/grid.layout:permuted/input.layout:channels_last_chunk/input.values:ties"
        "/padding_mode:border": Status.REFERENCE_FAILED,
    },
    "divides-by-zero-unchecked": {"unravel_index/outside/int64/shape:0_0_0": Status.INCONCLUSIVE},
}
# Apart from the rest, since other ops call these kernels too.
BUILT_INS = {
    "a-sine-two-units-off": "sinc/backward/float32/S:65536",
    "a-root-one-unit-off": (
        "nn.functional.cosine_embedding_loss/forward/float32/B:1/C:8192"
        "/input1.layout:expanded_last/input1.values:shifted"
        "/input2.layout:expanded_all/input2.values:shifted/seed:109"
    ),
}


def test_honest_kernels_raise_no_alarm(tmp_path, mpsdiff, standin):
    expected = {case: status for each in EXPECTED.values() for case, status in each.items()}
    device = standin(faults=list(EXPECTED), catalogue=HONEST)

    mpsdiff("run", *cases(*expected), "--max-memory", "4GB", *OUT, env=device)

    assert {case: each.status for case, each in outcomes_in(tmp_path).items()} == expected


def test_a_formula_that_cancels_may_magnify_a_built_ins_last_bits(tmp_path, mpsdiff, standin):
    device = standin(faults=list(BUILT_INS), catalogue=HONEST)

    mpsdiff("run", *cases(*BUILT_INS.values()), *OUT, env=device)

    outcomes = outcomes_in(tmp_path)
    for case in BUILT_INS.values():
        assert outcomes[case].status is Status.PASS
        assert outcomes[case].share > 0


@given(st.integers(2, 2**16), st.integers(0, 99))
def test_a_running_sum_passes_at_any_length_and_one_without_a_term_does_not(length, seed):
    terms = torch.randn(length, generator=torch.Generator().manual_seed(seed))
    terms[-1] = 1
    totals = torch.from_numpy(terms.numpy().cumsum(dtype="float32"))
    add_up = torch.ops.aten.sum.default

    assert status_of(add_up, (terms,), totals[-1]) is Status.PASS
    assert status_of(add_up, (terms,), totals[-2]) is Status.FAIL


@given(st.integers(2, 2**12), st.floats(1, 2, width=32))
@example(2048, 1.974)  # drifts about as far as any
def test_a_running_sum_of_equal_terms_passes_and_one_without_a_term_does_not(length, term):
    terms = torch.tensor(term).expand(length)
    totals = torch.from_numpy(terms.numpy().cumsum(dtype="float32"))
    without_the_last = torch.cat([totals[:-1], totals[-2:-1]])
    scan = torch.ops.aten.cumsum.default

    assert status_of(scan, (terms, 0), totals) is Status.PASS
    assert status_of(scan, (terms, 0), without_the_last) is Status.FAIL


def test_a_long_scan_is_held_to_its_first_elements():
    terms = 1 + torch.rand(2**16, generator=torch.Generator().manual_seed(0))
    shifted = terms.cumsum(0) + 0.25

    assert status_of(torch.ops.aten.cumsum.default, (terms, 0), shifted) is Status.FAIL


@pytest.mark.parametrize("length", [300, 4096, 65540])
def test_a_long_product_in_half_precision_is_still_caught(length):
    generator = torch.Generator().manual_seed(0)
    left, right = (torch.randn(size, generator=generator) for size in ((8, length), (length, 8)))
    rounded = left.half().float() @ right.half().float()

    assert status_of(torch.ops.aten.mm.default, (left, right), rounded) is Status.FAIL


def test_a_wrong_infinity_is_no_near_miss_beside_a_result_that_overflows():
    exponents = torch.tensor([1.0, 2.0, 500.0])
    results = exponents.exp()
    results[0] = torch.inf

    assert (
        outcome_of(torch.ops.aten.exp.default, (exponents,), results).kind is Kind.WRONG_NONFINITE
    )
