"""Keeps text as text in each format."""

import html
import json
import math
import re
from typing import Any

from harness.model.text import printable

# An underscore inside a word is no markup, and op names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")
# Signs, in JSON, of a value that needs mending. Walking every value is slow, and seldom needed.
_SUSPECT = re.compile(r"\\[ubfr]|NaN|Infinity")
_encode = json.JSONEncoder(separators=(",", ":")).encode


def as_markdown(text: str) -> str:
    """On one line. GitHub would notify whoever an @ names, so a zero-width space follows it."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return html.escape(escaped, quote=False).replace("@", "@&#8203;")


def as_cell(text: str) -> str:
    """For CSV: a spreadsheet runs what begins like a formula, quoted or not."""
    line = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line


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
