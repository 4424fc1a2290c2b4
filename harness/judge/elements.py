"""Compares one tensor of the device with the reference's, element by element."""

import cmath
import math
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from harness.judge.bound import Allowance, Bound, Truths
from harness.judge.picture import locate
from harness.judge.referee import NUDGES, Referee
from harness.model.evidence import Aspect, Output, Tolerance
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure, passed, unjudged
from harness.model.status import Reason, Status
from harness.tensors.numbers import FLUSHED_DTYPES, finite, is_inexact, rms, widened

SLICE = 2**22  # elements compared at a time
FAR = 0.25  # of the largest true value
ENOUGH_ROOM = 0.5  # at a smaller share of the bound, no more nudges are tried
LEAST_GROSS = 2e-3  # a relative error below this, or below sqrt(eps), is a near miss
BOUNDLESS = 1e300  # stands for an infinite error, which JSON cannot hold


def compare(
    output: Output, actual: Tensor, reference: Tensor, referee: Referee, allowance: Allowance
) -> Outcome:
    """The two must already agree in shape and dtype."""
    flat = actual.reshape(-1)
    worst = passed()
    for start, part, truths in _slices(output, reference, referee):
        piece = _Piece(flat[start : start + SLICE], part, truths, allowance)
        outcome = piece.judge()
        if outcome.evidence:
            evidence = outcome.evidence
            locate(evidence, tuple(actual.shape), start, piece.excess, piece.columns())
            evidence.result, evidence.role = output.name, output.role
            outcome.detail = f"{output}: {outcome.detail}"
            return outcome
        worst = least_favourable(worst, outcome)
    return worst


def tolerance(
    output: Output, reference: Tensor, referee: Referee, allowance: Allowance
) -> Tolerance:
    """The one that `compare` would record, were the device wrong."""
    if allowance.rule == "exact" or not is_inexact(reference) or not reference.numel():
        return Tolerance()
    slices = _slices(output, reference, referee)
    rtols, atols = zip(*(Bound(part, truths, allowance).tolerance() for _, part, truths in slices))
    return Tolerance(max(rtols), max(atols))


def least_favourable(one: Outcome, other: Outcome) -> Outcome:
    """Of two that are no failures."""
    return max(one, other, key=lambda each: (each.status is not Status.PASS, each.share))


def is_far(values: Tensor, truth: Tensor) -> bool:
    largest = float(finite(truth.abs()).max())
    return float(finite((values - truth).abs()).max()) > FAR * largest


def _slices(
    output: Output, reference: Tensor, referee: Referee
) -> Iterator[tuple[int, Tensor, Truths]]:
    def truth(start: int, nudge: int) -> Tensor | None:
        found = referee.tensor(output, reference.shape, nudge)
        return None if found is None else found.reshape(-1)[start : start + SLICE]

    flat = reference.reshape(-1)
    for start in range(0, len(flat), SLICE):
        yield start, flat[start : start + SLICE], partial(truth, start)


def _equal(one: Tensor, other: Tensor) -> Tensor:
    """NaN equals NaN."""
    if one.is_complex():
        return _equal(one.real, other.real) & _equal(one.imag, other.imag)
    return (one == other) | ((one != one) & (other != other))


