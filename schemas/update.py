"""Writes the checks, layouts, kinds of values and kinds of failure into the schemas."""

import json
import re
import textwrap
from collections.abc import Iterable
from pathlib import Path

from harness import checks
from harness.model.kinds import Kind
from harness.model.layout import LAYOUTS
from harness.spec.arguments import RECIPE_GROUPS, RECIPES


def write_enum(schema: str, definition: str, words: Iterable[str]) -> None:
    """Edits the text, so that the rest of the file keeps its form."""
    path = Path(__file__).with_name(f"{schema}.schema.json")
    items = ", ".join(map(json.dumps, words))
    indent = " " * 8
    lines = textwrap.fill(
        items, 118, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    enum = re.compile(rf'(?<="{definition}": {{\n      "enum": \[\n)[^\]]*(?=\n      \])')
    path.write_text(enum.sub(lines, path.read_text()))


if __name__ == "__main__":
    write_enum("spec", "check", checks.NAMES)
    write_enum("spec", "layout", LAYOUTS)
    write_enum("spec", "recipe", (*RECIPES, *RECIPE_GROUPS))
    write_enum("xfail", "kind", Kind)
