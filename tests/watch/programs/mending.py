"""Uses repair, screening and workarounds in one process, and prints what came of each as JSON."""

import json
import runpy
import threading
from pathlib import Path
from unittest import mock

import torch
from standin import faults
from standin.kit import data

import mpsdiff
from harness.model.kinds import Kind
from harness.model.outcome import failure
from harness.model.platform import Platform
from harness.watch import report, sampling
from harness.workaround import Condition, Route, Subject, Trial, Tried
from harness.workaround.text import workaround_text

sampling.SHARE = 1e-12  # no repeat is judged
PLATFORM = Platform("mps", str(torch.__version__), "15.1")
ROUTES = {
    "core-lstm-batch-first-grad-not-transposed": ("lstm", Route.CPU),
    "core-roll-not-implemented": ("roll", Route.CPU),
    "core-trace-does-not-promote": ("trace", Route.CPU),
    "zero-writes-past-view": ("zero_", Route.COPY),
    "neg-out-ignores-strides": ("neg.out", Route.COPY),
    "linear-ignores-weight-strides": ("linear", Route.COPY),
    "copy-to-host-ignores-gaps": ("copy_", Route.COPY),
    "layer-norm-weight-grad-needs-input-grad": ("native_layer_norm_backward", Route.CPU),
    "embedding-accepts-bad-index": ("embedding", Route.CPU),
    "recent-fused-adam-ignores-grad-scaler": ("_fused_adam_", Route.CPU),
}


def agrees(witness):
    def answer(device):
        try:
            return witness(device)
        except Exception as error:
            return torch.tensor(hash(type(error)))

    try:
        torch.testing.assert_close(answer("mps"), answer("cpu"), check_device=False)
    except (AssertionError, TypeError, ValueError):
        return False
    return True


def witnesses():
    return {name: agrees(faults.FAULTS[name].witness) for name in ROUTES}


def watched(action, **options):
    """Without the findings' folders, which cost a process each."""
    with (
        mock.patch.object(report, "write_folders", lambda *_: []),
        mpsdiff.watch(strict=False, quiet=True, **options) as watch,
    ):
        result = action()
    findings = [each.case.op for each in watch.findings]
    return {
        "result": result,
        "findings": findings,
        "exit": watch.report.exit_code,
        "text": watch.report.text,
    }


def under_workaround(action, *rules):
    tried = [
        Tried(
            Subject((f"aten.{op}",), failure(Kind.WRONG_VALUES, ""), trigger=when),
            route,
            Trial.UNTRIED,
        )
        for op, route, when in rules
    ]
    Path("workaround.py").write_text(workaround_text(tried, PLATFORM))
    workaround = runpy.run_path("workaround.py")
    try:
        return action()
    finally:
        workaround["remove"]()


def loop(function, spike):
    def run():
        for step in range(20):
            x = data("mps", 5) + (spike if step == 15 else 4)
            function(x).argmax()

    return run


def masked_loop():
    for step in range(20):
        x = data("mps", 5)
        x.masked_fill(x > 0, -torch.inf).softmax(0).sum().item()
        x[x > 2.9 if step else x == x[0]].neg()  # one element at first, and then none
        blank = torch.empty(4, device="mps")
        blank.view(torch.int32).fill_(-step)  # as uninitialised memory may be, from step 1 on
        blank.index_fill_(0, torch.arange(4 - step % 2 * 2, device="mps"), 0.0)


def tanh_is_right(size, dtype=torch.float32):
    found = []
    x = torch.full((2, size), 50, dtype=dtype, device="mps")
    thread = threading.Thread(target=lambda: found.append(not x.tanh().isnan().any()))
    thread.start()
    thread.join()
    return found[0]


def by_trigger():
    return [tanh_is_right(33), tanh_is_right(64), tanh_is_right(31), tanh_is_right(33, torch.half)]


WHEN = (
    Condition("input.dtype in [torch.float32]", {"input": "self"}),
    Condition("input.size(-1) >= 32 and input.size(-1) % 32 != 0", {"input": "self"}),
    Condition("dim == 1", {"dim": "no_such_argument"}),
)
results = {
    "plain": witnesses(),
    "repaired": watched(witnesses, repair=True),
    "worked around": under_workaround(witnesses, *((*each, ()) for each in ROUTES.values())),
    "by trigger": under_workaround(by_trigger, ("tanh", Route.CPU, WHEN)),
    "stray": watched(loop(torch.tanh, 50)),
    "screened": watched(loop(torch.sigmoid_, 50), screen=True),
    "own NaN": watched(loop(torch.log, -9), screen=True),
    "mask": watched(masked_loop),
}
print(json.dumps(results))
