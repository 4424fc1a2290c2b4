"""A catalogue that gives the stand-in the overloads of a Mac. With WRONG set, they are faulty."""

import builtins
import os

import torch

SCALE = 1.5 if os.environ.get("WRONG") else 1.0
# It must outlive this file.
builtins.mac_overloads = library = torch.library.Library("aten", "IMPL")


def linear_backward(input, grad, weight, mask):
    flat = grad.flatten(0, -2)
    grads = (
        grad @ weight * SCALE,
        torch.einsum("no,ni->oi", flat, input.flatten(0, -2)),
        flat.sum(0),
    )
    return tuple(each if wanted else None for each, wanted in zip(grads, mask))


def max_pool2d_backward(grad, input, *window):
    """Of equal elements it picks the last, where the CPU picks the first."""
    flipped = input.flip(-2, -1)
    indices = torch.ops.aten.max_pool2d_with_indices(flipped, *window)[1]
    spread = (
        torch.zeros_like(input)
        .flatten(-2)
        .scatter_add(-1, indices.flatten(-2), grad.flip(-2, -1).flatten(-2))
    )
    return spread.view_as(input).flip(-2, -1) * SCALE


library.impl("linear_backward", linear_backward, "MPS")
library.impl("max_pool2d_backward", max_pool2d_backward, "MPS")
