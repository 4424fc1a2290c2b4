"""`mpsdiff watch`: checks every op of a user's own program."""

import argparse
import importlib.util
import os
import sys
from pathlib import Path

from harness.model.errors import Exit, InputError
from harness.watch.settings import FLAGS, watch_settings_from
from harness.watch.supervisor import supervise


def configure(parser: argparse.ArgumentParser) -> None:
    for name, keywords in FLAGS.items():
        parser.add_argument(f"--{name}", **keywords)
    parser.add_argument(
        "-m", action="store_true", help="SCRIPT is a module's name, as for `python -m`"
    )
    parser.add_argument(
        "script", metavar="SCRIPT", help="a Python file; all that follows it is its own"
    )
    parser.add_argument("arguments", nargs=argparse.REMAINDER, metavar="ARG")


def main(arguments: argparse.Namespace) -> Exit:
    if arguments.m:
        _require_module(arguments.script)
    else:
        _require_file(arguments.script)
    settings = watch_settings_from(vars(arguments))
    report = supervise([arguments.script, *arguments.arguments], arguments.m, settings)
    print(report.text)
    return report.exit_code


def _require_file(script: str) -> None:
    if not Path(script).is_file():
        fix = "Leave out `python`." if Path(script).name.startswith("python") else "Check the path."
        raise InputError(f"{script}: no such file. {fix}")


def _require_module(name: str) -> None:
    """Its top package alone is looked for, since finding the rest would import it."""
    top = name.partition(".")[0]
    sys.path.append(os.getcwd())
    if not top.isidentifier() or importlib.util.find_spec(top) is None:
        raise InputError(
            f"there is no module {name!r}. Check its name, or leave out -m to run a file."
        )
