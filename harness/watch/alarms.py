"""Keeps each op's first faulty call, with scripts. Only here do a user's values reach the disk."""

import contextlib
import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from harness.live.invocation import Invocation
from harness.live.values import with_operands, with_values
from harness.model import messages
from harness.model.case import Case, Values
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import WriteScript
from harness.results.faulty_call import MOST_VALUES, Site
from harness.script import script_for
from harness.triage.folder import SCRIPT
from harness.watch.journal import Alarm, Journal
from harness.watch.known import Acquaintance

MOST_EARLIER = 3


class Meeting(NamedTuple):
    """A faulty call, the first of its op or not."""

    headline: str
    excuse: str | None  # the words of the entry that covers it


class Alarms:
    def __init__(self, journal: Journal, device: str) -> None:
        self.faults = 0  # faulty calls, repeats included
        self.faulty_ops: set[str] = set()
        self.raised: dict[str, Alarm] = {}
        self.lists: Acquaintance | None = None  # with these, a listed failure raises no alarm
        self._meetings: dict[tuple[str, str | None], Meeting] = {}
        self._recorded: set[tuple[str, Kind | None]] = set()
        self._journal = journal
        self._device = device

    def is_news(self, site: Site, case: Case, outcome: Outcome) -> bool:
        """Counts the outcome."""
        why_unjudged = "" if outcome.status.is_judged else outcome.detail
        self._journal.counts[case.op, why_unjudged] += 1
        if outcome.status.is_judged and (case.id, outcome.kind) not in self._recorded:
            self._recorded.add((case.id, outcome.kind))
            self._journal.write("outcomes", _stamped_copy(outcome, case))
        if outcome.status is not Status.FAIL:
            return False
        self.faults += 1
        self.faulty_ops.add(case.op)
        excuse = self.lists.excuse(case, _stamped_copy(outcome, case)) if self.lists else None
        meeting = Meeting(Alarm(site, case, outcome).headline, excuse)
        if self._meetings.setdefault((case.op, excuse), meeting) is meeting and excuse:
            self._journal.write("listed", {(case.op, excuse): 1})
        return excuse is None and case.op not in self.raised

    def take_meetings(self) -> list[Meeting]:
        """Since they were last taken: one for each op and excuse."""
        meetings, self._meetings = self._meetings, {}
        return list(meetings.values())

    def add(
        self,
        site: Site,
        case: Case,
        outcome: Outcome,
        earlier: list[Case],
        values: Invocation | None,
        is_made_up: bool,
    ) -> None:
        """`values` is the call on the CPU, as it was before it ran; None if the case's own fail."""
        outcome.stamped(_with_recipe(case, "made-up" if is_made_up else "your") if values else case)
        alarm = Alarm(site, case, outcome, has_values=not is_made_up)
        self.raised[case.op] = alarm
        with contextlib.suppress(OSError):  # a closed pipe must not cost the alarm
            print(f"mpsdiff: {alarm.headline}", file=sys.stderr)
        before = [each for each in earlier if _is_alike(each, case)][-MOST_EARLIER:]
        try:
            exact = with_values(case, values) if values else case
            alarm.with_values = None if is_made_up else _as_plain_data(exact)
            self._add_drafts(alarm, exact, before)
        except Exception as error:  # the alarm itself must not be lost
            alarm.note = f"No script could be written: {messages.summary(error)}"
        self._journal.write("alarms", alarm)

    def _add_drafts(self, alarm: Alarm, case: Case, before: list[Case]) -> None:
        short = WriteScript(case, self._device, alarm.outcome)
        longer = replace(short, before=before) if before else replace(short, thorough=True)
        for number, request in enumerate((short, longer)):
            folder = self._journal.folder / f"{len(self.raised)}-{number}"
            alarm.drafts.append(_draft(request, folder))


def _stamped_copy(outcome: Outcome, case: Case) -> Outcome:
    """Without the program's values, which only an alarm keeps."""
    evidence = outcome.evidence and replace(outcome.evidence, worst=[])
    return replace(outcome, evidence=evidence).stamped(_with_recipe(case, "your"))


def _is_alike(earlier: Case, case: Case) -> bool:
    """Whether it is another call that a loosely keyed cache could take for this one."""
    same_signature = earlier.op == case.op and earlier.signature.operands == case.signature.operands
    return same_signature and earlier.call != case.call


def _draft(request: WriteScript, folder: Path) -> Path:
    folder.mkdir()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        text = script_for(replace(request, folder=folder))
    (folder / SCRIPT).write_text(text, encoding="utf-8")
    return folder


def _with_recipe(case: Case, recipe: str) -> Case:
    return with_operands(case, {operand.name: Values(recipe) for operand in case.operands})


def _as_plain_data(case: Case) -> Case | None:
    """With numbers in place of the tensors of `with_values`; None if they are too many."""
    tensors: dict[str, Any] = {each.name: each.values.data for each in case.operands}
    if sum(map(len, tensors.values())) > MOST_VALUES:
        return None
    listed = {name: Values("data", data=tuple(each.tolist())) for name, each in tensors.items()}
    return with_operands(case, listed)
