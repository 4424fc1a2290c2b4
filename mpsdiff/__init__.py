"""mpsdiff's Python API: `mpsdiff.X` is `harness.X`, even in a project with its own `harness`."""

import sys
from typing import Any

from mpsdiff import _loading

sys.meta_path.insert(0, _loading.Aliases())


def __getattr__(name: str) -> Any:
    if name in ("watch", "__version__"):
        return getattr(_loading.package(), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
