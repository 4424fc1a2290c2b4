"""Counts what other threads run on the device. Their calls are not judged."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from harness.live import hooks
from harness.live.invocation import Invocation
from harness.live.overloads import Overloads
from harness.watch.journal import Journal


@contextlib.contextmanager
def counted(overloads: Overloads, journal: Journal, device: str) -> Iterator[None]:
    """A dispatch mode holds for one thread, so each that starts within gets its own."""
    others = [each for each in threading.enumerate() if each is not threading.current_thread()]
    journal.write("older_threads", sum(not each.daemon for each in others))
    start = threading.Thread.start

    def count(call: Invocation) -> Any:
        if call.touches(device):
            journal.elsewhere[call.label] += 1
        return call.run()

    def start_counted(thread: threading.Thread) -> None:
        run = thread.run

        def run_counted() -> None:
            del thread.run
            with hooks.in_this_thread(overloads, count):
                run()

        thread.run = run_counted  # type: ignore[method-assign]
        start(thread)

    threading.Thread.start = start_counted  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        threading.Thread.start = start  # type: ignore[method-assign]
