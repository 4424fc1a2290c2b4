"""One entry of an xfail list: which cases fail, on which platforms, and how."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from harness.expectations.ranges import Range
from harness.model import messages
from harness.model.ids import parse_shape, trusted_id
from harness.model.kinds import Family, Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.word import Word

ANY_OPERAND = (
    "layout",
    "values",
    "shape",
)  # without an operand's name, these ask about any of them
ABSENT = "none"  # the label of an axis that a case does not have


def facts_of(outcome: Outcome) -> dict[str, str]:
    """What `where` can ask about: the outcome's facts, and two that sum up several axes."""
    point = trusted_id(outcome.id).point
    sizes = (label for axis, label in point.items() if axis[:1].isupper() and "." not in axis)
    is_empty = any(0 in (parse_shape(label) or ()) for label in sizes)
    is_mixed = any(axis.endswith(".dtype") for axis in point)
    return {"empty": str(is_empty).lower(), "mixed": str(is_mixed).lower()} | outcome.facts()


class Cause(Word):
    """Of a failure that passes in a fresh process."""

    EARLIER_CALL = "earlier-call"  # it fails again in its own process
    CHANCE = "chance"

    @classmethod
    def of(cls, outcome: Outcome) -> "Cause | None":
        if outcome.known.alone is not False:
            return None
        return cls.EARLIER_CALL if outcome.known.again else cls.CHANCE


@dataclass(frozen=True)
class Condition:
    """On one axis: its label is one of these, or a number in one of these ranges; or, negated, it is neither."""

    labels: frozenset[str] = frozenset()
    ranges: tuple[Range, ...] = ()
    negated: bool = False

    def holds(self, label: str) -> bool:
        found = label in self.labels or (
            label.isdigit() and any(label in each for each in self.ranges)
        )
        return found != self.negated


Where = Mapping[str, Condition]


def where_mismatch(where: Where, facts: Mapping[str, str]) -> str | None:
    for axis, condition in where.items():
        if axis in ANY_OPERAND and axis not in facts:
            if not any(
                condition.holds(label) for name, label in facts.items() if name.endswith(f".{axis}")
            ):
                return f"no operand has the {axis} that it asks for"
        elif not condition.holds(facts.get(axis, ABSENT)):
            return f"{axis} is {facts.get(axis, ABSENT)}"
    return None


@dataclass(frozen=True)
class When:
    macos: tuple[Range, ...] = ()  # any of them; none at all means every version
    torch: tuple[Range, ...] = ()
    build: tuple[str, ...] = ()
    chip: tuple[str, ...] = ()
    vm: bool | None = None
    settings: Mapping[str, str | None] = field(default_factory=dict)  # None: not set

    def mismatch(self, platform: Platform) -> str | None:
        """Why the entry is not for this platform."""
        for name, ranges, version in (
            ("macos", self.macos, platform.macos),
            ("torch", self.torch, platform.torch),
        ):
            if ranges and not any(version in each for each in ranges):
                return f"{name} is {version}, not {' or '.join(each.text for each in ranges)}"
        if self.build and not any(fnmatchcase(platform.build or "", each) for each in self.build):
            return f"the build is {platform.build}, not {' or '.join(self.build)}"
        if self.chip and not any(
            _is_chip(platform.chip.lower(), each.lower()) for each in self.chip
        ):
            return f"the chip is {platform.chip}, not {' or '.join(self.chip)}"
        if self.vm not in (None, platform.vm):
            return f"this is {'a' if platform.vm else 'no'} VM"
        for name, value in self.settings.items():
            if platform.settings.get(name) != value:
                return f"{name} is {platform.settings.get(name, 'not set')}, not {value or 'unset'}"
        return None

    def includes(self, other: "When") -> bool:
        """Whether it surely holds wherever the other does."""
        for mine, theirs in ((self.macos, other.macos), (self.torch, other.torch)):
            if mine and not (
                theirs and all(any(each.includes(part) for each in mine) for part in theirs)
            ):
                return False
        names = ((self.build, other.build), (self.chip, other.chip))
        return (
            all(not mine or (theirs and set(theirs) <= set(mine)) for mine, theirs in names)
            and self.vm in (None, other.vm)
            and self.settings.items() <= other.settings.items()
        )


