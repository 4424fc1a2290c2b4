import faulthandler
import functools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

TESTS = Path(__file__).parent
STANDIN = TESTS / "standin"
SAMPLE_SPECS = TESTS / "specs" / "sample.yaml"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def disarmed_watchdog():
    """A generated script sets a timer that ends a hang. Left set, it would end pytest later."""
    yield
    faulthandler.cancel_dump_traceback_later()


def standin_environment(macos="15.1", faults=(), catalogue=()):
    """What makes a process, and those under it, see the stand-in Mac."""
    return {
        "STANDIN_MACOS": macos,
        "STANDIN_FAULTS": ",".join(faults),
        "STANDIN_CATALOGUE": ":".join(map(str, [STANDIN / "mishaps.py", *catalogue])),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(STANDIN), os.environ.get("PYTHONPATH")])),
        "PATH": os.pathsep.join([str(STANDIN / "bin"), os.environ["PATH"]]),
    }


@functools.cache
def _why_no_standin():
    if sys.platform != "linux" or not shutil.which("g++"):
        return "the stand-in needs Linux and g++"
    probe = [sys.executable, "-c", "import torch; torch.ones(1, device='mps')"]
    done = subprocess.run(
        probe, env=os.environ | standin_environment(), capture_output=True, text=True
    )
    return f"the stand-in does not load: {done.stderr[-300:]}" if done.returncode else None


@pytest.fixture(scope="session")
def standin():
    """`standin(macos=..., faults=[...])` gives environment variables. Skips if it cannot load."""
    if reason := _why_no_standin():
        pytest.skip(reason)
    return standin_environment


def run_mpsdiff(*words, cwd, env=None, timeout=600):
    """Runs the command as a user would. It must never end in a traceback."""
    done = subprocess.run(
        [sys.executable, "-m", "harness", *map(str, words)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


@pytest.fixture
def mpsdiff(tmp_path):
    """`mpsdiff("run", ..., env=standin(...))`, in the test's own empty folder."""
    return functools.partial(run_mpsdiff, cwd=tmp_path)
