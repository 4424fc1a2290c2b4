"""Renders four platforms at nightly size with 30 nights of history: time, memory and sizes.

    python benchmarks/report.py [--cases 1500000] [--nights 30] [--keep DIR]

The outcomes are synthetic: the planner's nightly cases of a few shipped ops, repeated under other
names, with random digests and errors. A third of the ops have failures, most of them listed.
"""

import argparse
import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from pathlib import Path

from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.plan.selection import Plan, Selection
from harness.report.columns import Part
from harness.report.history import History, Night
from harness.report.record import CellRecord, FixedPlan
from harness.results.writer import RunWriter

OPS = ["ceil", "nn.functional.gelu", "sum", "addcmul"]
PLATFORMS = [
    Platform("mps", torch, macos, "SYNTHETIC", "Synthetic")
    for macos in ("15.7", "26.1")
    for torch in ("2.13.0", "2.14.0.dev20260301")
]
TONIGHT = datetime(2026, 3, 1, 2, tzinfo=timezone.utc)
draw = random.Random(0)


def synthetic_cells(cases: int) -> Iterator[tuple[str, list[Outcome]]]:
    plan = Plan(Selection(tier="nightly", ops=OPS))
    models = [
        (cell, [Outcome("", Status.PASS).stamped(each) for each in plan.cases(cell)])
        for cell in plan.cells
    ]
    copy = 0
    while True:
        for cell, outcomes in models:
            if cases <= 0:
                return
            op, failing = f"{cell.op}{copy}", 0.09 * (copy % 3 == 0)
            yield (
                f"{op}/{cell.dtype}",
                [synthetic_outcome(op, each, failing) for each in outcomes[:cases]],
            )
            cases -= len(outcomes)
        copy += 1


def synthetic_outcome(op: str, model: Outcome, failing: float) -> Outcome:
    key, digest = op + model.id[len(model.op) :], f"{draw.getrandbits(24):06x}"
    share = round(draw.random() / 4, 3) if "float" in model.dtype else 0.0
    if draw.random() >= failing:
        return Outcome(
            key, Status.PASS, None, "", share, digest, model.rank, model.size, None, model.defaults
        )
    evidence = Evidence(
        call=[
            f"torch.{op}(input)",
            f"input: {model.dtype} shape (3, 4, 5) strides (20, 5, 1) offset 1 (offset)",
        ],
        result="result",
        shape=[3, 4, 5],
        wrong=46,
        worst=[
            {"index": [0, 1, at], "device": f"{draw.random():.9g}", "reference": "1"}
            for at in range(3)
        ],
        picture=["".join(draw.choices("09", k=5)) for _ in range(12)],
    )
    detail = "result: 46 of 60 elements differ"
    return Outcome(
        key, Status.FAIL, Kind.WRONG_VALUES, detail, 40.0, digest, 3, 5, evidence, model.defaults
    )


def write_runs(folder: Path, cases: int) -> dict[str, CellRecord]:
    """One run is written in earnest; the others are the same outcomes under another first line."""
    first, records = folder / "runs" / "0.jsonl.gz", {}
    writer = RunWriter(first)
    writer.begin(PLATFORMS[0], {"tier": "nightly"}, "synthetic", [], TONIGHT.isoformat())
    for cell, outcomes in synthetic_cells(cases):
        for outcome in outcomes:
            writer.add(outcome)
        writer.finish_cell(cell)
        since = {
            each.id: (TONIGHT - timedelta(days=99)).isoformat() for each in outcomes if each.kind
        }
        records[cell] = FixedPlan({each.id: each for each in outcomes}).record(
            None, since, is_partial=False
        )
    writer.end()
    writer.close()
    with gzip.open(first) as file:
        header, body = json.loads(file.readline()), gzip.compress(file.read(), 1)
    for index, platform in enumerate(PLATFORMS[1:], 1):
        line = json.dumps(header | {"platform": vars(platform), "cells": list(records)}) + "\n"
        first.with_name(f"{index}.jsonl.gz").write_bytes(gzip.compress(line.encode()) + body)
    return records


