"""A leak on the device or on the host is found, and a cache that fills is not taken for one."""

import os
import subprocess
import sys

from harness.model.kinds import Kind
from harness.model.status import Status
from harness.model.wire import WriteScript
from harness.plan.resolve import case_named
from harness.results.run import read_run
from harness.script import script_for
from harness.spec.catalog import load_catalog
from tests.conftest import TESTS

UNARY = TESTS.parent / "opspecs" / "unary.yaml"
MISHAPS = ["result-is-never-freed", "strided-call-leaks-on-the-host", "cache-fills-and-stops"]


def test_leaks_are_found_and_reproduced(mpsdiff, standin, tmp_path):
    env = standin(faults=MISHAPS)
    selection = ["--specs", UNARY, "--op", "exp,sin,tanh", "--tier", "ci", "--check", "leak"]
    done = mpsdiff("run", *selection, "--xfail", "none", "--out", "run.jsonl", env=env)
    outcomes = read_run(tmp_path / "run.jsonl").outcomes

    assert done.returncode == 1
    leak = outcomes["exp/leak/float32"]
    assert (leak.kind, leak.detail) == (
        Kind.LEAKED,
        "the device's memory grows by 240 bytes a call",
    )
    assert leak.known.alone
    assert outcomes["sin/leak/float32"].status is Status.PASS
    on_the_host = {
        each.known.result for each in outcomes.values() if each.op == "sin" and each.kind
    }
    assert on_the_host == {"the process's memory"}
    assert {each.status for each in outcomes.values() if each.op == "tanh"} == {Status.PASS}

    case = case_named(load_catalog([UNARY]), leak.id)
    script = script_for(WriteScript(case, "mps", leak))
    failed = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | env, capture_output=True, text=True
    )
    assert "bytes lost with each call" in failed.stderr


def test_a_heap_that_settles_slowly_is_no_leak(mpsdiff, standin):
    env = standin(faults=["heap-settles-slowly"])
    done = mpsdiff("run", "--specs", UNARY, "--case", "cos/leak/float32", env=env)

    assert done.returncode == 0, done.stdout
