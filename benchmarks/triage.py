"""How well triage does on the stand-in's replays: each alone, and ten at once.

usage: python benchmarks/triage.py alone [NAME_PREFIX...]    scripts and explanations
       python benchmarks/triage.py draws [SEED...]           grouping; the seeds default to 1 to 5
       python benchmarks/triage.py budgets [SECONDS...]      time taken; by default 1, 10 and 60

`--keep DIR` keeps the runs and the findings, and uses the runs again next time.
"""

import argparse
import ast
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.model.ids import EXIT_CHECK, check_of, op_of

ROOT = Path(__file__).resolve().parent.parent
STANDIN = ROOT / "tests" / "standin"
# Replay -> patterns that its explanation must match.
TRIGGERS = Path(__file__).with_name("triage_triggers.json")
# The first draw is also timed with this mishap, which strikes seven of its ten ops.
MISHAPS = ROOT / "tests" / "triage" / "mishaps.py"
CRASHES = "every-50th-call-aborts"
MOST_LINES = 25
MOST_ELEMENTS = 64
MOST_FINDINGS = 12

# Runs a script on the CPU alone, and prints the most elements that any tensor's storage had.
_MEASURE = """
import runpy, sys, torch
from torch.overrides import TorchFunctionMode
class Largest(TorchFunctionMode):
    elements = 0
    def __torch_function__(self, function, types, args=(), kwargs=None):
        made = function(*args, **(kwargs or {}))
        from_a_function = sys._getframe(1).f_code.co_name != "<module>"
        if isinstance(made, torch.Tensor) and from_a_function and inside():
            held = made.untyped_storage().nbytes() // made.element_size()
            Largest.elements = max(Largest.elements, held, made.numel())
        return made
def inside():
    frame = sys._getframe()
    while frame and (frame.f_code.co_filename != sys.argv[1] or frame.f_code.co_name == "<module>"):
        frame = frame.f_back
    return frame is not None
with Largest():
    runpy.run_path(sys.argv[1], run_name="__main__")
print(Largest.elements)
"""


def replays() -> dict[str, str]:
    """Name -> op."""
    tree = ast.parse((STANDIN / "catalogue.py").read_text())
    functions = (
        each for each in tree.body if isinstance(each, ast.FunctionDef) and each.decorator_list
    )
    return {each.name.replace("_", "-"): each.decorator_list[0].args[1].value for each in functions}


def _has_ended(run: Path) -> bool:
    return run.exists() and '"type":"end"' in run.read_text()[-300:]


def _drawn(seed: int, known: dict[str, str]) -> list[str]:
    return random.Random(seed).sample(sorted(known), 10)


def _cpu_seconds() -> float:
    """Of the processes that have ended, and of those that they waited for."""
    times = os.times()
    return times.children_user + times.children_system


def _progress(findings: list[dict]) -> str:
    stopgaps = sum("import torch" not in each["script"] for each in findings)
    counts = [f"{len(findings)} findings", f"{stopgaps} stopgap scripts"]
    for key in ("kernel", "shrunk", "confirmed"):
        counts.append(f"{sum(bool(each[key]) for each in findings)} {key}")
    return ", ".join(counts)


