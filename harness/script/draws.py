"""The ending of a random op's script."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from harness.checks.rare import outside
from harness.execution.observation import Observation
from harness.judge import statistics
from harness.model.evidence import Role

if TYPE_CHECKING:
    from harness.script.ending import Ending, Lines

_DRAWS = 1000  # two honest shares of so many draws differ by 0.15 once in 10**10


def compare_draws(ending: Ending, seen: Observation) -> tuple[Lines, Lines]:
    """A thorough script quotes the judge's statistics. A short one compares three quantiles."""
    tensors = {key: each for key, each in ending.wanted(seen).items() if isinstance(each, Tensor)}
    output = next(filter(ending.was_wrong, tensors), next(iter(tensors)))
    count = statistics.CALLS if ending.thorough else _DRAWS
    lines = [
        "torch.manual_seed(0)",
        *ending.attempt([f"first = {ending.actual}"]),
        "torch.manual_seed(0)",
        f"actual = torch.stack([{ending.actual} for _ in range({count})])",
        f"expected = torch.stack([{ending.expected} for _ in range({count})])",
    ]
    if output.role is not Role.GRADIENT:
        options = "rtol=0, atol=0, equal_nan=True"
        lines.append(f"torch.testing.assert_close(actual[0], first, {options})  # one seed")
    if output.name == "result":
        lines += _within_support(ending)
    if ending.thorough:
        lines.append(f"found = {ending.quote(statistics.compare)}(actual, expected)")
        lines.append("assert not found.complaint, found.complaint")
    else:
        lines += _compare_quantiles(".real" if tensors[output].is_complex() else "")
    return [f"return {ending.body.outputs[output]}.detach().cpu()"], lines


def _within_support(ending: Ending) -> Lines:
    if ending.case.comparison.support is None:
        return []
    return [
        f"complaint = {ending.quote(outside)}(actual, {ending.support})",
        "assert not complaint, complaint",
    ]


def _compare_quantiles(real: str) -> Lines:
    share_below = "(draws[:, None] <= edges + edges.abs() / 64).double().mean(0)"
    assertion = "torch.testing.assert_close(*below, rtol=0, atol=0.15)"
    return [
        f"actual, expected = actual{real}.double(), expected{real}.double()",
        f"edges = expected.sort(0).values[{[_DRAWS // 10, _DRAWS // 2, _DRAWS * 9 // 10]}]",
        f"below = [{share_below} for draws in (actual, expected)]",
        f"{assertion}  # each element's share below each edge",
    ]
