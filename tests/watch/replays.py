"""The replays that programs/train.py meets, in order. benchmarks/watch_replays.py uses them too."""

import re
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
TRAIN = PROGRAMS / "train.py"
REPLAYS = {
    "silu-ignores-strides": ("aten.silu", "forward"),
    "linear-ignores-weight-strides": ("aten.linear", "forward"),
    "core-lstm-reuses-first-layer-state": ("aten.lstm", "forward"),
    "attention-causal-half-leaks-future": ("aten.scaled_dot_product_attention", "forward"),
    "core-gelu-tanh-grad-ignored": ("aten.gelu_backward", "backward"),
    "addcdiv-misses-strided-destination": ("aten.addcdiv_", "optimizer"),
    "avg-pool-channels-last-grad-aborts": ("aten.avg_pool2d_backward", "backward"),
}


def expected(replay):
    """The op, the phase and the line."""
    lines = TRAIN.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if text.endswith(f"# {replay}"))
    return *REPLAYS[replay], line


def reported(text):
    found = re.findall(r"^\d+\. (\S+): \S+ in (\w+), at .*train\.py:(\d+)$", text, re.MULTILINE)
    return [(op, phase, int(line)) for op, phase, line in found]
