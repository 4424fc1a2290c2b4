"""One child process. It is spawned, never forked: Metal does not survive `fork`."""

import contextlib
import mmap
import os
import pickle
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import psutil

from harness.model import messages, wire
from harness.model.errors import InputError
from harness.model.paths import PACKAGE
from harness.model.wire import ChildOptions, Greeting, Phase, Progress, Reply, Request

START_SECONDS = 300
EXIT_SECONDS = 30
STDERR_BYTES = 16_384  # kept from each end of what one request prints
_POLL_SECONDS = 0.1
_LONGEST_GAP = 3 * _POLL_SECONDS

# Loads this package alone. Its folder's siblings could hold another torch than the interpreter's.
_BOOT = """
import gc, sys
gc.disable()  # importing torch makes no garbage, and looking for it takes a fifth of the time
if sys.path[0] == "": del sys.path[0]
if sys.version_info < (3, 10): sys.exit("mpsdiff needs Python 3.10 or newer")
from importlib.util import module_from_spec, spec_from_file_location
spec = spec_from_file_location("harness", sys.argv[1])
sys.modules["harness"] = module_from_spec(spec)
spec.loader.exec_module(sys.modules["harness"])
from harness.child.main import main
gc.freeze()
gc.enable()
main(*map(int, sys.argv[2:]))
"""


class Demise(Enum):
    CRASH = auto()
    HANG = auto()
    MEMORY = auto()  # it was ended for taking too much


@dataclass
class Death(Exception):
    """The child gave no reply."""

    demise: Demise
    signal: str  # SIGABRT, or "exit 3"
    phase: Phase
    kernel: str  # the one in flight, if kernels were being followed
    stderr: str

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.signal, messages.abort_reason(self.stderr)]))


def environment(options: ChildOptions) -> dict[str, str]:
    variables = os.environ | {
        "PYTORCH_ENABLE_MPS_FALLBACK": "0",  # a fallback would compare the CPU with itself
        "CUBLAS_WORKSPACE_CONFIG": ":4096:8",  # or CUDA refuses deterministic mode
        "OMP_NUM_THREADS": "1",
    }
    if "PYTORCH_MPS_HIGH_WATERMARK_RATIO" not in variables:
        # So that a memory limit can lie above it.
        variables.setdefault("PYTORCH_MPS_LOW_WATERMARK_RATIO", "0.2")
    if options.metal_validation:
        variables |= dict.fromkeys(
            ("MTL_DEBUG_LAYER", "MTL_SHADER_VALIDATION", "MTL_SHADER_VALIDATION_REPORT_TO_STDERR"),
            "1",
        )
    return variables


