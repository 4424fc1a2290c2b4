"""What a watched process writes down as it goes, to be read even after an abort. Needs no torch."""

import contextlib
import mmap
import pickle
import struct
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from harness.model.case import Case
from harness.model.outcome import Outcome
from harness.model.text import printable
from harness.results.faulty_call import Site

IDLE, DEVICES_TURN, CPUS_TURN = range(3)
_FLIGHT = struct.Struct("4q")


class Flight(NamedTuple):
    """The call in flight, or else the last one."""

    calls: int = 0  # so far
    state: int = IDLE
    case: int = -1
    site: int = -1


@dataclass
class Alarm:
    """The first faulty call of one op."""

    site: Site
    case: Case
    outcome: Outcome
    # Folders with a script and its values, the shortest first.
    drafts: list[Path] = field(default_factory=list)
    has_values: bool = False  # the scripts hold the program's own
    with_values: Case | None = None  # the case with those, if they are few
    note: str = ""  # why there is no script

    @property
    def headline(self) -> str:
        return printable(
            f"{self.case.op}: {self.outcome.kind} in {self.site.phase}, at {self.site.place}"
        )


class Seen(NamedTuple):
    """A signature, without values."""

    case: Case
    portable: bool  # it means the same on any device, with any values


@dataclass
class Transcript:
    """All that a journal holds."""

    seen: list[Seen] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    # Calls by their op, and by why they were not judged; that is empty if they were.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    flight: Flight = field(default_factory=Flight)
    ended: bool = False

    @property
    def last_case(self) -> Case | None:
        """Of the call in flight, or else of the last one."""
        return self.seen[self.flight.case].case if self.flight.case >= 0 else None

    @property
    def judged(self) -> int:
        return sum(count for (_, reason), count in self.counts.items() if not reason)


class Journal:
    """The writing end. The folder is private to one watch."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.counts: Counter[tuple[str, str]] = Counter()  # since the last flush
        self._events = (folder / "events").open("ab", buffering=0)
        with (folder / "flight").open("w+b") as file:
            file.truncate(_FLIGHT.size)
            flight = mmap.mmap(file.fileno(), _FLIGHT.size)
        # Takes the fields of a Flight. It runs twice for every call, so no Python is in between.
        self.fly: Callable[[int, int, int, int], None] = partial(_FLIGHT.pack_into, flight, 0)
        self.fly(*Flight())

    @property
    def closed(self) -> bool:
        return self._events.closed

    def write(self, name: str, value: Any) -> None:
        """Sets a field of the record, or adds to it."""
        self._events.write(pickle.dumps((name, value)))

    def flush(self) -> None:
        counts, self.counts = self.counts, Counter()
        if counts:
            self.write("counts", counts)

    def close(self) -> None:
        self.flush()
        self.write("ended", True)
        self._events.close()


def read_flight(folder: Path) -> Flight:
    try:
        return Flight(*_FLIGHT.unpack((folder / "flight").read_bytes()))
    except (FileNotFoundError, struct.error):  # not begun
        return Flight()


def read_record(folder: Path) -> Transcript:
    record = Transcript(flight=read_flight(folder))
    with (
        contextlib.suppress(FileNotFoundError, EOFError, pickle.UnpicklingError),
        (folder / "events").open("rb") as file,
    ):
        while True:
            name, value = pickle.load(file)
            held = getattr(record, name)
            if isinstance(held, list):
                held.append(value)
            elif isinstance(held, dict):
                held.update(value)
            else:
                setattr(record, name, value)
    return record
