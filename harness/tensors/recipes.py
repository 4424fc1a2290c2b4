"""The recipes for values. All derive from integer draws, since seeded `randn` differs between CPUs.

A script that needs a recipe quotes this code, with its docstrings.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, inf, nan

from harness.model.case import Values
from harness.model.layout import Shape

# Longer tensors repeat their draws. It is a prime, so that no row or block repeats another.
PERIOD = 1_048_573
_SPECIAL = (nan, inf, -inf, 0.0, -0.0, 1.0, -2.5)


def make(values: Values, shape: Shape, dtype_name: str) -> Tensor:
    """A contiguous CPU tensor."""
    made = _by_the_recipe(values, shape, dtype_name)
    if values.stray is not None and made.numel():
        made.view(-1)[made.numel() // 2] = values.stray
    return made


def _by_the_recipe(values: Values, shape: Shape, dtype_name: str) -> Tensor:
    dtype = getattr(torch, dtype_name)
    count = math.prod(shape)
    if count == 0:
        return torch.empty(shape, dtype=dtype)
    if values.data is not None:
        return _tile(torch.tensor(values.data, dtype=dtype), count).view(shape)
    if values.recipe in _SHAPED:
        return _SHAPED[values.recipe](_Draws(values, count, dtype), shape).to(dtype).contiguous()
    draws = _Draws(values, min(count, PERIOD), dtype)
    made = draws.elements(values.recipe)
    if values.nonzero and not draws.inexact:  # nor -1, since the least integer over -1 overflows
        made = made.masked_fill(made == 0, 3).masked_fill(made == -1, -2)
    return _tile(_cast(made, dtype), count).view(shape)


def _cast(wide: Tensor, dtype: torch.dtype) -> Tensor:
    """Sets the bits of a NaN in bfloat16, which otherwise depend on the CPU's vector code."""
    cast = wide.to(dtype)
    return cast.masked_fill(wide.isnan(), math.nan) if dtype == torch.bfloat16 else cast


