"""Appends to a run file, a whole line at a time, so that it opens whenever the writer is killed.

A file named `.gz` gets each line as a gzip member of its own, and is packed well when it ends.
"""

import contextlib
import fcntl
import gzip
import itertools
import json
import os
import shutil
import tempfile
import zlib
from collections import deque
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from harness import __version__
from harness.model.errors import InputError
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.results.run import FORMAT_VERSION, Launch, Run, lines_of

_encode = json.JSONEncoder(separators=(",", ":")).encode
_SIGNATURE = b'{"type":"run"'
_CLEAN_END = b'"stopped":null}\n'
_MOST_DEFAULTS = 4096


class WriteError(Exception):
    """The run file takes no more, as on a full disk."""

    def __init__(self, path: Path, error: OSError) -> None:
        super().__init__(f"{path}: {error.strerror}. Make room, then go on with --resume.")
        self.cause = f"{path}: {error.strerror}"


class _WrittenDefaults(NamedTuple):
    key: str
    labels: Mapping[str, str]  # held, so that no other object gets its `id`


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


class RunWriter:
    """Locks the file at once, but leaves its content alone until `begin` or `resume`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_packed = path.suffix == ".gz"
        self._defaults: dict[int, _WrittenDefaults] = {}  # by the `id` of the labels
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._is_new = not path.exists()
            self._file = path.open("a+b", buffering=0)
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._file.close()
            raise InputError(
                f"{path}: another run is writing it. Give this one another --out."
            ) from None
        except OSError as error:
            raise InputError(
                f"{path}: cannot be written: {error.strerror}. Give another --out."
            ) from None

    def begin(
        self,
        platform: Platform,
        selection: Mapping[str, Any],
        plan: str,
        cells: Iterable[str],
        started: str = "",
        launch: Launch | None = None,
    ) -> None:
        self._make_room()
        header = {
            "type": "run",
            "version": FORMAT_VERSION,
            "mpsdiff": __version__,
            "started": started or now(),
            "platform": vars(platform),
            **(launch or Launch())._asdict(),
            "selection": selection,
            "plan": plan,
            "cells": list(cells),
        }
        self._write(header)

    def resume(self, run: Run) -> None:
        """Goes on after the run's last whole line."""
        if self._is_packed or run.path != self.path:
            self._replace_by(_intact_lines(run))
        else:
            self._file.truncate(run.intact_bytes)
            self._file.seek(run.intact_bytes - 1)
            if self._file.read(1) != b"\n":
                self._write_bytes(b"\n")
        self._write({"type": "resume", "version": FORMAT_VERSION, "time": now()})

    def add(self, outcome: Outcome) -> None:
        record: dict[str, Any] = {"id": outcome.id, "status": outcome.status.value}
        optional = {
            "kind": outcome.kind,
            "reason": outcome.reason,
            "detail": outcome.detail,
            "share": float(f"{min(outcome.share, 1e30):.3g}"),
            "defaults": self._key_of(outcome.defaults),
            "rank": outcome.rank,
            "size": outcome.size,
            "digest": outcome.digest,
            "evidence": outcome.evidence and outcome.evidence.to_json(),
        }
        self._write(record | {key: value for key, value in optional.items() if value})

    def finish_cell(self, cell: str, cut: bool = False) -> None:
        record: dict[str, Any] = {"type": "cell", "cell": cell}
        if cut:
            record["cut"] = True
        self._write(record)

    def end(self, stopped: str | None = None) -> None:
        self._write({"type": "end", "time": now(), "stopped": stopped})
        if self._is_packed:
            with contextlib.suppress(WriteError):  # it is whole as it is, only larger
                self._replace_by(lines_of(self.path))

    def close(self) -> None:
        if not self._file.closed and self._is_new and os.fstat(self._file.fileno()).st_size == 0:
            self.path.unlink(missing_ok=True)
        self._file.close()

    def _make_room(self) -> None:
        """Replaces an earlier run, but keeps an unfinished one aside. Any other file is refused."""
        if not self._file.seek(0, os.SEEK_END):
            return
        first, last = _ends_of(self.path)
        if not first or not _SIGNATURE.startswith(first[: len(_SIGNATURE)]):
            raise InputError(f"{self.path}: exists, and is not a run file. Give another --out.")
        if not last.endswith(_CLEAN_END):
            shutil.copyfile(self.path, _unused(f"{self.path}.unfinished"))
        self._file.truncate(0)

    def _replace_by(self, lines: Iterable[bytes]) -> None:
        """In one step, and without letting go of the lock."""
        target = self.path.resolve()
        with contextlib.ExitStack() as cleanup:
            try:
                folder = cleanup.enter_context(tempfile.TemporaryDirectory(dir=target.parent))
                draft = Path(folder, target.name)
                with gzip.open(draft, "wb", 6) if self._is_packed else draft.open("wb") as file:
                    file.writelines(lines)
                shutil.copymode(target, draft)
                fresh = draft.open("a+b", buffering=0)
                fcntl.flock(fresh, fcntl.LOCK_EX)
                draft.replace(target)
            except OSError as error:
                raise WriteError(self.path, error) from None
        self._file.close()
        self._file = fresh

    def _key_of(self, defaults: Mapping[str, str]) -> str:
        """Writes them out, the first time."""
        if not defaults:
            return ""
        if id(defaults) not in self._defaults:
            if len(self._defaults) > _MOST_DEFAULTS:
                self._defaults.clear()
            key = f"{zlib.crc32(_encode(defaults).encode()):08x}"
            self._write({"type": "defaults", "key": key, "labels": defaults})
            self._defaults[id(defaults)] = _WrittenDefaults(key, defaults)
        return self._defaults[id(defaults)].key

    def _write(self, record: Mapping[str, Any]) -> None:
        line = f"{_encode(record)}\n".encode()
        self._write_bytes(gzip.compress(line, 1, mtime=0) if self._is_packed else line)

    def _write_bytes(self, data: bytes) -> None:
        try:
            while data:
                written = self._file.write(data) or 0
                data = data[written:]
        except OSError as error:
            raise WriteError(self.path, error) from None


def _intact_lines(run: Run) -> Iterable[bytes]:
    left = run.intact_bytes
    for line in lines_of(run.path):
        if left <= 0:
            return
        left -= len(line)
        yield line if line.endswith(b"\n") else line + b"\n"


def _ends_of(path: Path) -> tuple[bytes, bytes]:
    """The first line and the last, if the file begins as a run does."""
    lines = lines_of(path)
    try:
        first = next(lines, b"")
        tail = deque([first], maxlen=1)
        if first.startswith(_SIGNATURE):
            tail.extend(lines)
    except InputError:
        return b"", b""
    return first, tail[0]


def _unused(name: str) -> Path:
    path = Path(name)
    numbers = itertools.count(2)
    while os.path.lexists(path):
        path = Path(f"{name}-{next(numbers)}")
    return path
