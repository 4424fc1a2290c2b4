"""Experiments on plain tensors."""

from typing import Any

import torch
from torch import Tensor


def printed(input: Tensor) -> str:
    """A tensor's repr, without the device and the line breaks that the device's name moves."""
    text = "".join(repr(input).split())
    return text.replace(f",device='{input.device}'", "")


def assigned(input: Tensor, index: Any, value: Any) -> Tensor:
    input[index] = value
    return input


def resized(input: Tensor, size: Any) -> tuple[Tensor, tuple[int, ...]]:
    """`resize_` or `resize_as_`: the elements that it must keep, and the new shape."""
    # The input keeps its shape, so it shows no uninitialised element.
    alias = input.view(input.shape)
    result = alias.resize_as_(size) if isinstance(size, Tensor) else alias.resize_(size)
    return result.view(-1)[: input.numel()], tuple(result.shape)


def restacked(input: Tensor, dim: int) -> Tensor:
    return torch.stack(input.unbind(), dim)


def rebound(input: Tensor, source: str) -> Tensor:
    """A new tensor after `set_`, given the input, its storage, its window on that, or nothing."""
    storage = input.untyped_storage()
    window = (storage, input.storage_offset(), input.shape, input.stride())
    arguments: dict[str, Any] = {
        "tensor": (input,),
        "storage": (storage,),
        "window": window,
        "nothing": (),
    }
    return input.new_zeros(3).set_(*arguments[source])


def sorted_permutation(n: int, dtype: torch.dtype, device: str) -> Tensor:
    """`randperm`, sorted on the CPU: every number below `n`, once."""
    return torch.randperm(n, dtype=dtype, device=device).cpu().sort().values


def drawn_weights(input: Tensor, num_samples: int, replacement: bool) -> Tensor:
    """The weights of the categories that `multinomial` draws, looked up on the CPU."""
    drawn = torch.multinomial(input, num_samples, replacement)
    return input.cpu().gather(-1, drawn.cpu()).to(input.device)
