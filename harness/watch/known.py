"""Finds the entries of the lists that speak of a watched call. It needs no torch.

An entry for a watched call names its kernel, `aten.silu`. Most entries are for the cases of a spec,
`nn.functional.silu`, so the call is also put in a spec's terms, as far as it has them.
"""

import re
from collections.abc import Iterable, Iterator

from harness.expectations.entry import Entry, where_mismatch
from harness.expectations.lists import Lists
from harness.expectations.verdict import Verdict
from harness.live.layouts import nearest_name
from harness.model.case import Case, Operand
from harness.model.ids import axis_of
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.spec.arguments import label_of
from harness.triage.known import reported_entries

_MOST_LIKE = 2
_AFFIXES = re.compile(r"^_?(native_)?|(_mps)?(_forward|_backward(_data)?)?(_nd|_ex)?_?$")
_MODULES = {"lstm": "nn.LSTM", "gru": "nn.GRU", "rnn_tanh": "nn.RNN", "rnn_relu": "nn.RNN"}
GRADIENT = re.compile(r"grad(_out(put)?)?")


class Acquaintance:
    def __init__(self, lists: Lists, platform: Platform) -> None:
        self._expectations = lists.for_platform(platform)
        self._reported = reported_entries(lists, platform)

    def excuse(self, case: Case, outcome: Outcome) -> str | None:
        """The words of an entry for this platform that surely covers the failure."""
        judgement = self._expectations.judge(outcome)
        if judgement.verdict is Verdict.EXPECTED:
            return _words(judgement.entries[0]) if judgement.entries else "torch declares it."
        facts = _facts(case, outcome)
        for entry in self._naming(case, self._expectations.entries):
            is_answered = all(axis in facts or axis == "layout" for axis in entry.where)
            if is_answered and entry.excuses(outcome) and not entry.mismatch(outcome.id, facts):
                return _words(entry)
        return None

    def lines(self, case: Case, outcome: Outcome) -> Iterator[str]:
        """For the report."""
        if excuse := self.excuse(case, outcome):
            yield f"known: {excuse}"
            return
        facts = _facts(case, outcome)
        alike = [each for each in self._naming(case, self._reported) if _fits(each, outcome, facts)]
        for entry in alike[:_MOST_LIKE]:
            holds_here = any(each.place == entry.place for each in self._expectations.entries)
            doubt = "perhaps known" if holds_here else "like a report for another platform"
            yield f"{doubt}: {_words(entry)}"

    @staticmethod
    def _naming(case: Case, entries: Iterable[Entry]) -> list[Entry]:
        names = spec_names(case)
        return [entry for entry in entries if any(map(entry.names, names))]


def _words(entry: Entry) -> str:
    return " ".join(f"{entry.reason} ({entry.link or entry.place})".split())


def _fits(entry: Entry, outcome: Outcome, facts: dict[str, str]) -> bool:
    """As far as the call can answer its conditions."""
    asked = {axis: each for axis, each in entry.where.items() if axis in facts or axis == "layout"}
    is_garbage = outcome.kind is not None and outcome.kind.is_silent
    is_of_its_kind = entry.excuses(outcome) or (
        is_garbage and any(kind.is_silent for kind in entry.expect)
    )
    return is_of_its_kind and not entry.cases and not where_mismatch(asked, facts)


def spec_names(case: Case) -> list[str]:
    name = _AFFIXES.sub("", case.op.removeprefix("aten."))
    arguments = dict(case.call.arguments)
    if name == "convolution" and isinstance(weight := arguments.get("weight"), Operand):
        kind = "conv_transpose" if arguments.get("transposed") else "conv"
        name = f"{kind}{len(weight.shape) - 2}d"
    name = re.sub("^(linalg|special|fft)_", r"\1.", name)
    return [name, f"nn.functional.{name}", _MODULES.get(name, name)]


def _facts(case: Case, outcome: Outcome) -> dict[str, str]:
    """Those that the call has. It has no name for a size, and no label for its values."""
    gradients = [each for each in case.operands if GRADIENT.fullmatch(each.name)]
    operands = [each for each in case.operands if each not in gradients]
    facts = {
        axis_of(name): label_of(value)
        for name, value in case.call.arguments
        if value is None or isinstance(value, bool | int | float | str)
    }
    for operand in operands:
        name = "input" if operand.name == "self" else operand.name
        facts[f"{name}.layout"] = nearest_name(operand)
    probed_with = "random" if case.gradient else "none"
    return facts | {
        "check": check_like(case),
        "dtype": case.dtype,
        "rank": str(len(operands[0].shape) if operands else 0),
        "size": str(outcome.size),
        "empty": label_of(any(not each.numel for each in operands)),
        "gradient": gradient_label(gradients[0]) if gradients else probed_with,
    }


def check_like(case: Case) -> str:
    if case.gradient or "_backward" in case.op:
        return "backward"
    if any(each.name == "out" for each in case.operands):
        return "out"
    return "inplace" if case.op.endswith("_") else "forward"


def gradient_label(incoming: Operand) -> str:
    if not any(incoming.layout.strides):
        return "sum"
    layout = nearest_name(incoming)
    return "random" if layout == "contiguous" else layout
