"""A test double for a Mac: an `mps` device and a macOS version, on Linux. See README.md."""

import atexit
import ctypes
import fcntl
import hashlib
import importlib.abc
import importlib.machinery
import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).with_name("device.cpp")


def activate() -> None:
    """Report the chosen macOS version, and add the device when torch is first imported."""
    platform.mac_ver = lambda *_, **__: (os.environ["STANDIN_MACOS"], ("", "", ""), "arm64")
    sys.meta_path.insert(0, _TorchImport())


class _TorchImport(importlib.abc.MetaPathFinder):
    """torch looks for MPS once, while `torch._C` loads, so the library must be there before."""

    def find_spec(self, name, path, target=None):
        if name == "torch._C":
            self.library = ctypes.CDLL(str(_build(Path(path[0]))))
        if name != "torch":
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec is not None:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), self._finish(module))[0]
        return spec

    def _finish(self, torch) -> None:
        from . import faults

        if os.environ.get("STANDIN_WHEEL"):
            from . import wheel

            wheel.install(os.environ["STANDIN_WHEEL"], self.library.standin_register_kernels)
        else:
            self.library.standin_register_kernels()
        torch._C._has_mps = True
        torch._C._mps_get_name = lambda: "Stand-in"
        torch._C._mps_get_core_count = lambda: 8
        torch.UntypedStorage.mps = lambda storage: _on_the_device(torch, storage)
        faults.install()
        atexit.register(_wait_for_autograd)


def _wait_for_autograd() -> None:
    """After `backward()` returns, the device's thread frees a Python object of torch's.

    On a busy machine it may still be waiting for the GIL when Python exits, and the process aborts.
    """
    threads = [each for each in Path("/proc/self/task").iterdir() if "autograd" in _stat(each)]
    for _ in range(100 if threads else 0):  # a planted hang never ends
        time.sleep(0.01)
        if not any(") R " in _stat(each) for each in threads):
            return


def _stat(thread: Path) -> str:
    """Its name in brackets, and then R if it could run."""
    try:
        return (thread / "stat").read_text()
    except OSError:  # it has ended
        return ""


def _on_the_device(torch, storage):
    """A Linux build cannot make an mps storage by itself, as loading a checkpoint does."""
    return (
        torch.empty(0, dtype=torch.uint8, device=storage.device)
        .set_(storage)
        .to("mps")
        .untyped_storage()
    )


def _build(torch_dir: Path) -> Path:
    """Compile device.cpp once for each torch installation (about 15 s)."""
    identity = (
        SOURCE.read_bytes() + str(torch_dir).encode() + (torch_dir / "version.py").read_bytes()
    )
    library = Path(
        tempfile.gettempdir(), f"mps-standin-{hashlib.sha256(identity).hexdigest()[:16]}.so"
    )
    with open(library.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            partial, lib = library.with_suffix(".partial"), torch_dir / "lib"
            subprocess.run(
                [
                    "g++",
                    "-std=c++20",
                    "-O1",
                    "-shared",
                    "-fPIC",
                    f"-I{torch_dir / 'include'}",
                    str(SOURCE),
                ]
                + [
                    f"-L{lib}",
                    f"-Wl,--no-as-needed,-rpath,{lib}",
                    "-lc10",
                    "-ltorch_cpu",
                    "-ltorch",
                    "-o",
                    str(partial),
                ],
                check=True,
            )
            partial.rename(library)
    return library
