"""Brings a tensor back by the plainest copy, since copies have bugs of their own."""

from collections.abc import Callable

import torch
from torch import Tensor

from harness.model.layout import Layout


def fetch(tensor: Tensor, download: Callable[[Tensor], Tensor] = Tensor.cpu) -> Tensor:
    """Only a flat run of bytes crosses. Strides and lazy bits are applied on the CPU."""
    if tensor.requires_grad:
        tensor = tensor.detach()
    if tensor.layout is not torch.strided:
        return tensor.cpu().to_dense()
    if tensor.is_conj():
        return fetch(tensor.conj()).conj().resolve_conj()
    if tensor.is_neg():
        return fetch(torch._neg_view(tensor)).neg()
    if tensor._is_zerotensor() or tensor.numel() == 0:
        return torch.zeros(tensor.shape, dtype=tensor.dtype)
    if tensor.is_cpu:
        return tensor
    if tensor.is_contiguous():
        return download(tensor)
    shape, strides = tuple(tensor.shape), tensor.stride()
    flat = tensor.as_strided((Layout("", strides).span(shape),), (1,))
    return download(flat).as_strided(shape, strides)
