"""A tensor's spec + an id -> Operand."""

import math
import zlib
from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import takewhile
from typing import Any

from harness.model import dtypes, layout, operand_kinds
from harness.model.case import MATRIX_RECIPES, Operand, Values, operands_in
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId
from harness.model.layout import Layout, Shape
from harness.model.messages import Topic
from harness.model.operand_kinds import ON_DEVICE, ON_HOST, OperandKind
from harness.plan import operands
from harness.plan.labels import Labels, TooLarge
from harness.spec.expression import Expression
from harness.spec.types import Spec, TensorSpec

MAX_ELEMENTS = 2**34
MAX_RANK = 64


class TensorResolution(Labels, ABC):
    def __init__(self, spec: Spec, case_id: CaseId) -> None:
        super().__init__(spec, case_id)
        self.tensors: dict[str, TensorSpec] = {}
        self.operands: dict[str, Operand] = {}
        self._full_shapes: dict[str, Shape] = {}  # before broadcasting made one smaller
        self._resolving: list[str] = []  # the arguments in hand, the innermost last

    @abstractmethod
    def lookup(self, name: str) -> Any:
        """What a name means in an expression."""

    @abstractmethod
    def _argument(self, name: str) -> Any:
        """An argument's value."""

    def _pair(self, ends: tuple[Expression, Expression] | None) -> tuple[Any, Any] | None:
        if ends is None:
            return None
        low, high = ends
        return low(self.lookup), high(self.lookup)

    def _operand(self, name: str, tensor: TensorSpec) -> Operand:
        self._full_shapes[name] = full = self._stated_shape(tensor)
        dtype = self._operand_dtype(name, tensor)
        shape, kind = self._operand_shape(name, tensor, full)
        values = self._operand_values(name, tensor, dtype)
        if values.recipe in MATRIX_RECIPES and shape[-2:] != full[-2:]:
            values = replace(values, recipe="ordinary")
        _check_values(name, shape, values)
        if self.given(f"{name}.layout") == "same":
            operand = self._same_tensor(name, tensor, shape, dtype)
        else:
            laid = self._operand_layout(name, tensor, shape, dtype, kind)
            laid = self._displaced(name, laid)
            requires_grad = kind.is_tensor and self._requires_grad(name, tensor, dtype)
            written = self._is_written(name, tensor)
            operand = Operand(name, shape, dtype, laid, values, kind, requires_grad, written)
        self.tensors[name] = tensor
        self.operands[name] = operand
        return operand

    def _operand_values(self, name: str, tensor: TensorSpec, dtype: str) -> Values:
        allowed = operands.recipes(self.spec, tensor, dtype)
        axis = f"{name}.values"
        bounds = self._pair(tensor.bounds)
        strays = _strays(bounds, dtype) if self.check.ignores_the_spec else {}
        invalid = (*strays, "singular") if self.check.ignores_the_spec else ()
        asked = self.one_of(axis, (*allowed, *invalid)) if axis in self.id.point else None
        return Values(
            recipe=asked if asked and asked not in strays else allowed[0],
            stray=strays.get(asked or ""),
            seed=zlib.crc32(f"{self._seed}{name}".encode()),
            bounds=bounds,
            phase=len(self.operands),
            along=tensor.along(self.lookup) if tensor.along else None,
            nonzero=tensor.nonzero,
            confined=tensor.confined,
            data=tensor.data and tuple(item(self.lookup) for item in tensor.data),
        )

    def _requires_grad(self, name: str, tensor: TensorSpec, dtype: str) -> bool:
        if not self.is_backward and self._grad_mode is None:
            return False
        return self._is_in_wrt(name) and operands.is_differentiable(tensor, dtype)

    def _stated_shape(self, tensor: TensorSpec) -> Shape:
        sizes: list[Any] = []
        for part in tensor.shape:
            value = part(self.lookup)
            sizes += value if isinstance(value, tuple) else [value]
        if not all(type(size) is int and size >= 0 for size in sizes):
            raise NoSuchCase(f"{sizes} is not a shape")
        if len(sizes) > MAX_RANK or math.prod(filter(None, sizes)) > MAX_ELEMENTS:
            raise TooLarge(
                f"{self.spec.place}: {self.spec.op} would have a tensor "
                f"of shape {sizes[:MAX_RANK]}. "
                f"The limits are 2**34 elements and rank {MAX_RANK}: use smaller sizes."
            )
        return tuple(sizes)

    def _operand_dtype(self, name: str, tensor: TensorSpec) -> str:
        stated = tensor.dtypes or ("same",)
        label = self.label(f"{name}.dtype") if f"{name}.dtype" in self.id.point else stated[0]
        if label not in stated:
            is_fixed = tensor.dtypes and not self.check.ignores_the_spec
            if (
                is_fixed
                or label not in dtypes.ITEM_SIZES
                or (label == self.dtype and not tensor.dtypes)
            ):
                raise NoSuchCase(f"{name} cannot have the dtype {label}")
            self.cpu_may_refuse = True
            if not self.spec.promotes:
                self.device_may_refuse.add(Topic.DTYPES)
        return operands.dtype_named(label or "same", self.dtype)

    def _operand_shape(
        self, name: str, tensor: TensorSpec, full: Shape
    ) -> tuple[Shape, OperandKind]:
        label = self.label(f"{name}.shape") or "full"
        usual = ON_HOST if tensor.host else ON_DEVICE
        if label == "full":
            return full, usual
        kind = operand_kinds.BY_LABEL.get(label)
        if kind and tensor.takes(kind, full):
            self.cpu_may_refuse = True
            if kind.refusal and label not in tensor.accepts:
                self.device_may_refuse.add(kind.refusal)
            return kind.shape(full), kind
        if self.check.ignores_the_spec and (other := operands.misshapen(label, full)) is not None:
            return other, usual
        smaller = operands.broadcast_shape(label, full) if "broadcast" in tensor.accepts else None
        if smaller is None:
            raise NoSuchCase(f"{name} cannot have the shape {label}")
        return smaller, usual

    def _is_written(self, name: str, tensor: TensorSpec) -> bool:
        is_first = name.startswith(next(iter(self.spec.args)))
        writes_the_first = self.form == "inplace" or self.id.point.get("out.layout") == "input"
        return tensor.written or (is_first and writes_the_first)

    def _operand_layout(
        self, name: str, tensor: TensorSpec, shape: Shape, dtype: str, kind: OperandKind
    ) -> Layout:
        asked = self.given(f"{name}.layout")
        if asked in (None, "stated") and (stated := self._stated_layout(name, tensor, shape)):
            return stated
        if asked is None and not tensor.layouts:
            return layout.contiguous(shape)
        may_overlap = not self._is_written(name, tensor) and not operands.is_structured(tensor)
        may_overlap |= self.check.ignores_the_spec
        found = operands.layout_named(asked or tensor.layouts[0], shape, dtype, may_overlap)
        if asked and (found is None or not kind.is_tensor):
            raise NoSuchCase(f"{name} cannot have the layout {asked}")
        return found or layout.contiguous(shape)

    def _displaced(self, name: str, laid: Layout) -> Layout:
        """The offset is an axis of its own, so that lists which name the layout still apply."""
        axis = f"{name}.offset"
        if axis not in self.id.point:
            return laid
        self.one_of(axis, (str(layout.DISPLACEMENT),))
        if laid.name not in layout.DISPLACEABLE:
            raise NoSuchCase(f"{axis} needs the layout {' or '.join(layout.DISPLACEABLE)}")
        return replace(laid, offset=layout.DISPLACEMENT)

    def _stated_layout(self, name: str, tensor: TensorSpec, shape: Shape) -> Layout | None:
        if tensor.strides is None or len(tensor.strides) != len(shape):
            return None
        stated = Layout("stated", tensor.strides, tensor.offset)
        if stated.buffer_length(shape) > MAX_ELEMENTS:
            raise InputError(
                f"{self.spec.place}: the strides of {name} span over 2**34 elements. Reduce them."
            )
        if stated.overlaps(shape) and self._is_written(name, tensor):
            raise NoSuchCase(f"{name} overlaps itself, so it cannot be written")
        return stated

    def _same_tensor(self, name: str, tensor: TensorSpec, shape: Shape, dtype: str) -> Operand:
        """An earlier operand, passed again."""
        candidates = self._earlier_operands()
        suitable = (each for each in candidates if self._can_stand_for(each, tensor, shape, dtype))
        earlier = next(suitable, None)
        may_be_written = self.form == "inplace" and "broadcast" in tensor.accepts
        if earlier is None or (earlier.written and not may_be_written):
            raise NoSuchCase(f"no earlier operand can stand for {name}")
        return replace(earlier, name=name, same_as=earlier.name)

    def _earlier_operands(self) -> list[Operand]:
        """Those of the arguments before the one in hand, then the earlier items of its own list."""
        current = self._resolving[-1]
        earlier: list[Operand] = []
        for argument in takewhile(lambda name: name != current, self.spec.args):
            earlier += operands_in(self._argument(argument))
        for operand in self.operands.values():
            if operand.name.rstrip("0123456789") == current:
                earlier.append(operand)
        return earlier

    def _can_stand_for(
        self, earlier: Operand, tensor: TensorSpec, shape: Shape, dtype: str
    ) -> bool:
        if tensor.recipes or tensor.confined or tensor.nonzero or tensor.written or tensor.host:
            return False
        if (earlier.shape, earlier.dtype, earlier.kind) != (shape, dtype, ON_DEVICE):
            return False
        if earlier.same_as or (earlier.requires_grad and not tensor.grad):
            return False
        return earlier.values.recipe in operands.recipes(self.spec, tensor, dtype)


