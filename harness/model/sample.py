"""What the child tells of torch's own OpInfo database."""

from dataclasses import dataclass

from harness.model.case import Call

SAMPLE_AXIS = "opinfo"  # in an id: the sample's position among those of its entry, dtype and check


@dataclass(frozen=True)
class OpInfoOp:
    aliases: list[str]
    dtypes: list[str]  # those that it has on the CPU, among those that MPS computes in


@dataclass(frozen=True)
class Sample:
    variant: str  # OpInfo's own; may be empty
    index: int
    backward: bool
    call: Call  # its operands hold their elements
    random: bool  # the call draws random numbers
    undefined: bool  # its values are uninitialised, or the compiler's choice
    distrusted: bool  # OpInfo never compares it between devices, and does not say why
    refusable: bool  # OpInfo says that the device lacks this dtype
