"""How much longer does a watched training loop take after its first step?

By default: ResNet-18, batch 8, 224 pixels, whose time goes into its kernels. Watched and unwatched
steps alternate, so that both meet the same load. The unwatched ones run with every hook off; the
time that they take earns the watcher checks, which only counts against it.

With --small: a two-layer Llama and ConvNeXt-Atto at batch 2, whose time on a GPU goes into
launching kernels. Needs timm and transformers.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import watch_zoo
from torch.utils._python_dispatch import TorchDispatchMode

import harness
from harness.execution.device import Device, best_device
from harness.live.hooks import aside

MOST = 1.25
MOST_WHEN_SMALL = 2
SMALL_MODELS = {"Llama": watch_zoo.llama, "ConvNeXt-Atto": watch_zoo.convnext_atto}
EIGHTH = 7
STEPS = 40

Clock = Callable[[], float]


class Overhead(NamedTuple):
    """Each ratio is to the mean of the unwatched steps 8 to 40."""

    eighth: float  # the eighth watched step
    steady: float  # the mean of the watched steps 8 to 40
    floor: float  # the same mean under a dispatch mode that only passes each call on
    unwatched_seconds: float


class _PassingOn(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # it would add a wrapper

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return func._op(*args, **(kwargs or {}))


def small_model_overheads(
    device: str | None = None, clock: Clock = time.perf_counter
) -> dict[str, Overhead]:
    """By the model's name; by default on the best device. An alarm raises AssertionError."""
    device = device or best_device()
    return {
        name: _overhead(build(device, torch.float32), Device(device), clock)
        for name, build in SMALL_MODELS.items()
    }


def _overhead(step: watch_zoo.Step, device: Device, clock: Clock) -> Overhead:
    def from_the_eighth() -> list[float]:
        return [_timed(step, device, clock) for _ in range(STEPS)][EIGHTH:]

    unwatched = statistics.mean(from_the_eighth())
    with _PassingOn():
        passed_on = from_the_eighth()
    with harness.watch(device.name, quiet=True):
        watched = from_the_eighth()
    return Overhead(
        eighth=watched[0] / unwatched,
        steady=statistics.mean(watched) / unwatched,
        floor=statistics.mean(passed_on) / unwatched,
        unwatched_seconds=unwatched,
    )


def _timed(step: watch_zoo.Step, device: Device, clock: Clock) -> float:
    started = clock()
    step()
    device.synchronize()
    return clock() - started


def _show_small_models(device: Device, clock: Clock) -> bool:
    """Whether the target is met."""
    overheads = small_model_overheads(device.name, clock)
    for name, each in overheads.items():
        print(
            f"{name}, {each.unwatched_seconds * 1000:.1f} ms a step unwatched: "
            f"step 8 takes {each.eighth:.2f} times as long, steps 8 to {STEPS} {each.steady:.2f}, "
            f"and under an idle dispatch mode {each.floor:.2f}"
        )
    return all(max(each.eighth, each.steady) <= MOST_WHEN_SMALL for each in overheads.values())


def _show_resnet(device: Device, clock: Clock, steps: int) -> bool:
    """Whether the target is met."""
    step = watch_zoo.resnet18(device.name, torch.float32, batch=8, pixels=224)
    pairs = []
    with harness.watch(device.name):
        for _ in range(steps + 1):
            watched = _timed(step, device, clock)
            with aside():
                pairs.append((watched, _timed(step, device, clock)))
    watched, plain = map(sum, zip(*pairs[1:]))
    print("seconds, watched/not:", " ".join(f"{one:.2f}/{other:.2f}" for one, other in pairs))
    print(
        f"next {steps}: {watched:.2f} s watched, {plain:.2f} s not: "
        f"{watched / plain:.2f} times as long"
    )
    return watched / plain <= MOST


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="mps")
    parser.add_argument("--small", action="store_true", help="the two small models")
    parser.add_argument("--steps", type=int, default=10, help="of ResNet-18")
    parser.add_argument(
        "--cpu-time", action="store_true", help="process time on one thread, for a busy machine"
    )
    arguments = parser.parse_args()
    device = Device(arguments.device)
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    if arguments.cpu_time:
        torch.set_num_threads(1)
    if arguments.small:
        return int(not _show_small_models(device, clock))
    return int(not _show_resnet(device, clock, arguments.steps))


if __name__ == "__main__":
    sys.exit(main())
