"""Spares the referee's seconds on a large result. It passes only what the bound passes too."""

from typing import Any

import torch
from torch import Tensor

from harness.live.invocation import Invocation, mapped
from harness.model.case import Case
from harness.model.evidence import Output

LEAST_ELEMENTS = 2**18
_FLOATS = (torch.float32, torch.float16, torch.bfloat16)
Outputs = dict[Output, Any]


def doubtful(case: Case, actual: Outputs, expected: Outputs) -> Tensor | None:
    """The elements over one rounding from the reference's; None where there is no shortcut."""
    if case.comparison.rule == "exact" or case.comparison.property or not expected:
        return None
    large = all(map(_is_large_float, expected.values()))
    if not large or len({each.shape for each in expected.values()}) > 1:
        return None
    found = torch.tensor(False)
    for name, wanted in expected.items():
        size = wanted.float().abs()
        if case.comparison.rule == "accumulating":
            size += size.mean()  # which is at most the rms
        near = (actual[name].float() - wanted).abs_() <= size.mul_(torch.finfo(wanted.dtype).eps)
        found = found | ~((near & size.isfinite()) | (actual[name] == wanted))
    return found


def _is_large_float(value: Any) -> bool:
    return getattr(value, "dtype", None) in _FLOATS and value.numel() >= LEAST_ELEMENTS


def at_elements(call: Invocation, chosen: Tensor) -> Invocation | None:
    """An elementwise call on those elements alone."""
    if not (call.overload.listwise or torch.Tag.pointwise in call.op.tags):
        return None
    index = chosen.nonzero(as_tuple=True)

    def pick(tensor: Tensor) -> Tensor:
        return tensor.expand(chosen.shape)[index] if tensor.dim() else tensor

    try:
        arguments = {name: mapped(value, pick) for name, value in call.arguments.items()}
    except RuntimeError:  # an operand that does not broadcast
        return None
    return call.with_arguments(arguments)
