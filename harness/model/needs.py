"""What the harness itself needs of a device, before it can say anything of an op."""

from typing import NamedTuple

from harness.model.ids import CaseId
from harness.model.word import Word

ELEMENTS = 22  # of a probe, unless the length is in question


class Need(Word):
    """A row gives the word, how a sentence names it, and the shipped case that asks the same."""

    subject: str
    case: str

    def __new__(cls, word: str, subject: str = "", case: str = "") -> "Need":
        need = str.__new__(cls, word)
        need._value_ = word
        need.subject, need.case = subject, case
        return need

    ALLOCATION = "allocation", "allocating {}", "empty/forward/{}/variant:held"
    UPLOAD = "upload", "copying {} to the device", "to/forward/{}/variant:from_host"
    DOWNLOAD = "download", "copying {} from the device", "cpu/forward/{}"
    QUEUED_COPY = "queued-copy", "copying {} without blocking", "cpu/chain/{}"
    VIEWS = "views", "reading a view of {}", "cpu/forward/{}/input.layout:offset"
    KERNELS = "kernels", "nearly every trivial kernel for {}", "mul/forward/{}"


class Probe(NamedTuple):
    """One step of the self-test. That for `UPLOAD` copies both ways, and blames either."""

    need: Need
    dtype: str
    elements: int = ELEMENTS
    kernel: str = ""  # a function of torch

    @property
    def case_id(self) -> str:
        op, check, dtype, *steps = self.need.case.format(self.dtype).split("/")
        point = dict(step.split(":") for step in steps)
        if self.elements != ELEMENTS:
            point["S"] = str(self.elements)
        return str(CaseId(op, check, dtype, point))
