"""The child's transforms on the CPU avoid a fault of MKL's, and give the same numbers."""

import subprocess
import sys

from tests.conftest import TESTS
from tests.engine.support import OUT, cases

AGAINST_TORCHS_OWN = """
import itertools, torch
from harness.execution.mkl import guard_the_heap

def transforms():
    torch.manual_seed(0)
    signal = torch.randn(3, 4, 5, 2, dtype=torch.complex128, requires_grad=True)
    some_dims = (dims for n in (1, 2, 3) for dims in itertools.permutations(range(4), n))
    for dims, name in itertools.product(some_dims, ("fftn", "irfftn", "hfftn")):
        result = getattr(torch.fft, name)(signal, dim=dims, norm="ortho")
        yield result, torch.autograd.grad(result.abs().sum(), signal)
        out = result.new_empty(0)
        yield getattr(torch.fft, name)(signal.detach(), dim=dims, out=out), out

own = list(transforms())
guard_the_heap()
torch.testing.assert_close(list(transforms()), own)
"""


def test_the_guarded_transforms_agree_with_torchs_own():
    done = subprocess.run(
        [sys.executable, "-c", AGAINST_TORCHS_OWN], cwd=TESTS.parent, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_transform_whose_batch_lies_innermost_ends_no_child(mpsdiff):
    """It can fail only on an Intel processor."""
    ids = [f"fft.irfftn/forward/complex64/variant:complex/S:2x{n}x2" for n in (1028, 8193, 65540)]
    ids.append("fft.irfftn/out/float32/variant:real/S:2x65600x2/input.values:shifted")
    done = mpsdiff("run", "--device", "cpu", "--xfail", "none", *cases(*ids), *OUT)
    assert done.returncode == 0
    assert "4 passed" in done.stdout
