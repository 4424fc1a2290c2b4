"""A test double for a Mac: an `mps` device and a macOS version, on Linux. See README.md."""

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
