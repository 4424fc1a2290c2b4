"""Specs for an ATen call whose op has none, or whose failure that spec does not show."""

from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any, NamedTuple

from harness.live.layouts import nearest_name
from harness.model import dtypes
from harness.model.case import Case, Operand
from harness.model.ids import shape_label
from harness.spec.arguments import FREE_SHAPE
from harness.watch import capture
from harness.watch.capture import Keys

_LAYOUT_KEYS = ("strides", "offset", "layout")
_NAMES = [name for name in ascii_uppercase if name != FREE_SHAPE]


class Improvised(NamedTuple):
    keys: Keys  # of a variant
    point: dict[str, str]  # the steps that lead from its defaults to the call


def specs_for(call: Case) -> Iterator[Improvised]:
    """First one whose sizes, layouts and values can vary, and then the very call."""
    lengths = dict.fromkeys(n for each in call.operands for n in each.shape if n > 1)
    if len(lengths) <= len(_NAMES):
        yield _loosened(call, dict(zip(lengths, _NAMES)))
    yield Improvised(capture.variant(call), {})


def _loosened(call: Case, names: dict[int, str]) -> Improvised:
    """Operands of one shape may have any. Else equal lengths are taken to be one size."""
    keys = capture.variant(call)
    if call.dtype in dtypes.FLOATS:
        keys["dtypes"] = list(dict.fromkeys([call.dtype, *dtypes.FLOATS]))
    arguments = dict(call.call.arguments)
    shapes = {each.shape for each in call.operands if each.shape}
    names_a_shape = any(_is_a_shape(name, value) for name, value in arguments.items())
    is_free = len(shapes) == 1 and not names_a_shape

    point = {FREE_SHAPE: shape_label(*shapes)} if is_free else {}
    if names and not is_free:
        keys["sizes"] = {name: [length] for length, name in names.items()}
    operands = iter(each for each in call.operands if each.name != "out" or "out" in keys["args"])
    for tensor in _tensors_in(list(keys["args"].values())):
        operand = next(operands)
        _loosen(tensor, operand, names, is_free)
        if (layout := nearest_name(operand)) != "contiguous":
            point[f"{operand.name}.layout"] = layout
    for name, value in arguments.items():
        if _is_a_shape(name, value):
            keys["args"][name] = [[names.get(length, length) for length in value]]
        elif name == "dim" and is_free and type(value) is int:
            keys["args"][name] = {"dim_of": call.operands[0].name}
            point[name] = str(value)
    return Improvised(keys, point)


def _loosen(tensor: Keys, operand: Operand, names: dict[int, str], is_free: bool) -> None:
    for key in _LAYOUT_KEYS:
        tensor.pop(key, None)
    if operand.shape:
        tensor["shape"] = "any" if is_free else [names.get(n, n) for n in operand.shape]
    if dtypes.has_gradient(operand.dtype):
        tensor.pop("data", None)


def _is_a_shape(name: str, value: Any) -> bool:
    is_named_so = name.endswith(("size", "sizes", "shape")) and name != "kernel_size"
    return is_named_so and isinstance(value, tuple)


def _tensors_in(value: Any) -> Iterator[Keys]:
    if isinstance(value, dict) and "shape" in value:
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _tensors_in(item)
