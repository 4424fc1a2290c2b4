"""Brings a tensor back by the plainest copy, since copies have bugs of their own."""

from collections.abc import Callable

import torch
from torch import Tensor

from harness.model.layout import Layout
from harness.tensors.numbers import negated

_MOST_UNUSED = 2**28  # elements of a run that are not the tensor's; past this it crosses in parts


def fetch(tensor: Tensor, download: Callable[[Tensor], Tensor] = Tensor.cpu) -> Tensor:
    """Only a flat run of bytes crosses. Strides and lazy bits are applied on the CPU."""
    if tensor.requires_grad:
        tensor = tensor.detach()
    if tensor.layout is not torch.strided:
        return tensor.cpu().to_dense()
    if tensor.is_conj():
        return fetch(tensor.conj()).conj().resolve_conj()
    if tensor.is_neg():
        return negated(fetch(torch._neg_view(tensor)))
    if tensor._is_zerotensor() or tensor.numel() == 0:
        return torch.zeros(tensor.shape, dtype=tensor.dtype)
    if tensor.is_contiguous():
        return tensor if tensor.is_cpu else download(tensor)
    shape, strides = tuple(tensor.shape), tensor.stride()
    span = Layout("", strides).span(shape)
    if span > _MOST_UNUSED + 8 * tensor.numel():
        farthest = max(range(len(shape)), key=lambda dim: strides[dim] * (shape[dim] > 1))
        return torch.stack([fetch(part) for part in tensor.unbind(farthest)], farthest)
    if tensor.is_cpu:
        return tensor
    return download(tensor.as_strided((span,), (1,))).as_strided(shape, strides)
