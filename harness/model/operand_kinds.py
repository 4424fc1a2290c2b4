"""The kinds of thing that a call may get for a tensor argument.

Each plans, builds and scripts itself. An id asks for one as `X.shape:LABEL`.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

from harness.model.layout import Shape
from harness.model.messages import Topic

BY_LABEL: dict[str, "OperandKind"] = {}


@dataclass(frozen=True)
class OperandKind:
    """The default: a tensor on the device. A subclass with a label is tried wherever it fits."""

    label: ClassVar[str] = ""
    words: ClassVar[str] = ""  # how a report says it, after "is"
    is_tensor: ClassVar[bool] = True  # with a buffer, a layout and perhaps a gradient
    on_device: ClassVar[bool] = True
    # What a device may refuse it for, unless the spec `accepts` it.
    refusal: ClassVar[Topic | None] = None

    def __init_subclass__(cls) -> None:
        if cls.label:
            BY_LABEL[cls.label] = cls()

    @property
    def on_host(self) -> bool:
        return self.is_tensor and not self.on_device

    def fits(self, shape: Shape, accepts: Collection[str], must_stay: bool) -> bool:
        """Whether it can stand for a tensor. One `must_stay` if it is written, or on the host."""
        return False

    def shape(self, full: Shape) -> Shape:
        return full

    def build(self, tensor: Any) -> Any:
        """What the call gets, from a tensor with the operand's values, layout and place."""
        return tensor

    def spell(self, tensor: str) -> str:
        """`build`, as a script's text."""
        return tensor


class HostTensor(OperandKind):
    """One that its spec keeps on the CPU."""

    words = "on the CPU"
    on_device = False


class CpuScalar(OperandKind):
    label = "cpu_scalar"
    words = "a 0-d CPU tensor"
    on_device = False
    refusal = Topic.DEVICES

    def fits(self, shape: Shape, accepts: Collection[str], must_stay: bool) -> bool:
        return (bool(accepts) or not shape) and not must_stay

    def shape(self, full: Shape) -> Shape:
        return ()


class PythonNumber(OperandKind):
    label = "number"
    words = "a Python number"
    is_tensor = False
    on_device = False

    def fits(self, shape: Shape, accepts: Collection[str], must_stay: bool) -> bool:
        return self.label in accepts

    def shape(self, full: Shape) -> Shape:
        return ()

    def build(self, tensor: Any) -> Any:
        return tensor.item()


ON_DEVICE = OperandKind()
ON_HOST = HostTensor()
