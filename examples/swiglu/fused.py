"""SwiGLU as one Metal kernel, with a bug that a test on fresh tensors never shows.

See docs/guides/own-kernels.md.
"""

import functools
import sys
from typing import Any

import torch
from torch import Tensor

SOURCE = """
#include <metal_stdlib>
using namespace metal;

kernel void swiglu(device TYPE* out, device const TYPE* gate, device const TYPE* up,
                   uint i [[thread_position_in_grid]]) {
    const float x = gate[i];
    out[i] = TYPE(x / (1.0f + precise::exp(-x)) * float(up[i]));
}
"""
METAL_TYPES = {torch.float32: "float", torch.float16: "half"}


def twin(gate: Tensor, up: Tensor) -> Tensor:
    """What the kernel should compute, in plain torch."""
    return torch.nn.functional.silu(gate) * up


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """The bug: the kernel takes element i to lie i places past the first, whatever the strides."""
    alike = up.dtype == gate.dtype and up.shape == gate.shape and up.device == gate.device
    if gate.dtype not in METAL_TYPES or not alike:
        raise ValueError(
            "gate and up must be float32 or float16, and alike in dtype, shape and device"
        )
    out = torch.empty(gate.shape, dtype=gate.dtype, device=gate.device)
    if out.numel():
        has_metal = gate.is_mps and sys.platform == "darwin"
        launch = _library(gate.dtype).swiglu if has_metal else _without_metal
        launch(out, gate.detach(), up.detach())
    return out


def swiglu_mended(gate: Tensor, up: Tensor) -> Tensor:
    return swiglu(gate.resolve_neg().contiguous(), up.resolve_neg().contiguous())


@functools.cache
def _library(dtype: torch.dtype) -> Any:
    return torch.mps.compile_shader(SOURCE.replace("TYPE", METAL_TYPES[dtype]))


def _without_metal(out: Tensor, gate: Tensor, up: Tensor) -> None:
    """Reads and writes the same addresses as the shader, so the example runs on any machine."""
    x, y = (each.as_strided((out.numel(),), (1,)).float() for each in (gate, up))
    out.view(-1).copy_(x / (1 + torch.exp(-x)) * y)
