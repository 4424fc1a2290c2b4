"""docs/guides/snippet.md: from a user's few lines to a finding with all its files."""

import json
import os
import subprocess
import sys

import pytest

from tests.guides.following import Guide
from tests.triage.test_scripts import verdicts

BUG = ["topk-stops-at-16"]


@pytest.fixture(scope="module")
def found(standin, tmp_path_factory):
    """The finding, and its folder."""
    folder = tmp_path_factory.mktemp("snippet")
    Guide("snippet.md", folder).follow(standin(faults=BUG))
    (finding,) = json.loads((folder / "found/findings.json").read_text())["findings"]
    return finding, folder / "found" / finding["folder"]


def test_the_faulty_call_is_shrunk_under_its_spec_to_its_boundary(found):
    finding, _ = found
    assert finding["case"].startswith("topk/") and finding["confirmed"] and finding["shrunk"]
    assert finding["explanation"][0] == "Fails only when `k` is 17 or more."
    assert len(finding["script"].splitlines()) <= 25


def test_the_workaround_is_for_the_trigger_alone_and_was_tried(found):
    finding, folder = found
    assert "lambda k: k >= 17" in (folder / "workaround.py").read_text()
    assert "Its script passes with it" in finding["workaround"]
    assert "PyTorch version:" in (folder / "issue.md").read_text()


def test_the_test_fails_with_the_bug_and_the_script_passes_without(found, standin):
    (test,) = found[1].glob("test_*.py")
    command = [sys.executable, test]
    in_ci = os.environ | {"CI": "true"}  # torch's testing code behaves otherwise there
    broken = subprocess.run(command, env=in_ci | standin(faults=BUG), capture_output=True)
    assert broken.returncode == 1 and b"Mismatched elements" in broken.stderr
    script = str(found[1] / "repro.py")
    assert verdicts([script], os.environ | standin()) == {script: "passes"}


def test_a_finding_is_not_replaced_by_its_own_triage(found, mpsdiff):
    done = mpsdiff("triage", found[1] / "repro.py", "--out", found[1].parent)
    assert done.returncode == 4 and "--out" in done.stderr


def test_a_projects_own_pytest_run_leaves_the_test_alone(found):
    project = found[1].parents[1]
    (project / "test_own.py").write_text("def test_own(): pass\n")
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q"]
    collected = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout
    assert "1 test collected" in collected
