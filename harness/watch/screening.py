"""Keeps what a call is about to overwrite, so that it can still be judged after it has run."""

import contextlib
from collections.abc import Iterator

from harness.live.invocation import Invocation


class Overwritten:
    """The copies stay on the device."""

    def __init__(self, call: Invocation) -> None:
        written = call.written().values() if call.overload.written else ()
        self._pairs = [(each, each.detach().clone()) for each in written]

    @contextlib.contextmanager
    def restored(self) -> Iterator[None]:
        """Within, the call's operands are as they were before it, but for a resized `out`."""
        pairs = [(now.data, before) for now, before in self._pairs if now.shape == before.shape]
        after = [now.clone() for now, _ in pairs]
        for now, before in pairs:
            now.copy_(before)
        try:
            yield
        finally:
            for (now, _), values in zip(pairs, after):
                now.copy_(values)
