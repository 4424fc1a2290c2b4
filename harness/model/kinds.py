"""The kinds of failure. All that any package knows of a kind is in its row here."""

from enum import Enum, auto

from harness.model.word import Word


class Family(Enum):
    """One bug may show as any kind of a family, depending on a case's values."""

    FATAL = auto()  # the process is lost, or can no longer be trusted
    GARBAGE = auto()  # the call returns, and memory holds what no rounding explains
    NEAR_MISS = auto()
    EXCEPTION = auto()
    OTHER = auto()


class Kind(Word):
    """The gravest first. A row gives the word, the family, what the op does, and what it should."""

    family: Family
    deed: str
    expected: str

    def __new__(
        cls,
        word: str,
        family: Family = Family.OTHER,
        deed: str = "fails",
        expected: str = "The same result as on the CPU.",
    ) -> "Kind":
        kind = str.__new__(cls, word)
        kind._value_ = word
        kind.family, kind.deed, kind.expected = family, deed, expected
        return kind

    CRASH = "crash", Family.FATAL, "crashes", "A result or an exception, as on the CPU."
    HANG = "hang", Family.FATAL, "hangs"
    GPU_FAULT = "gpu-fault", Family.FATAL, "causes a GPU fault"
    WROTE_OUTSIDE = (
        "wrote-outside",
        Family.GARBAGE,
        "writes outside its output",
        "Only the output changes, as on the CPU.",
    )
    WRONG_VALUES = "wrong-values", Family.GARBAGE, "returns wrong values"
    WRONG_NONFINITE = "wrong-nonfinite", Family.GARBAGE, "returns a wrong NaN or infinity"
    WRONG_METADATA = "wrong-metadata", Family.OTHER, "returns a wrong dtype, shape or view"
    DID_NOT_RAISE = (
        "did-not-raise",
        Family.OTHER,
        "accepts what the CPU rejects",
        "An error, as on the CPU.",
    )
    RAISED = "raised", Family.EXCEPTION, "raises an error"
    WRONG_ERROR = (
        "wrong-error",
        Family.EXCEPTION,
        "raises the wrong error",
        "The same kind of error as on the CPU.",
    )
    LEAKED = "leaked", Family.OTHER, "leaks memory", "Repeating the call takes no more memory."
    IMPRECISE = "imprecise", Family.NEAR_MISS, "is imprecise"
    UNSUPPORTED = "unsupported", Family.EXCEPTION, "is not supported"
    FELL_BACK = "fell-back", Family.OTHER, "falls back to the CPU", "The op runs on the device."

    @property
    def gravity(self) -> int:
        """0 for the gravest."""
        return list(Kind).index(self)

    @property
    def is_fatal(self) -> bool:
        return self.family is Family.FATAL

    @property
    def is_death(self) -> bool:
        """Whether the child gives no reply."""
        return self in (Kind.CRASH, Kind.HANG)

    @property
    def is_silent(self) -> bool:
        """Whether it shows only in the numbers."""
        return self.family in (Family.GARBAGE, Family.NEAR_MISS)

    @property
    def is_lack(self) -> bool:
        """Whether the device says that it has no such kernel."""
        return self in (Kind.UNSUPPORTED, Kind.FELL_BACK)

    @property
    def is_only_printed(self) -> bool:
        return self in (Kind.GPU_FAULT, Kind.FELL_BACK)

    @property
    def has_words(self) -> bool:
        """Whether the device says something, by which one such failure differs from another."""
        return self.family is Family.EXCEPTION or self.is_only_printed or self is Kind.CRASH

    @property
    def needs_no_comparison(self) -> bool:
        """Whether making the call is enough to see it."""
        return self.is_fatal or self.is_lack or self is Kind.RAISED
