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
