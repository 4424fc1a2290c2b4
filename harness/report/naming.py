"""What a column is called: in its heading, and in a link."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harness.model.platform import Platform
from harness.report.columns import Column, is_torch_release, major_system


class Heading(NamedTuple):
    title: str  # its label, or else the system
    subtitle: str  # torch, and whatever else tells the column from the others


def headings(columns: Sequence[Column]) -> list[Heading]:
    found = [_heading(column) for column in columns]
    for particulars in zip(*(_particulars(column.platform) for column in columns)):
        found = _told_apart(found, particulars)
    return found


def link_keys(columns: Sequence[Column]) -> list[str]:
    """Such as `macos-26-apple-m1@26.0-torch-2.13.0`.

    The part before the `@` outlasts an update, so that a link still finds its column tomorrow.
    """
    keys = [f"{_lasting_part(column)}@{_versions(column.platform)}" for column in columns]
    uses = Counter(keys)
    return [
        key if uses[key] == 1 else f"{key}-{zlib.crc32(ascii(column.name).encode()):08x}"
        for key, column in zip(keys, columns)
    ]


def _heading(column: Column) -> Heading:
    platform = column.platform
    system = f"macOS {platform.macos}" if _is_mac(platform) else platform.device
    torch = f"torch {platform.torch}"
    if column.label:
        return Heading(column.label, f"{system}, {torch}")
    return Heading(system, torch)


def _is_mac(platform: Platform) -> bool:
    return bool(platform.macos) and platform.device == "mps"


def _told_apart(names: list[Heading], particulars: Sequence[str]) -> list[Heading]:
    """Adds its particular to each heading that it shares with a column that has another."""
    under: dict[Heading, set[str]] = defaultdict(set)
    for name, particular in zip(names, particulars):
        under[name].add(particular)
    told = []
    for name, particular in zip(names, particulars):
        if particular and len(under[name]) > 1:
            name = Heading(name.title, f"{name.subtitle}, {particular}")
        told.append(name)
    return told


def _particulars(platform: Platform) -> list[str]:
    versions = [platform.build or "", platform.macos or "", platform.system]
    return [_machine(platform), _settings(platform), *versions]


def _machine(platform: Platform) -> str:
    return f"{platform.chip} VM" if platform.vm else platform.chip


def _settings(platform: Platform) -> str:
    return " ".join(f"{name}={value}" for name, value in sorted(platform.settings.items()))


def _lasting_part(column: Column) -> str:
    platform = column.platform
    system = f"macOS {major_system(platform)}" if _is_mac(platform) else platform.device
    channel = "" if is_torch_release(platform) else "prerelease"
    return _slug([column.label, system, _machine(platform), _settings(platform), channel])


def _versions(platform: Platform) -> str:
    return _slug([platform.macos or "", "torch", platform.torch])


def _slug(words: Iterable[str]) -> str:
    return re.sub(r"[^\w.]+", "-", " ".join(words).lower()).strip("-")
