"""In a user's program this package may be loaded as `_mpsdiff`, since `harness` may be theirs.

Import statements follow by themselves. A module's name in a string or a pickle needs these.
"""

import io
import pickle
from typing import Any, BinaryIO

_ROOT = __name__.partition(".")[0]


def own_name(module: str) -> str:
    """What this process calls a module. Another package's name is left as it is."""
    root, dot, rest = module.partition(".")
    return f"{_ROOT}{dot}{rest}" if root in ("harness", "_mpsdiff") else module


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(own_name(module), name)


def load(file: BinaryIO) -> Any:
    return _Unpickler(file).load()


def loads(data: bytes | bytearray) -> Any:
    return load(io.BytesIO(data))
