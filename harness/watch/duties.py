"""What a watched process is to do, besides judging a sample of its calls."""

from dataclasses import dataclass
from pathlib import Path

from harness.watch.journal import Sighting


@dataclass(frozen=True)
class Duties:
    every_call: bool = False
    screen: bool = False  # look at each call's results, and judge it if it made a NaN
    repair: bool = False
    # For a second pass, which only screens, and ends once it is past this.
    sought: Sighting | None = None
    random_states: Path | None = None  # a folder: the first pass fills it, and a later one reads it
    workaround: str = ""  # the text of one, for ops that killed an earlier pass
