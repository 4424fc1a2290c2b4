"""What does looking out for NaN add to a healthy watched step?

tests/standin/run python benchmarks/watch_lookout.py

The model is a tiny transformer, whose time goes into Python, as the worst case. No repeat is
judged, so that only the lookout differs. Steps with and without it alternate.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from unittest import mock

import torch
import torch.nn.functional as F
from torch import nn

import harness
from harness.watch import lookout, sampling

MOST = 1.05
STEPS = 300


def training_step(device: str) -> Callable[[], None]:
    torch.manual_seed(0)
    layers = [nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0) for _ in range(2)]
    model = nn.Sequential(*layers, nn.Linear(16, 5)).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    batch, labels = torch.randn(6, 2, 16).to(device), torch.randint(5, (12,)).to(device)
    right = torch.zeros((), device=device)

    def step() -> None:
        optimizer.zero_grad()
        logits = model(batch).flatten(0, 1)
        F.cross_entropy(logits, labels).backward()
        right.add_((logits.argmax(1) == labels).sum())
        optimizer.step()

    return step


def seconds(step: Callable[[], None]) -> float:
    started = time.process_time()
    step()
    return time.process_time() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="mps")
    device = parser.parse_args().device
    torch.set_num_threads(1)
    step = training_step(device)
    with (
        mock.patch.object(sampling, "SHARE", 1e-12),
        mock.patch.object(lookout, "_values", wraps=lookout._values) as fetches,
        harness.watch(device, quiet=True) as watched,
    ):
        step()
        step()
        posted = [(each, each.post) for each in watched.watcher._signatures.values() if each.post]
        fetches.reset_mock()
        ratios = []
        for _ in range(STEPS):
            looking = seconds(step)
            for signature, _ in posted:
                signature.post = None
            ratios.append(looking / seconds(step))
            for signature, post in posted:
                signature.post = post
        waits = fetches.call_count
    ratio = statistics.median(ratios)
    calls = watched.report.record.flight.calls // (2 * STEPS + 2)
    print(f"a step of {calls} calls takes {ratio:.3f} times as long, in CPU time, with the lookout")
    print(f"it waits for the device {waits} times in {STEPS} steps")
    return int(ratio > MOST)


if __name__ == "__main__":
    sys.exit(main())
