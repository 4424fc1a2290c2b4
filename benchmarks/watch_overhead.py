"""How much longer does a watched training loop take after its first step?

ResNet-18, batch 8, 224 pixels. Watched and unwatched steps alternate, so that both meet the same
load. The unwatched ones run with every hook off; the time that they take earns the watcher checks,
which only counts against it.
"""

import argparse
import sys
import time
from collections.abc import Callable

import torch
import watch_zoo

import harness
from harness.live.hooks import aside

MOST = 1.25


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="mps")
    parser.add_argument("--steps", type=int, default=10)
    parser.add_argument(
        "--cpu-time", action="store_true", help="process time on one thread, for a busy machine"
    )
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    if arguments.cpu_time:
        torch.set_num_threads(1)

    def timed(step: Callable[[], object]) -> float:
        started = clock()
        step()
        getattr(torch, torch.device(arguments.device).type).synchronize()
        return clock() - started

    step = watch_zoo.resnet18(arguments.device, torch.float32, batch=8, pixels=224)
    with harness.watch(arguments.device):
        pairs = [(timed(step), aside()(timed)(step)) for _ in range(arguments.steps + 1)]
    watched, plain = map(sum, zip(*pairs[1:]))
    print("seconds, watched/not:", " ".join(f"{one:.2f}/{other:.2f}" for one, other in pairs))
    print(
        f"next {arguments.steps}: {watched:.2f} s watched, {plain:.2f} s not: "
        f"{watched / plain:.2f} times as long"
    )
    return int(watched / plain > MOST)


if __name__ == "__main__":
    sys.exit(main())
