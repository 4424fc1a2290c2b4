"""What the texts of torch, Metal and CUDA mean. No other module reads them."""

import re
from dataclasses import dataclass

from harness.model.word import Word


class Category(Word):
    """Of an exception."""

    INDEX = "index"
    LINALG = "linalg"
    ARGUMENT = "argument"  # or anything else that is not recognised
    UNSUPPORTED = "unsupported"
    NO_DERIVATIVE = "no-derivative"
    INTERNAL = "internal"
    MEMORY = "memory"
    ASSERTION = "assertion"  # a kernel's own check, which does not say what it checked


class Topic(Word):
    """What a refusal may be about."""

    DTYPES = "dtypes"
    DEVICES = "devices"


def _any_of(*patterns: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    return re.compile("|".join(patterns), flags)


_UNSUPPORTED = _any_of(
    r"not currently implemented for the MPS device",
    r"not (currently )?supported (on|for|with|at the) MPS",
    r"MPS (device )?does not support",
    r"MPS doesn't (support|allow|know how to)",
    r"MPS (only|currently) supports",
    r"MPS supports tensors with",
    r"MPSGraph does not support",
    r"not implemented (for long )?on MPS",
    r"not implemented for ('\w+'|complex|long|non-floating types)",
    r"not supported for complex( types yet| on MPS)",
    r"requires macOS",
    r"(only|type is) supported on macOS",
    r"doesn't support float64",
    r"does not have support for that dtype",
    r"Undefined type",
    r"Failed to create function state object",
    r"Could not run 'aten::",
)
# A missing kernel, though it is worded as an internal assertion.
_NO_STUB = _any_of(r"DispatchStub: missing kernel", r"An unexpected device type was provided")
_INTERNAL = _any_of(
    r"INTERNAL ASSERT FAILED",
    r"Failed to created? (pipeline state object|metal library)",
    r"Placeholder (storage|tensor)",
    r"illegal memory access",
    r"misaligned address",
    r"_STATUS_[A-Z_]+",
    r"invalid configuration",
    flags=0,
)
_NO_DERIVATIVE = _any_of(
    r"derivative for .* is not implemented", r"double backward", r"differentiate twice"
)
_INDEX = _any_of(r"out of (bounds|range)", r"invalid (max )?index")
_OUT_OF_MEMORY = _any_of(
    r"out of memory", r"Invalid buffer size", r"can't allocate memory", r"bad_alloc"
)
_REQUEST = re.compile(r"(?:to allocate|buffer size:) ([\d.]+) ?([KMGTPE]?)i?B", re.IGNORECASE)
_NO_SUCH_FORM = _any_of(
    r"unexpected keyword argument", r"invalid combination of arguments", r"must be tuple of"
)
_TOPICS = {
    Topic.DTYPES: _any_of(
        r"dtype",
        r"(scalar|data|same|input|weight|bias|result|element).?types?\b",
        r"\b(b?float\d*|half|double|u?int\d+|long|bool|complex\w*)(tensor|type)?\b",
        r"floating.(point|types)",
        r"must be (a )?Tensor, not",
    ),
    Topic.DEVICES: _any_of(
        r"(same|two|different) devices?",
        r"\b(cpu|cuda|mps|gpu) (tensor|scalar|device)",
        r"\b(on|got|found) (the |a |device )?'?(cpu|cuda|mps)\b",
        r"device type",
    ),
}
# A refusal objects to its topic. Any error may happen to name a dtype or a device.
_OBJECTION = _any_of(
    r"\b(expect(s|ed)?|must|should|requires?|only|but (got|found))\b",
    r"\b(same|different|mixed|(mis)?match|inconsistent|incompatible)",
    r"\b(not (yet )?implemented|(un|not )supported|(doesn't|does not) support)\b",
    r"\b(can't|cannot) be (cast|converted)",
)
_GPU_FAULT = _any_of(
    r"command buffer exited with error status",
    r"Ignored \(for causing prior",
    r"victim of GPU error",
    r"Invalid (device|threadgroup) (load|store)",
    flags=0,
)
FALLBACK_PATTERN = r".*(will fall back to run on the CPU|falling back (to|on) CPU).*"
_FALLBACK = re.compile(f"^{FALLBACK_PATTERN}", re.IGNORECASE | re.MULTILINE)
_ABORT = _any_of(
    r"failed assertion.*", r"Assertion failed.*", r"libc\+\+abi:.*", r"terminate called.*", flags=0
)
# What differs between two repeats of one fault.
_VARYING = _any_of(
    r"0x[0-9a-f]+",
    r"[0-9a-f]{8}-[0-9a-f-]{27}",
    r"[0-9a-f]{40}",
    r"\"/[^\"]*\"",  # a path of the machine that built torch
    r"(?<![a-z])(cpu|cuda|mps)?(u?int|b?float|half|double|bool|long|short|u?char|byte|complex)"
    r"(float|half|double)?(tensor|type)?\d*(?![a-z])",
    r"\b(at|c10)::",
    r"(?<![a-z])(cpu|cuda|mps)(:\d+)?(?![a-z])",
    r"[\[(][-\d, ]*[\])]",
    r"\b[a-z]{1,2}\d+",
    r"-?\d[\d.]*(e[-+]?\d+)?",
)
_MOST_KEPT = 400  # characters


@dataclass(frozen=True)
class Raised:
    """An exception, without the frames that hold its tensors."""

    error: str  # its class
    text: str
    category: Category

    @classmethod
    def of(cls, error: BaseException) -> "Raised":
        return cls(type(error).__name__, str(error), _category(error))

    def __str__(self) -> str:
        return f"{self.error}: {self.message}"

    @property
    def message(self) -> str:
        return self.text.strip().partition("\n")[0][:_MOST_KEPT]

    @property
    def is_about_the_signature(self) -> bool:
        """Whether the callable takes no such arguments at all."""
        return bool(_NO_SUCH_FORM.search(self.text))

    @property
    def lacks_determinism(self) -> bool:
        return "does not have a deterministic implementation" in self.text

    @property
    def requested_bytes(self) -> float:
        """What an allocation that failed asked for, or 0 if it does not say."""
        found = _REQUEST.search(self.text)
        if not found:
            return 0
        power = " KMGTPE".index(found[2].upper() or " ")
        return float(found[1]) * 1024**power

    def is_about(self, topic: Topic) -> bool:
        """Whether it is a refusal, on that ground."""
        if self.category is not Category.ARGUMENT:
            return False
        return bool(_TOPICS[topic].search(self.message) and _OBJECTION.search(self.message))

    def is_like(self, other: "Raised") -> bool:
        return self.error == other.error and signature(self.message) == signature(other.message)


def _category(error: BaseException) -> Category:
    text = str(error)
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(text):
        return Category.MEMORY
    if "device-side assert" in text:
        return Category.ASSERTION
    if _NO_STUB.search(text):
        return Category.UNSUPPORTED
    if _INTERNAL.search(text):
        return Category.INTERNAL
    if _UNSUPPORTED.search(text):
        return Category.UNSUPPORTED
    if _NO_DERIVATIVE.search(text):
        return Category.NO_DERIVATIVE
    if type(error).__name__.endswith("LinAlgError"):
        return Category.LINALG
    if isinstance(error, IndexError) or _INDEX.search(text):
        return Category.INDEX
    return Category.ARGUMENT


def summary(error: BaseException) -> str:
    return str(Raised.of(error))


def gpu_fault(stderr: str) -> str:
    """The line that tells of one, if any."""
    line = next(filter(_GPU_FAULT.search, stderr.splitlines()), "")
    return line.strip()[:_MOST_KEPT]


def is_victim(stderr: str) -> bool:
    """Whether another process may have caused the GPU fault."""
    return "victim of GPU error" in stderr


def fallback(stderr: str) -> str:
    """The warning that an op ran on the CPU, if any, without the place that raised it."""
    found = _FALLBACK.search(stderr)
    if not found:
        return ""
    return found[0].rpartition("Warning: ")[2].partition(" (Triggered")[0][:_MOST_KEPT]


def telltale(message: str) -> str:
    """The words of a GPU fault or a fallback that are the same in each."""
    if fault := _GPU_FAULT.search(message):
        return fault[0]
    found = _FALLBACK.search(message)
    return found[1] if found else ""


def abort_reason(stderr: str) -> str:
    """The assertion that a dead process printed, without its path, which differs in each build."""
    found = _ABORT.findall(stderr)
    return found[-1].strip()[:_MOST_KEPT] if found else ""


def signature(text: str) -> str:
    """With `*` for numbers, shapes, dtypes and devices, so that one fault's repeats are equal."""
    starred = _VARYING.sub("*", " ".join(text.split()))
    return re.sub(r"\*([ ,.x:<]*\*>?)+", "*", starred)


def says(text: str, pattern: str) -> bool:
    """Whether a message holds these words, in which `*` stands for anything."""
    text, position = " ".join(text.split()), 0
    for words in " ".join(pattern.split()).split("*"):
        position = text.find(words, position)
        if position < 0:
            return False
        position += len(words)
    return True
