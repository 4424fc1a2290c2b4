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
    BROADCASTING = "broadcasting"
    OVERLAP = "overlap"  # of the elements that are to be written


def _any_of(*patterns: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    return re.compile("|".join(patterns), flags)


_UNSUPPORTED = _any_of(
    r"not currently implemented for the MPS device",
    r"not (currently |yet )?supported (on|for|with|in|at the) MPS",
    r"MPS (device )?does not support",
    r"MPS doesn't (support|allow|know how to)",
    r"MPS (only|currently) supports",
    r"MPS (backend )?supports (only|tensors with|float32)",
    r"MPS FFT only supports",
    r"MPSGr?aph does not support",  # torch 2.12 misspells it
    r"not implemented (for long on|on|for) MPS",
    r"_mps not implemented for",
    r"_mps_? (is only implemented for|handles only)",
    r"requiring 64-bit indexing are not supported",
    r"Adaptive pool MPS: ",
    r"Unsupported (Bicubic|Nearest) interpolation",
    r"unsupported weights data type",
    r"Only float is supported",
    r"is supported only for Floating types",
    r"not implemented for ('\w+'|complex|long|non-floating types)",
    r"not supported for complex( types yet| on MPS)",
    r"requires macOS",
    r"(only|type is) supported on macOS",
    r"only available from macOS",
    r"doesn't support float64",
    r"does not have support for that dtype",
    r"Undefined type",
    r"Failed to create function state object",
    r"Could not run 'aten::",
)
# The CPU rejects invalid calls in such words too. Where it took the call, they tell of a lack.
_FEWER_DTYPES = _any_of(
    r"only (supports?|(supported|implemented|defined) for) float",
    r"Only float[\w ,]* (is|are) supported",
    r"\b(not supported|not implemented) for (torch\.)?(bool|int\d*|long|half|bfloat16|complex)",
)
_NAMES_MACOS = _any_of(r"macOS")
_LACKING_OVERLOAD = re.compile(
    r"The operator 'aten::([\w.]+)' is not currently (implemented for|supported on) the MPS"
)
_COMPILER_FAILURE = _any_of(
    r"Failed to created? (pipeline state object|metal library)",
    r"Unable to reach MTLCompilerService",
    r"XPC_ERROR_CONNECTION_(INVALID|INTERRUPTED)",
    flags=0,
)
# A missing kernel, though it is worded as an internal assertion.
_NO_STUB = _any_of(r"DispatchStub: missing kernel", r"An unexpected device type was provided")
_INTERNAL = _any_of(
    r"INTERNAL ASSERT FAILED",
    _COMPILER_FAILURE.pattern,
    r"Placeholder (storage|tensor)",
    r"CUDA error: ",
    r"illegal memory access",
    r"misaligned address",
    r"_STATUS_[A-Z_]+",
    r"invalid configuration",
    r"could not create a primitive",  # oneDNN's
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
_DTYPE = r"(torch\.|c10::)?(b?float\d*|half|double|u?int\d*|long|short|char|byte|bool|complex\w*)"
_TYPES = r"(dtypes?|((scalar|data|element) )?types?)"
_DEVICE = r"(cpu|cuda|mps|gpu)"
# The forms of sentence in which torch objects. Any other error may name a dtype or a device too.
_REFUSALS = {
    Topic.DTYPES: _any_of(
        rf"\b(have|be|of|not|with|has) (the )?(same|different) {_TYPES}\b",
        rf"\b{_TYPES} (must |should |to )?(match|be the same|be equal to)\b",
        r"(does not|doesn't|must) match (\w+ )?dtype",
        r"must share same datatype",
        r"\btype \(.*\) and \w+ type \(.*\) should be the same",
        rf"\bexpect(s|ed)? (\w+ (tensor )?to have |object of )?{_TYPES} (of )?{_DTYPE}\b",
        rf"\bexpected \w+ {_TYPES} to be {_DTYPE}\b",
        rf"\bfound dtype {_DTYPE} but expected\b",
        rf"^{_DTYPE} did not match {_DTYPE}$",
        r"^Expected \S*(dtype|scalar_type)\(\) == .* to be true",
        r"can't be cast to the desired output type",
        r"value cannot be converted to type",
        r"type promoting not supported",
        r"Unexpected floating ScalarType in at::autocast::prioritize",  # one half under the other
        r"converting complex scalar to non-complex type",
        rf"\bonly (supports?|(supported|implemented|defined) for) (floating|{_DTYPE}\b)",
        r"\bsupported only for floating",
        rf"\bonly {_DTYPE}\b[\w ,]* (is|are) supported",
        r"\bunsupported (\w+ )?(dtype|(data|scalar) type)",
        rf"\b(not supported for|(does not|doesn't) support) (dtype|{_DTYPE})\b",
        r"\b(must be|expected) (either )?an? floating.point\b",
        r"must be (a )?Tensor, not",
    ),
    Topic.DEVICES: _any_of(
        r"\b(on|in|at|have) (the )?(same|different) (GPU |type of )?devices?\b",
        r"(does not|must) match device",
        rf"\b(expected|(to|must|should) be)( on)?( an?| the)? {_DEVICE} (device|tensor)",
        rf"\bto have {_DEVICE} DeviceType",
        rf"\bexpected device {_DEVICE}\S* but got",
        rf"\bis on {_DEVICE}, but expected",
        r"CPU Scalar support for \w+ argument is not supported",
        r"Passed CPU tensor to MPS op",
        r"MPS device expected",
        r"Tensor is not on the MPS device",
    ),
    Topic.BROADCASTING: _any_of(
        r"^The expanded size of the tensor \(\d+\) must match the existing size",
        r"^expand\(.*\): the number of sizes provided \(\d+\) must be greater or equal",
        r"^output with shape \[.*\] doesn't match the broadcast shape",
    ),
    Topic.OVERLAP: _any_of(r"element of the written-to tensor refers to a single memory location"),
}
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
    def is_an_argument_check(self) -> bool:
        """Whether its class is one by which Python code rejects its arguments."""
        return self.error in ("ValueError", "TypeError", "AssertionError", "NotImplementedError")

    @property
    def takes_fewer_dtypes(self) -> bool:
        return self.category is Category.ARGUMENT and bool(_FEWER_DTYPES.search(self.message))

    @property
    def divides_by_zero(self) -> bool:
        return self.message == "ZeroDivisionError"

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
        return bool(_REFUSALS[topic].search(self.message))

    def is_like(self, other: "Raised") -> bool:
        return self.error == other.error and signature(self.message) == signature(other.message)


def _category(error: BaseException) -> Category:
    text = str(error)
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(text):
        return Category.MEMORY
    if "device-side assert triggered" in text:  # any error of CUDA's hints at such assertions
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


def lacking_overload(message: str) -> str:
    """The one for which torch's dispatcher found no MPS kernel, and so raised or fell back."""
    found = _LACKING_OVERLOAD.search(message)
    return found[1] if found else ""


def is_a_compiler_failure(message: str) -> bool:
    return bool(_COMPILER_FAILURE.search(message))


def names_macos(message: str) -> bool:
    return bool(_NAMES_MACOS.search(message))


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
