"""One cause's finding: drafted from what is known already, and then improved a step at a time."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.errors import InputError
from harness.model.ids import EXIT_CHECK, op_of, parse_id
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.triage import notes
from harness.triage.confirm import Confirmation, run_script, saved
from harness.triage.extras import Extras, Step
from harness.triage.finding import Appearance, Finding
from harness.triage.grouping import SuspectGroup
from harness.triage.machines import Machines
from harness.triage.records import Records
from harness.triage.scripts import Scripts
from harness.triage.search import Found, Search
from harness.triage.suspects import Suspect
from harness.triage.symptom import symptom_of
from harness.triage.trials import Trials


@dataclass(frozen=True)
class _Report:
    """What one search found, with its script. A step replaces it whole, or not at all."""

    found: Found
    script: str = ""  # for torch alone
    call: tuple[str, ...] = ()  # the last one, with all its operands
    obstacle: str = ""  # why there can be none
    confirmation: Confirmation | None = None

    @property
    def is_confirmed(self) -> bool:
        return self.confirmation is not None and self.confirmation.fails


class Investigation:
    """Any step may be interrupted, and is then taken again. `finding` is true at every moment."""

    def __init__(
        self, cause: SuspectGroup, records: Records, machines: Machines, scripts: Scripts
    ) -> None:
        self._cause = cause
        self._records = records
        self._machines = machines
        self._scripts = scripts
        self._lead = cause.lead
        self._trials = self._lead.trials
        self._report = _Report(self._search_without_device().sketch())
        self._is_explained = False
        self._entries = ""
        self._verdicts: dict[str, str] = {}  # by Python
        self._known: list[str] = []
        self._extras = Extras(cause, machines, scripts)
        self._confirmations: dict[str, Confirmation] = {}  # by script
        self._was_cut_short = False
        self._steps: deque[Callable[[], None]] = deque([self.draft, self.propose_entries])
        if self._trials.runner:
            self._steps += [self._shrink_and_explain, self._confirm]
        if not self._lead.is_provisional:
            self._steps += [partial(self._try_under, python) for python in machines.others]
        if self._trials.runner:
            self._steps += [partial(self._add, step) for step in self._extras.steps]
        self.finding = self._as_it_stands()

    @property
    def is_costly(self) -> bool:
        """Whether its trials take new children."""
        lead = self._lead
        return lead.unsteady or self._trials.is_costly(lead.id.op, lead.symptom)

    def advance(self) -> bool:
        """Takes the next step, and says whether none is left."""
        if self._steps:
            self._steps[0]()
            self._steps.popleft()
        self.finding = self._as_it_stands()
        return not self._steps

    # These steps make no trial, and may be asked for ahead of their turn.

    def draft(self) -> None:
        self.explain_from_records()
        self.write_script()

    def explain_from_records(self) -> None:
        if not self._is_explained:
            found = self._search_without_device().carry_out()
            self._report = replace(self._report, found=found)
            self._is_explained = True
            self.finding = self._as_it_stands()

    def write_script(self) -> None:
        if not self._report.script and not self._report.obstacle:
            self._report = self._with_script(self._report.found)
            self.finding = self._as_it_stands()

    def propose_entries(self) -> None:
        if not self._entries:
            failures = self._cause.failures
            self._known = self._records.known.sentences(failures, self._trials.cases)
            self._entries = self._records.list_for(failures)
            self.finding = self._as_it_stands()

    def _as_it_stands(self) -> Finding:
        report = self._report
        finding, calls = report.found
        confirmation = report.confirmation
        return replace(
            self._extras.added_to(finding),
            is_stopgap=not report.script,
            call=list(report.call),
            known=self._known,
            script=report.script or self._scripts.stopgap(calls, finding.outcome),
            confirmed=confirmation.fails if confirmation else None,
            output=confirmation.output if confirmation and confirmation.fails else "",
            notes=[*finding.notes, *self._notes()],
            xfail=self._entries,
            last_good=self._records.last_good(finding.failures),
            appearances=[
                Appearance(python, torch, self._verdicts.get(python, "not run"))
                for python, torch in self._machines.builds.items()
            ],
            finished=not self._steps and not self._lead.is_provisional,
        )

    def _notes(self) -> list[str]:
        report = self._report
        found = [notes.UNGROUPED] if self._lead.is_provisional else []
        if not report.script:
            found.append(f"{notes.STOPGAP} {report.obstacle}".strip())
        if report.confirmation is None:
            found.append(notes.NOT_RUN)
        elif not report.is_confirmed:
            found.append(notes.SCRIPT_PASSES)
        return [*found, *self._extras.notes]

    def _add(self, step: Step) -> None:
        if runner := self._trials.runner:
            step(self._as_it_stands(), runner)

    def _search(self, lead: Suspect) -> Search:
        recorded = self._records.of_op(lead.id.op)
        runner = lead.trials.runner
        platform = runner.platform() if runner else self._records.run.platform
        return Search(self._cause, lead, platform, recorded, self._why_no_device())

    def _search_without_device(self) -> Search:
        return self._search(replace(self._lead, trials=self._trials.so_far()))

    def _why_no_device(self) -> str:
        if self._lead.is_provisional or self._trials.runner:
            return notes.STOPPED
        if self._machines.platform is None:
            return f"There is no {self._records.run.platform.device} device here."
        if self._trials.cases.find(self._lead.id) is None:
            return notes.NO_SUCH_CASE
        return notes.DEVICE_LOST if self._trials.is_lost else notes.PASSES_HERE

    def _with_script(self, found: Found) -> _Report:
        try:
            script = self._scripts.for_torch(found.calls, found.finding.outcome)
            return _Report(found, script, tuple(self._scripts.described(found.calls[-1])))
        except Death as death:
            return _Report(found, obstacle=f"The CPU cannot run the case: {death}")
        except InputError as error:
            obstacle = f"There is none for torch alone: {error}"
            if self._trials.cases.spec(self._lead.id) is None:
                obstacle += " Give the specs of the run with --specs."
            return _Report(found, obstacle=obstacle)

    def _shrink_and_explain(self) -> None:
        """A search that is cut short goes on later, once its first result has been confirmed."""
        found = self._search(self._lead).carry_out()
        goes_on = self._trials.is_out_of_time
        if not self._trials.cut_short or not self._report.is_confirmed:
            self._report = self._with_script(found)
        if goes_on:
            self._steps.insert(1, self._shrink_and_explain)
        if goes_on and not self._was_cut_short:
            self._was_cut_short = True
            self._steps.insert(1, self._confirm)

    def _confirm(self) -> None:
        """The short script if it fails here; else the thorough one, if that does."""
        report, runner = self._report, self._trials.runner
        if runner is None or not report.script:
            return
        confirmation = self._run(report.script, runner)
        self._report = replace(report, confirmation=confirmation)
        if confirmation.fails:
            return
        finding, calls = report.found
        try:
            script = self._scripts.for_torch(calls, finding.outcome, thorough=True)
        except (Death, InputError):
            return
        confirmation = self._run(script, runner)
        if confirmation.fails:
            self._report = replace(report, script=script, confirmation=confirmation)

    def _run(self, script: str, runner: Runner) -> Confirmation:
        if script not in self._confirmations:
            outcome = self._report.found.finding.outcome
            with saved(script) as path:
                confirmation = run_script(path, outcome, runner.options, runner.timeout)
            self._confirmations[script] = confirmation
        return self._confirmations[script]

    def _try_under(self, python: str) -> None:
        runner = self._machines.others[python]
        if runner is self._trials.runner and self._report.is_confirmed:
            self._verdicts[python] = "fails"
        else:
            failure = self._report.found.finding.outcome
            self._verdicts[python] = _verdict(self._outcome_on(runner), failure)

    def _outcome_on(self, runner: Runner) -> Outcome | None:
        finding, calls = self._report.found
        at_exit = finding.outcome.check == EXIT_CHECK
        trials = Trials(self._trials.cases, {}, runner)
        with trials.seeking(self._lead.symptom):
            if len(calls) == 1 and op_of(calls[0]) not in self._trials.stateful and not at_exit:
                return trials.outcome(parse_id(calls[0]))
            outcomes = trials.replay(trials.cases.find_all(calls), at_exit)
        return outcomes[-1] if outcomes else None


def _verdict(seen: Outcome | None, failure: Outcome) -> str:
    if seen is None:
        return "not run"
    if seen.kind is None:
        return "passes" if seen.status is Status.PASS else str(seen.status)
    if symptom_of(seen) == symptom_of(failure):
        return "fails"
    return f"fails in another way ({seen.kind})"
