"""Runs the user's script as `python` would, and begins to watch when it imports torch.

No sooner: many scripts set PYTORCH_ENABLE_MPS_FALLBACK first, and torch reads it only while it is
imported.
"""

import atexit
import contextlib
import importlib.abc
import importlib.util
import os
import runpy
import sys
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from harness.model import package
from harness.watch import second_pass
from harness.watch.duties import Duties

# torch aborts at exit if its autograd thread is still clearing up after the last `backward()`.
_SECONDS_FOR_AUTOGRAD = 0.05


class _AfterTorch(importlib.abc.MetaPathFinder):
    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action
        self.searching = False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != "torch" or self.searching:
            return None
        self.searching = True
        spec: Any = importlib.util.find_spec(name)
        self.searching = False
        load = spec.loader.exec_module

        def load_and_act(module: ModuleType) -> None:
            load(module)
            sys.meta_path.remove(self)
            self.action()

        spec.loader.exec_module = load_and_act
        return spec


def main(name: str, device: str, kind: str, program: str, *arguments: str) -> None:
    folder = Path(name)
    duties: Duties = package.loads((folder / "duties").read_bytes())
    older_files = second_pass.OlderFiles(scratch=folder / "spared")
    if duties.random_states:
        second_pass.pin_python_randomness(duties.random_states)
    if duties.sought:
        older_files.protect()
    atexit.register(time.sleep, _SECONDS_FOR_AUTOGRAD)
    sys.argv[:] = [program, *arguments]
    sys.path[0] = os.getcwd() if kind == "module" else str(Path(program).resolve().parent)
    with contextlib.ExitStack() as stack:

        def begin() -> None:
            if duties.random_states:
                second_pass.pin_torch_randomness(duties.random_states)
            if duties.sought:
                older_files.protect_from_torch()
            if duties.workaround:
                _load_workaround(duties.workaround, folder)
            context = importlib.import_module(package.own_name("harness.watch.context"))
            stack.enter_context(context.recording(folder, device, duties))

        if "torch" in sys.modules:  # by a sitecustomize
            begin()
        else:
            sys.meta_path.insert(0, _AfterTorch(begin))
        try:
            _run(kind, program)
        except (Exception, KeyboardInterrupt) as error:
            _show(error)
            sys.exit(1)


def _load_workaround(text: str, folder: Path) -> None:
    file = folder / "_mpsdiff_workaround.py"
    file.write_text(text, encoding="utf-8")
    spec: Any = importlib.util.spec_from_file_location(file.stem, file)
    sys.modules[file.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[file.stem])


def _run(kind: str, program: str) -> None:
    if kind == "module":
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(program, run_name="__main__")


def _show(error: BaseException) -> None:
    """The script's traceback, from its own first frame."""
    trace = error.__traceback__
    while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy", "pkgutil"):
        trace = trace.tb_next
    sys.excepthook(type(error), error.with_traceback(trace), trace)
