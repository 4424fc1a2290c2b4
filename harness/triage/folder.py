"""The folder of a finding, and the folder that holds them all."""

import contextlib
import json
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness import workaround
from harness.model.errors import InputError
from harness.triage import regression
from harness.triage.finding import Finding
from harness.triage.issue import issue_text
from harness.triage.regression import regression_test

SCRIPT = "repro.py"
KERNEL_SCRIPT = "repro_aten.py"
VALUES = "values.pt"
REPORT = "report.txt"
_MANIFEST = ".written.json"
_UNFINISHED = ".written.partly"
_OWN_NAMES = ("index.html", "findings.json", REPORT)
_OWN_NAMES_IN_FINDING = (
    SCRIPT, KERNEL_SCRIPT, VALUES, workaround.FILE, "issue.md", "cases.txt", "xfail.yaml",
    "example.yaml",
)  # fmt: skip


def files_of(finding: Finding) -> dict[str, str]:
    cases = "".join(f"{each.id}\n" for each in finding.failures)
    files = {
        SCRIPT: finding.script,
        "issue.md": issue_text(finding),
        "cases.txt": cases,
        "xfail.yaml": finding.xfail,
        "example.yaml": finding.example,
        KERNEL_SCRIPT: finding.kernel_script,
        workaround.FILE: finding.workaround,
    }
    if finding.script and not finding.is_stopgap:
        script = finding.kernel_script or finding.script
        files[regression.file_name(finding.outcome)] = regression_test(script, finding.outcome)
        files[regression.CONFTEST] = regression.CONFTEST_TEXT
    return {name: text for name, text in files.items() if text}


class OutputFolder:
    """Replaces what triage wrote, but no file that someone else wrote, or edits at any time.

    A file is replaced in one step, and only after the manifest admits both its contents. So a kill
    leaves none half written, and none that the next triage would take for another's.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: is not a folder. Give another --out.")
        path.mkdir(parents=True, exist_ok=True)
        self._admitted = self._read_manifest()  # the checksums that each of our files may have
        self._written: dict[str, bytes] = {}  # by this object
        for name in self._names_at_risk():
            self.refuse_if_foreign(name)

    def refuse_if_foreign(self, name: str) -> None:
        if (self.path / name).is_file() and not self._may_touch(name):
            raise InputError(
                f"{self.path / name}: was edited, or is not triage's. "
                "Move it away, or give another --out."
            )

    def would_replace(self, path: Path) -> bool:
        """Whether it is, or holds, a file that was written here earlier."""
        own = ((self.path / name).resolve() for name in self._admitted)
        return any(each.is_relative_to(path.resolve()) for each in own)

    def hold(self, files: Mapping[str, str | bytes]) -> None:
        """Writes these files, and then deletes our others."""
        self._write_all(files)
        stale = [name for name in self._admitted if name not in files]
        for name in stale:
            self._delete(name)
        if stale:
            self._write_manifest()

    def clear(self) -> None:
        self.hold({})

    def write(self, name: str, content: str | bytes) -> Path:
        self._write_all({name: content})
        return self.path / name

    def _names_at_risk(self) -> Iterator[str]:
        """Of the files that may be deleted or replaced."""
        yield from self._admitted
        yield from _OWN_NAMES
        for name in _OWN_NAMES_IN_FINDING:
            for file in self.path.glob(f"[0-9][0-9]*-*/{name}"):
                yield f"{file.parent.name}/{name}"

    def _may_touch(self, name: str) -> bool:
        try:
            return zlib.crc32((self.path / name).read_bytes()) in self._admitted.get(name, ())
        except FileNotFoundError:
            return True

    def _write_all(self, files: Mapping[str, str | bytes]) -> None:
        changed = {}
        for name, content in files.items():
            data = _encoded(content)
            if data != self._written.get(name) and self._may_touch(name):
                changed[name] = data
                self._admitted.setdefault(name, []).append(zlib.crc32(data))
        if not changed:
            return
        self._write_manifest()
        for name, data in changed.items():
            self._replace(name, data)
            self._written[name] = data
            self._admitted[name] = [zlib.crc32(data)]
        self._write_manifest()

    def _delete(self, name: str) -> None:
        file = self.path / name
        if self._may_touch(name):
            file.unlink(missing_ok=True)
        if file.parent != self.path:
            with contextlib.suppress(OSError):
                file.parent.rmdir()
        del self._admitted[name]
        self._written.pop(name, None)

    def _replace(self, name: str, data: bytes) -> None:
        file, unfinished = self.path / name, self.path / _UNFINISHED
        unfinished.write_bytes(data)
        file.parent.mkdir(exist_ok=True)
        unfinished.replace(file)

    def _write_manifest(self) -> None:
        self._replace(_MANIFEST, json.dumps(self._admitted).encode())

    def _read_manifest(self) -> dict[str, list[int]]:
        """Of the files within this folder. Earlier releases gave each a single number."""
        try:
            stated = json.loads((self.path / _MANIFEST).read_bytes()).items()
        except (OSError, ValueError, AttributeError):
            return {}
        root = self.path.resolve()
        return {
            name: sums if isinstance(sums, list) else [sums]
            for name, sums in stated
            if root in (root / name).resolve().parents
        }


def _encoded(content: str | bytes) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content
