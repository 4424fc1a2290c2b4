"""Repair, the search for a NaN's origin, and workarounds."""

import json
import re
import subprocess
import sys

import psutil
import pytest
import torch

from harness.model.errors import Exit
from tests.conftest import STANDIN
from tests.watch.replays import PROGRAMS
from tests.watch.test_context import python

LATE_FAULTS = PROGRAMS / "late_faults.py"


@pytest.fixture(scope="module")
def mended(standin, tmp_path_factory):
    program = PROGRAMS / "mending.py"
    replays = re.findall(r'^    "([a-z-]+)": \(', program.read_text(), re.MULTILINE)
    planted = [*replays, "tanh-overflows", "sigmoid-in-place-overflows"]
    env = standin(faults=planted, catalogue=[STANDIN / "recent.py", LATE_FAULTS])
    done = python(program, cwd=tmp_path_factory.mktemp("mended"), env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_repair_gives_each_witness_the_cpus_answer(mended):
    assert not any(mended["plain"].values())
    repaired = mended["repaired"]
    assert [name for name, agrees in repaired["result"].items() if not agrees] == []
    assert len(repaired["findings"]) == len(mended["plain"])
    assert repaired["exit"] == Exit.UNEXPECTED
    assert "Calls that got the CPU's result: aten.lstm (1)" in repaired["text"]


def test_a_workaround_gives_each_witness_the_cpus_answer(mended):
    assert mended["worked around"] == dict.fromkeys(mended["plain"], True)


def test_a_workaround_takes_only_the_calls_that_meet_its_trigger_in_any_thread(mended):
    assert mended["by trigger"] == [True, False, False, False]


def test_a_nan_of_unknown_origin_does_not_clear_the_device(mended):
    stray = mended["stray"]
    assert (stray["findings"], stray["exit"]) == ([], Exit.INTERRUPTED)
    assert "A NaN reached aten.argmax" in stray["text"]


def test_screening_judges_a_call_that_has_overwritten_its_input(mended):
    assert mended["screened"]["findings"] == ["aten.sigmoid_"]


def test_the_programs_own_nan_is_traced_and_a_mask_is_no_news(mended):
    own, mask = mended["own NaN"], mended["mask"]
    assert own["exit"] == mask["exit"] == Exit.OK
    assert "The first NaN seen comes from aten.log" in own["text"]
    assert "The CPU gives it too" in own["text"]
    assert "infinity" not in mask["text"] and "NaN" not in mask["text"]


def test_a_second_pass_finds_a_late_nan_in_a_project_with_its_own_harness(standin, tmp_path):
    (tmp_path / "harness").mkdir()
    (tmp_path / "harness" / "__init__.py").touch()
    (tmp_path / "harness" / "model.py").write_text("OWNER = 'the user'")
    (tmp_path / "train.py").write_text((PROGRAMS / "late_nan.py").read_text())
    env = standin(faults=["tanh-overflows"], catalogue=[LATE_FAULTS])

    done = python("-m", "mpsdiff", "watch", "--out", "out", "train.py", cwd=tmp_path, env=env)

    assert done.returncode == 1, done.stderr
    assert "1. aten.tanh: wrong-nonfinite in forward, at train.py:20" in done.stdout
    assert "fails in a fresh process too" in done.stdout
    assert "in other threads: aten.neg (1)" in done.stdout
    assert re.search(r"repeats that sampling passed over: [1-9]\d\d", done.stdout)
    stray, origin = (
        int(re.search(r"\(call (\d+)\)", each)[1]) for each in (done.stderr, done.stdout)
    )
    assert 0 < stray - origin < 6, "both passes draw the same random numbers"
    assert done.stderr.count("spike") == 1
    assert len((tmp_path / "log.txt").read_text().split()) == 59
    assert torch.load(tmp_path / "last.pt") == 59


def test_killing_the_command_ends_the_program_and_its_workers(tmp_path):
    (tmp_path / "idle.py").write_text(
        "import os, subprocess, time\n"
        "print(os.getpid(), subprocess.Popen(['sleep', '120']).pid, flush=True)\n"
        "time.sleep(120)\n"
    )
    words = [sys.executable, "-m", "harness", "watch", "--device", "cpu", "idle.py"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as command:
        command.stdout.readline()
        family = [psutil.Process(int(each)) for each in command.stdout.readline().split()]
        command.kill()
        assert command.stdout.read() == ""  # it ends once both have closed it
    _, left = psutil.wait_procs(family, timeout=1)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in left)
