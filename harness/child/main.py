"""The child's main loop."""

import mmap
import os
import resource
import sys
import threading
import time
import traceback
from functools import partial
from typing import Any, BinaryIO

import torch

from harness.child.cases import CaseService
from harness.child.services import answer
from harness.execution import targets
from harness.execution.device import Device, open_device
from harness.model import collecting, package, wire
from harness.model.errors import InputError
from harness.model.inspection import Inspection
from harness.model.wire import Phase, Progress


@collecting.rarely()
def main(requests: int, replies: int, errors: int, progress_file: int, parent: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    torch.set_num_threads(1)  # parallel runs come from more children
    inbox = os.fdopen(requests, "rb")
    send = partial(_send, replies, errors)
    options = _receive(inbox)
    try:
        for name in options.imports:
            targets.import_module(name)
        device = open_device(options, Progress(mmap.mmap(progress_file, Progress.BYTES)))
    except InputError as error:
        send(error)
        return
    send(device.greeting())
    cases = CaseService(device)
    while (message := _receive(inbox)) is not None:
        is_cases = isinstance(message, wire.RunCases)
        for reply in cases.replies(message) if is_cases else [_reply_to(message, device)]:
            device.enter(Phase.IDLE)
            send(reply)


def _reply_to(request: wire.Request[Any], device: Device) -> Any:
    """An error is a reply too, for the parent to raise."""
    try:
        if isinstance(request, Inspection):
            from harness.child import inspection  # few runs need it

            return inspection.answer(request)
        return answer(request, device)
    except InputError as error:
        return error
    except Exception:
        name = type(request).__name__
        return RuntimeError(f"{name} failed in the child:\n{traceback.format_exc()}")


def _receive(inbox: BinaryIO) -> Any:
    header = inbox.read(wire.HEADER)
    return package.loads(inbox.read(wire.body_length(header))) if header else None


def _send(replies: int, errors: int, reply: Any) -> None:
    sys.stderr.flush()
    os.write(errors, wire.END_OF_OUTPUT)
    rest = memoryview(wire.framed(reply))
    while rest:
        rest = rest[os.write(replies, rest) :]


def _end_with(parent: int) -> None:
    """Ends this process when the parent is gone. macOS has no signal for that."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os._exit(1)
