"""Right answers, in plain torch, for calls that the CPU's own kernel gets wrong.

`xfail/cpu.yaml` lists those bugs. At the end are calls that steer a kernel clear of a crash, of
an ill-posed input, or of a default that float64 would change.
"""

from typing import Any

import torch
from torch import Tensor


def addmv_reference(input: Tensor, mat: Tensor, vec: Tensor, **scales: Any) -> Tensor:
    return torch.addmv(input.expand(len(mat)), mat, vec, **scales)


def group_norm_reference(input: Tensor, num_groups: int, bias: Tensor) -> Tensor:
    return torch.nn.functional.group_norm(input, num_groups, torch.ones_like(bias), bias)


def pixel_shuffle_reference(input: Tensor, factor: int) -> Tensor:
    *batch, channels, height, width = input.shape
    channels //= factor**2
    blocks = input.reshape(*batch, channels, factor, factor, height, width).movedim(
        (-4, -3), (-3, -1)
    )
    return blocks.reshape(*batch, channels, height * factor, width * factor).clone()


def pixel_unshuffle_reference(input: Tensor, factor: int) -> Tensor:
    *batch, channels, height, width = input.shape
    height, width = height // factor, width // factor
    blocks = input.reshape(*batch, channels, height, factor, width, factor).movedim(
        (-3, -1), (-4, -3)
    )
    return blocks.reshape(*batch, channels * factor**2, height, width).clone()


def interpolate_reference(input: Tensor, size: tuple[int, int], **settings: Any) -> Tensor:
    """Resizes the transposed image, so that a result of one column is computed as one row."""
    return torch.nn.functional.interpolate(
        input.mT.contiguous(), size[::-1], **settings
    ).mT.contiguous()


def attention_reference(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    wide = torch.promote_types(query.dtype, torch.float32)
    scores = query.to(wide) @ key.to(wide).mT / query.size(-1) ** 0.5
    return (scores.softmax(-1) @ value.to(wide)).to(query.dtype)


def bags_to_last_offset_reference(
    input: Tensor, weight: Tensor, offsets: Tensor, per_sample_weights: Tensor | None, **rest: Any
) -> Tensor:
    """Drops the indices that no bag holds."""
    end = int(offsets[-1])
    shares = None if per_sample_weights is None else per_sample_weights[:end]
    return torch.nn.functional.embedding_bag(
        input[:end], weight, offsets, per_sample_weights=shares, **rest
    )


def bags_by_frequency_reference(
    input: Tensor, weight: Tensor, mode: str, scale_grad_by_freq: bool
) -> Tensor:
    rows = torch.nn.functional.embedding(input, weight, scale_grad_by_freq=scale_grad_by_freq)
    return rows.sum(1) if mode == "sum" else rows.mean(1)


def conv_transpose1d_without_onednn(input: Tensor, weight: Tensor, **settings: Any) -> Tensor:
    """The CPU takes torch's own kernel; no other device reads the switch."""
    before = torch._C._get_mkldnn_enabled()
    torch._C._set_mkldnn_enabled(False)
    try:
        return torch.nn.functional.conv_transpose1d(input, weight, **settings)
    finally:
        torch._C._set_mkldnn_enabled(before)


def separated_singular_values(A: Tensor, vectors: bool) -> Tensor:
    """Those of A with 0, 1, 2... added to its diagonal, which parts them near the identity."""
    rows, columns = A.shape[-2:]
    apart = A + (torch.eye(rows, columns) * torch.arange(columns)).to(A.device, A.dtype)
    return (
        torch.linalg.svd(apart, full_matrices=False).S if vectors else torch.linalg.svdvals(apart)
    )


def rms_norm_reference(input: Tensor, normalized_shape: list[int], **rest: Any) -> Tensor:
    """The default eps depends on the dtype, so the referee is given that of the narrower ones."""
    if input.dtype == torch.float64:
        rest["eps"] = torch.finfo(torch.float32).eps
    return torch.nn.functional.rms_norm(input, normalized_shape, **rest)
