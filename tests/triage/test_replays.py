"""A sample of benchmarks/triage.py. The guide's test has three more replays."""

import subprocess
import sys

from tests.conftest import TESTS


def test_a_size_bug_gets_its_boundary_and_a_script_that_tells_broken_from_fixed(standin):
    command = [sys.executable, TESTS.parent / "benchmarks/triage.py", "alone", "topk-stops-at-16"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert "of 1 replays: 1 reproduces, 1 small, 1 explained" in done.stdout, (
        done.stdout + done.stderr
    )
