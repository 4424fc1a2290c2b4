"""What is known of a failure, as data. Sentences are made from it, and never read back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harness.model.messages import Category
from harness.model.needs import Need
from harness.model.word import Word

_STDERR_LINES = 6


class Role(Word):
    """What part a tensor or a value plays in a call."""

    RETURNED = "returned"
    ARRAY = "array"  # returned, but by NumPy
    GRADIENT = "gradient"  # of any order
    OPERAND = "operand"
    BUFFER = "buffer"  # of a module
    INVARIANT = "invariant"  # stands in for results that are not unique


class Output(NamedTuple):
    """Names one thing that a call returned, wrote or derived."""

    name: str  # result[1], input, grad of weight
    role: Role
    source: str = ""  # for a returned value: the Python expression that finds it in `result`

    def __str__(self) -> str:
        return self.name


class Aspect(Word):
    """What differed."""

    VALUES = "values"
    ZERO_SIGN = "zero-sign"
    FLOAT64 = "float64"  # the CPU's own result is far from the referee's
    REPEAT = "repeat"  # two calls that must give the same bits
    DISTRIBUTION = "distribution"
    SUPPORT = "support"  # a large draw holds an impossible value
    GENERATOR = "generator"
    SLOPE = "slope"  # a gradient, from the differences of the device's own results
    MEMORY = "memory"
    GUARDS = "guards"
    READ_ONLY = "read-only"
    OUTPUTS = "outputs"  # which results there are
    TYPE = "type"
    DTYPE = "dtype"
    SHAPE = "shape"
    STRIDES = "strides"
    DEVICE = "device"
    ALIAS = "alias"
    REQUIRES_GRAD = "requires-grad"
    ERROR_CATEGORY = "error-category"
    ERROR_WORDING = "error-wording"


class Tolerance(NamedTuple):
    """Holds every element's bound, measured from the reference, in `assert_close`'s terms."""

    rtol: float = 0.0
    atol: float = 0.0


@dataclass
class Evidence:
    """Every field is JSON as it stands. `docs/formats.md` describes them."""

    call: list[str] = field(default_factory=list)  # the call, then its operands

    # What differed, and where.
    aspect: Aspect | None = None
    result: str = ""  # the name of the output
    role: Role | None = None
    got: str = ""  # where one word or number says it
    wanted: str = ""
    second_call: bool = False  # the first call passed

    # By how much.
    shape: list[int] = field(default_factory=list)
    wrong: int = 0  # how many elements
    largest_error: float = 0.0  # of those, where a bound judged them; 1e300 for a NaN or infinity
    # An index; and as text, since JSON has no NaN: device, reference, referee, bound.
    worst: list[dict[str, Any]] = field(default_factory=list)
    picture: list[str] = field(default_factory=list)  # digits: tenths of each patch that are wrong
    tolerance: Tolerance | None = None

    # What the device said.
    error: str = ""  # the exception's class
    category: Category | None = None
    message: str = ""  # of the exception, the failed assertion, the GPU fault or the fallback
    signal: str = ""
    phase: str = ""  # what the child was doing when it died
    stderr: str = ""
    undeclared: str = ""  # the overload that it lacks, if torch declares no MPS kernel for it

    # Of the device's self-test.
    need: Need | None = None  # what failed it
    rests_on: str = ""  # for a case that was not judged: the id of that failure

    # Whether it recurs. None where that was not tried.
    alone: bool | None = None  # in a fresh child
    again: bool | None = None  # in its own child, if not in a fresh one
    earlier: list[str] = field(default_factory=list)  # the last cases that its child had run
    repeats: str = ""  # for a case that was not run: the id of the crash or hang that it is like

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Evidence":
        evidence = cls(**record)
        evidence.aspect = evidence.aspect and Aspect(evidence.aspect)
        evidence.role = evidence.role and Role(evidence.role)
        evidence.category = evidence.category and Category(evidence.category)
        evidence.need = evidence.need and Need(evidence.need)
        evidence.tolerance = evidence.tolerance and Tolerance(*evidence.tolerance)
        return evidence

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != _EMPTY[name]}

    @property
    def said(self) -> str:
        """The failure's own words, or else the signal that ended the process."""
        return self.message or self.signal

    def lines(self) -> Iterator[str]:
        yield from self.call[:1]
        yield from (f"  {line}" for line in self.call[1:])
        if self.worst:
            columns = dict(self.worst[0])
            index = columns.pop("index")
            values = ", ".join(f"{name} {value}" for name, value in columns.items())
            yield f"worst element of {self.result}, at {index}: {values}"
        if self.phase:
            yield f"the child ended ({self.signal}) in phase: {self.phase}"
        for line in self.stderr.strip().splitlines()[-_STDERR_LINES:]:
            yield f"stderr: {line[:300]}"
        if self.need:
            yield "found by the device's self-test; the cases that rest on it are not judged"
        if self.alone:
            yield "confirmed in a fresh process"
        elif self.again:
            yield "not in a fresh process, but again in its own: an earlier call is the cause"
        elif self.alone is False:
            yield "not in a fresh process: flaky, or due to an earlier case"


_EMPTY = vars(Evidence())
