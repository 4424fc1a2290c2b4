"""The checks. Each module here defines one, and is found by being here.

The planner loads them without torch, so a hook that only the child calls imports it by itself.
"""

import importlib
import pkgutil

from harness.checks.check import DEFINED, Check
from harness.model.errors import InputError, suggest
from harness.model.ids import EXIT_CHECK

__all__ = ["ALL", "NAMES", "Check", "canonical", "named"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

ALL = tuple(sorted(DEFINED, key=lambda check: (check.position, check.name)))
NAMES = tuple(check.name for check in ALL)
_BY_NAME = {name: check for check in ALL for name in (check.name, *check.aliases)}
_UNKNOWN = Check()


def named(name: str) -> Check:
    """A run may hold a name that no check has, such as `exit`. That gets the defaults."""
    return _BY_NAME.get(name, _UNKNOWN)


def canonical(text: str) -> str:
    """A check's name, however a user has typed it."""
    name = text.strip().lower().replace("_", "-")
    if name in _BY_NAME:
        return _BY_NAME[name].name
    if name == EXIT_CHECK:
        return name
    raise InputError(f"unknown check {text!r}. {suggest(name, NAMES)}")
