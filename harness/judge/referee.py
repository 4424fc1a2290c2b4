"""The referee: the reference in float64, and the same with its inputs moved by one rounding."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from harness.model import dtypes
from harness.model.case import Case
from harness.model.evidence import Output
from harness.tensors.numbers import is_inexact

NUDGES = 9
_UPWARDS = NUDGES + 1  # the first of those that a near miss gets
SHORT_NUDGES = NUDGES + 20  # each of them moves an element by one rounding
ALL_NUDGES = SHORT_NUDGES + 10
_LONG_REACH = 4  # roundings, which is the least k of an accumulating op
MOST_ELEMENTS = 2**26  # past this, float64 costs too much memory, and the reference stands in


class Referee:
    """Computes each answer once, when it is first needed.

    `compute(n)` gives the outputs, or None where there are none. n is 0, or a nudge's number.
    """

    def __init__(self, compute: Callable[[int], Mapping[Output, Any] | None]) -> None:
        self._compute = compute
        self._known: dict[int, Mapping[Output, Any]] = {}

    def value(self, output: Output, nudge: int = 0) -> Any:
        if nudge not in self._known:
            self._known[nudge] = self._compute(nudge) or {}
        return self._known[nudge].get(output)

    def tensor(self, output: Output, shape: torch.Size, nudge: int = 0) -> Tensor | None:
        found = self.value(output, nudge)
        if isinstance(found, float):
            found = torch.tensor(found, dtype=torch.float64)
        return found if isinstance(found, Tensor) and found.shape == shape else None


NO_REFEREE = Referee(lambda _: None)


def has_referee(case: Case) -> bool:
    return case.comparison.referee and all(each.numel <= MOST_ELEMENTS for each in case.operands)


def coarsest_eps(names: Iterable[str | None]) -> float:
    inexact = (name for name in names if name and dtypes.has_gradient(name))
    return max((torch.finfo(getattr(torch, name)).eps for name in inexact), default=0.0)


def reach(nudge: int) -> int:
    """The roundings by which a nudge moves each element."""
    return 1 if nudge <= SHORT_NUDGES else _LONG_REACH


def nudged(
    tensor: Tensor,
    eps: float,
    nudge: int,
    position: int,
    seed: int | None = None,
    is_sorted: bool = False,
) -> Tensor:
    """A wide operand, moved by the nudge's reach.

    First all operands go up, and all down. Then they go against each other, by their `position`
    in the call. Then each element goes its own way.
    """
    if is_sorted and nudge == _UPWARDS:  # its roundings are those of a total that cancels late
        return tensor + tensor.abs() * eps / 2
    directions = (True, False, position % 2 == 0, position % 4 < 2, position == 0)
    if nudge <= len(directions):
        return tensor * (1 + (eps if directions[nudge - 1] else -eps) / 2)
    seed = 100 * position if seed is None else seed
    signs = torch.randint(2, tensor.shape, generator=torch.Generator().manual_seed(seed + nudge))
    return tensor * (1 + (signs.double() - 0.5) * eps * reach(nudge))


def nudging_what_is_saved(case: Case, nudge: int) -> AbstractContextManager[None]:
    """Within it, backward reads each tensor that forward saved as moved by one rounding."""
    if not nudge or not case.comparison.rebuilds:
        return nullcontext()
    eps = coarsest_eps([case.dtype, case.autocast])
    positions = itertools.count()

    def save(tensor: Tensor) -> Tensor:
        if not tensor.is_floating_point():
            return tensor
        return nudged(tensor.detach(), eps, nudge, next(positions))

    return torch.autograd.graph.saved_tensors_hooks(save, lambda saved: saved)


def nudging_each_step(case: Case, nudge: int) -> AbstractContextManager[Any]:
    """Within it, the result of each pointwise kernel is moved by one rounding.

    A gradient's formula is often a chain of them, and may subtract terms far larger than 1.
    """
    if nudge <= NUDGES or not case.comparison.cancellation:
        return nullcontext()
    return _NudgedSteps(coarsest_eps([case.dtype, case.autocast]), nudge)


class _NudgedSteps(TorchDispatchMode):
    def __init__(self, eps: float, nudge: int) -> None:
        super().__init__()
        self._eps = eps
        self._nudge = nudge
        self._positions = itertools.count()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or else torch imports its compiler

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        is_a_step = torch.Tag.pointwise in func.tags and not func._schema.is_mutable
        if not is_a_step or not isinstance(result, Tensor) or not is_inexact(result):
            return result
        return nudged(result, self._eps, self._nudge, next(self._positions))
