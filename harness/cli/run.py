"""`mpsdiff run`: a thin front for the pytest plugin."""

import argparse
import json
import os

from harness.cli import add_options
from harness.model import collecting
from harness.model.errors import InputError
from harness.plugin import options

_SHORT_QUEUES = "--maxschedchunk=1"  # with more, cells pile up behind a worker's slow one
_BARE_PYTEST = (
    f"-c{os.devnull}",
    "--rootdir=.",
    "--noconftest",
    "--assert=plain",
    "--capture=no",
    "-qq",
    "--tb=short",
    "-pno:cacheprovider",
    "-pno:logging",
    "-pno:faulthandler",
    "-pno:doctest",
    "-pno:unraisableexception",
    "-pno:threadexception",
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "selection", options.SELECTION)
    add_options(parser, "device", options.CHILD)
    add_options(parser, "run", options.RUN)
    parser.add_argument("-n", metavar="N", help="run in N workers, or `auto` for one a core")
    parser.add_argument(
        "--tx",
        action="append",
        metavar="SPEC",
        help="an xdist gateway, such as ssh=mac2//python=...",
    )
    parser.add_argument("-x", action="store_true", help="stop at the first unexpected failure")
    parser.add_argument("--junitxml", metavar="FILE", help="also write a JUnit report")


def main(arguments: argparse.Namespace) -> int:
    with collecting.rarely():
        return _run(arguments)


def _run(arguments: argparse.Namespace) -> int:
    import pytest

    from harness.plugin.settings import given_flags

    if arguments.n is not None and not (arguments.n.isdigit() or arguments.n == "auto"):
        raise InputError(f"-n takes a number of workers, or auto, not {arguments.n!r}.")
    flags = json.dumps(given_flags(arguments))
    words = ["-p", "harness.plugin", f"--mpsdiff-settings={flags}", *_BARE_PYTEST]
    if arguments.x:
        words.append("-x")
    if arguments.junitxml:
        words.append(f"--junitxml={arguments.junitxml}")
    words += _xdist_words(arguments.n, arguments.tx)
    _shut_out_the_users_pytest_setup()
    return int(pytest.main(words))


def _xdist_words(workers: str | None, gateways: list[str] | None) -> list[str]:
    if gateways:
        where = [f"--tx={spec}" for spec in gateways]
        return ["-p", "xdist.plugin", "--dist=load", _SHORT_QUEUES, *where]
    if workers is None or workers in ("0", "1"):
        return []
    return ["-p", "xdist.plugin", "-n", workers, _SHORT_QUEUES]


def _shut_out_the_users_pytest_setup() -> None:
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
