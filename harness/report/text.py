"""Keeps text as text in Markdown and CSV."""

import html
import re

from harness.model.text import printable

# An underscore inside a word is no markup, and op names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|:(?=//)|(?<=www)\.")


def as_markdown(text: str) -> str:
    """On one line. GitHub would notify whoever an @ names, so a zero-width space follows it."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", " ".join(printable(text).split()))
    return html.escape(escaped, quote=False).replace("@", "@&#8203;")


def as_cell(text: str) -> str:
    """For CSV: a spreadsheet runs what begins like a formula, quoted or not."""
    line = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@")) else line
