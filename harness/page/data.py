"""Data as JSON that keeps text as text."""

import json
import math
import re
from typing import Any

from harness.model.text import printable

# Signs, in JSON, of a value that needs mending. Walking every value is slow, and seldom needed.
_SUSPECT = re.compile(r"\\[ubfr]|NaN|Infinity")
_encode = json.JSONEncoder(separators=(",", ":")).encode


def as_json(value: Any) -> str:
    """Also safe inside a <script> element."""
    text = _encode(value)
    if _SUSPECT.search(text):
        text = _encode(_plain(value))
    return text.replace("<", "\\u003c")


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value if value.isprintable() else printable(value)
    if isinstance(value, dict):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
