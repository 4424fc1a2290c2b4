"""Judges a random op by comparing many calls on the device with as many on the CPU.

Each call is one independent sample of some statistics, and a rank-sum test compares the two sides.
So no distribution has to be known, and elements may depend on each other, as a permutation's do.
Honest kernels round one outcome differently, so no statistic may tell such twins apart.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

CALLS = 64
Z = 7.0  # an honest statistic passes this with a chance under 2 exp(-Z^2 / 2), which is 5e-11
_QUANTILES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_LEAST_ROUNDING = 2**-17  # a module with dropout computes, and so is off by many roundings
_SINGLES = 16  # elements at each end that are followed one by one
_SAMPLE = 2**14  # elements, which are enough to show a share that is off by 1%
_LONG_ROW = 2**15  # elements
_FITS_THE_CACHE = 2**18  # elements


class Difference(NamedTuple):
    share: float = 0.0  # of the largest score that may pass
    complaint: str = ""  # none if the two sides agree
    drew_nan: bool = False


class _Statistics(NamedTuple):
    labels: list[str]
    by_call: Tensor  # a row for each label
    floors: list[float]  # the least difference that matters


def _one(label: str, by_element: Tensor, floor: float) -> _Statistics:
    return _Statistics([label], _mean(by_element).unsqueeze(0), [floor])


def compare(actual: Tensor, reference: Tensor) -> Difference:
    """Both tensors have one row for each call."""
    inexact = actual.is_floating_point() or actual.is_complex()
    eps = torch.finfo(actual.dtype).eps if inexact else 0.0
    both = torch.cat([actual, reference])
    if both.is_complex():
        both = torch.view_as_real(both.to(torch.complex64))
    fits_a_single = both.element_size() <= 2 or both.dtype == torch.float32
    both = both.float() if fits_a_single else both.double()
    if both.numel() == 0:
        return Difference()
    drawn, expected = both[:CALLS], both[CALLS:]
    if drawn.isnan().any() and expected.isfinite().all():
        return Difference(complaint="the device drew NaN", drew_nan=True)
    return _largest_difference(list(_statistics(both.nan_to_num_(0.0, 1e30, -1e30), eps)))


def _largest_difference(statistics: list[_Statistics]) -> Difference:
    table = torch.cat([each.by_call for each in statistics])
    labels = [label for each in statistics for label in each.labels]
    floors = [floor for each in statistics for floor in each.floors]
    on_device, on_cpu = table.view(len(table), 2, CALLS).mean(2).unbind(1)
    # Kernels round their draws differently, which enough samples would show.
    matters = (on_device - on_cpu).abs() > torch.tensor(floors)
    scores = torch.zeros_like(on_device)
    scores[matters] = _rank_sum(table[matters])
    worst = int(scores.argmax())
    share = float(scores[worst]) / Z
    if share <= 1:
        return Difference(share)
    averages = f"{on_device[worst]:.4g} on the device and {on_cpu[worst]:.4g} on the CPU"
    return Difference(share, f"{labels[worst]} averages {averages}, over {CALLS} calls each")


def _statistics(both: Tensor, eps: float) -> Iterator[_Statistics]:
    flat = both.view(len(both), -1)
    sample = _sampled(flat).double()
    floor = 0.01 + 4 * eps
    # What rounding is measured against: small draws get no absolute allowance.
    unit = min(float(sample[CALLS:].abs().max()), 1.0)
    rounding = max(eps, _LEAST_ROUNDING) if eps else 0.0
    yield from _shares(sample, rounding, unit, floor)
    yield from _parities(sample, eps, floor)
    yield _single_elements(flat, floor, 64 * eps * unit)
    pieces = flat.split(_FITS_THE_CACHE // len(flat), dim=1)
    signs = torch.cat([_signs(piece.double(), rounding, unit) for piece in pieces], dim=1)
    yield from _agreements(signs.view(both.shape), 2 * floor)
    repeated = torch.cat([side == side.roll(1, 0) for side in sample.split(CALLS)])
    yield _one("the share of values that repeat the previous call", repeated, 0.25)
    if eps < 1e-4 and flat.size(1) > 1:  # halves have too few values for this to mean anything
        yield _one("the share of values that occur twice", _occur_twice(flat), 0.1)


def _sampled(flat: Tensor) -> Tensor:
    """The same places in each call."""
    if flat.size(1) <= _SAMPLE:
        return flat
    return flat.index_select(1, _places(flat.size(1)))


@lru_cache(maxsize=16)
def _places(length: int) -> Tensor:
    """They are chosen at random, since a step could miss a lane."""
    shuffled = torch.randperm(length, generator=torch.Generator().manual_seed(0))
    return shuffled[:_SAMPLE].sort().values


def _occur_twice(flat: Tensor) -> Tensor:
    """For each call. Torch sorts one long row of integers several times faster than any table."""
    integer = torch.int32 if flat.dtype == torch.float32 else torch.int64
    bits = (flat + 0.0).view(integer)  # the sum has no negative zero
    if bits.size(1) < _LONG_ROW:
        return bits.sort(1).values.diff(dim=1) == 0
    return torch.stack([row.sort().values.diff() == 0 for row in bits])


def _mean(values: Tensor) -> Tensor:
    """For each call, of booleans or signs, whose sum is exact."""
    rows = values.reshape(len(values), -1)
    pieces = rows.split(max(_FITS_THE_CACHE // rows.size(1), 1))
    sums = torch.cat([piece.sum(1, dtype=torch.int32) for piece in pieces])
    return sums.double() / rows.size(1)


def _shares(flat: Tensor, eps: float, unit: float, floor: float) -> Iterator[_Statistics]:
    odd_step = max(flat.numel() // 20_000, 1) | 1
    pooled = flat.flatten()[::odd_step].sort().values
    places = [int(quantile * len(pooled)) for quantile in _QUANTILES]
    for quantile in dict.fromkeys(pooled[places].tolist()):
        rounding = eps * max(abs(quantile), unit)
        edge, far_edge = quantile + 2 * rounding, quantile + 6 * rounding
        shares = _mean(flat <= edge)
        if ((edge < pooled) & (pooled <= far_edge)).any():
            shares = _nearest(shares, _mean(flat <= far_edge))
        yield _Statistics([f"the share of values up to {edge:.4g}"], shares.unsqueeze(0), [floor])


def _nearest(least: Tensor, most: Tensor) -> Tensor:
    """Of a statistic that rounding leaves open: each side at the end that favours the other."""
    if least[:CALLS].mean() > most[CALLS:].mean():
        return torch.cat([least[:CALLS], most[CALLS:]])
    if most[:CALLS].mean() < least[CALLS:].mean():
        return torch.cat([most[:CALLS], least[CALLS:]])
    return torch.zeros_like(least)


def _parities(flat: Tensor, eps: float, floor: float) -> Iterator[_Statistics]:
    """Only of whole numbers: any other draw is whole, or not, by its rounding."""
    if flat[CALLS:].frac().any():
        return
    whole = flat.round()
    yield _one("the share of odd values", (whole / 2).frac_().abs_() == 0.5, floor)
    fractional = (flat - whole).abs_() > 4 * eps * whole.abs()
    yield _one("the share of values that are not whole", fractional, floor)


def _single_elements(flat: Tensor, floor: float, rounding: float) -> _Statistics:
    count = flat.size(1)
    places = sorted({*range(min(_SINGLES, count)), *range(max(count - _SINGLES, 0), count)})
    values = flat[:, places].T.double()
    floors = floor * values.abs().mean(1) + rounding
    values = _tied(values, floors.unsqueeze(1))
    spreads = (values - values.mean(1, keepdim=True)).abs()
    labels = [f"element {place}" for place in places]
    labels += [f"the spread of {label}" for label in labels]
    return _Statistics(labels, torch.cat([values, spreads]), floors.tolist() * 2)


def _tied(table: Tensor, widths: Tensor) -> Tensor:
    """In each row, a cluster that is no wider than the row's width becomes one value."""
    ordered, order = table.sort(1)
    clusters = (ordered.diff(dim=1, prepend=ordered[:, :1]) > widths).cumsum(1)
    first = ordered.gather(1, torch.searchsorted(clusters, clusters))
    last = ordered.gather(1, torch.searchsorted(clusters, clusters, right=True) - 1)
    return torch.empty_like(table).scatter_(1, order, first.where(last - first <= widths, ordered))


