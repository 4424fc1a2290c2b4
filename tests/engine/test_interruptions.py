"""Kills, full disks and rivals.

None loses a recorded outcome, passes a case that did not run, or leaves a process.
"""

import gzip
import os
import resource
import signal
import subprocess
import sys

import pytest

from harness.model.errors import InputError
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.results.run import read_run
from tests.conftest import run_mpsdiff
from tests.engine.support import (
    OUT,
    SAMPLE,
    STEPPED_EXP,
    not_passed,
    outcomes_in,
    processes_in,
    start,
    wait_until,
)

RUN = ["run", *SAMPLE, "--op", "exp", "--dtype", "float32,int8,bool", "--tier", "ci", *OUT]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, standin):
    folder = tmp_path_factory.mktemp("unbroken")
    assert run_mpsdiff(*RUN, cwd=folder, env=standin()).returncode == 0
    return read_run(folder / "run.jsonl")


def assert_resumes(mpsdiff, standin, folder, unbroken):
    wait_until(lambda: not processes_in(folder))
    assert not read_run(folder / "run.jsonl").is_complete
    assert mpsdiff(*RUN, "--resume", env=standin()).returncode == 0
    resumed = read_run(folder / "run.jsonl")
    assert resumed.is_complete and resumed.outcomes == unbroken.outcomes
    assert (folder / "run.jsonl").read_text().count('{"id"') == len(unbroken.outcomes)


@pytest.mark.parametrize(
    ("sent", "workers"), [(signal.SIGINT, "0"), (signal.SIGKILL, "0"), (signal.SIGKILL, "2")]
)
def test_a_stopped_run_opens_and_resumes(mpsdiff, standin, tmp_path, unbroken, sent, workers):
    process = start(tmp_path, [*RUN, "-n", workers], standin(faults=["kernel-hangs"]))
    wait_until((tmp_path / "hanging.happened").exists)
    rival = mpsdiff(*RUN, env=standin())
    assert rival.returncode == 4 and "another run is writing it" in rival.stderr
    os.kill(process.pid, sent)
    assert process.wait(60) == (2 if sent == signal.SIGINT else -sent)
    wait_until(lambda: not processes_in(tmp_path), seconds=40)
    assert "Traceback" not in process.communicate()[0]
    assert STEPPED_EXP not in outcomes_in(tmp_path)
    assert "exp/float32" in read_run(tmp_path / "run.jsonl").missing_cells
    assert_resumes(mpsdiff, standin, tmp_path, unbroken)


def test_a_killed_child_costs_one_case(mpsdiff, standin, tmp_path, unbroken):
    assert mpsdiff(*RUN, env=standin(faults=["child-is-killed"])).returncode == 1
    [killed] = not_passed(tmp_path).values()
    assert (killed.kind, killed.evidence.signal, killed.evidence.alone) == (
        Kind.CRASH,
        "SIGKILL",
        False,
    )
    assert outcomes_in(tmp_path).keys() == unbroken.outcomes.keys()


def test_a_killed_worker_has_its_cell_run_again(mpsdiff, standin, tmp_path, unbroken):
    done = mpsdiff(*RUN, "-n", "2", env=standin(faults=["worker-is-killed"]))
    assert (tmp_path / "kill.happened").exists()
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcomes_in(tmp_path) == unbroken.outcomes
    wait_until(lambda: not processes_in(tmp_path))


def test_a_full_disk_stops_the_run_and_keeps_what_was_written(mpsdiff, standin, tmp_path, unbroken):
    done = subprocess.run(
        [sys.executable, "-m", "harness", *RUN],
        cwd=tmp_path,
        env=os.environ | standin() | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3 and "--resume" in done.stderr and "Traceback" not in done.stderr
    assert len(outcomes_in(tmp_path)) > 10
    assert_resumes(mpsdiff, standin, tmp_path, unbroken)


def test_a_run_cut_at_any_byte_opens_with_the_outcomes_before_the_cut(unbroken, tmp_path):
    whole, path = unbroken.path.read_bytes(), tmp_path / "cut.jsonl"
    header = whole.index(b"\n")
    for cut in [*range(2500), *range(len(whole) - 300, len(whole) - 1)]:
        path.write_bytes(whole[:cut])
        if cut < header:
            with pytest.raises(InputError, match=r"cut within its first line|not a run file"):
                read_run(path)
            continue
        run = read_run(path)
        assert not run.is_complete
        assert len(run.outcomes) == sum(
            line.startswith(b'{"id"') and line.endswith(b"}") for line in whole[:cut].split(b"\n")
        )


@pytest.mark.parametrize(
    "change",
    [
        gzip.compress,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n") + b"\r\n",
        bytes.strip,
    ],
)
def test_a_run_opens_as_it_gets_saved(unbroken, tmp_path, change):
    (tmp_path / "saved").write_bytes(change(unbroken.path.read_bytes()))
    run = read_run(tmp_path / "saved")
    assert run.is_complete and run.outcomes == unbroken.outcomes


def test_resume_refuses_another_platform_or_plan(mpsdiff, standin, tmp_path, unbroken):
    kept = unbroken.path.read_bytes()[:3000]
    (tmp_path / "run.jsonl").write_bytes(kept)
    platform = mpsdiff(*RUN, "--resume", env=standin(macos="26.0"))
    plan = mpsdiff(*RUN, "--resume", "--tier", "smoke", env=standin())
    assert (platform.returncode, plan.returncode) == (4, 4)
    assert "macos 15.1 and 26.0" in platform.stderr and "tier was 'ci'" in plan.stderr
    assert (tmp_path / "run.jsonl").read_bytes() == kept


def test_a_budget_goes_breadth_first_and_resume_does_the_rest(mpsdiff, standin, tmp_path, unbroken):
    done = mpsdiff(*RUN, "--budget", "12s", "--timeout", "12", env=standin(faults=["kernel-hangs"]))
    outcomes = outcomes_in(tmp_path)
    smoke = mpsdiff("list", *RUN[1:7]).stdout.split()
    assert done.returncode in (1, 5)
    assert list(outcomes)[: len(smoke)] and set(list(outcomes)[: len(smoke)]) == set(smoke)
    postponed = {key for key, outcome in outcomes.items() if outcome.status is Status.NOT_RUN}
    assert postponed
    mpsdiff(*RUN, "--resume", env=standin())
    assert outcomes_in(tmp_path).keys() == unbroken.outcomes.keys()
    assert postponed.isdisjoint(not_passed(tmp_path))


def test_a_file_that_is_no_run_is_never_overwritten(mpsdiff, tmp_path):
    (tmp_path / "run.jsonl").write_text("my notes\n")
    done = mpsdiff(*RUN, "--device", "cpu")
    assert done.returncode == 4 and "is not a run file" in done.stderr
    assert (tmp_path / "run.jsonl").read_text() == "my notes\n"


def test_a_child_that_cannot_start_is_bad_usage(mpsdiff, tmp_path):
    (tmp_path / "python").write_text("#!/bin/sh\necho 'No module named torch' >&2\nexit 1\n")
    (tmp_path / "python").chmod(0o755)
    done = mpsdiff(*RUN, "--python", tmp_path / "python")
    assert done.returncode == 4 and "No module named torch" in done.stderr
    assert not (tmp_path / "run.jsonl").exists()
