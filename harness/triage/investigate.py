"""SuspectGroup -> Finding: shrinks, explains, writes the script and runs it."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from harness.expectations.lists import FORMAT_VERSION
from harness.expectations.propose import entries_text
from harness.isolation.child import Death
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.ids import EXIT_CHECK, op_of, parse_id
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import WriteScript
from harness.results.run import Run
from harness.triage import history
from harness.triage.clauses import listed, sequence_sentence
from harness.triage.confirm import run_script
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

_FROM_RECORDS = "The case is not shrunk, the script has not been run, and the explanation rests on the run's outcomes."


class Investigation:
    def __init__(
        self, cause: SuspectGroup, run: Run, baseline: Run | None, machines: Machines
    ) -> None:
        self.cause, self.run, self.baseline, self.machines = cause, run, baseline, machines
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
            finding.notes.append(
                "The budget ran out, or the device was lost, so a smaller case may exist."
            )
        if calls:
            self._script(calls)
            finding.appearances = [
                self._appearance(python, calls) for python in self.machines.others
            ]
        finding.xfail = (
            f"version: {FORMAT_VERSION}\nentries:\n{entries_text(self.run, finding.failures)}"
        )
        before = (
            [self.baseline.outcomes.get(each.id) for each in finding.failures]
            if self.baseline
            else []
        )
        if self.baseline and any(each and each.status is Status.PASS for each in before):
            finding.last_good = self.baseline.platform
        return finding

    def _single(self) -> list[Case]:
        finding, lead, trials = self.finding, self.lead, self.trials
        try:
            case = trials.cases.named(str(lead.id))
        except InputError as error:
            finding.notes.append(
                f"There is no script: {error} Give the specs of the run with --specs."
            )
            return []
        if case.id == finding.outcome.id and finding.outcome.digest not in ("", case.digest):
            finding.notes.append(
                "The spec has changed since the run, so the script may not make the call that failed."
            )
        spec = trials.cases.spec(lead.id)
        finding.shrunk = trials.live and spec is not None
        smallest = shrunk(trials, lead.id, lead.symptom) if finding.shrunk else lead.id
        finding.outcome = (
            trials.outcome(smallest) or trials.recorded.get(str(smallest)) or finding.outcome
        )
        explain(finding, lead, smallest)
        self._add_kernel_and_other_ways()
        if trials.runner is None:
            finding.notes.append(f"{self._why_no_device()} {_FROM_RECORDS}")
        elif spec is None:
            finding.notes.append(
                "It is one of torch's own samples, which has no spec, so it is not shrunk."
            )
        if spec:
            finding.example = example_text(
                spec, smallest, f"{finding.outcome.kind}-{trials.cases.named(str(smallest)).digest}"
            )
        return [trials.cases.named(str(smallest))]

    def _why_no_device(self) -> str:
        if self.machines.platform is None:
            return f"There is no {self.run.platform.device} device here."
        return "The budget ran out." if self.lead.late else "It does not fail on this machine."

    def _add_kernel_and_other_ways(self) -> None:
        lead, sentences = self.lead, self.finding.explanation
        if lead.cure:
            name, lazy = lead.cure
            cured = "no longer lazily conjugated or negated" if lazy else "a contiguous copy"
            sentences.append(f"`{lead.kernel}` is right once its `{name}` is {cured}.")
        passed = (each for each in self.run.outcomes.values() if each.status is Status.PASS)
        hit = _variants(lead.id.op, self.finding.failures)
        if spared := [each for each in _variants(lead.id.op, passed) if each not in hit]:
            sentences.append(
                f"In the run it struck the variant {listed(hit, 'and')}, and not {listed(spared)}."
            )
        others = {
            frozenset(each.traits): each.id
            for each in self.cause.suspects[::-1]
            if not each.unsteady
        }
        others.pop(frozenset(lead.traits), None)
        if others:
            sentences.append(
                f"Also fails as {listed([f'`{each}`' for each in list(others.values())[:3]], 'and')}."
            )

    def _sequence(self) -> list[Case]:
        finding, failure = self.finding, self.lead.failures[0]
        found = history.shortest_sequence(self.trials, failure)
        if found is None:
            tried = self.trials.runner is not None
            finding.explanation.append(
                "Passes in a fresh process: it is flaky, or due to an earlier case."
            )
            why = (
                "It did not fail again after the cases that ran before it."
                if tried
                else self._why_no_device()
            )
            finding.notes.append(
                f"{why} The sequence is not shrunk: the script makes the op's last few calls."
            )
            ids = [
                each
                for each in (failure.evidence.earlier if failure.evidence else ())
                if op_of(each) == failure.op
            ]
            return [
                case for each in (*ids[-3:], failure.id) if (case := self.trials.cases.find(each))
            ]
        calls, finding.outcome = found
        joined = (
            history.as_one_case(self.trials.cases, calls) if failure.check != EXIT_CHECK else None
        )
        if joined and self.trials.fails(joined, self.lead.symptom):
            case_id = reduced(self.trials, joined, self.lead.symptom)
            self.lead = described(
                Suspect(case_id, self.lead.symptom, self.lead.failures, self.trials),
                lambda _: frozenset(),
            )
            finding.kernel = self.lead.kernel
            return self._single()
        at_exit, finding.shrunk = failure.check == EXIT_CHECK, True
        calls, finding.outcome = history.with_small_sizes(self.trials, calls, finding.outcome)
        if len(calls) == 1 and not at_exit:
            finding.explanation = ["Flaky: it passed in one fresh process, and failed in another."]
            return calls
        finding.trigger = ["the process exits" if at_exit else "an earlier call has run"]
        sequence = (
            sequence_sentence(calls, None) if at_exit else sequence_sentence(calls[:-1], calls[-1])
        )
        finding.explanation = [f"Fails only when {finding.trigger[0]}.", sequence]
        return calls

    def _script(self, calls: list[Case]) -> None:
        """The short script if it fails here; else the thorough one, if that does."""
        finding, machines = self.finding, self.machines
        runner = self.trials.runner if not self.lead.late else None
        for thorough in (False, True):
            request = WriteScript(
                case=calls[-1],
                device=machines.options.device or "cpu",
                outcome=finding.outcome,
                before=calls[:-1],
                imports=machines.options.imports,
                seconds=min(machines.timeout, 2 * HANG_SECONDS),
                thorough=thorough,
            )
            try:
                script = machines.ask(request)
            except (Death, InputError) as error:
                finding.notes.append(
                    f"There is no script, since the CPU cannot run the case: {error}"
                )
                return
            finding.script = finding.script or script
            if runner is None:
                return
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, SCRIPT).write_text(script, encoding="utf-8")
                finding.confirmed, output = run_script(
                    Path(folder, SCRIPT), finding.outcome, runner.options, runner.timeout
                )
            if finding.confirmed:
                finding.script, finding.output = script, output
                return
        finding.notes.append(
            "The script does not fail here. `mpsdiff run --case` takes the ids in cases.txt."
        )

    def _appearance(self, python: str, calls: list[Case]) -> Appearance:
        runner, outcome = self.machines.others[python], self.finding.outcome
        torch = runner.platform().torch
        if runner is self.trials.runner and self.finding.confirmed:
            return Appearance(python, torch, "fails")
        trials = Trials(self.trials.cases, {}, runner)
        with trials.patience(self.lead.symptom):
            alone = (
                len(calls) == 1
                and calls[0].op not in self.trials.stateful
                and outcome.check != EXIT_CHECK
            )
            seen = (
                trials.outcome(parse_id(calls[0].id))
                if alone
                else [None, *trials.replay(calls, outcome.check == EXIT_CHECK)][-1]
            )
        if seen is None:
            return Appearance(python, torch, "not run")
        if seen.kind:
            return Appearance(
                python,
                torch,
                "fails"
                if symptom_of(seen) == symptom_of(outcome)
                else f"fails in another way ({seen.kind})",
            )
        return Appearance(
            python, torch, "passes" if seen.status is Status.PASS else str(seen.status)
        )


def _variants(op: str, outcomes: Iterable[Outcome]) -> list[str]:
    own = (parse_id(each.id).point.get("variant") for each in outcomes if each.op == op)
    return [f"`{each}`" for each in dict.fromkeys(own) if each]
