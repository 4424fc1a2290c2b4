"""A tensor's spec + an id -> Operand."""

import math
import zlib
from abc import ABC, abstractmethod
from dataclasses import replace
from itertools import takewhile
from typing import Any

from harness.model import dtypes, layout, operand_kinds
from harness.model.case import Operand, Values, operands_in
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId
from harness.model.layout import Layout, Shape
from harness.model.messages import Topic
from harness.model.operand_kinds import ON_DEVICE, ON_HOST, OperandKind
from harness.plan import operands
from harness.plan.labels import Labels, TooLarge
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

    def _operand(self, name: str, tensor: TensorSpec) -> Operand:
        self._full_shapes[name] = full = self._stated_shape(tensor)
        dtype = self._operand_dtype(name, tensor)
        shape, kind = self._operand_shape(name, tensor, full)
        allowed = operands.recipes(self.spec, tensor, dtype)
        recipe = (
            self.one_of(f"{name}.values", allowed)
            if f"{name}.values" in self.id.point
            else allowed[0]
        )
        values = Values(
            recipe=recipe or allowed[0],
            seed=zlib.crc32(f"{self._seed}{name}".encode()),
            bounds=tensor.bounds and (tensor.bounds[0](self.lookup), tensor.bounds[1](self.lookup)),
            phase=len(self.operands),
            along=tensor.along(self.lookup) if tensor.along else None,
            nonzero=tensor.nonzero,
            data=tensor.data and tuple(item(self.lookup) for item in tensor.data),
        )
        _check_values(name, shape, values)
        wanted = (self._backward or self._grad_mode is not None) and (
            self._wrt is None or name in self._wrt
        )
        requires_grad = wanted and tensor.grad and not tensor.written and dtypes.has_gradient(dtype)
        if self.id.point.get(f"{name}.layout") == "same":
            operand = self._same_tensor(name, tensor, shape, dtype)
        else:
            laid = self._operand_layout(name, tensor, shape, dtype, kind)
            requires_grad &= kind.is_tensor
            operand = Operand(
                name,
                shape,
                dtype,
                laid,
                values,
                kind,
                requires_grad,
                self._is_written(name, tensor),
            )
        self.tensors[name], self.operands[name] = tensor, operand
        return operand

    def _stated_shape(self, tensor: TensorSpec) -> Shape:
        sizes: list[Any] = []
        for part in tensor.shape:
            value = part(self.lookup)
            sizes += value if isinstance(value, tuple) else [value]
        if not all(type(size) is int and size >= 0 for size in sizes):
            raise NoSuchCase(f"{sizes} is not a shape")
        if len(sizes) > MAX_RANK or math.prod(filter(None, sizes)) > MAX_ELEMENTS:
            raise TooLarge(
                f"{self.spec.place}: {self.spec.op} would have a tensor of shape {sizes[:MAX_RANK]}. "
                f"The limits are 2**34 elements and rank {MAX_RANK}: use smaller sizes."
            )
        return tuple(sizes)

    def _operand_dtype(self, name: str, tensor: TensorSpec) -> str:
        stated = tensor.dtypes or ("same",)
        label = self.label(f"{name}.dtype") if f"{name}.dtype" in self.id.point else stated[0]
        if label not in stated:
            if tensor.dtypes or label not in dtypes.ITEM_SIZES or label == self.dtype:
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
        smaller = operands.broadcast_shape(label, full) if "broadcast" in tensor.accepts else None
        if smaller is None:
            raise NoSuchCase(f"{name} cannot have the shape {label}")
        return smaller, usual

    def _is_written(self, name: str, tensor: TensorSpec) -> bool:
        first = name.startswith(next(iter(self.spec.args)))
        return tensor.written or (
            first and (self.form == "inplace" or self.id.point.get("out.layout") == "input")
        )

    def _operand_layout(
        self, name: str, tensor: TensorSpec, shape: Shape, dtype: str, kind: OperandKind
    ) -> Layout:
        asked = self.label(f"{name}.layout") if f"{name}.layout" in self.id.point else None
        if (
            asked in (None, "stated")
            and tensor.strides is not None
            and len(tensor.strides) == len(shape)
        ):
            stated = Layout("stated", tensor.strides, tensor.offset)
            if stated.buffer_length(shape) > MAX_ELEMENTS:
                raise InputError(
                    f"{self.spec.place}: the strides of {name} span over 2**34 elements. Reduce them."
                )
            if stated.overlaps(shape) and self._is_written(name, tensor):
                raise NoSuchCase(f"{name} overlaps itself, so it cannot be written")
            return stated
        if asked is None and not tensor.layouts:
            return layout.contiguous(shape)
        may_overlap = not self._is_written(name, tensor) and not operands.is_structured(tensor)
        found = operands.layout_named(asked or tensor.layouts[0], shape, dtype, may_overlap)
        if asked and (found is None or not kind.is_tensor):
            raise NoSuchCase(f"{name} cannot have the layout {asked}")
        return found or layout.contiguous(shape)

    def _same_tensor(self, name: str, tensor: TensorSpec, shape: Shape, dtype: str) -> Operand:
        self.label(f"{name}.layout")
        free = not (
            tensor.recipes or tensor.confined or tensor.nonzero or tensor.written or tensor.host
        )
        before = takewhile(lambda argument: argument != self._resolving[-1], self.spec.args)
        candidates = [each for argument in before for each in operands_in(self._argument(argument))]
        siblings = [
            each
            for each in self.operands.values()
            if each.name.rstrip("0123456789") == self._resolving[-1]
        ]
        for earlier in (*candidates, *siblings):
            alike = (earlier.shape, earlier.dtype, earlier.kind) == (
                shape,
                dtype,
                ON_DEVICE,
            ) and not earlier.same_as
            alike &= tensor.grad or not earlier.requires_grad
            if (
                free
                and alike
                and earlier.values.recipe in operands.recipes(self.spec, tensor, dtype)
            ):
                if earlier.written and not (
                    self.form == "inplace" and "broadcast" in tensor.accepts
                ):
                    break
                return replace(earlier, name=name, same_as=earlier.name)
        raise NoSuchCase(f"no earlier operand can stand for {name}")


def _check_values(name: str, shape: Shape, values: Values) -> None:
    if values.bounds is None:
        return
    if not all(isinstance(end, int | float) and math.isfinite(end) for end in values.bounds):
        raise NoSuchCase(f"the bounds of {name} are not finite numbers")
    low, high = values.bounds
    needed = (
        math.prod(shape) if values.along is None or not shape else shape[values.along % len(shape)]
    )
    if 0 not in shape and (high < low or (values.recipe == "unique" and needed > high - low + 1)):
        raise NoSuchCase(f"too few values are valid for {name}")
