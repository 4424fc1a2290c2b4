"""What triage asks a child about a failed case, besides its outcome. All of it runs on the CPU."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from harness.model.case import Case, Operand
from harness.model.kernel_spec import KernelSpecs
from harness.model.wire import Request, WriteScript

Reply = TypeVar("Reply")
# A Python expression, with the name in the kernel's schema of each argument that it mentions.
Bindings = Mapping[str, Mapping[str, str]]


class Inspection(Request[Reply]):
    """`child.inspection` answers each subclass."""


@dataclass(frozen=True)
class ListOperands(Inspection[list[Operand]]):
    """With those that only a call can shape: destinations and incoming gradients."""

    case: Case


@dataclass(frozen=True)
class BindConditions(Inspection[Bindings]):
    """Of conditions on an op's arguments, those that hold for a kernel's own in all these cases."""

    conditions: Sequence[str]
    cases: Sequence[Case]
    kernel: str
    specs: KernelSpecs


@dataclass(frozen=True)
class WriteKernelScripts(Inspection[list[str]]):
    """A script for each of the first few calls of a kernel that the script's case makes."""

    script: WriteScript
    kernel: str
    specs: KernelSpecs
