"""Looks out for NaN and infinity, in few of the calls and without waiting for the device.

A NaN spreads, so it is enough to look where numbers end up: in a single number, such as a loss,
and in a call that gives no floats back, such as `item`, `argmax` or `isnan`. What it keeps of those
is fetched in batches. Screening looks at every call instead, and waits each time.
"""

import contextlib
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import torch
from torch import Tensor

from harness.execution.observation import Observation
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.watch.extremes import extreme_of, extreme_of_number, float_inputs, float_results
from harness.watch.journal import Extreme, Journal
from harness.watch.sightings import Sightings, Spot
from harness.watch.sites import Sites

BATCH = 256  # numbers. Every batch has as many, so that one compiled graph serves them all.
SECONDS_BETWEEN_BATCHES = 1.0  # for those that a judged call, which waits anyway, fetches early
# They return floats, but a program that calls them often keeps no NaN.
_HIDERS = ("nan_to_num", "nan_to_num_", "max", "topk")


class Post(Enum):
    """What is looked at in each call of one signature."""

    UNDECIDED = auto()  # until its first call has returned
    OPERANDS = auto()
    NUMBER = auto()  # its result: a Python number, or a tensor of one element


class _Waiting(NamedTuple):
    spot: Spot
    number: Tensor  # on the device


def has_values(call: Invocation) -> bool:
    """Whether its results are numbers that it computed."""
    overload = call.overload
    return not overload.view and overload.spec.unjudged not in ("uninitialised", "bookkeeping")


def first_post(call: Invocation) -> Post | None:
    """None if there is nothing to see in any such call."""
    overload = call.overload
    reads_no_values = overload.name.endswith("_like") or overload.name.startswith("new_")
    if not has_values(call) or overload.listwise or reads_no_values:
        return None
    return Post.OPERANDS if overload.name in _HIDERS else Post.UNDECIDED


