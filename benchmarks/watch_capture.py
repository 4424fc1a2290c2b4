"""Writes opspecs/models/ from real model code, on the CPU.

usage: python benchmarks/watch_capture.py opspecs/models
"""

import sys
import tempfile
from pathlib import Path

import torch
import watch_zoo

from harness.model import dtypes
from harness.model.case import Case
from harness.watch import capture, thinning
from harness.watch.context import recording
from harness.watch.journal import read_record

CALLS = 36  # of each model
MOST_BYTES = 2**22
# File -> what it is from, its step, and the op of which one call runs from the smoke tier on.
MODELS = {
    "resnet": ("timm's ResNet-18: a training step", watch_zoo.resnet18, "aten.convolution"),
    "decoder": (
        "a GPT-2 block of transformers: a training pass, and decoding from the key-value cache",
        lambda device, dtype: watch_zoo.decoder(
            device, dtype, n_embd=256, n_head=4, vocab_size=1001
        ),
        "aten.scaled_dot_product_attention",
    ),
    "unet": (
        "diffusers' conditional UNet: one denoising step, and its gradient",
        watch_zoo.unet,
        "aten.linear",
    ),
    "vae": (
        "diffusers' AutoencoderKL: encoding, decoding, and the gradient",
        watch_zoo.vae,
        "aten.group_norm",
    ),
}
# Most MPS bugs of real models are in these, so they get the calls first.
HEAVY = (
    "conv",
    "linear",
    "mm",
    "attention",
    "norm",
    "pool",
    "upsample",
    "cat",
    "softmax",
    "embedding",
)


def calls_of(build: object) -> list[Case]:
    torch.manual_seed(0)
    step = build("cpu", torch.float32)
    with tempfile.TemporaryDirectory() as folder:
        with recording(Path(folder), "cpu"):
            step()
        seen = read_record(Path(folder)).seen
    cases = [
        case
        for case, portable in seen
        if portable and any(each.numel > 64 for each in case.operands)
    ]
    ranked = thinning.ranked(case for case in cases if case.operand_bytes <= MOST_BYTES)
    heavy = [case for case in ranked if any(word in case.op for word in HEAVY)][: CALLS * 2 // 3]
    return capture.chosen([*heavy, *(case for case in ranked if case not in heavy)], CALLS)[0]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (origin, build, smoked) in MODELS.items():
        cases = calls_of(build)
        first = next(case for case in cases if case.op == smoked)
        variants = []
        for case in cases:
            entry = capture.planned_variant(case) | ({} if case is first else {"from_tier": "ci"})
            variants.append(
                (case, entry | ({"dtypes": "floats"} if dtypes.is_float(case.dtype) else {}))
            )
        heading = f"Captured by benchmarks/watch_capture.py from {origin}."
        (folder / f"{name}.yaml").write_text(capture.spec_text(variants, name, heading))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
