"""The versions of torch in the user's package index, and a cached environment for each."""

import fcntl
import os
import platform
import shutil
import subprocess
import sys
import venv
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.version import InvalidVersion, Version

from harness.model.errors import InputError

_LISTING = "Available versions:"
_READY = "installed"  # a file that is written last
_PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input")


class NotInstalled(Exception):
    """Its text is pip's reason."""


@dataclass(frozen=True)
class Index:
    """With no flags, pip's own settings say where packages come from."""

    flags: Sequence[str]
    cache: Path

    def versions(self, with_nightlies: bool) -> list[Version]:
        """Those that have a wheel for this Python and machine, the oldest first."""
        early = ["--pre"] if with_nightlies else []
        done = _pip("index", "versions", "torch", "--only-binary=:all:", *early, *self.flags)
        listing = next((line for line in done.stdout.splitlines() if _LISTING in line), None)
        if listing is None:
            raise InputError(
                f"pip lists no torch for this Python: {_reason(done)} "
                "Name an index that has it with --index-url, or a folder with --find-links."
            )
        return sorted(_parsed(listing.partition(_LISTING)[2].split(",")))

    def python_for(self, version: Version, others: Sequence[str]) -> Path:
        """The Python of an environment with that torch and these other packages."""
        folder = self.folder_for(version, others)
        python = folder / "bin" / "python"
        self.cache.mkdir(parents=True, exist_ok=True)
        with (self.cache / f"{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # another bisection may be making it
            if not self.has(version, others):
                self._install(folder, python, [f"torch=={version}", *others])
        return python

    def has(self, version: Version, others: Sequence[str]) -> bool:
        folder = self.folder_for(version, others)
        return (folder / _READY).exists() and (folder / "bin" / "python").exists()

    def folder_for(self, version: Version, others: Sequence[str]) -> Path:
        """Two indexes may hold different builds of one version."""
        settings = [each for each in sorted(os.environ.items()) if each[0].startswith("PIP_")]
        origin = [*self.flags, *others, settings, sys.base_prefix, platform.python_version()]
        return self.cache / f"torch-{version}-{zlib.crc32(repr(origin).encode()):08x}"

    def _install(self, folder: Path, python: Path, packages: list[str]) -> None:
        venv.create(folder, clear=True, symlinks=True)
        done = _pip(
            "--python", str(python), "install", "--only-binary=torch", *self.flags, *packages
        )
        if done.returncode:
            shutil.rmtree(folder)
            raise NotInstalled(_reason(done))
        (folder / _READY).touch()


def _pip(*words: str) -> subprocess.CompletedProcess[str]:
    # A torch on PYTHONPATH would count as installed.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(
        [*_PIP, *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        env=variables,
    )


def _reason(done: subprocess.CompletedProcess[str]) -> str:
    lines = done.stderr.strip().splitlines() or ["no reason given"]
    return f"{lines[-1][:300].rstrip('.')}."


def _parsed(texts: list[str]) -> set[Version]:
    found = set()
    for text in texts:
        try:
            found.add(Version(text))
        except InvalidVersion:
            continue
    return found