def _strays(bounds: tuple[Any, Any] | None, dtype: str) -> dict[str, float]:
    """The values next to the valid ones, by their labels."""
    if not bounds or not all(type(end) in (int, float) for end in bounds):
        return {}
    low, high = bounds
    if dtypes.is_float(dtype):
        # A spec's range often stops short of zero, where the op's own ends.
        return {"beyond": high + 0.5, "below": min(low, 0) - 0.5, "not_a_number": math.nan}
    if not dtypes.is_integer(dtype) or not all(type(end) is int for end in bounds):
        return {}
    least, greatest = dtypes.limits(dtype)
    found = {"beyond": high + 1, "below": low - 1}
    return {label: each for label, each in found.items() if least <= each <= greatest}


def _check_values(name: str, shape: Shape, values: Values) -> None:
    if values.bounds is None:
        return
    if not all(isinstance(end, int | float) and math.isfinite(end) for end in values.bounds):
        raise NoSuchCase(f"the bounds of {name} are not finite numbers")
    low, high = values.bounds
    needed = math.prod(shape)
    if values.along is not None and shape:
        needed = shape[values.along % len(shape)]
    if 0 not in shape and (high < low or (values.recipe == "unique" and needed > high - low + 1)):
        raise NoSuchCase(f"too few values are valid for {name}")