class _Piece:
    """Flat tensors. After `judge`, `excess` is above 1 at each wrong element, most at the worst."""

    def __init__(
        self, actual: Tensor, reference: Tensor, truths: Truths, allowance: Allowance
    ) -> None:
        self.dtype = actual.dtype
        self.inexact = is_inexact(actual)
        self.actual = widened(actual) if self.inexact else actual
        self.reference = widened(reference) if self.inexact else reference
        self.allowance = allowance
        self.excess = torch.zeros(0)
        self._narrow_reference = reference
        self._truths = truths
        self._bound: Bound | None = None

    def columns(self) -> dict[str, Tensor]:
        columns = {"device": self.actual, "reference": self.reference}
        if self._bound and self._bound.has_referee:
            columns["referee"] = self._bound.truth
        if self._bound:
            columns["bound"] = self._bound.widths
        return columns

    def judge(self) -> Outcome:
        if self.allowance.signed_zeros and self.dtype.is_floating_point:
            zeros = (self.actual == 0) & (self.reference == 0)
            flipped = zeros & (self.actual.signbit() != self.reference.signbit())
            if flipped.any():
                words = "are zeros of the wrong sign"
                return self._failure(Kind.WRONG_VALUES, flipped * 2.0, words, Aspect.ZERO_SIGN)
        differs = ~_equal(self.actual, self.reference)
        if self.dtype in FLUSHED_DTYPES:
            subnormal = self.reference.abs() < torch.finfo(self.dtype).tiny
            differs &= ~((self.actual == 0) & subnormal)
        if self.allowance.nan_or_infinity:
            differs &= self.actual.isfinite() | self.reference.isfinite()
        if not differs.any():
            return passed()
        if self.allowance.rule == "exact":
            return self._exactly(differs)
        return self._within_the_bound(differs) if self.inexact else self._by_some_rounding(differs)

    def _exactly(self, differs: Tensor) -> Outcome:
        distance = (widened(self.actual) - widened(self.reference)).abs()
        kind = Kind.WRONG_VALUES if distance[differs].isfinite().any() else Kind.WRONG_NONFINITE
        return self._failure(kind, differs * (2 + distance.nan_to_num(0.0, 0.0)), "differ")

    def _by_some_rounding(self, differs: Tensor) -> Outcome:
        """For an integer that depends on rounding, such as a bin or a rank."""
        for nudge in range(NUDGES + 1):
            if (other := self._truths(nudge)) is not None:
                differs &= self.actual != other
        return self._exactly(differs) if differs.any() else passed()

    def _within_the_bound(self, differs: Tensor) -> Outcome:
        bound = self._bound = Bound(self._narrow_reference, self._truths, self.allowance)
        error = self._error(bound.truth, differs)
        shares = error / bound.widths
        while finite(shares).max() > ENOUGH_ROOM and bound.widen():
            shares = error / bound.widths
        exceeds = bool((shares > 1).any())
        # Beside a truth of nothing any rounding is far, so there the bound is asked first.
        if self._both_are_lost(bound, error) and (exceeds or not bound.truth_is_nothing):
            return unjudged(Reason.FAR_REFERENCE)
        if exceeds:
            return self._exceeded(bound, error, shares)
        if bound.admits_zeros and not bound.truth_is_nothing:
            return unjudged(Reason.WIDE_BOUND)
        return passed(float(shares.max()))

    def _both_are_lost(self, bound: Bound, error: Tensor) -> bool:
        """Whether the CPU is far from the truth too, and about as far as the device."""
        both_far = is_far(self.reference, bound.truth) and is_far(self.actual, bound.truth)
        return both_far and bool(error.max() <= bound.k * bound.own_error.max())

    def _error(self, truth: Tensor, differs: Tensor) -> Tensor:
        """The distance from the truth. It is infinite for a wrong NaN or infinity."""
        actual, reference = self.actual, self.reference
        greatest = torch.finfo(self.dtype).max
        error = (actual - truth).abs()
        rounded = widened(truth.to(self.dtype))
        if cmath.isfinite((actual + reference + rounded).sum().item()):  # so each term is
            return error.masked_fill(~differs | (actual == rounded), 0)
        if not actual.is_complex():
            # At the edge of overflow, infinity is as near as the greatest number.
            overflowed = actual.isinf() & truth.isfinite() & (actual.sign() * truth > greatest / 2)
            error = torch.where(overflowed, (greatest - truth.abs()).clamp(min=0), error)
        # Where only one of the CPU's two results is finite, an intermediate overflowed.
        split = reference.isfinite() != rounded.isfinite()
        nearer = torch.fmin(error, (actual - reference).abs())
        error = torch.where(split & reference.isfinite(), nearer, error)
        excused = ~differs | _equal(actual, rounded) | (split & ~actual.isfinite())
        if actual.is_complex():
            excused |= ~actual.isfinite() & (~reference.isfinite() | (truth.abs() > greatest / 2))
        return error.nan_to_num(math.inf, math.inf).masked_fill(excused, 0)

    def _exceeded(self, bound: Bound, error: Tensor, shares: Tensor) -> Outcome:
        gross = max(math.sqrt(bound.eps), LEAST_GROSS) * (bound.size + rms(bound.size))
        near = (error <= bound.widths + gross) & error.isfinite()
        if (~near & (finite(shares) > 1) & self.actual.isfinite()).any():
            outcome = self._failure(Kind.WRONG_VALUES, shares, "are outside the bound")
        elif not near.all():
            words = "are wrong, by a NaN or an infinity"
            outcome = self._failure(Kind.WRONG_NONFINITE, shares, words)
        else:
            outcome = self._failure(Kind.IMPRECISE, shares, "are a little outside the bound")
        outcome.share = float(finite(shares).max())
        outcome.own_evidence().largest_error = min(float(error[shares > 1].max()), BOUNDLESS)
        return outcome

    def _failure(
        self, kind: Kind, excess: Tensor, words: str, aspect: Aspect = Aspect.VALUES
    ) -> Outcome:
        self.excess = excess
        outcome = failure(kind, f"{int((excess > 1).sum())} of {len(excess)} elements {words}")
        outcome.own_evidence().aspect = aspect
        if aspect is Aspect.VALUES:
            outcome.own_evidence().tolerance = (
                self._bound.tolerance() if self._bound else Tolerance()
            )
        return outcome
