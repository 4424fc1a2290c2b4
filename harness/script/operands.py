"""The lines that build an operand with the harness's strides, offset and bits."""

import math
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from harness import checks
from harness.model.case import Case, Operand
from harness.model.layout import CONJUGATED
from harness.script import elements
from harness.script.source import Source, literal, viewed_as
from harness.script.views import View, view_for
from harness.tensors import recipes
from harness.tensors.placed import elements_of, filled_parts, guarded_buffer, packed

SAVED_FILE = "values.pt"
SHORT = 160  # characters of a literal that is still better than a formula
MOST_SPELLED = 512  # elements


class _Base(NamedTuple):
    """The contiguous tensor of which an operand is a view."""

    text: str
    setup: tuple[str, ...] = ()  # lines to run first


class OperandWriter:
    def __init__(self, source: Source, folder: Path | None) -> None:
        """Given the script's folder, long stated data goes into a file there."""
        self.source = source
        self.folder = folder
        self._saved: list[Tensor] = []

    def lines(
        self, operand: Operand, name: str, device: str | None, base: str, case: Case
    ) -> list[str]:
        """`device` is Python text. A variable named `base`, if any, holds the guarded buffer."""
        if operand.layout.is_far:
            return self._far_lines(operand, name, device, base or f"{name}_parts")
        view = view_for(operand.shape, operand.layout, guarded=bool(base))
        upload = checks.named(case.check).script_upload(case, self.source) if device else None
        made, setup = self._base(operand, view, base or name, None if upload else device)
        lines = list(setup)
        if upload:
            made = f"{upload}({made}, {device})"
        if base:
            lines.append(f"{base} = {made}")
            made = base
        made += view.steps + _lazily(operand)
        if _is_detached(operand, base):
            made += ".detach()"
        return [*lines, f"{name} = {operand.kind.spell(made)}"]

    def _far_lines(self, operand: Operand, name: str, device: str | None, parts: str) -> list[str]:
        stored, laid = packed(operand), operand.layout
        view = view_for(stored.shape, stored.layout, guarded=True)
        made, setup = self._base(stored, view, name, None)
        shape, filled = filled_parts(operand)
        options = f"dtype=torch.{operand.dtype}, device={device or literal('cpu')}"
        return [
            *setup,
            f"whole = torch.empty({laid.buffer_length(operand.shape)}, {options})",
            f"{parts} = whole.as_strided({shape}, {filled.strides}, {filled.offset})",
            f"for place, part in zip({parts}, {made}.view{shape}):",
            "    place.copy_(part)",
            f"{name} = whole.as_strided({operand.shape}, {laid.strides}, {laid.offset})",
        ]

    def save(self) -> None:
        if self.folder and self._saved:
            self.folder.mkdir(parents=True, exist_ok=True)
            torch.save(self._saved, self.folder / SAVED_FILE)

    def _base(self, operand: Operand, view: View, name: str, device: str | None) -> _Base:
        """In the shortest spelling that there is for it."""
        base, guard = _contents(operand, view)
        if simple := elements.constant(base, device):
            return _Base(simple)
        spelled = elements.spelled_out(base, device) if base.numel() <= MOST_SPELLED else None
        if spelled and len(spelled) <= SHORT:
            return _Base(spelled)
        shape = operand.shape
        if operand.overlaps:
            shape = (operand.layout.span(shape),)
        made = recipes.make(operand.values, shape, operand.dtype)
        text = elements.formula(self.source, operand.values, made)
        if text is None and spelled:
            return _Base(spelled)
        if text is None and operand.values.data is not None:
            return _Base(self._stated(base, device))
        text = text or elements.by_recipe(self.source, operand.values, shape, operand.dtype)
        filled = _filled(operand, view, name, text, guard)
        return _Base(elements.moved(filled.text, device), filled.setup)

    def _stated(self, base: Tensor, device: str | None) -> str:
        if self.folder is None:
            return elements.spelled_out(base, device)
        self._saved.append(base.clone())
        self.source.imports.add("from pathlib import Path")
        path = f'Path(__file__).with_name("{SAVED_FILE}")'
        self.source.helpers["saved"] = f"saved = torch.load({path}, weights_only=True)"
        return elements.moved(f"saved[{len(self._saved) - 1}].clone()", device)


def _filled(operand: Operand, view: View, name: str, values: str, guard: Tensor) -> _Base:
    """A base on the CPU, with the expression `values` in the operand's place and guards around."""
    steps = view.steps + _lazily(operand)
    if not steps:
        return _Base(values)
    if operand.overlaps:
        start = operand.layout.offset
        span = operand.layout.span(operand.shape)
        if math.prod(view.base) == span:
            return _Base(viewed_as(values, view.base))
        steps = f".view(-1)[{start}:{start + span}]"
    blank = f"torch.full({view.base}, {literal(guard.item())}, dtype={guard.dtype})"
    fill = f"{name}{steps}.copy_({values})"
    if operand.layout.name == "negated" and guard.is_complex():  # a copy loses a zero's sign
        fill = f"torch.view_as_real({name}{view.steps}).copy_(-torch.view_as_real({values}))"
    return _Base(name, setup=(f"{name} = {blank}", fill))


def _contents(operand: Operand, view: View) -> tuple[Tensor, Tensor]:
    """The base as the harness fills it, and the value of its guards."""
    buffer = guarded_buffer(operand, elements_of(operand))
    count = math.prod(view.base)
    if count > len(buffer):
        buffer = torch.cat([buffer, buffer[-1:].expand(count - len(buffer))])
    return buffer[:count].view(view.base), buffer[-1]


def _lazily(operand: Operand) -> str:
    if operand.layout.name in CONJUGATED:
        return ".conj()"
    return "._neg_view()" if operand.layout.name == "negated" else ""


def _is_detached(operand: Operand, base: str) -> bool:
    return not operand.layout.is_view and bool(base or operand.layout.offset)
