"""Keeps the first faulty call of each op, with scripts for it. Only here do a user's values reach the disk."""

import sys
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.live.invocation import Invocation
from harness.model import messages
from harness.model.case import Case, Operand, Values
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import WriteScript
from harness.script import script_for
from harness.tensors.fetch import fetch
from harness.triage.folder import SCRIPT
from harness.watch.journal import Alarm, Journal, Site

MOST_EARLIER = 3


class Alarms:
    def __init__(self, journal: Journal, device: str) -> None:
        self.faults = 0  # faulty calls, repeats included
        self.raised: dict[str, Alarm] = {}
        self._journal, self._device = journal, device

    def is_news(self, case: Case, outcome: Outcome) -> bool:
        """Counts the outcome."""
        failed = outcome.status is Status.FAIL
        self.faults += failed
        self._journal.counts[
            case.op, "" if failed or outcome.status is Status.PASS else outcome.detail
        ] += 1
        return failed and case.op not in self.raised

    def add(
        self,
        site: Site,
        case: Case,
        outcome: Outcome,
        earlier: list[Case],
        values: Invocation | None,
    ) -> None:
        """`values` is the call on the CPU, as it was before it ran. Without it, the case's made-up values fail too."""
        alarm = Alarm(
            site,
            case,
            outcome.stamped(_with_recipe(case, "your") if values else case),
            has_values=bool(values),
        )
        self.raised[case.op] = alarm
        print(f"mpsdiff: {alarm.headline}", file=sys.stderr)
        alike = [
            each
            for each in earlier
            if each.signature[2:] == case.signature[2:] and each.op == case.op
        ]
        before = [each for each in alike if each.call != case.call][-MOST_EARLIER:]
        try:
            case = _with_values(case, values) if values else case
            short = WriteScript(case, self._device, outcome)
            longer = replace(short, before=before) if before else replace(short, thorough=True)
            for request in (short, longer):
                folder = self._journal.folder / f"{len(self.raised)}-{len(alarm.drafts)}"
                alarm.drafts.append(_draft(request, folder))
        except Exception as error:  # the alarm itself must not be lost
            alarm.note = f"No script could be written: {messages.summary(error)}"
        self._journal.write("alarms", alarm)


def _draft(request: WriteScript, folder: Path) -> Path:
    folder.mkdir()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        text = script_for(replace(request, folder=folder))
    (folder / SCRIPT).write_text(text, encoding="utf-8")
    return folder


def _with_operands(case: Case, values: dict[str, Values]) -> Case:
    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return replace(value, values=values[value.name]) if isinstance(value, Operand) else value

    arguments = tuple((name, changed(value)) for name, value in case.call.arguments)
    return replace(case, call=replace(case.call, arguments=arguments))


def _with_recipe(case: Case, recipe: str) -> Case:
    return _with_operands(case, {operand.name: Values(recipe) for operand in case.operands})


def _with_values(case: Case, call: Invocation) -> Case:
    """The data stays a tensor: as a tuple, a large operand would take gigabytes."""
    tensors, values = call.tensors(), {}
    for operand in case.operands:
        tensor = tensors[operand.name]
        if operand.layout.overlaps(operand.shape):
            tensor = tensor.as_strided((operand.layout.span(operand.shape),), (1,))
        data: Any = fetch(tensor).flatten()
        values[operand.name] = Values("data", data=data)
    return _with_operands(case, values)
