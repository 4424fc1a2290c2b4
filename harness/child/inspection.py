"""Looks into a case on the CPU: at its operands, and at its calls of one kernel."""

import ast
import contextlib
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import torch

from harness import checks
from harness.execution.device import Device
from harness.execution.execution import CPU_WITH_LAYOUTS, Execution, shapes_for
from harness.live import hooks
from harness.live.cases import case_of
from harness.live.invocation import Invocation
from harness.live.overloads import Overloads
from harness.live.values import with_values
from harness.model import inspection
from harness.model.case import Case, Operand
from harness.model.evidence import Evidence
from harness.model.inspection import Bindings
from harness.model.kernel_spec import KernelSpecs
from harness.script import script_for
from harness.script.rehearsal import Rehearsal

_MOST_SCRIPTS = 4
# What ATen's schemas call the arguments that a rule speaks of.
_ALIASES = {"input": ("self",), "grad_output": ("grad_out", "grad", "gradOutput")}


def answer(request: inspection.Inspection[Any]) -> Any:
    match request:
        case inspection.ListOperands(case):
            return _operands(case)
        case inspection.BindConditions():
            return _bindings(request)
        case inspection.WriteKernelScripts():
            return _kernel_scripts(request)
    raise NotImplementedError(f"nothing answers {type(request).__name__}")


def _operands(case: Case) -> list[Operand]:
    execution = Rehearsal(case).execution
    made = [each.operand for each in execution.placed.values()] if execution else []
    return list({each.name: each for each in (*case.operands, *made)}.values())


def _for_each_call(
    case: Case, kernel: str, specs: KernelSpecs, look: Callable[[Invocation], None]
) -> None:
    """Each is seen before it runs, with the case's own layouts."""

    def on_call(call: Invocation) -> Any:
        if call.op._schema.name == kernel:
            with hooks.aside():
                look(call)
        return call.run()

    cpu = Device("cpu")
    shapes = shapes_for(case, cpu)
    with contextlib.suppress(Exception), checks.named(case.check).setting():
        execution = Execution(case, CPU_WITH_LAYOUTS, cpu, shapes)
        with hooks.hooked(Overloads(specs), on_call, on_call):
            execution.run()


def _bindings(request: inspection.BindConditions) -> Bindings:
    """Of a case's several calls, the faulty one is taken to be that which meets the most."""
    common: Bindings | None = None
    for case in request.cases:
        met: list[Bindings] = []
        look = _noting(request.conditions, met)
        _for_each_call(case, request.kernel, request.specs, look)
        if met:
            best = max(met, key=len)
            so_far = best if common is None else common
            common = {code: names for code, names in so_far.items() if best.get(code) == names}
    return common or {}


def _noting(conditions: Sequence[str], met: list[Bindings]) -> Callable[[Invocation], None]:
    def look(call: Invocation) -> None:
        defaults = {each.name: each.default_value for each in call.op._schema.arguments}
        arguments = defaults | call.arguments
        bound = {code: _bound(code, arguments) for code in conditions}
        met.append({code: names for code, names in bound.items() if _holds(code, names, arguments)})

    return look


def _bound(code: str, arguments: dict[str, Any]) -> dict[str, str]:
    nodes = ast.walk(ast.parse(code, mode="eval"))
    names = {}
    for name in sorted({node.id for node in nodes if isinstance(node, ast.Name)}):
        spellings = (each for each in (name, *_ALIASES.get(name, ())) if each in arguments)
        if spelling := next(spellings, None):
            names[name] = spelling
    return names


def _holds(code: str, names: dict[str, str], arguments: dict[str, Any]) -> bool:
    scope = {name: arguments[spelling] for name, spelling in names.items()}
    try:
        return bool(eval(code, {"torch": torch, **scope}))
    except Exception:
        return False


def _kernel_scripts(request: inspection.WriteKernelScripts) -> list[str]:
    calls: list[Case] = []

    def keep(call: Invocation) -> None:
        if len(calls) < _MOST_SCRIPTS:
            calls.append(with_values(case_of(call, "cpu"), call))

    script = request.script
    _for_each_call(script.case, request.kernel, request.specs, keep)
    outcome = script.outcome
    if outcome and outcome.kind and outcome.kind.is_silent:  # it speaks of the function's results
        outcome = replace(outcome, detail=f"in {request.kernel}", evidence=Evidence())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of values that are tensors already
        return [
            script_for(replace(script, case=each, outcome=outcome, imports=())) for each in calls
        ]
