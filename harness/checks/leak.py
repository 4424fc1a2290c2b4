"""The same call, repeated, does not keep growing the device's memory or the process's."""

from __future__ import annotations

import ctypes
import gc
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.evidence import Aspect, Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from harness.judge.spec_case import SpecExperiment
    from harness.plan.space import Space
    from harness.script.ending import Ending, Lines

LEAST_LEAK = 128  # bytes a call
FAINT_LEAK = 1024  # a heap that is settling grows by less, but for hundreds of calls


class Leak(Check):
    name = "leak"
    position = 85
    words = "when it is repeated"
    aspect = Aspect.MEMORY
    slowness = 4

    def smoke(self, space: Space) -> Iterable[Step]:
        return ()

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.here
            yield from _other_paths(space)

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.arguments
            yield from space.together(space.base, ("offset", "transposed"))
        if space.leads_class:
            yield from space.here

    def follow_up(self, experiment: SpecExperiment) -> Outcome | None:
        device = experiment.device

        def prepare() -> None:
            experiment.prepared()
            device.link.wait()

        def call() -> None:
            experiment.prepared().run()

        leaks = growth(call, device.type)
        # What merely making the operands loses is not this op's doing.
        shared = growth(prepare, device.type) if leaks else {}
        for memory, rate in leaks.items():
            own = rate - shared.get(memory, 0)
            if own >= LEAST_LEAK:
                evidence = Evidence(aspect=self.aspect, result=memory, got=f"{own:.0f}")
                return failure(Kind.LEAKED, f"{memory} grows by {own:.0f} bytes a call", evidence)
        return None

    def script_test(self, ending: Ending) -> tuple[Lines, Lines]:
        measure = ending.quote(growth)
        return [], [
            ending.actual,
            f'leaks = {measure}(lambda: {ending.actual}, "{ending.body.device_type}")',
            'assert not leaks, f"bytes lost with each call: {leaks}"',
        ]


def _other_paths(space: Space) -> list[Step]:
    """One case for both the gradient's kernels and those that take strided operands."""
    steps = space.together(space.base, ["transposed"]) or space.here
    has_gradient = "backward" in space.spec.checks and space.axes.differentiable(space.base)
    return crossed(steps, along("gradient", ["random"])) if has_gradient else steps


def growth(call: Callable[[], object], device_type: str) -> dict[str, float]:
    """The bytes that each call loses, by kind of memory. Caches fill and stop; a leak goes on."""

    def rates(calls: int, collects: bool = False) -> dict[str, float]:
        before = _in_use(device_type, collects)
        for _ in range(calls):
            call()
        after = _in_use(device_type, collects)
        return {memory: (after[memory] - before[memory]) / calls for memory in before}

    # malloc counts up to seven spare blocks of a size as in use, so fewer calls could show nothing.
    # Garbage that is freed meanwhile could hide a leak too, so any change counts.
    if all(abs(rate) < LEAST_LEAK / 2 for rate in rates(10).values()):
        return {}
    leaks = rates(16, collects=True)
    for calls, needed_below in ((48, math.inf), (144, math.inf), (432, FAINT_LEAK)):
        if LEAST_LEAK <= max(leaks.values()) < needed_below:
            later = rates(calls, collects=True)
            leaks = {memory: min(rate, later[memory]) for memory, rate in leaks.items()}
    return {memory: rate for memory, rate in leaks.items() if rate >= LEAST_LEAK}


def _in_use(device_type: str, collects: bool) -> dict[str, int]:
    import torch

    if collects:
        gc.collect(1)  # the young objects: all of them would take longer than the calls
    found = {}
    if device_type == "mps":
        torch.mps.synchronize()
        found["the device's memory"] = torch.mps.current_allocated_memory()
        found["the driver's memory"] = torch.mps.driver_allocated_memory()
    elif device_type == "cuda":
        torch.cuda.synchronize()
        found["the device's memory"] = torch.cuda.memory_allocated()
    return found | {"the process's memory": _heap_in_use()}


class _Counters(ctypes.Structure):
    """Room for glibc's `mallinfo2`, and for macOS's `malloc_statistics_t`."""

    _fields_ = (("words", ctypes.c_size_t * 10),)


_LIBC = ctypes.CDLL(None)


def _heap_in_use() -> int:
    """To the byte, where the resident set moves by pages and lags. 0 if malloc does not say."""
    if sys.platform == "darwin":
        counters = _Counters()
        _LIBC.malloc_zone_statistics(None, ctypes.byref(counters))
        return int(counters.words[1])  # size_in_use
    if not hasattr(_LIBC, "mallinfo2"):
        return 0
    _LIBC.mallinfo2.restype = _Counters
    words = _LIBC.mallinfo2().words
    return int(words[4] + words[7])  # hblkhd, uordblks
