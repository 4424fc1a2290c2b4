"""Follows a guide: writes its files, runs its commands, and holds them to the output it shows.

A block whose first line is `# NAME.EXT` is a file. In a `console` block, `$ ` begins a command,
which must exit 0 unless it ends in `# exit N`. The lines below it must be among those that it
prints, in order; `...` stands for any text, and a number for any number.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.conftest import TESTS

GUIDES = TESTS.parent / "docs" / "guides"
PRELUDE = f"""
python() {{ {shlex.quote(sys.executable)} "$@"; }}
mpsdiff() {{ python -m harness "$@"; }}
pytest() {{ python -m pytest "$@"; }}
"""
NUMBER = r"-?\d[\d,]*(?:\.\d+)?(?:e[+-]?\d+)?"


class Command(NamedTuple):
    line: str
    shown: list[str]

    @property
    def exit_code(self):
        stated = re.search(r"# exit (\d+)$", self.line)
        return int(stated[1]) if stated else 0


class Guide:
    def __init__(self, name, folder: Path):
        self.folder = folder
        self._printed = {}  # by command
        self._commands = []
        text = (GUIDES / name).read_text()
        for language, block in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if language == "console":
                self._commands += _commands_in(block)
            elif file := re.match(r"# ([\w/]+\.\w+)\n", block):
                (folder / file[1]).write_text(block)

    def follow(self, env, until=None):
        """Up to the first command that holds the words `until`; or else to the end."""
        while self._commands and not (until and until in self._commands[0].line):
            self._run(self._commands.pop(0), env)
        assert bool(self._commands) == bool(until), f"no command holds {until!r}"

    def output_of(self, words):
        """Of the last command that holds these words."""
        return [text for line, text in self._printed.items() if words in line][-1]

    def _run(self, command, env):
        done = subprocess.run(
            ["bash", "-c", PRELUDE + command.line],
            cwd=self.folder,
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        printed = self._printed[command.line] = done.stdout
        account = f"$ {command.line}\n{printed[-6000:]}"
        assert done.returncode == command.exit_code, account
        lines = iter(printed.splitlines())
        for shown in command.shown:
            assert any(map(_pattern(shown).fullmatch, lines)), f"lacks {shown!r}\n{account}"


def python_at(path, variables=""):
    """Another environment's Python, whose stand-in has other bugs."""
    path.parent.mkdir(parents=True)
    path.write_text(f'#!/bin/sh\n{variables} exec {shlex.quote(sys.executable)} "$@"\n')
    path.chmod(0o755)


def _commands_in(block):
    for piece in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        line, *shown = piece.replace("\\\n", "").splitlines()
        yield Command(line, [each for each in shown if each.strip() not in ("", "...")])


def _pattern(shown):
    def with_any_numbers(text):
        return NUMBER.join(map(re.escape, re.split(NUMBER, text)))

    return re.compile(".*".join(map(with_any_numbers, shown.split("..."))).replace(r"\ ", " +"))
