"""Runs a snippet under `mpsdiff watch`, for its faulty calls."""

import re
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from harness.model.case import Case
from harness.model.errors import Exit, InputError, NothingSelected
from harness.plan.selection import Plan, Selection
from harness.results.faulty_call import FaultyCall, read_calls
from harness.snippet.pasted import program_in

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
        program = _runnable(snippet, Path(name))
        command = [sys.executable, "-m", "harness", "watch", *flags, str(program)]
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        faulty = [_placed_in(snippet, program, each) for each in read_calls(out)]
        watched = Watched(faulty, _captured(capture) if capture.exists() else [])
    if not watched.faulty:
        _refuse_unless_it_ran(snippet, program, done)
    return watched


def _runnable(snippet: Path, spare: Path) -> Path:
    try:
        tidied = program_in(snippet.read_bytes())
    except OSError as error:
        raise InputError(f"{snippet}: cannot be read: {error.strerror}.") from None
    if tidied is None:
        return snippet.absolute()
    copy = spare / snippet.name
    copy.write_text(tidied, encoding="utf-8")
    return copy


def _placed_in(snippet: Path, program: Path, call: FaultyCall) -> FaultyCall:
    if call.site.file != str(program):
        return call
    return replace(call, site=call.site._replace(file=str(snippet.absolute())))


def _captured(path: Path) -> list[Case]:
    plan = Plan(Selection(specs=[str(path)], checks=["forward"]))
    return [case for cell in plan.cells for case in plan.cases(cell) if case.is_plain]


def _refuse_unless_it_ran(
    snippet: Path, program: Path, done: subprocess.CompletedProcess[str]
) -> None:
    if done.returncode == Exit.OK:
        return
    lines = [line for line in done.stdout.splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(("Traceback", "  "))]
    if done.returncode == Exit.NOTHING_SELECTED:
        raise NothingSelected(f"{snippet}: no op ran on the device.{_quoted(lines)}")
    numbers = re.findall(rf'File "{re.escape(str(program))}", line (\d+)', done.stdout)
    place = f"{snippet}:{numbers[-1]}" if numbers else str(snippet)
    without_the_verdict = lines[:-1]
    raise InputError(
        f"{place}: it did not run to its end, and no call of it was at fault. "
        f"Mend it, or run it under `mpsdiff watch` to see more.{_quoted(without_the_verdict)}"
    )


def _quoted(lines: list[str]) -> str:
    return "".join(f"\n  {line[:300]}" for line in lines[-_KEPT_LINES:])
