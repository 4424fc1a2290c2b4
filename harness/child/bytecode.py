"""Keeps torch's bytecode in the user's cache folder, where it cannot lie beside the source.

uv installs none, and a container often forbids writing it. Every child would then compile torch
anew, which takes twice as long as importing it.
"""

import importlib.util
import os
import sys

from harness.model.paths import cache_folder


def cache_if_missing() -> None:
    """Call it before torch is imported."""
    found = importlib.util.find_spec("torch")
    if found is None or not found.origin or not found.cached or os.path.exists(found.cached):
        return
    if sys.dont_write_bytecode or not os.access(os.path.dirname(found.origin), os.W_OK):
        sys.pycache_prefix = str(cache_folder() / "bytecode")
        sys.dont_write_bytecode = False
