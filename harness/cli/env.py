"""`mpsdiff env`: the platform."""

import argparse
import json

from harness.cli import add_options
from harness.isolation.runner import Runner
from harness.model.errors import Exit
from harness.plugin import options
from harness.plugin.settings import given_flags, settings_from


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "device", options.CHILD)
    parser.add_argument("--json", action="store_true", help="print it as a run file holds it")


def main(arguments: argparse.Namespace) -> Exit:
    with Runner(settings_from(given_flags(arguments)).child) as runner:
        fields = vars(runner.platform())
    if arguments.json:
        print(json.dumps(fields))
        return Exit.OK
    for name, value in fields.items():
        print(f"{name:9}{_spelled(value) or '-'}")
    return Exit.OK


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return " ".join(f"{key}={each}" for key, each in value.items())
    return str(value or "")
