"""Counts the stand-in's replays that a tier catches: `score`, spread over the cores.

usage: python benchmarks/detection.py [--later] [--only PREFIX] FLAG...

A FLAG is one of `mpsdiff run`, such as `--tier ci --no-examples`.
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).resolve().parent.parent))

from tests.conftest import STANDIN
from tests.replays import CATALOGUE, LATER, RECENT, ops_of_replays


def replays_by_op(files: list[Path], prefixes: tuple[str, ...]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, op in ops_of_replays(*files).items():
        if name.startswith(prefixes):
            found[op].append(name)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", action="append", metavar="PREFIX")
    parser.add_argument("--later", action="store_true", help="the sets in tests/standin/later")
    arguments, flags = parser.parse_known_args()
    command = (
        shlex.join([sys.executable, "-m", "harness", "run", "--xfail", "none", "-x", *flags])
        + " --op {op}"
    )
    os.environ["STANDIN_CATALOGUE"] = ":".join(map(str, [RECENT, *LATER]))
    files = LATER if arguments.later else [CATALOGUE, RECENT]
    replays = replays_by_op(files, tuple(arguments.only or [""]))

    def score(names: list[str]) -> list[str]:
        with TemporaryDirectory() as folder:
            words = [str(STANDIN / "run"), sys.executable, str(STANDIN / "score"), command, *names]
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
        lines = done.stdout.splitlines()
        scored = bool(lines) and lines[-1].startswith("caught")
        missed = lines[:-1] if scored else [f"missed {name}: score itself failed" for name in names]
        if missed:
            print("\n".join(missed), flush=True)
        return missed

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        missed = sum(map(len, pool.map(score, replays.values())))
    total = sum(map(len, replays.values()))
    print(f"caught {total - missed} of {total}")
    return int(missed > 0 or not total)


if __name__ == "__main__":
    sys.exit(main())
