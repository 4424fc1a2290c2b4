"""Makes a second pass of a program like its first, and keeps it from the first one's files."""

import builtins
import contextlib
import functools
import io
import os
import pickle
import random
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from harness.watch.journal import Journal, Sighting


def most_calls(sought: Sighting) -> int:
    """After which a program that takes another course this time is given up."""
    return 2 * sought.call + 10_000


def end(journal: Journal) -> NoReturn:
    """At once, so that the program does not go on to save its state."""
    journal.close()
    os._exit(0)


def pin_python_randomness(folder: Path) -> None:
    """Each pin comes before the program can have given a seed, so that its own seeds stand."""
    _pin(folder / "python", random.getstate, random.setstate)


def pin_torch_randomness(folder: Path) -> None:
    torch = sys.modules["torch"]
    _pin(folder / "torch", torch.get_rng_state, torch.set_rng_state)
    if numpy := sys.modules.get("numpy"):
        _pin(folder / "numpy", numpy.random.get_state, numpy.random.set_state)


def pin_device_randomness(folder: Path, device: str) -> None:
    """At the program's first call there: any sooner would start the device before it is set up."""
    module: Any = getattr(sys.modules["torch"], device, None)
    with contextlib.suppress(AttributeError, RuntimeError):  # it has no state to be read
        _pin(folder / "device", module.get_rng_state, module.set_rng_state)


def _pin(file: Path, get_state: Callable[[], Any], set_state: Callable[[Any], None]) -> None:
    if file.exists():
        set_state(pickle.loads(file.read_bytes()))
    else:
        file.write_bytes(pickle.dumps(get_state()))


class OlderFiles:
    """Those from before this pass. It ends early, so it would leave an early checkpoint."""

    def __init__(self, scratch: Path) -> None:
        self._began = time.time()
        self._scratch = scratch

    def protect(self) -> None:
        """From Python's own functions. What compiled code writes is not seen."""
        self._scratch.mkdir()
        builtins.open = io.open = self._opening(io.open)
        os.rename, os.replace = self._moving(os.rename), self._moving(os.replace)
        os.remove = os.unlink = self._removing(os.unlink)
        shutil.rmtree = self._removing(shutil.rmtree)

    def protect_from_torch(self) -> None:
        torch: Any = sys.modules["torch"]
        torch.save = self._saving(torch.save)

    def _holds(self, path: Any, dir_fd: int | None = None) -> bool:
        if not isinstance(path, str | bytes | os.PathLike):
            return False
        try:
            status = os.stat(path, dir_fd=dir_fd)
        except (OSError, ValueError):
            return False
        is_device = os.fsdecode(path).startswith("/dev/")
        return status.st_mtime < self._began and not is_device

    def _spared(self, path: Any) -> Any:
        """Where what is meant for the path is written."""
        return self._scratch / os.path.basename(os.fsdecode(path)) if self._holds(path) else path

    def _opening(self, original: Callable[..., Any]) -> Any:
        @functools.wraps(original)
        def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
            if set(mode) & set("wa+") and "opener" not in kwargs and self._holds(file):
                kept, file = file, self._spared(file)
                if "r" in mode:
                    shutil.copyfile(kept, file)
            return original(file, mode, *args, **kwargs)

        return open_file

    def _saving(self, original: Callable[..., Any]) -> Any:
        @functools.wraps(original)
        def save(obj: Any, f: Any, *args: Any, **kwargs: Any) -> Any:
            return original(obj, self._spared(f), *args, **kwargs)

        return save

    def _moving(self, original: Callable[..., Any]) -> Any:
        @functools.wraps(original)
        def move(src: Any, dst: Any, **kwargs: Any) -> None:
            if not self._holds(src) and not self._holds(dst):
                original(src, dst, **kwargs)
            elif os.path.isfile(src):
                os.unlink(src)

        return move

    def _removing(self, original: Callable[..., Any]) -> Any:
        @functools.wraps(original)
        def remove(path: Any, *args: Any, **kwargs: Any) -> None:
            if not self._holds(path, kwargs.get("dir_fd")):
                original(path, *args, **kwargs)

        return remove
