"""Reads an id against a spec: the label of each axis, whether the id gives it or leaves it to the default."""

from functools import cache

from harness import checks
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId, axis_of, shape_label
from harness.model.layout import Shape
from harness.model.messages import Topic
from harness.spec.types import Spec, tensors_in

_DEFAULT_FORMS = ("function", "method")


class TooLarge(InputError):
    """A tensor would be past the limits."""


def size_label(value: int | Shape) -> str:
    return shape_label(value) if isinstance(value, tuple) else str(value)


@cache
def defaults(spec: Spec) -> dict[str, str]:
    """The label of each axis where an id is silent."""
    labels = {name: size_label(size.choices[0]) for name, size in spec.sizes.items()}
    for name, choices in spec.arguments.items():
        labels |= {axis_of(name): next(iter(choices))} if len(choices) > 1 else {}
        for operand, tensor in (
            each for choice in choices.values() for each in tensors_in(name, choice)
        ):
            named = "stated" if tensor.strides is not None else (*tensor.layouts, "contiguous")[0]
            labels.setdefault(f"{operand}.layout", named)
            labels.setdefault(f"{operand}.values", (*tensor.recipes, "ordinary")[0])
            labels.setdefault(f"{operand}.dtype", (*tensor.dtypes, "same")[0])
            labels.setdefault(f"{operand}.shape", "full")
    labels["form"] = next((form for form in spec.forms if form in _DEFAULT_FORMS), spec.forms[0])
    return labels | ({"module_mode": "train"} if spec.init is not None else {})


class Labels:
    """It notes which of the id's axes nothing has asked for, and what the labels that were asked for imply."""

    def __init__(self, spec: Spec, case_id: CaseId) -> None:
        self.spec, self.id, self.dtype = spec, case_id, case_id.dtype
        self.defaults = defaults(spec)
        self.unused = {axis for axis in case_id.point if axis not in spec.steps}
        self.cpu_may_refuse = False
        self.device_may_refuse: set[Topic] = {Topic.DTYPES} if spec.optional else set()
        self.check = checks.named(case_id.check)
        self.form = "inplace" if self.check.form == "inplace" else self.label("form")
        self._seed = f"{spec.op}{spec.steps.get('variant', '')}{self.label('seed')}"
        self._backward = self.check.derivatives > 0 or "gradient" in case_id.point
        self._grad_mode = self.one_of("grad_mode", ("no_grad", "inference"))
        wrt = self.label("wrt") if self._backward else None
        self._wrt = wrt.split("+") if wrt else None

    def label(self, axis: str) -> str | None:
        self.unused.discard(axis)
        return self.id.point.get(axis) or self.defaults.get(axis)

    def one_of(self, axis: str, labels: tuple[str, ...]) -> str | None:
        label = self.label(axis)
        if label is not None and label not in labels:
            raise NoSuchCase(f"{axis} is one of {', '.join(labels)}, not {label}")
        return label
