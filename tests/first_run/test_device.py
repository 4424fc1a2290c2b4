"""What torch already says is expected, and what is the device's own fault is blamed once."""

import csv
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

from harness.model.needs import Need, Probe
from harness.model.status import Reason
from harness.plan.resolve import case_named
from harness.spec.catalog import load_catalog
from tests.conftest import run_mpsdiff
from tests.engine.support import cases, outcomes_in

FAULTS = [Path(__file__).with_name("faults.py")]
BAD_DOWNLOAD = "cpu/forward/float16"
NO_BFLOAT16 = "empty/forward/bfloat16/variant:held"
UNDECLARED = ["special.airy_ai/forward/float32", "special.ndtri/forward/float32"]

# For each case: `pass`, a kind of failure, or the need that keeps it from being judged.
EXPECTED = {
    "sin/forward/float32": "pass",
    "sin/chain/float32": "pass",
    "cpu/chain/float32": "wrote-outside",
    "mul/forward/float32": "wrong-values",
    "mul/backward/float32": "wrong-values",
    "sin/forward/float16": Need.DOWNLOAD,
    "flip/forward/float16": Need.DOWNLOAD,
    "half/forward/float32": Need.DOWNLOAD,
    "flip/forward/int8": Need.UPLOAD,
    "flip/forward/int16": "pass",
    "neg/forward/int16/S:1025": Need.DOWNLOAD,
    "neg/forward/int16/S:4099": Need.DOWNLOAD,
    "sin/forward/bfloat16": Need.ALLOCATION,
    "bfloat16/forward/float32": Need.ALLOCATION,
    "neg/forward/int32": Need.KERNELS,
    UNDECLARED[0]: "unsupported",
    UNDECLARED[1]: "fell-back",
    "roll/forward/float32": "unsupported",
    "tan/forward/float32": "fell-back",
    "sinh/forward/int64": "unsupported",
}


class Ran(NamedTuple):
    folder: Path
    printed: str
    outcomes: dict


@pytest.fixture(scope="module")
def ran(standin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("device")
    faults = ["copies-are-wrong", "bfloat16-is-missing", "kernels-are-wrong", "kernels-are-lacking"]
    words = ["run", *cases(*EXPECTED), "--max-memory", "2GB", "--out", "run.jsonl"]
    done = run_mpsdiff(*words, cwd=folder, env=standin(faults=faults, catalogue=FAULTS))
    assert done.returncode == 1, done.stdout + done.stderr
    return Ran(folder, done.stdout, outcomes_in(folder))


@pytest.mark.parametrize("case_id", EXPECTED)
def test_a_case_is_judged_only_if_what_it_rests_on_is_sound(ran, case_id):
    outcome = ran.outcomes[case_id]
    found = outcome.kind or outcome.status
    if outcome.reason is Reason.SELF_TEST:
        found = ran.outcomes[outcome.known.rests_on].known.need
    assert found == EXPECTED[case_id], outcome.detail


def test_each_fault_of_the_device_is_one_failure(ran):
    findings = [each for each in ran.outcomes.values() if each.known.need]
    dtypes = sorted(each.dtype for each in findings)
    assert dtypes == ["bfloat16", "float16", "int16", "int32", "int8"]
    assert ran.outcomes[NO_BFLOAT16].kind == "unsupported"
    assert "copying float16 from the device fails" in ran.outcomes[BAD_DOWNLOAD].detail


def test_a_finding_has_the_id_of_a_case_that_can_be_run():
    catalog = load_catalog([])
    probes = [Probe(need, "float16") for need in Need]
    probes += [Probe(need, "uint16", 1025) for need in (Need.UPLOAD, Need.DOWNLOAD)]
    for probe in probes:
        assert case_named(catalog, probe.case_id).id == probe.case_id


def test_only_what_torch_declares_missing_needs_no_entry(ran, night):
    run = ran.folder / "run.jsonl"
    news = re.findall(r"NEW FAILURE (\S+):", night.check(run, code=1))
    assert {"roll", "tan"} <= set(news)
    assert not {"special.airy_ai", "special.ndtri"} & set(news)
    assert "NEW FAILURE special.airy_ai" in night.check(run, "--xfail", "none", code=1)
    assert "native_functions.yaml" in night.command("xfail", "explain", UNDECLARED[0], "--run", run)
    night.update(run)
    night.check(run)
    assert "airy" not in night.text("common") + night.text("macos-15")


def test_a_kernel_that_torch_declares_missing_is_in_the_matrix(ran, night):
    night.command("report", ran.folder / "run.jsonl", "--out", "site")
    for name, word in (("matrix.csv", "known"), ("support.csv", "unsupported")):
        rows = csv.reader((night.folder / "site" / name).read_text().splitlines())
        assert [word in row[2] for row in rows if row[0] == "special.airy_ai"] == [True]


def test_the_console_shows_each_cause_once_and_the_gravest_first(ran):
    shown = re.findall(r"^NEW FAILURE (\S+)$", ran.printed, re.MULTILINE)
    assert {BAD_DOWNLOAD, NO_BFLOAT16} <= set(shown[:4])
    assert shown[4:] == ["cpu/chain/float32", "mul/forward/float32"]
    assert "mul: 2 wrong-values in float32" in ran.printed
    assert "NEW REFUSALS 3 cases of roll, sinh, tan " in ran.printed
    steps = ran.printed.partition("\nnext:\n")[2].splitlines()
    commands = [shlex.split(step, comments=True)[1:3] for step in steps]
    assert commands == [["triage", "run.jsonl"], ["xfail", "update"], ["report", "run.jsonl"]]


def test_the_gpu_may_take_only_what_the_cpu_leaves(ran):
    allowed, resident = map(int, (ran.folder / "memory.log").read_text().split())
    assert allowed + resident == pytest.approx(2**31, rel=0.02)


def test_a_dead_compiler_stops_the_run_and_blames_no_op(mpsdiff, standin, tmp_path):
    env = standin(faults=["compiler-dies"], catalogue=FAULTS)
    words = ["run", *cases("sin/forward/float32", "cos/forward/float32"), "--out"]

    during = mpsdiff(*words, "during.jsonl", env=env)
    assert during.returncode == 2 and "runs no kernels" in during.stderr
    assert not any(each.kind for each in outcomes_in(tmp_path, "during.jsonl").values())

    before = mpsdiff(*words, "before.jsonl", env=env)
    assert before.returncode == 4 and "runs no kernels" in before.stderr
    assert not (tmp_path / "before.jsonl").exists()
