"""One triage: from a run's new failures to a folder of findings."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness.isolation.child import Death
from harness.model.case import Case
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import ChildOptions, ListKernels
from harness.results.diff import Diff
from harness.results.run import Run
from harness.spec.catalog import Catalog, shipped_kernel_specs
from harness.triage.cases import Cases
from harness.triage.finding import Finding
from harness.triage.folder import OutputFolder, files_of
from harness.triage.grouping import causes_of
from harness.triage.investigate import Investigation
from harness.triage.machines import Machines
from harness.triage.suspects import suspects_in
from harness.triage.symptom import gravity
from harness.triage.trials import Trials


@dataclass(frozen=True)
class TriageJob:
    run: Run
    baseline: Run | None
    catalog: Catalog
    child: ChildOptions
    pythons: Sequence[str]
    timeout: float
    budget: float  # seconds for all the experiments


def new_failures(run: Run, diff: Diff | None) -> list[Outcome]:
    """Those that the baseline does not have in the same form; with no baseline, all."""
    changes = (*diff.broke, *diff.changed, *diff.added, *diff.edited) if diff else ()
    new = {
        each.id
        for each in changes
        if not (each.old and each.new and each.old.kind is each.new.kind)
    }
    return [
        each
        for each in run.outcomes.values()
        if each.status is Status.FAIL and (not diff or each.id in new)
    ]


def triage(
    job: TriageJob, failures: list[Outcome], output: OutputFolder, say: Callable[[str], None]
) -> dict[str, Finding]:
    """The findings, by the names of their folders. Each is written as soon as it is known."""
    run, findings = job.run, {}
    with contextlib.ExitStack() as cleanup:
        machines = Machines(job.child, job.timeout, cleanup)
        machines.start(job.pythons, run.platform.torch)
        differences = run.platform.differences(machines.platform) if machines.platform else {}
        for line in _warnings(job, machines, differences):
            say(line)
        trials = Trials(
            Cases(job.catalog, machines.ask), run.outcomes, machines.main, trusted=not differences
        )
        end = time.monotonic() + job.budget
        trials.deadline = end - job.budget / 3

        def called(case: Case) -> frozenset[str]:
            try:
                return machines.ask(ListKernels(case, shipped_kernel_specs()))
            except Death:
                return frozenset()

        by_op: dict[str, list[Outcome]] = defaultdict(list)
        for outcome in sorted(failures, key=gravity):
            by_op[outcome.op].append(outcome)
        causes = causes_of(
            [suspect for each in by_op.values() for suspect in suspects_in(trials, each, called)]
        )
        say(f"{len(causes):,} finding{'s' * (len(causes) != 1)}")
        output.clear()
        for number, cause in enumerate(causes, 1):
            # The gravest come first, and may take twice their share of the time that is left.
            trials.deadline = time.monotonic() + (end - time.monotonic()) * min(
                2 / (len(causes) - number + 1), 1
            )
            finding = Investigation(cause, run, job.baseline, machines).carry_out()
            findings[name := finding.folder_name(number)] = finding
            for file, text in files_of(finding).items():
                output.write(f"{name}/{file}", text)
            say(_progress(name, finding))
    return findings


def _warnings(
    job: TriageJob, machines: Machines, differences: dict[str, tuple[object, object]]
) -> list[str]:
    device = job.child.device
    if machines.platform is None:
        return [f"no {device} device here: findings rest on the run's outcomes, and are not shrunk"]
    lines = [
        f"note: {name} is {now} here, and was {then} in the run"
        for name, (then, now) in differences.items()
    ]
    return lines + [
        f"note: {each} has no {device} device"
        for each in job.pythons
        if each not in machines.others
    ]


def _progress(name: str, finding: Finding) -> str:
    lines = [f"{name}: {finding.title} ({len(finding.failures):,} failed)", *finding.explanation]
    lines += [f"First kernel that goes wrong: {finding.kernel}."] * bool(finding.kernel)
    lines += [f"torch {each.torch} ({each.python}): {each.verdict}" for each in finding.appearances]
    return "\n  ".join([*lines, *finding.notes])
