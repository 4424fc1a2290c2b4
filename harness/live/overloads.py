"""What is known of an ATen overload: from its schema and tags, and from the specs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch._ops import OpOverload

from harness.model.case import Comparison
from harness.model.kernel_spec import (
    TF32_TOLERANCE,
    UNJUDGED,
    WINOGRAD_TOLERANCE,
    KernelSpec,
    KernelSpecs,
)

DROPOUT = ("dropout_p", "dropout")  # arguments that turn a kernel's draws off, at 0
RANDOM = "random"


@dataclass(frozen=True, eq=False)
class Overload:
    op: OpOverload
    function: Callable[..., Any]  # calls `op` by the shortest way
    name: str  # addmm
    spec: KernelSpec
    usual_comparison: Comparison
    arguments: tuple[str, ...]
    written: frozenset[str]
    numbers: frozenset[str]  # arguments that are values, or a view's; not sizes or switches
    excuse: str  # why it is never judged
    may_draw: bool
    view: bool
    listwise: bool  # it does the same to each position of its lists

    def draws_numbers(self, arguments: dict[str, Any]) -> bool:
        training = arguments.get("train", arguments.get("training"))
        if not self.may_draw or training is False:
            return False
        return all(arguments.get(name) for name in DROPOUT if name in self.arguments)

    def comparison(self, arguments: dict[str, Any], device: str) -> Comparison:
        def given(switches: Any) -> bool:
            return any(arguments.get(name) is value for name, value in switches.items())

        spec = self.spec
        named = None if given(spec.unique_if) else spec.property
        if named and given(spec.unordered_if):
            named = "unordered"
        tolerance = self.usual_comparison.tolerance
        if device == "cuda" and spec.tf32 and _uses_tf32(spec.tf32, arguments):
            tolerance = max(tolerance, TF32_TOLERANCE)
        if spec.winograd and arguments["weight"].shape[2:] == (3, 3):
            tolerance = max(tolerance, WINOGRAD_TOLERANCE)
        return replace(self.usual_comparison, property=named, tolerance=tolerance)


class Overloads:
    def __init__(self, specs: KernelSpecs) -> None:
        self._specs = specs
        self._known: dict[int, Overload] = {}  # by id, since an op's own hash runs in Python

    def of(self, op: OpOverload) -> Overload:
        if (known := self._known.get(id(op))) is None:
            known = self._known[id(op)] = self._describe(op)
        return known

    def judged_whole(self) -> list[OpOverload]:
        """Those of this torch that are judged above autograd."""
        stated = (each.pattern for each in self._specs.stated if each.fields.get("whole"))
        names = dict.fromkeys(pattern.partition(".") for pattern in stated)
        return [
            getattr(getattr(torch.ops.aten, name), overload or "default")
            for name, _, overload in names
            if hasattr(torch.ops.aten, name)
        ]

    def _describe(self, op: OpOverload) -> Overload:
        schema = op._schema
        name = schema.name.partition("::")[2]
        spec = self._specs.of(name, op._overloadname) if op.namespace == "aten" else KernelSpec()
        decomposes = op.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd)
        written = [each.name for each in schema.arguments if _is_written(each)]
        view = spec.view or (op.is_view and not decomposes) or torch.Tag.inplace_view in op.tags
        numbers = [each.name for each in schema.arguments if view or _is_number(each)]
        if op.namespace == "aten":
            excuse = UNJUDGED.get(spec.unjudged or "", "")
        else:
            excuse = "not ATen's, so perhaps not safe to repeat"
        return Overload(
            op=op,
            function=op._op if type(op) is OpOverload else op,
            name=name,
            spec=spec,
            usual_comparison=self._comparison(op, name),
            arguments=tuple(each.name for each in schema.arguments),
            written=frozenset([*written, *spec.writes]),
            numbers=frozenset(numbers),
            excuse=excuse,
            may_draw=spec.random or torch.Tag.nondeterministic_seeded in op.tags,
            view=view,
            listwise=spec.listwise and "Tensor scalars" not in str(schema),
        )

    def _comparison(self, op: OpOverload, name: str) -> Comparison:
        """That of the op whose name the overload has."""
        name = name.removeprefix("_foreach_")
        if self._specs.of(name, op._overloadname).copies:
            return Comparison("exact")
        name = re.sub("^(linalg|special|fft)_", r"\1.", name.strip("_"))
        known = self._specs.comparisons
        if found := known.get(name) or known.get(f"nn.functional.{name}"):
            return found
        pointwise = torch.Tag.pointwise in op.tags and "backward" not in name
        return Comparison("elementwise" if pointwise else "accumulating")


def _is_written(argument: torch.Argument) -> bool:
    return bool(argument.alias_info and argument.alias_info.is_write)


def _is_number(argument: torch.Argument) -> bool:
    return bool(re.search("number|Tensor", str(argument.type)))


def _uses_tf32(switch: str, arguments: dict[str, Any]) -> bool:
    """The program's own setting stands, and cuDNN's is on by default."""
    if not any(getattr(each, "dtype", None) == torch.float32 for each in arguments.values()):
        return False
    backend: Any = torch.backends.cudnn if switch == "cudnn" else torch.backends.cuda.matmul
    try:
        return bool(backend.allow_tf32)
    except RuntimeError:  # set through `fp32_precision`, after which this switch cannot be read
        return True
