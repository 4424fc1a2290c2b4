"""Traces + torch's list of MPS kernels -> what is reached, and why the rest is not."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from harness.model.trace import Trace, note
from harness.spec.native_functions import MpsOverload, NativeFunctions

MPS_ONLY = "the CPU has no such kernel, so only a trace on a Mac can tell"
SHARED = "its kernel is reached, but only through another overload"
SPARSE = "it makes a sparse tensor, and those are left out"
UNREACHED = "no case reaches its kernel"


@dataclass
class Coverage:
    total: int
    reached: dict[str, list[str]]  # overload -> the ops that reach it
    missed: dict[str, list[str]]  # reason -> overloads
    unvaried: dict[
        str, dict[str, str]
    ]  # the overload that owns a kernel -> argument -> its one value
    left_out: dict[str, list[str]]  # area -> overloads, which the total does not count

    @property
    def percent(self) -> float:
        return 100 * len(self.reached) / max(self.total, 1)


def measure(kernels: NativeFunctions, traces: Mapping[str, Trace], on_mps: bool) -> Coverage:
    reached: dict[str, list[str]] = defaultdict(list)
    by_kernel: Trace = {}
    for op, trace in traces.items():
        for name in trace.keys() & kernels.overloads.keys():
            reached[name].append(op)
            for argument, values in trace[name].items():
                for value in values:
                    note(by_kernel, kernels.overloads[name].owner, argument, value)
    run = {kernels.overloads[name].owner for name in reached}

    def reason(overload: MpsOverload) -> str:
        if "sparse" in overload.name:
            return SPARSE
        return (
            SHARED
            if overload.owner in run
            else UNREACHED
            if overload.on_cpu or on_mps
            else MPS_ONLY
        )

    missed = sorted(kernels.overloads.keys() - reached.keys())
    constant = {
        owner: {argument: values[0] for argument, values in arguments.items() if len(values) == 1}
        for owner, arguments in sorted(by_kernel.items())
    }
    return Coverage(
        total=len(kernels.overloads),
        reached=dict(sorted(reached.items())),
        missed={
            why: names
            for why in (UNREACHED, SHARED, SPARSE, MPS_ONLY)
            if (names := [name for name in missed if reason(kernels.overloads[name]) == why])
        },
        unvaried={owner: arguments for owner, arguments in constant.items() if arguments},
        left_out={area: sorted(names) for area, names in kernels.left_out.items() if names},
    )