class Lookout:
    def __init__(self, journal: Journal, sites: Sites, device: str, waits: bool) -> None:
        self.sightings = Sightings(journal, sites)
        self._sites = sites
        self._device = device
        self._waits = waits
        self._waiting: dict[torch.dtype, list[_Waiting]] = defaultdict(list)
        self._fetched_at = time.monotonic()

    # Calls that have a post.

    def before(self, spot: Spot, call: Invocation) -> None:
        """Looks at its operands. Not in backward, whose formulas compare what forward has seen."""
        if self._sites.all[spot.site].phase == "backward":
            return
        spot = spot._replace(part="operands")
        operands = float_inputs(call, self._device).values()
        if self._waits:
            self.sightings.saw(spot, extreme_of(operands))
            return
        for operand in operands:
            ends: Iterable[Tensor] = ()
            with contextlib.suppress(RuntimeError):  # complex, or the device lacks the kernel
                ends = torch.aminmax(operand.detach())
            self._queue(spot, ends)

    def after(self, spot: Spot, post: Post | None, call: Invocation, returned: Any) -> Post | None:
        """Gives the post for the next call of this signature."""
        if post is Post.UNDECIDED:
            post = self._post_for(call, returned)
            if post is Post.OPERANDS:
                self.before(spot, call)
        if post is not Post.NUMBER:
            return post
        spot = spot._replace(part="number")
        if not isinstance(returned, Tensor):
            self.sightings.saw(spot, extreme_of_number(returned))
        elif self._waits:
            self.sightings.saw(spot, extreme_of([returned]))
        elif returned.numel() == 1:  # as the first was, though its size may depend on values
            self._queue(spot, [returned.detach()])
        return post

    def catch_up(self) -> None:
        self._fetched_at = time.monotonic()
        for waiting in self._waiting.values():
            self._fetch(waiting)

    # Calls that are screened or judged.

    def screen(self, spot: Spot, call: Invocation, returned: Any) -> Extreme:
        """What its results hold, if that is worse than before at its place: then `note` it."""
        extreme = extreme_of(float_results(call, returned))
        if self.sightings.is_worse(spot, extreme):
            return extreme
        self.sightings.saw(spot, extreme)
        return Extreme.FINITE

    def is_made_by(self, call: Invocation, extreme: Extreme) -> bool:
        """Its operands must be as they were before it."""
        return extreme_of(float_inputs(call, self._device).values()) < extreme

    def note(
        self,
        spot: Spot,
        call: Invocation,
        extreme: Extreme,
        is_made: bool,
        outcomes: Iterable[Outcome],
        excuse: str = "",
    ) -> None:
        outcomes = list(outcomes)
        is_faulty = any(_is_to_blame(each, is_made) for each in outcomes)
        if not is_made and not is_faulty:
            self.sightings.saw(spot, extreme, self._is_telling(spot, call, extreme))
            return
        doubts = [each.detail for each in outcomes if not each.status.is_judged]
        self.sightings.saw_made(spot, extreme, is_faulty, excuse or next(iter(doubts), ""))

    def after_judging(
        self, spot: Spot, experiments: Mapping[Any, LiveExperiment], outcomes: Mapping[Any, Outcome]
    ) -> None:
        """All is on the CPU by now."""
        if time.monotonic() - self._fetched_at > SECONDS_BETWEEN_BATCHES:
            self.catch_up()
        extremes = {key: _extreme_given(experiments[key]) for key in outcomes}
        if not extremes:
            return
        worst = max(extremes.values())
        if not worst:
            self.sightings.saw(spot, worst)
            return
        holding = [key for key, extreme in extremes.items() if extreme is worst]
        is_made = any(self._extreme_read(experiments[key]) < worst for key in holding)
        call = experiments[holding[0]].call
        self.note(spot, call, worst, is_made, (outcomes[key] for key in holding))

    def _is_telling(self, spot: Spot, call: Invocation, extreme: Extreme) -> bool:
        """Whether a call that passes one on is a sign of trouble.

        Healthy programs pass on masks, fill uninitialised memory bit by bit, and let scaled
        gradients overflow.
        """
        is_forward = self._sites.all[spot.site].phase == "forward"
        is_new_nan = extreme is Extreme.NAN and self.sightings.is_change(spot, extreme)
        return is_new_nan and is_forward and not call.overload.written

    def _extreme_read(self, experiment: LiveExperiment) -> Extreme:
        before = experiment.operands().tensors()
        return extreme_of(before[name] for name in float_inputs(experiment.call, self._device))

    def _post_for(self, call: Invocation, returned: Any) -> Post | None:
        if isinstance(returned, float | complex):
            return Post.NUMBER
        results = float_results(call, returned)
        if not any(each.device.type == self._device for each in results):
            return Post.OPERANDS if float_inputs(call, self._device) else None
        is_one_number = isinstance(returned, Tensor) and returned.numel() == 1
        is_fresh = not call.overload.written
        return Post.NUMBER if is_one_number and is_fresh and not returned.is_complex() else None

    def _queue(self, spot: Spot, numbers: Iterable[Tensor]) -> None:
        """A spot's numbers, at most two, go in one batch."""
        waiting: list[_Waiting] = []
        for number in numbers:
            waiting = self._waiting[number.dtype]
            waiting.append(_Waiting(spot, number))
        if len(waiting) >= BATCH - 1:
            self._fetch(waiting)

    def _fetch(self, waiting: list[_Waiting]) -> None:
        batch = waiting.copy()
        waiting.clear()
        extremes: dict[Spot, Extreme] = {}
        for (spot, _), value in zip(batch, _values([each.number for each in batch])):
            extremes[spot] = max(extreme_of_number(value), extremes.get(spot, Extreme.FINITE))
        for spot, extreme in extremes.items():
            self.sightings.saw(spot, extreme)


def _values(numbers: list[Tensor]) -> list[float]:
    """By one wait, and followed by padding."""
    if not numbers:
        return []
    scalars = [each.view(()) if each.dim() else each for each in numbers]
    try:
        stacked = torch.stack(scalars + scalars[:1] * (BATCH - len(scalars)))
    except RuntimeError:
        return [each.item() for each in scalars]
    return stacked.tolist()


def _is_to_blame(outcome: Outcome, is_made: bool) -> bool:
    """A call that is wrong in other elements has only passed on what it was given."""
    return outcome.kind is Kind.WRONG_NONFINITE or (is_made and outcome.status is Status.FAIL)


def _extreme_given(experiment: LiveExperiment) -> Extreme:
    actual = vars(experiment).get("actual")  # absent if the judge had no need of it
    return extreme_of(actual.tensors().values() if isinstance(actual, Observation) else ())
