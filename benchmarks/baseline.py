"""Does one `mpsdiff xfail update` turn a badly broken device into a short list and a green run?

usage: python benchmarks/baseline.py [FOLDER]

Plants every replay in the stand-in, runs the ci tier of their ops, updates the lists once, and
runs the tier again: with the fixed plan, and with a new seed. A first run that FOLDER already
holds is used again.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from detection import STANDIN, replays_by_op

from harness.expectations.lists import load_lists
from harness.expectations.verdict import Verdict
from harness.model.status import Status
from harness.results.run import read_run

MOST_ENTRIES = 200


def on_standin(*words: str | Path, planted: str = "") -> subprocess.CompletedProcess[str]:
    variables = os.environ | {"STANDIN_MACOS": "26.0", "STANDIN_FAULTS": planted}
    return subprocess.run(
        [STANDIN / "run", sys.executable, "-m", "harness", *words],
        env=variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def main(folder: Path) -> int:
    replays = {name: op for op, names in replays_by_op(("",)).items() for name in names}
    first, lists = folder / "first.jsonl.gz", folder / "xfail"

    def night(out: Path, *flags: str | Path) -> int:
        words = [
            "--tier",
            "ci",
            "--op",
            ",".join(sorted(set(replays.values()))),
            "--timeout",
            "20",
            "--out",
            out,
        ]
        return on_standin("run", *words, *flags, planted=",".join(replays)).returncode

    if not first.exists():
        night(first, "--xfail", "none")
    outcomes = read_run(first).outcomes.values()
    failures = sum(each.status is Status.FAIL for each in outcomes)
    print(
        f"{len(replays)} replays in {len(set(replays.values()))} ops: "
        f"{failures} of {len(outcomes)} cases fail"
    )

    shutil.rmtree(lists, ignore_errors=True)
    started = time.perf_counter()
    on_standin("xfail", "update", first, "--xfail", lists, "--write").check_returncode()
    seconds = time.perf_counter() - started
    expectations = load_lists([lists]).for_platform(read_run(first).platform)
    steady = sum(not entry.flaky for entry in expectations.entries)
    passes = sum(
        judgement.verdict is Verdict.PASS and any(not entry.flaky for entry in judgement.entries)
        for judgement in map(expectations.judge, outcomes)
    )
    print(f"the update took {seconds:.1f} s and wrote {len(expectations.entries)} entries")
    print(f"{steady} of them are not flaky, and those match {passes} passing cases", flush=True)

    code = night(folder / "second.jsonl.gz", "--xfail", lists)
    print(f"the next night exits {code}", flush=True)
    night(folder / "seeded.jsonl.gz", "--xfail", lists, "--seed", "1")
    news = [
        each.op
        for each in read_run(folder / "seeded.jsonl.gz").outcomes.values()
        if expectations.judge(each).is_news
    ]
    print(
        f"a new seed finds {len(news)} more failures, in: {', '.join(sorted(set(news))) or 'no op'}"
    )
    return int(code != 0 or passes > 0 or len(expectations.entries) >= MOST_ENTRIES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else scratch)))
