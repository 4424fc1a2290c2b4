"""Keeps the CPU's FFT from damaging the child's heap.

On Intel processors, MKL writes past its own buffers in a complex transform of several dimensions
whose batch lies innermost. The child would die later, in a case that has done nothing wrong.
"""

import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

aten = torch.ops.aten


@cache  # the kernels stay registered for as long as the library lives
def guard_the_heap() -> torch.library.Library:
    library = torch.library.Library("aten", "IMPL")
    if torch.backends.mkl.is_available():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about replacing a kernel
            library.impl("_fft_c2c", _to_complex, "CPU")
            library.impl("_fft_c2r", _to_real, "CPU")
            if hasattr(torch.library, "get_kernel"):  # from torch 2.9
                _guard_the_out_form(library, "_fft_c2c.out", complex_dims=slice(None))
                _guard_the_out_form(library, "_fft_c2r.out", complex_dims=slice(-1))
    return library


def _guard_the_out_form(library: torch.library.Library, name: str, complex_dims: slice) -> None:
    kernel: Any = torch.library.get_kernel(f"aten::{name}", "CPU")

    def guarded(keys: Any, input: Tensor, dims: Sequence[int], *rest: Any, out: Tensor) -> Any:
        laid_out = _batch_outermost(input, dims[complex_dims])
        return kernel.call_boxed(keys, laid_out, dims, *rest, out=out)

    library.impl(name, guarded, "CPU", with_keyset=True)


def _to_complex(input: Tensor, dims: Sequence[int], norm: int, forward: bool) -> Tensor:
    out = input.new_empty(0)
    aten._fft_c2c.out(_batch_outermost(input, dims), dims, norm, forward, out=out)
    return out


def _to_real(input: Tensor, dims: Sequence[int], norm: int, length: int) -> Tensor:
    """It begins with a complex transform of all the dimensions but the last."""
    out = input.new_empty(0, dtype=input.dtype.to_real())
    aten._fft_c2r.out(_batch_outermost(input, dims[:-1]), dims, norm, length, out=out)
    return out


def _batch_outermost(input: Tensor, dims: Sequence[int]) -> Tensor:
    """A second time, as when a guarded form calls its guarded `out` form, it copies nothing."""
    if len(dims) < 2:
        return input
    innermost = list(range(-len(dims), 0))
    return input.movedim(list(dims), innermost).contiguous().movedim(innermost, list(dims))
