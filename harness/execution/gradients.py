"""Differentiates what a call returned, once or twice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from harness.model import layout
from harness.model.case import Case, Operand, Values
from harness.model.evidence import Output, Role
from harness.model.layout import Shape
from harness.model.operand_kinds import ON_DEVICE, ON_HOST
from harness.tensors.numbers import dtype_name, is_inexact

if TYPE_CHECKING:
    from harness.execution.execution import Execution


def gradient_of(leaf: str, order: int) -> Output:
    prefix = "grad of " if order == 1 else "second grad of "
    return Output(prefix + leaf, Role.GRADIENT)


def differentiate(execution: Execution, returned: dict[Output, Any]) -> dict[Output, Tensor]:
    gradient = execution.case.gradient
    assert gradient is not None
    leaves = execution.leaves()
    outputs = {
        output: value
        for position, (output, value) in enumerate(returned.items())
        if not gradient.results or position in gradient.results
    }
    # Autograd hands a device's kernels to a thread of its own, which can cost more than they do.
    # They are the same kernels in this thread, so only modes and `.sum().backward()` go that way.
    usual_thread = execution.check.is_mode or gradient.incoming == "sum"
    found: dict[Output, Tensor] = {}
    for order in range(1, gradient.order + 1):
        outputs = {key: value for key, value in outputs.items() if requires_grad(value)}
        if not outputs and order == 1:
            break
        if order > 1:
            _refuse_if_once_differentiable(outputs.values())
        keep_graph = order < gradient.order
        incoming = dict(_incoming(execution, *each, keep_graph) for each in outputs.items())
        tensors = [*outputs.values()], [*leaves.values()], [*incoming.values()]
        with (
            torch.autograd.set_multithreading_enabled(usual_thread),
            execution.side.around_backward,
        ):
            grads = _backward(*tensors, keep_graph)
        outputs = {gradient_of(name, order): grad for name, grad in zip(leaves, grads)}
        found |= outputs
        leaves |= incoming
    return found


def _refuse_if_once_differentiable(gradients: Iterable[Tensor]) -> None:
    """As `backward()` would. The node that objects leads to no leaf, so `grad` passes it by."""
    nodes = [each.grad_fn for each in gradients]
    seen = set()
    while nodes:
        node = nodes.pop()
        if node is None or node in seen:
            continue
        if node.name() == "torch::autograd::Error":
            raise RuntimeError(
                "trying to differentiate twice a function that was marked with @once_differentiable"
            )
        seen.add(node)
        nodes += [following for following, _ in node.next_functions]


def requires_grad(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _incoming(
    execution: Execution, output: Output, result: Tensor, requires_grad: bool
) -> tuple[str, Tensor]:
    """The referee gets the reference's values, so it draws them in the reference's dtype."""
    if operand := execution.incoming.get(output):  # the call is made again
        return operand.name, execution.place(operand)
    dtype = result.dtype
    if execution.side.wide and execution.reference:
        narrow = execution.reference.values.get(output, result)
        dtype = narrow.dtype if is_inexact(narrow) else dtype
    operand = _incoming_operand(execution.case, output, tuple(result.shape), dtype_name(dtype))
    kind = ON_HOST if result.is_cpu else ON_DEVICE
    operand = execution.incoming[output] = replace(operand, requires_grad=requires_grad, kind=kind)
    # The referee's is contiguous in any spec, so that each element of a sum's can be nudged alone.
    return operand.name, execution.place(operand, guarded=not execution.side.wide)


def _incoming_operand(case: Case, output: Output, shape: Shape, dtype: str) -> Operand:
    assert case.gradient is not None
    label, name = case.gradient.incoming, f"incoming for {output}"
    if label == "sum":
        expanded = layout.Layout("expanded_all", (0,) * len(shape))
        return Operand(name, shape, dtype, expanded, Values("ones"))
    laid = layout.nearest("contiguous" if label == "random" else label, shape, dtype)
    return Operand(name, shape, dtype, laid, Values(seed=case.seed_for(name)))


def _backward(
    outputs: list[Tensor], leaves: list[Tensor], incoming: list[Tensor], keep_graph: bool
) -> list[Tensor]:
    """Zeros for a leaf that has no part in the outputs."""
    found: Any = [None] * len(leaves)
    if outputs:
        # `torch.autograd.grad` would import sympy, which takes half as long again as torch.
        found = torch.autograd.Variable._execution_engine.run_backward(
            tuple(outputs), tuple(incoming), keep_graph, keep_graph, tuple(leaves), True, False
        )
    return [
        torch.zeros(leaf.shape, dtype=leaf.dtype) if grad is None else grad
        for leaf, grad in zip(leaves, found)
    ]
