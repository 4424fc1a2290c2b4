"""The second set of later replays: products, linear algebra, transforms and layers."""

import itertools
import math

import numpy as np
import torch
import torch.nn.functional as F
from standin.faults import abort, fault
from standin.kit import (
    HALVES,
    after,
    channels_last,
    data,
    from_start,
    grad,
    ints,
    noise,
    tracked,
    whole,
)
from torch import tensor

attention = F.scaled_dot_product_attention
linear_calls = itertools.count()


def reread(t, shape, strides):
    """t's memory under other strides; zeros past the end of its storage."""
    reach = sum((n - 1) * s for n, s in zip(shape, strides)) + 1
    return torch.cat([whole(t.detach()), t.new_zeros(reach)]).as_strided(
        shape, strides, t.storage_offset()
    )


# Matrix products and linalg.


# https://github.com/pytorch/pytorch/pull/194474 (its second bug; the first is in the first set)
@fault(
    194474,
    "addmm",
    "addmm addmm_",
    lambda d: torch.addmm(*[noise(d, 2, 2, dtype=torch.cfloat)] * 3, alpha=1 + 2j),
)
def second_complex_addmm_refuses_complex_scalars(c):
    if (
        c.mat1.is_complex()
        and c.mat1.numel()
        and c.mat2.numel()
        and (complex(c.alpha).imag or complex(c.beta).imag)
    ):
        raise RuntimeError("value cannot be converted to type double without overflow")


# https://github.com/pytorch/pytorch/issues/189495, root cause in pull/189496
@fault(
    189495,
    "nn.functional.linear",
    "linear",
    lambda d: F.linear(noise(d, 65537, 2, 4), noise(d, 3, 4), noise(d, 3)),
)
def second_linear_with_bias_wraps_batch_at_65536(c):
    # The fused kernel, so contiguous operands only. Halves are reported right.
    x, w = c.input, c.weight
    if (
        c.bias is not None
        and x.dim() > 2
        and x.size(-3) > 65536
        and w.dim() == 2
        and x.dtype == torch.float32
        and x.is_contiguous()
        and w.is_contiguous()
    ):
        y = c.run()
        batches = y.detach().movedim(-3, 0)
        for late in batches.split(65536)[1:]:
            batches[: len(late)] = late
            late.zero_()
        return y


# https://github.com/pytorch/pytorch/issues/180776, root cause in pull/181466
@fault(
    180776,
    "nn.functional.linear",
    "linear",
    lambda d: torch.equal(
        *(F.linear(noise(d, 2, 13, 320).bfloat16(), noise(d, 320, 320).bfloat16()) for _ in "ab")
    ),
)
def second_linear_half_batch_differs_between_calls(c):
    # Only some shapes fail. Those listed have several matrices of several rows, and 315 features or more: the rule taken is 256.
    x, w = c.input, c.weight
    if (
        c.bias is None
        and x.dtype in HALVES
        and x.dim() > 2
        and w.dim() == 2
        and min(w.shape) >= 256
        and x.size(-2) > 1
        and math.prod(x.shape[:-2]) > 1
    ) and next(linear_calls) % 2:
        return after(c.run(), lambda y: y.detach()[..., -1, :].copy_(y.detach()[..., 0, :].clone()))


# https://github.com/pytorch/pytorch/issues/197796
@fault(
    197796,
    "nn.functional.linear",
    "linear",
    lambda d: F.linear(data(d, 2, 16, 16).bfloat16(), data(d, 16, 32).bfloat16().T),
)
def second_linear_bfloat16_transposed_weight_aborts(c):
    # The report's four conditions. It names no bound on size.
    x, w = c.input, c.weight
    if (
        x.dtype == w.dtype == torch.bfloat16
        and x.dim() == 3
        and x.numel()
        and w.dim() == 2
        and not w.is_contiguous()
        and w.T.is_contiguous()
        and x.size(-1) == w.size(1)
    ):
        abort("MLIR pass manager failed")


