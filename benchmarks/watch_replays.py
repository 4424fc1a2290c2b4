"""With each replay planted alone: is the first finding its op, at its line?

Does its script reproduce it, and does a capture from the CPU catch it without the model? Run from
the repository's root, on Linux.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

from tests.conftest import run_mpsdiff, standin_environment
from tests.watch.replays import REPLAYS, TRAIN, expected, reported


def main() -> int:
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_mpsdiff("watch", "--device", "cpu", "--capture", "calls.yaml", TRAIN, "cpu", cwd=folder)
        specs = "run", "--specs", "calls.yaml", "--xfail", "none", "-x"
        sound = [
            run_mpsdiff(*words, cwd=folder, env=standin_environment())
            for words in (specs, ("lint", specs[2]))
        ]
        print(
            "the capture lints, and passes on the healthy device:",
            not any(each.returncode for each in sound),
        )
        for replay, (op, _) in REPLAYS.items():
            planted = standin_environment(faults=[replay])
            done = run_mpsdiff("watch", "--out", replay, TRAIN, "mps", cwd=folder, env=planted)
            script = [sys.executable, *map(str, folder.glob(f"{replay}/01-*/repro.py"))]
            mended = subprocess.run(
                script, env=os.environ | standin_environment(), stdin=subprocess.DEVNULL
            )
            row = {
                "named": reported(done.stdout) == [expected(replay)],
                "script": "fails in a fresh process" in done.stdout and mended.returncode == 0,
                "captured": run_mpsdiff(*specs, "--op", op, cwd=folder, env=planted).returncode
                == 1,
            }
            print(replay, row, flush=True)
            rows += row.values()
    return int(not all(rows) or any(each.returncode for each in sound))


if __name__ == "__main__":
    sys.exit(main())
