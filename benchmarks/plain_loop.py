"""The yardstick for speed.py: OpInfo samples on the CPU and the device, in one process.

Prints samples a second. Like the smoke tier it takes a few samples of every op and dtype. Its
imports are not timed.
"""

import contextlib
import itertools
import time
import warnings
from typing import Any

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

from harness.execution.device import best_device
from harness.model import dtypes

SAMPLES = 2  # of each op and dtype


def results(op: Any, sample: Any, device: str) -> list[torch.Tensor]:
    def moved(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.detach().to(device, copy=True).requires_grad_(tensor.requires_grad)

    first, args, kwargs = tree_map_only(
        torch.Tensor, moved, (sample.input, sample.args, sample.kwargs)
    )
    outputs = [
        each for each in tree_leaves(op(first, *args, **kwargs)) if isinstance(each, torch.Tensor)
    ]
    leaves = [
        each for each in tree_leaves((first, args, kwargs)) if getattr(each, "requires_grad", False)
    ]
    if wanted := [each for each in outputs if each.requires_grad]:
        grads = torch.autograd.grad(
            wanted, leaves, [torch.ones_like(each) for each in wanted], allow_unused=True
        )
        outputs += [each for each in grads if each is not None]
    return [each.detach().cpu() for each in outputs]


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    device, count, started = best_device(), 0, time.perf_counter()
    for op, name in itertools.product(op_db, dtypes.GROUPS["all"]):
        dtype = getattr(torch, name)
        if dtype in op.supported_dtypes("cpu") and not op.name.startswith(
            ("jiterator", "sparse", "to_sparse")
        ):
            grad = op.supports_autograd and dtype in op.supported_backward_dtypes("cpu")
            for sample in itertools.islice(
                op.sample_inputs("cpu", dtype, requires_grad=grad), SAMPLES
            ):
                count += 1
                with contextlib.suppress(Exception):
                    torch.testing.assert_close(
                        results(op, sample, device), results(op, sample, "cpu"), equal_nan=True
                    )
    print(count / (time.perf_counter() - started))


if __name__ == "__main__":
    main()
