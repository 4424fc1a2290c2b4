"""Describes where a tensor is wrong: its worst elements, and a small picture."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor

from harness.model.evidence import Evidence

WORST = 3
PICTURE_ROWS, PICTURE_COLUMNS = 12, 32


def locate(
    evidence: Evidence,
    shape: tuple[int, ...],
    start: int,
    excess: Tensor,
    columns: Mapping[str, Tensor],
) -> None:
    """Fills in where. `excess` and the columns are flat, and begin at element `start`."""
    wrong = (excess > 1).nonzero().flatten()
    worst = wrong[excess[wrong].topk(min(WORST, len(wrong))).indices]
    for at in worst.tolist():
        texts = {name: _text(column[at].item()) for name, column in columns.items()}
        evidence.worst.append({"index": _index(start + at, shape), **texts})
    evidence.shape = list(shape)
    evidence.wrong = len(wrong)
    evidence.picture = _picture(wrong + start, shape)


def _text(value: complex) -> str:
    return f"{value:.9g}" if isinstance(value, float | complex) else str(value)


def _index(flat: int, shape: tuple[int, ...]) -> list[int]:
    index = []
    for size in reversed(shape):
        flat, position = divmod(flat, size)
        index.append(position)
    return index[::-1]


def _picture(wrong: Tensor, shape: tuple[int, ...]) -> list[str]:
    """The last dimension across, and all the others down."""
    width = shape[-1] if shape else 1
    height = math.prod(shape) // width
    rows, columns = min(height, PICTURE_ROWS), min(width, PICTURE_COLUMNS)
    patches = wrong // width * rows // height * columns + wrong % width * columns // width
    counts = torch.bincount(patches, minlength=rows * columns).double()
    tenths = (counts / (height * width) * (rows * columns) * 10).ceil().clamp(max=9).long()
    return ["".join(map(str, row)) for row in tenths.view(rows, columns).tolist()]
