"""A run's unexpected results, gathered into causes: one example for each op and kind."""

import textwrap
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from harness.expectations.verdict import Judgement
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.text import printable
from harness.plugin import wording

MOST_IN_FULL = 20  # causes; the others get a line each
MOST_LINES = 100
MOST_NAMED = 12  # ops, in the line for refusals


@dataclass
class _Cause:
    example: Outcome  # the plainest case so far
    judgement: Judgement
    command: Callable[[], str]
    dtypes: Counter[str] = field(default_factory=Counter)

    @property
    def is_a_refusal(self) -> bool:
        """Of one op. A dtype that the device lacks altogether is graver."""
        kind = self.example.kind
        return kind is not None and kind.is_lack and not self.example.known.need

    @property
    def urgency(self) -> tuple[bool, int, str]:
        """The device's own faults come first, and defects of a spec last."""
        example = self.example
        gravity = example.kind.gravity if example.kind else len(Kind)
        return not example.known.need, gravity, example.op

    def in_full(self) -> str:
        text = wording.failure_text(self.example, self.judgement, self.command())
        if self.dtypes.total() == 1:
            return text
        return f"{text}\n  {self._extent()}"

    def in_a_line(self) -> str:
        return printable(f"  {self._extent()}; such as {self.example.id}")

    def _extent(self) -> str:
        example, dtypes = self.example, ", ".join(self.dtypes)
        return f"{example.op}: {self.dtypes.total():,} {example.kind or example.status} in {dtypes}"


class News:
    def __init__(self) -> None:
        self.cases = 0
        self._causes: dict[Hashable, _Cause] = {}

    def add(self, outcome: Outcome, judgement: Judgement, command: Callable[[], str]) -> None:
        key = outcome.op, outcome.kind or outcome.status, outcome.known.need
        cause = self._causes.setdefault(key, _Cause(outcome, judgement, command))
        if _complexity(outcome) < _complexity(cause.example):
            cause.example, cause.judgement, cause.command = outcome, judgement, command
        cause.dtypes[outcome.dtype] += 1
        self.cases += 1

    def lines(self) -> Iterator[str]:
        causes = sorted(self._causes.values(), key=lambda cause: cause.urgency)
        faults = [cause for cause in causes if not cause.is_a_refusal]
        for cause in faults[:MOST_IN_FULL]:
            yield f"\n{cause.in_full()}"
        if rest := faults[MOST_IN_FULL:]:
            yield f"\nand {len(rest):,} more:"
            yield from (cause.in_a_line() for cause in rest[:MOST_LINES])
        if len(rest) > MOST_LINES:
            yield "  ... `mpsdiff xfail check RUN` lists them all"
        if refusals := [cause for cause in causes if cause.is_a_refusal]:
            yield f"\n{_refusals_line(refusals)}"
        if causes:
            yield ""


def _complexity(outcome: Outcome) -> tuple[bool, int]:
    """A case that was confirmed in a fresh process makes the best example."""
    return not outcome.known.alone, outcome.id.count("/")


def _refusals_line(causes: list[_Cause]) -> str:
    ops = list(dict.fromkeys(cause.example.op for cause in causes))
    names = ", ".join(ops[:MOST_NAMED])
    if len(ops) > MOST_NAMED:
        names += f" and {len(ops) - MOST_NAMED:,} more ops"
    cases = sum(cause.dtypes.total() for cause in causes)
    example = causes[0].example
    said = textwrap.shorten(example.known.message, 120, placeholder=" ...")
    return printable(
        f"NEW REFUSALS {cases:,} cases of {names} are unsupported or ran on the CPU; "
        f"such as {example.id} ({said})"
    )
