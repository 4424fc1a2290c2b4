from dataclasses import replace
from pathlib import Path

from harness.model.evidence import Aspect, Evidence, Role
from harness.model.outcome import Outcome, failure
from harness.model.platform import Platform
from harness.model.status import Status
from harness.plan.selection import Plan, Selection
from harness.results.writer import RunWriter

SPECS = Path(__file__).with_name("specs.yaml")
MAC = Platform(
    "mps", "2.13.0", "26.0", "25A354", "Apple M2", system="Darwin arm64", python="3.12.1"
)


def evidence_of(detail, result):
    if not result:
        return Evidence(message=detail)
    role = Role.GRADIENT if result.startswith("grad of") else Role.RETURNED
    return Evidence(aspect=Aspect.VALUES, result=result, role=role)


def outcome_under(bugs, case):
    """A bug is (a test of the case, kind, detail, the wrong tensor). The first to hold strikes."""
    for strikes, kind, detail, result in bugs:
        if strikes(case):
            return failure(kind, detail, evidence_of(detail, result)).stamped(case)
    return Outcome("", Status.PASS).stamped(case)


def recorded(bugs, specs=SPECS, **selected):
    plan = Plan(Selection(tier="ci", specs=[str(specs)], **selected))
    return plan, [outcome_under(bugs, case) for cell in plan.cells for case in plan.cases(cell)]


def write_run(path, bugs, **platform):
    plan, outcomes = recorded(bugs)
    writer = RunWriter(path)
    writer.begin(
        replace(MAC, **platform), vars(plan.selection), plan.digest(), map(str, plan.cells)
    )
    for outcome in outcomes:
        writer.add(outcome)
    for cell in plan.cells:
        writer.finish_cell(str(cell))
    writer.end()
    writer.close()
    return path
