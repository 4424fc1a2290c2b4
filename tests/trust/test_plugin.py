"""`-p harness.plugin` in a project that has tests, and plugins, of its own."""

import os
import re
import subprocess
import sys

import pytest

from tests.engine.support import outcomes_in

PROJECT = """
[tool.mpsdiff]
specs = "my.yaml"
out = "run.jsonl"
tier = "ci"
xfail = "none"
[tool.pytest.ini_options]
addopts = "-p harness.plugin"
"""
SPECS = "version: 2\nops:\n  ceil: {like: unary, dtypes: float32, checks: forward}\n"


@pytest.fixture
def run_pytest(standin, tmp_path):
    (tmp_path / "pyproject.toml").write_text(PROJECT)
    (tmp_path / "my.yaml").write_text(SPECS)
    (tmp_path / "tests").mkdir()

    def run(*words, test="pass", faults=()):
        (tmp_path / "tests" / "test_mine.py").write_text(f"def test_mine():\n    {test}\n")
        done = subprocess.run(
            [sys.executable, "-m", "pytest", *words],
            cwd=tmp_path,
            env=os.environ | standin(faults=faults),
            capture_output=True,
            text=True,
            timeout=300,
        )
        counts = re.findall(r"(\d+) (passed|failed|rerun)", done.stdout.splitlines()[-1])
        return done.returncode, {word: int(count) for count, word in counts}

    return run


@pytest.mark.parametrize("words", [[], ["-n", "2"], ["."], ["tests", "my.yaml"]])
def test_the_specs_are_added_to_the_projects_tests(run_pytest, words):
    assert run_pytest(*words, test="assert False") == (1, {"failed": 1, "passed": 1})


def test_a_project_can_run_its_own_tests_alone(run_pytest):
    assert run_pytest("-k", "mine and not ceil") == (0, {"passed": 1})


def test_a_rerun_never_turns_a_failure_green(run_pytest, tmp_path):
    found = run_pytest("--reruns", "2", faults=["core-ceil-ignores-offset"])
    assert found == (1, {"failed": 1, "passed": 1})
    assert any(each.kind for each in outcomes_in(tmp_path).values())


def test_pytest_timeout_ends_the_projects_tests_and_no_cell(run_pytest, tmp_path):
    found = run_pytest("--timeout", "0.05", test="import time; time.sleep(30)")
    assert found == (1, {"failed": 1, "passed": 1})
    assert len(outcomes_in(tmp_path)) > 30
