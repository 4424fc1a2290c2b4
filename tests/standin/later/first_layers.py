"""The first set of later replays: products, linear algebra, transforms and layers."""

import math

import torch
import torch.nn.functional as F
from standin.faults import abort, fault
from standin.kit import (
    HALVES,
    INTERNAL_ASSERT,
    after,
    channels_last,
    data,
    gapped,
    grad,
    ints,
    module,
    noise,
    packed,
    whole,
)
from torch import nan, nn, tensor
from torch._prims_common import suggest_memory_format

# Matrix products, linalg and fft.


def adds_zero_times_input(c):
    poison = c.self * 0
    return c.run().add_(poison)


# https://github.com/pytorch/pytorch/issues/187521
@fault(
    187521,
    "baddbmm",
    "baddbmm baddbmm_",
    lambda d: torch.full((1, 1, 1), nan, device=d).baddbmm(
        data(d, 1, 1, 1), data(d, 1, 1, 1), beta=0
    ),
)
def first_baddbmm_beta_zero_keeps_nan(c):
    if c.beta == 0 and c.self.is_floating_point() and c.batch1.numel() and c.batch2.numel():
        return adds_zero_times_input(c)


# https://github.com/pytorch/pytorch/pull/194474
@fault(
    194474,
    "addbmm",
    "addbmm addbmm_ baddbmm baddbmm_",
    lambda d: torch.full((2, 2), nan, dtype=torch.cfloat, device=d).addbmm(
        *[noise(d, 3, 2, 2, dtype=torch.cfloat)] * 2, beta=0
    ),
)
def first_complex_addbmm_beta_zero_keeps_nan(c):
    # The Metal kernel's bug. By the report, complex addmm was still on MPSGraph, which drops the input.
    if c.beta == 0 and c.self.is_complex() and c.batch1.numel() and c.batch2.numel():
        return adds_zero_times_input(c)


# https://github.com/pytorch/pytorch/pull/187879
@fault(
    187879,
    "baddbmm",
    "addbmm addbmm_ baddbmm baddbmm_",
    lambda d: data(d, 2, 3, 4).baddbmm(data(d, 2, 3, 0), data(d, 2, 0, 4)),
)
def first_baddbmm_of_empty_raises(c):
    if c.batch1.numel() == 0 or c.batch2.numel() == 0:
        y = c.run()
        if c.op.name().startswith("aten::addbmm") and c.batch1.size(0) == 0:
            return y.zero_()  # the one guard there was, which forgets beta * input
        raise RuntimeError(INTERNAL_ASSERT)


# https://github.com/pytorch/pytorch/issues/189134
@fault(
    189134,
    "linalg.solve",
    "_linalg_solve_ex",
    lambda d: torch.linalg.solve(noise(d, 2, 3, 3), noise(d, 3, 1)),
)
def first_solve_does_not_broadcast_rhs(c):
    a, b = c.A, c.B
    axes = 1 if b.dim() == 1 or b.shape == a.shape[:-1] else 2
    given = math.prod(b.shape[:-axes])
    if 0 < given < math.prod(a.shape[:-2]):
        results = c.run()
        batch = results[0].shape[:-axes]
        unsolved = (
            torch.arange(math.prod(batch), device=a.device).view(*batch, *[1] * axes) >= given
        )
        results[0].masked_fill_(unsolved, 0)
        return results


def gram_of_u(d):
    u = torch.linalg.svd(noise(d, 8, 32, 2).repeat(1, 1, 16), full_matrices=False).U
    return (u.mT @ u).round(decimals=2)


# https://github.com/pytorch/pytorch/issues/196112, root cause in pull/196139
@fault(196112, "linalg.svd", "_linalg_svd", gram_of_u)
def first_svd_null_space_columns_collapse(c):
    # Only in the Jacobi kernel, whose gate is recent.py's. The noise floor taken is 4 eps of the largest singular value.
    a = c.A
    if (
        c.compute_uv
        and a.dim() >= 2
        and a.numel() >= 8192
        and a.size(-2) * a.size(-1) * a.element_size() <= 32768
    ):
        u, s, vh = c.run()
        null = s <= s[..., :1] * 4 * torch.finfo(s.dtype).eps
        derived = u if a.size(-2) >= a.size(-1) else vh.mT  # the factor formed as A V / sigma
        derived[..., : s.size(-1)].masked_fill_(null[..., None, :], 0)
        return u, s, vh


