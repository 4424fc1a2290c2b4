"""Traces + torch's list of MPS kernels -> what is reached, and why the rest is not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

from harness.model.kernel_spec import StatedKernel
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
    unvaried: dict[str, dict[str, str]]  # a kernel's owning overload -> argument -> its one value
    reasons: dict[str, dict[str, str]]  # for those of them that a spec calls `fixed`
    left_out: dict[str, list[str]]  # area -> overloads, which the total does not count

    @property
    def percent(self) -> float:
        return 100 * len(self.reached) / max(self.total, 1)

    @property
    def unexplained(self) -> dict[str, dict[str, str]]:
        """What is unvaried with no reason given."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for name, arguments in self.unvaried.items():
            for argument in arguments:
                if argument not in self.reasons.get(name, {}):
                    found[name][argument] = arguments[argument]
        return dict(found)


def measure(
    kernels: NativeFunctions,
    traces: Mapping[str, Trace],
    on_mps: bool,
    stated: Sequence[StatedKernel] = (),
) -> Coverage:
    reached: dict[str, list[str]] = defaultdict(list)
    by_kernel: Trace = {}
    for op, trace in traces.items():
        for name in trace.keys() & kernels.overloads.keys():
            reached[name].append(op)
            for argument, values in trace[name].items():
                for value in values:
                    note(by_kernel, kernels.overloads[name].owner, argument, value)
    unvaried = _unvaried(by_kernel)
    return Coverage(
        total=len(kernels.overloads),
        reached=dict(sorted(reached.items())),
        missed=_missed(kernels, reached.keys(), on_mps),
        unvaried=unvaried,
        reasons=_reasons(unvaried, stated),
        left_out={area: sorted(names) for area, names in kernels.left_out.items() if names},
    )


def _missed(kernels: NativeFunctions, reached: Set[str], on_mps: bool) -> dict[str, list[str]]:
    reached_owners = {kernels.overloads[name].owner for name in reached}
    missed: dict[str, list[str]] = {UNREACHED: [], SHARED: [], SPARSE: [], MPS_ONLY: []}
    for name in sorted(kernels.overloads.keys() - reached):
        missed[_why_missed(kernels.overloads[name], reached_owners, on_mps)].append(name)
    return {why: names for why, names in missed.items() if names}


def _why_missed(overload: MpsOverload, reached_owners: Set[str], on_mps: bool) -> str:
    if "sparse" in overload.name:
        return SPARSE
    if overload.owner in reached_owners:
        return SHARED
    return UNREACHED if overload.on_cpu or on_mps else MPS_ONLY


def _unvaried(by_kernel: Trace) -> dict[str, dict[str, str]]:
    unvaried = {}
    for owner, arguments in sorted(by_kernel.items()):
        constant = {name: values[0] for name, values in arguments.items() if len(values) == 1}
        if constant:
            unvaried[owner] = constant
    return unvaried


def _reasons(
    unvaried: dict[str, dict[str, str]], stated: Sequence[StatedKernel]
) -> dict[str, dict[str, str]]:
    reasons: dict[str, dict[str, str]] = defaultdict(dict)
    for owner, arguments in unvaried.items():
        name, _, overload = owner.partition(".")
        for kernel in stated:
            if kernel.names(name, overload or "default"):
                given = kernel.fields.get("fixed", {})
                reasons[owner] |= {each: given[each] for each in arguments if each in given}
    return {owner: given for owner, given in reasons.items() if given}
