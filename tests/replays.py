"""Names the stand-in's replays without importing torch."""

import re

from tests.conftest import STANDIN

CATALOGUE = STANDIN / "catalogue.py"
RECENT = STANDIN / "recent.py"
LATER = sorted((STANDIN / "later").glob("*.py"))
_REPLAY = re.compile(r'^@fault\(\s*\d+,\s*"(.+?)",.*?^def (\w+)', re.MULTILINE | re.DOTALL)


def ops_of_replays(*files):
    """The op in which each replay shows, by the replay's name."""
    text = "".join(file.read_text() for file in files)
    return {function.replace("_", "-"): op for op, function in _REPLAY.findall(text)}
