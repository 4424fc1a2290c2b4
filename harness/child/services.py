"""Answers each request of `model.wire`. What few runs need is imported on first use."""

import contextlib
from typing import Any

from harness.child import self_test
from harness.execution import targets
from harness.execution.device import Device
from harness.execution.execution import CPU_WITH_LAYOUTS
from harness.execution.observation import RESULT
from harness.judge.spec_case import SpecExperiment
from harness.model import wire
from harness.model.wire import Request


def answer(request: Request[Any], device: Device) -> Any:
    match request:
        case wire.TryOnCpu():
            return _try_on_cpu(request, device)
        case wire.TryProbe(probe):
            return self_test.fault_in(probe, device)
        case wire.ListResults(case):
            return self_test.results_of(case, device)
        case wire.Tidy():
            device.empty_cache()
            return device.held_bytes()
        case wire.VetCallables(names):
            objections = {name: targets.objection(name) for name in names}
            return {name: why for name, why in objections.items() if why}
        case wire.WriteScript():
            from harness.script import script_for

            return script_for(request)
        case wire.FindKernel() | wire.ListKernels():
            from harness.child import kernels

            return kernels.answer(request, device)
        case wire.ReadNativeFunctions() | wire.TraceCases():
            from harness.child import trace

            return trace.answer(request, device)
        case wire.ListOpInfoOps() | wire.ListSamples():
            from harness.child import opinfo

            return opinfo.answer(request, device)
    raise NotImplementedError(f"nothing answers {type(request).__name__}")


def _try_on_cpu(request: wire.TryOnCpu, device: Device) -> None:
    experiment = SpecExperiment(request.case, device)
    with contextlib.suppress(Exception), experiment.check.setting():
        experiment.on_cpu()
        if not request.with_layouts:
            experiment.referee.value(RESULT)
        elif experiment.with_the_cpu_as_device():
            experiment.observe(CPU_WITH_LAYOUTS)
