"""Runs a snippet under `mpsdiff watch`, for its faulty calls."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness.model.case import Case
from harness.model.errors import Exit, InputError, NothingSelected
from harness.plan.selection import Plan, Selection
from harness.results.faulty_call import FaultyCall, read_calls

_KEPT_LINES = 8  # of the output of a snippet that stops by itself


class Watched(NamedTuple):
    faulty: list[FaultyCall]
    every: list[Case]  # its distinct calls, with made-up values; only if they were asked for


def watch(snippet: Path, device: str | None, timeout: float, captures: bool) -> Watched:
    with tempfile.TemporaryDirectory(prefix="mpsdiff-snippet-") as name:
        out, capture = Path(name, "out"), Path(name, "calls.yaml")
        flags = ["--every-call", f"--out={out}", f"--timeout={timeout}"]
        if device:
            flags.append(f"--device={device}")
        if captures:
            flags.append(f"--capture={capture}")
        command = [sys.executable, "-m", "harness", "watch", *flags, str(snippet.absolute())]
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        watched = Watched(read_calls(out), _captured(capture) if capture.exists() else [])
    if not watched.faulty:
        _refuse_unless_it_ran(snippet, done)
    return watched


def _captured(path: Path) -> list[Case]:
    plan = Plan(Selection(specs=[str(path)], checks=["forward"]))
    return [case for cell in plan.cells for case in plan.cases(cell) if case.is_plain]


def _refuse_unless_it_ran(snippet: Path, done: subprocess.CompletedProcess[str]) -> None:
    if done.returncode == Exit.OK:
        return
    lines = [line for line in done.stdout.splitlines() if not line.startswith(("Traceback", "  "))]
    ending = "".join(f"\n  {line[:300]}" for line in lines[-_KEPT_LINES:] if line.strip())
    if done.returncode == Exit.NOTHING_SELECTED:
        raise NothingSelected(f"{snippet}: no op ran on the device.{ending}")
    raise InputError(
        f"{snippet}: it did not run to its end, and no call of it was at fault. "
        f"Mend it, or run it under `mpsdiff watch` to see more.{ending}"
    )
