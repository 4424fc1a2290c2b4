"""Spells a layout as a person would: by slicing, permuting and expanding a contiguous base."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch

from harness.model.layout import Layout, Shape, dense
from harness.script.source import viewed_as


class View(NamedTuple):
    base: Shape
    steps: str  # Python text that follows the base, such as `[:, ::2].mT`


def view_for(shape: Shape, layout: Layout, guarded: bool) -> View:
    """The first spelling that gives these very strides and this offset.

    A guarded base is the harness's own buffer.
    """
    length = layout.buffer_length(shape) if guarded else layout.offset + layout.span(shape)
    for view in _spellings(shape, layout, length, guarded):
        if _gives(view, shape, layout):
            return view
    return View((length,), f".as_strided({shape}, {layout.strides}, {layout.offset})")


def _gives(view: View, shape: Shape, layout: Layout) -> bool:
    try:
        made = eval(f"base{view.steps}", {"base": torch.empty(view.base, dtype=torch.uint8)})
    except (RuntimeError, IndexError, ValueError):
        return False
    is_in_place = made.stride() == layout.strides and made.storage_offset() == layout.offset
    return tuple(made.shape) == shape and is_in_place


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
    run = f"[{_slice(layout.offset, end, step, length)}]"
    yield View((length,), viewed_as(run, shape))


def _carved(shape: Shape, layout: Layout) -> View:
    """A base with the dimensions in their order in memory, each as long as the next stride asks."""
    dims = range(len(shape))
    stored = [size if stride else 1 for size, stride in zip(shape, layout.strides)]
    strides = [stride or math.prod(stored[dim + 1 :]) for dim, stride in enumerate(layout.strides)]
    order = sorted(dims, key=lambda dim: (-strides[dim], stored[dim] == 1))
    sliced = _sliced([stored[dim] for dim in order], [strides[dim] for dim in order], layout.offset)
    text = sliced.steps + _permutation([order.index(dim) for dim in dims])
    if tuple(stored) != shape:
        text += f".expand({', '.join(map(str, shape))})"
    return View(sliced.base, text)


def _sliced(sizes: list[int], strides: list[int], offset: int) -> View:
    """For strides that fall from first to last. Only the last dimension is sliced with a step."""
    units = [*strides[:-1], 1]
    steps = [1] * (len(sizes) - 1) + [strides[-1]]
    outermost = offset // units[0] + sizes[0] * steps[0]
    base = [outermost, *(outer // inner for outer, inner in pairwise(units))]
    slices = []
    for size, unit, step, length in zip(sizes, dense(base), steps, base):
        start, offset = divmod(offset, unit)
        slices.append(_slice(start, start + size * step, step, length))
    while slices and slices[-1] == ":":
        slices.pop()
    return View(tuple(base), f"[{', '.join(slices)}]" if slices else "")


def _slice(start: int, end: int, step: int, length: int) -> str:
    text = f"{start or ''}:{end if end < length else ''}"
    return text if step == 1 else f"{text}:{step}"


def _permutation(dims: list[int]) -> str:
    plain = sorted(dims)
    if dims == plain:
        return ""
    return ".mT" if dims == [*plain[:-2], *plain[:-3:-1]] else f".permute{tuple(dims)}"
