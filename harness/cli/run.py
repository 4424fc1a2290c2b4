"""`mpsdiff run`: a thin front for the pytest plugin."""

import argparse
import json
import os

from harness.cli import add_options
from harness.model.errors import InputError
from harness.plugin import options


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
    import pytest

    from harness.plugin.settings import given_flags

    if arguments.n is not None and not (arguments.n.isdigit() or arguments.n == "auto"):
        raise InputError(f"-n takes a number of workers, or auto, not {arguments.n!r}.")
    words = ["-p", "harness.plugin", f"--mpsdiff-settings={json.dumps(given_flags(arguments))}"]
    # Nothing of the user's own pytest setup takes part.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for variable in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(variable, None)
    words += [
        f"-c{os.devnull}",
        "--rootdir=.",
        "--noconftest",
        "--assert=plain",
        "--capture=no",
        "-qq",
        "--tb=short",
    ]
    words += [f"-pno:{name}" for name in ("cacheprovider", "logging", "faulthandler", "doctest")]
    words += ["-x"] * arguments.x + [f"--junitxml={arguments.junitxml}"] * bool(arguments.junitxml)
    if arguments.tx:
        words += [
            "-p",
            "xdist.plugin",
            "--dist=load",
            "--maxschedchunk=2",
            *(f"--tx={spec}" for spec in arguments.tx),
        ]
    elif arguments.n not in (None, "0", "1"):
        words += ["-p", "xdist.plugin", "-n", arguments.n, "--maxschedchunk=2"]
    return int(pytest.main(words))
