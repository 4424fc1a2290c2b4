"""Names a live tensor's strides after the nearest layout of the plan, so that lists can ask."""

from harness.model.case import Operand
from harness.model.layout import Layout, dense


def nearest_name(operand: Operand) -> str:
    layout = operand.layout
    if layout.name != "stated":
        return layout.name
    long = [dim for dim, size in enumerate(operand.shape) if size > 1]
    shape = tuple(operand.shape[dim] for dim in long)
    strides = tuple(layout.strides[dim] for dim in long)
    if strides == dense(shape) or not operand.numel:
        return "offset" if layout.offset else "unsqueezed"
    if 0 in strides:
        return _expanded_name(layout.strides)
    if layout.overlaps(operand.shape):
        return "overlapping"
    has_gaps = Layout("", strides).span(shape) > operand.numel
    order = sorted(long, key=lambda dim: -layout.strides[dim])
    if order != long:
        return _permuted_name(order, len(operand.shape), has_gaps)
    if strides[-1] > 1:
        return "stepped"
    return "chunk" if len(shape) > 2 and strides[1:] == dense(shape[1:]) else "narrowed"


def _expanded_name(strides: tuple[int, ...]) -> str:
    if len(strides) > 1 and not any(strides):
        return "expanded_all"
    return "expanded_last" if strides[0] and not strides[-1] else "expanded"


def _permuted_name(order: list[int], rank: int, has_gaps: bool) -> str:
    """`order` has the dimensions longer than 1, from the slowest to the fastest."""

    def is_within(whole: list[int]) -> bool:
        return order == [dim for dim in whole if dim in order]

    is_transposed = is_within([*range(rank - 2), rank - 1, rank - 2])
    if rank > 2 and is_within([0, *range(2, rank), 1]):
        return "channels_last_chunk" if has_gaps else "channels_last"
    return "transposed" if is_transposed else "permuted"
