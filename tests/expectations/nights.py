"""Runs of the sample specs' real plans with made-up outcomes, and the command in this process."""

import functools
import itertools
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from harness.cli import main
from harness.expectations.entry import facts_of
from harness.expectations.lists import load_lists
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.plan.selection import Plan, Selection
from harness.results.writer import RunWriter
from harness.spec.catalog import load_catalog
from tests.conftest import SAMPLE_SPECS

MAC = Platform("mps", "2.13.0", "26.0", "25A354", "Apple M1", system="Darwin arm64")
CATALOG = load_catalog([SAMPLE_SPECS])
_numbers = itertools.count()


def mac(**changes):
    return replace(MAC, **changes)


@functools.cache
def planned(ops, tier="ci", **more):
    more = {key: list(value) if isinstance(value, tuple) else value for key, value in more.items()}
    plan = Plan(Selection(tier, ops.split(), specs=[str(SAMPLE_SPECS)], **more), CATALOG)
    cases = [case for cell in plan.cells for case in plan.cases(cell)]
    return plan, [Outcome("", Status.PASS).stamped(case) for case in cases]


class Night(NamedTuple):
    """`fault(facts)` gives None for a pass, a Kind, or the fields of the outcome.

    The facts have `op` and `id` too.
    """

    folder: Path
    capture: object

    def run(self, fault=lambda facts: None, platform=MAC, ops="ceil", **selection):
        plan, outcomes = planned(ops, **selection)
        writer = RunWriter(self.folder / f"run-{next(_numbers)}.jsonl")
        writer.begin(platform, asdict(plan.selection), plan.digest(), map(str, plan.cells))
        for outcome in outcomes:
            found = fault(facts_of(outcome) | {"op": outcome.op, "id": outcome.id}) or {}
            fields = {"kind": found} if isinstance(found, Kind) else found
            status = Status.FAIL if fields else Status.PASS
            writer.add(replace(outcome, **{"status": status} | fields))
        for cell in plan.cells:
            writer.finish_cell(str(cell))
        writer.end()
        writer.close()
        return writer.path

    def command(self, *words, code=0):
        got = main(list(map(str, words)))
        printed = self.capture.readouterr()
        assert got == code, printed.out + printed.err
        return printed.out + printed.err

    def update(self, *runs):
        return self.command("xfail", "update", *runs, "--write")

    def check(self, *runs, code=0):
        return self.command("xfail", "check", *runs, code=code)

    def write(self, text, name="macos-26"):
        path = self.folder / "xfail" / f"{name}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text if "version" in text else f"version: 1\nentries:\n{text}")
        return path

    def entries(self, name="macos-26"):
        return load_lists([self.folder / "xfail"]).entries.get(name, [])

    def text(self, name="macos-26"):
        return (self.folder / "xfail" / f"{name}.yaml").read_text()


def when_offset(facts):
    return Kind.WRONG_VALUES if facts["input.layout"] in ("offset", "sliced") else None


def always(facts):
    return Kind.WRONG_VALUES
