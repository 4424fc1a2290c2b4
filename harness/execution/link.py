"""Copies between the CPU and the device. Small ones are queued, so that they share one wait."""

from collections.abc import Callable

import torch
from torch import Tensor

from harness.tensors.numbers import same_bits

MOST_QUEUED_BYTES = 2**20  # past this the wait is small beside the copy, and pinning memory is not


_Cargo = tuple[torch.dtype, torch.Size]


class Link:
    """What `download` gives may be read only after `wait`."""

    def __init__(self, device: str, synchronize: Callable[[], None]) -> None:
        self._device = device
        self._synchronize = synchronize
        self._queues = torch.device(device).type != "cpu"
        self._sources: list[Tensor] = []  # through torch 2.12, MPS does not keep them alive itself
        self._carried: set[_Cargo] = set()  # of the present case
        self._tested: set[_Cargo] = set()

    def upload(self, buffer: Tensor, device: str) -> Tensor:
        return buffer.to(device, non_blocking=self._is_queued(buffer), copy=True)

    def move(self, module: torch.nn.Module) -> None:
        tensors = [each.detach() for each in (*module.parameters(), *module.buffers())]
        module.to(self._device, non_blocking=all(map(self._is_queued, tensors)))

    def refill(self, buffer: Tensor, source: Tensor) -> None:
        buffer.copy_(source, non_blocking=self._is_queued(source))

    def download(self, flat: Tensor) -> Tensor:
        is_queued = not flat.storage_offset() and self._is_queued(flat)
        return flat.to("cpu", non_blocking=is_queued)

    def wait(self) -> None:
        self._synchronize()
        self._sources.clear()

    def begin_case(self) -> None:
        self._carried.clear()

    def stops_queueing(self) -> bool:
        """Does so for good, if a copy like one of this case's goes wrong only when it is queued."""
        for cargo in self._carried - self._tested:
            self._tested.add(cargo)
            sent = pattern(*cargo)
            plainly = self._survives(sent, queued=False)
            if plainly and not self._survives(sent, queued=True):
                self._queues = False
                return True
        return False

    def _is_queued(self, source: Tensor) -> bool:
        if not self._queues or source.nbytes > MOST_QUEUED_BYTES:
            return False
        self._sources.append(source)
        self._carried.add((source.dtype, source.shape))
        return True

    def _survives(self, sent: Tensor, queued: bool) -> bool:
        try:
            there = sent.to(self._device, non_blocking=queued)
            back = there.to("cpu", non_blocking=queued)
            self.wait()
        except Exception:
            return False
        return same_bits(back, sent)


def pattern(dtype: torch.dtype, shape: torch.Size) -> Tensor:
    """Bytes that tell one place from another."""
    count = shape.numel() * dtype.itemsize
    period = 2 if dtype == torch.bool else 61
    return (torch.arange(1, count + 1) % period).to(torch.uint8).view(dtype).view(shape)
