"""Keeps account of each NaN and infinity seen: did a judged call make it, or is it a stray?"""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from harness.watch.journal import Extreme, Journal, Origin, Sighting
from harness.watch.sites import Sites


class Spot(NamedTuple):
    """One call, and what of it is looked at."""

    call: int
    op: str
    signature: int
    site: int
    part: str = "results"

    @property
    def place(self) -> tuple[int, int, str]:
        """The same in each step of a loop."""
        return self.signature, self.site, self.part


class Sightings:
    def __init__(self, journal: Journal, sites: Sites) -> None:
        self.has_blamed = False  # a faulty call has made one
        self._journal = journal
        self._sites = sites
        self._last: dict[object, tuple[int, Extreme]] = {}  # by place: its last call, and what
        self._made_at: dict[Extreme, list[int]] = defaultdict(list)  # origins' calls, in order
        self._sighted: set[Sighting] = set()  # without their calls' numbers
        self._told: set[object] = set()

    def is_worse(self, spot: Spot, extreme: Extreme) -> bool:
        """Than what was last seen at its place."""
        _, before = self._last.get(spot.place, (0, Extreme.FINITE))
        return extreme > before

    def include(self, sighting: Sighting) -> bool:
        """In any call."""
        return sighting._replace(call=0) in self._sighted

    def is_change(self, spot: Spot, extreme: Extreme) -> bool:
        """Whether its place was looked at before, and was better then."""
        return spot.place in self._last and self.is_worse(spot, extreme)

    def saw(self, spot: Spot, extreme: Extreme, may_stray: bool = True) -> None:
        """It is a stray unless a call is known to have made one since the last look here."""
        since, before = self._last.get(spot.place, (0, Extreme.FINITE))
        self._last[spot.place] = spot.call, extreme
        if extreme <= before:
            return
        sighting = self._sighting(spot, extreme)
        self._sighted.add(sighting._replace(call=0))
        made_at = self._made_at[extreme]
        if may_stray and bisect_right(made_at, spot.call) == bisect_right(made_at, since):
            self._tell_once("strays", sighting, (spot.place, extreme))

    def saw_made(self, spot: Spot, extreme: Extreme, is_faulty: bool, why_unjudged: str) -> None:
        """A line that makes one every time, as for a mask, accounts for nothing after its first."""
        if is_faulty or self.is_worse(spot, extreme):
            self._made_at[extreme].append(spot.call)
            self.has_blamed |= is_faulty
            is_change = self.is_change(spot, extreme)
            origin = Origin(self._sighting(spot, extreme), is_change, is_faulty, why_unjudged)
            self._tell_once("origins", origin, (spot.place, extreme, is_change, is_faulty))
        self.saw(spot, extreme)

    def _sighting(self, spot: Spot, extreme: Extreme) -> Sighting:
        return Sighting(spot.call, spot.op, self._sites.all[spot.site], extreme)

    def _tell_once(self, name: str, value: Sighting | Origin, key: object) -> None:
        if key not in self._told:
            self._told.add(key)
            self._journal.write(name, value)
