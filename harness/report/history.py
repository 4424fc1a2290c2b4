"""The history folder: a summary for each night and platform, and which lead up to a column."""

import gzip
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from harness.model.errors import InputError
from harness.model.platform import Platform
from harness.report.columns import (
    ONE_NIGHT,
    Column,
    is_torch_release,
    major_system,
    moment,
    timestamp,
)
from harness.report.record import CellRecord
from harness.results.run import column_name

FORMAT_VERSION = 3
SUFFIX = ".night.gz"
DEFAULT_NIGHTS = 60
TOTALS = ("passed", "failed", "unlisted", "missing")
_TWO_NIGHTS = timedelta(hours=36)
_DAMAGE = (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError)


@dataclass(frozen=True, eq=False)
class Night:
    """The first line of a summary. Its second holds the records of its cells."""

    platform: Platform
    started: datetime
    runs: list[str]  # when each of its runs started
    scopes: list[str]  # what they selected
    beside: list[str]  # the names of the other columns of its report
    totals: Mapping[str, int]
    label: str = ""
    has_fingerprints: bool = True  # in its records

    @classmethod
    def of(cls, column: Column, columns: Sequence[Column]) -> "Night":
        runs = [part.run.started for part in column.shown]
        beside = [each.name for each in columns if each is not column and not each.is_baseline]
        return cls(column.platform, column.started, runs, column.scopes, beside, {}, column.label)

    @property
    def name(self) -> str:
        return column_name(self.label, self.platform)

    @property
    def stamp(self) -> str:
        return timestamp(self.started)

    def is_same(self, other: "Night") -> bool:
        """Also after a late shard has joined it."""
        shares_a_run = not set(self.runs).isdisjoint(other.runs)
        return shares_a_run and self._is_near(other) and self.name == other.name

    def is_beside(self, other: "Night") -> bool:
        return self._is_near(other) and other.name in self.beside

    def follows(self, other: "Night") -> bool:
        return other.started < self.started and not (self.is_beside(other) or self.is_same(other))

    def _is_near(self, other: "Night") -> bool:
        return abs(self.started - other.started) <= ONE_NIGHT


class History:
    def __init__(self, folder: Path | None, most_nights: int = DEFAULT_NIGHTS) -> None:
        if folder and folder.exists() and not folder.is_dir():
            raise InputError(
                f"{folder}: not a folder. Give --history a folder; it is made if it does not exist."
            )
        self.folder = folder
        self._most_nights = most_nights  # tonight among them
        paths = sorted(folder.glob(f"*{SUFFIX}")) if folder else []
        self._paths = {_read_night(path): path for path in paths}

    def before(self, night: Night) -> list[Night]:
        """The nights that lead up to this one, the oldest first. Their versions may differ."""
        left = [each for each in self._paths if _family(each.platform) == _family(night.platform)]
        line: list[Night] = []
        while len(line) + 1 < self._most_nights:
            left = _forerunners(night, left)
            if not left:
                break
            night = _nearest(night, left)
            line.append(night)
        return line[::-1]

    def left_behind(self, lines: Sequence[Sequence[Night]]) -> list[str]:
        """The platforms of the last report that no column carries on. Each line ends tonight."""
        previous = [line[-2] for line in lines if len(line) > 1]
        if not previous:
            return []
        last = max(previous, key=lambda each: each.started)
        tonight = [line[-1] for line in lines]
        carried_on = {each.name for each in previous + tonight}
        return [name for name in last.beside if name not in carried_on]

    def records(self, night: Night) -> dict[str, CellRecord]:
        with _reading(self._paths[night]) as file:
            file.readline()
            return {cell: CellRecord(*fields) for cell, fields in json.loads(file.read()).items()}

    def keep(self, night: Night, records: Mapping[str, CellRecord]) -> None:
        """Replaces an earlier summary of the same night, unless that has runs that this lacks."""
        same = [each for each in self._paths if night.is_same(each)]
        if not self.folder or any(set(night.runs) < set(each.runs) for each in same):
            return
        name = zlib.crc32(ascii(night.name).encode())
        path = self.folder / f"{night.started:%Y%m%d-%H%M%S-%f}-{name:08x}{SUFFIX}"
        _write_night(path, night, records)
        for each in same:
            old = self._paths.pop(each)
            if old != path:
                old.unlink(missing_ok=True)
        self._paths[night] = path

    def prune(self, lines: Sequence[Sequence[Night]]) -> None:
        """Each line ends tonight, and is kept whole. Other nights stay while they are recent."""
        in_use = [night for line in lines for night in line]
        for night in self._past_the_limit():
            if not any(map(night.is_same, in_use)):
                self._paths.pop(night).unlink(missing_ok=True)
        baselines = {line[-2] for line in lines if len(line) > 1}
        for *earlier, tonight in lines:
            alike = [each for each in earlier if _is_the_same_job(each, tonight)]
            for night in alike[:-1]:
                if night not in baselines:
                    self._drop_fingerprints(night)

    def _past_the_limit(self) -> list[Night]:
        """A family may have several summaries for one night, so its days are counted."""
        families: dict[str, list[Night]] = defaultdict(list)
        for night in self._paths:
            families[_family(night.platform)].append(night)
        old = []
        for nights in families.values():
            days = sorted({each.started.date() for each in nights})
            recent_days = days[-self._most_nights :]
            old += [each for each in nights if each.started.date() not in recent_days]
        return old

    def _drop_fingerprints(self, night: Night) -> None:
        """They are most of a summary's size, and serve only while it is a baseline."""
        if not night.has_fingerprints or night not in self._paths:
            return
        records = self.records(night)
        bare = {cell: record._replace(fingerprints="") for cell, record in records.items()}
        lighter, path = replace(night, has_fingerprints=False), self._paths.pop(night)
        _write_night(path, lighter, bare)
        self._paths[lighter] = path


