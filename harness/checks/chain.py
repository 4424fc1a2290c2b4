"""Copies in, a kernel, the op and a copy out, with no wait for the device between them.

Only an op that transfers is asked whether an upload survives the freeing of its source. Through
torch 2.12 none does, whatever op follows.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.case import Case
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    from torch import Tensor

    from harness.execution.link import Link
    from harness.plan.space import Space
    from harness.script.source import Source

_UPLOAD = """\
def upload(tensor, device, kept=[]):  # with no wait
    kept.append(tensor)
    return tensor.to(device, non_blocking=True, copy=True).clone()"""
_UPLOAD_AND_FREE = """\
def upload(tensor, device):  # the source is freed and its memory reused, with no wait
    uploaded = tensor.clone().to(device, non_blocking=True, copy=True)
    torch.zeros_like(tensor)
    return uploaded.clone()"""


class Chain(Check):
    name = "chain"
    position = 70
    words = "with non-blocking copies and no synchronize between calls"
    is_mode = True
    waits = False

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.together(space.base, ("offset", "transposed"))
            yield from crossed(space.here, along("gradient", ["random"]))

    def upload(self, case: Case, link: Link, buffer: Tensor, device: str) -> Tensor:
        if not case.comparison.transfers:  # the operand keeps its buffer until the case has ended
            return buffer.to(device, non_blocking=True, copy=True).clone()
        uploaded = buffer.clone().to(device, non_blocking=True, copy=True)
        buffer.new_zeros(buffer.shape)  # reuses the memory of the source, which is freed by now
        return uploaded.clone()

    def download(self, link: Link, flat: Tensor) -> Tensor:
        return flat.to("cpu", non_blocking=True)

    def script_upload(self, case: Case, source: Source) -> str:
        source.helpers["upload"] = _UPLOAD_AND_FREE if case.comparison.transfers else _UPLOAD
        return "upload"

    def script_download(self, variable: str, wait: str) -> list[str]:
        copy = 'each.to("cpu", non_blocking=True) if torch.is_tensor(each) else each'
        return [f"{variable} = [{copy} for each in {variable}]", wait]