# https://github.com/pytorch/pytorch/issues/186885, root cause in pull/186967
@fault(
    186885,
    "fft.fftn",
    "_fft_c2c _fft_r2c _fft_c2r",
    lambda d: torch.fft.fftn(
        noise(d, 2, 1, 1, 1, 2, 2, dtype=torch.cfloat), dim=(1, 2), norm="forward"
    ),
)
def first_fft_outer_axis_aborts(c):
    if any(axis % c.self.dim() < c.self.dim() - 4 for axis in c.dim):
        abort("original module failed verification")


# Convolutions and pooling.


# https://github.com/pytorch/pytorch/issues/192212, root cause in pull/192303
@fault(
    192212,
    "nn.functional.conv2d",
    "convolution convolution_backward",
    lambda d: F.conv2d(data(d, 2, 4, 6, 6), data(d, 3, 4, 3, 3, 3)[:, :, 1]),
)
def first_conv2d_ignores_weight_strides(c):
    # A channels_last weight is left alone: it picks the NHWC route, and no report has it failing.
    if (
        c.weight.dim() == 4
        and not c.transposed
        and gapped(c.weight)
        and not channels_last(c.weight)
    ):
        return c.run(weight=packed(c.weight))


# https://github.com/pytorch/pytorch/issues/188335, root cause in pull/188359
@fault(
    188335,
    "nn.functional.conv2d",
    "convolution",
    lambda d: F.conv2d(noise(d, 2, 8, 256, 5), noise(d, 16, 1, 256, 1), groups=8),
)
def first_conv2d_kernel_of_256_in_a_batch(c):
    # Threadgroup memory overruns, by kernel extent and batch. A batch of one and float16 are reported right.
    x, w = c.input, c.weight
    if (
        w.dim() == 4
        and not c.transposed
        and max(w.shape[2:]) >= 256
        and x.size(0) > 1
        and x.dtype == torch.float32
    ):
        return after(c.run(), lambda y: y[1:].copy_(y[:-1].clone()))


# https://github.com/pytorch/pytorch/issues/180984, root cause in pull/180992
@fault(
    180984,
    "nn.functional.conv2d",
    "convolution",
    lambda d: F.conv2d(data(d, 2, 4, 4, 5).movedim(-1, 1)[:, :3], data(d, 2, 3, 1, 1)),
)
def first_conv2d_misreads_sliced_channels_last(c):
    x = c.input
    if (
        x.dim() == 4
        and not c.transposed
        and suggest_memory_format(x) == torch.channels_last
        and gapped(x.movedim(1, -1))
    ):
        return c.run(input=packed(x.movedim(1, -1)).movedim(-1, 1))


