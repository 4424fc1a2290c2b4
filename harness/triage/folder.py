"""The folder of a finding, and the folder that holds them all."""

import contextlib
import json
import zlib
from collections.abc import Iterator
from pathlib import Path

from harness.model.errors import InputError
from harness.triage.finding import Finding
from harness.triage.issue import issue_text

SCRIPT = "repro.py"
VALUES = "values.pt"
REPORT = "report.txt"
_MANIFEST = ".written.json"
_OWN_NAMES = ("index.html", "findings.json", REPORT)
_OWN_NAMES_IN_FINDING = (SCRIPT, VALUES, "issue.md", "cases.txt", "xfail.yaml", "example.yaml")


def files_of(finding: Finding) -> dict[str, str]:
    cases = "".join(f"{each.id}\n" for each in finding.failures)
    files = {
        SCRIPT: finding.script,
        "issue.md": issue_text(finding),
        "cases.txt": cases,
        "xfail.yaml": finding.xfail,
        "example.yaml": finding.example,
    }
    return {name: text for name, text in files.items() if text}


class OutputFolder:
    """Replaces what an earlier triage wrote, but no file that someone else wrote or has edited."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sums: dict[str, int] = {}
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: is not a folder. Give another --out.")
        path.mkdir(parents=True, exist_ok=True)
        self._earlier = self._read_manifest()
        for file in self._files_at_risk():
            if file.is_file() and zlib.crc32(file.read_bytes()) != self._earlier.get(file):
                raise InputError(
                    f"{file}: was edited, or is not triage's. Move it away, or give another --out."
                )

    def _files_at_risk(self) -> Iterator[Path]:
        """Those that `clear` deletes, and those that `write` may replace."""
        yield from self._earlier
        for name in _OWN_NAMES:
            yield self.path / name
        for name in _OWN_NAMES_IN_FINDING:
            yield from self.path.glob(f"[0-9][0-9]*-*/{name}")

    def clear(self) -> None:
        for file in self._earlier:
            file.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                if file.parent != self.path:
                    file.parent.rmdir()

    def write(self, name: str, content: str | bytes) -> Path:
        file = self.path / name
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(data)
        self._sums[name] = zlib.crc32(data)
        (self.path / _MANIFEST).write_text(json.dumps(self._sums))
        return file

    def _read_manifest(self) -> dict[Path, int]:
        """The checksum of each file that an earlier triage wrote within this folder."""
        try:
            stated = json.loads((self.path / _MANIFEST).read_bytes())
            sums = {self.path / name: int(checksum) for name, checksum in stated.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}
        root = self.path.resolve()
        return {file: checksum for file, checksum in sums.items() if root in file.resolve().parents}
