"""SuspectGroup -> Finding: shrinks, explains, writes the script and runs it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from harness.expectations.lists import FORMAT_VERSION
from harness.expectations.propose import entries_text
from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.ids import EXIT_CHECK, CaseId, op_of, parse_id
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import WriteScript
from harness.results.run import Run
from harness.triage import history
from harness.triage.clauses import listed, quoted, sequence_sentence
from harness.triage.confirm import Confirmation, run_script
from harness.triage.example import example_text
from harness.triage.explain import explain
from harness.triage.finding import Appearance, Finding
from harness.triage.folder import SCRIPT
from harness.triage.grouping import SuspectGroup
from harness.triage.machines import Machines
from harness.triage.reduce import reduced
from harness.triage.shrink import shrunk
from harness.triage.suspects import Suspect, described
from harness.triage.symptom import symptom_of
from harness.triage.trials import HANG_SECONDS, Trials

_CUT_SHORT = "The budget ran out, or the device was lost, so a smaller case may exist."
_FROM_RECORDS = (
    "The case is not shrunk, the script has not been run, "
    "and the explanation rests on the run's outcomes."
)
_NO_SPEC = "It is one of torch's own samples, which has no spec, so it is not shrunk."
_SPEC_CHANGED = (
    "The spec has changed since the run, so the script may not make the call that failed."
)
_SCRIPT_PASSES = "The script does not fail here. `mpsdiff run --case` takes the ids in cases.txt."
_PASSES_ALONE = "Passes in a fresh process: it is flaky, or due to an earlier case."
_LAST_FEW_CALLS = "The sequence is not shrunk: the script makes the op's last few calls."


class Investigation:
    def __init__(
        self, cause: SuspectGroup, run: Run, baseline: Run | None, machines: Machines
    ) -> None:
        self.cause = cause
        self.run = run
        self.baseline = baseline
        self.machines = machines
        self.lead = cause.lead
        self.trials = self.lead.trials
        self.finding = Finding(
            self.lead.failures[0], run.platform, failures=cause.failures, kernel=self.lead.kernel
        )

    def carry_out(self) -> Finding:
        finding = self.finding
        self.trials.cut_short = False
        with self.trials.patience(self.lead.symptom):
            calls = self._sequence() if self.lead.unsteady else self._single()
        if self.trials.cut_short:
            finding.notes.append(_CUT_SHORT)
        if calls:
            self._add_script(calls)
            for python in self.machines.others:
                finding.appearances.append(self._appearance(python, calls))
        entries = entries_text(self.run, finding.failures)
        finding.xfail = f"version: {FORMAT_VERSION}\nentries:\n{entries}"
        if self.baseline and _passed_any(self.baseline, finding.failures):
            finding.last_good = self.baseline.platform
        return finding

    def _single(self) -> list[Case]:
        """Shrinks and explains a case that fails by itself. Gives the script's call, if any."""
        finding, lead, trials = self.finding, self.lead, self.trials
        if not self._check_against_specs():
            return []
        spec = trials.cases.spec(lead.id)
        finding.shrunk = trials.live and spec is not None
        smallest = shrunk(trials, lead.id, lead.symptom) if finding.shrunk else lead.id
        outcome = trials.outcome(smallest) or trials.recorded.get(str(smallest))
        finding.outcome = outcome or finding.outcome
        explain(finding, lead, smallest)
        self._add_cure()
        self._add_variants()
        self._add_other_ways()
        if trials.runner is None:
            finding.notes.append(f"{self._why_no_device()} {_FROM_RECORDS}")
        elif spec is None:
            finding.notes.append(_NO_SPEC)
        case = trials.cases.named(str(smallest))
        if spec:
            finding.example = example_text(spec, smallest, f"{finding.outcome.kind}-{case.digest}")
        return [case]

    def _check_against_specs(self) -> bool:
        """Whether the specs have the lead's case. Notes it if they do not, or it has changed."""
        outcome, notes = self.finding.outcome, self.finding.notes
        try:
            case = self.trials.cases.named(str(self.lead.id))
        except InputError as error:
            notes.append(f"There is no script: {error} Give the specs of the run with --specs.")
            return False
        if case.id == outcome.id and outcome.digest not in ("", case.digest):
            notes.append(_SPEC_CHANGED)
        return True

    def _why_no_device(self) -> str:
        if self.machines.platform is None:
            return f"There is no {self.run.platform.device} device here."
        return "The budget ran out." if self.lead.late else "It does not fail on this machine."

    def _add_cure(self) -> None:
        cure = self.lead.cure
        if cure is None:
            return
        cured = "no longer lazily conjugated or negated" if cure.lazy else "a contiguous copy"
        sentence = f"`{self.lead.kernel}` is right once its `{cure.argument}` is {cured}."
        self.finding.explanation.append(sentence)

    def _add_variants(self) -> None:
        op = self.lead.id.op
        passed = (each for each in self.run.outcomes.values() if each.status is Status.PASS)
        hit = _variants(op, self.finding.failures)
        spared = [each for each in _variants(op, passed) if each not in hit]
        if spared:
            self.finding.explanation.append(
                f"In the run it struck the variant {listed(hit, 'and')}, and not {listed(spared)}."
            )

    def _add_other_ways(self) -> None:
        steady = [each for each in self.cause.suspects if not each.unsteady]
        by_traits = {frozenset(each.traits): each.id for each in reversed(steady)}
        by_traits.pop(frozenset(self.lead.traits), None)
        if by_traits:
            ids = quoted(by_traits.values())[:3]
            self.finding.explanation.append(f"Also fails as {listed(ids, 'and')}.")

    def _sequence(self) -> list[Case]:
        """Shrinks and explains a failure that needs earlier calls. Gives the script's calls."""
        finding, failure = self.finding, self.lead.failures[0]
        found = history.shortest_sequence(self.trials, failure)
        if found is None:
            return self._last_few_calls(failure)
        finding.outcome = found.outcome
        at_exit = failure.check == EXIT_CHECK
        joined = None if at_exit else history.as_one_case(self.trials.cases, found.calls)
        if joined and self.trials.fails(joined, self.lead.symptom):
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
        return calls

    def _explain_sequence(self, trigger: str, sentence: str) -> None:
        self.finding.trigger = [trigger]
        self.finding.explanation = [f"Fails only when {trigger}.", sentence]

    def _change_lead(self, case_id: CaseId) -> None:
        symptom = self.lead.symptom
        plainest = reduced(self.trials, case_id, symptom)
        suspect = Suspect(plainest, symptom, self.lead.failures, self.trials)
        self.lead = described(suspect, lambda _: frozenset())
        self.finding.kernel = self.lead.kernel

    def _last_few_calls(self, failure: Outcome) -> list[Case]:
        if self.trials.runner is None:
            why = self._why_no_device()
        else:
            why = "It did not fail again after the cases that ran before it."
        self.finding.explanation.append(_PASSES_ALONE)
        self.finding.notes.append(f"{why} {_LAST_FEW_CALLS}")
        earlier = [each for each in failure.known.earlier if op_of(each) == failure.op]
        return self.trials.cases.find_all([*earlier[-3:], failure.id])

    def _add_script(self, calls: list[Case]) -> None:
        """The short script if it fails here; else the thorough one, if that does."""
        finding = self.finding
        runner = None if self.lead.late else self.trials.runner
        for thorough in (False, True):
            try:
                script = self._script(calls, thorough)
            except (Death, InputError) as error:
                note = f"There is no script, since the CPU cannot run the case: {error}"
                finding.notes.append(note)
                return
            finding.script = finding.script or script
            if runner is None:
                return
            finding.confirmed, output = _run_text(script, finding.outcome, runner)
            if finding.confirmed:
                finding.script = script
                finding.output = output
                return
        finding.notes.append(_SCRIPT_PASSES)

    def _script(self, calls: list[Case], thorough: bool) -> str:
        machines = self.machines
        request = WriteScript(
            case=calls[-1],
            device=machines.options.device or "cpu",
            outcome=self.finding.outcome,
            before=calls[:-1],
            imports=machines.options.imports,
            seconds=min(machines.timeout, 2 * HANG_SECONDS),
            thorough=thorough,
        )
        return machines.ask(request)

    def _appearance(self, python: str, calls: list[Case]) -> Appearance:
        runner = self.machines.others[python]
        torch = runner.platform().torch
        if runner is self.trials.runner and self.finding.confirmed:
            return Appearance(python, torch, "fails")
        seen = self._outcome_on(runner, calls)
        return Appearance(python, torch, _verdict(seen, self.finding.outcome))

    def _outcome_on(self, runner: Runner, calls: list[Case]) -> Outcome | None:
        at_exit = self.finding.outcome.check == EXIT_CHECK
        trials = Trials(self.trials.cases, {}, runner)
        with trials.patience(self.lead.symptom):
            if len(calls) == 1 and calls[0].op not in self.trials.stateful and not at_exit:
                return trials.outcome(parse_id(calls[0].id))
            outcomes = trials.replay(calls, at_exit)
        return outcomes[-1] if outcomes else None


def _verdict(seen: Outcome | None, failure: Outcome) -> str:
    if seen is None:
        return "not run"
    if seen.kind is None:
        return "passes" if seen.status is Status.PASS else str(seen.status)
    if symptom_of(seen) == symptom_of(failure):
        return "fails"
    return f"fails in another way ({seen.kind})"


def _run_text(script: str, outcome: Outcome, runner: Runner) -> Confirmation:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, SCRIPT)
        path.write_text(script, encoding="utf-8")
        return run_script(path, outcome, runner.options, runner.timeout)


def _passed_any(run: Run, failures: list[Outcome]) -> bool:
    outcomes = (run.outcomes.get(each.id) for each in failures)
    return any(each and each.status is Status.PASS for each in outcomes)


def _variants(op: str, outcomes: Iterable[Outcome]) -> list[str]:
    own = (parse_id(each.id).point.get("variant") for each in outcomes if each.op == op)
    return quoted(each for each in dict.fromkeys(own) if each)
