"""Has a package named `harness`. At an unseeded step, one loss is NaN, and it is skipped."""

import random
import sys
import threading
from pathlib import Path

import torch
from mpsdiff.watch import sampling

import harness.model

assert harness.model.OWNER == "the user"
sampling.SHARE = 1e-12  # no repeat is judged
log = Path("log.txt").open("w")  # noqa: SIM115
spike = random.randrange(20, 30) + int(torch.randint(10, ()))
mask = torch.zeros(4, device="mps").masked_fill(torch.arange(4, device="mps") > 2, -torch.inf)
for step in range(60):
    x = torch.rand(4, device="mps") + (50 if step == spike else 0)
    loss = (x.tanh() + mask).softmax(0)[:2].sum()
    if not loss.isnan():
        print(step, file=log, flush=True)
        torch.save(step, "last.pt")
thread = threading.Thread(target=mask.neg)
thread.start()
thread.join()
print("spike", spike, file=sys.stderr)
