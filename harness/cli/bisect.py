"""`mpsdiff bisect`: one step for `git bisect run`, or a search among releases or nightlies."""

import argparse
import ast
import os
import sys
from pathlib import Path

from packaging.version import Version

from harness.bisect import versions
from harness.bisect.environments import Index, NotInstalled
from harness.bisect.step import Script, Standing, Step, take_step
from harness.cli import streams
from harness.model.errors import Exit, InputError
from harness.model.paths import cache_folder
from harness.model.text import printable
from harness.plugin.settings import seconds

_STOP_GIT = 128  # any lower code would mark the commit as bad
_DEVICES = ("mps", "cuda")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "script",
        type=Path,
        metavar="SCRIPT",
        help="it exits 0 where torch is right, as repro.py does",
    )
    parser.add_argument(
        "arguments", nargs="*", metavar="ARG", help="for the script: SCRIPT -- ARG..."
    )
    parser.add_argument(
        "--timeout", default="5m", metavar="TIME", help="a longer script is a hang (default: 5m)"
    )
    parser.add_argument(
        "--device",
        help="skip a torch that lacks it (default: mps or cuda, if the script names it)",
    )
    step = parser.add_argument_group("one step, for `git bisect run`")
    step.add_argument("--python", metavar="PATH", help="whose torch to test (default: this one's)")
    search = parser.add_argument_group("a search among releases or nightlies")
    search.add_argument("--good", metavar="VERSION", help="a torch under which the script passes")
    search.add_argument("--bad", metavar="VERSION", help="one under which it fails; may be older")
    search.add_argument("--index-url", metavar="URL", help="as for pip (default: pip's settings)")
    search.add_argument(
        "--find-links", metavar="DIR", help="a folder of wheels, in place of pip's own index"
    )
    search.add_argument(
        "--with",
        dest="others",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="install it beside each torch; repeats",
    )


def main(arguments: argparse.Namespace) -> int:
    if arguments.good or arguments.bad:
        return _search(arguments)
    try:
        return _one_step(arguments)
    except InputError as error:
        if "GIT_EXEC_PATH" not in os.environ:  # git sets it for what it runs
            raise
        streams.complain(str(error))
        return _STOP_GIT


def _one_step(arguments: argparse.Namespace) -> Standing:
    if arguments.index_url or arguments.find_links or arguments.others:
        raise InputError(
            "--index-url, --find-links and --with are for a search. Add --good and --bad."
        )
    step = take_step(_script(arguments), arguments.python or sys.executable)
    if step.output.strip():
        _say(*step.output.splitlines())
    _say(f"torch {step.torch}: {step.sentence}" if step.torch else step.sentence)
    return step.standing


def _script(arguments: argparse.Namespace) -> Script:
    """A script that cannot run would fail under every torch."""
    path: Path = arguments.script
    try:
        tree = ast.parse(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a Python script.") from None
    except (SyntaxError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not Python ({error}). Mend it.") from None
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    named = next((device for device in _DEVICES if device in texts), "cpu")
    timeout = seconds("--timeout", arguments.timeout)
    return Script(path, arguments.arguments, arguments.device or named, timeout)


def _search(arguments: argparse.Namespace) -> Exit:
    if not (arguments.good and arguments.bad):
        raise InputError("a search needs both --good and --bad.")
    if arguments.python:
        raise InputError("a search makes its own environments. Leave out --python.")
    script = _script(arguments)
    good = versions.version_from("--good", arguments.good)
    bad = versions.version_from("--bad", arguments.bad)
    index = Index(_pip_flags(arguments), cache_folder() / "bisect")
    available = index.versions(with_nightlies=good.is_prerelease or bad.is_prerelease)
    candidates = versions.between(good, bad, available)
    _say(f"{len(candidates)} versions; their environments are kept in {index.cache}")

    def test(version: Version) -> Step:
        step = _step_under(version, index, script, arguments.others)
        _say(f"torch {version}: {step.sentence}")
        return step

    _require(Standing.BAD, candidates[-1], test(candidates[-1]))
    _require(Standing.GOOD, candidates[0], test(candidates[0]))
    return _report(versions.boundary(candidates, lambda version: test(version).standing))


def _pip_flags(arguments: argparse.Namespace) -> list[str]:
    flags = [f"--index-url={arguments.index_url}"] if arguments.index_url else []
    if not arguments.find_links:
        return flags
    if not Path(arguments.find_links).is_dir():
        raise InputError(f"--find-links {arguments.find_links}: is no folder. Check the path.")
    return [*(flags or ["--no-index"]), f"--find-links={Path(arguments.find_links).resolve()}"]


def _step_under(version: Version, index: Index, script: Script, others: list[str]) -> Step:
    if not index.has(version, others):
        _say(f"installing torch {version}")
    try:
        return take_step(script, str(index.python_for(version, others)))
    except NotInstalled as error:
        return Step(Standing.UNTESTABLE, f"pip cannot install it: {error}")


def _require(standing: Standing, version: Version, step: Step) -> None:
    if step.standing is not standing:
        last = "".join(f" It ends in: {line}" for line in step.output.strip().splitlines()[-1:])
        raise InputError(
            f"--{standing.word} {version} is {step.sentence}. "
            f"Give another version, or mend the script.{printable(last)}"
        )


def _report(found: versions.Boundary) -> Exit:
    is_a_fix = found.bad < found.good
    sought, other = (found.good, found.bad) if is_a_fix else (found.bad, found.good)
    new, old = ("good", "bad") if is_a_fix else ("bad", "good")
    _say(f"the last {old} torch is {other}")
    if not found.untestable:
        _say(f"the first {new} torch is {sought}")
        return Exit.OK
    untestable = ", ".join(map(str, sorted(found.untestable)))
    _say(f"the first {new} torch is {sought}, or one that cannot be tested: {untestable}")
    return Exit.UNEXPECTED


def _say(*lines: str) -> None:
    print("\n".join(map(printable, lines)), flush=True)
