"""One triage: writes every finding from the run, and then improves them while time lasts."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from harness.isolation.child import Death
from harness.model.case import Case
from harness.model.outcome import Outcome
from harness.model.wire import ChildOptions, ListKernels
from harness.spec.catalog import load_catalog, shipped_kernel_specs
from harness.triage.budget import Budget
from harness.triage.cases import Cases
from harness.triage.finding import Finding
from harness.triage.grouping import causes_of
from harness.triage.investigate import Investigation
from harness.triage.machines import Machines
from harness.triage.publisher import Publisher
from harness.triage.records import Records
from harness.triage.scripts import Scripts
from harness.triage.suspects import Suspect, by_torch, provisional_suspects, suspects_in
from harness.triage.symptom import gravity
from harness.triage.trials import Trials
from harness.triage.turns import Turns

_STAGE = 2 / 3  # of the time that is left, for one stage while the other has work too
_GRACE = 3  # times what the children took to start: a trial may have to wait for a new one
_LEAST_GRACE = 5.0  # seconds
_WHILE_CHILDREN_START = 5.0  # seconds at most, for work that needs none


@dataclass(frozen=True)
class TriageJob:
    records: Records
    failures: list[Outcome]
    specs: Sequence[str]  # none stands for the shipped ones
    child: ChildOptions
    pythons: Sequence[str]
    timeout: float
    budget: Budget


def triage(job: TriageJob, publisher: Publisher, say: Callable[[str], None]) -> None:
    """However it ends, the folder then holds each finding as it stands."""
    with contextlib.closing(Machines(job.child, job.pythons, job.timeout)) as machines:
        session = _Session(job, machines, publisher, say)
        try:
            session.improve()
        finally:
            publisher.publish(session.findings)
    publisher.tell(session.findings)


class _Session:
    def __init__(
        self, job: TriageJob, machines: Machines, publisher: Publisher, say: Callable[[str], None]
    ) -> None:
        """Drafts the findings and writes them, whatever the budget. That waits for no child."""
        self._job = job
        self._machines = machines
        self._publisher = publisher
        self._say = say
        catalog = load_catalog(job.specs)
        if job.budget.left:
            machines.launch()
        self._cases = Cases(catalog, machines.ask)
        self._scripts = Scripts(machines, self._cases, job.specs)
        self._kernels: dict[str, frozenset[str]] = {}  # that each case calls on the CPU

        self._unsorted: dict[str, list[Outcome]] = defaultdict(list)  # by op, the gravest first
        for outcome in sorted(job.failures, key=gravity):
            self._unsorted[outcome.op].append(outcome)
        from_records = Trials(Cases(catalog, None), job.records.run.outcomes)
        self._suspects = {
            op: provisional_suspects(from_records, failures)
            for op, failures in self._unsorted.items()
        }
        self._investigations: dict[tuple[Suspect, ...], Investigation] = {}
        self._investigations = self._grouped()
        publisher.publish(self.findings)
        say(f"wrote a draft of each finding in {publisher.folder}")

    @property
    def findings(self) -> list[Finding]:
        return [each.finding for each in self._investigations.values()]

    def improve(self) -> None:
        budget = self._job.budget
        budget.run(self._study_records, min(budget.left / 3, _WHILE_CHILDREN_START))
        self._show_progress()
        turns = self._start()
        if turns is None:
            return
        turns.one_round(each.write_script for each in self._investigations.values())
        while self._unsorted and budget.left:
            self._sort_and_regroup(turns)
            seconds = budget.left * _STAGE if self._unsorted else budget.left
            # One living child shrinks many findings in the time that another takes to start.
            cheap_first = sorted(self._investigations.values(), key=lambda each: each.is_costly)
            turns.until_done((each.advance for each in cheap_first), seconds)

    def _study_records(self) -> None:
        for investigation in self._investigations.values():
            investigation.explain_from_records()
        for investigation in self._investigations.values():
            investigation.propose_entries()

    def _start(self) -> Turns | None:
        """None if the time ends before the children are ready."""
        job, machines = self._job, self._machines
        run = job.records.run
        began = time.monotonic()
        if not job.budget.run(partial(machines.start, run.platform.torch)):
            return None
        grace = max(_GRACE * (time.monotonic() - began), _LEAST_GRACE)
        differences = run.platform.differences(machines.platform) if machines.platform else {}
        for line in _warnings(machines, differences):
            self._say(line)
        # Of two builds that look alike, either may have made the run.
        alike = [
            each for each in machines.on_the_device if not run.platform.differences(each.platform())
        ]
        trials = [
            Trials(self._cases, run.outcomes, runner, trusted=alike == [runner])
            for runner in machines.on_the_device
        ] or [Trials(self._cases, run.outcomes)]
        return Turns(job.budget, trials, grace, self._show_progress, machines.discard_children)

    def _show_progress(self) -> None:
        findings = self.findings
        is_published = self._publisher.publish_if_due(findings)
        if is_published and not self._unsorted:  # until then, their numbers may change
            self._publisher.tell(findings, only_finished=True)

    def _sort_and_regroup(self, turns: Turns) -> None:
        """The old findings stay until the new ones have their scripts."""
        budget = self._job.budget
        sorted_ops: dict[str, list[Suspect]] = {}
        tasks = [partial(self._sort, turns.trials, op, sorted_ops) for op in self._unsorted]
        turns.until_done(tasks, budget.left * _STAGE)
        if not sorted_ops:
            return
        self._suspects |= sorted_ops
        regrouped: dict[tuple[Suspect, ...], Investigation] = {}
        budget.run(lambda: regrouped.update(self._grouped()))
        turns.one_round(each.draft for each in regrouped.values())
        if budget.left:
            self._investigations = regrouped
            for op in sorted_ops:
                del self._unsorted[op]

    def _sort(self, every: Sequence[Trials], op: str, sorted_ops: dict[str, list[Suspect]]) -> bool:
        suspects = []
        for trials, failures in by_torch(every, self._unsorted[op]).items():
            suspects += suspects_in(trials, failures, partial(self._kernels_called, trials))
        if any(each.is_out_of_time for each in every):
            return False
        sorted_ops[op] = suspects
        return True

    def _kernels_called(self, trials: Trials, case: Case) -> frozenset[str]:
        if trials.is_out_of_time:
            return frozenset()
        if case.id not in self._kernels:
            try:
                request = ListKernels(case, shipped_kernel_specs())
                self._kernels[case.id] = self._machines.ask(request)
            except Death:
                self._kernels[case.id] = frozenset()
        return self._kernels[case.id]

    def _grouped(self) -> dict[tuple[Suspect, ...], Investigation]:
        """A cause whose suspects are the same as before keeps its investigation."""
        suspects = [suspect for of_op in self._suspects.values() for suspect in of_op]
        found = {}
        for cause in causes_of(suspects):
            key = tuple(cause.suspects)
            found[key] = self._investigations.get(key) or Investigation(
                cause, self._job.records, self._machines, self._scripts
            )
        return found


def _warnings(machines: Machines, differences: dict[str, tuple[object, object]]) -> Iterator[str]:
    device = machines.options.device
    if machines.platform is None:
        yield f"no {device} device here: findings rest on the run's outcomes, and are not shrunk"
        return
    for name, (then, now) in differences.items():
        yield f"note: {name} is {now} here, and was {then} in the run"
    for python in machines.pythons:
        if python not in machines.others:
            yield f"note: {python} has no {device} device"
