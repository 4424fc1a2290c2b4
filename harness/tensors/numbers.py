"""Small facts about, and conversions of, tensors on the CPU."""

import ctypes

import torch
from torch import Tensor

FLUSHED_DTYPES = (torch.float32, torch.bfloat16, torch.complex64)  # MPS flushes their subnormals
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

_memcmp = ctypes.PyDLL(None).memcmp
_memcmp.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def is_inexact(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def widened(tensor: Tensor) -> Tensor:
    return tensor.to(torch.complex128 if tensor.is_complex() else torch.float64)


def finite(tensor: Tensor) -> Tensor:
    """With zeros for NaN and the infinities."""
    return tensor.nan_to_num(0.0, 0.0, 0.0)


def magnitudes(tensor: Tensor) -> Tensor:
    return finite(widened(tensor).abs())


def negated(tensor: Tensor) -> Tensor:
    """With each sign flipped. The CPU's vector code would leave a complex zero positive."""
    if not tensor.is_complex():
        return tensor.neg()
    return torch.view_as_complex(torch.view_as_real(tensor).neg())


def rms(values: Tensor) -> float:
    return float(values.square().mean().sqrt())


def flushed(tensor: Tensor, reach: int = 1) -> Tensor:
    """As MPS reads it; or with zeros below `reach` times the least normal number."""
    if tensor.dtype not in FLUSHED_DTYPES:
        return tensor
    if tensor.is_complex():
        return torch.complex(flushed(tensor.real, reach), flushed(tensor.imag, reach))
    return torch.where(tensor.abs() < reach * torch.finfo(tensor.dtype).tiny, tensor * 0, tensor)


def bits(tensor: Tensor) -> Tensor:
    if tensor.is_complex():
        tensor = torch.view_as_real(tensor)
    return tensor.view(_BITS[tensor.element_size()])


def same_bits(one: Tensor, other: Tensor) -> bool:
    if one.dtype != other.dtype or one.shape != other.shape:
        return False
    if _is_plain_bytes(one) and _is_plain_bytes(other):  # ten times as fast as `torch.equal`
        return _memcmp(one.data_ptr(), other.data_ptr(), one.nbytes) == 0
    return torch.equal(bits(one), bits(other))


def _is_plain_bytes(tensor: Tensor) -> bool:
    """Whether its elements are just the bytes at its address."""
    if type(tensor) is not Tensor or not tensor.is_cpu or not tensor.is_contiguous():
        return False
    return tensor.data_ptr() != 0 and not tensor.is_conj() and not tensor.is_neg()