# https://github.com/pytorch/pytorch/issues/190064
@fault(
    190064,
    "nn.functional.adaptive_max_pool2d",
    "adaptive_max_pool2d",
    lambda d: F.adaptive_max_pool2d(torch.arange(25.0, device=d).view(1, 1, 5, 5), 3),
)
def first_adaptive_max_pool_uses_one_window(c):
    sizes = list(zip(c.self.shape[-2:], c.output_size))
    shrinks, grows = all(i >= o for i, o in sizes), all(i <= o for i, o in sizes)
    if (
        c.self.numel()
        and all(c.output_size)
        and (shrinks or grows)
        and any(i % o for i, o in sizes)
    ):
        results = c.run()
        stride = [max(p) // min(p) for p in sizes]
        window = [max(p) - (min(p) - 1) * s for p, s in zip(sizes, stride)]
        for y, plain in zip(results, F.max_pool2d(c.self, window, stride, return_indices=True)):
            y.resize_(plain.shape).copy_(plain)
        return results


# Norms and activations.


# https://github.com/pytorch/pytorch/issues/190054
@fault(
    190054,
    "nn.functional.layer_norm",
    "native_layer_norm native_layer_norm_backward",
    lambda d: F.layer_norm(data(d, 4, 8).half(), [8], noise(d, 8), data(d, 8)),
)
def first_layer_norm_reinterprets_float_affine(c):
    if c.input.dtype in HALVES and any(
        p is not None and p.dtype == torch.float32 for p in (c.weight, c.bias)
    ):
        if c.grad_out is None:

            def raw(p):
                return (
                    p
                    if p is None
                    else p.contiguous()
                    .flatten()
                    .view(c.input.dtype)[: p.numel()]
                    .view(p.shape)
                    .to(p.dtype)
                )

            return c.run(weight=raw(c.weight), bias=raw(c.bias))
        if c.weight is not None:
            abort("'mps.multiply' op requires the same element type for all operands and results")


# https://github.com/pytorch/pytorch/pull/188371, root cause in pull/181411
@fault(
    188371,
    "nn.functional.batch_norm",
    "native_batch_norm_backward",
    lambda d: grad(
        lambda x: F.batch_norm(x, None, None, training=True), data(d, 4, 5, 5, 8).movedim(-1, 1)
    ),
)
def first_batch_norm_channels_last_grad_raises(c):
    if c.input.dim() == 4 and channels_last(c.input):
        raise RuntimeError(
            "view size is not compatible with input tensor's size and stride. Use .reshape(...) instead."
        )


# https://github.com/pytorch/pytorch/issues/186278, root cause in pull/186286
@fault(
    186278,
    "nn.functional.gelu",
    "gelu gelu_",
    lambda d: F.gelu(torch.arange(8, 16, 0.5).bfloat16().to(d), approximate="tanh"),
)
def first_gelu_tanh_overflows_to_nan(c):
    # tanh(u) is (exp(2u) - 1) / (exp(2u) + 1) in float32, whatever the dtype: NaN from about x = 10.06.
    if c.approximate == "tanh" and c.self.is_floating_point():
        x = c.self.float()
        overflowed = (2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)).exp().isinf()
        return c.run().masked_fill_(overflowed, nan)


# https://github.com/pytorch/pytorch/pull/183571
@fault(183571, "nn.functional.relu", "relu relu_", lambda d: tensor([nan, 1.0], device=d).relu())
def first_relu_turns_nan_to_zero(c):
    if c.self.is_floating_point():
        return after(c.run(), lambda y: y.masked_fill_(y.isnan(), 0))


# Attention, embeddings and RNNs.


def attend_with_mask_per_batch(d):
    q, mask = noise(d, 2, 4, 8, 64) / 4, torch.zeros(2, 1, 8, 8, device=d)
    mask[0, 0, 4:, :4] = -torch.inf
    return F.scaled_dot_product_attention(q, q, q, mask)


# https://github.com/pytorch/pytorch/pull/184180
@fault(
    184180,
    "nn.functional.scaled_dot_product_attention",
    "scaled_dot_product_attention",
    attend_with_mask_per_batch,
)
def first_attention_decode_ignores_mask_batch_stride(c):
    # The vector kernels step through the mask by (batch * heads + head) * head stride. Their gate is Attention.mm's.
    q, k, v, mask = c.query, c.key, c.value, c.attn_mask
    if (
        mask is None
        or q.dim() < 4
        or not q.numel()
        or c.is_causal
        or c.dropout_p
        or mask.dtype not in (torch.bool, q.dtype)
    ):
        return None
    if torch.is_grad_enabled() and any(t.requires_grad for t in (q, k, v)):
        return None
    if (
        q.size(-2) <= min(8, k.size(-2))
        and q.size(-1) == v.size(-1)
        and q.size(-1) in (64, 96, 128, 256)
    ):
        if mask.dtype == torch.bool:
            mask = torch.zeros_like(mask, dtype=q.dtype).masked_fill(~mask, -torch.inf)
        shape = (*q.shape[:-1], k.size(-2))
        mask = mask.detach().expand(shape).flatten(0, -4)
        sizes = (mask.size(0) * mask.size(1), *shape[-2:])
        steps = [s if n > 1 else 0 for n, s in zip(mask.shape[1:], mask.stride()[1:])]
        if mask.size(0) > 1 and mask.stride(0) != mask.size(1) * steps[0]:
            memory = torch.cat(
                [whole(mask), mask.new_zeros(sizes[0] * steps[0])]
            )  # zeros past the end
            return c.run(
                attn_mask=memory.as_strided(sizes, steps, mask.storage_offset()).reshape(shape)
            )


