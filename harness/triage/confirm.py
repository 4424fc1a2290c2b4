"""Runs a script, to see that it fails as its finding says."""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.isolation.child import START_SECONDS, environment
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.wire import ChildOptions

_KEPT_LINES = 12
# What a script prints when it fails for the right reason, and not by a slip of its own.
_SIGNS = {Kind.HANG: "Timeout (", Kind.DID_NOT_RAISE: "no error, where"}


class Confirmation(NamedTuple):
    fails: bool
    output: str  # its end, with no traceback, since that names this machine's folders


@contextlib.contextmanager
def saved(script: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "repro.py")
        path.write_text(script, encoding="utf-8")
        yield path


def run_script(path: Path, outcome: Outcome, options: ChildOptions, timeout: float) -> Confirmation:
    try:
        done = subprocess.run(
            [options.python or sys.executable, str(path.resolve())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=_variables(options),
            timeout=timeout + START_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        )
    except subprocess.TimeoutExpired:
        return Confirmation(outcome.kind is Kind.HANG, "")
    text = done.stdout.decode(errors="replace")
    fails = done.returncode != 0 and _shows(outcome, done.returncode, text)
    return Confirmation(fails, _ending(text))


def _variables(options: ChildOptions) -> dict[str, str]:
    """The child's environment, in which the user's own imports can be found too."""
    variables = environment(options)
    folders = [variables["PYTHONPATH"]] if variables.get("PYTHONPATH") else []
    for name in options.imports:
        folders.append(str(Path(name).resolve().parent) if name.endswith(".py") else os.getcwd())
    variables["PYTHONPATH"] = os.pathsep.join(folders)
    return variables


def _shows(outcome: Outcome, code: int, text: str) -> bool:
    if outcome.kind is Kind.CRASH:
        return code < 0 or "Traceback (most recent call last)" not in text
    if outcome.kind in (Kind.RAISED, Kind.UNSUPPORTED):
        return outcome.known.message[:30] in text
    if outcome.kind and outcome.kind.is_only_printed:
        return True
    return _SIGNS.get(outcome.kind or Kind.WRONG_VALUES, "AssertionError") in text


def _ending(text: str) -> str:
    lines = text.rpartition("Traceback (most recent call last):\n")[2].splitlines()
    unindented = [line for line in lines if line.strip() and not line.startswith("  ")]
    return "\n".join(line[:300] for line in unindented[-_KEPT_LINES:])
