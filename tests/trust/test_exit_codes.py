"""The exit code is the verdict, whatever happens around the command."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from harness.model.status import Reason
from tests.engine.support import OUT, SAMPLE, outcomes_in, start, wait_until
from tests.report.runs import CEIL, CEIL_OFFSET, case, plan, write_run

WRONG_CEIL = ["core-ceil-ignores-offset"]


def with_closed_output(folder, words, env=()):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        return subprocess.run(
            [sys.executable, "-m", "harness", *words],
            cwd=folder,
            env=os.environ | dict(env),
            stdout=closed,
            stderr=closed,
            timeout=300,
        ).returncode


@pytest.mark.parametrize(("faults", "code"), [(WRONG_CEIL, 1), ([], 0)])
def test_a_closed_pipe_leaves_a_runs_verdict(standin, tmp_path, faults, code):
    words = ["run", *SAMPLE, "--op", "ceil", "--dtype", "float32", "--tier", "ci", *OUT]
    assert with_closed_output(tmp_path, words, standin(faults=faults)) == code
    assert len(outcomes_in(tmp_path)) > 50


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("diff old.jsonl new.jsonl", 1),
        ("diff old.jsonl new.jsonl --json", 1),
        ("xfail check new.jsonl --xfail none", 1),
        ("lint old.jsonl", 4),
        ("list --op ceil", 0),
    ],
)
def test_a_closed_pipe_leaves_any_commands_verdict(tmp_path, command, code):
    write_run(tmp_path / "old.jsonl", plan())
    write_run(tmp_path / "new.jsonl", plan(case(CEIL, "wrong-values")))
    assert with_closed_output(tmp_path, command.split()) == code


def test_a_closed_pipe_leaves_watchs_verdict(standin, tmp_path):
    program = "import torch\ntorch.arange(9.0, device='mps')[3:].ceil()\n"
    (tmp_path / "train.py").write_text(program)
    assert with_closed_output(tmp_path, ["watch", "train.py"], standin(faults=WRONG_CEIL)) == 1


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        (Reason.DEVICE_REFUSES, 0),
        (Reason.CPU_LACKS, 0),
        (Reason.OUT_OF_MEMORY, 5),
        (Reason.WIDE_BOUND, 5),
    ],
)
def test_refusals_make_a_run_green_only_if_no_case_is_left_open(night, reason, code):
    def unjudged(facts):
        why = Reason.DEVICE_REFUSES if facts["mixed"] == "true" else reason
        return {"status": why.status, "reason": why}

    night.check(night.run(unjudged, ops="add"), code=code)


def test_a_pause_is_no_hang(standin, tmp_path):
    words = ["run", *SAMPLE, "--op", "exp", "--op", "add", "--tier", "ci", "--timeout", "3", *OUT]
    run = start(tmp_path, words, standin())
    path = tmp_path / "run.jsonl"
    wait_until(lambda: path.exists() and b'"status"' in path.read_bytes())
    family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
    for process in family:
        process.send_signal(signal.SIGSTOP)
    time.sleep(5)
    for process in family:
        process.send_signal(signal.SIGCONT)
        time.sleep(0.2)

    printed, _ = run.communicate(timeout=300)
    assert run.returncode == 0, printed


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        (Reason.OUT_OF_MEMORY, 1),
        (Reason.CPU_DIED, 1),
        (Reason.DEVICE_REFUSES, 1),
        (Reason.WIDE_BOUND, 1),
        (Reason.OUT_OF_TIME, 0),
    ],
)
def test_diff_fails_for_a_cell_that_was_tried_and_not_judged(mpsdiff, tmp_path, reason, code):
    lost = [case(each, reason.status, reason=reason) for each in (CEIL, CEIL_OFFSET)]
    write_run(tmp_path / "old.jsonl", plan())
    write_run(tmp_path / "new.jsonl", plan(*lost))
    write_run(tmp_path / "partly.jsonl", plan(lost[0]))

    assert mpsdiff("diff", "old.jsonl", "new.jsonl").returncode == code
    assert mpsdiff("diff", "old.jsonl", "partly.jsonl").returncode == 0
