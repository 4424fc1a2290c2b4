"""One child process. It is spawned, never forked: Metal does not survive `fork`."""

import contextlib
import math
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

import psutil

from harness.isolation.pipes import Pipes, roomy_pipe
from harness.model import messages
from harness.model.errors import InputError
from harness.model.paths import PACKAGE
from harness.model.wire import ChildOptions, Greeting, Phase, Progress, Reply, Request

START_SECONDS = 300
EXIT_SECONDS = 30
_POLL_SECONDS = 0.1
_NAP_SECONDS = 0.004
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
from harness.child.bytecode import cache_if_missing
cache_if_missing()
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
    seconds: float = 0.0  # for a hang: the limit that it ran into

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.signal, messages.abort_reason(self.stderr)]))


class Wait(NamedTuple):
    """How long to wait for a reply."""

    timeout: float
    patience: float = math.inf  # for the part of that time which is spent on the device


def environment(options: ChildOptions) -> dict[str, str]:
    variables = os.environ | {
        "PYTORCH_ENABLE_MPS_FALLBACK": "0",  # a fallback would compare the CPU with itself
        "CUBLAS_WORKSPACE_CONFIG": ":4096:8",  # or CUDA refuses deterministic mode
        "OMP_NUM_THREADS": "1",
    }
    # On Linux, a large tensor in small pages costs more in page faults than its kernel does.
    variables.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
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
        self.stderr = ""  # what was printed for the last reply
        self.bytes_at_start = 0
        self._greeting: Greeting | None = None
        request_read, request_write = roomy_pipe()
        reply_read, reply_write = os.pipe()
        error_read, error_write = os.pipe()
        with tempfile.TemporaryFile() as shared:
            shared.truncate(Progress.BYTES)
            self._progress = Progress(mmap.mmap(shared.fileno(), Progress.BYTES))
            passed = (request_read, reply_write, error_write, shared.fileno())
            try:
                self.process = _spawn(options, passed, error_write)
            finally:
                for descriptor in (request_read, reply_write, error_write):
                    os.close(descriptor)
        self._pipes = Pipes(request_write, reply_read, error_read)
        self.is_open = True
        self.send(options)

    def ready(self) -> Greeting:
        """The child's device and torch, once it has run its known-good case."""
        if self._greeting is None:
            try:
                self._greeting = self.reply(Wait(START_SECONDS))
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
        self.send(request)
        reply: Reply = self.reply(Wait(timeout), memory)
        return reply

    def send(self, message: Any) -> None:
        self._pipes.send(message)

    def reply(self, wait: Wait, memory: int | None = None) -> Any:
        """The next one. Raises Death if there is none."""
        try:
            self._wait_for_a_reply(wait, memory)
        except BaseException:  # interrupted, it would give this reply to the next request
            self.kill()
            raise
        body, self.stderr = self._pipes.take_reply()
        reply = pickle.loads(body)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def let_replies_gather(self) -> None:
        """Waking a parent that waits on the pipe can cost the child a third of a small case."""
        if not self._pipes.has_reply and not self._pipes.exchange(0):
            time.sleep(_NAP_SECONDS)

    def resident_bytes(self) -> int:
        try:
            return psutil.Process(self.process.pid).memory_info().rss
        except psutil.Error:
            return 0

    def used_bytes(self) -> int:
        """On a Mac the GPU's buffers lie in the same memory, mostly outside the resident set."""
        return self.resident_bytes() + self._progress.held_bytes

    def close(self) -> Death | None:
        """Lets the child exit by itself, since some faults show only then."""
        if not self.is_open or self._greeting is None:
            self.kill()
            return None
        self.send(None)
        try:
            self.reply(Wait(EXIT_SECONDS))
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
        self.stderr = self._pipes.close()

    def _wait_for_a_reply(self, wait: Wait, memory: int | None) -> None:
        waited = waited_on_device = 0.0
        looked = time.monotonic()
        while not self._pipes.has_reply:
            self._exchange()
            now = time.monotonic()
            if self._pipes.has_reply or now - looked < _POLL_SECONDS:
                continue
            # A long gap means that this process was paused, as by Ctrl-Z or a closed lid.
            gap = min(now - looked, _LONGEST_GAP)
            looked = now
            waited += gap
            if self._progress.phase.is_on_device:
                waited_on_device += gap
            if waited > wait.timeout:
                raise self._death(Demise.HANG, wait.timeout)
            if waited_on_device > wait.patience:
                raise self._death(Demise.HANG, wait.patience)
            if memory and self.used_bytes() > memory:
                raise self._death(Demise.MEMORY)

    def _exchange(self) -> None:
        """Raises Death once the child is gone, and all its replies are taken."""
        # A process that the child started may keep the pipes open.
        had_exited = self.process.poll() is not None
        was_ready = self._pipes.exchange(0 if had_exited else _POLL_SECONDS)
        if self._pipes.has_ended or (had_exited and not was_ready):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(EXIT_SECONDS)
            raise self._death(Demise.CRASH)

    def _death(self, demise: Demise, seconds: float = 0.0) -> Death:
        self.kill()
        code = self.process.returncode
        name = signal.Signals(-code).name if -code in signal.valid_signals() else f"exit {code}"
        progress = self._progress
        return Death(demise, name, progress.phase, progress.kernel, self.stderr, seconds)


def _spawn(options: ChildOptions, passed: tuple[int, ...], output: int) -> subprocess.Popen[bytes]:
    python = options.python or sys.executable
    numbers = map(str, (*passed, os.getpid()))
    try:
        return subprocess.Popen(
            [python, "-c", _BOOT, str(PACKAGE / "__init__.py"), *numbers],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=passed,
            env=environment(options),
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
    except OSError as error:
        raise InputError(
            f"cannot start {python}: {error.strerror}. Give the path of a Python."
        ) from None
