"""The ending of a random op's script."""

from __future__ import annotations

from typing import TYPE_CHECKING

from torch import Tensor

from harness.execution.observation import Observation
from harness.judge import statistics
from harness.model.evidence import Role
from harness.script.quote import quote
from harness.script.source import literal

if TYPE_CHECKING:
    from harness.script.ending import Ending, Lines

_DRAWS = 1000  # two honest shares of so many draws differ by 0.15 once in 10**10


def compare_draws(ending: Ending, seen: Observation) -> tuple[Lines, Lines]:
    """A thorough script quotes the judge's statistics. A short one compares three quantiles."""
    tensors = {key: each for key, each in ending.wanted(seen).items() if isinstance(each, Tensor)}
    output = next(filter(ending.was_wrong, tensors), next(iter(tensors)))
    support = ending.case.comparison.support if output.name == "result" else None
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
    if ending.thorough:
        compare = quote(ending.body.source, statistics.__name__, "compare")
        lines.append(f"found = {compare}(actual, expected, {support and literal(list(support))})")
        lines.append("assert not found.complaint, found.complaint")
    else:
        lines += _compare_quantiles(".real" if tensors[output].is_complex() else "", support)
    return [f"return {ending.body.outputs[output]}.detach().cpu()"], lines


def _compare_quantiles(real: str, support: tuple[float, float] | None) -> Lines:
    share_below = "(draws[:, None] <= edges + edges.abs() / 64).double().mean(0)"
    assertion = "torch.testing.assert_close(*below, rtol=0, atol=0.15)"
    lines = [
        f"actual, expected = actual{real}.double(), expected{real}.double()",
        f"edges = expected.sort(0).values[{[_DRAWS // 10, _DRAWS // 2, _DRAWS * 9 // 10]}]",
        f"below = [{share_below} for draws in (actual, expected)]",
        f"{assertion}  # each element's share below each edge",
    ]
    if support:
        low, high = map(literal, support)
        lines.append(f"assert ((actual >= {low}) & (actual <= {high})).all()")
    return lines
