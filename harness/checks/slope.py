"""A random op's gradient belongs to the forward pass that ran, and not to other draws.

The CPU draws otherwise, so the device is held to itself: under one seed, to its own differences.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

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

_STEP = 2**-8  # of a leaf's typical element
_DIRECTIONS = 4


class Slope(Check):
    name = "slope"
    position = 88
    words = "in the gradient of one draw"
    derivatives = 1
    aspect = Aspect.SLOPE

    def smoke(self, space: Space) -> Iterable[Step]:
        return super().smoke(space) if space.spec.is_random else ()

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads and space.spec.is_random:
            yield from space.arguments

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads and space.spec.is_random:
            yield from space.every
            yield from space.together(space.base, ("offset", "transposed", "channels_last"))

    def resolve(self, labels: Resolution, case: Case) -> Case:
        if case.comparison.rule != "random" or case.dtype != "float32":
            raise NoSuchCase("only a random op in float32 has this check")
        if case.in_place or any(each.overlaps for each in case.operands):
            raise NoSuchCase("the operands must keep the values that they are given")
        # The distribution is for the other checks.
        return replace(case, comparison=replace(case.comparison, rule="metadata"))

    def follow_up(self, experiment: SpecExperiment) -> Outcome | None:
        execution = experiment.prepared()
        for name, leaf in execution.leaves().items():
            if complaint := misfit(execution.forward, leaf):
                output = f"grad of {name}"
                evidence = Evidence(aspect=self.aspect, result=output, role=Role.GRADIENT)
                return failure(Kind.WRONG_VALUES, f"{output} {complaint}", evidence)
        return None

    def script_test(self, ending: Ending) -> tuple[Lines, Lines]:
        body = ending.body
        test = f"{ending.quote(misfit)}(lambda: {body.call}, leaf)"
        last_line = f"return max({test} for leaf in [{', '.join(body.leaves)}])"
        return [last_line], ending.assert_no_complaint()


def misfit(call: Callable[[], Any], leaf: Tensor) -> str:
    """Says so if the gradient does not predict how the results move with the leaf."""
    import torch
    from torch.utils._pytree import tree_leaves

    noise = torch.Generator().manual_seed(0)

    def signs(shape: torch.Size) -> Tensor:
        return torch.randint(2, shape, generator=noise) * 2.0 - 1

    def results(at: Tensor) -> Tensor:
        leaf.data.copy_(at)
        torch.manual_seed(0)
        tensors = [each for each in tree_leaves(call()) if torch.is_tensor(each)]
        return torch.cat([each.flatten().cpu() for each in tensors if each.is_floating_point()])

    start = leaf.detach().cpu().clone()
    middle = results(start)
    if not (start.numel() and middle.requires_grad):
        return ""
    weights = signs(middle.shape)
    (grad,) = torch.autograd.grad((middle * weights).sum(), leaf, allow_unused=True)
    grad = torch.zeros_like(start) if grad is None else grad.cpu()
    step = _STEP * (float(start.square().mean().sqrt()) or 1)
    misses = []
    for _ in range(_DIRECTIONS):
        move = step * signs(start.shape)
        above, below = results(start + move).detach(), results(start - move).detach()
        measured = float(((above - below) * weights).sum()) / 2
        predicted = float((grad * move).sum())
        # The second difference holds what a kink, or the kernel's own noise, does to the first.
        bend = (above + below - 2 * middle.detach()).norm()
        allowed = 0.05 * step * grad.norm() + 2 * bend + 1e-6 * middle.detach().norm()
        if abs(measured - predicted) > allowed:
            misses.append(f"predicts a change of {predicted:.3g}, and it is {measured:.3g}")
    leaf.data.copy_(start)
    return f"{misses[0]} under the same seed" if len(misses) > 1 else ""
