"""The device under test."""

import importlib.util
import platform
import warnings
from collections.abc import Callable
from pathlib import Path

import torch

from harness.execution import mkl
from harness.execution.link import Link
from harness.model import messages
from harness.model.errors import NoDevice
from harness.model.wire import ChildOptions, Greeting, Phase, Progress


class Device:
    def __init__(self, name: str, progress: Progress | None = None) -> None:
        self.name, self.type = name, torch.device(name).type
        self.progress = progress or Progress()
        self.memory_limit: int | None = None
        self._module = getattr(torch, self.type, None) if self.type != "cpu" else None
        self.synchronize: Callable[[], None] = getattr(self._module, "synchronize", lambda: None)
        self.link = Link(name, self.synchronize)

    def enter(self, phase: Phase) -> None:
        self.progress.phase = phase
        if self.type == "mps":
            self.progress.held_bytes = self.held_bytes()

    def seed(self, seed: int) -> None:
        """As `torch.manual_seed` does, but without waking every other backend."""
        torch.default_generator.manual_seed(seed)
        getattr(self._module, "manual_seed", torch.default_generator.manual_seed)(seed)

    def empty_cache(self) -> None:
        getattr(self._module, "empty_cache", lambda: None)()

    def held_bytes(self) -> int:
        """What Metal holds: the machine's memory, but not all in the process's resident set."""
        return int(torch.mps.driver_allocated_memory()) if self.type == "mps" else 0

    def limit_memory(self, limit: int) -> None:
        if limit == self.memory_limit:
            return
        self.memory_limit = limit
        if self.type == "mps" and hasattr(torch.mps, "recommended_max_memory"):
            torch.mps.set_per_process_memory_fraction(
                min(limit / torch.mps.recommended_max_memory(), 1.7)
            )

    def complaint(self) -> str | None:
        """Copies there and back. That uses no kernel, so a faulty op cannot fail it.

        Nor can one dtype's faulty copy, which is for the self-test to find.
        """
        return self._complaint(torch.float32) and self._complaint(torch.uint8)

    def _complaint(self, dtype: torch.dtype) -> str | None:
        sent = torch.arange(64, dtype=dtype)
        try:
            back = sent.to(self.name).cpu()
            self.synchronize()
        except Exception as error:
            return messages.summary(error)
        return None if torch.equal(sent, back) else "a copy to the device and back came out changed"

    def greeting(self) -> Greeting:
        chip = torch.cuda.get_device_name(self.name) if self.type == "cuda" else ""
        keeps_its_graphs = self.type == "mps" and torch.__version__ < "2.13"
        python = platform.python_version()
        table = native_functions_file() if self.type == "mps" else None
        version = str(torch.__version__)
        return Greeting(self.type, version, chip, python, keeps_its_graphs, str(table or ""))


def native_functions_file() -> Path | None:
    package = importlib.util.find_spec("torchgen")
    folders = package.submodule_search_locations if package else None
    paths = (Path(each, "packaged/ATen/native/native_functions.yaml") for each in folders or ())
    return next(filter(Path.is_file, paths), None)


def best_device() -> str:
    if torch.backends.mps.is_available():
        return "mps"
    return "cuda" if torch.cuda.is_available() else "cpu"


def present_device(name: str | None, progress: Progress | None = None) -> Device:
    """The named device, or else the best one, once it has shown that it works."""
    name = name or best_device()
    try:
        device = Device(name, progress)
    except RuntimeError:
        raise NoDevice(
            f"torch knows no device {name!r}. Use mps, cuda or cpu, or --import its backend."
        ) from None
    if complaint := device.complaint():
        raise NoDevice(
            f"the device {name} is absent or cannot allocate ({complaint}). "
            "Choose another with --device, or with --mpsdiff-device under pytest."
        )
    return device


def open_device(options: ChildOptions, progress: Progress | None = None) -> Device:
    """Also sets the process up for running cases."""
    device = present_device(options.device, progress)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = options.allow_tf32
    mkl.guard_the_heap()
    # torch warns of a fallback once in a process. The parent needs it for every case.
    torch.set_warn_always(True)
    warnings.simplefilter("ignore")
    warnings.filterwarnings("always", messages.FALLBACK_PATTERN)
    return device
