"""How much memory a case takes, and the most that an honest kernel could ask for."""

from harness.model.case import Case

# A case holds each operand as values, as a buffer on each side and as a copy back; and its results.
_COPIES = 7
# A workspace, such as an unfolded convolution, can be many times a kernel's operands and results.
_WORKSPACE = 64
# Some ops copy a view's whole buffer, as `torch.save` and `slice_scatter` do.
_WHOLE_BUFFERS = 4
ALWAYS_AT_HAND = 2**28  # bytes that a working machine can spare for one case


def estimate(case: Case) -> int:
    return _COPIES * case.operand_bytes + case.unfilled_bytes


def greatest_need(case: Case, result_bytes: int = 0) -> int:
    return _WORKSPACE * (case.operand_bytes + result_bytes) + _WHOLE_BUFFERS * case.unfilled_bytes
