"""A project's own defaults, from `[tool.mpsdiff]` in the nearest pyproject.toml."""

import re
import sys
from pathlib import Path
from typing import Any

from harness.model.errors import InputError, suggest
from harness.plugin import options
from harness.spec.document import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_PATHS = ("specs", "xfail", "out")  # relative to the file
_OPTIONS = {option.name: option for option in options.ALL}


def project_defaults() -> dict[str, Any]:
    """By the options' names, and in the form that the command line gives them."""
    path = _nearest_pyproject()
    if path is None:
        return {}
    text = read_text(path)
    defaults = {}
    for key, value in _table(path, text).items():
        place = f"{path}:{_line_of(key, text)}"
        option = _option_named(key, place)
        if not _fits(option, value):
            takes = "one value" if option.metavar else "true or false"
            raise InputError(f"{place}: {key} takes {takes}.")
        defaults[option.name] = _as_flag(option, value, path.parent)
    return defaults


def _nearest_pyproject() -> Path | None:
    here = Path.cwd()
    for folder in (here, *here.parents):
        path = folder / "pyproject.toml"
        if path.is_file():
            return path
    return None


def _table(path: Path, text: str) -> dict[str, Any]:
    if "mpsdiff" not in text:
        return {}
    try:
        tools = tomllib.loads(text).get("tool", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct it.") from None
    table = tools.get("mpsdiff", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise InputError(f"{path}: tool.mpsdiff is not a table. Write it as [tool.mpsdiff].")
    return table


def _line_of(key: str, text: str) -> int:
    """Or else that of the table's heading. tomllib keeps no places."""
    position = text.find("tool.mpsdiff")
    assignment = re.search(rf"^[ \t]*{re.escape(key)}\s*=", text[position:], re.MULTILINE)
    if assignment:
        position += assignment.start()
    return text.count("\n", 0, position) + 1


def _option_named(key: str, place: str) -> options.Option:
    option = _OPTIONS.get(key.replace("-", "_"))
    if option is None:
        keys = [each.flag.removeprefix("--") for each in options.ALL]
        raise InputError(f"{place}: unknown key {key!r} in [tool.mpsdiff]. {suggest(key, keys)}")
    return option


def _fits(option: options.Option, value: Any) -> bool:
    if option.metavar is None:
        return isinstance(value, bool)
    if isinstance(value, list):
        return option.repeats or len(value) == 1
    return not isinstance(value, bool)


def _as_flag(option: options.Option, value: Any, folder: Path) -> Any:
    if option.metavar is None:
        return value
    items = value if isinstance(value, list) else [value]
    words = [str(item) for item in items]
    if option.name in _PATHS:
        words = [word if word == "none" else str(folder / word) for word in words]
    return words if option.repeats else words[0]
