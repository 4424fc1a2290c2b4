"""Runs each named scene under `harness.watch()`, and prints what came of it as JSON."""

import contextlib
import json
import runpy
import sys
from unittest import mock

import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.checkpoint import checkpoint

import harness
from harness.watch import folders
from harness.workaround import trials

DEVICE = "mps"


def training():
    torch.manual_seed(1)
    images = nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(True), nn.MaxPool2d(2), nn.GroupNorm(2, 4)
    )
    encoder, rnn = nn.TransformerEncoderLayer(9, 3, 8, dropout=0.2), nn.LSTM(9, 5, 2, dropout=0.2)
    parameters = list(nn.ModuleList([images, encoder, rnn]).to(DEVICE).parameters())
    for _ in range(2):
        x = images(torch.randn(2, 3, 8, 8, device=DEVICE) + torch.randn(1).item()).flatten(2)
        with torch.autocast(DEVICE, torch.bfloat16):
            x = encoder(x)
        F.cross_entropy(rnn(x.float())[0].mean(1), torch.randint(5, (2,), device=DEVICE)).backward()
        with torch.no_grad():
            torch._foreach_add_(parameters, [each.grad for each in parameters], alpha=-0.1)
    with torch.no_grad():
        last = encoder.eval()(x.float())
    return [last, *parameters, *images.buffers(), torch.rand(3, device=DEVICE), torch.rand(3)]


def same_results():
    return [each.flatten().tolist() for each in training()]


def unruly():
    junk = torch.full((4096,), 255, dtype=torch.uint8, device=DEVICE)
    del junk
    blank = torch.empty(32, 32, device=DEVICE)
    (blank @ blank).sum().long()
    blank.normal_().resize_(40, 40)
    torch.neg(torch.ones(3, device=DEVICE), out=torch.empty(0, device=DEVICE))
    with torch.inference_mode():
        F.layer_norm(F.linear(*torch.rand(2, 3, 3, device=DEVICE)), [3]).t().reshape(-1)[0].item()
    leaf = torch.randn(3, 3, device=DEVICE, requires_grad=True)
    checkpoint(lambda x: F.linear(x.sin(), x), leaf, use_reentrant=False).sum().backward()
    shared = torch.arange(9.0, device=DEVICE)
    shared[:4].add_(shared[4:8])
    torch._foreach_mul_(shared.split([3, 4, 2]), 2.0)
    shared.view(3, 3).t_().sort(0)
    torch.tensor([1 + 2j], device=DEVICE).conj().mul(2).imag.neg()
    for mistake in (
        lambda: shared + torch.ones(9),
        shared.double,
        lambda: shared.view(2),
        lambda: shared @ blank,
    ):
        with contextlib.suppress(RuntimeError, TypeError):
            mistake()


def long_loop():
    x = torch.ones(300, 300, device=DEVICE)
    for step in range(3000):
        x = x * (1 + 1e-9 * (step + 1))


def mac_overloads():
    x, weight = torch.randn(2, 3, 4, device=DEVICE), torch.randn(5, 4, device=DEVICE)
    torch.ops.aten.linear_backward(
        x, torch.randn(2, 3, 5, device=DEVICE), weight, [True, True, False]
    )
    image = torch.randn(2, 3, 4, 4, device=DEVICE)
    for each in (image, image.sign()[:1]):
        torch.ops.aten.max_pool2d_backward(
            torch.randn(len(each), 3, 2, 2, device=DEVICE), each, [2, 2]
        )


def kernel_within():
    layer = nn.Sequential(nn.Linear(4, 3, bias=False)).to(DEVICE)
    x = torch.randn(5, 4, device=DEVICE).requires_grad_()
    checkpoint(layer, x, use_reentrant=False).sum(0)[0].backward()
    layer(torch.randn(1, 4, device=DEVICE).expand(6, 4))


def lstm_gradient():
    rnn = nn.LSTM(3, 4, batch_first=True).to(DEVICE)
    rnn(torch.randn(5, 2, 3, device=DEVICE).requires_grad_())[0].sum().backward()


def stray_write():
    torch.ones(4, device=DEVICE)[1].zero_()


def second_call():
    for approximate in ("none", "tanh"):
        F.gelu(torch.linspace(-3, 3, 50, device=DEVICE), approximate=approximate)


def run_here(path, *_):
    """Saves an import of torch for each script whose fault has no memory."""
    try:
        runpy.run_path(str(path))
    except AssertionError as error:
        return True, str(error)
    return False, ""


report = {}
for name in sys.argv[1:]:
    run = folders.run_script if name == "second_call" else run_here
    with (
        mock.patch.object(folders, "run_script", run),
        mock.patch.object(trials, "_round", lambda rules, *_: rules),  # spares a process or two
        harness.watch(out=name, strict=False) as watched,
    ):
        result = globals()[name]()
    report[name] = {
        "findings": [
            [each.case.op, str(each.outcome.kind), each.site.module] for each in watched.findings
        ],
        "unjudged": [list(each) for each in watched.unjudged],
        "judged": watched.judged,
        "unchanged": result is None or result == globals()[name](),
        "text": watched.report.text,
    }
print(json.dumps(report))
