"""Where the shipped specs and lists and the cache are, and when two paths are one file."""

import contextlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries them inside the package, a checkout beside it.
INSTALLED = (PACKAGE / "opspecs").is_dir()
SHIPPED_SPECS = (PACKAGE if INSTALLED else PACKAGE.parent) / "opspecs"
SHIPPED_LISTS = (PACKAGE if INSTALLED else PACKAGE.parent) / "xfail"


def cache_folder() -> Path:
    default = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or default) / "mpsdiff"


def shown(path: Path | str) -> str:
    """As a user would type it here."""
    with contextlib.suppress(ValueError, OSError):
        return str(Path(path).relative_to(Path.cwd()))
    return str(path)


def distinct_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, however it was spelled."""
    by_file = {path.resolve(): path for path in paths}
    return list(by_file.values())