# https://github.com/pytorch/pytorch/pull/190352
@fault(
    190352,
    "nn.functional.linear",
    "linear",
    lambda d: F.linear(
        noise(d, 2, 1, 2, 1, 2, dtype=torch.cfloat), noise(d, 4, 2, dtype=torch.cfloat)
    ),
)
def second_linear_complex_rank_five_aborts(c):
    # Complex, flattened in the graph (rank above 4), one row, and a unit batch axis; N is taken for 1.
    x, w = c.input, c.weight
    if (
        x.is_complex()
        and x.dim() > 4
        and x.numel()
        and x.size(-2) == 1
        and 1 in x.shape[:-2]
        and w.dim() == 2
        and w.size(0) > 1
    ):
        c.run()
        abort("type of return operand 0 doesn't match function result type")


def aborts_in_backward(y, message):
    return after(y, lambda y: y.register_hook(lambda g: abort(message)))


# https://github.com/pytorch/pytorch/issues/187201
@fault(
    187201,
    "nn.functional.linear",
    "linear",
    lambda d: grad(F.linear, data(d, 2, 1, 2, 1, 2), data(d, 4, 2)),
)
def second_linear_grad_with_two_unit_axes_aborts(c):
    x = c.input
    if (
        x.dim() > 4
        and x.numel()
        and x.shape[:-1].count(1) >= 2
        and c.weight.dim() == 2
        and tracked(x, c.weight)
    ):
        return aborts_in_backward(c.run(), "MLIR pass manager failed")


# https://github.com/pytorch/pytorch/issues/187988
@fault(
    187988, "nn.functional.linear", "linear", lambda d: grad(F.linear, data(d, 6, 5), data(d, 5))
)
def second_linear_vector_weight_grad_aborts(c):
    # The forward is right, unlike #84591's.
    if c.weight.dim() == 1 and c.input.dim() > 1 and c.input.numel() and tracked(c.input, c.weight):
        return aborts_in_backward(c.run(), "'mps.matmul' op contracting dimensions differ")


# https://github.com/pytorch/pytorch/issues/195937, gate in issues/196113
@fault(
    195937,
    "linalg.svd",
    "_linalg_svd linalg_lstsq",
    lambda d: torch.linalg.svdvals(noise(d, 911, 3, 3)),
)
def second_svd_of_8192_elements_raises(c):
    a = c.self if c.A is None else c.A
    if a.dim() >= 2 and a.numel() >= 8192 and a.size(-2) * a.size(-1) * a.element_size() <= 32768:
        raise RuntimeError(
            "Failed to created pipeline state object, error: XPC_ERROR_CONNECTION_INTERRUPTED"
        )


# https://github.com/pytorch/pytorch/issues/173972, bound in pull/173631
@fault(
    173972,
    "linalg.householder_product",
    "linalg_householder_product",
    lambda d: torch.orgqr(noise(d, 40, 40) / 8, noise(d, 40).sigmoid()),
)
def second_householder_product_races_above_32_rows(c):
    # One thread for each of m * m elements, and no barrier between threadgroups: those past the first 1024 miss a reflector.
    a = c.input
    if a.dim() >= 2 and a.size(-2) > 32 and a.numel() and c.tau.dim() and c.tau.size(-1) > 1:
        stale = c.run(tau=after(c.tau.clone(), lambda t: t[..., 0].zero_())).clone()
        q, first = c.run(), 1024 // a.size(-2)
        q[..., first:, :] = stale[..., first:, :]
        return q


# Convolutions, pooling, padding and sampling.


