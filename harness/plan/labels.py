"""Reads an id against a spec: the label of each axis, from the id or else by default."""

import math
from functools import cache

from harness import checks
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId, axis_of, shape_label
from harness.model.layout import Shape
from harness.model.messages import Topic
from harness.spec.types import Spec, TensorSpec, tensors_in

_DEFAULT_FORMS = ("function", "method")


class TooLarge(InputError):
    """A tensor would be past the limits."""


def size_label(value: int | Shape) -> str:
    return shape_label(value) if isinstance(value, tuple) else str(value)


def size_elements(value: int | Shape) -> int:
    return math.prod(value) if isinstance(value, tuple) else value


@cache
def defaults(spec: Spec) -> dict[str, str]:
    """The label of each axis where an id is silent."""
    labels = {name: size_label(size.choices[0]) for name, size in spec.sizes.items()}
    for name, choices in spec.arguments.items():
        if len(choices) > 1:
            labels[axis_of(name)] = next(iter(choices))
        for choice in choices.values():
            for operand, tensor in tensors_in(name, choice):
                for axis, label in _tensor_defaults(tensor).items():
                    labels.setdefault(f"{operand}.{axis}", label)
    labels["form"] = next((form for form in spec.forms if form in _DEFAULT_FORMS), spec.forms[0])
    if spec.init is not None:
        labels["module_mode"] = "train"
    return labels


def _tensor_defaults(tensor: TensorSpec) -> dict[str, str]:
    layout = tensor.layouts[0] if tensor.layouts else "contiguous"
    return {
        "layout": "stated" if tensor.strides is not None else layout,
        "values": tensor.recipes[0] if tensor.recipes else "ordinary",
        "dtype": tensor.dtypes[0] if tensor.dtypes else "same",
        "shape": "full",
    }


class Labels:
    """Notes which of the id's axes nothing has asked for, and what the others imply."""

    def __init__(self, spec: Spec, case_id: CaseId) -> None:
        self.spec = spec
        self.id = case_id
        self.dtype = case_id.dtype
        self.defaults = defaults(spec)
        self.unused = {axis for axis in case_id.point if axis not in spec.steps}
        self.cpu_may_refuse = False
        self.device_may_refuse: set[Topic] = {Topic.DTYPES} if spec.optional else set()
        self.check = checks.named(case_id.check)
        self.form = "inplace" if self.check.form == "inplace" else self.label("form")
        self._seed = f"{spec.op}{spec.steps.get('variant', '')}{self.label('seed')}"
        self.is_backward = self.check.derivatives > 0 or "gradient" in case_id.point
        self._grad_mode = self.one_of("grad_mode", ("no_grad", "inference"))
        wrt = self.label("wrt") if self.is_backward else None
        self._wrt = wrt.split("+") if wrt else None

    def label(self, axis: str) -> str | None:
        self.unused.discard(axis)
        return self.id.point.get(axis) or self.defaults.get(axis)

    def given(self, axis: str) -> str | None:
        """The label, if the id itself has one."""
        return self.label(axis) if axis in self.id.point else None

    def _is_in_wrt(self, name: str) -> bool:
        return self._wrt is None or name in self._wrt

    def one_of(self, axis: str, labels: tuple[str, ...]) -> str | None:
        label = self.label(axis)
        if label is not None and label not in labels:
            raise NoSuchCase(f"{axis} is one of {', '.join(labels)}, not {label}")
        return label
