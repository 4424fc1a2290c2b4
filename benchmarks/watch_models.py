"""Does watching real models on a healthy device raise a false alarm? Exit 1 if so.

python benchmarks/watch_models.py --device cuda --jobs 9
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))


def watch_one(model: str, dtype: str, device: str) -> int:
    import torch
    import watch_zoo

    import harness

    torch.manual_seed(0)
    step = getattr(watch_zoo, model)(device, getattr(torch, dtype))
    started = time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as out,
        harness.watch(device, out=out, strict=False) as watched,
    ):
        step()
    print(f"{time.perf_counter() - started:.1f} s", file=sys.stderr)
    return int(watched.report.exit_code)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="mps")
    parser.add_argument("--models", nargs="+", default=["resnet18", "layers", "distilgpt2"])
    parser.add_argument("--dtypes", nargs="+", default=["float32", "float16", "bfloat16"])
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    pairs = list(itertools.product(arguments.models, arguments.dtypes))
    if len(pairs) == 1:
        return watch_one(*pairs[0], arguments.device)
    threads = {"OMP_NUM_THREADS": str(min(4, max(2 * (os.cpu_count() or 1) // arguments.jobs, 1)))}

    def run(pair: tuple[str, str]) -> int:
        words = [
            sys.executable,
            __file__,
            "--device",
            arguments.device,
            "--models",
            pair[0],
            "--dtypes",
            pair[1],
        ]
        done = subprocess.run(
            words, env=threads | os.environ, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        print(f"== {' '.join(pair)}: exit {done.returncode}\n{done.stdout.decode()}", flush=True)
        return done.returncode

    with ThreadPoolExecutor(arguments.jobs) as pool:
        return int(any(list(pool.map(run, pairs))))


if __name__ == "__main__":
    sys.exit(main())
