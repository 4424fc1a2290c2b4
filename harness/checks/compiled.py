"""Through `torch.compile`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.checks.check import Check, Function
from harness.model import layout
from harness.model.case import Case
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from harness.execution.device import Device
    from harness.plan.space import Space
    from harness.script.body import Body


class Compile(Check):
    name = "compile"
    position = 95
    words = "under `torch.compile`"
    on_request = True
    is_mode = True
    slowness = 5

    def smoke(self, space: Space) -> list[Step]:
        return _with_and_without_gradient(space) if space.leads else []

    def ci(self, space: Space) -> list[Step]:
        return _with_and_without_gradient(space) if space.leads_class else []

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.arguments
            yield from space.together(space.base, layout.MAIN)

    def wrap(self, function: Function, case: Case, device: Device) -> Function:
        import torch

        torch.compiler.reset()
        return torch.compile(lambda *args, **kwargs: function(*args, **kwargs))

    def script_call(self, body: Body, call: str) -> list[str]:
        return [f"result = torch.compile(lambda: {call}, disable=not ({body.under_test}))()"]


def _with_and_without_gradient(space: Space) -> list[Step]:
    return [*space.here, *crossed(space.here, along("gradient", ["random"]))]