def _family(platform: Platform) -> str:
    """What stays the same when torch, or macOS within its major version, is updated."""
    settings = sorted(platform.settings.items())
    return repr((platform.device, major_system(platform), platform.chip, platform.vm, settings))


def _is_the_same_job(one: Night, other: Night) -> bool:
    same_torch = is_torch_release(one.platform) == is_torch_release(other.platform)
    return same_torch and one.scopes == other.scopes and one.label == other.label


def _preferring(nights: list[Night], wanted: Callable[[Night], bool]) -> list[Night]:
    return list(filter(wanted, nights)) or nights


def _forerunners(night: Night, nights: list[Night]) -> list[Night]:
    """Where there are any: nights with its label, or else with none; and its kind of torch."""
    earlier = list(filter(night.follows, nights))
    earlier = _preferring(earlier, lambda each: each.label in (night.label, ""))
    earlier = _preferring(earlier, lambda each: each.label == night.label)
    is_release = is_torch_release(night.platform)
    return _preferring(earlier, lambda each: is_torch_release(each.platform) == is_release)


def _nearest(night: Night, earlier: list[Night]) -> Night:
    """Of the last two nights, since a family can have several columns in each, the most alike."""
    earlier = _preferring(earlier, lambda each: each.scopes == night.scopes)
    latest = max(each.started for each in earlier)
    recent = [each for each in earlier if latest - each.started <= _TWO_NIGHTS]
    recent = _preferring(recent, lambda each: each.platform.macos == night.platform.macos)
    recent = _preferring(recent, lambda each: each.platform.torch == night.platform.torch)
    return max(recent, key=lambda each: each.started)


def _write_night(path: Path, night: Night, records: Mapping[str, CellRecord]) -> None:
    header = vars(night) | {
        "version": FORMAT_VERSION,
        "platform": vars(night.platform),
        "started": night.stamp,
    }
    encode = json.JSONEncoder(separators=(",", ":"), sort_keys=True).encode
    text = f"{encode(header)}\n{encode(records)}\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(gzip.compress(text.encode(), 6, mtime=0))
    draft.replace(path)


def _read_night(path: Path) -> Night:
    with _reading(path) as file:
        header = json.loads(file.readline())
        if header["version"] not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{path}: history format {header['version']}, "
                f"but this mpsdiff reads up to {FORMAT_VERSION}. Upgrade it."
            )
        return Night(
            totals={key: int(header["totals"][key]) for key in TOTALS},
            runs=list(header["runs"]),
            scopes=list(header["scopes"]),
            beside=list(header["beside"]),
            platform=Platform(**header["platform"]),
            started=moment(header["started"]),
            label=str(header.get("label", "")),
            has_fingerprints=bool(header.get("has_fingerprints")),
        )


@contextmanager
def _reading(path: Path) -> Iterator[gzip.GzipFile]:
    try:
        with gzip.GzipFile(path) as file:
            yield file
    except _DAMAGE as error:
        raise InputError(
            f"{path}: a damaged summary ({error}). Restore it, or delete it to lose that night."
        ) from None
