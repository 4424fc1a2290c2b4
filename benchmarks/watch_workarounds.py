"""For each replay: does its witness agree with the CPU under the workaround that watch writes?

tests/standin/run python benchmarks/watch_workarounds.py [NAME...]

One process serves all the replays. It never touches the device, so it can fork where mpsdiff
would start a Python, and plant the replay there.
"""

import contextlib
import importlib
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import torch
from standin import faults

from harness.isolation.runner import Runner
from harness.model.kinds import Kind
from harness.model.outcome import failure
from harness.model.platform import Platform
from harness.model.wire import WriteScript
from harness.script import script_for
from harness.spec.catalog import shipped_kernel_specs
from harness.watch.context import recording
from harness.watch.journal import read_record
from harness.watch.report import End, Report
from harness.watch.settings import WatchSettings
from harness.workaround import FILE, Subject, Trial, work_around
from tests.replays import RECENT

SECONDS = 20  # after which a fork counts as hung
PLATFORM = Platform("mps", str(torch.__version__), os.environ["STANDIN_MACOS"])


class Ended(NamedTuple):
    code: int
    output: bytes
    hung: bool


def forked(fault: faults.Fault, action: Callable[[], Any]) -> Ended:
    with tempfile.TemporaryFile() as output:

        def run() -> None:
            os.dup2(output.fileno(), 1)
            os.dup2(output.fileno(), 2)
            faults.plant([fault])
            action()

        child = multiprocessing.get_context("fork").Process(target=run)
        child.start()
        child.join(SECONDS)
        hung = child.is_alive()
        child.kill()
        child.join()
        output.seek(0)
        return Ended(child.exitcode or 0, output.read(), hung)


@contextlib.contextmanager
def forking_for_python(fault: faults.Fault) -> Iterator[None]:
    def as_python(first: str, *rest: str) -> None:
        if first == "-c":
            sys.argv[:] = first, *rest[1:]
            exec(rest[0], {"__name__": "__main__"})
        else:
            sys.argv[:] = first, *rest
            runpy.run_path(first, run_name="__main__")

    def run(command: list[str], **_: Any) -> subprocess.CompletedProcess[bytes]:
        ended = forked(fault, lambda: as_python(*command[1:]))
        return subprocess.CompletedProcess(command, ended.code, ended.output)

    def ask(_: Runner, request: WriteScript) -> str:
        return forked(fault, lambda: print(script_for(request))).output.decode()

    with mock.patch.object(subprocess, "run", run), mock.patch.object(Runner, "ask", ask):
        yield


def answer(fault: faults.Fault, device: str) -> Any:
    """None for an error, as in the stand-in's own verify.py."""
    try:
        return fault.witness(device)
    except Exception:
        traceback.print_exc()
        return None


def watched(fault: faults.Fault, folder: Path) -> Report:
    def witness() -> None:
        with recording(folder, "mps"):
            answer(fault, "mps")

    ended = forked(fault, witness)
    settings = WatchSettings(out=folder / "out", timeout=SECONDS)
    report = Report(read_record(folder), settings, PLATFORM, End(ended.code, ended.hung))
    with forking_for_python(fault):
        report.write()
    return report


def agrees_under(workaround: Path, fault: faults.Fault) -> bool:
    def compare() -> None:
        runpy.run_path(str(workaround))
        expected, actual = answer(fault, "cpu"), answer(fault, "mps")
        torch.testing.assert_close(actual, expected, check_device=False, equal_nan=True)

    return forked(fault, compare).code == 0


def verdict_on(fault: faults.Fault) -> tuple[str, str]:
    """The verdict, and the workaround's own words."""
    with tempfile.TemporaryDirectory() as name:
        workaround = Path(name, "out", FILE)
        tried = [each.tried for each in watched(fault, Path(name)).folders if each.tried]
        source = "found by watch"
        if not tried:  # triage would name the kernels
            source = "not found by watch"
            kernels = tuple(f"aten.{each}" for each in fault.kernels)
            made = work_around([Subject(kernels, failure(Kind.WRONG_VALUES, ""))], PLATFORM)
            workaround.write_text(made.text)
            tried = made.tried
        sentences = " ".join(each.sentence for each in tried)
        if agrees_under(workaround, fault):
            return f"agrees {tried[0].route.words}, {source}", sentences
        is_noted = any(each.trial is Trial.FAILS for each in tried)
        return f"differs as its note says, {source}" if is_noted else "DIFFERS", sentences


def main(names: list[str]) -> int:
    os.environ["STANDIN_CATALOGUE"] = str(RECENT)
    torch.set_num_threads(1)
    # What each fork would otherwise load for itself.
    torch.testing.assert_close(torch.ones(1), torch.ones(1))
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    shipped_kernel_specs()
    verdicts: Counter[str] = Counter()
    for name, fault in faults.load().items():
        if not names or name in names:
            verdict, particulars = verdict_on(fault)
            verdicts[verdict] += 1
            print(f"{name}: {verdict}. {particulars}", flush=True)
    print(*(f"{count} {verdict}" for verdict, count in verdicts.most_common()), sep="\n")
    return int("DIFFERS" in verdicts)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