def _signs(both: Tensor, eps: float, unit: float) -> Tensor:
    """Which side of its element's mean each draw lies on; 0 where only rounding moves it."""
    centre = both.mean(0)
    distance = both - centre
    varies = distance.abs().mean(0) > 8 * eps * (centre.abs() + unit)
    return distance.sign_().to(torch.int8) * varies


def _agreements(signs: Tensor, floor: float) -> Iterator[_Statistics]:
    for dim in range(1, signs.dim()):
        if signs.size(dim) > 1:
            for lag in {1, signs.size(dim) // 2}:
                label = f"the agreement at lag {lag} in dimension {dim - 1}"
                yield _one(label, signs * signs.roll(lag, dim), floor)
    previous = torch.cat([side.roll(1, 0) for side in signs.split(CALLS)])
    yield _one("the agreement with the previous call", signs * previous, floor)


def _rank_sum(table: Tensor) -> Tensor:
    """For each row, how many standard deviations the first half's ranks lie from their mean."""
    ordered = table.sort(1).values
    ranks = (
        torch.searchsorted(ordered, table) + torch.searchsorted(ordered, table, right=True)
    ).double()
    ranks -= ranks.mean(1, keepdim=True)
    deviation = (ranks.square().sum(1) * CALLS / (2 * (2 * CALLS - 1))).sqrt()
    return (ranks[:, :CALLS].sum(1).abs() / deviation).nan_to_num(0.0)
