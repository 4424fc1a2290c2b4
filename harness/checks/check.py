"""A check: what a case asks. One object plans its cases, runs them and writes their scripts."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from harness.model.case import Case
from harness.model.evidence import Aspect
from harness.model.messages import Raised
from harness.model.outcome import Outcome
from harness.model.steps import Step

if TYPE_CHECKING:
    from torch import Tensor

    from harness.execution.device import Device
    from harness.execution.execution import Execution
    from harness.execution.link import Link
    from harness.execution.observation import Observation
    from harness.judge.spec_case import SpecExperiment
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space
    from harness.script.body import Body
    from harness.script.ending import Ending, Lines
    from harness.script.source import Source

DEFINED: list[Check] = []
Function = Callable[..., Any]


class Check:
    """The defaults make the plain call, for each op in its first dtype, in every tier."""

    name = ""
    aliases: tuple[str, ...] = ()
    position = 100  # among the checks, the plainest first
    words = ""  # how a report says it: "fails in place"

    form: str | None = None  # of the call, which a spec must list to have this check
    derivatives = 0
    axes: tuple[str, ...] = ()  # those that it alone has
    on_request = False  # no tier has it, unless it is named
    unpromised = False  # a spec does not promise that the CPU takes such a call
    is_invalid = False  # its calls may well raise, so a pass does not show that the op works
    ignores_the_spec = False  # its ids may break `require`, ranges and the shapes' relations
    is_mode = False  # a state that any op may be called in, and not a way to call this one
    changes_dtypes = False  # the device computes in other dtypes than its operands have
    needs_shapes = False  # of the results, before it can make its own call
    waits = True  # for the device, after forward and after backward
    slowness = 1  # multiplies the timeout
    # What `follow_up` looks at, if no comparison of values does. It then follows any op's call.
    aspect: Aspect | None = None

    def __init_subclass__(cls) -> None:
        DEFINED.append(cls())

    # Planning. A step that turns out not to be valid is dropped.

    def smoke(self, space: Space) -> Iterable[Step]:
        return space.here if space.leads and space.is_first_variant else ()

    def ci(self, space: Space) -> Iterable[Step]:
        return space.here if space.leads else ()

    def nightly(self, space: Space) -> Iterable[Step]:
        return ()

    def in_rows(self, space: Space) -> list[list[Step]]:
        """The classes of calls that it gives covering rows, each with its steps."""
        return []

    def resolve(self, labels: Resolution, case: Case) -> Case:
        """Reads its own axes from the id into the case."""
        return case

    # Running, on every side.

    def setting(self) -> contextlib.AbstractContextManager[Any]:
        """Holds while the case is judged."""
        return contextlib.nullcontext()

    def extra_arguments(self, execution: Execution) -> dict[str, Any]:
        return {}

    # Running, on the device alone.

    def wrap(self, function: Function, case: Case, device: Device) -> Function:
        """What is called in place of the op."""
        return function

    def upload(self, case: Case, link: Link, buffer: Tensor, device: str) -> Tensor:
        return link.upload(buffer, device)

    def download(self, link: Link, flat: Tensor) -> Tensor:
        """It is read after the next wait for the device."""
        return link.download(flat)

    # Judging.

    def allows(self, refusal: Raised) -> bool:
        """Whether torch promises this error in place of a result."""
        return False

    def reference(self, experiment: SpecExperiment, actual: Observation) -> Observation | None:
        """Another one than the CPU's plain result, made in view of the device's."""
        return None

    def undefined(self, experiment: SpecExperiment) -> str | None:
        """Why torch promises no one result for this call."""
        return None

    def follow_up(self, experiment: SpecExperiment) -> Outcome | None:
        """A failure that shows only after the first call has passed."""
        return None

    # Scripting: the same again, as lines of Python.

    script_setup: tuple[str, ...] = ()
    script_teardown: tuple[str, ...] = ()
    script_repeats = False  # the script calls twice, and wants the same bits

    def script_arguments(self, body: Body) -> list[tuple[str, str]]:
        return []

    def script_call(self, body: Body, call: str) -> list[str]:
        return [f"result = {call}"]

    def script_upload(self, case: Case, source: Source) -> str | None:
        """The name of a helper that takes a tensor and a device, where `.to` will not do."""
        return None

    def script_download(self, variable: str, wait: str) -> list[str]:
        """Lines that bring a list of results back, where a plain copy will not do."""
        return []

    def script_test(self, ending: Ending) -> tuple[Lines, Lines]:
        """For a check with an `aspect`: the function's last lines, and those that call it."""
        raise NotImplementedError
