"""The folder of a finding, and the folder that holds them all."""

import contextlib
import json
import zlib
from pathlib import Path

from harness.model.errors import InputError
from harness.triage.finding import Finding
from harness.triage.issue import issue_text

SCRIPT = "repro.py"
_MANIFEST = ".written.json"


def files_of(finding: Finding) -> dict[str, str]:
    cases = "".join(f"{each.id}\n" for each in finding.failures)
    files = {SCRIPT: finding.script, "issue.md": issue_text(finding), "cases.txt": cases}
    return {
        name: text
        for name, text in (
            files | {"xfail.yaml": finding.xfail, "example.yaml": finding.example}
        ).items()
        if text
    }


def write_finding(folder: Path, finding: Finding) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files_of(finding).items():
        (folder / name).write_text(text, encoding="utf-8")


class OutputFolder:
    """Replaces what an earlier triage wrote here, and never a file that someone else wrote or has edited."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sums: dict[str, int] = {}
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: is not a folder. Give another --out.")
        path.mkdir(parents=True, exist_ok=True)
        self._earlier = self._read_manifest()
        for file in (
            path / "index.html",
            path / "findings.json",
            *path.glob("[0-9][0-9]*-*/*"),
            *self._earlier,
        ):
            ours = file in self._earlier or file.parent == path or file.name in (SCRIPT, "issue.md")
            if ours and file.is_file() and zlib.crc32(file.read_bytes()) != self._earlier.get(file):
                raise InputError(
                    f"{file}: was edited, or is not triage's. Move it away, or give another --out."
                )

    def clear(self) -> None:
        for file in self._earlier:
            file.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                if file.parent != self.path:
                    file.parent.rmdir()

    def write(self, name: str, text: str) -> Path:
        file, data = self.path / name, text.encode(errors="backslashreplace")
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)
        self._sums[name] = zlib.crc32(data)
        (self.path / _MANIFEST).write_text(json.dumps(self._sums))
        return file

    def _read_manifest(self) -> dict[Path, int]:
        try:
            sums = {
                self.path / name: int(each)
                for name, each in json.loads((self.path / _MANIFEST).read_bytes()).items()
            }
        except (OSError, ValueError, TypeError, AttributeError):
            return {}
        return {
            file: each
            for file, each in sums.items()
            if self.path.resolve() in file.resolve().parents
        }