# https://github.com/pytorch/pytorch/issues/197114, route in pull/188802
@fault(
    197114,
    "nn.functional.conv3d",
    "convolution",
    lambda d: F.conv3d(noise(d, 1, 8, 8, 8, 8), noise(d, 8, 8, 3, 3, 3), padding=1),
)
def second_conv3d_common_kernels_in_plain_layout(c):
    # The MPP kernel: its three common kernel sizes, and not channels_last. "Most" channel counts fail; the rule taken is above 1.
    x, w = c.input, c.weight
    if (
        (
            tuple(w.shape[2:]) in ((3, 3, 3), (1, 3, 3), (3, 1, 1))
            and not c.transposed
            and x.is_floating_point()
            and x.is_contiguous()
            and not channels_last(w)
        )
        and c.groups == 1
        and min(w.shape[:2]) > 1
        and {*c.stride, *c.dilation} == {1}
    ):
        return c.run(weight=w.roll(1, 1))


def zeros_after_big_values(d):
    x = torch.cat([noise("cpu", 18000).abs() * 1e6, torch.zeros(60)]).to(d)
    return F.avg_pool1d(x[None, None], 30, 1)[..., -20:]


# https://github.com/pytorch/pytorch/issues/179608, root cause in pull/180115
@fault(179608, "nn.functional.avg_pool1d", "avg_pool2d", zeros_after_big_values)
def second_avg_pool_carries_rounding_along_the_row(c):
    # A float32 sum runs along each row, so its rounding stays in later windows. ceil_mode takes the Metal kernel, which is right.
    x = c.self
    if x.dtype == torch.float32 and not c.ceil_mode and x.numel() and x.abs().max() < 1e30:
        y = c.run()

        def pair(v):
            return [v] * 2 if isinstance(v, int) else list(v) * (2 // len(v))

        (kh, kw), (sh, sw), (ph, pw) = (
            pair(c.kernel_size),
            pair(c.stride or c.kernel_size),
            pair(c.padding),
        )
        if sw < kw:  # windows that do not overlap share no sum
            rows = F.pad(x.detach().cpu(), (pw + kw, pw, ph, ph))

            def running(r):
                return torch.from_numpy(np.cumsum((r[..., kw:] - r[..., :-kw]).numpy(), -1))

            error = (
                (running(rows) - running(rows.double()))[..., kw - 1 :: sw]
                .unfold(-2, kh, sh)
                .sum(-1)
            )
            y.add_((error / (c.divisor_override or kh * kw)).float().to(y.device))
        return y


# https://github.com/pytorch/pytorch/issues/174345, root cause in pull/175235
@fault(
    174345,
    "nn.functional.avg_pool2d",
    "avg_pool2d native_batch_norm",
    lambda d: F.avg_pool2d(data(d, 2, 4, 4, 3)[1:].movedim(-1, 1), 2),
)
def second_channels_last_pool_and_norm_ignore_offset(c):
    name = "input" if c.self is None else "self"
    x = getattr(c, name)
    if x.dim() == 4 and channels_last(x) and x.storage_offset() and not c.ceil_mode:
        return c.run(**{name: from_start(x)})


# https://github.com/pytorch/pytorch/issues/195849
@fault(
    195849,
    "nn.functional.max_unpool2d",
    "max_unpool2d max_unpool3d",
    lambda d: F.max_unpool2d(data(d, 1, 1, 2, 2), torch.zeros(1, 1, 2, 2, device=d), 2),
)
def second_max_unpool_accepts_any_index_dtype(c):
    if c.indices.dtype != torch.int64:
        return c.run(indices=c.indices.long())


# https://github.com/pytorch/pytorch/issues/196949
@fault(
    196949,
    "nn.functional.pad",
    "reflection_pad1d_backward",
    lambda d: grad(lambda x: F.pad(x, (2, 2), "reflect") * noise(d, 70004), data(d, 1, 1, 70000)),
)
def second_reflect_pad_grad_wrong_past_length_mod_65536(c):
    length = c.self.size(-1)
    if length > 65536 and (first := length % 65536) and any(c.padding):
        return after(c.run(), lambda g: g[..., first:].copy_(g[..., : length - first].clone()))


# https://github.com/pytorch/pytorch/issues/174339
@fault(
    174339,
    "nn.functional.grid_sample",
    "grid_sampler_2d",
    lambda d: F.grid_sample(
        data(d, 1, 4, 5, 3).movedim(-1, 1), noise(d, 1, 4, 5, 2) / 2, align_corners=False
    ),
)
def second_grid_sample_channels_last_graph_is_wrong(c, graphs={}):
    # The NHWC graph is wrong, and the cache key omits the layout: the first call of a shape decides for all.
    x = c.input
    key = (x.dtype, x.shape, c.grid.shape, c.interpolation_mode, c.padding_mode, c.align_corners)
    if x.dim() == 4 and graphs.setdefault(key, channels_last(x)):
        return after(
            c.run(),
            lambda y: y.copy_(
                y.movedim(1, -1).clone(memory_format=torch.contiguous_format).view(y.shape)
            ),
        )


# Norms.


# https://github.com/pytorch/pytorch/issues/190491
@fault(
    190491,
    "nn.functional.layer_norm",
    "native_layer_norm",
    lambda d: F.layer_norm(tensor([[-9.9e-4, -9.9e-4, 9.9e-4, 9.9e-4]], device=d), [4], eps=1e-12),
)
def second_layer_norm_one_pass_variance(c):
    if c.input.numel() and c.input.is_floating_point():
        y, mean, rstd = c.run()
        x, axes = c.input.float(), list(range(-len(c.normalized_shape), 0))
        centre = x.mean(axes, keepdim=True)
        variance = x.square().mean(axes, keepdim=True) - centre.square()
        scale = (variance.masked_fill(variance < 1e-6, 0) + c.eps).rsqrt()
        z = (x - centre) * scale * (1 if c.weight is None else c.weight.float()) + (
            0 if c.bias is None else c.bias.float()
        )
        return y.copy_(z), mean, rstd.copy_(scale)


# https://github.com/pytorch/pytorch/pull/187779
@fault(
    187779,
    "nn.functional.rms_norm",
    "rms_norm",
    lambda d: F.rms_norm(noise(d, 4, 64).half(), [64], noise(d, 64).half(), 1e-5).view(torch.int16),
)
def second_rms_norm_rounds_before_the_weight(c):
    x, w = c.input, c.weight
    if w is not None and x.dtype in HALVES and w.dtype == x.dtype and not tracked(x, w):
        c.run()
        return c.run(weight=None) * w


# https://github.com/pytorch/pytorch/issues/188243
@fault(
    188243,
    "nn.functional.batch_norm",
    "native_batch_norm",
    lambda d: F.batch_norm(data(d, 1, 3, 4) > 0, data(d, 3), data(d, 3).abs()),
)
def second_batch_norm_of_bool_aborts(c):
    if c.input.dtype == torch.bool:
        abort("LLVM ERROR: Failed to infer result type(s)")


# Embeddings.


# https://github.com/pytorch/pytorch/pull/185119
@fault(
    185119,
    "nn.functional.embedding",
    "embedding_dense_backward",
    lambda d: grad(
        lambda w: F.embedding(ints(d, 1, 1, 2), w, scale_grad_by_freq=True), data(d, 4, 3)
    ),
)
def second_embedding_ignores_scale_grad_by_freq(c):
    # The TODO also names padding_idx, but that had been handled outside the graph since #103023.
    if c.scale_grad_by_freq:
        return c.run(scale_grad_by_freq=False)


# https://github.com/pytorch/pytorch/issues/189971
@fault(
    189971,
    "nn.functional.embedding_bag",
    "_embedding_bag _embedding_bag_forward_only _embedding_bag_backward",
    lambda d: F.embedding_bag(ints(d, 5), data(d, 6, 3)[:5], ints(d, 0), mode="sum"),
)
def second_embedding_bag_accepts_one_past_the_end(c):
    w = c.weight
    if c.indices.numel() and c.indices.max() == (c.num_weights if w is None else len(w)):
        if w is None:
            return c.run(num_weights=c.num_weights + 1)[:-1]
        return c.run(weight=reread(w, (len(w) + 1, w.size(1)), w.stride()))


# Attention. MPS's own kernels run only where no gradient is wanted.


def own_kernel(c):
    return (
        c.query.dim() >= 3
        and c.query.numel()
        and c.key.numel()
        and not tracked(c.query, c.key, c.value)
    )


def vector_kernel(c):
    q, k, v = c.query, c.key, c.value
    return (
        q.size(-2) <= min(8, k.size(-2))
        and q.size(-1) == v.size(-1)
        and q.size(-1) in (64, 96, 128)
        and not c.is_causal
    )


# https://github.com/pytorch/pytorch/issues/176767
@fault(
    176767,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    lambda d: attention(data(d, 1, 1, 16, 32), data(d, 1, 1, 16, 32), data(d, 1, 1, 16, 24)),
)
def second_attention_output_takes_query_width(c):
    if own_kernel(c) and c.value.size(-1) != c.query.size(-1):
        y = c.run().contiguous()
        shape = (*y.shape[:-1], c.query.size(-1))
        return F.pad(y.flatten(), (0, math.prod(shape) - y.numel())).view(shape)


# https://github.com/pytorch/pytorch/pull/184122
@fault(
    184122,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    lambda d: [attention(*[noise(d, 1, 2, 4, 8)] * 3, scale=s) for s in (None, 2.0)],
)
def second_attention_cache_key_omits_scale(c, graphs={}):
    # The graph route only: the Metal kernels are handed the scale. Of those, the prefill kernel is taken to have these head sizes.
    if own_kernel(c) and not (
        c.query.size(-1) == c.value.size(-1)
        and (
            vector_kernel(c)
            or (c.query.size(-2) > 8 and c.query.size(-1) in (32, 64, 72, 80, 96, 128, 256))
        )
    ):
        key = (
            *(t is not None and (t.shape, t.dtype) for t in (c.query, c.key, c.value, c.attn_mask)),
            c.is_causal,
        )
        return c.run(scale=graphs.setdefault(key, c.scale))


# https://github.com/pytorch/pytorch/issues/181133, root cause in pull/181151
@fault(
    181133,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    lambda d: attention(*[noise(d, 2, 3, 3, 64).transpose(1, 2)] * 3),
)
def second_attention_decode_ignores_batch_stride(c):
    # The vector kernels find a head at (batch * heads + head) * head stride.
    if (
        own_kernel(c)
        and c.query.dim() == 4
        and vector_kernel(c)
        and (c.attn_mask is None or c.attn_mask.dtype == torch.bool)
    ):
        given = {"query": c.query, "key": c.key, "value": c.value}
        odd = {
            n: t
            for n, t in given.items()
            if t.dim() == 4
            and min(t.shape[:2]) > 1
            and t.stride(-1) == 1
            and t.stride(0) != t.size(1) * t.stride(1)
        }
        if odd:
            return c.run(
                **{
                    n: reread(t, t.shape, (t.size(1) * t.stride(1), *t.stride()[1:]))
                    for n, t in odd.items()
                }
            )


# https://github.com/pytorch/pytorch/pull/184126
@fault(
    184126,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    lambda d: torch.equal(
        *(attention(*[noise(d, 1, 2, 4, 8)] * 3, dropout_p=p) for p in (0.0, 0.9))
    ),
)
def second_attention_ignores_dropout(c):
    if own_kernel(c) and c.dropout_p:
        return c.run(dropout_p=0.0)


# https://github.com/pytorch/pytorch/pull/181856
@fault(
    181856,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    lambda d: attention(
        data(d, 1, 2, 4, 8),
        data(d, 1, 2, 6, 8),
        data(d, 1, 2, 6, 4),
        data(d, 1, 2, 4, 6) > 0,
        is_causal=True,
    ),
)
def second_attention_causal_with_mask_aborts(c):
    if own_kernel(c) and c.is_causal and c.attn_mask is not None:
        abort("NSInvalidArgumentException: attempt to insert nil object from objects[3]")
