"""The third set of later replays: products, linear algebra, transforms and layers."""

import math

import torch
import torch.nn.functional as F
from standin.faults import abort, fault
from standin.kit import HALVES, data, gapped, grad, module, noise, packed, tracked, whole
from torch import nan, nn, tensor
from torch._prims_common import suggest_memory_format


def destination(c):
    """The name of the argument that the call writes to, if the caller gave one."""
    return "self" if c.op._schema.name.endswith("_") else "out" if c.out is not None else None


def written_row_major(c, name):
    """The right values, laid down from the destination's first element as if it were contiguous."""
    out = getattr(c, name)
    y = c.run(**{name: out.clone(memory_format=torch.contiguous_format)})
    if y.shape == out.shape and whole(out).numel() - out.storage_offset() >= out.numel():
        packed(out).copy_(y)
        return out


# Matrix products.


# https://github.com/pytorch/pytorch/pull/187255
@fault(
    187255,
    "mm",
    "mm addmm addmm_",
    lambda d: torch.mm(noise(d, 3, 4), noise(d, 4, 5), out=torch.zeros(3, 10, device=d)[:, ::2]),
)
def third_mm_misses_strides_of_out(c):
    # By the fix, the graph mis-writes a non-contiguous output. The damage taken is a write that ignores the strides.
    if (
        (name := destination(c))
        and gapped(getattr(c, name))
        and getattr(c, name).is_floating_point()
    ):
        return written_row_major(c, name)


# https://github.com/pytorch/pytorch/pull/193385
@fault(
    193385,
    "mm",
    "mm addmm addmm_ bmm",
    lambda d: torch.mm(noise(d, 3, 4), noise(d, 4, 5), out=torch.zeros(2, 3, 5, device=d)[1]),
)
def third_mm_never_writes_out_with_offset(c):
    # The graph writes to a gathered copy. A strided out had been routed away by #187255.
    if name := destination(c):
        out = getattr(c, name)
        if (
            out.is_floating_point()
            and out.is_contiguous()
            and out.storage_offset()
            and c.run(**{name: out.clone()}).shape == out.shape
        ):
            return out


# https://github.com/pytorch/pytorch/pull/191835, also pull/177522
@fault(
    191835,
    "bmm",
    "bmm",
    lambda d: torch.bmm(
        noise(d, 4, 3, 5, dtype=torch.cfloat), noise(d, 4, 5, 2, dtype=torch.cfloat).conj()
    ),
)
def third_bmm_skips_lazy_conjugate(c):
    if raw := {name: t.conj() for name, t in (("self", c.self), ("mat2", c.mat2)) if t.is_conj()}:
        return c.run(**raw)


# https://github.com/pytorch/pytorch/issues/167727, fixed by pull/167826
@fault(
    167727,
    "addmm",
    "mm addmm addmm_",
    lambda d: torch.addmm(
        *(noise(d, *s, dtype=torch.cfloat) for s in ((4, 3), (4, 10000), (10000, 3))), beta=0.5
    ),
)
def third_complex_mm_long_contraction_loses_terms(c):
    # The report has 100 right and 10000 wrong, with 99% of the sum gone. The bound, 2048, is the fix's.
    name = "self" if c.mat1 is None else "mat1"
    a, b = getattr(c, name), c.mat2
    if a.is_complex() and a.dim() == b.dim() == 2 and a.size(1) == b.size(0) > 2048:
        return c.run(**{name: a[:, :64], "mat2": b[:64]})


# https://github.com/pytorch/pytorch/issues/167154
@fault(
    167154,
    "nn.functional.linear",
    "linear",
    lambda d: F.linear(noise(d, 4, 8).expand(5, 4, 8), noise(d, 3, 8), noise(d, 3)),
)
def third_linear_expanded_input_aborts(c):
    # The input is wrapped as if packed, which asserts when its buffer holds fewer elements than it has.
    x = c.input
    if (
        x.is_floating_point()
        and gapped(x)
        and c.weight.numel()
        and x.untyped_storage().nbytes() < (x.storage_offset() + x.numel()) * x.element_size()
    ):
        abort("buffer is not large enough")


# Linalg.


# https://github.com/pytorch/pytorch/pull/184588
@fault(
    184588,
    "linalg.cholesky_ex",
    "linalg_cholesky_ex",
    lambda d: torch.linalg.cholesky_ex(tensor([[4.0, 1.0], [1.0, nan]], device=d)).info,
)
def third_cholesky_takes_nan_pivot_for_positive(c):
    a = c.self
    if a.dtype == torch.float32 and a.dim() >= 2 and a.isnan().any():
        factor, info = c.run(check_errors=False)
        stopped = (info.long() - 1).clamp(min=0)[..., None]
        unnoticed = (info > 0) & factor.diagonal(0, -2, -1).gather(-1, stopped)[..., 0].isnan()
        info.masked_fill_(unnoticed, 0)
        if not (c.check_errors and info.any()):
            late = torch.arange(a.size(-1), device=a.device) >= stopped
            rest = late[..., None] & late[..., None, :] & unnoticed[..., None, None]
            return factor.masked_fill_(rest.triu() if c.upper else rest.tril(), nan), info


