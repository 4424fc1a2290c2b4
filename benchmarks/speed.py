"""Speed, mostly as ratios measured side by side. Run it on an idle machine.

usage: tests/standin/run python benchmarks/speed.py [NAME...]
       python benchmarks/speed.py gpu
names: startup smoke ci waits failures hangs workers crash scale
On a real GPU, `gpu` stands for: many-workers waits watch
"""

import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from harness.isolation.runner import DEFAULT_TIMEOUT
from harness.model.kinds import Kind
from harness.results.run import read_run

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
MPSDIFF = [sys.executable, "-m", "harness"]
SCRATCH = TemporaryDirectory()
OUT = Path(SCRATCH.name, "run.jsonl")
GPU_WORKERS = 14


def environment(more: dict[str, str] | None = None) -> dict[str, str]:
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(ROOT)]))
    return os.environ | {"PYTHONPATH": path} | (more or {})


def planted(name: str) -> dict[str, str]:
    return {"STANDIN_FAULTS": name, "STANDIN_CATALOGUE": str(ROOT / "tests/standin/mishaps.py")}


def timed(
    command: Sequence[str], env: dict[str, str] | None = None
) -> tuple[subprocess.CompletedProcess[str], float]:
    started = time.perf_counter()
    done = subprocess.run(
        command, cwd=SCRATCH.name, env=environment(env), capture_output=True, text=True
    )
    if done.returncode > 1:
        sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done, time.perf_counter() - started


def seconds(*command: str, repeats: int = 1, env: dict[str, str] | None = None) -> float:
    return statistics.median(timed(command, env)[1] for _ in range(repeats))


def run(*flags: str) -> list[str]:
    return [*MPSDIFF, "run", "--out", str(OUT), *flags]


def show(work: str, ratio: float, target: str, detail: str) -> None:
    print(f"{work:48}{ratio:8.2f}  ({target:14}) {detail}", flush=True)


def torch_import() -> float:
    return seconds(sys.executable, "-c", "import torch", repeats=5)


def startup() -> None:
    unit = torch_import()
    for work, command, target in [
        ("run --op neg / import torch", run("--op", "neg", "--tier", "smoke"), 2),
        (
            "collecting opspecs / import torch",
            [sys.executable, "-m", "pytest", str(ROOT / "opspecs"), "--collect-only", "-q"],
            2,
        ),
        ("--help / import torch", [*MPSDIFF, "--help"], 0.25),
    ]:
        taken = seconds(*command, repeats=5)
        show(work, taken / unit, f"at most {target}", f"{taken:.2f} s / {unit:.2f} s")


def lines_printed_by(script: str) -> list[str]:
    command = [sys.executable, str(HERE / script)]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True)
    return done.stdout.splitlines()


class Usage(NamedTuple):
    """Of one run, from the command's start to its exit."""

    cases: int
    seconds: float
    parent: list[int]  # MiB, five times a second
    child: list[int]

    def __str__(self) -> str:
        parent = f"{statistics.median(self.parent):.0f}/{max(self.parent)}"
        child = f"{statistics.median(self.child):.0f}/{max(self.child)}"
        return f"{self.cases} cases: parent {parent}, child {child}"


USAGES: dict[str, Usage] = {}  # by tier, so that `scale` need not run `ci` again


