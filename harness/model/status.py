"""How a case ended, and why, if it neither passed nor failed."""

from harness.model.word import Word


class Status(Word):
    PASS = "pass"
    FAIL = "fail"
    REFUSED = "refused"
    INCONCLUSIVE = "inconclusive"
    REFERENCE_FAILED = "reference-failed"
    ABSENT = "absent"
    NOT_RUN = "not-run"
    INVALID = "invalid"
    HARNESS_ERROR = "harness-error"

    @property
    def is_judged(self) -> bool:
        return self in (Status.PASS, Status.FAIL)

    @property
    def is_defect(self) -> bool:
        """Whether the spec or the harness is at fault."""
        return self in (Status.INVALID, Status.HARNESS_ERROR)

    @property
    def is_untelling(self) -> bool:
        """Whether the case ran, and speaks neither for a known bug nor against it."""
        return self in (Status.REFUSED, Status.INCONCLUSIVE, Status.REFERENCE_FAILED)


class Reason(Word):
    """A row gives the word, the status that it leads to, and a sentence for display."""

    status: Status
    sentence: str

    def __new__(cls, word: str, status: Status = Status.PASS, sentence: str = "") -> "Reason":
        reason = str.__new__(cls, word)
        reason._value_ = word
        reason.status, reason.sentence = status, sentence
        return reason

    # Files of version 1 recorded a refusal as a pass.
    PASS_OR_REFUSAL = "pass-or-refusal", Status.PASS

    DEVICE_REFUSES = "device-refuses", Status.REFUSED, "the device refuses it, as it may"
    BOTH_REFUSE = "both-refuse", Status.REFUSED, "the device refuses it, as the CPU does"

    WIDE_BOUND = (
        "wide-bound",
        Status.INCONCLUSIVE,
        "the bound is so wide here that all zeros would pass",
    )
    FAR_REFERENCE = (
        "far-reference",
        Status.INCONCLUSIVE,
        "the reference is far from the referee, and so is the device",
    )
    OTHER_CHOICE = (
        "other-choice",
        Status.INCONCLUSIVE,
        "the device chose another valid result, with another gradient",
    )
    NO_REFERENCE = (
        "no-reference",
        Status.INCONCLUSIVE,
        "the CPU refuses these dtypes, and has no float64 kernel to judge by",
    )
    UNDEFINED = "undefined", Status.INCONCLUSIVE, "torch promises no one result"
    PROGRAMS_ERROR = "programs-error", Status.INCONCLUSIVE, "raised, as on the CPU"

    CPU_ERROR = "cpu-error", Status.REFERENCE_FAILED, "the CPU fails an internal check"
    CPU_DIED = "cpu-died", Status.REFERENCE_FAILED, "the CPU reference died"
    CPU_FAILS_ALIKE = (
        "cpu-fails-alike",
        Status.REFERENCE_FAILED,
        "the CPU fails in the same way with these layouts",
    )

    NOT_IN_TORCH = "not-in-torch", Status.ABSENT, "this torch lacks it"
    OTHER_TORCH = "other-torch", Status.ABSENT, "the spec is written for another torch"
    CPU_LACKS = "cpu-lacks", Status.ABSENT, "the CPU lacks it"

    OUT_OF_TIME = "out-of-time", Status.NOT_RUN, "the time budget ran out"
    LISTED = "listed", Status.NOT_RUN, "listed with `run: false`"
    TOO_LARGE = "too-large", Status.NOT_RUN, "too large for --max-memory"
    HAZARD = "hazard", Status.NOT_RUN, "it may fault a GPU that workers share; run it without -n"
    OUT_OF_MEMORY = "out-of-memory", Status.NOT_RUN, "out of memory"
    LIKELY_REPEAT = "likely-repeat", Status.NOT_RUN, "a likely repeat"
    SELF_TEST = "self-test", Status.NOT_RUN, "it rests on what failed the device's self-test"

    BAD_CALLABLE = "bad-callable", Status.INVALID, "the spec may not call it"
    NOT_COMPARABLE = "not-comparable", Status.INVALID, "the result cannot be compared"
    CPU_REJECTS = "cpu-rejects", Status.INVALID, "the CPU rejects it"
    OTHER_ERROR = (
        "other-error",
        Status.INVALID,
        "the CPU raises another error than the spec expects",
    )
    NO_ERROR = "no-error", Status.INVALID, "the spec expects an error, but the CPU raises none"
    NO_GRADIENT = (
        "no-gradient",
        Status.INVALID,
        "no result has a gradient: add `differentiable: false` to the spec",
    )

    OWN_ERROR = "own-error", Status.HARNESS_ERROR, "mpsdiff itself failed"

    @property
    def is_by_choice(self) -> bool:
        """Whether the user's own limits, lists or workers kept the case from being tried."""
        return self in (Reason.OUT_OF_TIME, Reason.LISTED, Reason.TOO_LARGE, Reason.HAZARD)