class Child:
    """Starts at once and warms up by itself; `ready` or the first `ask` waits for it."""

    def __init__(self, options: ChildOptions) -> None:
        self.stderr = ""  # what the last request printed
        self.bytes_at_start = 0
        self._greeting: Greeting | None = None
        self._output = bytearray()
        request_read, self._requests = os.pipe()
        self._replies, reply_write = os.pipe()
        self._errors, error_write = os.pipe()
        with tempfile.TemporaryFile() as shared:
            shared.truncate(Progress.BYTES)
            self._progress = Progress(mmap.mmap(shared.fileno(), Progress.BYTES))
            passed = (request_read, reply_write, shared.fileno())
            python = options.python or sys.executable
            numbers = map(str, (*passed, os.getpid()))
            try:
                self.process = subprocess.Popen(
                    [python, "-c", _BOOT, str(PACKAGE / "__init__.py"), *numbers],
                    stdin=subprocess.DEVNULL,
                    stdout=error_write,
                    stderr=error_write,
                    pass_fds=passed,
                    env=environment(options),
                    start_new_session=True,  # Ctrl-C is the parent's to handle
                )
            except OSError as error:
                raise InputError(
                    f"cannot start {python}: {error.strerror}. Give the path of a Python."
                ) from None
            finally:
                for descriptor in (request_read, reply_write, error_write):
                    os.close(descriptor)
        os.set_blocking(self._errors, False)
        self._selector = selectors.DefaultSelector()
        for descriptor in (self._replies, self._errors):
            self._selector.register(descriptor, selectors.EVENT_READ)
        self.is_open = True
        self._send(options)

    def ready(self) -> Greeting:
        """The child's device and torch, once it has run its known-good case."""
        if self._greeting is None:
            try:
                self._greeting = self._reply(START_SECONDS, None)
            except Death as death:
                last_line = death.stderr.strip().rpartition("\n")[2]
                raise InputError(
                    f"the child cannot start ({death.signal}): {last_line}. "
                    "Check that torch imports."
                ) from None
            except InputError:
                self.kill()
                raise
            self.bytes_at_start = self.resident_bytes()
        return self._greeting

    def ask(self, request: Request[Reply], timeout: float, memory: int | None = None) -> Reply:
        """Raises Death if it gets no reply."""
        self.ready()
        self._send(request)
        reply: Reply = self._reply(timeout, memory)
        return reply

    def resident_bytes(self) -> int:
        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def close(self) -> Death | None:
        """Lets the child exit by itself, since some faults show only then."""
        if not self.is_open or self._greeting is None:
            self.kill()
            return None
        self._send(None)
        try:
            self._reply(EXIT_SECONDS, None)
        except Death as death:
            return None if death.signal == "exit 0" else death
        return None

    def kill(self) -> None:
        if not self.is_open:
            return
        self.is_open = False
        if self.process.returncode is None:
            with contextlib.suppress(OSError):
                # Unlike SIGABRT, it wakes no crash reporter.
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self._read_errors()
        self._selector.close()
        for descriptor in (self._requests, self._replies, self._errors):
            os.close(descriptor)

    def _send(self, message: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # waiting for the reply will find out why
            wire.send(self._requests, message)

    def _reply(self, timeout: float, memory: int | None) -> Any:
        try:
            body = self._receive(timeout, memory)
        except BaseException:  # interrupted, it would give this reply to the next request
            self.kill()
            raise
        self._read_errors()
        self.stderr = self._take_output()
        reply = pickle.loads(body)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _receive(self, timeout: float, memory: int | None) -> bytearray:
        received = bytearray()
        waited, looked = 0.0, time.monotonic()
        while True:
            self._read_some(received)
            if len(received) >= wire.HEADER + wire.body_length(received):
                return received[wire.HEADER :]
            now = time.monotonic()
            if now - looked < _POLL_SECONDS:
                continue
            # A long gap means that this process was paused, as by Ctrl-Z or a closed lid.
            waited += min(now - looked, _LONGEST_GAP)
            looked = now
            if self.process.poll() is not None and not self._selector.select(0):
                raise self._death(Demise.CRASH)
            if waited > timeout:
                raise self._death(Demise.HANG)
            if memory and self.resident_bytes() > memory:
                raise self._death(Demise.MEMORY)

    def _read_some(self, received: bytearray) -> None:
        for key, _ in self._selector.select(_POLL_SECONDS):
            if key.fd == self._errors:
                self._read_errors()
            elif chunk := os.read(self._replies, 2**16):
                received += chunk
            else:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self.process.wait(EXIT_SECONDS)
                raise self._death(Demise.CRASH)

    def _read_errors(self) -> None:
        with contextlib.suppress(BlockingIOError):
            for _ in range(16):  # a child that floods must not keep the clock from being read
                if not (chunk := os.read(self._errors, 2**16)):
                    break
                self._output += chunk
                del self._output[STDERR_BYTES:-STDERR_BYTES]

    def _take_output(self) -> str:
        text = self._output.decode(errors="replace")
        self._output.clear()
        return text

    def _death(self, demise: Demise) -> Death:
        self.kill()
        code = self.process.returncode
        name = signal.Signals(-code).name if -code in signal.valid_signals() else f"exit {code}"
        return Death(demise, name, self._progress.phase, self._progress.kernel, self._take_output())
