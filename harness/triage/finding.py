"""A finding: failed cases that share one cause, and what is known of it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.model.evidence import Role
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform

_MOST_IN_A_TITLE = 3  # clauses


class Stated(NamedTuple):
    """One condition of a finding's rule."""

    clause: str
    code: str  # the same in Python, over the call's arguments; empty if they do not tell
    claim: str  # "only", "when" or "seen"


class Reach(NamedTuple):
    """The values of one fact with which the call fails, and with which it passes."""

    subject: str
    fails: list[str]
    passes: list[str]


class Appearance(NamedTuple):
    python: str
    torch: str  # its version, and whatever tells it from another build of that version
    verdict: str  # "fails", "passes", or what else happened


@dataclass
class Finding:
    """Sentences are plain text, with names between backquotes."""

    outcome: Outcome  # of the case that the script makes
    platform: Platform
    script: str = ""
    is_stopgap: bool = False  # the script needs mpsdiff
    call: list[str] = field(default_factory=list)  # the call, then all its operands
    failures: list[Outcome] = field(default_factory=list)
    kernel: str = ""
    kernel_script: str = ""  # for a library's function: its ATen call, which was seen to fail
    known: list[str] = field(default_factory=list)  # the entries and reports that cover it
    workaround: str = ""  # the text of workaround.py
    remedy: str = ""  # what that does, and how its trial ended
    environment: str = ""  # from collect_env
    examples: list[str] = field(default_factory=list)  # the ids of some cases within its rule
    rule: list[Stated] = field(default_factory=list)
    trigger: list[str] = field(default_factory=list)  # its clauses, but for the dtype and the form
    is_tested: bool = False  # whether the rule survived new cases on both its sides
    dtypes: str = ""  # those in which it fails, if it passes in others
    explanation: list[str] = field(default_factory=list)
    reach: list[Reach] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what was not done, and why
    shrunk: bool = False
    confirmed: bool | None = None  # whether the script fails on the device, if it was run
    output: str = ""  # the end of what the script printed
    last_good: Platform | None = None
    appearances: list[Appearance] = field(default_factory=list)
    xfail: str = ""
    example: str = ""
    finished: bool = True  # whether more time would add nothing

    @property
    def title(self) -> str:
        outcome = self.outcome
        deed = outcome.kind.deed if outcome.kind else "fails"
        if outcome.known.role is Role.GRADIENT:
            is_near = outcome.kind is Kind.IMPRECISE
            deed = "computes an imprecise gradient" if is_near else "computes a wrong gradient"
        when = ""
        if self.trigger:
            when = " when " if self.is_tested else ", seen when "
            when += " and ".join(self.trigger[:_MOST_IN_A_TITLE])
            if len(self.trigger) > _MOST_IN_A_TITLE:
                when += ", among other conditions"
        dtypes = f" in {self.dtypes}" if self.dtypes else ""
        return f"[{self.platform.device.upper()}] `{outcome.op}` {deed}{dtypes}{when}"

    @property
    def ops(self) -> list[str]:
        return list(dict.fromkeys(each.op for each in (self.outcome, *self.failures)))

    def folder_name(self, number: int) -> str:
        words = f"{self.outcome.op.removeprefix('nn.functional.')[:60]}-{self.outcome.kind}"
        return f"{number:02}-{re.sub(r'[^a-z0-9_]+', '-', words.lower())}"