def usage(tier: str, shard: str = "1/1") -> Usage:
    started = time.perf_counter()
    process = subprocess.Popen(
        run("--tier", tier, "--shard", shard),
        cwd=SCRATCH.name,
        env=environment(),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    watched = psutil.Process(process.pid)
    parent, child = [], []
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            parent.append(watched.memory_info().rss >> 20)
            sizes = (each.memory_info().rss >> 20 for each in watched.children())
            child.append(max(sizes, default=0))
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
    taken = time.perf_counter() - started
    if process.returncode:
        sys.exit(f"the {tier} tier exited with {process.returncode}")
    return Usage(len(read_run(OUT).outcomes), taken, parent, child)


def over_the_plain_loop(tier: str, target: int) -> None:
    """The loop runs before and after, since a shared machine's speed drifts."""
    before = float(lines_printed_by("plain_loop.py")[-1])
    found = USAGES[tier] = usage(tier)
    ours = found.cases / found.seconds
    after = float(lines_printed_by("plain_loop.py")[-1])
    ratio = ours / statistics.mean([before, after])
    detail = f"{ours:.0f}/s / {before:.0f}/s and {after:.0f}/s"
    show(f"{tier} cases / plain loop's samples", ratio, f"at least {target}", detail)


def smoke() -> None:
    over_the_plain_loop("smoke", 1)


def ci() -> None:
    over_the_plain_loop("ci", 2)


def waits() -> None:
    *_, detail, mean = lines_printed_by("waits.py")
    show("blocking copies and synchronizes / ci case", float(mean), "at most 3", detail)


def cpu_seconds(command: list[str], env: dict[str, str] | None = None) -> float:
    before = os.times()
    seconds(*command, env=env)
    after = os.times()
    user = after.children_user - before.children_user
    return user + after.children_system - before.children_system


def failures() -> None:
    command = run("--op", "sin,cos,exp,neg", "--dtype", "floats")
    right = cpu_seconds(command)
    wrong = cpu_seconds(command, planted("four-ops-are-wrong"))
    detail = f"{wrong:.1f} / {right:.1f} CPU-seconds"
    show("12 wrong cells / 12 right ones", wrong / right, "at most 3", detail)


def hangs() -> None:
    command = run("--op", "exp", "--dtype", "floats", "--tier", "ci")
    lost = seconds(*command, env=planted("strided-input-hangs")) - seconds(*command)
    count = len(Path(SCRATCH.name, "hangs.log").read_text().splitlines())
    detail = f"{lost:.0f} s for {count} hangs"
    show("3 cells that hang if strided / timeout", lost / DEFAULT_TIMEOUT, "no target", detail)


def many_workers() -> None:
    done, taken = timed(run("--tier", "ci", "-n", str(GPU_WORKERS)))
    recorded = read_run(OUT)
    rate = len(recorded.outcomes) / taken
    statuses = Counter(str(each.status) for each in recorded.outcomes.values())
    counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
    detail = f"{recorded.platform.chip}, exit {done.returncode}: {counts}"
    show(f"ci cases a second with {GPU_WORKERS} workers", rate, "at least 1300", detail)


def watch() -> None:
    import watch_overhead

    for name, each in watch_overhead.small_model_overheads().items():
        detail = f"steps 8 to 40: {each.steady:.2f}; an idle dispatch mode: {each.floor:.2f}"
        show(f"eighth step of {name}, watched / not", each.eighth, "at most 2", detail)


def workers() -> None:
    one, two = (seconds(*run("--tier", "ci", "--shard", "1/8", "-n", n)) for n in "12")
    show("one worker / two", one / two, "at least 1.7", f"{one:.0f} s / {two:.0f} s")


def crash() -> None:
    command = run(
        "--op", "bernoulli", "--check", "inplace,forward", "--tier", "ci", "--xfail", "none"
    )
    healthy, broken = (
        seconds(*command),
        seconds(*command, env={"STANDIN_FAULTS": "core-bernoulli-integer-dtype-aborts"}),
    )
    crashes = [outcome for outcome in read_run(OUT).outcomes.values() if outcome.kind is Kind.CRASH]
    deaths = len(crashes) + sum(bool(each.evidence and each.evidence.alone) for each in crashes)
    show(
        "time lost to a crash / import torch",
        (broken - healthy) / deaths / torch_import(),
        "at most 1",
        f"{deaths} deaths",
    )


def scale() -> None:
    few, many = usage("ci", "1/10"), USAGES.get("ci") or usage("ci")
    ratio = 10 * (many.seconds / many.cases) / (few.seconds / few.cases)
    show("time for ten times the cases", ratio, "at most 11", f"median/peak MiB, {few}; {many}")


Measure = Callable[[], None]
ON_THE_STANDIN: list[Measure] = [startup, smoke, ci, waits, failures, hangs, workers, crash, scale]
ON_A_GPU: list[Measure] = [many_workers, waits, watch]


def main(names: list[str]) -> None:
    known = {each.__name__.replace("_", "-"): [each] for each in ON_THE_STANDIN + ON_A_GPU}
    known["gpu"] = ON_A_GPU
    if unknown := set(names) - known.keys():
        sys.exit(f"no such measure: {', '.join(unknown)}\n{__doc__}")
    chosen = [measure for name in names for measure in known[name]]
    for measure in chosen or ON_THE_STANDIN:
        measure()


if __name__ == "__main__":
    main(sys.argv[1:])
