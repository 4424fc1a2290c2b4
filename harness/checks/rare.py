"""Among fifty million draws, none lies outside the op's support."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.case import Case
from harness.model.errors import NoSuchCase
from harness.model.evidence import Aspect, Evidence, Role
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure
from harness.model.steps import Step

if TYPE_CHECKING:
    from torch import Tensor

    from harness.judge.spec_case import SpecExperiment
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space
    from harness.script.ending import Ending, Lines

# Together they meet an outcome of one in ten million 99 times in 100.
ELEMENTS = 2**22
CALLS = 12
_TRIAL_LENGTH = 1024  # at which a size is tried, to see how the tensors grow with it
_CI_COST = 4 * ELEMENTS


class Rare(Check):
    name = "rare"
    position = 86
    words = "in a large draw"
    aspect = Aspect.SUPPORT
    slowness = 4

    def smoke(self, space: Space) -> Iterable[Step]:
        return ()

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from (step for step, cost in _large_draws(space) if cost <= _CI_COST)

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.is_major:
            yield from (step for step, _ in _large_draws(space))

    def resolve(self, labels: Resolution, case: Case) -> Case:
        if case.comparison.support is None:
            raise NoSuchCase("the spec states no support")
        # Comparing distributions would take 64 such calls on each side.
        return replace(case, comparison=replace(case.comparison, rule="metadata"))

    def follow_up(self, experiment: SpecExperiment) -> Outcome | None:
        comparison = experiment.case.comparison
        execution = experiment.prepared()
        experiment.device.seed(experiment.case.call.seed)
        for _ in range(CALLS):
            drawn = next(iter(execution.run().values())).cpu()
            if complaint := outside(drawn, comparison.support, comparison.open_ends):
                evidence = Evidence(aspect=self.aspect, result="result", role=Role.RETURNED)
                return failure(Kind.WRONG_VALUES, f"result: {complaint}", evidence)
        return None

    def script_test(self, ending: Ending) -> tuple[Lines, Lines]:
        test = ending.quote(outside)
        return ["return result.cpu()"], [
            f"torch.manual_seed({ending.case.call.seed})",
            f"for _ in range({CALLS}):",
            f"    complaint = {test}({ending.actual}, {ending.support})",
            "    assert not complaint, complaint",
        ]


def _large_draws(space: Space) -> Iterator[tuple[Step, int]]:
    """Each size that may grow so far, with what the call then costs."""
    if space.spec.support is None:
        return
    for start in [space.base.step, *_certain(space)]:
        for name, size in space.spec.sizes.items():
            trial = space.axes.attempt(start | {name: str(_TRIAL_LENGTH)})
            if trial is None or not size.allows(ELEMENTS):
                continue
            largest = max([_TRIAL_LENGTH, *(each.numel for each in trial.operands.values())])
            step = start | {name: str(ELEMENTS * _TRIAL_LENGTH // largest)}
            if found := space.axes.attempt(step):
                yield step, found.cost()


def _certain(space: Space) -> Iterator[Step]:
    """The arguments that leave one possible outcome, as a probability of 0 does."""
    for step in space.arguments:
        found = space.axes.attempt(step)
        if found and len({end(found.lookup) for end in space.spec.support or ()}) == 1:
            yield step


def outside(
    draws: Tensor, support: tuple[float, float] | None, open_ends: tuple[bool, bool]
) -> str:
    """Says so if a draw is impossible. An end that the dtype cannot hold may round outwards."""
    import torch

    if support is None or draws.numel() == 0:
        return ""
    if draws.is_complex():
        draws = torch.view_as_real(draws)
    low, high = support
    if draws.is_floating_point():
        rounded = torch.tensor(support, dtype=torch.float64).to(draws.dtype).tolist()
        low, high = min(low, rounded[0]), max(high, rounded[1])
    least, greatest = (each.item() for each in torch.aminmax(draws))
    fits_below = low < least if open_ends[0] else low <= least
    fits_above = greatest < high if open_ends[1] else greatest <= high
    if fits_below and fits_above:
        return ""
    left, right = "(" if open_ends[0] else "[", ")" if open_ends[1] else "]"
    return f"drew {least:.9g} to {greatest:.9g}, outside {left}{support[0]}, {support[1]}{right}"
