"""Counts the blocking copies and synchronizes for each `ci` case of five ops. Prints their mean."""

from typing import Any
from unittest import mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from harness.child.cases import CaseService
from harness.execution.device import best_device, open_device
from harness.model.wire import ChildOptions, RunCases
from harness.plan.selection import Plan, Selection

OPS = ["add", "nn.functional.gelu", "sum", "addmm", "gather"]
aten = torch.ops.aten


class BlockingCopies(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.count = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = func(*args, **kwargs)
        if func.overloadpacket in (aten._to_copy, aten.to):
            is_queued = kwargs.get("non_blocking") or any(each is True for each in args[1:-1])
            self.count += args[0].device != result.device and not is_queued
        elif func is aten.copy_.default:
            self.count += args[0].device != args[1].device and not any(args[2:])
        elif func in (aten._local_scalar_dense.default, aten.equal.default):
            self.count += not args[0].is_cpu
        return result


def main() -> None:
    plan = Plan(Selection(tier="ci", ops=OPS))
    cases = [case for cell in plan.cells for case in plan.cases(cell)]
    cases = [case for case in cases if not case.refusals.required]  # they can poison a GPU
    backend = getattr(torch, best_device())
    with mock.patch.object(backend, "synchronize", wraps=backend.synchronize) as synchronize:
        service = CaseService(open_device(ChildOptions()))
        with BlockingCopies() as copies:
            for streak, case in enumerate(cases):
                list(service.replies(RunCases([case], streak, memory_limit=2**32)))
    print(f"{copies.count} copies and {synchronize.call_count} synchronizes in {len(cases)} cases")
    print((copies.count + synchronize.call_count) / len(cases))


if __name__ == "__main__":
    main()
