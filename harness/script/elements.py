"""Spells a tensor's elements: as a literal if they are few, and else by their recipe."""

import math
from collections.abc import Iterator
from dataclasses import fields

import torch
from torch import Tensor

from harness.model.case import Values
from harness.model.layout import Shape
from harness.script.quote import quote
from harness.script.source import Source, literal, sequence
from harness.tensors import recipes
from harness.tensors.numbers import dtype_name, is_inexact, same_bits, widened

_INFERRED = (torch.float32, torch.int64, torch.bool, torch.complex64)  # from a literal
_CASTS = {
    torch.float32: ".float()",
    torch.float16: ".half()",
    torch.bfloat16: ".bfloat16()",
    torch.bool: ".bool()",
}
_LONGEST_PERIOD = 256
UNIFORM = """\
def uniform(shape, low, high, seed):  # the same bits on every machine, unlike torch.rand
    draws = torch.randint(2**24, shape, generator=torch.Generator().manual_seed(seed))
    return draws.double() / 2**24 * (high - low) + low"""


def constant(tensor: Tensor, place: str = "") -> str | None:
    """For a tensor with no elements, or with one value throughout."""
    shape = tuple(tensor.shape)
    options = f", dtype={tensor.dtype}" * (tensor.dtype != torch.float32) + place
    if tensor.numel() == 0:
        return f"torch.empty({shape}{options})"
    for name in ("zeros", "ones") if tensor.numel() > 1 else ():
        if same_bits(tensor, getattr(torch, name)(1, dtype=tensor.dtype).expand(shape)):
            # Filled on the CPU: on the device that would be one more kernel to suspect.
            return f"torch.{name}({shape}{options.removesuffix(place)})" + moved(place)
    return None


def moved(place: str) -> str:
    return f".to({place.removeprefix(', device=')})" * bool(place)


def spelled_out(tensor: Tensor, place: str = "") -> str:
    """`place` is empty, or `, device=...`."""
    dtype = f", dtype={tensor.dtype}" * (tensor.dtype not in _INFERRED)
    return f"torch.tensor({literal(_shortest(tensor).tolist())}{dtype}{place})"


def _shortest(tensor: Tensor) -> Tensor:
    """Each element with as few digits as still round to it."""
    if not is_inexact(tensor):
        return tensor
    wide = widened(tensor)
    if tensor.is_complex():
        return torch.complex(_shortest(tensor.real), _shortest(tensor.imag))
    numbers = wide.flatten().tolist()
    for digits in range(9, 0, -1):
        rounded = torch.tensor(
            [float(f"{number:.{digits}g}") for number in numbers], dtype=torch.float64
        )
        rounded = rounded.view(tensor.shape)
        wide = torch.where(rounded.to(tensor.dtype).double() == tensor.double(), rounded, wide)
    return wide


def formula(source: Source, values: Values, made: Tensor) -> str | None:
    """A short expression for the tensor that a recipe made. Each is tried here, and used only if every bit agrees."""
    scope = {"torch": torch}
    exec(UNIFORM, scope)
    for text in _formulas(values, made):
        if same_bits(eval(text, scope).contiguous(), made):
            source.helpers |= {"uniform": UNIFORM} if "uniform(" in text else {}
            return text
    return None


def by_recipe(source: Source, values: Values, shape: Shape, dtype: str) -> str:
    """For any recipe, at the price of a long script."""
    given = [
        f"{each.name}={getattr(values, each.name)!r}"
        for each in fields(values)
        if each.name != "data"
    ]
    maker, kind = (
        quote(source, recipes.__name__, "make"),
        quote(source, Values.__module__, "Values"),
    )
    return f"{maker}({kind}({', '.join(given)}), {shape}, {literal(dtype)}).clone()"


def _formulas(values: Values, made: Tensor) -> Iterator[str]:
    shape, count = tuple(made.shape), made.numel()
    if simple := constant(made):
        yield simple
    cast = _CASTS.get(made.dtype, f".to({made.dtype})" * (made.dtype != torch.int64))
    if values.data is None and count <= recipes.PERIOD:
        yield from (text + cast for text in _drawn(values, shape, made.dtype))
    elif values.data is None:
        yield from (
            _tiled(text + cast, recipes.PERIOD, shape)
            for text in _drawn(values, (recipes.PERIOD,), made.dtype)
        )
    if values.recipe in ("dominant", "invertible") and made.is_floating_point():
        scale = 2 ** math.ceil(math.log2(8 * math.sqrt(max(shape[-2:]))))
        low, high = values.bounds or (-3, 3)
        matrix = (
            f"(uniform({shape}, {low}, {high}, {values.seed}) / {scale} + torch.eye{shape[-2:]})"
        )
        yield matrix + ".roll(1, -2)" * (values.recipe == "invertible") + cast
    flat = made.flatten()
    head = flat[: 4 * _LONGEST_PERIOD]
    for period in range(1, min(_LONGEST_PERIOD, count // 2) + 1):
        if same_bits(head[period:], head[:-period]):
            yield _tiled(spelled_out(flat[:period]), period, shape)
            return


def _drawn(values: Values, shape: Shape, dtype: torch.dtype) -> Iterator[str]:
    seed = values.seed
    if not dtype.is_floating_point and not dtype.is_complex:
        low, high = (0, 1) if dtype == torch.bool else values.bounds or (-9, 9)
        low = max(low, 0) if dtype_name(dtype).startswith("u") else low
        draws = f"torch.randint(2**24, {shape}, generator=torch.Generator().manual_seed({seed}))"
        shift = f" {'-' if low < 0 else '+'} {abs(int(low))}" * (low != 0)
        yield f"({draws} % {int(high - low + 1)}{shift})"
        return
    low, high = (0.25, 3) if values.recipe in ("positive", "negative") else values.bounds or (-3, 3)
    parts = sequence(list(map(str, (2, *shape) if dtype.is_complex else shape)))
    drawn = f"uniform({parts}, {low!r}, {high!r}, {seed})"
    changes = {
        "negative": [".neg()"],
        "large": [".mul(40)"],
        "small": [".div(256)"],
        "shifted": [".add(1000)", ".add(24)"],
    }
    for change in changes.get(values.recipe, [""]):
        yield f"torch.complex(*{drawn}{change})" if dtype.is_complex else drawn + change


def _tiled(text: str, period: int, shape: Shape) -> str:
    count = math.prod(shape)
    cut = f"[:{count}]" * (count % period != 0)
    return f"{text}.repeat({-(-count // period)}){cut}" + f".view{shape}" * (len(shape) > 1)
