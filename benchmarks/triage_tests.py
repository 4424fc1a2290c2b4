"""Whether each replay's `test_*.py` fails with the replay planted, and passes without.

usage: python benchmarks/triage_tests.py [NAME_PREFIX...] [--tier T] [--explain]

Replays in different kernels share one child, which runs each op's cases up to a failure. With
--explain that is shrunk and explained as in triage, unless each trial would cost a new process.
Each test then runs twice, in forks of one process: with its own replay alone, and with none.
"""

import argparse
import ast
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from triage_rules import use_standin

from harness.isolation.runner import Runner
from harness.model.case import Case
from harness.model.outcome import Outcome
from harness.model.wire import ChildOptions, WriteScript
from harness.plan.selection import Plan, Selection
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases
from harness.triage.grouping import causes_of
from harness.triage.regression import regression_test
from harness.triage.search import Found, Search
from harness.triage.suspects import suspects_in
from harness.triage.trials import Trials
from tests.replays import CATALOGUE, RECENT

TRIGGERS = json.loads(Path(__file__).with_name("triage_triggers.json").read_text())
HANG_SECONDS = 5
# Cases of any op go through these, so a replay in one shares its child with no other.
_PLUMBING = {"copy_", "fill_", "zero_", "sum"}
# These call many other kernels, whose replays would fail first.
_COMPOUND = {"optim.Adam", "linalg.lstsq"}
_ALONE = _PLUMBING | _COMPOUND
_FORKS = """
import os, runpy, sys, unittest
import torch
torch.backends.mps.is_available = lambda: False  # it would open the device before the forks
import torch.testing._internal.common_utils
from standin import faults
for path in sys.argv[1:]:
    name = os.path.basename(path)[:-3]
    for planted in [name], []:
        if not (child := os.fork()):
            os.dup2(os.open(f"{path}.{len(planted)}.txt", os.O_WRONLY | os.O_CREAT), 2)
            faults.plant([faults.load()[each] for each in planted])
            case = runpy.run_path(path)["TestMPS"]
            tests = unittest.defaultTestLoader.loadTestsFromTestCase(case)
            result = unittest.TextTestRunner().run(tests)
            os._exit(int(not result.wasSuccessful() or result.testsRun != 1))
        print("@", name, len(planted), os.waitpid(child, 0)[1], flush=True)
"""


def batches(prefixes: list[str]) -> list[dict[str, str]]:
    """Each maps replays to their ops."""
    found: list[tuple[set[str], dict[str, str]]] = []
    for function in ast.parse(CATALOGUE.read_text() + RECENT.read_text()).body:
        if not getattr(function, "decorator_list", None):
            continue
        name = function.name.replace("_", "-")
        op, kernels = (each.value for each in function.decorator_list[0].args[1:3])
        if not name.startswith(tuple(prefixes) or ""):
            continue
        used = {op, *kernels.split()}
        free = (each for each in found if not each[0] & used and not (each[0] | used) & _ALONE)
        batch = next(free, None)
        if batch is None:
            found.append(batch := (set(), {}))
        batch[0].update(used)
        batch[1][name] = op
    return [replays for _, replays in found]


def fails_alone(case: Case) -> bool:
    """A stale cache also spoils other calls, but only after the cases before them."""
    with Runner(ChildOptions("mps")) as fresh:
        return fresh.run(case).kind is not None


def first_finding(
    op: str, arguments: argparse.Namespace, cases: Cases, runner: Runner
) -> Found | None:
    plan = Plan(Selection(tier=arguments.tier, ops=[op]), cases.catalog)
    outcomes: dict[str, Outcome] = {}
    for case in (case for cell in plan.cells for case in plan.cases(cell)):
        if "/example:" in case.id or ".layout:far_" in case.id:  # no replay needs their gigabytes
            continue
        outcome = runner.run(case)
        if outcome.kind and not outcome.kind.is_fatal and not fails_alone(case):
            continue
        outcomes[case.id] = outcome
        if outcome.kind:
            is_costly = outcome.kind.is_fatal or case.earlier or not arguments.explain
            trials = Trials(cases, outcomes, None if is_costly else runner)
            (cause,) = causes_of(suspects_in(trials, [outcome], lambda _: frozenset()))
            return Search(
                cause, cause.lead, runner.platform(), [*outcomes.values()], ""
            ).carry_out()
    return None


def write_test(name: str, found: Found, cases: Cases, runner: Runner, folder: Path) -> None:
    finding = found.finding
    request = WriteScript(
        cases.named(found.calls[-1]), "mps", finding.outcome, seconds=HANG_SECONDS
    )
    test = regression_test(runner.ask(request, timeout=300), finding.outcome)
    (folder / f"{name}.py").write_text(test)
    if not finding.shrunk:
        print(f"{name}: {finding.outcome.id}", flush=True)
        return
    text = " ".join([*finding.explanation, finding.kernel])
    patterns = TRIGGERS[name]["says"] if name in TRIGGERS else []
    is_named = all(re.search(pattern, text) for pattern in patterns)
    print(f"{name}{'' if is_named else ' (trigger not named)'}: {text}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("prefixes", nargs="*", metavar="NAME_PREFIX")
    parser.add_argument("--tier", default="ci")
    parser.add_argument("--explain", action="store_true")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the tests there")
    arguments = parser.parse_args()
    cases = Cases(load_catalog(), None)
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        for batch in batches(arguments.prefixes):
            use_standin(list(batch), RECENT)
            with Runner(ChildOptions("mps"), timeout=4 * HANG_SECONDS) as runner:
                for name, op in batch.items():
                    if found := first_finding(op, arguments, cases, runner):
                        write_test(name, found, cases, runner, folder)
                    else:
                        missed.append(name)
        use_standin([], RECENT)
        paths = sorted(folder.glob("*.py"))
        done = subprocess.run(
            [sys.executable, "-c", _FORKS, *paths], stdout=subprocess.PIPE, text=True
        )
    codes = re.findall(r"^@ (\S+) (\d) (\d+)", done.stdout, re.MULTILINE)
    wrong = {name for name, planted, code in codes if (planted == "1") != (code != "0")}
    print(f"no case of the tier fails for {missed}")
    print(f"{len(codes) // 2 - len(wrong)} of {len(paths)} tests tell planted from fixed")
    if wrong:
        print(f"not those of {sorted(wrong)}")
    return int(bool(wrong) or len(codes) < 2 * len(paths))


if __name__ == "__main__":
    sys.exit(main())
