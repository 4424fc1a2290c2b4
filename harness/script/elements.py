"""Spells a tensor's elements: as a literal if they are few, and else by their recipe."""

import math
from collections.abc import Iterator
from dataclasses import fields

import torch
from torch import Tensor

from harness.model.case import Values
from harness.model.layout import Shape
from harness.script.quote import quote
from harness.script.source import Source, literal, sequence, viewed_as
from harness.tensors import recipes
from harness.tensors.numbers import dtype_name, is_inexact, same_bits, widened

_INFERRED = (torch.float32, torch.int64, torch.bool, torch.complex64)  # from a literal
_CASTS = {
    torch.float32: ".float()",
    torch.float16: ".half()",
    torch.bfloat16: ".bfloat16()",
    torch.bool: ".bool()",
}
# What turns ordinary draws into a recipe's. Where there are several, the dtype decides.
_CHANGES = {
    "negative": [".neg()"],
    "large": [".mul(40)"],
    "small": [".div(256)"],
    "shifted": [".add(1000)", ".add(24)"],
}
_LONGEST_PERIOD = 256
UNIFORM = """\
def uniform(shape, low, high, seed):  # the same bits on every machine, unlike torch.rand
    draws = torch.randint(2**24, shape, generator=torch.Generator().manual_seed(seed))
    return draws.double() / 2**24 * (high - low) + low"""


def constant(tensor: Tensor, device: str | None = None) -> str | None:
    """For a tensor with no elements, or with one value throughout. `device` is Python text."""
    shape = tuple(tensor.shape)
    dtype = "" if tensor.dtype == torch.float32 else f", dtype={tensor.dtype}"
    if tensor.numel() == 0:
        return f"torch.empty({shape}{dtype}{_device_option(device)})"
    if tensor.numel() == 1:
        return None
    for name in ("zeros", "ones"):
        if same_bits(tensor, getattr(torch, name)(1, dtype=tensor.dtype).expand(shape)):
            # Filled on the CPU: on the device that would be one more kernel to suspect.
            return moved(f"torch.{name}({shape}{dtype})", device)
    return None


def moved(text: str, device: str | None) -> str:
    return f"{text}.to({device})" if device else text


def spelled_out(tensor: Tensor, device: str | None = None) -> str:
    dtype = "" if tensor.dtype in _INFERRED else f", dtype={tensor.dtype}"
    return f"torch.tensor({literal(_shortest(tensor).tolist())}{dtype}{_device_option(device)})"


def _device_option(device: str | None) -> str:
    return f", device={device}" if device else ""


def _shortest(tensor: Tensor) -> Tensor:
    """Each element with as few digits as still round to it."""
    if not is_inexact(tensor):
        return tensor
    if tensor.is_complex():
        return torch.complex(_shortest(tensor.real), _shortest(tensor.imag))
    wide = widened(tensor)
    numbers = wide.flatten().tolist()
    for digits in range(9, 0, -1):
        shorter = [float(f"{number:.{digits}g}") for number in numbers]
        rounded = torch.tensor(shorter, dtype=torch.float64).view(tensor.shape)
        wide = torch.where(rounded.to(tensor.dtype).double() == tensor.double(), rounded, wide)
    return wide


def formula(source: Source, values: Values, made: Tensor) -> str | None:
    """A short expression for what a recipe made. Each is tried, and used if every bit agrees."""
    scope = {"torch": torch}
    exec(UNIFORM, scope)
    for text in _formulas(values, made):
        if same_bits(eval(text, scope).contiguous(), made):
            if "uniform(" in text:
                source.helpers["uniform"] = UNIFORM
            return text
    return None


def by_recipe(source: Source, values: Values, shape: Shape, dtype: str) -> str:
    """For any recipe, at the price of a long script."""
    names = [each.name for each in fields(values) if getattr(values, each.name) != each.default]
    given = ", ".join(f"{name}={getattr(values, name)!r}" for name in names)
    maker = quote(source, recipes.__name__, "make")
    values_class = quote(source, Values.__module__, "Values")
    return f"{maker}({values_class}({given}), {shape}, {literal(dtype)}).clone()"


def _formulas(values: Values, made: Tensor) -> Iterator[str]:
    if simple := constant(made):
        yield simple
    if values.data is None:
        yield from _drawn(values, made)
    if values.recipe in ("dominant", "invertible") and made.is_floating_point():
        yield _matrix(values, tuple(made.shape)) + _cast(made.dtype)
    if repeating := _repeating(made):
        yield repeating


def _cast(dtype: torch.dtype) -> str:
    if dtype == torch.int64:
        return ""
    return _CASTS.get(dtype, f".to({dtype})")


def _drawn(values: Values, made: Tensor) -> Iterator[str]:
    shape = tuple(made.shape)
    repeats = made.numel() > recipes.PERIOD
    drawn_shape = (recipes.PERIOD,) if repeats else shape
    if is_inexact(made):
        texts = _drawn_floats(values, drawn_shape, made.dtype)
    else:
        texts = [_drawn_integers(values, drawn_shape, made.dtype)]
    for text in texts:
        text += _cast(made.dtype)
        yield _tiled(text, recipes.PERIOD, shape) if repeats else text


def _drawn_integers(values: Values, shape: Shape, dtype: torch.dtype) -> str:
    low, high = (0, 1) if dtype == torch.bool else values.bounds or (-9, 9)
    if dtype_name(dtype).startswith("u"):
        low = max(low, 0)
    generator = f"torch.Generator().manual_seed({values.seed})"
    text = f"torch.randint(2**24, {shape}, generator={generator}) % {int(high - low + 1)}"
    if low != 0:
        sign = "-" if low < 0 else "+"
        text += f" {sign} {abs(int(low))}"
    return f"({text})"


def _drawn_floats(values: Values, shape: Shape, dtype: torch.dtype) -> list[str]:
    low, high = values.bounds or (-3, 3)
    if values.recipe in ("positive", "negative"):
        low, high = 0.25, 3
    sizes = (2, *shape) if dtype.is_complex else shape
    drawn = f"uniform({sequence(list(map(str, sizes)))}, {low!r}, {high!r}, {values.seed})"
    texts = [drawn + change for change in _CHANGES.get(values.recipe, [""])]
    return [f"torch.complex(*{text})" for text in texts] if dtype.is_complex else texts


def _matrix(values: Values, shape: Shape) -> str:
    scale = 2 ** math.ceil(math.log2(8 * math.sqrt(max(shape[-2:]))))
    low, high = values.bounds or (-3, 3)
    noise = f"uniform({shape}, {low}, {high}, {values.seed}) / {scale}"
    matrix = f"({noise} + torch.eye{shape[-2:]})"
    return f"{matrix}.roll(1, -2)" if values.recipe == "invertible" else matrix


def _repeating(made: Tensor) -> str | None:
    """By the shortest period of its first elements."""
    flat = made.flatten()
    head = flat[: 4 * _LONGEST_PERIOD]
    for period in range(1, min(_LONGEST_PERIOD, len(flat) // 2) + 1):
        if same_bits(head[period:], head[:-period]):
            return _tiled(spelled_out(flat[:period]), period, tuple(made.shape))
    return None


def _tiled(text: str, period: int, shape: Shape) -> str:
    count = math.prod(shape)
    text += f".repeat({math.ceil(count / period)})"
    if count % period:
        text += f"[:{count}]"
    return viewed_as(text, shape)