def write_history(folder: Path, records: dict[str, CellRecord], nights: int) -> None:
    """Each night lacks the failures of a few cells, which makes news and flakes."""
    history, scopes = History(folder / "history"), [Part(folder / "runs" / "0.jsonl.gz").scope]
    bare = {cell: each._replace(fingerprints="") for cell, each in records.items()}
    for age in range(1, nights + 1):
        started = TONIGHT - timedelta(days=age)
        has_fingerprints = age <= 2  # as `History.prune` leaves them
        kept = {
            cell: each._replace(failures={}) if draw.random() < 0.01 else each
            for cell, each in (records if has_fingerprints else bare).items()
        }
        failed = sum(len(each.failures) for each in kept.values())
        totals = {"passed": sum(each.judged for each in kept.values()) - failed, "failed": failed}
        for platform in PLATFORMS:
            built = replace(platform, torch=platform.torch.replace("20260301", f"{started:%Y%m%d}"))
            night = Night(
                built,
                started,
                [started.isoformat()],
                scopes,
                [],
                totals | {"unlisted": 0, "missing": 0},
                has_fingerprints=has_fingerprints,
            )
            history.keep(night, kept)


def write_list(folder: Path, records: dict[str, CellRecord]) -> None:
    ops = dict.fromkeys(
        cell.partition("/")[0] for cell, record in records.items() if record.failures
    )
    entries = [
        {"op": op, "where": {"dtype": dtypes}, "expect": "wrong-values", "reason": "Synthetic."}
        for op in ops
        for dtypes in ("floats", "integers")
    ]
    (folder / "xfail").mkdir(exist_ok=True)
    (folder / "xfail" / "common.yaml").write_text(json.dumps({"version": 1, "entries": entries}))


def measure_render(folder: Path) -> None:
    words = ["report", "runs", "--out", "site", "--history", "history", "--xfail", "xfail"]
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "harness", *words], cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the report failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    cpu = usage.ru_utime + usage.ru_stime
    print(f"render: {cpu:.0f} s of CPU, {time.perf_counter() - start:.0f} s, {peak:.0f} MB")
    totals = json.loads((folder / "site" / "matrix.json").read_text())["platforms"][0]["totals"]
    print(f"each platform: {totals['passed']:,} passed, {totals['failed']:,} failed")
    for name, pattern in (
        ("a run", "runs/0*"),
        ("history", "history/*"),
        ("page", "site/*.html"),
        ("site", "site/**/*"),
    ):
        print(f"{name}: {sum(path.stat().st_size for path in folder.glob(pattern)) / 1e6:.1f} MB")


def measure_page(page_file: Path) -> None:
    if not (browser := shutil.which(os.environ.get("MPSDIFF_BROWSER", "chromium"))):
        print("page: not opened, since there is no chromium on PATH or in MPSDIFF_BROWSER")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=browser, args=["--disable-gpu"]).new_page()
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable")

        def cpu_seconds() -> float:
            metrics = meter.send("Performance.getMetrics")["metrics"]
            return next(each["value"] for each in metrics if each["name"] == "ProcessTime")

        for place in ("changes", "matrix", "history", "support", f"op?op={OPS[0]}0"):
            page.goto(page_file.resolve().parent.as_uri())  # leaves the page, and keeps its process
            before = cpu_seconds()
            page.goto(f"{page_file.resolve().as_uri()}#/{place}")
            page.wait_for_selector("tbody tr:visible")
            painted = page.evaluate(
                "new Promise(done => requestAnimationFrame(() => done(performance.now())))"
            )
            cpu = cpu_seconds() - before
            print(f"opening #/{place}: {painted / 1000:.2f} s, {cpu:.2f} s of the renderer's CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_500_000, help="for each platform")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="keep the files here, and reuse those already there",
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        if not (folder / "xfail").exists():
            records = write_runs(folder, arguments.cases)
            write_history(folder, records, arguments.nights)
            write_list(folder, records)
        measure_render(folder)
        measure_page(folder / "site" / "index.html")


if __name__ == "__main__":
    main()
