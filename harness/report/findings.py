"""Reads the folder that triage wrote, and ties its findings to the report's cases."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from harness.model.errors import InputError
from harness.page.findings import card, shown_file
from harness.report.square import Note, Squares

SUMMARY = "findings.json"
_CASES = "cases.txt"
_MOST_BYTES = 64 * 2**20  # that are read of a finding's file
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


class Findings:
    """Without a folder, there are none."""

    def __init__(self, folder: Path | None = None) -> None:
        self.files: dict[str, list[dict[str, Any]]] = {}  # as the page shows them, by finding
        self.by_case: dict[str, str] = {}  # id -> the name of its finding's folder
        self._folder = folder
        self._summary: dict[str, Any] = {}
        self._cards: dict[str, dict[str, Any]] = {}
        if folder:
            self._read(folder)

    def meet(self, op: str, squares: Squares) -> None:
        """Tells each finding which of this op's failures in the report are its own."""
        notes: dict[str, list[Note]] = defaultdict(list)
        for row in squares.values():
            for square in row:
                for note in square.failures:
                    if note.id in self.by_case:
                        notes[self.by_case[note.id]].append(note)
        for name, own in notes.items():
            ids = sorted({note.id for note in own})
            self._cards[name]["in_report"].append(
                {
                    "op": op,
                    "cases": len(ids),
                    "example": min(ids, key=len),
                    "groups": sorted({(note.topic, note.kind) for note in own}),
                }
            )

    def overview(self, out: Path) -> dict[str, Any] | None:
        """For the page in `out`, once every op has been met."""
        if not self._folder:
            return None
        relative = os.path.relpath(self._folder.resolve(), out.resolve())
        link = "./" + quote(os.fsencode(relative))
        return self._summary | {"findings": list(self._cards.values()), "folder": link}

    def _read(self, folder: Path) -> None:
        try:
            self._summary = json.loads((folder / SUMMARY).read_bytes())
            for description in self._summary["findings"]:
                self._add(folder, description)
        except _DAMAGE as error:
            raise InputError(
                f"{folder / SUMMARY}: damaged ({type(error).__name__}: {error}). "
                "Run `mpsdiff triage` again."
            ) from None

    def _add(self, folder: Path, description: dict[str, Any]) -> None:
        name = description["folder"]
        self._cards[name] = card(description) | {"in_report": []}
        self.files[name] = []
        for file in description["files"]:
            path = folder / name / file
            # The site may be published, so nothing from outside the folder gets into it.
            if path.is_file() and folder.resolve() in path.resolve().parents:
                text = _text_of(path)
                self.files[name].append(shown_file(file, text))
                if file == _CASES and isinstance(text, str):
                    self.by_case |= dict.fromkeys(text.splitlines(), name)


def read_findings(named: Path | None, out: Path) -> Findings:
    folder = named or out / "triage"
    if (folder / SUMMARY).is_file():
        return Findings(folder)
    if named:
        raise InputError(
            f"{folder / SUMMARY}: does not exist. "
            "Give --triage the folder that `mpsdiff triage` wrote."
        )
    return Findings()


def _text_of(path: Path) -> str | bytes:
    """Its bytes, if it is no text."""
    with path.open("rb") as file:
        content = file.read(_MOST_BYTES)
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return content
