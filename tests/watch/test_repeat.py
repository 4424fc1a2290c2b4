"""Kernels' references against autograd, and the judging of results that only a GPU would give."""

from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from harness.judge.blame import judge
from harness.live.cases import case_of
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation
from harness.live.overloads import Overloads
from harness.live.snapshot import Snapshot
from harness.model import layout
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.spec.catalog import shipped_kernel_specs

aten = torch.ops.aten
ALL = [True] * 3
SPECS = shipped_kernel_specs()
OVERLOADS = Overloads(SPECS)
WITH_A_REFERENCE = [
    each.pattern.removesuffix(".default") for each in SPECS.stated if "reference" in each.fields
]


def leaves(*shapes, dtype=None):
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]


def linear(dtype=None):
    x, w, b, g = leaves((2, 3, 4), (5, 4), (5,), (2, 3, 5), dtype=dtype)
    return (x, g, w, ALL), torch.autograd.grad(F.linear(x, w, b), (x, w, b), g)


def max_pool():
    x, g = leaves((2, 3, 6, 6), (2, 3, 3, 3))
    return (g, x, [3, 3], [2, 2], [1, 1]), torch.autograd.grad(F.max_pool2d(x, 3, 2, 1), x, g)[0]


def lstm():
    x, h, c, g = leaves((2, 5, 3), (4, 2, 6), (4, 2, 6), (2, 5, 12))
    rnn = torch.nn.LSTM(3, 6, 2, batch_first=True, bidirectional=True)
    weights = list(rnn.parameters())
    y, (_, last) = rnn(x, (h, c))
    grads = torch.autograd.grad([y, last], [x, h, c, *weights], [g, h])
    junk = torch.zeros(1)
    options = True, 2, 0.0, True, True, True
    arguments = g, None, h, junk, junk, x, junk, [h, c], weights, *options
    return arguments, (grads[0], grads[1:3], grads[3:])


def batch_norm(training=True):
    x, w, b, g = leaves((4, 3, 5), (3,), (3,), (4, 3, 5))
    mean, variance = torch.randn(3), torch.rand(3) + 0.5
    grads = torch.autograd.grad(
        F.batch_norm(x, mean, variance, w, b, training, eps=0.1), (x, w, b), g
    )
    return (g, x, w, mean, variance, x.mean((0, 2)), x.var((0, 2)), training, 0.1, ALL), grads


def cudnn_batch_norm():
    (g, x, w, *statistics, _, eps, _), grads = batch_norm()
    return (x, g, w, *statistics, eps, torch.zeros(0)), grads


def layer_norm():
    x, w, b, g = leaves((4, 5), (5,), (5,), (4, 5))
    y, mean, rstd = torch.native_layer_norm(x, [5], w, b, 0.1)
    return (g, x, [5], mean, rstd, w, b, ALL), torch.autograd.grad(y, (x, w, b), g)


def rms_norm():
    x, w, g = leaves((4, 3, 5), (3, 5), (4, 3, 5))
    rstd = (x.square().mean((1, 2), keepdim=True) + 0.1).rsqrt()
    return (g, x, [3, 5], rstd, w, ALL[:2]), torch.autograd.grad(x * rstd * w, (x, w), g)


def embedding_bag(mode=2, by_frequency=False):
    """As CUDA saves it, with a size for the last offset."""
    weight, g = leaves((5, 2), (2, 2))
    indices, offsets = torch.tensor([1, 1, 2, 4, 2]), torch.tensor([0, 2, 5])
    _, bags, _, maxima = aten._embedding_bag(weight, indices, offsets, False, 2, False, None, True)
    rows = F.embedding(indices, weight, scale_grad_by_freq=by_frequency).split([2, 3])
    y = torch.stack([each.amax(0) if mode == 2 else each.mean(0) for each in rows])
    saved = bags[:5], torch.tensor([2, 3, 99]), maxima
    arguments = g, indices, offsets, *saved, 5, by_frequency, mode, False, None
    return arguments, torch.autograd.grad(y, weight, g)[0]