def _is_chip(chip: str, name: str) -> bool:
    """`Apple M1` is that chip alone. Else whole words count, so that `M1` is also the M1 Max, but not an M10."""
    return (
        fnmatchcase(chip, name)
        if name.startswith("apple ")
        else fnmatchcase(f" {chip} ", f"* {name} *")
    )


@dataclass(frozen=True, eq=False)
class Entry:
    file: str
    line: int
    ops: tuple[str, ...]  # names or globs
    expect: tuple[Kind, ...]
    reason: str
    where: Where = field(default_factory=dict)
    cases: tuple[str, ...] = ()  # ids or globs
    when: When = field(default_factory=When)
    link: str | None = None
    evidence: str = "observed"
    ceiling: float | None = (
        None  # for `imprecise`: the largest error excused, as a share of the bound
    )
    messages: tuple[str, ...] = ()  # what the failure must say, one of them
    cause: Cause | None = None
    run: bool = True
    flaky: bool = False
    exceptions: tuple[
        Where | str, ...
    ] = ()  # cases that pass with the fixed plan's values: conditions, ids or globs
    tier: str | None = None  # of the run that it was made from

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def key(self) -> str:
        """How `retired` names it. Unlike its place, this lasts through new releases of the list."""
        where = [
            (axis, sorted(each.labels), [part.text for part in each.ranges], each.negated)
            for axis, each in sorted(self.where.items())
        ]
        return (
            f"e{zlib.crc32(str((self.cases, where, sorted(map(str, self.expect)))).encode()):08x}"
        )

    @property
    def is_strict(self) -> bool:
        return self.evidence == "observed" and not self.flaky

    @property
    def is_unbounded(self) -> bool:
        """Whether it allows anything of its kinds, or nothing, in whole cells."""
        is_tied = self.cases or self.messages or self.cause or self.where.keys() - {"dtype"}
        return self.flaky and not is_tied and self.expect != (Kind.IMPRECISE,)

    @property
    def expectation(self) -> str:
        """What it excuses, in words."""
        words = " or ".join(self.expect)
        if self.ceiling:
            words += f" up to {self.ceiling:g} times the bound"
        if self.messages:
            words += f" that says {' or '.join(map(repr, self.messages))}"
        if self.cause:
            words += f" that passes in a fresh process ({self.cause})"
        return words

    def names(self, op: str) -> bool:
        return any(fnmatchcase(op, each) for each in self.ops)

    def mismatch(self, case_id: str, facts: Mapping[str, str]) -> str | None:
        """Why the entry is not for this case of one of its ops."""
        if self.cases and not any(fnmatchcase(case_id, each) for each in self.cases):
            return "its `case` names other cases"
        if reason := where_mismatch(self.where, facts):
            return reason
        for each in () if "seed" in facts else self.exceptions:
            if (
                fnmatchcase(case_id, each)
                if isinstance(each, str)
                else not where_mismatch(each, facts)
            ):
                return "its `except` takes this case out"
        return None

    def excuses(self, outcome: Outcome) -> bool:
        kind, evidence = outcome.kind, outcome.known
        if kind is None or (self.cause and self.cause is not Cause.of(outcome)):
            return False
        says_so = any(messages.says(evidence.said, each) for each in self.messages)
        if self.messages and kind.has_words and not says_so:
            return False
        if kind is Kind.IMPRECISE and self.ceiling is not None and outcome.share > self.ceiling:
            return False
        # What stale state does to a result depends on the values that happen to be there.
        expects_garbage = any(each.family is Family.GARBAGE for each in self.expect)
        is_stale = self.flaky and expects_garbage and kind.is_silent and evidence.alone is False
        return kind in self.expect or is_stale


@dataclass(frozen=True)
class Retirement:
    """Switches off, for some of its ops, an entry of a list that the user cannot edit."""

    key: str
    ops: tuple[str, ...]  # as the entry writes them
    when: When = field(default_factory=When)
    reason: str = ""