class Bench:
    def __init__(self, folder: Path, python: str | None) -> None:
        self.folder, self.python = folder, python

    def on_standin(self, planted: list[str], *words: object) -> subprocess.CompletedProcess[str]:
        variables = os.environ | {"STANDIN_FAULTS": ",".join(planted)}
        variables["STANDIN_CATALOGUE"] = str(MISHAPS)
        return subprocess.run(
            [STANDIN / "run", *map(str, words)], env=variables, capture_output=True, text=True
        )

    def mpsdiff(self, planted: list[str], *words: object) -> int:
        common = [
            "--timeout",
            "20",
            "--xfail",
            "none",
            *(["--python", self.python] if self.python else []),
        ]
        done = self.on_standin(planted, sys.executable, "-m", "harness", *words, *common)
        if done.returncode not in (0, 1) or "Traceback (most" in done.stderr:
            print(f"  mpsdiff {words[0]} exits {done.returncode}: {done.stderr[-600:]}", flush=True)
        return done.returncode

    def triage(self, name: str, planted: list[str], run: Path, *flags: str) -> list[dict]:
        self.mpsdiff(planted, "triage", run, "--out", self.folder / name, *flags)
        summary = self.folder / name / "findings.json"
        found = json.loads(summary.read_text())["findings"] if summary.exists() else []
        return [each | {"path": self.folder / name / each["folder"] / "repro.py"} for each in found]

    def fails(self, script: Path, planted: list[str]) -> bool:
        return self.on_standin(planted, self.python or sys.executable, script).returncode != 0

    def alone(self, name: str, op: str, truth: dict) -> dict[str, bool]:
        run = self.folder / f"{name}.jsonl"
        for tier in () if _has_ended(run) else ("ci", "nightly"):
            if self.mpsdiff(
                [name], "run", "--op", op, "--tier", tier, "--no-examples", "-x", "--out", run
            ):
                break
        findings = self.triage(name, [name], run)
        if not findings:
            print(f"{name}: no finding", flush=True)
            return dict.fromkeys(("reproduces", "small", "explained"), False)
        first = findings[0]
        healthy = self.on_standin([], self.python or sys.executable, "-c", _MEASURE, first["path"])
        elements = (
            int(healthy.stdout.split()[-1])
            if healthy.returncode == 0 and healthy.stdout[-2:-1].isdigit()
            else 0
        )
        lines = len(first["script"].splitlines())
        text = " ".join([*first["explanation"], first["kernel"]])
        few_elements = elements <= MOST_ELEMENTS or truth.get("size", False)
        scores = {
            "reproduces": self.fails(first["path"], [name]) and healthy.returncode == 0,
            "small": lines <= MOST_LINES and few_elements,
            "explained": all(re.search(pattern, text) for pattern in truth["says"]),
        }
        missed = " ".join(f"NOT {key}" for key, good in scores.items() if not good)
        print(f"{name}: {len(findings)} findings, {lines} lines, {elements} elements {missed}")
        print(f"  {text}", flush=True)
        return scores

    def ci_run(self, name: str, planted: list[str], known: dict[str, str]) -> Path:
        run = self.folder / f"{name}.jsonl"
        ops = sorted({known[each] for each in planted if each in known})
        if not _has_ended(run):
            self.mpsdiff(
                planted, "run", "--tier", "ci", *(f"--op={op}" for op in ops), "--out", run
            )
        return run

    def budgets(self, budgets: list[str], known: dict[str, str]) -> None:
        drawn = _drawn(1, known)
        for name, planted in ("draw-1", drawn), ("draw-1-crashing", [*drawn, CRASHES]):
            run = self.ci_run(name, planted, known)
            for budget in budgets:
                began, cpu_before = time.monotonic(), _cpu_seconds()
                findings = self.triage(f"{name}-{budget}s", planted, run, "--budget", budget)
                wall, cpu = time.monotonic() - began, _cpu_seconds() - cpu_before
                print(f"{name}, {budget} s: {wall:.1f} s, {cpu:.1f} CPU-s; {_progress(findings)}")
                sys.stdout.flush()

    def draw(self, seed: int, known: dict[str, str]) -> bool:
        planted = _drawn(seed, known)
        run = self.ci_run(f"draw-{seed}", planted, known)
        findings = self.triage(f"draw-{seed}", planted, run)
        failed = [
            each
            for finding in findings
            for each in finding["path"].with_name("cases.txt").read_text().split()
        ]
        hit, found = [], []
        for name in planted:
            # A replay has a finding if a script fails with it alone.
            # If none does, did it fail any of the run's cases?
            likeliest = sorted(findings, key=lambda each, name=name: known[name] not in each["ops"])
            if any(self.fails(each["path"], [name]) for each in likeliest):
                found.append(name)
            if name in found or self._strikes(name, known[name], failed):
                hit.append(name)
        lacking = sorted(set(hit) - set(found))
        print(
            f"draw {seed}: {len(failed)} failures, {len(hit)} replays hit, "
            f"{len(findings)} findings; none for {lacking}"
        )
        for each in findings:
            print(f"  {each['failures']:5} {each['title']}")
        sys.stdout.flush()
        return len(findings) <= MOST_FINDINGS and not lacking

    def _strikes(self, name: str, op: str, failed: list[str]) -> bool:
        own = [each for each in failed if op_of(each) == op and check_of(each) != EXIT_CHECK]
        if not own:
            return False
        cases = [f"--case={each}" for each in own]
        out = self.folder / f"{name}-again.jsonl"
        return self.mpsdiff([name], "run", *cases, "-x", "--out", out) == 1


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=("alone", "draws", "budgets"))
    parser.add_argument("chosen", nargs="*")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--python", metavar="PATH", help="run cases and scripts under this Python")
    arguments = parser.parse_intermixed_args()
    known = replays()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.keep or Path(scratch), arguments.python)
        if arguments.what == "budgets":
            bench.budgets(arguments.chosen or ["1", "10", "60"], known)
            return 0
        if arguments.what == "draws":
            passed = [bench.draw(int(seed), known) for seed in arguments.chosen or range(1, 6)]
            print(
                f"{sum(passed)} of {len(passed)} draws have a finding for each replay, "
                f"and at most {MOST_FINDINGS}"
            )
            return int(not all(passed))
        truths = json.loads(TRIGGERS.read_text())
        names = [name for name in known if name.startswith(tuple(arguments.chosen) or "")]
        scores = [bench.alone(name, known[name], truths[name]) for name in names]
    totals = {
        key: sum(each[key] for each in scores) for key in ("reproduces", "small", "explained")
    }
    print(
        f"of {len(scores)} replays: " + ", ".join(f"{count} {key}" for key, count in totals.items())
    )
    return int(totals["reproduces"] < len(scores) or min(totals.values()) < 0.9 * len(scores))


if __name__ == "__main__":
    sys.exit(main())
