"""Loads the package `harness` that lies beside this one, whoever else has that name.

Where the name may be a user's, the package is loaded as `_mpsdiff`. Its modules then get an
`__import__` of their own, which takes their `harness` for `_mpsdiff`.
"""

import builtins
import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_NAME = "harness"
_PRIVATE_NAME = "_mpsdiff"
_FOLDER = Path(__file__).resolve().parent.parent / _NAME
_INIT = _FOLDER / "__init__.py"


def package() -> ModuleType:
    """Under its usual name, unless that is taken or it is loaded privately already."""
    if _PRIVATE_NAME not in sys.modules and _name_is_ours():
        return importlib.import_module(_NAME)
    return private_module("")


def private_module(name: str) -> ModuleType:
    """One of the package's modules, such as `watch.child`. It leaves the name `harness` free."""
    if not any(isinstance(each, _PrivateFinder) for each in sys.meta_path):
        sys.meta_path.insert(0, _PrivateFinder())
    return importlib.import_module(f"{_PRIVATE_NAME}.{name}".rstrip("."))


def claim_the_name() -> None:
    if not _name_is_ours():
        spec = importlib.util.spec_from_file_location(_NAME, _INIT)
        assert spec is not None and spec.loader is not None
        sys.modules[_NAME] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_NAME])


def _name_is_ours() -> bool:
    if _NAME in sys.modules:
        origin = getattr(sys.modules[_NAME], "__file__", None)
    else:
        origin = getattr(importlib.util.find_spec(_NAME), "origin", None)
    return origin is not None and Path(origin).resolve() == _INIT


class Aliases:
    """Finds `mpsdiff.X`, and gives the package's own module `X` for it."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if not name.startswith("mpsdiff.") or name.startswith("mpsdiff._"):
            return None
        path = _FOLDER.joinpath(*name.split(".")[1:])
        is_module = (path / "__init__.py").is_file() or path.with_suffix(".py").is_file()
        return ModuleSpec(name, self) if is_module else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        rest = module.__name__.partition(".")[2]
        sys.modules[module.__name__] = importlib.import_module(f"{package().__name__}.{rest}")


def _private_import(
    name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    if not level and name.partition(".")[0] == _NAME:
        name = _PRIVATE_NAME + name.removeprefix(_NAME)
    return builtins.__import__(name, scope, local, fromlist, level)


class _PrivateLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": _private_import}
        super().exec_module(module)


class _PrivateFinder:
    def find_spec(self, name: str, path: Sequence[str] | None = None, *_: Any) -> ModuleSpec | None:
        if name.partition(".")[0] != _PRIVATE_NAME:
            return None
        if name == _PRIVATE_NAME:
            spec = importlib.util.spec_from_file_location(name, _INIT)
        else:
            spec = PathFinder.find_spec(name, path)
        if spec and spec.origin:
            spec.loader = _PrivateLoader(name, spec.origin)
        return spec
