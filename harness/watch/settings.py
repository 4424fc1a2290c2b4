"""What the command, the context manager and the pytest flag all let the user choose."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from harness.model.errors import InputError
from harness.watch.duties import Duties

CAPTURE_HEADING = (
    "Written by `mpsdiff watch --capture`: "
    "shapes, strides, dtypes and arguments, and no tensor's values."
)
FLAGS: dict[str, dict[str, Any]] = {
    "device": {
        "metavar": "DEVICE",
        "help": "whose calls to check (default: mps, else cuda, else cpu)",
    },
    "out": {
        "metavar": "DIR",
        "help": "for the report and scripts (default: a new one in reports/, given a finding)",
    },
    "capture": {
        "metavar": "FILE",
        "help": "also write the distinct calls, without their values, as a spec file",
    },
    "budget": {
        "metavar": "N",
        "type": int,
        "help": "the most calls that a capture keeps (default: 200)",
    },
    "timeout": {
        "metavar": "S",
        "type": float,
        "help": "seconds after which one call counts as a hang (default: 60)",
    },
    "every-call": {
        "action": "store_true",
        "help": "judge every call, and not a sample of the repeats",
    },
    "screen": {
        "action": "store_true",
        "help": "look at every result for NaN and infinity, so that no second pass is needed",
    },
    "repair": {
        "action": "store_true",
        "help": "judge every call, and give the program the CPU's result for each faulty one",
    },
}


@dataclass(frozen=True)
class WatchSettings:
    device: str | None = None
    out: Path | None = None
    capture: Path | None = None
    budget: int = 200
    timeout: float = 60.0
    every_call: bool = False
    screen: bool = False
    repair: bool = False

    @property
    def duties(self) -> Duties:
        every_call = self.every_call or self.repair
        return Duties(every_call, screen=self.screen or every_call, repair=self.repair)

    def __post_init__(self) -> None:
        """Refuses now what would otherwise fail after hours of training."""
        if self.budget < 1:
            raise InputError(f"the budget is a number of calls, at least 1, not {self.budget}.")
        if not self.timeout > 0:
            raise InputError(f"the timeout is a number of seconds above 0, not {self.timeout}.")
        if self.capture:
            _check_capture(self.capture)
        if self.out:
            _check_writable(self.out)
        if self.capture:
            _check_writable(self.capture.parent)


def _check_capture(path: Path) -> None:
    if path.suffix not in (".yaml", ".yml") or path.is_dir():
        raise InputError(f"{path}: a capture is a spec file. Name a file that ends in .yaml.")
    held = path.read_bytes() if path.is_file() else b""
    if held and not held.startswith(f"# {CAPTURE_HEADING}".encode()):
        raise InputError(
            f"{path}: exists, and is no earlier capture. Move it, or name another file."
        )


def _check_writable(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        message = f"{folder}: cannot write there ({error.strerror}). Choose another folder."
        raise InputError(message) from None


def watch_settings_from(given: Mapping[str, Any]) -> WatchSettings:
    """None stands for the default. Paths are fixed now, as the program may change its folder."""
    names = [field.name for field in fields(WatchSettings)]
    chosen = {name: given[name] for name in names if given.get(name) is not None}
    for name in chosen.keys() & {"out", "capture"}:
        chosen[name] = Path(chosen[name]).absolute()
    return WatchSettings(**chosen)
