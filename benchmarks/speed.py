"""Speed, as ratios measured side by side. Run it on an idle machine, with the stand-in or a GPU.

usage: tests/standin/run python benchmarks/speed.py [NAME...]
names: startup throughput workers crash scale
"""

import contextlib
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from harness.model.kinds import Kind
from harness.results.run import read_run

ROOT = Path(__file__).resolve().parent.parent
MPSDIFF = [sys.executable, "-m", "harness"]
SCRATCH = TemporaryDirectory()
OUT = Path(SCRATCH.name, "run.jsonl")


def seconds(*command: str, repeats: int = 1, env: dict[str, str] | None = None) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=ROOT, env=os.environ | (env or {}), capture_output=True, text=True
        )
        times.append(time.perf_counter() - started)
        if done.returncode > 1:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return statistics.median(times)


def run(*flags: str) -> list[str]:
    return [*MPSDIFF, "run", "--out", str(OUT), *flags]


def show(work: str, ratio: float, target: str, detail: str) -> None:
    print(f"{work:42}{ratio:6.2f}  ({target:14}) {detail}", flush=True)


def torch_import() -> float:
    return seconds(sys.executable, "-c", "import torch", repeats=5)


def startup() -> None:
    unit = torch_import()
    for work, command, target in [
        ("run --op neg / import torch", run("--op", "neg", "--tier", "smoke"), 2),
        (
            "collecting opspecs / import torch",
            [sys.executable, "-m", "pytest", "opspecs", "--collect-only", "-q"],
            2,
        ),
        ("--help / import torch", [*MPSDIFF, "--help"], 0.25),
    ]:
        taken = seconds(*command, repeats=5)
        show(work, taken / unit, f"at most {target}", f"{taken:.2f} s / {unit:.2f} s")


def throughput() -> None:
    taken = seconds(*run("--tier", "smoke"))
    ours = len(read_run(OUT).outcomes) / taken
    loop = subprocess.run(
        [sys.executable, str(ROOT / "benchmarks" / "plain_loop.py")],
        capture_output=True,
        check=True,
    )
    theirs = float(loop.stdout.split()[-1])
    show(
        "smoke cases / plain loop's samples",
        ours / theirs,
        "at least 1",
        f"{ours:.0f}/s / {theirs:.0f}/s",
    )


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
    measured = []
    for shard in ("1/80", "1/8"):
        started, parent, child = time.perf_counter(), 0, 0
        process = psutil.Popen(
            run("--tier", "ci", "--shard", shard),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                parent = max(parent, process.memory_info().rss >> 20)
                child = max([child, *(each.memory_info().rss >> 20 for each in process.children())])
            time.sleep(0.2)
        measured.append((len(read_run(OUT).outcomes), time.perf_counter() - started, parent, child))
    (few, short, *small), (many, long, *large) = measured
    detail = f"{few} and {many} cases; peak MiB of parent and child {small} and {large}"
    show("time for ten times the cases", long / short * 10 * few / many, "at most 11", detail)


if __name__ == "__main__":
    for name in sys.argv[1:] or ("startup", "throughput", "workers", "crash", "scale"):
        globals()[name]()
