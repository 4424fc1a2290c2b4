"""Bugs that only a combination of things, an invalid call or an edge shows."""

import torch
from standin.faults import fault
from standin.kit import HALVES, whole


def bug(kernels):
    return fault(0, "", kernels, None)


@bug("cumsum")
def long_outer_scan_is_wrong(c):
    x = c.self
    if x.dim() > 1 and c.dim % x.dim() < x.dim() - 1 and x.size(c.dim) > 1024:
        return c.run().add_(1)


@bug("sin")
def halves_lose_their_tail(c):
    if c.self.dtype in HALVES and c.self.numel() > 1024:
        return c.run().add_(1)


@bug("hardtanh_backward")
def gradient_passes_at_the_bound(c):
    return c.run(min_val=c.min_val - 1e-7, max_val=c.max_val * (1 + 1e-7))


@bug("leaky_relu")
def key_rounds_the_slope(c, graphs={}):  # noqa: B006
    return c.run(negative_slope=graphs.setdefault(f"{c.negative_slope:f}", c.negative_slope))


@bug("gather")
def gather_clamps_its_indices(c):
    if c.index.dtype == torch.int64 and c.self.numel():
        return c.run(index=c.index.clamp(0, c.self.size(c.dim) - 1))


@bug("mm")
def mm_writes_before_it_checks(c):
    if c.self.dim() == c.mat2.dim() == 2 and c.self.size(1) != c.mat2.size(0):
        whole(c.self)[-1] = 0


@bug("neg")
def offset_has_32_bits(c):
    if c.self.storage_offset() >= 2**31:
        return c.run().zero_()


@bug("gelu")
def tanh_form_overflows(c):
    if c.approximate == "tanh":
        return c.run().masked_fill_((c.self > 20) & (c.self < 200), torch.nan)


@bug("amax")
def idle_lanes_hold_zero(c):
    if c.self.dtype == torch.int64 and c.self.dim() == 1 and 32 < len(c.self) < 128:
        return c.run().clamp_(min=0)


@bug("bernoulli")
def probabilities_are_clamped(c):
    return c.run(self=c.self.clamp(0, 1))


@bug("avg_pool2d")
def channels_last_is_read_from_the_start(c):
    x = c.self
    if x.dim() == 4 and x.is_contiguous(memory_format=torch.channels_last):
        return c.run(self=x.as_strided(x.shape, x.stride(), 0))


@bug("_softmax")
def bools_fail_an_assertion(c):
    if c.self.dtype == torch.bool:
        raise RuntimeError("false INTERNAL ASSERT FAILED at SoftMax.mm:1")


@bug("_softmax")
def integers_are_taken_too(c):
    if c.self.dtype == torch.int64:
        return c.run(self=c.self.float())
