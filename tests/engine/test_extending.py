"""Makes the changes that docs/architecture.md shows, each to one file of a copy, and uses them."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from tests.conftest import TESTS, run_mpsdiff

ROOT = TESTS.parent
MINE = """
import warnings

import torch


def misreads(x):
    return x.neg() + (x.is_mps and x.dim() > 0 and x.stride(-1) == 3)


def warns(x):
    if x.is_mps:
        warnings.warn("this is slow")
    return x.neg()


def dislikes_parameters(x):
    return x.neg() + (x.is_mps and isinstance(x, torch.nn.Parameter))
"""
SPECS = """version: 2
templates:
  mine: {dtypes: float32, differentiable: false, args: {x: {shape: [4, 5]}}}
ops:
  misreads: {like: mine, call: mine.misreads}
  warns: {like: mine, call: mine.warns}
  dislikes_parameters: {like: mine, call: mine.dislikes_parameters}
"""
USING = ["--specs", "mine.yaml", "--import", "mine.py"]


def shown_under(heading):
    page = (ROOT / "docs" / "architecture.md").read_text()
    return re.search(rf"### {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]


def insert(path, before, lines):
    text = path.read_text()
    assert text.count(before) == 1
    path.write_text(text.replace(before, lines + before))


@pytest.fixture(scope="module")
def extended(standin, tmp_path_factory):
    """`python -m harness` finds the copy, since it is in the working folder."""
    folder = tmp_path_factory.mktemp("extended")
    for name in ("harness", "opspecs", "xfail"):
        shutil.copytree(ROOT / name, folder / name)
    model = folder / "harness" / "model"
    row_of_layout, row_of_kind = (
        textwrap.indent(shown_under(each), "    ") for each in ("A layout", "A kind of failure")
    )
    insert(model / "layout.py", '    "negated": ', row_of_layout)
    insert(model / "kinds.py", "    FELL_BACK = ", row_of_kind)
    insert(model / "operand_kinds.py", "ON_DEVICE = ", shown_under("A kind of operand"))
    (folder / "harness" / "checks" / "quiet.py").write_text(shown_under("A check"))
    (folder / "mine.py").write_text(MINE)
    (folder / "mine.yaml").write_text(SPECS)

    done = run_mpsdiff(
        "run", *USING, "--tier", "ci", "--out", "run.jsonl", cwd=folder, env=standin()
    )
    assert done.returncode == 1, done.stdout + done.stderr
    return folder, done.stdout


@pytest.mark.parametrize(
    ("case_id", "kind"),
    [
        ("misreads/forward/float32/x.layout:stepped_by_three", "wrong-values"),
        ("warns/quiet/float32", "warned"),
        ("dislikes_parameters/forward/float32/x.shape:parameter", "wrong-values"),
    ],
)
def test_the_addition_finds_its_bug_and_scripts_it(extended, standin, case_id, kind):
    folder, printed = extended
    assert f"NEW FAILURE {case_id}\n  {kind}: " in printed

    script = run_mpsdiff("repro", case_id, *USING, cwd=folder, env=standin()).stdout
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder,
        env=os.environ | standin(),
        capture_output=True,
        text=True,
    )
    assert re.search("AssertionError|UserWarning", done.stderr), script + done.stderr
    assert done.returncode == 1


def test_triage_the_lists_and_the_report_know_the_additions(extended, standin):
    def succeeds(*words):
        done = run_mpsdiff(*words, cwd=extended[0], env=standin())
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    said = succeeds("triage", "run.jsonl", "--import", "mine.py", "--out", "found")
    assert "prints a warning" in said
    assert "an nn.Parameter" in said
    succeeds("report", "run.jsonl", "--out", "site")
    assert "warned" in (extended[0] / "site" / "matrix.json").read_text()
    assert "expect: warned" in succeeds("xfail", "update", "run.jsonl", "--xfail", "own", "--write")
    succeeds("xfail", "check", "run.jsonl", "--xfail", "own")


def test_planning_with_every_check_loads_no_torch():
    program = (
        "import sys; from harness.cli import main;"
        "main(['list', '--op', 'add', '--tier', 'nightly', '--count']);"
        "main(['list', '--op', 'add', '--check', 'compile', '--count']);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