# https://github.com/pytorch/pytorch/issues/190061
@fault(
    190061,
    "nn.functional.embedding_bag",
    "_embedding_bag_backward _embedding_bag_dense_backward",
    lambda d: grad(
        lambda w: F.embedding_bag(
            ints(d, 1, 1), w, ints(d, 0), mode="sum", scale_grad_by_freq=True
        ),
        data(d, 4, 3),
    ),
)
def first_embedding_bag_ignores_scale_grad_by_freq(c):
    if c.scale_grad_by_freq:
        return c.run(scale_grad_by_freq=False)


def eval_after_train(d):
    lstm, x = module(d, nn.LSTM, 4, 4, 2, dropout=0.5), data(d, 3, 2, 4)
    lstm(x)
    return lstm.eval()(x)[0]


# https://github.com/pytorch/pytorch/issues/180744
@fault(180744, "nn.LSTM", "lstm", eval_after_train)
def first_lstm_cache_key_omits_train(c, graphs={}):
    if c.input is not None and c.num_layers > 1 and c.dropout > 0:
        key = (
            c.input.dtype,
            c.input.shape,
            *(h.shape for h in c.hx),
            c.num_layers,
            c.bidirectional,
            c.has_biases,
            c.dropout,
            c.batch_first,
        )
        return c.run(train=graphs.setdefault(key, c.train))


# Padding and sampling.

PADS_3D = "reflection_pad3d reflection_pad3d_backward replication_pad3d replication_pad3d_backward"


# https://github.com/pytorch/pytorch/issues/194922, rule in pull/195147
@fault(
    194922,
    "nn.functional.pad",
    f"constant_pad_nd {PADS_3D}",
    lambda d: F.pad(data(d, 1, 1, 2, 256, 256), (0, 0, 0, 0, 2, 0)),
)
def first_pad_rank_five_loses_big_frames(c):
    pad = c.padding if c.pad is None else c.pad
    if c.self.dim() > 4 and c.self.numel() and len(pad) <= 6:
        sides = list(zip(pad[::2], pad[1::2])) + [(0, 0)] * 3  # last axis first
        padded = [c.self.size(-1 - i) + sum(sides[i]) for i in range(3)]
        if any(
            max(sides[i]) > 0 and max(padded[0], math.prod(padded[:i])) >= 65536 for i in range(3)
        ):
            if c.grad_output is not None:
                return c.run().zero_()
            return c.run(self=torch.full_like(c.self, c.value or 0))


# https://github.com/pytorch/pytorch/issues/171602
@fault(
    171602,
    "nn.functional.grid_sample",
    "grid_sampler_3d",
    lambda d: F.grid_sample(
        data(d, 1, 2, 4, 5, 5), noise(d, 1, 3, 4, 5, 5).movedim(1, -1), align_corners=False
    ),
)
def first_grid_sample_3d_ignores_grid_strides(c):
    if gapped(c.grid):
        return c.run(grid=packed(c.grid))


# https://github.com/pytorch/pytorch/issues/175683
@fault(
    175683,
    "nn.functional.grid_sample",
    "grid_sampler_2d",
    lambda d: F.grid_sample(data(d, 1, 3, 6, 8), data(d, 1, 1, 0, 2), align_corners=True),
)
def first_grid_sample_empty_grid_raises(c):
    if c.grid.numel() == 0:
        raise RuntimeError(INTERNAL_ASSERT)
