"""Chooses the calls that a capture keeps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

from harness.isolation.runner import Runner
from harness.model import dtypes
from harness.model.case import Case, Operand
from harness.model.status import Status

TRUSTED_BYTES = 2**22  # a larger call with only floats is kept untried


def ranked(cases: Iterable[Case], faulty: Iterable[Case] = ()) -> list[Case]:
    """Those that failed; then the ops in turn, with one call of each kind before any second."""
    by_op: dict[str, list[Case]] = defaultdict(list)
    for case in _distinct(cases):
        if not case.has_doubles:
            by_op[case.op].append(case)
    in_turn = _in_turn(map(_kinds_in_turn, by_op.values()))
    failed = {_key(case, _exactly) for case in faulty}
    return sorted(in_turn, key=lambda case: _key(case, _exactly) not in failed)


def runnable(case: Case, runner: Runner) -> Case | None:
    """Made-up values are not valid for every op, so the CPU tries them."""
    only_floats = all(dtypes.has_gradient(each.dtype) for each in case.operands)
    if only_floats and case.operand_bytes > TRUSTED_BYTES:
        return case
    if runner.run(case).status in (Status.PASS, Status.INCONCLUSIVE):
        return case
    if case.gradient:
        return runnable(replace(case, check="forward", gradient=None), runner)
    return None


def _distinct(cases: Iterable[Case]) -> Iterable[Case]:
    """Of two that make the same call, the one with a gradient."""
    gradients_last = sorted(cases, key=lambda case: bool(case.gradient))
    return {_key(case, _exactly): case for case in gradients_last}.values()


def _kinds_in_turn(cases: list[Case]) -> list[Case]:
    by_kind: dict[Any, list[Case]] = defaultdict(list)
    for case in cases:
        by_kind[_key(case, _roughly), case.check].append(case)
    return list(_in_turn(map(_ends_first, by_kind.values())))


def _in_turn(groups: Iterable[list[Case]]) -> Iterator[Case]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _ends_first(cases: list[Case]) -> list[Case]:
    """The smallest, which is cheap, and then from the largest down, where kernels change paths."""
    smallest, *rest = sorted(cases, key=lambda case: case.operand_bytes)
    return [smallest, *rest[::-1]]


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
