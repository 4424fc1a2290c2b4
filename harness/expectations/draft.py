"""A folder of lists while it is being changed: nothing reaches the disk before `write`."""

import codecs
import difflib
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from harness.expectations import editing
from harness.expectations.entry import Entry, Retirement
from harness.expectations.lists import Lists, list_name, parse_lists
from harness.model.errors import InputError
from harness.model.paths import INSTALLED, PACKAGE, SHIPPED_LISTS
from harness.spec import document


class Draft:
    def __init__(self, folder: Path) -> None:
        if INSTALLED and folder.resolve().is_relative_to(PACKAGE):
            raise InputError(
                f"{folder}: is part of the installed package. "
                "Give a folder of your own with --xfail."
            )
        if folder.is_file():
            raise InputError(f"{folder}: is a file. Give --xfail the folder that holds your lists.")
        self.folder = folder
        self._before = _texts(folder) if folder.exists() else {}
        self._shipped = {} if folder.resolve() == SHIPPED_LISTS else _texts(SHIPPED_LISTS)
        self.restore(self._before)

    def restore(self, texts: Mapping[Path, str]) -> None:
        self.texts = dict(texts)
        self.lists: Lists = parse_lists(self.texts | self._shipped)

    def owns(self, entry: Entry) -> bool:
        return Path(entry.file) in self.texts

    def replace(self, replaced: Mapping[Entry, Sequence[Entry]]) -> None:
        """Puts others in the place of entries that it owns."""
        by_file: dict[Path, dict[int, Sequence[Entry]]] = defaultdict(dict)
        for entry, others in replaced.items():
            by_file[Path(entry.file)][self._position(entry)] = others
        edited = {path: editing.with_replaced(self.texts[path], by_file[path]) for path in by_file}
        self.restore(self.texts | edited)

    def _position(self, entry: Entry) -> int:
        """In its file."""
        listed = self.lists.entries[list_name(entry.file)]
        return [each for each in listed if each.file == entry.file].index(entry)

    def add(self, name: str, section: str, added: Sequence[Entry | Retirement]) -> None:
        if not added:
            return
        existing = (path for path in self.texts if list_name(path) == name)
        path = next(existing, self.folder / f"{name}.yaml")
        text = editing.with_added(self.texts.get(path, editing.EMPTY_LIST), section, added)
        self.restore(self.texts | {path: text})

    @property
    def changed(self) -> list[Path]:
        return [path for path, text in self.texts.items() if text != self._before.get(path)]

    def diff(self) -> Iterator[str]:
        for path in self.changed:
            before = self._before.get(path, "").splitlines()
            after = self.texts[path].splitlines()
            old_name = str(path) if path in self._before else os.devnull
            yield from difflib.unified_diff(before, after, old_name, str(path), lineterm="")

    def write(self) -> None:
        """Each file is replaced in one step, and only once all have been written out."""
        staged: dict[Path, Path] = {}
        try:
            for path in self.changed:
                target = path.resolve()
                staged[target] = target.with_name(f".{path.name}.{os.getpid()}")
                self._stage(path, staged[target])
            for target, temporary in staged.items():
                temporary.replace(target)
        except OSError as error:
            for temporary in filter(Path.exists, staged.values()):
                temporary.unlink()
            raise InputError(
                f"{self.folder}: cannot be written: {error.strerror}. Give another --xfail."
            ) from None

    def _stage(self, path: Path, temporary: Path) -> None:
        """With the old file's byte order mark, line endings and mode."""
        temporary.parent.mkdir(parents=True, exist_ok=True)
        old = path.read_bytes() if path in self._before else b""
        encoding = "utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8"
        newline = "\r\n" if b"\r\n" in old else "\n"
        temporary.write_text(self.texts[path], encoding, newline=newline)
        if path in self._before:
            shutil.copymode(path, temporary)


def _texts(folder: Path) -> dict[Path, str]:
    paths = document.yaml_files(folder)
    return {path: document.read_text(path).replace("\r\n", "\n") for path in paths}
