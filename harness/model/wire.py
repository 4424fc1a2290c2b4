"""What the parent and the child say to each other. A request's type names that of its reply."""

import mmap
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from harness.model.case import Case
from harness.model.kernel_spec import KernelSpecs
from harness.model.needs import Probe
from harness.model.outcome import Outcome, passed
from harness.model.sample import OpInfoOp, Sample
from harness.model.status import Reason, Status
from harness.model.trace import Trace
from harness.model.word import Word

HEADER = 8
HANG_SECONDS = 60.0
# The child prints it before each reply, so that every line on stderr belongs to one reply.
END_OF_OUTPUT = b"\0end of output for one reply\0"
Reply = TypeVar("Reply")


@dataclass(frozen=True)
class ChildOptions:
    device: str | None = None  # None: the best one present
    python: str | None = None  # None: the parent's own interpreter
    imports: tuple[str, ...] = ()
    allow_tf32: bool = False
    metal_validation: bool = False


class Greeting(NamedTuple):
    """A child's first words."""

    device: str
    torch: str
    chip: str
    python: str
    keeps_its_graphs: bool = False  # as MPS does before torch 2.13, whatever is tidied
    native_functions: str = ""  # the path of torch's table of kernels, if the device is mps


class Phase(Word):
    IDLE = "idle"
    REFERENCE = "reference"
    CPU_LAYOUTS = "cpu-layouts"  # the CPU tries the layouts that the device failed with
    FORWARD = "forward"
    BACKWARD = "backward"
    COMPARISON = "comparison"

    @property
    def is_on_device(self) -> bool:
        return self in (Phase.FORWARD, Phase.BACKWARD)


class Progress:
    """What the child is doing. It lies in shared memory, which outlives a crash."""

    BYTES = 256
    _HELD = slice(1, 9)
    _KERNEL = slice(9, BYTES)
    _PHASES = tuple(Phase)
    _NUMBERS: ClassVar = {phase: number for number, phase in enumerate(Phase)}

    def __init__(self, memory: mmap.mmap | None = None) -> None:
        self._memory = memory or bytearray(self.BYTES)

    @property
    def phase(self) -> Phase:
        return self._PHASES[self._memory[0]]

    @phase.setter
    def phase(self, phase: Phase) -> None:
        self._memory[0] = self._NUMBERS[phase]

    @property
    def held_bytes(self) -> int:
        """What Metal held when the phase began."""
        return int.from_bytes(self._memory[self._HELD], "little")

    @held_bytes.setter
    def held_bytes(self, count: int) -> None:
        self._memory[self._HELD] = count.to_bytes(8, "little")

    @property
    def kernel(self) -> str:
        """The one in flight, while kernels are being followed."""
        return self._memory[self._KERNEL].rstrip(b"\0").decode(errors="replace")

    @kernel.setter
    def kernel(self, name: str) -> None:
        room = self.BYTES - self._KERNEL.start
        self._memory[self._KERNEL] = name.encode()[:room].ljust(room, b"\0")


class Request(Generic[Reply]):
    """`child.services` answers each subclass."""


class Ask(Protocol):
    """Sends a request to some child, and gives its reply."""

    def __call__(self, request: Request[Reply], /) -> Reply: ...


@dataclass
class CaseReply:
    outcome: Outcome
    healthy: bool  # a failed assertion in a kernel can poison the process
    seconds: float

    @property
    def halts(self) -> bool:
        """Whether the parent may want this child just as the case left it."""
        is_short_of_memory = self.outcome.reason is Reason.OUT_OF_MEMORY
        return self.outcome.kind is not None or is_short_of_memory or not self.healthy

    def __reduce__(self) -> tuple[Any, ...]:
        """Nearly every reply is a pass, and pickling it whole takes a twentieth of its case."""
        if self.outcome.status is Status.PASS and self.healthy:
            return _pass_reply, (self.outcome.share, self.seconds)
        return CaseReply, (self.outcome, self.healthy, self.seconds)


def _pass_reply(share: float, seconds: float) -> CaseReply:
    return CaseReply(passed(share), True, seconds)


@dataclass(frozen=True)
class RunCases:
    """Each gets a `CaseReply`. After one that halts, the child drops the rest of the streak."""

    cases: Sequence[Case]
    streak: int  # counts the halts so far
    memory_limit: int  # for the device: what the child's own memory leaves of its share
    deadline: float | None = None  # by the clock; a case that would begin later is not run
    may_blame_the_cpu: bool = True  # false where trying its layouts there kills the child


@dataclass(frozen=True)
class TryOnCpu(Request[None]):
    """Runs the CPU's part of a case without the device, to see whether that dies by itself."""

    case: Case
    with_layouts: bool  # the device's very call; else the reference and the referee


@dataclass(frozen=True)
class TryProbe(Request[Outcome | None]):
    """The reply is its failure, if any."""

    probe: Probe


class Cargo(NamedTuple):
    """What one copy carries."""

    dtype: str
    elements: int


@dataclass(frozen=True)
class ListResults(Request[list[Cargo]]):
    """What a case has to bring back from the device."""

    case: Case


@dataclass(frozen=True)
class Tidy(Request[int]):
    """Frees cached buffers and graphs. The reply is the bytes that the driver still holds."""


@dataclass(frozen=True)
class VetCallables(Request[dict[str, str]]):
    """The reply says, for each name that a spec may not call, why not."""

    names: Sequence[str]


@dataclass(frozen=True)
class WriteScript(Request[str]):
    case: Case
    device: str
    outcome: Outcome | None = None  # a failure narrows the script to what was wrong
    before: Sequence[Case] = ()  # called first
    imports: Sequence[str] = ()
    seconds: float = HANG_SECONDS
    thorough: bool = False  # keeps every guard, and compares every result
    folder: Path | None = None  # for data that is too long to spell out; the script belongs there


class Cure(NamedTuple):
    """An argument whose plain copy sets a kernel right."""

    argument: str
    lazy: bool  # resolving its conjugation or negation is enough


class Culprit(NamedTuple):
    kernel: str = ""
    cure: Cure | None = None


@dataclass(frozen=True)
class FindKernel(Request[Culprit]):
    """The first kernel of a case that goes wrong. If it kills the child, `Progress` names it."""

    case: Case
    specs: KernelSpecs
    raises: bool  # the failure is an exception or a death, so nothing need be compared


@dataclass(frozen=True)
class ListKernels(Request[frozenset[str]]):
    """Those that compute something when the CPU runs the case."""

    case: Case
    specs: KernelSpecs


@dataclass(frozen=True)
class ReadNativeFunctions(Request[str]):
    """The text of this torch's native_functions.yaml."""


@dataclass(frozen=True)
class TraceCases(Request[Trace]):
    cases: Sequence[Case]
    with_kernels: frozenset[str]  # the overloads that MPS implements


@dataclass(frozen=True)
class ListOpInfoOps(Request[dict[str, OpInfoOp]]):
    """The reply is by the ops' names."""


@dataclass(frozen=True)
class ListSamples(Request[list[Sample]]):
    op: str
    dtype: str


def framed(message: Any) -> bytes:
    body = pickle.dumps(message, protocol=5)
    return len(body).to_bytes(HEADER, "little") + body


def body_length(header: bytes | bytearray) -> int:
    return int.from_bytes(header[:HEADER], "little")
