"""CPU twins of ATen overloads that the CPU lacks, or whose saved tensors it keeps in another form.

A twin takes the overload's own arguments, and ignores those that are a device's private state.
"""

from typing import Any

import torch
from torch import Tensor


def linear_backward_twin(input: Tensor, grad: Tensor, weight: Tensor, mask: Any) -> Any:
    rows, matrix = input.shape[:-1].numel(), torch.atleast_2d(weight)
    grad, by_row = grad.reshape(rows, len(matrix)), input.reshape(rows, input.size(-1))
    return (
        (grad @ matrix.conj()).view(input.shape) if mask[0] else None,
        (grad.T @ by_row.conj()).view(weight.shape) if mask[1] else None,
        grad.sum(0) if mask[2] else None,
    )


def max_pool2d_backward_twin(grad: Tensor, input: Tensor, *window: Any) -> Tensor:
    with torch.enable_grad():
        input = input.detach().requires_grad_()
        return torch.autograd.grad(torch.max_pool2d(input, *window), input, grad)[0]


def lstm_backward_twin(
    grad_y: Any, grad_h: Any, grad_c: Any, _z: Any, _cells: Any, input: Tensor, *rest: Any
) -> Any:
    _, state, weights, *settings = rest
    with torch.enable_grad():
        leaves = [each.detach().requires_grad_() for each in (input, *state, *weights)]
        results = torch.lstm(leaves[0], leaves[1:3], leaves[3:], *settings)
        incoming = [
            torch.zeros_like(y) if g is None else g
            for y, g in zip(results, (grad_y, grad_h, grad_c))
        ]
        grads = torch.autograd.grad(results, leaves, incoming)
    return grads[0], grads[1:3], grads[3:]


def batch_norm_backward_twin(
    grad: Tensor, input: Tensor, weight: Any, mean: Any, variance: Any, *rest: Any
) -> Any:
    """MPS saves the variance and the CPU the inverse deviation, so the statistics are redone."""
    _, _, training, eps, mask = rest
    wide = torch.promote_types(input.dtype, torch.float32)
    x, scale = input.to(wide), None if weight is None else weight.to(wide)
    running = [None, None] if training else [mean.to(wide), variance.to(wide)]
    saved = torch.ops.aten.native_batch_norm(x, scale, None, *running, training, 0.0, eps)[1:]
    grads = torch.ops.aten.native_batch_norm_backward(
        grad.to(wide), x, scale, *running, *saved, training, eps, mask
    )
    like = input if weight is None else weight
    return tuple(
        g.to(each.dtype) if wanted else None
        for g, each, wanted in zip(grads, (input, like, like), mask)
    )


def cudnn_batch_norm_backward_twin(input: Tensor, grad: Tensor, weight: Tensor, *rest: Any) -> Any:
    with torch.enable_grad():
        leaves = [
            each.detach().requires_grad_() for each in (input, weight, torch.zeros_like(weight))
        ]
        result = torch.ops.aten.native_batch_norm(*leaves, None, None, True, 0.0, rest[4])[0]
        return torch.autograd.grad(result, leaves, grad)


def layer_norm_backward_twin(grad: Tensor, input: Tensor, shape: Any, *rest: Any) -> Any:
    """For half inputs a GPU saves float32 statistics, which the CPU's half kernel refuses."""
    *tensors, mask = rest
    wide = torch.promote_types(input.dtype, torch.float32)
    widened = [None if each is None else each.to(wide) for each in tensors]
    grads = torch.ops.aten.native_layer_norm_backward(
        grad.to(wide), input.to(wide), shape, *widened, mask
    )
    return tuple(
        g.to(each.dtype) if wanted else None
        for g, each, wanted in zip(grads, (input, *tensors[2:]), mask)
    )


def rms_norm_backward_twin(
    grad: Tensor, input: Tensor, shape: Any, rstd: Tensor, weight: Any, mask: Any
) -> Any:
    dims = tuple(range(-len(shape), 0))
    rstd = rstd.reshape(*input.shape[: -len(shape)], *[1] * len(shape))
    unit = input * rstd
    scaled = grad.to(rstd.dtype) * (1 if weight is None else weight)
    grad_input = grad_weight = None
    if mask[0]:
        along_the_input = unit * (scaled * unit).mean(dims, keepdim=True)
        grad_input = ((scaled - along_the_input) * rstd).to(input.dtype)
    if mask[1]:
        grad_weight = (grad * unit).sum_to_size(shape).to(weight.dtype)
    return grad_input, grad_weight


def embedding_bag_backward_twin(
    grad: Tensor, indices: Tensor, offsets: Tensor, bags: Tensor, sizes: Tensor, *rest: Any
) -> Tensor:
    """CUDA saves an unused size for a last offset, and the CPU miscounts the frequencies."""
    maxima, rows, by_frequency, *settings = rest
    summed = torch.ops.aten._embedding_bag_backward(
        grad, indices, offsets, bags, sizes[: len(grad)], maxima, rows, False, *settings
    )
    if not by_frequency:
        return summed
    return summed / indices.bincount(minlength=rows).clamp(min=1).unsqueeze(1)
