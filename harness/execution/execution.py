"""Runs a case on one side, and records what came of it."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from harness import checks
from harness.execution import soiling, targets
from harness.execution.device import Device
from harness.execution.gradients import differentiate, requires_grad
from harness.execution.observation import Observation, Placement, flattened
from harness.model import dtypes, layout
from harness.model.case import Arguments, Case, Constant, Operand, Values
from harness.model.evidence import Output, Role
from harness.model.wire import Phase
from harness.tensors.fetch import fetch
from harness.tensors.numbers import same_bits
from harness.tensors.placed import Placed, Upload, elements_of

Convert = Callable[[Operand, Tensor], Tensor]
Draws = dict[Output, Tensor]  # with a row for each call
_is_alias_of = torch._C._is_alias_of  # type: ignore[attr-defined]
_GRAD_MODES: dict[str | None, Any] = {"no_grad": torch.no_grad, "inference": torch.inference_mode}
_NO_CONTEXT = contextlib.nullcontext()


@dataclass(frozen=True)
class Side:
    """One way to run a case."""

    device: str = "cpu"
    strided: bool = False  # with the case's layouts and guards; else contiguous
    own_call: bool = False  # the op itself, even where the spec names a reference for it
    under_test: bool = False
    convert: Convert | None = None  # changes each operand's values, or its dtype
    wide: bool = False  # dtypes among the arguments become float64 too
    soil: soiling.Soil | None = None  # lies around each buffer, and new memory is filled too
    around_backward: contextlib.AbstractContextManager[Any] = _NO_CONTEXT

    @classmethod
    def reference(cls, case: Case) -> "Side":
        return cls(strided=case.comparison.strides is not None)

    @classmethod
    def on(cls, device: Device) -> "Side":
        return cls(device.name, strided=True, own_call=True, under_test=True)


CPU_WITH_LAYOUTS = Side(strided=True, own_call=True)


class Execution:
    """`reference` is the CPU's observation, which gives the shapes and dtypes of the results."""

    def __init__(
        self, case: Case, side: Side, device: Device, reference: Observation | None = None
    ) -> None:
        self.case, self.side, self.device, self.reference = case, side, device, reference
        self.check = checks.named(case.check)
        self.placed: dict[str, Placed] = {}
        self.module: torch.nn.Module | None = None
        self.incoming: dict[Output, Operand] = {}  # the gradient that flowed into each output
        self._download: Callable[[Tensor], Tensor] = Tensor.cpu
        if side.under_test:
            self._download = partial(self.check.download, device.link)
        self._enter(Phase.FORWARD)
        with self._making_tensors():
            self._function = self._find_function()
            self._arguments = [(name, self._value(value)) for name, value in case.call.arguments]
            self.extra = self.check.extra_arguments(self)

    def run(self, waits: bool = True) -> dict[Output, Any]:
        """What the call returned, and the gradients, still on the side's device."""
        waits = waits and self.check.waits
        returned = self.forward()
        if waits:
            self._wait()
        if not self.case.gradient:
            return returned
        self._enter(Phase.BACKWARD)
        gradients = differentiate(self, returned)
        if waits:
            self._wait()
        return returned | gradients

    def forward(self) -> dict[Output, Any]:
        args, kwargs = self._call_arguments()
        self._dirty_memory()
        with _GRAD_MODES.get(self.case.grad_mode, contextlib.nullcontext)():
            return dict(flattened(self._function(*args, **kwargs)))

    def leaves(self) -> dict[str, Tensor]:
        """The operands and parameters that require grad."""
        candidates = {name: placed.value for name, placed in self.placed.items()}
        if self.module is not None:
            candidates |= dict(self.module.named_parameters())
        return {name: value for name, value in candidates.items() if requires_grad(value)}

    def observe(self) -> Observation:
        before = {name: self._elements(value) for name, value in self.case.call.arguments}
        seen = Observation(arguments=before)
        soil = self.side.soil
        with soiling.new_memory_filled(soil) if soil else contextlib.nullcontext():
            outputs = self.run()
        for output, value in outputs.items():
            if isinstance(value, Tensor) and output.role is Role.RETURNED:
                seen.placements[output] = self._placement(value)
            seen.values[output] = self._fetch(value) if isinstance(value, Tensor) else value
        if self.module is not None:
            for name, buffer in self.module.named_buffers():
                seen.values[Output(name, Role.BUFFER)] = self._fetch(buffer)
        guarded = []
        for name, placed in self.placed.items():
            written = self._was_written(placed)
            if written and placed.operand.kind.is_tensor:
                seen.values[Output(name, Role.OPERAND)] = self._fetch(placed.value)
            if placed.buffer is not None:
                guarded.append((placed, self._fetch(placed.buffer), written))
        self._wait()
        for placed, after, written in guarded:
            seen.damage = seen.damage or placed.damage(after, written)
        return seen

    def draws(self, calls: int) -> Draws:
        """Calls again and again, each time with the operands as they were at first."""
        rows: dict[Output, list[Tensor]] = defaultdict(list)
        written = [each for each in self.placed.values() if self._may_be_written(each.operand)]
        for _ in range(calls):
            for output, value in self.run(waits=False).items():
                if isinstance(value, Tensor):
                    fetched = self._fetch(value)
                    rows[output].append(fetched.clone() if value.is_cpu else fetched)
            self._restore(written)
        self._wait()
        return {output: torch.stack(each) for output, each in rows.items()}

    def place(self, operand: Operand, guarded: bool = True) -> Any:
        """The value to pass for an operand, which is built when it is first asked for."""
        if operand.name not in self.placed:
            upload = self._upload_for(operand) if guarded and self.side.strided else None
            elements = self._converted(operand) if self.side.convert else None
            if self.side.soil and self.side.soil.packs:
                elements = elements_of(operand)
                operand = replace(operand, layout=layout.contiguous(operand.shape))
            placed = self.placed[operand.name] = Placed(operand, elements, upload)
            if not guarded:
                placed.value = placed.value.to(self.side.device)
        return self.placed[operand.name].value

    def _restore(self, written: list[Placed]) -> None:
        refill = self.device.link.refill if self.side.under_test else Tensor.copy_
        for placed in written:
            with self._making_tensors():
                placed.restore(refill)

    def _making_tensors(self) -> contextlib.AbstractContextManager[Any]:
        if self.case.grad_mode == "inference":
            return torch.inference_mode()
        return contextlib.nullcontext()

    def _enter(self, phase: Phase) -> None:
        if not self.side.under_test:
            phase = Phase.CPU_LAYOUTS if self.side.own_call else Phase.REFERENCE
        self.device.enter(phase)

    def _wait(self) -> None:
        if self.side.under_test:
            self.device.link.wait()

    def _upload_for(self, operand: Operand) -> Upload:
        device = self.side.device if operand.kind.on_device else "cpu"
        if self.side.under_test:
            return partial(self.check.upload, self.case, self.device.link, device=device)
        soil = self.side.soil
        return partial(soiling.among, soil, operand) if soil else Tensor.clone

    def _fetch(self, tensor: Tensor) -> Tensor:
        return fetch(tensor, self._download)

    def _converted(self, operand: Operand) -> Tensor:
        elements = elements_of(operand)
        return self.side.convert(operand, elements) if self.side.convert else elements

    def _find_function(self) -> Callable[..., Any]:
        call = self.case.call
        name = call.target if self.side.own_call else call.reference or call.target
        function = targets.find(name)
        if call.init is not None:
            function = self.module = self._module(function, call.init)
        if self.side.under_test:
            return self.check.wrap(function, self.case, self.device)
        return function

    def _module(self, kind: Callable[..., torch.nn.Module], init: Arguments) -> torch.nn.Module:
        module = kind(**{name: self._value(value) for name, value in init})
        for tensor, operand in parameters_of(module, self.case):
            tensor.data = self._converted(operand).clone()
        gradient = self.case.gradient
        module.requires_grad_(gradient is None or gradient.parameters)
        if self.side.under_test:
            self.device.link.move(module)
        return module.train(self.case.call.training)

    def _value(self, value: Any) -> Any:
        if isinstance(value, Operand):
            return self.placed[value.same_as].value if value.same_as else self.place(value)
        if isinstance(value, tuple):
            return tuple(map(self._value, value))
        return self._constant(value.name) if isinstance(value, Constant) else value

    def _constant(self, name: str) -> Any:
        if name == "device":
            return self.side.device
        if self.side.wide and name in dtypes.ITEM_SIZES and dtypes.has_gradient(name):
            return torch.complex128 if dtypes.is_complex(name) else torch.float64
        found = getattr(torch, name, None)
        if not isinstance(found, torch.dtype | torch.memory_format | torch.layout):
            raise targets.Absent(
                f"torch {torch.__version__} has no dtype, memory format or layout {name}"
            )
        return found

    def _elements(self, value: Any) -> Any:
        if isinstance(value, Operand):
            return self.placed[value.same_as or value.name].elements
        return tuple(map(self._elements, value)) if isinstance(value, tuple) else value

    def _call_arguments(self) -> tuple[list[Any], dict[str, Any]]:
        arguments = list(self._arguments)
        if self.case.in_place and self.case.gradient:  # a leaf cannot be written
            name, first = arguments[0]
            copy = first.clone() if isinstance(first, Tensor) else tuple(map(Tensor.clone, first))
            arguments[0] = name, copy
        positional = self.case.call.positional
        by_position = [value for _, value in arguments[:positional]]
        return by_position, dict(arguments[positional:]) | self.extra

    def _dirty_memory(self) -> None:
        """Frees buffers full of NaN, of the sizes that the call is about to ask for."""
        if self.case.history == "dirty" and self.side.under_test and self.reference:
            sizes = [tensor.nbytes for tensor in self.reference.tensors().values()]
            poison = [torch.full((size,), 255, dtype=torch.uint8) for size in sizes * 4]
            poison = [self.device.link.upload(each, self.side.device) for each in poison]
            self._wait()

    def _may_be_written(self, operand: Operand) -> bool:
        output = Output(operand.name, Role.OPERAND)
        return operand.written or (self.reference is not None and output in self.reference.values)

    def _was_written(self, placed: Placed) -> bool:
        """On the device, only what the spec or the CPU says may be."""
        if self._may_be_written(placed.operand):
            return True
        if self.side.under_test or not placed.operand.kind.is_tensor:
            return False
        touched = not placed.value.is_inference() and placed.value._version > 0
        return touched or not same_bits(fetch(placed.value), placed.elements)

    def _placement(self, tensor: Tensor) -> Placement:
        strided = tensor.layout == torch.strided
        alias = self._alias(tensor) if strided and tensor.numel() else None
        strides = tensor.stride() if strided else ()
        device = "cpu" if tensor.is_cpu else tensor.device.type
        return Placement(device, alias, strides, tensor.requires_grad)

    def _alias(self, tensor: Tensor) -> str | None:
        for name, placed in self.placed.items():
            if isinstance(placed.value, Tensor) and _is_alias_of(tensor, placed.value):
                return name
        return None


def parameters_of(module: torch.nn.Module, case: Case) -> Iterator[tuple[Tensor, Operand]]:
    """Its floats, each scaled by its fan-in so that deep stacks neither saturate nor explode."""
    for name, tensor in (*module.named_parameters(), *module.named_buffers()):
        if tensor.is_floating_point():
            shape = tuple(tensor.shape)
            reach = min(0.75, 1.5 / math.sqrt(max(math.prod(shape[1:]), 1)))
            bounds = (0.5, 1.5) if name.endswith("var") else (-reach, reach)
            values = Values(seed=case.seed_for(name), bounds=bounds)
            yield tensor, Operand(name, shape, case.dtype, layout.contiguous(shape), values)


def shapes_for(case: Case, device: Device) -> Observation | None:
    """The CPU's results, to run a case without judging it. None where the CPU raises."""
    with contextlib.suppress(Exception):
        return Execution(case, Side.reference(case), device).observe()
    return None
