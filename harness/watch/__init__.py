"""Checks a user's program from inside it. The package is callable: `with harness.watch():`."""

import sys
from types import ModuleType
from typing import Any


class _Callable(ModuleType):
    """Importing a subpackage binds its name in the parent, which would hide a function there."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        from harness.watch.context import Watch

        return Watch(*args, **kwargs)


sys.modules[__name__].__class__ = _Callable
