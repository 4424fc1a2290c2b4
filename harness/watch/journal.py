"""What a watched process writes down as it goes, to be read even after an abort. Needs no torch."""

import contextlib
import mmap
import pickle
import struct
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from harness.model import package
from harness.model.case import Case
from harness.model.outcome import Outcome
from harness.model.platform import Platform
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


class Extreme(IntEnum):
    """The worst that some numbers hold."""

    FINITE = 0
    INFINITY = 1
    NAN = 2

    @property
    def word(self) -> str:
        return "NaN" if self is Extreme.NAN else self.name.lower()


class Sighting(NamedTuple):
    """A NaN or an infinity in one call."""

    call: int  # its number, from 1
    op: str
    site: Site
    extreme: Extreme

    @property
    def where(self) -> str:
        return f"{self.op} in {self.site.phase}, at {self.site.place} (call {self.call:,})"


class Origin(NamedTuple):
    """A call that made a NaN or an infinity, which its inputs lacked."""

    sighting: Sighting
    is_change: bool  # earlier results of that line were finite, unlike those of a mask
    is_faulty: bool
    why_unjudged: str


@dataclass
class Transcript:
    """All that a journal holds."""

    seen: list[Seen] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # each id's first of each kind
    origins: list[Origin] = field(default_factory=list)  # each line's first
    strays: list[Sighting] = field(default_factory=list)  # that no origin accounts for
    # Calls by their op, and by why they were not judged; that is empty if they were.
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    repairs: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by op, and if it worked
    listed: Counter[tuple[str, str]] = field(default_factory=Counter)  # by op and entry's words
    rerouted: list[str] = field(default_factory=list)  # ops that ran on the CPU throughout
    attended: int = 0  # calls that sampling did not pass over
    elsewhere: tuple[tuple[str, int], ...] = ()  # other threads' calls, by op
    older_threads: int = 0  # that began before the watch, so that their calls are not counted
    platform: Platform | None = None  # where the reader cannot tell it
    flight: Flight = field(default_factory=Flight)
    has_met_sought: bool = False  # a second pass saw what the first one had
    ended: bool = False

    @property
    def last_case(self) -> Case | None:
        """Of the call in flight, or else of the last one."""
        return self.seen[self.flight.case].case if self.flight.case >= 0 else None

    @property
    def judged(self) -> int:
        return sum(count for (_, reason), count in self.counts.items() if not reason)


def first_of_each_op(alarms: Iterable[Alarm]) -> list[Alarm]:
    by_op: dict[str, Alarm] = {}
    for alarm in alarms:
        by_op.setdefault(alarm.case.op, alarm)
    return list(by_op.values())


def joined(records: Iterable[Transcript]) -> Transcript:
    """Of processes that shared the work. No call is in flight in it."""
    whole = Transcript(ended=True)
    elsewhere: Counter[str] = Counter()
    for record in records:
        whole.seen += record.seen
        whole.alarms = first_of_each_op([*whole.alarms, *record.alarms])
        whole.outcomes += record.outcomes
        whole.counts += record.counts
        whole.repairs += record.repairs
        whole.listed += record.listed
        whole.attended += record.attended
        whole.platform = whole.platform or record.platform
        whole.flight = Flight(whole.flight.calls + record.flight.calls)
        elsewhere.update(dict(record.elsewhere))
    whole.elsewhere = tuple(elsewhere.items())
    return whole


class Journal:
    """The writing end. The folder is private to one watch."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.counts: Counter[tuple[str, str]] = Counter()  # since the last flush
        self.attended = 0
        self.elsewhere: Counter[str] = Counter()  # other threads add to it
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
        self.write("attended", self.attended)
        if self.elsewhere:
            self.write("elsewhere", tuple(dict(self.elsewhere).items()))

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
            name, value = package.load(file)
            held = getattr(record, name)
            if isinstance(held, list):
                held.append(value)
            elif isinstance(held, dict):
                held.update(value)
            else:
                setattr(record, name, value)
    return record
