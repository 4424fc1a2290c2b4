import os
import subprocess
import sys
import time

import psutil

from harness.model.status import Status
from harness.results.run import read_run
from tests.conftest import SAMPLE_SPECS

SAMPLE = ["--specs", str(SAMPLE_SPECS)]
OUT = ["--xfail", "none", "--out", "run.jsonl"]
STEPPED_EXP = "exp/forward/float32/input.layout:stepped"


def cases(*ids):
    return [word for each in ids for word in ("--case", each)]


def outcomes_in(folder, name="run.jsonl"):
    return read_run(folder / name).outcomes


def not_passed(folder):
    return {
        key: outcome
        for key, outcome in outcomes_in(folder).items()
        if outcome.status not in (Status.PASS, Status.REFUSED)
    }


def start(folder, words, env):
    command = [sys.executable, "-m", "harness", *words]
    return subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def processes_in(folder):
    """Those that work in this folder: a run's whole family, even once orphaned."""
    found = psutil.process_iter(["cwd", "status"])
    return [
        each
        for each in found
        if each.info["cwd"] == str(folder) and each.info["status"] != psutil.STATUS_ZOMBIE
    ]
