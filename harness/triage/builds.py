"""What a Python says of its torch, for a draft's "Versions"."""

import contextlib
import subprocess
import sys
import time
import zlib
from pathlib import Path

from harness.isolation.child import START_SECONDS
from harness.model.paths import cache_folder
from harness.model.platform import Platform

_FRESH_SECONDS = 3600  # for which a collected environment is used again
# It does not import torch, which takes seconds.
_COMMIT = """
import importlib.util, os, runpy
(folder,) = importlib.util.find_spec("torch").submodule_search_locations
print(runpy.run_path(os.path.join(folder, "version.py"))["git_version"][:9])
"""


def commit_of(python: str) -> str:
    """The one that its torch was built from; empty if it does not say."""
    commit = _printed(python, "-c", _COMMIT)
    return commit if commit.isalnum() and commit != "Unknown" else ""


def environment_of(python: str | None, platform: Platform) -> str:
    """What `python -m torch.utils.collect_env` prints; empty if that fails."""
    python = python or sys.executable
    key = f"{Path(python).absolute()} {platform.label} {commit_of(python)}"
    kept = cache_folder() / "environments" / f"{zlib.crc32(key.encode()):08x}.txt"
    with contextlib.suppress(OSError):
        if time.time() - kept.stat().st_mtime < _FRESH_SECONDS:
            return kept.read_text(encoding="utf-8", errors="replace")
    text = _printed(python, "-m", "torch.utils.collect_env")
    with contextlib.suppress(OSError):
        if text:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_text(text, encoding="utf-8")
    return text


def _printed(*command: str) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=START_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
