"""mpsdiff: a differential conformance harness for PyTorch's Apple GPU backend."""

import importlib
from typing import Any

__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    if name == "watch":  # loaded when first named, and callable: `with harness.watch():`
        return importlib.import_module(f"{__name__}.watch")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
