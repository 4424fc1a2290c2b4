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


def project_defaults() -> dict[str, Any]:
    here = Path.cwd()
    path = next(
        (
            each / "pyproject.toml"
            for each in (here, *here.parents)
            if (each / "pyproject.toml").is_file()
        ),
        None,
    )
    text = read_text(path) if path else ""
    if not path or "mpsdiff" not in text:
        return {}
    try:
        table = tomllib.loads(text).get("tool", {}).get("mpsdiff", {})
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct it.") from None
    known, found = {option.name: option for option in options.ALL}, {}
    for key, value in table.items():
        written = re.search(
            rf"^[ \t]*{re.escape(key)}\s*=", text[text.find("tool.mpsdiff") :], re.MULTILINE
        )
        place = f"{path}:{text.count(chr(10), 0, text.find('tool.mpsdiff') + (written.start() if written else 0)) + 1}"
        option = known.get(key.replace("-", "_"))
        if option is None:
            raise InputError(
                f"{place}: unknown key {key!r} in [tool.mpsdiff]. {suggest(key, [o.flag[2:] for o in options.ALL])}"
            )
        items = value if isinstance(value, list) else [value]
        if (option.metavar is None) != isinstance(value, bool) or (
            len(items) != 1 and not option.repeats
        ):
            raise InputError(
                f"{place}: {key} takes {'one value' if option.metavar else 'true or false'}."
            )
        if option.metavar:
            items = [
                str(path.parent / str(each) if option.name in _PATHS and each != "none" else each)
                for each in items
            ]
        found[option.name] = items if option.repeats else items[0]
    return found
