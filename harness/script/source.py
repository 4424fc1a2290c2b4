"""A script while it is being written: its imports, its helpers, and how values are spelled."""

import keyword
import math
import re
import textwrap
from collections.abc import Iterable
from typing import Any

from harness.model.case import PROPERTIES
from harness.model.layout import Shape

WIDTH = 120
# What scripts use themselves, so that no operand may be called so.
_RESERVED = (
    "torch", "F", "operator", "device", "plain", "result", "module", "function", "grads",
    "second_grads", "saved", "uniform", "upload", "make", "Values", "unique", "found", "junk",
    "slice", "complex", "zip", "generator", "leaf", *PROPERTIES,
)  # fmt: skip


class Source:
    def __init__(self) -> None:
        self.imports = {"import torch"}
        self.helpers: dict[str, str] = {}  # name -> its definition, each after those that it needs

    def text(self, heading: Iterable[str], blocks: Iterable[list[str]]) -> str:
        standard = sorted(line for line in self.imports if "torch" not in line)
        own = sorted(self.imports - set(standard), key=lambda line: (line.startswith("from"), line))
        top = [*(f"# {line}" for line in heading), *standard, *own]
        helpers = [[definition] for definition in self.helpers.values()]
        paragraphs = ["\n".join(map(_wrapped, each)) for each in (top, *helpers, *blocks) if each]
        return "\n\n".join(paragraphs) + "\n"


class Names:
    """The variables of one function."""

    def __init__(self, avoided: Iterable[str] = ()) -> None:
        self._taken = {*_RESERVED, *avoided}

    def new(self, wanted: str) -> str:
        name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_")
        name = name if name[:1].isalpha() else f"x{name}"
        while name in self._taken or keyword.iskeyword(name):
            name += "_"
        self._taken.add(name)
        return name


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def attribute(owner: str, path: Iterable[str]) -> str:
    for name in path:
        owner = f"{owner}.{name}" if is_name(name) else f"getattr({owner}, {literal(name)})"
    return owner


def literal(value: Any) -> str:
    """Python text for a number, a string, or a list of them, with every bit kept."""
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, complex):
        return _complex_literal(value)
    if isinstance(value, float) and not math.isfinite(value):
        name = "torch.nan" if math.isnan(value) else "torch.inf"
        return f"-{name}" if math.copysign(1, value) < 0 else name
    if isinstance(value, str) and not {'"', "'"} & set(value):
        return f'"{ascii(value)[1:-1]}"'
    return "..." if value is Ellipsis else ascii(value)


def _complex_literal(value: complex) -> str:
    """`a+bj` is a sum, which loses the sign of a zero and cannot hold NaN or an infinity."""
    if all(math.isfinite(part) and part != 0 for part in (value.real, value.imag)):
        return repr(value).strip("()")
    return f"complex({literal(value.real)}, {literal(value.imag)})"


def sequence(items: list[str]) -> str:
    return f"({items[0]},)" if len(items) == 1 else f"({', '.join(items)})"


def viewed_as(flat: str, shape: Shape) -> str:
    return f"{flat}.view{shape}" if len(shape) > 1 else flat


def indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _wrapped(line: str) -> str:
    """Only a tensor's literal is broken, at its commas: they all lie within brackets."""
    head, found, rest = line.partition(" = torch.tensor(")
    holds_text = line.startswith("#") or any(mark in line for mark in "\n\"'")
    if len(line) <= WIDTH or not found or holds_text:
        return line
    # NUL stands for each space at which the line must not break.
    glued = (head + found).replace(" ", "\0") + re.sub(r"(?<!,) ", "\0", rest)
    margin = " " * (len(head) - len(head.lstrip()) + 4)
    lines = textwrap.fill(
        glued, WIDTH, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
    )
    return lines.replace("\0", " ")