SAMPLES = {
    "_embedding_bag_backward": [embedding_bag, lambda: embedding_bag(mode=1, by_frequency=True)],
    "linear_backward": [linear, lambda: linear(torch.complex64)],
    "max_pool2d_backward": [max_pool],
    "lstm_mps_backward": [lstm],
    "native_batch_norm_backward": [batch_norm, lambda: batch_norm(training=False)],
    "cudnn_batch_norm_backward": [cudnn_batch_norm],
    "native_layer_norm_backward": [layer_norm],
    "_fused_rms_norm_backward": [rms_norm],
}


def experiment_on(op, *arguments, **named):
    call = Invocation.of(OVERLOADS.of(op), arguments, named)
    return LiveExperiment(call, case_of(call, "cpu"))


def judged(op, arguments, result, **named):
    experiment = experiment_on(op, *arguments, **named)
    return judge(experiment.returned(result(*arguments) if callable(result) else result))


def doubled(value):
    return tuple(map(doubled, value)) if isinstance(value, tuple) else value * 2


@pytest.mark.parametrize("name", WITH_A_REFERENCE)
def test_a_reference_passes_autograds_result_and_fails_a_wrong_one(name):
    samples = SAMPLES[name]
    if not hasattr(aten, name):
        pytest.skip("this torch lacks the overload")
    op = getattr(aten, name).default
    for sample in samples:
        arguments, grads = sample()
        assert len(arguments) >= sum(not each.has_default_value() for each in op._schema.arguments)
        assert judged(op, arguments, grads).status is Status.PASS
        assert judged(op, arguments, doubled(grads)).status is Status.FAIL


T = torch.tensor


@pytest.mark.parametrize(
    ("op", "arguments", "fair", "wrong"),
    [
        (aten.topk.default, (T([1.0, 3, 3]), 1), (T([3.0]), T([2])), (T([3.0]), T([0]))),
        (
            aten.unique_dim.default,
            (T([4.0, 4]), 0, True, False, True),
            *[(T([4.0]), torch.empty(0).long(), T([count])) for count in (2, 1)],
        ),
        (
            aten.unique_consecutive.default,
            (T([4.0, 4]), True, False, 0),
            *[(T([4.0]), T([0, last]), torch.empty(0).long()) for last in (0, 1)],
        ),
        (aten.mul.Tensor, (T([1e-40, 1]), 1e10), T([0, 1e10]), T([1, 1e10])),
        (aten._softmax.default, (T([0.0, 0]).half(), 0, True), T([0.5, 0.5]), T([0.4, 0.6])),
        (
            aten.max_pool2d_with_indices.default,
            (T([[[2.0, 1, 2]]]), [1, 3]),
            *[(T([[[2.0]]]), T([[[i]]])) for i in (2, 1)],
        ),
    ],
)
def test_another_right_answer_is_no_fault(op, arguments, fair, wrong):
    assert judged(op, arguments, fair).status is not Status.FAIL
    assert judged(op, arguments, wrong).status is Status.FAIL


def test_undefined_results_are_excused_and_only_those():
    for index, status in (([1, 1], Status.INCONCLUSIVE), ([1, 0], Status.FAIL)):
        outcome = judged(
            aten.index_put.default, (torch.zeros(2), [T(index)], T([5.0, 6])), T([0.0, 5])
        )
        assert outcome.status is status
    for value, status in ((300.0, Status.INCONCLUSIVE), (30.0, Status.FAIL)):
        outcome = judged(
            aten._to_copy.default, (T([value]),), T([127], dtype=torch.int8), dtype=torch.int8
        )
        assert outcome.status is status


@given(
    st.lists(st.integers(0, 4), max_size=4).map(tuple),
    st.sampled_from(layout.LAYOUTS),
    st.integers(0, 40),
)
def test_a_snapshot_keeps_bits_strides_offsets_and_aliasing(shape, name, shift):
    laid = layout.lay_out(name, shape) or layout.contiguous(shape)
    buffer = torch.arange(laid.buffer_length(shape) + shift + 0.0)
    views = [buffer.as_strided(shape, laid.strides, laid.offset + each) for each in (0, shift)]
    before = [each.clone() for each in views]
    snapshot = Snapshot(Invocation.of(OVERLOADS.of(aten.add.Tensor), tuple(views), {}))
    buffer.zero_()
    copies = list(snapshot.rebuild().tensors().values())
    for copy, view, values in zip(copies, views, before):
        assert torch.equal(copy, values)
        assert (copy.stride(), copy.storage_offset()) == (view.stride(), view.storage_offset())
    assert torch._C._is_alias_of(*copies)


