"""Standard streams whose reader may leave, as in `mpsdiff run | head`, to no harm."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from harness.model.text import printable


class Forgiving:
    """Drops what is written once the pipe has closed, so the exit code is still the verdict."""

    def __init__(self, stream: TextIO) -> None:
        self.is_unread = False
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._try(lambda: self._stream.write(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[[], object]) -> None:
        try:
            action()
        except BrokenPipeError:
            self.is_unread = True
            with open(os.devnull, "w") as sink:
                os.dup2(sink.fileno(), self._stream.fileno())


@contextlib.contextmanager
def forgiving() -> Iterator[None]:
    out: Any = Forgiving(sys.stdout)
    errors: Any = Forgiving(sys.stderr)
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # a full disk is the command's to report
                out.flush()


def reader_has_left() -> bool:
    return isinstance(sys.stdout, Forgiving) and sys.stdout.is_unread


def complain(message: str) -> None:
    print(printable(f"error: {message}"), file=sys.stderr)
