"""An experiment: one call on the device, and all that the CPU can say of the same call.

A spec's case is one source of experiments, and a call in a watched program another. Each answer
is computed when the judge first asks for it.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from harness.execution.observation import Answer, Observation
from harness.execution.soiling import Soil
from harness.judge import errors, metadata, values
from harness.judge.referee import Referee, has_referee
from harness.model.case import Case
from harness.model.evidence import Output
from harness.model.messages import Raised
from harness.model.outcome import Outcome, passed


class Experiment(ABC):
    def __init__(self, case: Case, device_type: str) -> None:
        self.case = case
        self.device_type = device_type

    # What a source must give.

    @abstractmethod
    def on_device(self) -> Answer: ...

    @abstractmethod
    def on_cpu(self) -> Answer:
        """The reference."""

    @abstractmethod
    def in_float64(self, nudge: int) -> Answer:
        """The referee, with its inputs moved by this nudge, or not at all for 0."""

    @abstractmethod
    def with_flushed_inputs(self, reach: int) -> "Experiment | None":
        """The device's same answer, against a CPU whose subnormal inputs are zeros.

        `reach` is as for `flushed`. None if there are no such inputs.
        """

    @abstractmethod
    def could_run_out_of_memory(self, need: int) -> bool:
        """Whether a working device may fail to give so many bytes."""

    # What a source may give.

    def with_the_cpu_as_device(self, soil: Soil | None = None) -> "Experiment | None":
        """The very call, layouts and all, made on the CPU and held against the same reference."""
        return None

    def with_flushed_arithmetic(self) -> "Experiment | None":
        """The device's same answer, against a CPU that flushes; None if that changes nothing."""
        return None

    def programs_error(self) -> str | None:
        """Why the device's exception is no fault of a kernel."""
        return None

    def undefined(self) -> str | None:
        """Why torch promises no one result for this call."""
        return None

    def follow_up(self) -> Outcome | None:
        """A failure that shows only after the first call has passed."""
        return None

    def damage_fault(self) -> Outcome | None:
        """What the device wrote outside its operands before it raised."""
        return None

    def reference_for(self, actual: Observation, expected: Observation) -> Observation:
        return expected

    def alias_fault(self, actual: Observation, expected: Observation) -> Outcome | None:
        return None

    def compare_values(self, actual: Observation, expected: Observation) -> Outcome:
        return values.compare(self.case, actual, expected, self.referee)

    # What the judge reads.

    @cached_property
    def actual(self) -> Answer:
        return self.on_device()

    @cached_property
    def expected(self) -> Answer:
        return self.on_cpu()

    @cached_property
    def referee(self) -> Referee:
        return Referee(self._referees_outputs)

    @cached_property
    def comparison(self) -> Outcome:
        """How the two answers differ, before anyone is blamed."""
        expected, actual = self.expected, self.actual
        if isinstance(actual, Raised):
            if isinstance(expected, Raised):
                return self.damage_fault() or errors.both_raised(self.case, actual, expected)
            return errors.only_the_device_raised(actual)
        if isinstance(expected, Raised):
            return errors.only_the_cpu_raised(expected)
        return self._compare(actual, self.reference_for(actual, expected))

    def _compare(self, actual: Observation, expected: Observation) -> Outcome:
        case = self.case
        fault = (
            metadata.damage_fault(actual)
            or metadata.form_fault(actual, expected)
            or metadata.place_fault(case, actual, expected, self.device_type)
            or metadata.strides_fault(case, actual, expected)
            or self.alias_fault(actual, expected)
        )
        if fault:
            return fault
        if case.comparison.rule == "metadata":
            return passed()
        if case.comparison.rule != "random" and values.all_identical(actual, expected):
            return passed()
        return self.compare_values(actual, expected)

    def _referees_outputs(self, nudge: int) -> dict[Output, Any] | None:
        seen = self.in_float64(nudge) if has_referee(self.case) else None
        return values.comparable(self.case, seen) if isinstance(seen, Observation) else None
