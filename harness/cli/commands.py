"""Parses the command line, and turns errors into exit codes."""

import argparse
import importlib
import io
import sys
import traceback
from collections.abc import Iterable, Sequence
from typing import NoReturn

from harness import __version__
from harness.cli import streams
from harness.model.errors import Exit, InputError, suggest
from harness.plugin.options import Option

# Only the module of the command in hand is imported, which keeps --help quick.
COMMANDS = {
    "run": "run cases on a device, and write a run file",
    "list": "print case ids, or op names",
    "lint": "check spec files and xfail lists",
    "env": "print the platform",
    "report": "render runs as a regression matrix",
    "diff": "say what broke, was fixed or changed between two runs",
    "merge": "join the shards of a run",
    "xfail": "update the xfail lists, or explain them",
    "triage": "turn a run's failures into a few bug reports",
    "repro": "print a script for a case that needs only torch",
    "bisect": "find the commit, release or nightly of torch that broke a script",
    "coverage": "say which MPS kernels the specs reach",
    "watch": "check every op of your own program",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def add_options(parser: argparse.ArgumentParser, title: str, options: Iterable[Option]) -> None:
    group = parser.add_argument_group(title)
    for option in options:
        group.add_argument(option.flag, dest=option.name, **option.keywords())


def main(argv: Sequence[str] | None = None) -> int:
    # Under an ASCII locale, a path with an accent is still to be shown.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with streams.forgiving():
        return _exit_code(list(sys.argv[1:] if argv is None else argv))


def _exit_code(words: list[str]) -> int:
    try:
        code = _dispatch(words)
        sys.stdout.flush()
        return int(code)
    except InputError as error:
        streams.complain(str(error))
        return int(error.exit_code)
    except KeyboardInterrupt:
        return int(Exit.INTERRUPTED)
    except OSError as error:
        streams.complain(f"{error.filename or 'a file'}: {error.strerror or error}.")
        return int(Exit.BAD_INPUT)
    except Exception:
        traceback.print_exc()
        return int(Exit.HARNESS_ERROR)


def _dispatch(words: list[str]) -> int:
    parser = _Parser(
        prog="mpsdiff", description="Finds where PyTorch's MPS backend disagrees with the CPU."
    )
    parser.add_argument("--version", action="version", version=f"mpsdiff {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {
        name: commands.add_parser(name, help=text, description=text, allow_abbrev=False)
        for name, text in COMMANDS.items()
    }
    if not words or words[0].startswith("-"):
        parser.parse_args(words[:1])  # prints the help or the version, or raises
    command = words[0]
    if command not in COMMANDS:
        raise InputError(f"unknown command {command!r}. {suggest(command, COMMANDS)}")
    module = importlib.import_module(f"harness.cli.{command}")
    module.configure(parsers[command])
    code: int = module.main(parsers[command].parse_args(words[1:]))
    return code
