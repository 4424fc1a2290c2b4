"""Under autocast. The CPU and MPS cast different ops, so the reference makes the device's casts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from harness.checks.check import Check, Function
from harness.model import dtypes
from harness.model.case import Case, Operand
from harness.model.messages import Raised
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from torch import Tensor

    from harness.execution.device import Device
    from harness.execution.observation import Observation
    from harness.judge.spec_case import SpecExperiment
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space
    from harness.script.body import Body

_DEFAULT = "float16"


class Autocast(Check):
    name = "autocast"
    position = 90
    words = "under autocast"
    axes = ("autocast",)
    unpromised = True
    is_mode = True
    changes_dtypes = True

    def smoke(self, space: Space) -> Iterable[Step]:
        return super().smoke(space) if _is_cast(space) else ()

    def ci(self, space: Space) -> Iterable[Step]:
        return ()

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads and _is_cast(space):
            backward = crossed(space.here, along("gradient", ["random"]))
            steps = [*space.arguments, *space.axes.mixes(1), *backward]
            yield from crossed(steps, [{}, {"autocast": "bfloat16"}])

    def resolve(self, labels: Resolution, case: Case) -> Case:
        return replace(case, autocast=labels.one_of("autocast", dtypes.HALVES) or _DEFAULT)

    def wrap(self, function: Function, case: Case, device: Device) -> Function:
        import torch

        def cast(*args: Any, **kwargs: Any) -> Any:
            with torch.autocast(device.type, getattr(torch, case.autocast or _DEFAULT)):
                return function(*args, **kwargs)

        return cast

    def allows(self, refusal: Raised) -> bool:
        return "unsafe to autocast" in refusal.text

    def reference(self, experiment: SpecExperiment, actual: Observation) -> Observation | None:
        """Autocast keeps, lowers or raises an op's inputs, and this does whichever gives the
        device's dtypes. A module may mix them, so float32 also stands for a lowered result."""
        import torch

        low = getattr(torch, experiment.case.autocast or _DEFAULT)
        got = {output: value.dtype for output, value in actual.tensors().items()}
        for dtype in (None, low, torch.float32):
            seen = experiment.converted(partial(_cast, dtype))
            if isinstance(seen, Raised) or seen.values.keys() != actual.values.keys():
                continue
            lowered = low if dtype is torch.float32 else None
            if all(got[each] in (seen.values[each].dtype, lowered) for each in actual.returned):
                seen.values |= {each: seen.values[each].to(got[each]) for each in got}
                return seen
        return None

    def script_call(self, body: Body, call: str) -> list[str]:
        options = f'"{body.device_type}", torch.{body.case.autocast}, enabled={body.under_test}'
        return [f"with torch.autocast({options}):", f"    result = {call}"]


def _is_cast(space: Space) -> bool:
    return space.dtype == "float32" and space.spec.comparison.rule == "accumulating"


def _cast(dtype: Any, _: Operand, tensor: Tensor) -> Tensor:
    return tensor.to(dtype) if dtype and tensor.is_floating_point() else tensor
