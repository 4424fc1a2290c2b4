"""Calls for which torch promises no one result. A spec's cases avoid them; a program makes them.

A kernel's spec names the test that applies to it.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from harness.execution.observation import Observation
from harness.live.invocation import Invocation
from harness.model.kinds import Kind
from harness.model.messages import Category, Raised, Topic
from harness.model.outcome import Outcome
from harness.tensors.numbers import is_inexact, widened

_WROTE_TWICE = "wrote twice to one element"
_OTHER_TIE = "chose another of two equal elements"


def reason(
    call: Invocation, fault: Outcome, actual: Observation, expected: Observation
) -> str | None:
    """Why a difference is no fault. `call` is on the CPU, and has not run."""
    if any(map(_is_uninitialised_bool, _read(call))):
        return "read uninitialised memory"
    if fault.kind is Kind.WRONG_NONFINITE and _overflowed(actual) and _overflowed(expected):
        if torch.Tag.pointwise in call.op.tags:
            return None
        return "infinite or NaN on the CPU too, where the order of a sum decides"
    if call.overload.spec.undefined is None:
        return None
    why, applies = _TESTS[call.overload.spec.undefined]
    return why if applies(call, actual, expected) else None


def fair_refusal(call: Invocation, raised: Raised) -> str | None:
    """Why the device may raise, although the same call runs on the CPU."""
    if raised.category is Category.UNSUPPORTED and "float64" in raised.text:
        return "the device has no float64"
    return "mixed two devices" if _mixes_devices(call, raised) else None


def _mixes_devices(call: Invocation, raised: Raised) -> bool:
    if call.overload.spec.copies:
        return False
    tensors = list(call.tensors().values())
    if generator := call.arguments.get("generator"):
        stated = call.arguments.get("device")
        places = [stated] if stated else [each.device for each in tensors]
        if any(place.type != generator.device.type for place in places):
            return True
    # A 0-d CPU tensor may go with device tensors, unless the error says otherwise.
    if not raised.is_about(Topic.DEVICES):
        tensors = [each for each in tensors if each.dim()]
    return len({each.device for each in tensors}) > 1


def _read(call: Invocation) -> list[Tensor]:
    unread = call.written() if call.overload.spec.overwrites else {}
    return [tensor for name, tensor in call.tensors().items() if name not in unread]


def _is_uninitialised_bool(tensor: Tensor) -> bool:
    return tensor.dtype == torch.bool and bool((tensor.view(torch.uint8) > 1).any())


def _overflowed(seen: Observation) -> bool:
    floats = filter(is_inexact, seen.tensors().values())
    return any((each.isnan() | each.real.isposinf()).any() for each in floats)


def _casts_out_of_range(call: Invocation, _: Observation, expected: Observation) -> bool:
    source = call.arguments.get("src", call.arguments.get("self"))
    result = next(iter(expected.tensors().values()))
    if not isinstance(source, Tensor) or not is_inexact(source):
        return False
    if is_inexact(result) or result.dtype == torch.bool:
        return False
    limits = torch.iinfo(result.dtype)
    values = widened(source).real
    return not ((values > limits.min - 1.0) & (values < limits.max + 1.0)).all()


def _repeats(call: Invocation, written: Tensor) -> bool:
    combines = call.arguments.get("accumulate") or call.arguments.get("reduce")
    if combines or torch.are_deterministic_algorithms_enabled():
        return False
    return len(written.unique()) < written.numel()


def _places(call: Invocation) -> Tensor:
    target = call.arguments["self"]
    return torch.arange(target.numel()).view(target.shape)


def _indices_repeat(call: Invocation, *_: Observation) -> bool:
    return _repeats(call, torch.ops.aten.index(_places(call), call.arguments["indices"]))


def _scatter_repeats(call: Invocation, *_: Observation) -> bool:
    arguments = call.arguments
    if "src" not in arguments:  # one value is written everywhere
        return False
    return _repeats(call, _places(call).gather(arguments["dim"], arguments["index"]))


def _index_repeats(call: Invocation, *_: Observation) -> bool:
    return _repeats(call, call.arguments["index"])


def _pooled_other_ties(call: Invocation, actual: Observation, expected: Observation) -> bool:
    if len(actual.values) < 2:
        return False
    values, indices = actual.values.values()
    if not torch.equal(values, next(iter(expected.values.values()))):
        return False
    start = -3 if "3d" in call.overload.name else -2
    planes = call.arguments["self"].flatten(start)
    indices = indices.flatten(start)
    valid = bool(((indices >= 0) & (indices < planes.size(-1))).all())
    return valid and torch.equal(planes.gather(-1, indices), values.flatten(start))


def _gradient_of_other_ties(call: Invocation, actual: Observation, expected: Observation) -> bool:
    """In each plane, as much gradient must reach equal values."""
    source = call.arguments["self"]
    got, wanted = (widened(next(iter(each.values.values()))) for each in (actual, expected))
    slack = 4 * torch.finfo(source.dtype).eps

    def agrees(weight: Tensor | int) -> bool:
        moved = ((got - wanted) * weight).sum((-2, -1)).abs()
        return bool((moved <= slack * (wanted * weight).abs().sum((-2, -1))).all())

    return agrees(1) and agrees(source) and agrees(source.square())


_TESTS: dict[str, tuple[str, Callable[[Invocation, Observation, Observation], bool]]] = {
    "cast": ("cast a float to an integer that cannot hold it", _casts_out_of_range),
    "indices": (_WROTE_TWICE, _indices_repeat),
    "scatter": (_WROTE_TWICE, _scatter_repeats),
    "index": (_WROTE_TWICE, _index_repeats),
    "pooled-ties": (_OTHER_TIE, _pooled_other_ties),
    "pooled-gradient": (_OTHER_TIE, _gradient_of_other_ties),
}
