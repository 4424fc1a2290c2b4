"""Spells a layout as a person would: by slicing, permuting and expanding a contiguous base."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch

from harness.model.layout import Layout, Shape, dense


class View(NamedTuple):
    base: Shape
    steps: str  # Python text that follows the base, such as `[:, ::2].mT`


def view_for(shape: Shape, layout: Layout, guarded: bool) -> View:
    """The first spelling that gives these very strides and this offset. A guarded base is the harness's own buffer."""
    length = layout.buffer_length(shape) if guarded else layout.offset + layout.span(shape)
    for view in _spellings(shape, layout, length, guarded):
        try:
            made = eval(f"base{view.steps}", {"base": torch.empty(view.base, dtype=torch.uint8)})
        except (RuntimeError, IndexError, ValueError):
            continue
        if (tuple(made.shape), made.stride(), made.storage_offset()) == (
            shape,
            layout.strides,
            layout.offset,
        ):
            return view
    return View((length,), f".as_strided({shape}, {layout.strides}, {layout.offset})")


def _spellings(shape: Shape, layout: Layout, length: int, guarded: bool) -> Iterator[View]:
    if not guarded and not layout.offset:
        yield View(shape, "")
    if not shape:
        yield View((length,), f"[{layout.offset}]")
        return
    if not guarded and 0 not in shape:
        yield _carved(shape, layout)
    end = layout.offset + layout.span(shape)
    step = layout.strides[0] if len(shape) == 1 else 1
    yield View(
        (length,),
        f"[{_slice(layout.offset, end, step, length)}]" + f".view{shape}" * (len(shape) > 1),
    )


def _carved(shape: Shape, layout: Layout) -> View:
    """A base with the dimensions in their order in memory, each as long as the next stride asks."""
    own = [size if stride else 1 for size, stride in zip(shape, layout.strides)]
    strides = [stride or math.prod(own[dim + 1 :]) for dim, stride in enumerate(layout.strides)]
    order = sorted(range(len(shape)), key=lambda dim: (-strides[dim], own[dim] == 1))
    step = strides[order[-1]]
    units = [*(strides[dim] for dim in order[:-1]), 1]
    steps = [*[1] * (len(shape) - 1), step]
    base = [
        layout.offset // units[0] + own[order[0]] * steps[0],
        *(a // b for a, b in pairwise(units)),
    ]
    slices, rest = [], layout.offset
    for dim, unit, each, size in zip(order, dense(base), steps, base):
        start, rest = divmod(rest, unit)
        slices.append(_slice(start, start + own[dim] * each, each, size))
    while slices and slices[-1] == ":":
        slices.pop()
    text = f"[{', '.join(slices)}]" * bool(slices) + _permutation(
        [order.index(dim) for dim in range(len(shape))]
    )
    return View(
        tuple(base), text + f".expand({', '.join(map(str, shape))})" * (tuple(own) != shape)
    )


def _slice(start: int, end: int, step: int, length: int) -> str:
    return f"{start or ''}:{end if end < length else ''}" + f":{step}" * (step != 1)


def _permutation(dims: list[int]) -> str:
    plain = sorted(dims)
    if dims == plain:
        return ""
    return ".mT" if dims == [*plain[:-2], *plain[:-3:-1]] else f".permute{tuple(dims)}"
