"""Where the shipped specs and lists are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
INSTALLED = (
    PACKAGE / "opspecs"
).is_dir()  # a wheel carries them inside the package, a checkout beside it
SHIPPED_SPECS = (PACKAGE if INSTALLED else PACKAGE.parent) / "opspecs"
SHIPPED_LISTS = (PACKAGE if INSTALLED else PACKAGE.parent) / "xfail"
