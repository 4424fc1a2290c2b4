"""What the specs say of ATen's kernels, for judging calls that no spec planned."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from harness.model.case import Comparison

# Why a kernel is never judged.
UNJUDGED = {
    "uninitialised": "uninitialised memory",
    "bookkeeping": "no values to compare",
    "probed": "reads private state; probed through its forward",
}
# When a kernel's result is not defined. `live.undefined` has a test for each.
UNDEFINED = ("cast", "indices", "scatter", "index", "pooled-ties", "pooled-gradient")
AUTOCAST = ("lowers", "keeps")
TF32_SWITCHES = ("cudnn", "cublas")
TF32_TOLERANCE = 2.0**11  # gives float32 the bound of float16, which has as many digits as TF32
WINOGRAD_TOLERANCE = 4
WINOGRAD = "Winograd and FFT algorithms round a 3x3 weight gradient more than a direct sum does."


@dataclass(frozen=True)
class KernelSpec:
    """`docs/specs.md` describes the fields. Several specs may speak of one kernel."""

    whole: bool = False
    autocast: str | None = None
    probe: bool = True
    reference: str | None = None
    private_results: bool = False
    asked_by: tuple[str, ...] = ()
    unjudged: str | None = None
    undefined: str | None = None
    random: bool = False
    view: bool = False
    listwise: bool = False
    writes: tuple[str, ...] = ()
    overwrites: bool = False
    copies: bool = False
    unique_if: Mapping[str, Any] = field(default_factory=dict)
    unordered_if: Mapping[str, Any] = field(default_factory=dict)
    tf32: str | None = None
    winograd: bool = False
    within: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    indexes: tuple[str, ...] = ()
    capture: bool = True
    finite: str | None = None  # why a captured spec gives it no NaN and no infinity
    fixed: Mapping[str, str] = field(default_factory=dict)  # argument -> why no case varies it
    property: str | None = None  # that of the spec which names the kernel


class StatedKernel(NamedTuple):
    pattern: str  # a glob over `name`, or over `name.overload`
    fields: Mapping[str, Any]  # of KernelSpec

    def names(self, name: str, overload: str) -> bool:
        return fnmatchcase(f"{name}.{overload}" if "." in self.pattern else name, self.pattern)


@dataclass(frozen=True)
class KernelSpecs:
    stated: tuple[StatedKernel, ...] = ()
    # By op: the loosest comparison among its variants, since an overload may be any of them.
    comparisons: Mapping[str, Comparison] = field(default_factory=dict)

    def of(self, name: str, overload: str) -> KernelSpec:
        """All that is said of one of ATen's overloads. A later spec has the last word."""
        fields: dict[str, Any] = {}
        for kernel in self.stated:
            if kernel.names(name, overload):
                within = {**fields.get("within", {}), **kernel.fields.get("within", {})}
                fields |= {**kernel.fields, "within": within}
        return KernelSpec(**fields)
