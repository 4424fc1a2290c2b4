"""Chooses the calls that a capture keeps."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from harness.isolation.runner import Runner
from harness.model import dtypes
from harness.model.case import Case, Constant, Operand
from harness.model.status import Status

TRUSTED_BYTES = 2**22  # a larger call with only floats is kept untried


def ranked(cases: Iterable[Case], faulty: Iterable[Case] = ()) -> list[Case]:
    """Those that failed; then the ops in turn, each with one call of each kind before a second of any."""
    ops: dict[str, dict[Any, list[Case]]] = {}
    for case in {
        _key(case, _exactly): case for case in sorted(cases, key=lambda each: bool(each.gradient))
    }.values():
        if not _needs_float64(case):
            ops.setdefault(case.op, {}).setdefault((_key(case, _roughly), case.check), []).append(
                case
            )
    in_turn = _in_turn(list(_in_turn(map(_ends_first, kinds.values()))) for kinds in ops.values())
    failed = {_key(case, _exactly) for case in faulty}
    return sorted(in_turn, key=lambda case: _key(case, _exactly) not in failed)


def runnable(case: Case, runner: Runner) -> Case | None:
    """Made-up values are not valid for every op, so the CPU tries them."""
    if case.operand_bytes > TRUSTED_BYTES and all(
        dtypes.has_gradient(each.dtype) for each in case.operands
    ):
        return case
    if runner.run(case).status in (Status.PASS, Status.INCONCLUSIVE):
        return case
    return (
        runnable(replace(case, check="forward", gradient=None), runner) if case.gradient else None
    )


def _in_turn(groups: Iterable[list[Case]]) -> Iterator[Case]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _ends_first(cases: list[Case]) -> list[Case]:
    """The smallest, which is cheap, and then from the largest down, where kernels change paths."""
    smallest, *rest = sorted(cases, key=lambda case: case.operand_bytes)
    return [smallest, *rest[::-1]]


def _needs_float64(case: Case) -> bool:
    named = [value.name for _, value in case.call.arguments if isinstance(value, Constant)]
    return not {"float64", "complex128"}.isdisjoint(
        [case.dtype, *named, *(each.dtype for each in case.operands)]
    )


def _key(case: Case, describe: Callable[[Operand], Any]) -> Any:
    def key(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(key, value))
        if isinstance(value, float):
            return value == 0, value == 1
        return describe(value) if isinstance(value, Operand) else value

    return case.call.target, key(case.call.arguments)


def _exactly(operand: Operand) -> Any:
    return operand.dtype, operand.shape, operand.layout, operand.kind


def _roughly(operand: Operand) -> Any:
    strides = operand.layout.strides
    order = tuple(sorted(range(len(strides)), key=lambda dim: -strides[dim]))
    gaps = operand.layout.span(operand.shape) != operand.numel
    ones = tuple(size == 1 for size in operand.shape)
    return operand.dtype, order, gaps, ones, bool(operand.layout.offset), operand.kind