def complex_cholesky(d):
    a = noise("cpu", 6, 6, dtype=torch.cfloat)
    return torch.linalg.cholesky((a @ a.mH + 6 * torch.eye(6)).to(d))


# https://github.com/pytorch/pytorch/pull/191836
@fault(191836, "linalg.cholesky", "linalg_cholesky_ex", complex_cholesky)
def third_cholesky_of_complex_runs_real_kernel(c):
    # No guard for complex, so the float kernel ran. The damage taken is a factor of the real part alone.
    if c.self.is_complex():
        return c.run(self=c.self.resolve_conj().real.to(c.self.dtype))


# https://github.com/pytorch/pytorch/pull/195861
@fault(
    195861,
    "linalg.solve_triangular",
    "linalg_solve_triangular",
    lambda d: torch.linalg.solve_triangular(
        noise(d, 3, 3).triu() + 4 * torch.eye(3, device=d),
        noise(d, 3, 2),
        upper=True,
        out=torch.zeros(2, 3, device=d).T,
    ),
)
def third_solve_triangular_misses_strides_of_out(c):
    if gapped(c.out):
        return written_row_major(c, "out")


# https://github.com/pytorch/pytorch/issues/187567 (the comment of 2026-09-19), root cause in pull/187748
@fault(187567, "linalg.qr", "linalg_qr", lambda d: torch.linalg.qr(noise(d, 65536, 2)).R)
def third_qr_of_tall_matrix_wants_square_workspace(c):
    # Q is built in an m x m workspace. The limit on a buffer depends on the Mac; the one size reported is taken for it.
    a = c.A
    if (
        c.mode != "r"
        and a.dim() >= 2
        and a.numel()
        and (size := math.prod(a.shape[:-1]) * a.size(-2) * a.element_size()) >= 2**34
    ):
        raise RuntimeError(f"Invalid buffer size: {size / 2**30:.2f} GiB")


# Pooling and norms.


