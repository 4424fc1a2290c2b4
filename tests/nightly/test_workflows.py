"""Lints the workflows, and runs the scripts of their steps as a runner would."""

import math
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from harness.expectations.lists import load_lists
from harness.results.run import read_run
from tests.conftest import SAMPLE_SPECS, TESTS
from tests.expectations.nights import mac, when_offset

ROOT = TESTS.parent
NIGHTLY = yaml.safe_load((ROOT / ".github/workflows/nightly.yml").read_text())
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]


def step(job, name, folder, **variables):
    """The step's exit code, and its outputs."""
    script = next(each["run"] for each in job["steps"] if each.get("id") == name)
    files = {
        "GITHUB_OUTPUT": folder / "output",
        "GITHUB_STEP_SUMMARY": folder / "summary.md",
        "RUNNER_TEMP": folder,
    }
    files["GITHUB_OUTPUT"].write_text("")
    environment = os.environ | {
        key: str(value) for key, value in (NIGHTLY["env"] | files | variables).items()
    }
    environment["PATH"] = os.pathsep.join(
        [str(folder / "bin"), str(Path(sys.executable).parent), environment["PATH"]]
    )
    done = subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
    )
    return done.returncode, dict(
        line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines()
    )


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflows():
    done = subprocess.run(
        ["actionlint", *ROOT.glob(".github/workflows/*.yml")],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_matrix_has_every_shard():
    job = NIGHTLY["jobs"]["shard"]
    assert job["strategy"]["matrix"]["shard"] == list(
        range(1, int(job["env"]["SHARD"].rpartition("/")[2]) + 1)
    )


def test_a_night_leaves_one_of_five_macs_for_pull_requests():
    strategy = NIGHTLY["jobs"]["shard"]["strategy"]
    assert math.prod(map(len, strategy["matrix"].values())) <= strategy["max-parallel"] < 5


def test_a_mac_gets_the_newest_torch_that_the_lists_cover(tmp_path):
    uname = tmp_path / "uname"
    uname.write_text("#!/bin/sh\necho Darwin\n")
    uname.chmod(0o755)
    done = subprocess.run(
        ["make", "--dry-run", "run", f"VENV={tmp_path}/venv"],
        cwd=ROOT,
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    [version] = re.findall(r"torch==([\d.]+)", done.stdout)
    assert f"version: {version} " in (ROOT / ".github/workflows/pull-request.yml").read_text()

    major, minor, _ = map(int, version.split("."))
    entries = load_lists([ROOT / "xfail"]).entries["mps"]
    assert not all(entry.when.mismatch(mac(torch=version)) for entry in entries)
    assert all(entry.when.mismatch(mac(torch=f"{major}.{minor + 1}.0")) for entry in entries)


@pytest.mark.parametrize(
    ("answer", "version"), [("torch (2.15.0.dev20260301)", "2.15.0.dev20260301"), ("", None)]
)
def test_every_shard_is_told_one_version(tmp_path, answer, version):
    pip = tmp_path / "bin" / "python"
    pip.parent.mkdir()
    pip.write_text(f"#!/bin/sh\necho '{answer}'\necho 'Available versions: 1, 2'\n")
    pip.chmod(0o755)
    code, outputs = step(NIGHTLY["jobs"]["versions"], "newest", tmp_path)
    assert (code == 0, outputs.get("nightly")) == (version is not None, version)


def test_a_shard_leaves_news_to_the_gate_but_fails_if_it_cannot_run(tmp_path, standin):
    job = NIGHTLY["jobs"]["shard"]
    (tmp_path / "pyproject.toml").write_text('[tool.mpsdiff]\nop = "roll"\ndtype = "float32"\n')
    variables = standin("26.0", ["core-roll-not-implemented"]) | {
        "TIER": "smoke",
        "WORKERS": 1,
        "NAME": "mac",
    }
    code, outputs = step(job, "fixed", tmp_path, SHARD="1/1", **variables)
    assert code == 0
    assert (
        step(
            job,
            "seeded",
            tmp_path,
            SHARD="1/1",
            SPENT=int(outputs["seconds"]) + 50,
            GITHUB_RUN_ID=12345678901,
            **variables,
        )[0]
        == 0
    )
    runs = [read_run(tmp_path / "shards" / name) for name in ("mac.jsonl.gz", "mac-seed.jsonl.gz")]
    assert [{each.seeded for each in run.outcomes.values() if each.kind} for run in runs] == [
        {False},
        {True},
    ]
    assert step(job, "fixed", tmp_path, SHARD="5/4", **variables)[0] != 0


def test_a_night_is_merged_reported_and_gated_on_its_fixed_plan(night):
    job, folder = NIGHTLY["jobs"]["report"], night.folder
    (folder / "shards").mkdir()
    for index in (1, 2):
        for run in (
            night.run(shard=f"{index}/2", platform=mac(macos="15.1")),
            night.run(when_offset, shard=f"{index}/2", platform=mac(macos="15.1"), seed=9),
            night.run(when_offset, shard=f"{index}/2"),
        ):
            run.rename(folder / "shards" / run.name)
    assert [step(job, name, folder)[0] for name in ("merge", "render", "gate")] == [0, 0, 1]
    assert "ceil" in (folder / "summary.md").read_text()
    assert (folder / "site" / "index.html").is_file()
    assert any((folder / "history").iterdir())
    night.update(*folder.glob("runs/fixed-*"))
    assert step(job, "gate", folder)[0] == 0
    (folder / "shards" / run.name).unlink()
    assert [step(job, name, folder)[0] for name in ("merge", "gate")] == [0, 2]


def test_the_action_reports_before_it_fails(tmp_path, standin):
    specs = shutil.copy(SAMPLE_SPECS, tmp_path / "my $(specs).yaml")
    inputs = {
        "TIER": "ci",
        "DEVICE": "mps",
        "OPS": "ce*",
        "SPECS": specs,
        "XFAIL": "",
        "ARGUMENTS": "-x\n--dtype float1*",
    }
    code, outputs = step(
        ACTION, "run", tmp_path, **inputs, **standin(faults=["core-ceil-ignores-offset"])
    )
    assert (code, outputs["exit-code"]) == (0, "1")
    assert read_run(Path(outputs["folder"], "run.jsonl.gz")).cells == ["ceil/float16"]
    assert step(ACTION, "render", tmp_path, FOLDER=outputs["folder"], XFAIL="")[0] == 0
    assert "ceil" in (tmp_path / "summary.md").read_text()
    assert step(ACTION, "gate", tmp_path, CODE=outputs["exit-code"])[0] == 1
