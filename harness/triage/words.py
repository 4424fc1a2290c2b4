"""Lists and calls, as a reader of torch's tracker would write them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from harness.model import dtypes
from harness.model.case import Case, Operand
from harness.model.operand_kinds import ON_DEVICE

_MOST_LISTED = 8


def listed(words: Sequence[str], last: str = "or") -> str:
    words = list(dict.fromkeys(words))
    if len(words) < 2:
        return "".join(words)
    if len(words) > _MOST_LISTED:
        shown = words[: _MOST_LISTED - 1]
        words = [*shown, f"{len(words) - len(shown)} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def quoted(names: Iterable[object]) -> list[str]:
    return [f"`{name}`" for name in names]


def dtype_words(names: Sequence[str]) -> str:
    words = list(names)
    for word, group in (("integer", dtypes.INTEGERS), ("float", dtypes.FLOATS)):
        if set(names) >= set(group):
            words = [f"every {word} dtype", *(name for name in words if name not in group)]
    return listed(words, "and")


def call_lines(case: Case, operands: Iterable[Operand]) -> list[str]:
    """The call, and then a line for each operand."""
    lines = [case.describe()[0]]
    for operand in operands:
        name = operand.name.replace("incoming for", "the incoming gradient of")
        if name != operand.name:  # it lies where the result does, but was made for the CPU's
            operand = replace(operand, kind=ON_DEVICE)
        lines.append(f"  {name}: {operand_words(operand)}")
    return lines


def operand_words(operand: Operand) -> str:
    """All of it but its name."""
    if not operand.kind.is_tensor:
        return operand.kind.words
    if operand.same_as:
        return f"the same tensor as {operand.same_as}"
    laid = operand.layout
    words = [operand.dtype, f"shape {operand.shape}", f"strides {laid.strides}"]
    if laid.offset:
        words.append(f"storage offset {laid.offset}")
    if laid.name.startswith("conjugated"):
        words.append("lazily conjugated")
    if laid.name == "negated":
        words.append("lazily negated")
    if operand.kind.words:
        words.append(operand.kind.words)
    if operand.requires_grad:
        words.append("requires grad")
    return ", ".join(words)