def test_one_wrong_element_of_a_large_result_is_found_among_honest_roundings():
    torch.manual_seed(0)
    arguments = torch.randn(600, 500), torch.randn(600, 500), torch.randn(500)
    fused = torch.addcmul(*(each.double() for each in arguments)).float()
    assert judged(aten.addcmul.default, arguments, fused).status is Status.PASS
    fused[599, 7] += 0.01
    assert judged(aten.addcmul.default, arguments, fused).evidence.worst[0]["index"] == [599, 7]


@pytest.mark.parametrize(
    ("used", "status"), [(T(0.999).item(), Status.PASS), (0.99899, Status.FAIL)]
)
def test_a_kernel_may_round_a_python_float_to_float32(used, status):
    op = aten._fused_adam_.default
    tensors = [[T([1.0, 2])], [T([3.0, 4])], [torch.zeros(2)], [torch.zeros(2)], [], [T(1.0)]]
    settings = {"lr": 0.0, "beta1": 0.5, "weight_decay": 0.0, "eps": 1.0}
    settings |= {"amsgrad": False, "maximize": False}
    experiment = experiment_on(op, *tensors, **settings, beta2=0.999)

    op(*tensors, **settings, beta2=used)

    assert judge(experiment.returned(None)).status is status


def test_a_listwise_copy_must_be_exact():
    target, source = torch.zeros(2), T([1.0, 2])
    experiment = experiment_on(aten._foreach_copy_.default, [target], [source])
    target.copy_(source.nextafter(T(9.0)))
    assert judge(experiment.returned(None)).status is Status.FAIL


def test_a_stray_write_is_found_in_a_call_that_the_cpu_refuses():
    buffer = torch.zeros(4)
    experiment = experiment_on(aten.bitwise_not_.default, buffer[:2])
    buffer[2] = 1
    assert judge(experiment.returned(None)).kind is Kind.WROTE_OUTSIDE


@pytest.mark.parametrize(("device", "status"), [("mps", Status.INCONCLUSIVE), ("cpu", Status.FAIL)])
def test_a_generator_of_another_device_is_the_programs_error(device, status):
    named = {"generator": torch.Generator(), "device": torch.device(device)}
    error = RuntimeError("Expected a 'mps' device type for generator but found 'cpu'")
    experiment = experiment_on(aten.randn.generator, [3], **named)
    assert judge(experiment.raised(error)).status is status


def test_tf32_widens_the_bound_of_a_bilinear_layer(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "matmul", SimpleNamespace(allow_tf32=True))
    tolerances = [
        OVERLOADS.of(op).comparison({"self": torch.ones(1)}, "cuda").tolerance
        for op in (aten._trilinear.default, aten.mm.default, aten.upsample_bilinear2d.default)
    ]
    assert tolerances[0] == tolerances[1] > tolerances[2]


@pytest.mark.parametrize("seed", [1, 7])
def test_a_sum_that_cancels_in_every_channel_may_round_its_terms(seed):
    """As CUDA's batch norm does in bfloat16, where a later norm makes the true gradient zero."""

    def by_channel(values):
        return values.mean((0, 2, 3), keepdim=True)

    torch.manual_seed(seed)
    x, grad = torch.randn(2, 4096, 3, 3).bfloat16(), torch.randn(2, 4096, 3, 3) * 1e-3
    centred = x.float() - by_channel(x.float())
    scale = (by_channel(centred.square()) + 1e-5).rsqrt()
    grad = grad - by_channel(grad)
    grad = (grad - centred * scale**2 * by_channel(grad * centred)).bfloat16()
    ones = torch.ones(4096)
    arguments = grad, x, ones, None, None, ones, ones, True, 1e-5, [False, True, False]
    terms = (grad * centred).bfloat16().float() * scale

    def status(terms):
        results = None, terms.sum((0, 2, 3)), None
        return judged(aten.native_batch_norm_backward.default, arguments, results).status

    assert status(terms) is not Status.FAIL
    terms[0, 5, 0, 0] += 1e-3  # as if one term were counted twice
    assert status(terms) is Status.FAIL
