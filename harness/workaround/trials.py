"""Tries a workaround against its scripts, to choose each kernel's route."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from harness.isolation.child import START_SECONDS, environment
from harness.model import messages
from harness.model.kinds import Kind
from harness.model.platform import Platform
from harness.model.wire import ChildOptions
from harness.workaround.choice import Route, Subject, Trial, Tried, Workaround
from harness.workaround.text import FILE, workaround_text

_MARK = "mpsdiff: the script "
_PASSED = f"{_MARK}passed"
# Runs each script under the workaround. With "again", one that looks for a printed fault makes its
# call in this process.
_RUNNER = f"""
import faulthandler, os, runpy, sys, traceback
folders, *scripts = sys.argv[1:]
sys.path[:1] = folders.split(os.pathsep)
import torch, workaround
for script in scripts:
    sys.argv[:] = script, "again"
    verdict = "passed"
    try:
        runpy.run_path(script, run_name="__main__")
    except BaseException as error:
        if not isinstance(error, SystemExit) or error.code:
            verdict = "failed"
            print(traceback.format_exception_only(error)[-1].splitlines()[0])
    faulthandler.cancel_dump_traceback_later()
    if torch.are_deterministic_algorithms_enabled():
        torch.use_deterministic_algorithms(False)
    print("\\n{_MARK}" + verdict, flush=True)
"""


def work_around(
    subjects: Sequence[Subject],
    platform: Platform,
    options: ChildOptions | None = None,
    timeout: float = 60.0,
) -> Workaround:
    """One file for all. It starts a process for each round, and one more for each that dies.

    A round tries the file as it stands. A kernel whose script fails with copies goes to the CPU.
    """
    rules = [Tried(each, _first_route(each), Trial.UNTRIED) for each in subjects]
    while True:
        text = workaround_text(rules, platform)
        rules = _round(rules, text, options or ChildOptions(), timeout)
        if not any(map(_needs_the_cpu, rules)):
            return Workaround(workaround_text(rules, platform), rules)
        rules = [replace(each, route=Route.CPU) if _needs_the_cpu(each) else each for each in rules]


def _first_route(subject: Subject) -> Route:
    """A hang or a GPU fault is not risked again: it may take the GPU with it."""
    is_risky = subject.outcome.kind in (Kind.HANG, Kind.GPU_FAULT)
    return Route.COPY if subject.script and subject.has_odd_layout and not is_risky else Route.CPU


def _needs_the_cpu(rule: Tried) -> bool:
    return rule.route is Route.COPY and rule.trial is Trial.FAILS


def _round(rules: list[Tried], text: str, options: ChildOptions, timeout: float) -> list[Tried]:
    scripts = [each.subject.script for each in rules if each.subject.script]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, FILE).write_text(text, encoding="utf-8")
        outputs = _outputs(scripts, folder, options, timeout)
        return [_judged(each, next(outputs)) if each.subject.script else each for each in rules]


def _judged(rule: Tried, lines: list[str]) -> Tried:
    outcome = rule.subject.outcome
    is_printed = outcome.kind is not None and outcome.kind.is_only_printed
    telltale = messages.telltale(outcome.known.message) if is_printed else ""
    faults = [line for line in lines if telltale and telltale in line]
    if lines[-1:] == [_PASSED] and not faults:
        return replace(rule, trial=Trial.PASSES, output="")
    said = faults or [line for line in lines if line.strip() and not line.startswith(_MARK)]
    return replace(rule, trial=Trial.FAILS, output=said[-1][:300] if said else "")


def _outputs(
    scripts: list[Path], folder: str, options: ChildOptions, timeout: float
) -> Iterator[list[str]]:
    """The lines of each script, which end in a mark unless its process died."""
    while scripts:
        finished = 0
        lines: list[str] = []
        for line in _run(scripts, folder, options, timeout).splitlines():
            lines.append(line)
            if line.startswith(_MARK):
                yield lines
                finished += 1
                lines = []
        if finished < len(scripts):
            yield lines
        scripts = scripts[finished + 1 :]


def _run(scripts: list[Path], folder: str, options: ChildOptions, timeout: float) -> str:
    paths = [str(each.resolve()) for each in scripts]
    folders = os.pathsep.join([folder, *map(_folder_of, options.imports)])
    try:
        printed = subprocess.run(
            [options.python or sys.executable, "-c", _RUNNER, folders, *paths],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment(options),
            timeout=timeout * len(scripts) + START_SECONDS,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
        ).stdout
    except subprocess.TimeoutExpired as expired:
        printed = (expired.stdout or b"") + b"\nno end, within the timeout"
    return printed.decode(errors="replace")


def _folder_of(imported: str) -> str:
    """Where a script finds a module of the user's own."""
    return str(Path(imported).resolve().parent) if imported.endswith(".py") else os.getcwd()
