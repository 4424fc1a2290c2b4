"""Finds the smallest calls that show a cause, and explains them, as far as the trials allow."""

from collections.abc import Sequence
from typing import NamedTuple

from harness import checks
from harness.model.ids import EXIT_CHECK, CaseId, op_of
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.triage import history, notes
from harness.triage.example import example_text
from harness.triage.explain import differences, explain, explain_as_seen, sequence_sentence
from harness.triage.finding import Finding
from harness.triage.grouping import SuspectGroup
from harness.triage.reduce import reduced
from harness.triage.rules.calls import call_of
from harness.triage.rules.evidence import Evidence
from harness.triage.rules.inquiry import Inquiry
from harness.triage.shrink import shrunk
from harness.triage.suspects import Suspect, described

_PASSES_ALONE = "Passes in a fresh process: it is flaky, or due to an earlier case."
_LAST_FEW = 3  # earlier calls, for a script where no sequence was found


class Found(NamedTuple):
    finding: Finding  # with no script yet
    calls: list[str]  # the ids of those that the script is to make


class Search:
    def __init__(
        self,
        cause: SuspectGroup,
        lead: Suspect,
        platform: Platform,
        recorded: Sequence[Outcome],
        why_no_device: str,
    ) -> None:
        """`recorded` are the run's outcomes for the lead's op."""
        self.cause = cause
        self.lead = lead
        self.recorded = recorded
        self.why_no_device = why_no_device
        self.trials = lead.trials
        self.finding = Finding(
            lead.failures[0], platform, failures=cause.failures, kernel=lead.kernel
        )

    def sketch(self) -> Found:
        """With no trial and no explanation."""
        finding, lead = self.finding, self.lead
        if lead.unsteady:
            return Found(finding, self._last_few_calls(lead.failures[0]))
        self._take_outcome(self.trials.recorded.get(str(lead.id)))
        finding.notes.append(f"{self.why_no_device} {notes.FROM_RECORDS}")
        return Found(finding, [str(lead.id)])

    def carry_out(self) -> Found:
        with self.trials.seeking(self.lead.symptom):
            calls = self._sequence() if self.lead.unsteady else self._single()
        if self.trials.cut_short:
            self.finding.shrunk = False
            self.finding.notes.append(f"{self._why_cut_short()} {notes.PARTLY_SHRUNK}")
        return Found(self.finding, calls)

    def _why_cut_short(self) -> str:
        return notes.DEVICE_LOST if self.trials.is_lost else notes.STOPPED

    def _single(self) -> list[str]:
        """Shrinks and explains a case that fails by itself."""
        finding, lead, trials = self.finding, self.lead, self.trials
        if trials.runner is None:
            finding.notes.append(f"{self.why_no_device} {notes.FROM_RECORDS}")
        case = trials.cases.find(lead.id)
        if case is None:
            return [str(lead.id)]
        if case.id == finding.outcome.id and finding.outcome.digest not in ("", case.digest):
            finding.notes.append(notes.SPEC_CHANGED)
        spec = trials.cases.spec(lead.id)
        if trials.runner and spec is None:
            finding.notes.append(notes.NO_SPEC)
        finding.shrunk = trials.runner is not None and spec is not None
        smallest = shrunk(trials, lead.id, lead.symptom) if finding.shrunk else lead.id
        smallest = self._explain(smallest)
        self._take_outcome(trials.outcome(smallest) or trials.recorded.get(str(smallest)))
        self._add_cure()
        case = trials.cases.named(str(smallest))
        if spec:
            finding.example = example_text(spec, smallest, f"{finding.outcome.kind}-{case.digest}")
        return [case.id]

    def _explain(self, smallest: CaseId) -> CaseId:
        """The rule may show that a yet smaller case fails, which is then returned."""
        finding, trials = self.finding, self.trials
        anchor = call_of(trials.cases, self._with_its_own_values(smallest))
        if anchor is None:
            return smallest
        if error := smallest.point.get("error"):
            explain_as_seen(finding, f"the arguments are invalid ({error.replace('-', ' ')})")
            return smallest
        if earlier := anchor.case.earlier:
            explain_as_seen(finding, f"an earlier call had {differences(earlier, anchor.case)}")
            return smallest
        own = [each for each in self.cause.suspects if each.id.op == smallest.op]
        evidence = Evidence(anchor, {self.lead.symptom, *(each.symptom for each in own)})
        evidence.add_recorded(trials.cases, [*self.recorded, *self._lead_outcome()])
        if smallest.op in trials.stateful or checks.named(smallest.check).slowness > 1:
            # Hundreds of trials would each take a new process, or seconds.
            trials = trials.so_far()
        inquiry = Inquiry(trials, evidence, is_costly=self.lead.symptom.kind.is_fatal)
        explain(finding, inquiry.carry_out())
        has_shrunk = inquiry.smallest is not anchor
        return inquiry.smallest.id if has_shrunk else smallest

    def _with_its_own_values(self, smallest: CaseId) -> CaseId:
        """Shrinking picks values that read well, and those must not pass for the trigger."""
        own = self.lead.id.point
        picked = [axis for axis in smallest.point if axis.endswith(".values") and axis not in own]
        plain = smallest.changed(dict.fromkeys(picked))
        return plain if not picked or self.trials.fails(plain, self.lead.symptom) else self.lead.id

    def _lead_outcome(self) -> list[Outcome]:
        outcome = self.trials.outcome(self.lead.id, run=False)
        return [outcome] if outcome else []

    def _take_outcome(self, outcome: Outcome | None) -> None:
        if outcome and outcome.kind:
            self.finding.outcome = outcome

    def _add_cure(self) -> None:
        cure = self.lead.cure
        if cure is None:
            return
        cured = "no longer lazily conjugated or negated" if cure.lazy else "a contiguous copy"
        sentence = f"`{self.lead.kernel}` is right once its `{cure.argument}` is {cured}."
        self.finding.explanation.append(sentence)

    def _sequence(self) -> list[str]:
        """Shrinks and explains a failure that needs earlier calls."""
        finding, failure = self.finding, self.lead.failures[0]
        found = history.shortest_sequence(self.trials, failure) if self.trials.runner else None
        if found is None:
            return self._last_few_calls(failure)
        finding.outcome = found.outcome
        at_exit = failure.check == EXIT_CHECK
        joined = None if at_exit else history.as_one_case(self.trials.cases, found.calls)
        if joined:
            self.trials.mark_stateful(joined.op)
            if self.trials.fails(joined, self.lead.symptom):
                self._change_lead(joined)
                return self._single()
        finding.shrunk = True
        calls, finding.outcome = history.with_small_sizes(self.trials, found)
        if at_exit:
            self._explain_sequence("the process exits", sequence_sentence(calls, None))
        elif len(calls) > 1:
            sentence = sequence_sentence(calls[:-1], calls[-1])
            self._explain_sequence("an earlier call has run", sentence)
        else:
            finding.explanation = ["Flaky: it passed in one fresh process, and failed in another."]
        return [case.id for case in calls]

    def _explain_sequence(self, trigger: str, sentence: str) -> None:
        self.finding.trigger = [trigger]
        self.finding.explanation = [f"Seen when {trigger}.", sentence]

    def _change_lead(self, case_id: CaseId) -> None:
        symptom = self.lead.symptom
        plainest = reduced(self.trials, case_id, symptom)
        suspect = Suspect(plainest, symptom, self.lead.failures, self.trials)
        self.lead = described(suspect, lambda _: frozenset())
        self.finding.kernel = self.lead.kernel

    def _last_few_calls(self, failure: Outcome) -> list[str]:
        self.finding.explanation.append(_PASSES_ALONE)
        if self.trials.cut_short:
            self.finding.notes.append(notes.LAST_FEW_CALLS)
        else:
            why = notes.DID_NOT_RECUR if self.trials.runner else self.why_no_device
            self.finding.notes.append(f"{why} {notes.LAST_FEW_CALLS}")
        earlier = [each for each in failure.known.earlier if op_of(each) == failure.op]
        if failure.check == EXIT_CHECK and earlier:
            return earlier[-_LAST_FEW:]
        return [*earlier[-_LAST_FEW:], failure.id]
