"""The function of a script that makes one case's call: operands, module, forward and backward."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from harness import checks
from harness.execution import targets
from harness.execution.execution import parameters_of
from harness.execution.gradients import gradient_of
from harness.model import dtypes
from harness.model.case import Arguments, Case, Constant, Gradient, Operand
from harness.model.evidence import Output, Role
from harness.script.operands import OperandWriter
from harness.script.quote import quote
from harness.script.rehearsal import Rehearsal
from harness.script.source import Names, attribute, indented, is_name, literal, sequence
from harness.tensors.placed import elements_of

Spelled = list[tuple[str, str]]  # each argument's name and text
_DECORATORS = {"no_grad": "@torch.no_grad()", "inference": "@torch.inference_mode()"}
_SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%",
    "matmul": "@", "and_": "&", "or_": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
    "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip


class Body:
    """After `write`, `outputs` holds an expression for each output that the script has."""

    sequence = staticmethod(sequence)

    def __init__(self, rehearsal: Rehearsal, writer: OperandWriter, device: str) -> None:
        self.rehearsal = rehearsal
        self.writer = writer
        self.device = device
        self.case: Case = rehearsal.case
        self.check = checks.named(self.case.check)
        self.source = writer.source
        self.device_type = torch.device(device).type
        self.on_cpu = self.device_type == "cpu"  # so the two sides differ in their layouts alone
        self.under_test = "not plain" if self.on_cpu else 'device != "cpu"'
        self.wide = False  # whether the plain side computes in float64
        self.guarded: Callable[[Operand], bool] = lambda _: False
        root, *path = self.case.call.target.split(".")
        self.names = Names([root, *path[:1]] if root == "mpsdiff" else [root])
        self.variables: dict[str, str] = {}  # by operand
        self.bases: dict[Operand, str] = {}  # the variables that hold guarded buffers
        self.outputs: dict[Output, str] = {}
        self.call = ""  # the expression that makes the call
        self.leaves: list[str] = []  # what is differentiated, as the items of a list
        self.lines = list(self.check.script_setup)

    def write(self) -> None:
        case = self.case
        if case.call.init is not None:
            self._module(case.call.init)
        arguments = self._arguments() + self.check.script_arguments(self)
        self._dirty_memory()
        self.call = self._call(arguments)
        self.lines += self.check.script_call(self, self.call)
        self._name_outputs()
        if case.gradient:
            self._backward(case.gradient)

    def function(self, name: str, last_lines: list[str]) -> list[str]:
        parameters = "device, plain=False" if self.on_cpu else "device"
        lines = [f"def {name}({parameters}):", *indented([*self.lines, *last_lines])]
        return [_DECORATORS[self.case.grad_mode], *lines] if self.case.grad_mode else lines

    def value(self, value: Any) -> str:
        if isinstance(value, Operand):
            return self.variables[value.same_as] if value.same_as else self.operand(value)
        if isinstance(value, tuple):
            return sequence([self.value(item) for item in value])
        if isinstance(value, Constant):
            return "device" if value.name == "device" else attribute("torch", [value.name])
        return literal(value)

    def operand(
        self, operand: Operand, may_guard: bool = True, device: str | None = None, called: str = ""
    ) -> str:
        """Adds the lines that build it, and gives its variable."""
        if not operand.kind.is_tensor:
            return literal(operand.kind.build(elements_of(operand)))
        if operand.name in self.variables:
            return self.variables[operand.name]
        name = self.variables[operand.name] = self.names.new(called or operand.name)
        if may_guard and self.guarded(operand):
            self.bases[operand] = self.names.new(f"{name}_base")
        if device is None and operand.kind.on_device:
            device = "device"
        lines = self.writer.lines(operand, name, device, self.bases.get(operand, ""), self.case)
        plain = self._plain(operand) if self.on_cpu else ""
        if plain:
            lines.append(f"{name} = {name}{plain} if plain else {name}")
        if operand.requires_grad and dtypes.has_gradient(operand.dtype):
            if plain:
                lines.append(f"{name}.requires_grad_()")
            else:
                lines[-1] += ".requires_grad_()"
        self.lines += lines
        return name

    def _name_outputs(self) -> None:
        if self.rehearsal.seen is None:
            return
        for output in self.rehearsal.seen.values:
            if output.source:
                self.outputs[output] = output.source
            elif output.role is Role.OPERAND and output.name in self.variables:
                self.outputs[output] = self.variables[output.name]
            elif output.role is Role.BUFFER:
                self.outputs[output] = attribute("module", output.name.split("."))

    def _plain(self, operand: Operand) -> str:
        """What turns it into the reference's operand."""
        if self.wide and dtypes.has_gradient(operand.dtype):
            return ".cdouble()" if dtypes.is_complex(operand.dtype) else ".double()"
        if operand.layout.name == "contiguous" or self.case.comparison.strides:
            return ""
        return ".clone(memory_format=torch.contiguous_format)"

    def _module(self, init: Arguments) -> None:
        arguments = [(name, self.value(value)) for name, value in init]
        self.lines.append(f"module = {self._target()}({_joined(arguments, 0)})")
        if self.rehearsal.module is not None:
            for _, operand in parameters_of(self.rehearsal.module, self.case):
                data = attribute("module", [*operand.name.split("."), "data"])
                self.lines += self.writer.lines(operand, data, None, "", self.case)
        moved = "module.to(device)"
        if self.case.gradient and not self.case.gradient.parameters:
            moved += ".requires_grad_(False)"
        if not self.case.call.training:
            moved += ".eval()"
        self.lines.append(moved)
        if self.wide:
            self.lines.append("module = module.double() if plain else module")

    def _arguments(self) -> Spelled:
        given = self.case.call.arguments
        arguments = [(name, self.value(value)) for name, value in given]
        if self.case.in_place and self.case.gradient:  # a leaf cannot be written
            name, first = arguments[0]
            if isinstance(given[0][1], Operand):
                arguments[0] = name, f"{first}.clone()"
            else:
                arguments[0] = name, f"[each.clone() for each in {first}]"
        return arguments

    def _dirty_memory(self) -> None:
        if self.case.history == "dirty" and self.rehearsal.seen:
            sizes = [each.nbytes for each in self.rehearsal.seen.tensors().values()]
            block = "torch.full((size,), 255, dtype=torch.uint8).to(device)"
            self.lines.append(f"junk = [{block} for size in {sizes} * 4]")
            self.lines.append("del junk  # the allocator now holds blocks full of NaN")

    def _call(self, arguments: Spelled) -> str:
        call = self.case.call
        positional = min(call.positional, len(call.arguments))
        if call.init is not None:
            return f"module({_joined(arguments, positional)})"
        owner, _, name = call.target.rpartition(".")
        first = call.arguments[0][1] if positional else None
        is_method = owner == "torch.Tensor" and isinstance(first, Operand) and first.kind.is_tensor
        if is_method and not call.reference:
            found = attribute(arguments[0][1], [name])
            if not callable(getattr(Tensor, name)):
                return found
            return f"{found}({_joined(arguments[1:], positional - 1)})"
        if owner == "operator" and name in _SYMBOLS and len(arguments) == 2 and not call.reference:
            left, right = (f"({text})" if "j" in text else text for _, text in arguments)
            return f"{left} {_SYMBOLS[name]} {right}"
        return f"{self._target()}({_joined(arguments, positional)})"

    def _target(self) -> str:
        call = self.case.call
        if call.reference is None:
            return self._callable(call.target)
        own = self._callable(call.target)
        reference = self._callable(call.reference)
        self.lines.append(f"function = {own} if {self.under_test} else {reference}")
        return "function"

    def _callable(self, target: str) -> str:
        root, *path = target.split(".")
        if root == "mpsdiff":
            function = targets.find(target)
            return quote(self.source, function.__module__, function.__name__)
        if root == "torch" and path[:2] == ["nn", "functional"]:
            self.source.imports.add("import torch.nn.functional as F")
            return attribute("F", path[2:])
        self.source.imports.add(f"import {root}")
        return attribute(root, path)

    def _backward(self, gradient: Gradient) -> None:
        execution = self.rehearsal.execution
        if execution is None:
            return
        leaves = self._leaves(gradient)
        listed = [text for text in leaves.values() if text]
        if self.rehearsal.module is not None and gradient.parameters:
            listed.append("*module.parameters()")
        self.leaves = list(listed)
        for order, variable in enumerate(("grads", "second_grads")[: gradient.order], 1):
            role = Role.RETURNED if order == 1 else Role.GRADIENT
            incoming = {key: each for key, each in execution.incoming.items() if key.role is role}
            if not incoming:  # nothing depends on the leaves, and the harness counts zeros
                return
            grads = [gradient_of(name, order) for name in leaves]
            differentiated, *flowing = self._flowing(incoming, gradient)
            options = [differentiated, f"[{', '.join(listed)}]", *flowing]
            if order < gradient.order:
                options.append("create_graph=True")
            if self._may_be_idle(grads):
                options.append("materialize_grads=True")
            self.lines.append(f"{variable} = torch.autograd.grad({', '.join(options)})")
            self.outputs |= {output: f"{variable}[{i}]" for i, output in enumerate(grads)}
            for operand in incoming.values():
                if operand.name in self.variables:
                    leaves[operand.name] = self.variables[operand.name]
                    listed.append(self.variables[operand.name])

    def _leaves(self, gradient: Gradient) -> dict[str, str]:
        """As the call left them: a destination that was copied into requires grad too."""
        placed = self.rehearsal.execution.placed if self.rehearsal.execution else {}
        leaves = {
            name: text
            for name, text in self.variables.items()
            if name in placed and placed[name].value.requires_grad
        }
        if self.rehearsal.module is not None and gradient.parameters:
            leaves |= {name: "" for name, _ in self.rehearsal.module.named_parameters()}
        return leaves

    def _flowing(self, incoming: dict[Output, Operand], gradient: Gradient) -> list[str]:
        """What to differentiate; and then its gradients, unless they are those of a sum."""
        outputs = [self.outputs.get(output, output.source) for output in incoming]
        is_real = not any(dtypes.is_complex(each.dtype) for each in incoming.values())
        if gradient.incoming == "sum" and gradient.order == 1 and is_real:
            return [" + ".join(f"{output}.sum()" for output in outputs)]
        flowing = []
        for output, operand in zip(outputs, incoming.values()):
            device = f"{output}.device" if self.case.comparison.transfers else "device"
            flowing.append(self.operand(operand, device=device, called=f"grad {output}"))
        return [bundled(outputs), bundled(flowing)]

    def _may_be_idle(self, grads: list[Output]) -> bool:
        """Whether a leaf may have no part in the result."""
        seen = self.rehearsal.seen
        if seen is None:
            return True
        return any(not seen.values[each].any() for each in grads if each in seen.values)


def bundled(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def _joined(arguments: Spelled, positional: int) -> str:
    texts = [text for _, text in arguments[:positional]]
    for name, text in arguments[positional:]:
        texts.append(f"{name}={text}" if is_name(name) else f"**{{{literal(name)}: {text}}}")
    return ", ".join(texts)
