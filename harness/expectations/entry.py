"""One entry of an xfail list: which cases fail, on which platforms, and how."""

import math
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache

from harness.expectations.ranges import Range, all_included
from harness.model import messages
from harness.model.evidence import Evidence
from harness.model.ids import label_items, parse_shape, trusted_id, without_axis
from harness.model.kinds import Family, Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.word import Word

ANY_OPERAND = ("layout", "values", "shape")  # with no operand's name, they ask about any operand
ABSENT = "none"  # the label of an axis that a case does not have
_WIDE_AXES = {"dtype", "seed"}  # conditions on these alone still take in whole cells


def facts_of(outcome: Outcome) -> dict[str, str]:
    """What `where` can ask about: the outcome's facts, and some that sum up several axes."""
    point = trusted_id(outcome.id).point
    sizes = (label for axis, label in point.items() if axis[:1].isupper() and "." not in axis)
    is_empty = any(0 in (parse_shape(label) or ()) for label in sizes)
    is_mixed = any(axis.endswith(".dtype") for axis in point)
    facts = outcome.facts()
    summed_up = {"empty": str(is_empty).lower(), "mixed": str(is_mixed).lower()}
    return summed_up | _along_the_axis(facts.get("S", ""), facts.get("dim", "")) | facts


@lru_cache(maxsize=4096)
def _along_the_axis(free_shape: str, dim: str) -> dict[str, str]:
    """How a kernel that works along `dim` sees the shape. Several axes count as one."""
    shape = parse_shape(free_shape) or ()
    axes = _axes(dim, len(shape))
    if not axes:
        return {}
    others = (size for axis, size in enumerate(shape) if axis not in axes)
    is_last = min(axes) == len(shape) - len(axes)
    return {
        "dim.length": str(math.prod(shape[axis] for axis in axes)),
        "dim.slices": str(math.prod(others)),
        "dim.place": "last" if is_last else "outer",
    }


def _axes(dim: str, rank: int) -> set[int]:
    """Those that a label such as `-1`, `0_2` or `null` names, if it is valid."""
    if dim == "null":
        return set(range(rank))
    parts = label_items(dim)
    if not all(part.removeprefix("-").isdecimal() for part in parts):
        return set()
    if not all(-rank <= int(part) < rank for part in parts):
        return set()
    return {int(part) % rank for part in parts}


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
    """On one axis: its label is one of these, or a number in one of these ranges."""

    labels: frozenset[str] = frozenset()
    ranges: tuple[Range, ...] = ()
    negated: bool = False

    @property
    def opposite(self) -> "Condition":
        return replace(self, negated=not self.negated)

    def holds(self, label: str) -> bool:
        if label in self.labels:
            return not self.negated
        is_in_range = label.isdigit() and any(label in each for each in self.ranges)
        return is_in_range != self.negated


Where = Mapping[str, Condition]


def where_mismatch(where: Where, facts: Mapping[str, str]) -> str | None:
    for axis, condition in where.items():
        if axis in ANY_OPERAND and axis not in facts:
            labels = (label for name, label in facts.items() if name.endswith(f".{axis}"))
            if not any(map(condition.holds, labels)):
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
        return (
            _version_mismatch("macos", self.macos, platform.macos)
            or _version_mismatch("torch", self.torch, platform.torch)
            or self._machine_mismatch(platform)
            or self._settings_mismatch(platform)
        )

    def _machine_mismatch(self, platform: Platform) -> str | None:
        if self.build and not any(fnmatchcase(platform.build or "", each) for each in self.build):
            return f"the build is {platform.build}, not {' or '.join(self.build)}"
        if self.chip and not any(_is_chip(platform.chip, each) for each in self.chip):
            return f"the chip is {platform.chip}, not {' or '.join(self.chip)}"
        if self.vm not in (None, platform.vm):
            return "this is a VM" if platform.vm else "this is no VM"
        return None

    def _settings_mismatch(self, platform: Platform) -> str | None:
        for name, value in self.settings.items():
            if platform.settings.get(name) != value:
                return f"{name} is {platform.settings.get(name, 'not set')}, not {value or 'unset'}"
        return None

    def includes(self, other: "When") -> bool:
        """Whether it surely holds wherever the other does."""
        return (
            _includes_versions(self.macos, other.macos)
            and _includes_versions(self.torch, other.torch)
            and _includes_names(self.build, other.build)
            and _includes_names(self.chip, other.chip)
            and self.vm in (None, other.vm)
            and self.settings.items() <= other.settings.items()
        )


def _version_mismatch(name: str, ranges: tuple[Range, ...], version: str | None) -> str | None:
    if ranges and not any(version in each for each in ranges):
        return f"{name} is {version}, not {' or '.join(each.text for each in ranges)}"
    return None


def _includes_versions(wide: tuple[Range, ...], narrow: tuple[Range, ...]) -> bool:
    return not wide or (bool(narrow) and all_included(narrow, wide))


def _includes_names(wide: tuple[str, ...], narrow: tuple[str, ...]) -> bool:
    return not wide or (bool(narrow) and set(narrow) <= set(wide))