def _tile(flat: Tensor, count: int) -> Tensor:
    return flat if len(flat) == count else flat.repeat(-(-count // len(flat)))[:count]


class _Draws:
    """Flat recipes, in float64, complex128 or int64."""

    def __init__(self, values: Values, count: int, dtype: torch.dtype) -> None:
        self.values, self.count, self.dtype = values, count, dtype
        self.generator = torch.Generator().manual_seed(values.seed)
        self.inexact = dtype.is_floating_point or dtype.is_complex
        self.low: float
        self.high: float
        if self.inexact:
            self.low, self.high = values.bounds or (-3, 3)
        else:
            least, greatest = (
                (0, 1) if dtype == torch.bool else (torch.iinfo(dtype).min, torch.iinfo(dtype).max)
            )
            low, high = values.bounds or (-9, 9)
            self.least, self.greatest = least, min(greatest, 2**63 - 1)
            self.low = min(max(math.ceil(low), least), self.greatest)
            self.high = max(min(math.floor(high), self.greatest), self.low)

    def integers(self, limit: int = 2**24) -> Tensor:
        return torch.randint(limit, (self.count,), generator=self.generator)

    def between(self, low: float, high: float) -> Tensor:
        if not self.inexact:
            width = int(high - low + 1)
            return (
                self.integers() % width + int(low)
                if width <= 2**24
                else self.integers() * (width >> 24) + int(low)
            )
        if self.count == 1:
            # A scalar may be given to a narrower dtype, so every dtype must hold it exactly.
            return (self.integers(16) * 2 + 1).double() / 32 * (high - low) + low
        return self.spread(self.integers(), low, high)

    def spread(self, integers: Tensor, low: float, high: float) -> Tensor:
        return integers.double().mul_((high - low) / 2**24).add_(low)

    def ordinary(self) -> Tensor:
        return self.between(self.low, self.high)

    def pick(self, table: tuple[float, ...] | list[float]) -> Tensor:
        return self.table(table)[self.integers(len(table))]

    def table(self, table: tuple[float, ...] | list[float]) -> Tensor:
        return torch.tensor(table, dtype=torch.float64 if self.inexact else torch.int64)

    def in_turn(self, table: tuple[float, ...] | list[float]) -> Tensor:
        """At a pace set by the operand's position, so that two operands meet in every pair."""
        place = torch.arange(self.count)
        return self.table(table)[(place + self.values.phase * (place // len(table))) % len(table)]

    def positive(self) -> Tensor:
        return self.between(0.25 if self.inexact else 1, 3)

    def scaled(self, least_exponent: int, greatest_exponent: int) -> Tensor:
        """Either sign, and magnitudes spread evenly over the binades."""
        powers = self.pick([2.0**exponent for exponent in range(least_exponent, greatest_exponent)])
        return self.between(1, 1.99) * powers * self.pick((-1, 1))

    def scattered(self, table: tuple[float, ...], one_in: int) -> Tensor:
        made = self.ordinary()
        chosen = self.integers(one_in) == 0
        chosen[self.count // 2] = True
        return torch.where(chosen, self.pick(table), made)

    def elements(self, recipe: str) -> Tensor:
        if self.dtype.is_complex:
            real = self.real(recipe)
            return torch.complex(real, self.real("zeros" if recipe == "ones" else recipe))
        return self.real(recipe)

    def real(self, recipe: str) -> Tensor:
        low, high = self.low, self.high
        match recipe:
            case "ordinary":
                return self.ordinary()
            case "positive":
                return self.positive()
            case "negative":
                return -self.positive()
            case "zeros" | "ones":
                return self.table([int(recipe == "ones")]).expand(self.count).clone()
            case "signs":
                return self.pick((-1, 1))
            case "ties" if self.inexact and self.values.bounds is None:
                return self.pick((-3, -2.5, -1, -0.5, 0, 0, 0.5, 1, 1.5, 2, 3))
            case "ties" if self.inexact:
                return self.pick([low + (high - low) * n / 4 for n in (1, 2, 3)])
            case "ties":
                return self.pick([low + (high - low) * n // 4 for n in (1, 2, 3)])
            case "edges":
                return self.scattered((low, high), 2)
            case "large":
                return self.ordinary() * 40
            case "small":
                return self.ordinary() * 2**-8
            case "shifted":
                is_single = self.dtype in (torch.float32, torch.complex64)
                return self.ordinary() + (1000 if is_single else 24)
            case "special":
                return self.in_turn(_SPECIAL)
            case "nan":
                return self.scattered((nan,), 2**24)
            case "infinite":
                return self.scattered((inf, inf, -inf), 12)
            case "thresholds":
                return self.in_turn(self._around_the_marks())
            case "level":
                return self._level()
            case "ascending":
                return self._ascending()
            case "descending":
                return self._ascending().flip(0)
            case "limits":
                return self.in_turn(self._limits())
        info = torch.finfo(self.dtype)
        least, greatest = math.frexp(info.tiny)[1] - 1, math.frexp(info.max)[1]
        ranges = {"huge": (4, greatest), "tiny": (least, -4), "subnormal": (least - 6, least + 1)}
        return self.scaled(*ranges[recipe])

    def _around_the_marks(self) -> list[float]:
        """Each mark, and the dtype's next number on either side, as far as they are valid."""
        if self.inexact:
            marks = torch.tensor(self.values.marks).to(self.dtype)
            ends = torch.tensor([[-inf], [inf]], dtype=self.dtype)
            # Beside zero lie the subnormals, which are a recipe of their own.
            beside = torch.where(marks == 0, marks, marks.nextafter(ends))
            found = torch.cat([marks[None], beside]).T.flatten().tolist()
            least, greatest = torch.finfo(self.dtype).min, torch.finfo(self.dtype).max
        else:
            found = [math.floor(mark) + step for mark in self.values.marks for step in (0, -1, 1)]
            least, greatest = self.least, self.greatest
        if self.values.confined:
            least, greatest = self.low, self.high
        return [each for each in found if least <= each <= greatest] or [self.low]

    def _ascending(self) -> Tensor:
        """The ordinary values. Integers are sorted several times faster than floats."""
        if not self.inexact or self.count == 1:
            return self.ordinary().sort().values
        return self.spread(self.integers().sort().values, self.low, self.high)

    def _level(self) -> Tensor:
        """One number, and in floats a few roundings off it."""
        level = self.ordinary()[:1].expand(self.count)
        if not self.inexact:
            return level.clone()
        near = level * (1 + self.integers(4) * torch.finfo(self.dtype).eps)
        return near.clamp(self.low, self.high)

    def _limits(self) -> list[float]:
        least, greatest = self.least, self.greatest
        ends = [greatest, least, greatest - 1, least + 1]
        past_exact_floats = [2**24 + 1, -(2**24) - 3, 2**31 + 5, -(2**40) - 1, 2**53 + 1]
        middle = [*past_exact_floats, greatest // 2 + 2, 1, -1, 0]
        return [*ends, *(value for value in middle if least <= value <= greatest)]


def _along(draws: _Draws, shape: Shape) -> int:
    return (-1 if draws.values.along is None else draws.values.along) % max(len(shape), 1)


def _rows(draws: _Draws, shape: Shape, first: float, rest: Tensor) -> Tensor:
    """The second row, or the only one, is `first` throughout."""
    rows = rest.view(-1, shape[-1] if shape else 1)
    rows[min(1, len(rows) - 1)] = first
    return rows.view(shape)


def _masked(draws: _Draws, shape: Shape) -> Tensor:
    made = draws.scattered((-inf,), 3)
    return _rows(draws, shape, -inf, made) if len(shape) > 1 else made.view(shape)


def _unique(draws: _Draws, shape: Shape) -> Tensor:
    """No repeats along a dimension, or else none at all.

    Each lane walks the range in steps coprime to its width.
    """
    width = int(draws.high - draws.low + 1)
    if draws.values.along is None or not shape:
        return _walks(draws, (draws.count,), width).view(shape)
    dim = _along(draws, shape)
    lanes = (*shape[:dim], *shape[dim + 1 :], shape[dim])
    return _walks(draws, lanes, width).movedim(-1, dim)


def _walks(draws: _Draws, shape: Shape, width: int) -> Tensor:
    candidates = range(width * 5 // 8 + 1, 2 * width + 3)
    step = next(each for each in candidates if math.gcd(each, width) == 1)
    starts = draws.integers().view(shape)[..., :1]
    return (starts + torch.arange(shape[-1]) * step) % width + int(draws.low)


def _distinct(draws: _Draws, shape: Shape) -> Tensor:
    ranks = draws.integers().argsort(stable=True) - draws.count // 2
    return (ranks / 8 if draws.inexact else ranks).view(shape)


def _sorted(draws: _Draws, shape: Shape) -> Tensor:
    return draws.ordinary().view(shape).sort(_along(draws, shape)).values


def _offsets(draws: _Draws, shape: Shape) -> Tensor:
    made = _sorted(draws, shape)
    made.view(-1)[0] = draws.low
    return made


def _probabilities(draws: _Draws, shape: Shape) -> Tensor:
    weights = (draws.integers(1000) + 50).double().view(shape)
    return weights / weights.sum(_along(draws, shape), keepdim=True)


def _log_probabilities(draws: _Draws, shape: Shape) -> Tensor:
    """Rounded, since the last bits of a logarithm differ between libraries."""
    return (_probabilities(draws, shape).log() * 2**16).round() / 2**16


def _matrix(draws: _Draws, shape: Shape) -> Tensor:
    """Noise so small that, with the identity added, it and its triangles are well conditioned."""
    scale = 2 ** math.ceil(math.log2(8 * math.sqrt(max(shape[-2:]))))
    return draws.elements("ordinary").view(shape) / scale


def _hermitian(matrix: Tensor) -> Tensor:
    return (matrix + matrix.mH) / 2


def _dominant(draws: _Draws, shape: Shape) -> Tensor:
    return _matrix(draws, shape) + torch.eye(*shape[-2:])


def _symmetric(draws: _Draws, shape: Shape) -> Tensor:
    """With eigenvalues of both signs that lie well apart."""
    return _hermitian(_matrix(draws, shape)) + torch.diag(torch.arange(shape[-1]) - 1.5)


def _invertible(draws: _Draws, shape: Shape) -> Tensor:
    """Rows are rolled, so that LU has to pivot; and by more in every second matrix of a batch."""
    matrices = _dominant(draws, shape).view(-1, *shape[-2:]).roll(1, -2)
    matrices[1::2] = matrices[1::2].roll(1, -2)
    return matrices.view(shape)


def _singular(draws: _Draws, shape: Shape) -> Tensor:
    made = _dominant(draws, shape)
    made[..., -1, :] = made[..., :, -1] = 0
    return made


_SHAPED: dict[str, Callable[[_Draws, Shape], Tensor]] = {
    "rows": lambda draws, shape: _rows(draws, shape, 0, draws.ordinary()),
    "masked": _masked,
    "unique": _unique,
    "distinct": _distinct,
    "sorted": _sorted,
    "offsets": _offsets,
    "probabilities": _probabilities,
    "log_probabilities": _log_probabilities,
    "symmetric": _symmetric,
    "positive_definite": lambda draws, shape: _hermitian(_dominant(draws, shape)),
    "dominant": _dominant,
    "invertible": _invertible,
    "singular": _singular,
}
