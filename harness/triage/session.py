"""One triage: from a run's new failures to a folder of findings."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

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
from harness.triage.suspects import Suspect, suspects_in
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
    failures = [each for each in run.outcomes.values() if each.status is Status.FAIL]
    if not diff:
        return failures
    new = set()
    for change in (*diff.broke, *diff.changed, *diff.added, *diff.edited):
        same_kind = change.old and change.new and change.old.kind is change.new.kind
        if not same_kind:
            new.add(change.id)
    return [each for each in failures if each.id in new]


def triage(
    job: TriageJob, failures: list[Outcome], output: OutputFolder, say: Callable[[str], None]
) -> dict[str, Finding]:
    """The findings, by the names of their folders. Each is written as soon as it is known."""
    findings = {}
    with contextlib.ExitStack() as cleanup:
        machines = Machines(job.child, job.timeout, cleanup)
        trials = _start(job, machines, say)
        end = time.monotonic() + job.budget
        trials.deadline = end - job.budget / 3
        causes = causes_of(_suspects(trials, failures, machines))
        say("1 finding" if len(causes) == 1 else f"{len(causes):,} findings")
        output.clear()
        for done, cause in enumerate(causes):
            trials.deadline = _deadline(end, causes_left=len(causes) - done)
            finding = Investigation(cause, job.run, job.baseline, machines).carry_out()
            name = finding.folder_name(done + 1)
            findings[name] = finding
            for file, text in files_of(finding).items():
                output.write(f"{name}/{file}", text)
            say(_progress(name, finding))
    return findings


def _start(job: TriageJob, machines: Machines, say: Callable[[str], None]) -> Trials:
    platform = job.run.platform
    machines.start(job.pythons, platform.torch)
    differences = platform.differences(machines.platform) if machines.platform else {}
    for line in _warnings(job, machines, differences):
        say(line)
    cases = Cases(job.catalog, machines.ask)
    return Trials(cases, job.run.outcomes, machines.main, trusted=not differences)


def _suspects(trials: Trials, failures: list[Outcome], machines: Machines) -> list[Suspect]:
    by_op: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in sorted(failures, key=gravity):
        by_op[outcome.op].append(outcome)
    suspects = []
    for outcomes in by_op.values():
        suspects += suspects_in(trials, outcomes, partial(_kernels_called, machines))
    return suspects


def _kernels_called(machines: Machines, case: Case) -> frozenset[str]:
    try:
        return machines.ask(ListKernels(case, shipped_kernel_specs()))
    except Death:
        return frozenset()


def _deadline(end: float, causes_left: int) -> float:
    """The gravest causes come first, and may take twice their share of the time that is left."""
    now = time.monotonic()
    return now + (end - now) * min(2 / causes_left, 1)


def _warnings(
    job: TriageJob, machines: Machines, differences: dict[str, tuple[object, object]]
) -> Iterator[str]:
    device = job.child.device
    if machines.platform is None:
        yield f"no {device} device here: findings rest on the run's outcomes, and are not shrunk"
        return
    for name, (then, now) in differences.items():
        yield f"note: {name} is {now} here, and was {then} in the run"
    for python in job.pythons:
        if python not in machines.others:
            yield f"note: {python} has no {device} device"


def _progress(name: str, finding: Finding) -> str:
    lines = [f"{name}: {finding.title} ({len(finding.failures):,} failed)", *finding.explanation]
    if finding.kernel:
        lines.append(f"First kernel that goes wrong: {finding.kernel}.")
    lines += [f"torch {each.torch} ({each.python}): {each.verdict}" for each in finding.appearances]
    return "\n  ".join([*lines, *finding.notes])