# https://github.com/pytorch/pytorch/issues/168246
@fault(
    168246,
    "nn.functional.max_pool2d",
    "max_pool2d max_pool3d_with_indices",
    lambda d: F.max_pool2d(data(d, 1, 1, 4), 2),
)
def third_max_pool_accepts_window_larger_than_input(c):
    # The two kernels that size their own output. A negative size still fails, when the output is allocated.
    x, axes = c.self, 2 if "2d" in c.op.name() else 3

    def each(v):
        return [v] * axes if isinstance(v, int) else list(v) * axes if len(v) == 1 else list(v)

    settings = [each(v) for v in (c.kernel_size, c.stride or c.kernel_size, c.padding, c.dilation)]
    if (
        x.dim() - axes in (1, 2)
        and x.numel()
        and c.out is None
        and all(len(v) == axes for v in settings)
    ) and all(min(k, s, d) > 0 and 0 <= p <= k // 2 for k, s, p, d in zip(*settings)):
        sizes = [
            (n + 2 * p - d * (k - 1) - 1 + (s - 1) * c.ceil_mode) // s + 1
            for n, k, s, p, d in zip(x.shape[-axes:], *settings)
        ]
        if min(sizes) == 0:
            y = x.new_empty(*x.shape[:-axes], *sizes)
            return y if axes == 2 else (y, y.long())


# https://github.com/pytorch/pytorch/issues/190645
@fault(
    190645,
    "nn.functional.batch_norm",
    "native_batch_norm",
    lambda d: F.batch_norm(noise(d, 2, 3, 4, 5, 6).movedim(-1, 1), None, None, training=True),
)
def third_batch_norm_channels_last_3d_aborts(c):
    # The reported permutation is channels_last_3d, for which no shape is filled in.
    if (
        c.input.dim() == 5
        and c.input.numel()
        and suggest_memory_format(c.input) == torch.channels_last_3d
    ):
        abort("NSRangeException: index 4 beyond bounds for empty array")


# https://github.com/pytorch/pytorch/pull/178775, for issues/178770
@fault(
    178775,
    "nn.functional.batch_norm",
    "native_batch_norm native_batch_norm_backward",
    lambda d: F.batch_norm(
        noise(d, 2, 3, 4).half(), None, None, noise(d, 3), data(d, 3), training=True
    ),
)
def third_batch_norm_float_affine_on_half_aborts(c):
    # The weight and bias, in training too; #154887 was the running statistics in eval.
    if (
        c.input.dtype in HALVES
        and c.input.numel()
        and any(p is not None and p.dtype == torch.float32 for p in (c.weight, c.bias))
    ):
        abort("input types are not broadcast compatible")


# Activations.


def nan_becomes(c, value):
    if c.self.is_floating_point():
        lost = c.self.isnan()
        return c.run().masked_fill_(lost, value)


# https://github.com/pytorch/pytorch/pull/183710
@fault(
    183710,
    "nn.functional.softshrink",
    "softshrink",
    lambda d: F.softshrink(tensor([nan, 1.0], device=d)),
)
def third_softshrink_turns_nan_to_zero(c):
    return nan_becomes(c, 0)


# https://github.com/pytorch/pytorch/pull/183939
@fault(
    183939,
    "nn.functional.hardsigmoid",
    "hardsigmoid hardsigmoid_",
    lambda d: F.hardsigmoid(tensor([nan, 1.0], device=d)),
)
def third_hardsigmoid_turns_nan_to_zero(c):
    return nan_becomes(c, 0)


# https://github.com/pytorch/pytorch/pull/189393
@fault(
    189393,
    "nn.functional.threshold",
    "threshold threshold_",
    lambda d: F.threshold(tensor([nan, 1.0], device=d), 0.5, 7.0),
)
def third_threshold_turns_nan_to_value(c):
    return nan_becomes(c, c.value)


# https://github.com/pytorch/pytorch/pull/193389, for issues/131736 (2024)
@fault(
    193389,
    "nn.functional.softplus",
    "softplus softplus_backward",
    lambda d: F.softplus(data(d, 2, 3).movedim(0, 1)),
)
def third_softplus_of_permuted_input_is_zero(c):
    # The result takes the input's permutation, and the graph writes to a gathered copy of it.
    y = c.run()
    return y.zero_() if gapped(y) else y


# Losses.


def nll_grad_of_vector(d):
    one = torch.ones((), device=d)
    return torch.ops.aten.nll_loss_backward(
        one, data(d, 3), tensor([0, 1, 2], device=d), None, 0, -100, one
    )


# https://github.com/pytorch/pytorch/pull/195411
@fault(195411, "nn.functional.nll_loss", "nll_loss_backward", nll_grad_of_vector)
def third_nll_loss_grad_of_vector_uses_every_target(c):
    # One thread for each target, though a vector has one loss. Unreduced, the extra ones read past grad_output.
    if c.self.dim() == 1 and c.target.numel() > 1:
        g = c.run()
        for label in c.target[1:].tolist():
            if label != c.ignore_index and 0 <= label < len(g):
                scale = (1 if c.weight is None else c.weight[label]) / (
                    c.total_weight if c.reduction == 1 else 1
                )
                g[label] = -c.grad_output.sum() * scale if c.reduction else torch.finfo(g.dtype).max
        return g


# https://github.com/pytorch/pytorch/issues/166746, root cause in keras-team/keras/pull/23633
@fault(
    166746,
    "nn.functional.binary_cross_entropy",
    "binary_cross_entropy_backward",
    lambda d: grad(
        lambda x: F.binary_cross_entropy(x, noise(d, 2, 3, 1).sigmoid(), reduction="none"),
        data(d, 2, 3, 1).sigmoid(),
    ),
)
def third_bce_grad_squeezes_input_but_not_upstream(c):
    x, upstream = c.self, c.grad_output
    if c.reduction == 0 and x.numel() and 1 in x.shape:
        slope = c.run(grad_output=torch.ones_like(upstream))
        if any(
            m != n and 1 not in (m, n)
            for m, n in zip(upstream.shape[::-1], slope.squeeze().shape[::-1])
        ):
            abort("'mps.multiply' op operands don't have broadcast-compatible shapes")
        # Where they do broadcast, the product is too big, and the gradient is its first elements.
        left, right = torch.broadcast_tensors(upstream, slope.squeeze())
        first = torch.unravel_index(torch.arange(x.numel()), left.shape)
        return slope.copy_((left[first] * right[first]).view(x.shape))


# Attention and RNNs.


# https://github.com/pytorch/pytorch/pull/189631
@fault(
    189631,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    lambda d: F.scaled_dot_product_attention(noise(d, 1, 1, 64), *[noise(d, 2, 1, 1, 64)] * 2),
)
def third_attention_cannot_broadcast_query(c):
    # MPS's own kernel, so no gradient. A query that is not of rank 4 has the result viewed back to its own batch shape.
    q = c.query
    if q.dim() >= 3 and q.dim() != 4 and q.numel() and not tracked(q, c.key, c.value):
        y, shape = c.run(), [*q.shape[:-1], c.value.size(-1)]
        if y.numel() > math.prod(shape):
            raise RuntimeError(f"shape '{shape}' is invalid for input of size {y.numel()}")
        return y


# https://github.com/pytorch/pytorch/issues/175189 (its second bug; the first is in an earlier set)
@fault(
    175189,
    "nn.LSTM",
    "lstm",
    lambda d: grad(
        lambda x: module(d, nn.LSTM, 3, 4)(x)[0].square(), noise(d, 2, 5, 3).transpose(0, 1)
    ),
)
def third_lstm_grad_of_permuted_input_is_scrambled(c):
    # Only the input's gradient is wrong. It is taken to be written in row-major order into a tensor with the input's layout.
    if c.input is not None and gapped(c.input) and tracked(c.input):
        x, strides = c.input.view_as(c.input), torch.empty_like(c.input).stride()
        x.register_hook(lambda g: g if g is None else g.contiguous().as_strided(g.shape, strides))
        return c.run(input=x)
