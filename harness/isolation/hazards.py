"""Keeps invalid calls that may fault a CUDA GPU off one that several workers share.

A CUDA kernel answers a bad index with an assertion, which costs the process its GPU, and the driver
must clear up after it. A burst of those among busy workers can leave the GPU unusable for everyone.
"""

from harness.model import dtypes
from harness.model.case import Case, Operand
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason


def excuse(case: Case, device: str, is_shared: bool) -> Outcome | None:
    if device == "cuda" and is_shared and _may_trip_an_assertion(case):
        return unjudged(Reason.HAZARD)
    return None


def _may_trip_an_assertion(case: Case) -> bool:
    """Whether the call may be invalid in its tensors' values, which only a kernel can see."""
    if not case.refusals.required:
        return False
    if case.has_a_stray_float:
        return True
    return any(_may_hold_a_bad_value(each, case) for each in case.operands)


def _may_hold_a_bad_value(operand: Operand, case: Case) -> bool:
    is_a_mask = operand.dtype == "bool"
    if is_a_mask or operand.values.data is not None:
        return True
    # An index is bad once what it indexes has shrunk. An `error` may state a bad float.
    is_generated = case.refusals.cpu_decides
    return operand.values.confined and (dtypes.is_integer(operand.dtype) or not is_generated)
