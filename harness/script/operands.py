"""The lines that build an operand with the harness's strides, offset and bits."""

import math
from pathlib import Path

import torch
from torch import Tensor

from harness.checks import Check
from harness.model.case import Operand
from harness.model.layout import CONJUGATED
from harness.script import elements
from harness.script.source import Source, literal
from harness.script.views import View, view_for
from harness.tensors import recipes
from harness.tensors.placed import elements_of, guarded_buffer

SAVED_FILE = "values.pt"
SHORT = 160  # characters of a literal that is still better than a formula
MOST_SPELLED = 512  # elements


class Builder:
    def __init__(self, source: Source, folder: Path | None) -> None:
        """Given a folder, long stated data goes into a file there, which the script expects beside itself."""
        self.source, self.folder = source, folder
        self._saved: list[Tensor] = []

    def lines(
        self, operand: Operand, name: str, device: str | None, base: str, check: Check
    ) -> list[str]:
        """`device` is Python text. A variable named `base`, if any, holds the guarded buffer."""
        view = view_for(operand.shape, operand.layout, guarded=bool(base))
        upload = check.script_upload(self.source) if device else None
        place = f", device={device}" if device and not upload else ""
        lines, made = self._base(operand, view, base or name, place)
        if upload:
            made = f"{upload}({made}, {device})"
        if base:
            lines.append(f"{base} = {made}")
            made = base
        made += view.steps + _lazily(operand)
        if _is_detached(operand, base):
            made += ".detach()"
        return [*lines, f"{name} = {operand.kind.spell(made)}"]

    def save(self) -> None:
        if self.folder and self._saved:
            self.folder.mkdir(parents=True, exist_ok=True)
            torch.save(self._saved, self.folder / SAVED_FILE)

    def _base(self, operand: Operand, view: View, name: str, place: str) -> tuple[list[str], str]:
        """Lines to run first, and an expression for the base."""
        base, guard = _contents(operand, view)
        if simple := elements.constant(base, place):
            return [], simple
        spelled = elements.spelled_out(base, place) if base.numel() <= MOST_SPELLED else None
        if spelled and len(spelled) <= SHORT:
            return [], spelled
        overlaps = operand.layout.overlaps(operand.shape)
        shape = (operand.layout.span(operand.shape),) if overlaps else operand.shape
        text = elements.formula(
            self.source, operand.values, recipes.make(operand.values, shape, operand.dtype)
        )
        if text is None and spelled:
            return [], spelled
        if text is None and operand.values.data is not None:
            return [], self._stated(base, place)
        text = text or elements.by_recipe(self.source, operand.values, shape, operand.dtype)
        if not view.steps and not _lazily(operand):
            return [], text + elements.moved(place)
        if overlaps and base.numel() == shape[0]:
            return [], text + f".view{view.base}" * (len(view.base) > 1) + elements.moved(place)
        start = operand.layout.offset
        steps = (
            f".view(-1)[{start}:{start + shape[0]}]" if overlaps else view.steps + _lazily(operand)
        )
        blank = f"torch.full({view.base}, {literal(guard.item())}, dtype={base.dtype})"
        return [f"{name} = {blank}", f"{name}{steps}.copy_({text})"], name + elements.moved(place)

    def _stated(self, base: Tensor, place: str) -> str:
        if self.folder is None:
            return elements.spelled_out(base, place)
        self._saved.append(base.clone())
        self.source.imports.add("from pathlib import Path")
        self.source.helpers["saved"] = (
            f'saved = torch.load(Path(__file__).with_name("{SAVED_FILE}"), weights_only=True)'
        )
        return f"saved[{len(self._saved) - 1}].clone(){elements.moved(place)}"


def _contents(operand: Operand, view: View) -> tuple[Tensor, Tensor]:
    """The base as the harness fills it, and the value of its guards."""
    buffer = guarded_buffer(operand, elements_of(operand))
    count = math.prod(view.base)
    if count > len(buffer):
        buffer = torch.cat([buffer, buffer[-1:].expand(count - len(buffer))])
    return buffer[:count].view(view.base), buffer[-1]


def _lazily(operand: Operand) -> str:
    return (
        ".conj()"
        if operand.layout.name in CONJUGATED
        else "._neg_view()" * (operand.layout.name == "negated")
    )


def _is_detached(operand: Operand, base: str) -> bool:
    return not operand.layout.is_view and bool(base or operand.layout.offset)
