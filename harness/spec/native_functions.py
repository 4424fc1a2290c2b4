"""What torch's native_functions.yaml says of MPS."""

import fnmatch
from dataclasses import dataclass
from typing import Any

import yaml

from harness.model.errors import InputError, suggest

# Dispatch keys of tensors that no spec can describe.
LEFT_OUT = {
    "SparseMPS": "sparse COO tensors",
    "SparseCsrMPS": "sparse compressed tensors",
    "NestedTensorMPS": "nested tensors",
    "QuantizedMPS": "quantized tensors",
}
_SEEN_ON_THE_CPU = {"CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"}


@dataclass(frozen=True)
class MpsOverload:
    name: str  # add.Tensor
    kernel: str  # the function that implements it on MPS
    owner: str  # the overload that has the MPS entry: itself, or its structured delegate
    on_cpu: bool  # whether the CPU has it too, or MPS alone is given such a call


class NativeFunctions:
    def __init__(self, text: str) -> None:
        listed = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        entries = {entry["func"].partition("(")[0]: entry for entry in listed}
        dispatch = {name: _dispatch(entry) for name, entry in entries.items()}
        self.names = list(entries)
        self.composites = {name for name in entries if _is_composite(entries[name])}
        self.overloads: dict[str, MpsOverload] = {}
        for name, entry in entries.items():
            owner = name if "MPS" in dispatch[name] else entry.get("structured_delegate", name)
            kernels = dispatch[owner]
            if "MPS" in kernels:
                is_ufunc = "ufunc_inner_loop" in entries[owner]
                on_cpu = is_ufunc or not _SEEN_ON_THE_CPU.isdisjoint(kernels)
                self.overloads[name] = MpsOverload(name, kernels["MPS"], owner, on_cpu)
        self.left_out = {
            area: [name for name in entries if key in dispatch[name]]
            for key, area in LEFT_OUT.items()
        }

    def matching(self, pattern: str) -> set[str]:
        """The overloads that run a kernel, named by its op, an overload or its MPS function."""
        wanted = pattern.strip()
        for prefix in ("torch.ops.", "aten::", "aten."):
            wanted = wanted.removeprefix(prefix)
        found = {name for name in self.names if self._is_called(name, wanted)}
        if not found:
            ops = [name.partition(".")[0] for name in self.names]
            kernels = [each.kernel for each in self.overloads.values()]
            hint = f"{suggest(wanted, ops + kernels)} `mpsdiff coverage` prints those of MPS."
            raise InputError(f"unknown kernel {pattern!r}. {hint}")
        owners = {self.overloads[name].owner for name in found if name in self.overloads}
        return found | {name for name, each in self.overloads.items() if each.owner in owners}

    def _is_called(self, overload: str, pattern: str) -> bool:
        names = [overload, f"{overload}.default", overload.partition(".")[0]]
        if overload in self.overloads:
            names.append(self.overloads[overload].kernel)
        return any(fnmatch.fnmatchcase(name, pattern) for name in names)


def _is_composite(entry: dict[str, Any]) -> bool:
    """Whether every backend has it, made of other ops."""
    keys = _dispatch(entry)
    if not keys:
        return "ufunc_inner_loop" not in entry
    return "structured_delegate" in entry or any(key.startswith("Composite") for key in keys)


def _dispatch(entry: dict[str, Any]) -> dict[str, str]:
    """Dispatch key -> kernel. The file lists several keys on one line."""
    kernels = {}
    for keys, kernel in entry.get("dispatch", {}).items():
        for key in keys.split(","):
            kernels[key.strip()] = kernel
    return kernels