def _is_chip(chip: str, name: str) -> bool:
    """`Apple M1` is that chip alone. Else whole words count: `M1` is an M1 Max too, but no M10."""
    chip, name = chip.lower(), name.lower()
    if name.startswith("apple "):
        return fnmatchcase(chip, name)
    return fnmatchcase(f" {chip} ", f"* {name} *")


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
    ceiling: float | None = None  # for `imprecise`: the largest share of the bound that is excused
    max_error: float | None = None  # for wrong numbers: the largest absolute error that is excused
    max_fraction: float | None = None  # of a result's elements, that may be wrong
    messages: tuple[str, ...] = ()  # what the failure must say, one of them
    cause: Cause | None = None
    run: bool = True
    flaky: bool = False
    # Cases that pass with the fixed plan's values: conditions, ids or globs.
    exceptions: tuple[Where | str, ...] = ()
    tier: str | None = None  # of the run that it was made from

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    @property
    def key(self) -> str:
        """How `retired` names it. Unlike its place, this lasts through new releases of the list."""
        where = [
            (axis, sorted(each.labels), [part.text for part in each.ranges], each.negated)
            for axis, each in sorted(self.where.items())
        ]
        kinds = sorted(map(str, self.expect))
        # Users' lists hold these keys, so this text must never change.
        text = str((self.cases, where, kinds))
        return f"e{zlib.crc32(text.encode()):08x}"

    @property
    def is_strict(self) -> bool:
        return self.evidence == "observed" and not self.flaky

    @property
    def is_unbounded(self) -> bool:
        """Whether it allows anything of its kinds, or nothing, in whole cells."""
        is_tied = self.cases or self.messages or self.cause or self.where.keys() - _WIDE_AXES
        return self.flaky and not is_tied and self.expect != (Kind.IMPRECISE,)

    @property
    def expectation(self) -> str:
        """What it excuses, in words."""
        words = " or ".join(self.expect)
        if self.ceiling:
            words += f" up to {self.ceiling:g} times the bound"
        if self.max_error:
            words += f" by at most {self.max_error:g}"
        if self.max_fraction:
            words += f" in at most {self.max_fraction:g} of the elements"
        if self.messages:
            words += f" that says {' or '.join(map(repr, self.messages))}"
        if self.cause:
            words += f" that passes in a fresh process ({self.cause})"
        return words

    def names(self, op: str) -> bool:
        return any(fnmatchcase(op, each) for each in self.ops)

    def names_case(self, case_id: str) -> bool:
        """Under a seed it is the same call, with other values."""
        names = {case_id, without_axis(case_id, "seed")}
        return any(fnmatchcase(name, each) for name in names for each in self.cases)

    def admits_dtype(self, dtype: str) -> bool:
        return "dtype" not in self.where or self.where["dtype"].holds(dtype)

    def mismatch(self, case_id: str, facts: Mapping[str, str]) -> str | None:
        """Why the entry is not for this case of one of its ops."""
        if self.cases and not self.names_case(case_id):
            return "its `case` names other cases"
        if reason := where_mismatch(self.where, facts):
            return reason
        if "seed" in facts:
            return None
        if any(_takes_out(each, case_id, facts) for each in self.exceptions):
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
        if kind.is_silent and not self._admits_the_extent(evidence):
            return False
        # What stale state does to a result depends on the values that happen to be there.
        expects_garbage = any(each.family is Family.GARBAGE for each in self.expect)
        is_stale = self.flaky and expects_garbage and kind.is_silent and evidence.alone is False
        return kind in self.expect or is_stale

    def _admits_the_extent(self, evidence: Evidence) -> bool:
        """A failure that does not say how far it goes is within no limit."""
        if self.max_error and not 0 < evidence.largest_error <= self.max_error:
            return False
        if not self.max_fraction:
            return True
        return 0 < evidence.wrong <= self.max_fraction * math.prod(evidence.shape)

    def accounts_for(self, outcome: Outcome) -> bool:
        """Whether it is for this case of one of its ops, and excuses its failure."""
        return self.excuses(outcome) and not self.mismatch(outcome.id, facts_of(outcome))

    def as_flaky(self, failures: Iterable[Outcome]) -> "Entry":
        """Allows a pass too. If nothing else ties it down, it names those of these failures that
        it accounts for."""
        flaky = replace(self, flaky=True)
        if not flaky.is_unbounded:
            return flaky
        ids = tuple(each.id for each in failures if self.accounts_for(each))
        return replace(flaky, where={}, exceptions=(), cases=ids)


def _takes_out(exception: Where | str, case_id: str, facts: Mapping[str, str]) -> bool:
    if isinstance(exception, str):
        return fnmatchcase(case_id, exception)
    return not where_mismatch(exception, facts)


@dataclass(frozen=True)
class Retirement:
    """Switches off, for some of its ops, an entry of a list that the user cannot edit."""

    key: str
    ops: tuple[str, ...]  # as the entry writes them
    when: When = field(default_factory=When)
    reason: str = ""
