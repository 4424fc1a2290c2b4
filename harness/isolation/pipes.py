"""The parent's ends of the pipes to one child. No write blocks, so a hung child holds up nobody."""

import contextlib
import os
import selectors
import socket
from collections import deque
from typing import Any

from harness.model import wire

STDERR_BYTES = 16_384  # kept from each end of what is printed for one reply
_ROOM = 2**20
_CHUNK = 2**16
_MOST_CHUNKS = 16  # at a time: a child that floods must not keep the clock from being read


def roomy_pipe() -> tuple[int, int]:
    """As `os.pipe`, but it holds a whole batch of cases, where the system allows that."""
    reading, writing = socket.socketpair()
    with contextlib.suppress(OSError):
        writing.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _ROOM)
        reading.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _ROOM)
    return reading.detach(), writing.detach()


class Pipes:
    def __init__(self, requests: int, replies: int, errors: int) -> None:
        self.has_ended = False  # the child has closed its end of the replies
        self._requests, self._replies, self._errors = requests, replies, errors
        self._unsent = bytearray()
        self._received = bytearray()
        self._printed = deque([b""])  # for each reply that is not yet taken; the last is open
        self._selector = selectors.DefaultSelector()
        for descriptor in (requests, replies, errors):
            os.set_blocking(descriptor, False)
        for descriptor in (replies, errors):
            self._selector.register(descriptor, selectors.EVENT_READ)

    def send(self, message: Any) -> None:
        self._unsent += wire.framed(message)
        self._write()

    @property
    def has_reply(self) -> bool:
        return len(self._received) >= wire.HEADER + wire.body_length(self._received)

    def take_reply(self) -> tuple[bytearray, str]:
        """Its body, and what the child printed while it worked on it."""
        end = wire.HEADER + wire.body_length(self._received)
        body = self._received[wire.HEADER : end]
        del self._received[:end]
        if len(self._printed) == 1:
            self._read_errors()
        printed = self._printed.popleft() if len(self._printed) > 1 else b""
        return body, printed.decode(errors="replace")

    def exchange(self, seconds: float) -> bool:
        """Waits at most so long for a pipe to be ready. Returns whether one was."""
        ready = [key.fd for key, _ in self._selector.select(seconds)]
        if self._errors in ready:
            self._read_errors()
        if self._replies in ready:
            chunk = os.read(self._replies, _CHUNK)
            self._received += chunk
            self.has_ended = not chunk
        if self._requests in ready:
            self._write()
        return bool(ready)

    def close(self) -> str:
        """Returns what the child printed after the last reply that was taken."""
        self._read_errors()
        self._selector.close()
        for descriptor in (self._requests, self._replies, self._errors):
            os.close(descriptor)
        return b"".join(self._printed).decode(errors="replace")

    def _write(self) -> None:
        try:
            del self._unsent[: os.write(self._requests, self._unsent)]
        except BlockingIOError:
            pass
        except ConnectionError:  # waiting for the reply will find out why
            self._unsent.clear()
        is_watched = self._requests in self._selector.get_map()
        if self._unsent and not is_watched:
            self._selector.register(self._requests, selectors.EVENT_WRITE)
        if is_watched and not self._unsent:
            self._selector.unregister(self._requests)

    def _read_errors(self) -> None:
        with contextlib.suppress(BlockingIOError):
            for _ in range(_MOST_CHUNKS):
                chunk = os.read(self._errors, _CHUNK)
                if not chunk:
                    break
                parts = (self._printed.pop() + chunk).split(wire.END_OF_OUTPUT)
                self._printed.extend(map(_without_its_middle, parts))


def _without_its_middle(output: bytes) -> bytes:
    if len(output) <= 2 * STDERR_BYTES:
        return output
    return output[:STDERR_BYTES] + output[-STDERR_BYTES:]
