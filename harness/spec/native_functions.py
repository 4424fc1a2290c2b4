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
        self.overloads: dict[str, MpsOverload] = {}
        for name, entry in entries.items():
            owner = name if "MPS" in dispatch[name] else entry.get("structured_delegate", name)
            if "MPS" in dispatch[owner]:
                on_cpu = "ufunc_inner_loop" in entries[owner] or not _SEEN_ON_THE_CPU.isdisjoint(
                    dispatch[owner]
                )
                self.overloads[name] = MpsOverload(name, dispatch[owner]["MPS"], owner, on_cpu)
        self.left_out = {
            area: [name for name in entries if key in dispatch[name]]
            for key, area in LEFT_OUT.items()
        }

    def matching(self, pattern: str) -> set[str]:
        """The overloads that run a kernel, which is named by its op, by one overload, or by its MPS function."""
        wanted = (
            pattern.strip().removeprefix("torch.ops.").removeprefix("aten::").removeprefix("aten.")
        )

        def matches(*names: str) -> bool:
            return any(fnmatch.fnmatchcase(name, wanted) for name in names)

        found = {
            name for name in self.names if matches(name, f"{name}.default", name.partition(".")[0])
        }
        found |= {name for name, each in self.overloads.items() if matches(each.kernel)}
        if not found:
            known = [
                *(name.partition(".")[0] for name in self.names),
                *(o.kernel for o in self.overloads.values()),
            ]
            hint = f"{suggest(wanted, known)} `mpsdiff coverage` prints those of MPS."
            raise InputError(f"unknown kernel {pattern!r}. {hint}")
        owners = {self.overloads[name].owner for name in found if name in self.overloads}
        return found | {name for name, each in self.overloads.items() if each.owner in owners}


def _dispatch(entry: dict[str, Any]) -> dict[str, str]:
    return {
        key.strip(): kernel
        for keys, kernel in entry.get("dispatch", {}).items()
        for key in keys.split(",")
    }
