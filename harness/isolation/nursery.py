"""Starts children, and gives up on a device on which none will start any more."""

import time
from dataclasses import replace

from harness.isolation.child import Child
from harness.model.errors import InputError
from harness.model.wire import ChildOptions

_RESTART_PAUSES = (0.0, 1.0, 4.0)


class DeviceLost(Exception):
    """The device no longer passes its known-good case, even in a new child."""


class Nursery:
    """A spare costs an import of torch, so one is kept at all times only after a death."""

    def __init__(self, options: ChildOptions) -> None:
        self.options = options
        self.keeps_a_spare = False
        self._spare: Child | None = Child(options)
        self._has_worked = False

    def child(self) -> Child:
        pauses = iter(_RESTART_PAUSES)
        while True:
            child = self._spare or Child(self.options)
            self._spare = Child(self.options) if self.keeps_a_spare else None
            try:
                greeting = child.ready()
            except BaseException as error:
                child.kill()
                if not isinstance(error, InputError) or not self._has_worked:
                    raise
                if (pause := next(pauses, None)) is None:
                    raise DeviceLost(str(error)) from None
                time.sleep(pause)
            else:
                self._has_worked = True
                # Were the GPU lost, the next child would find the CPU to be the best device.
                self.options = replace(self.options, device=self.options.device or greeting.device)
                return child

    def prepare(self) -> None:
        """For a child that will soon be wanted."""
        self._spare = self._spare or Child(self.options)

    def close(self) -> None:
        if self._spare:
            self._spare.kill()
