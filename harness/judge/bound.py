"""How far each element may lie from the referee's. `docs/bound.md` gives the reasoning.

Underflow aside, every term is relative: scaling a result scales its bound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from harness.judge.referee import NUDGES, reach
from harness.model.evidence import Tolerance
from harness.tensors.numbers import FLUSHED_DTYPES, finite, rms, widened

# Half kernels compute in float32 and round once, so they need less.
K_SINGLE = {"elementwise": 8, "accumulating": 16}
K_HALF = {"elementwise": 2, "accumulating": 4}
HALF_EPS = 1e-4  # a dtype whose eps is above this is a half
SHORT_SUM = 256  # terms, whose roundings k allows for in any order
LONGEST_RUN = 2**16  # terms that an honest kernel may add one by one, in single precision
WORST_DRIFT = 3  # times k * n / SHORT_SUM is 3n/16, the most eps that adding n equal terms loses
TOTAL_ROUNDINGS = 4  # that the stages of a transform leave, where equal terms cancel
CANCELLED = 2**-12  # a gradient this much smaller than its terms may have cancelled
RESOLVED = 1 / 8  # the reference's error, over the true value, below which it has not
REFEREE_EPS = torch.finfo(torch.float64).eps
GREATEST_LUCK = 2**10  # the most times by which chance may shrink the CPU's rounding errors

Truths = Callable[[int], Tensor | None]  # the referee's answer, by nudge


@dataclass(frozen=True)
class Allowance:
    """What the bound of one output is made from, besides its values."""

    rule: str  # exact, elementwise or accumulating
    eps: float = 0.0  # of the coarsest dtype on the way, where that is coarser than the result's
    times: float = 1.0
    signed_zeros: bool = False
    nan_or_infinity: bool = False  # one result that is not finite is as good as another
    subtracted: float = 0.0  # the size of the numbers that the op's usual formula subtracts
    summands: int = 1  # the most terms that one element may be the sum of
    repeats: bool = False  # many of those terms are equal, and so are rounded the same way
    order: float = 0.0  # of the matrix, where errors are normwise
    terms: float = 0.0  # the size of the terms behind a gradient, which may cancel to nothing
    spread: float = 1.0  # the share of them that one element gets: 1/n in a mean of n
    has_reference: bool = True  # or else the rounded referee stands in for the CPU's result
    nudges: int = NUDGES
    pooled: bool = False  # the device may round other terms than those that the nudges move


class Bound:
    """For one flat tensor. It begins with the cheap terms, and each `widen` tries one nudge."""

    def __init__(self, reference: Tensor, truths: Truths, allowance: Allowance) -> None:
        info = torch.finfo(reference.dtype)
        found = truths(0)
        self.reference = widened(reference)
        self.has_referee = found is not None
        self.truth = self.reference if found is None else widened(found)
        self.size = finite(self.truth.abs())
        self.own_error = finite((self.reference - self.truth).abs())
        self.eps = max(info.eps, allowance.eps)
        is_half = self.eps > HALF_EPS
        self.k = (K_HALF if is_half else K_SINGLE)[allowance.rule] * allowance.times
        # The roundings of a running sum add up as a random walk does, unless they are all alike.
        self._length = 1.0 if is_half else _length_in_short_sums(allowance.summands)
        self._walk = math.sqrt(self._length)
        self._drift = self._length if allowance.repeats else self._walk
        self.underflow = info.tiny if reference.dtype in FLUSHED_DTYPES else info.tiny * info.eps
        self._accumulates = allowance.rule == "accumulating"
        self._is_pooled = allowance.pooled
        self._truths = truths
        self._largest = float(self.size.max())
        self._typical_size, self._typical_error = rms(self.size), rms(self.own_error)
        self._is_resolved = self._typical_error < RESOLVED * self._typical_size
        cancelled = self._cancelled(allowance)
        self._is_only_noise = cancelled > 0 and not self._is_resolved
        self._may_be_zero = self._is_only_noise or (cancelled > 0 and not allowance.has_reference)
        self._lost = self._drift * self.eps * allowance.subtracted + cancelled
        self._terms = self._cheap_terms(allowance)
        self._sensitivity = torch.zeros_like(self._terms)
        self._has_proved_zero = False
        self._nudges = 0
        self._most_nudges = allowance.nudges
        self.widths = self.k * self._terms

    def widen(self) -> bool:
        """Whether there was a nudge left to try."""
        if self._nudges == self._most_nudges or not self.has_referee:
            return False
        self._nudges += 1
        moved = self._truths(self._nudges)
        if moved is not None:
            distance = finite((widened(moved) - self.truth).abs())
            if self._is_the_referees_rounding(distance):
                self._has_proved_zero = True
                distance *= self.eps / REFEREE_EPS
            else:
                distance /= reach(self._nudges)
            self._sensitivity = torch.maximum(self._sensitivity, distance)
            self.widths = self.k * (self._terms + self._sensitive_terms())
        return True

    @property
    def truth_is_nothing(self) -> bool:
        """Whether the true values are zero, but for underflow or for float64's own rounding."""
        if self._has_proved_zero:
            return True
        noise = torch.finfo(torch.float32).eps * (self._lost + self._sensitivity)
        return bool((self.size <= self.k * (self.underflow + noise)).all())

    @property
    def admits_zeros(self) -> bool:
        return bool((self.size <= self.widths).all())

    def tolerance(self) -> Tolerance:
        """The closest fit of `atol + rtol * |reference|` over every element's whole bound."""
        while self.widen():
            pass
        allowed, size = self.widths + self.own_error, finite(self.reference.abs())

        def fitted(rtol: float) -> Tolerance:
            return Tolerance(rtol, max(float((allowed - rtol * size).max()), 0.0))

        def slack(each: Tolerance) -> float:
            return float(((each.atol + each.rtol * size) / allowed).log().mean())

        rtols = (self.k * self.eps * factor for factor in (1, 1.5, 4, 16, 64, 256, 1024))
        best = min(map(fitted, rtols), key=slack)
        return Tolerance(_rounded_up(best.rtol), _rounded_up(best.atol))

    def _is_the_referees_rounding(self, distance: Tensor) -> bool:
        """Where a gradient is zero for every input, a nudge only rounds its terms anew in float64.

        That shows how large they are, which the CPU's one error may hide by chance.
        A half is computed in float32, so one that rounds its terms on the way is at fault.
        """
        if not self._may_be_zero or self.eps > HALF_EPS:
            return False
        moved_by = rms(distance)
        is_steady = moved_by < RESOLVED * self._typical_size  # as a true value is, however small
        most_noise = GREATEST_LUCK * (self._typical_error + self._lost)
        return not is_steady and moved_by * self.eps / REFEREE_EPS <= most_noise

    def _cheap_terms(self, allowance: Allowance) -> Tensor:
        terms = self._drift * self.eps * self.size + self.underflow + self.own_error + self._lost
        if self._accumulates:
            terms += self.eps * self._typical_size + self._typical_error
            terms += self.eps * allowance.order / 8 * self._largest
            if allowance.repeats and self.eps <= HALF_EPS:
                terms += self._of_equal_terms()
        return terms

    def _of_equal_terms(self) -> Tensor:
        of_their_total = TOTAL_ROUNDINGS * self._largest / self.k  # in the transform of a constant
        of_the_worst_drift = (WORST_DRIFT - 1) * (self._drift - 1) * self.size
        return self.eps * (of_their_total + of_the_worst_drift)

    def _sensitive_terms(self) -> Tensor:
        """A long sum may pass through totals as large as the tensor's typical element, and then
        cancel. The sensitivity tells whether this element has enough terms for that."""
        of_large_totals = (self._drift - 1) * self.eps * self._typical_size
        of_its_terms = self._length * math.sqrt(SHORT_SUM) * self._sensitivity
        terms = self._walk * self._sensitivity + of_its_terms.clamp(max=of_large_totals)
        if self._is_only_noise or (self._accumulates and self.truth_is_nothing):
            terms += rms(self._sensitivity)  # no true value shows the size of its terms
        elif self._is_pooled:
            terms += self._pooled_sensitivity()
        return terms

    def _pooled_sensitivity(self) -> float:
        """The median spares a tensor's small elements, unless one rounding outweighs them all."""
        typical = rms(self._sensitivity)
        return typical if typical > self._typical_size else float(self._sensitivity.median())

    def _cancelled(self, allowance: Allowance) -> float:
        """A gradient that is far smaller than its terms keeps their rounding errors."""
        largest, terms = self._largest, allowance.terms
        if self._is_resolved:
            terms *= allowance.spread
        if largest >= CANCELLED * terms:
            return 0.0
        if self._is_resolved and allowance.has_reference:
            # The CPU finds it, so zeros must not pass.
            return min(self.eps * terms, largest / (4 * self.k))
        return self.eps * terms


def _length_in_short_sums(summands: int) -> float:
    return min(max(summands, SHORT_SUM), LONGEST_RUN) / SHORT_SUM


def _rounded_up(number: float) -> float:
    """To two digits."""
    if not 0 < number < math.inf:
        return number
    unit = 10.0 ** (math.floor(math.log10(number)) - 1)
    return float(f"{math.ceil(number / unit) * unit:.2g}")
