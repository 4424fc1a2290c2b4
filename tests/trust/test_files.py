"""No command deletes or overwrites a file that it did not write."""

import gzip
import os
import sys

import pytest

from harness.results.run import read_run
from tests.report.runs import CEIL, case, plan, write_run

RUN = ["run", "--op", "neg", "--dtype", "float32", "--check", "forward", "--device", "cpu"]


def test_a_gzipped_run_leaves_the_plain_one_of_its_name(mpsdiff, tmp_path):
    plain = tmp_path / "night.jsonl"
    plain.write_text("mine")
    assert mpsdiff(*RUN, "--out", "night.jsonl.gz").returncode == 0
    assert plain.read_text() == "mine"
    assert read_run(tmp_path / "night.jsonl.gz").outcomes
    assert {each.name for each in tmp_path.iterdir()} == {"night.jsonl", "night.jsonl.gz"}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("notes.csv.gz", [*RUN, "--out", "notes.csv.gz"]),
        ("notes.txt", [*RUN, "--junitxml", "notes.txt"]),
        ("notes.txt", ["merge", "old.jsonl", "--out", "notes.txt"]),
        ("notes.gz", ["merge", "old.jsonl", "--out", "notes.gz"]),
        ("site/index.html", ["report", "old.jsonl", "--out", "site"]),
        ("site/matrix.csv", ["report", "old.jsonl", "--out", "site"]),
        ("found/index.html", ["triage", "old.jsonl", "--out", "found"]),
        ("found/01-ceil-wrong-values/cases.txt", ["triage", "old.jsonl", "--out", "found"]),
        ("mine.yaml", ["watch", "--device", "cpu", "--capture", "mine.yaml", "train.py"]),
    ],
)
def test_anothers_file_is_refused(mpsdiff, tmp_path, name, words):
    write_run(tmp_path / "old.jsonl", plan(case(CEIL, "wrong-values")))
    (tmp_path / "train.py").write_text("import torch\ntorch.ones(3).sin()\n")
    mine = tmp_path / name
    mine.parent.mkdir(parents=True, exist_ok=True)
    content = gzip.compress(b"mine") if name.endswith(".gz") else b"mine"
    mine.write_bytes(content)

    done = mpsdiff(*words)

    assert done.returncode == 4, done.stdout + done.stderr
    assert mine.read_bytes() == content


def test_the_junit_report_may_not_be_the_run(mpsdiff, tmp_path):
    earlier = write_run(tmp_path / "run.jsonl", plan()).read_bytes()
    done = mpsdiff(*RUN, "--out", "run.jsonl", "--junitxml", "./run.jsonl")
    assert done.returncode == 4
    assert (tmp_path / "run.jsonl").read_bytes() == earlier


@pytest.mark.parametrize(
    "call",
    [
        "torch.PyTorchFileWriter",
        "torch.save",
        "torch.from_file",
        "torch.ops.aten.from_file",
        "torch.hub.load",
        "torch.ops.load_library",
        "torch.serialization.os.remove",
        "operator.attrgetter",
        "os.remove",
    ],
)
def test_a_spec_may_call_only_ops_and_modules(mpsdiff, tmp_path, call):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "my.yaml").write_text(
        f"version: 2\nops:\n  mine: {{call: {call}, args: {{f: {{text: notes.txt}}}}}}\n"
    )
    linted = mpsdiff("lint", "my.yaml")
    assert linted.returncode == 4
    assert "my.yaml:3" in linted.stderr and call in linted.stderr
    if call == "torch.PyTorchFileWriter":
        assert mpsdiff("run", "--specs", "my.yaml", "--device", "cpu").returncode == 3
        assert mpsdiff("repro", "mine/forward/float32", "--specs", "my.yaml").returncode == 4
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_without_torch_lint_checks_the_rest_and_says_so(mpsdiff, tmp_path):
    (tmp_path / "torch.py").write_text("raise ImportError('no torch here')")
    (tmp_path / "my.yaml").write_text("version: 2\nops:\n  neg: {like: unary}\n")
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    done = mpsdiff("lint", "my.yaml", env=env)

    assert done.returncode == 0
    assert "what the specs call was not checked" in done.stdout
    assert mpsdiff("lint", "my.yaml", "--python", sys.executable, env=env).returncode == 4


def test_lint_notes_a_call_into_a_module_that_is_not_imported(mpsdiff, tmp_path):
    (tmp_path / "mine.py").write_text("def twice(x):\n    return 2 * x\n")
    (tmp_path / "my.yaml").write_text(
        "version: 2\nops:\n"
        "  twice: {call: mine.twice, args: {x: {shape: [3]}}}\n"
        "  save: {call: numpy.save, args: {x: {shape: [3]}}}\n"
    )

    done = mpsdiff("lint", "my.yaml", "--import", "mine.py")

    assert done.returncode == 0
    assert "my.yaml:4: a run may call numpy.save only with --import numpy" in done.stdout
    assert "but for the calls that were not checked" in done.stdout
    assert "mine.twice" not in done.stdout
