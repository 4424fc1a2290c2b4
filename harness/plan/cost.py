"""What a call that changes many things may cost, in elements."""

import math

from harness.model.ids import axis_of
from harness.plan import factors
from harness.plan.resolve import Resolution

_WORK_FOR_AN_ELEMENT = 8


def cost_of(call: Resolution) -> int:
    """A spec's `cost` is written for one long size. Two of them may multiply, as in an outer
    product; where more do, it is mostly in the work and not in the result."""
    lengths = sorted(call.lengths(), reverse=True)
    work = math.prod(lengths)
    if lengths and _may_square_a_size(call):
        work = max(work, lengths[0] ** 2)
    return max(call.cost(), math.prod(lengths[:2]), work // _WORK_FOR_AN_ELEMENT)


def _may_square_a_size(call: Resolution) -> bool:
    """An argument can, as `full_matrices` does. A shipped spec says so in its `cost`."""
    spec = call.spec
    if spec.written_for or spec.cost:
        return False
    others = spec.arguments.keys() - {factors.axis_argument(spec)}
    return any(axis_of(name) in call.id.point for name in others)
