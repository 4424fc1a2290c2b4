"""Runs a script under one Python, and says what that means to `git bisect run`."""

import contextlib
import os
import resource
import select
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from harness.isolation.child import START_SECONDS
from harness.model.errors import InputError

_KEPT_CHARACTERS = 4000  # of a script's output
# It imports torch as the script would, and tells the parent. One process does both, since the
# import is most of the time. A folder named torch, with no build in it, imports too.
_RUNNER = """
import atexit, os, runpy, sys, time
atexit.register(time.sleep, 0.05)  # torch aborts at exit if its autograd thread is still busy
channel, device, script = sys.argv[1:4]
sys.path[0] = os.path.dirname(os.path.abspath(script))
import torch
torch.ones(1).to(device).cpu()
os.write(int(channel), torch.__version__.encode())
os.close(int(channel))
sys.argv = sys.argv[3:]
runpy.run_path(script, run_name="__main__")
"""


class Standing(IntEnum):
    """As `git bisect run` reads an exit code."""

    GOOD = 0
    BAD = 1
    UNTESTABLE = 125

    @property
    def word(self) -> str:
        return self.name.lower()


class Step(NamedTuple):
    standing: Standing
    why: str
    torch: str = ""
    output: str = ""  # its end

    @property
    def sentence(self) -> str:
        return f"{self.standing.word} ({self.why})"


@dataclass(frozen=True)
class Script:
    path: Path
    arguments: Sequence[str]
    device: str  # which must work, for the script to be run at all
    timeout: float


def take_step(script: Script, python: str) -> Step:
    reading, writing = os.pipe()
    with tempfile.TemporaryFile() as output, open(reading, "rb") as channel:
        try:
            process = _start(script, python, writing, output.fileno())
        finally:
            os.close(writing)
        try:
            has_imported = select.select([channel], [], [], START_SECONDS)[0]
            torch = os.read(reading, 200).decode(errors="replace") if has_imported else ""
            code = _exit_code(process, script.timeout if torch else 1)
        finally:
            _end(process)
        output.seek(max(output.seek(0, os.SEEK_END) - _KEPT_CHARACTERS, 0))
        printed = output.read().decode(errors="replace")
    standing, why = _meaning(code, script) if torch else _without_torch(script)
    return Step(standing, why, torch, printed)


def _start(script: Script, python: str, channel: int, output: int) -> subprocess.Popen[bytes]:
    command = [python, "-c", _RUNNER, str(channel), script.device, str(script.path)]
    try:
        return subprocess.Popen(
            [*command, *script.arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # A build that lacks the kernel would pass by falling back to the CPU.
            env=os.environ | {"PYTORCH_ENABLE_MPS_FALLBACK": "0"},
            pass_fds=[channel],
            start_new_session=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        )
    except OSError as error:
        raise InputError(f"--python {python}: {error.strerror}. Give a Python's path.") from None


def _exit_code(process: subprocess.Popen[bytes], seconds: float) -> int | None:
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        return None


def _end(process: subprocess.Popen[bytes]) -> None:
    """With any process that the script has started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _without_torch(script: Script) -> tuple[Standing, str]:
    lacking = "" if script.device == "cpu" else f", or has no working {script.device} device"
    return Standing.UNTESTABLE, f"torch does not import{lacking}"


def _meaning(code: int | None, script: Script) -> tuple[Standing, str]:
    """git would take the code of a signal, which is over 127, as an order to stop."""
    if code is None:
        return Standing.BAD, f"the script had not ended after {script.timeout:g} s"
    if code < 0:
        return Standing.BAD, f"the script died: {signal.strsignal(-code)}"
    if code == Standing.UNTESTABLE:
        return Standing.UNTESTABLE, "the script exits 125"
    return Standing.BAD if code else Standing.GOOD, f"the script exits {code}"
