"""Ends a watched program, and all that it started, if `mpsdiff watch` itself is killed.

It is a process of its own, since the program may be stuck in a kernel, and macOS has no signal
for the death of a parent.
"""

import contextlib
import shutil
import sys

import psutil


def family(pid: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []


def kill(processes: list[psutil.Process]) -> None:
    """psutil spares a new process that has got the id of one of them."""
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def main(folder: str) -> None:
    """Reads the id of each pass as it starts. Whatever still runs when the pipe closes is ended."""
    programs = [process for line in sys.stdin for process in family(int(line))[:1]]
    for program in programs:
        if program.is_running():
            kill(family(program.pid))
    shutil.rmtree(folder, ignore_errors=True)
