"""A live call as an experiment: the CPU repeats it from the same bits."""

import copy
import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from harness.execution.observation import Answer, Observation, flattened
from harness.judge import flushing, metadata
from harness.judge.experiment import Experiment
from harness.judge.referee import coarsest_eps, nudged
from harness.live import shortcut, undefined
from harness.live.invocation import Invocation
from harness.live.snapshot import Snapshot
from harness.model.case import Case, Refusals
from harness.model.evidence import Aspect, Output, Role
from harness.model.messages import Raised
from harness.model.outcome import Outcome, passed
from harness.model.status import Status
from harness.tensors.fetch import fetch
from harness.tensors.numbers import dtype_name, flushed, is_inexact, widened

Change = Callable[[Tensor], Tensor]


def _unchanged(values: Tensor) -> Tensor:
    return values


class LiveExperiment(Experiment):
    """Make it before the call runs, and then give it what the call `returned` or `raised`."""

    def __init__(self, call: Invocation, case: Case, guards_inputs: bool = False) -> None:
        super().__init__(replace(case, refusals=Refusals(cpu=True, watched=True)), "")
        self.call = call
        self.snapshot = Snapshot(call)
        self._guards_inputs = guards_inputs
        self._returned: Any = None
        self._raised: Raised | None = None
        self._first: Change = _unchanged  # what the CPU does to each operand

    def returned(self, value: Any) -> "LiveExperiment":
        self._returned = value
        return self

    def raised(self, error: Exception) -> "LiveExperiment":
        self._raised = Raised.of(error)
        return self

    def operands(self, change: Change = _unchanged) -> Invocation:
        """The call on the CPU, as it was before it ran."""

        def convert(values: Tensor) -> Tensor:
            return change(self._first(values.to(self.call.dtype_of(values))))

        return self.snapshot.rebuild(convert)

    def on_device(self) -> Answer:
        if self._raised:
            return self._raised
        seen = Observation(_outputs(self.call, self._returned), arguments=self._arguments)
        if not self.call.overload.view:
            seen.damage = self.snapshot.damage(self._guards_inputs)
        return seen

    def on_cpu(self) -> Answer:
        """In the same dtypes; or, where the CPU lacks this mix of them, in float32 and rounded."""
        if self._raised:  # the call may be a random one
            with torch.random.fork_rng(devices=[]):
                return self._observe(self.operands())
        seen = self._observe(self.operands())
        if isinstance(seen, Observation):
            return seen
        if isinstance(self.actual, Observation) and self.actual.damage:
            return Observation()  # a stray write is a fault, whatever the results should be
        in_float32 = self._observe(_with_dtypes(self.operands(_without_halves), torch.float32))
        if isinstance(in_float32, Raised) or isinstance(self.actual, Raised):
            return seen
        for output, got in self.actual.tensors().items():
            if output in in_float32.values:
                in_float32.values[output] = in_float32.values[output].to(got.dtype)
        return in_float32

    def in_float64(self, nudge: int) -> Answer:
        positions = itertools.count()

        def widen(values: Tensor) -> Tensor:
            if not is_inexact(values):
                return values
            if not nudge:
                return widened(values)
            eps = coarsest_eps([dtype_name(values.dtype)])
            return nudged(widened(values), eps, nudge, next(positions))

        call = _with_dtypes(self.operands(widen), torch.float64)
        return self._observe(_with_rounded_numbers(call) if nudge else call)

    def with_flushed_inputs(self, reach: int) -> Experiment | None:
        if not flushing.any_to_flush(self.operands().arguments, reach):
            return None
        other = copy.copy(self)
        for computed in ("expected", "referee", "comparison", "_arguments"):
            vars(other).pop(computed, None)
        other._first = partial(flushed, reach=reach)
        return other

    def could_run_out_of_memory(self, need: int) -> bool:
        return True  # the program may hold all the rest

    def programs_error(self) -> str | None:
        if self._raised is None:
            return None
        if why := undefined.fair_refusal(self.call, self._raised):
            return why
        if isinstance(self.expected, Raised):
            return "raised, as on the CPU"
        overload = self.call.overload
        above_autograd = overload.spec.whole and not overload.draws_numbers(self.call.arguments)
        if above_autograd and not _raises(self.snapshot.rebuild(home=True)):
            return "autograd raised"
        return None

    def undefined(self) -> str | None:
        assert isinstance(self.actual, Observation) and isinstance(self.expected, Observation)
        return undefined.reason(self.operands(), self.comparison, self.actual, self.expected)

    def compare_values(self, actual: Observation, expected: Observation) -> Outcome:
        if self.call.overload.view:
            return _compare_views(actual, expected)
        if self._passes_cheaply(actual, expected):
            return passed()
        return super().compare_values(actual, expected)

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        """Rebuilding them costs a copy, which few comparisons need."""
        comparison = self.case.comparison
        return self.operands().arguments if comparison.property or comparison.cancellation else {}

    def _observe(self, call: Invocation) -> Answer:
        try:
            return Observation(_outputs(call, call.run_reference()), arguments=self._arguments)
        except Exception as error:
            return Raised.of(error)

    def _passes_cheaply(self, actual: Observation, expected: Observation) -> bool:
        doubtful = shortcut.doubtful(self.case, actual.values, expected.values)
        if doubtful is None:
            return False
        if not doubtful.any():
            return True
        call = None if doubtful.all() else shortcut.at_elements(self.operands(), doubtful)
        if call is None:
            return False
        elementwise = replace(self.case.comparison, rule="elementwise")
        part = LiveExperiment(call, replace(self.case, comparison=elementwise))
        part.actual = Observation({key: each[doubtful] for key, each in actual.values.items()})
        return part.comparison.status is Status.PASS


class _Geometry(NamedTuple):
    """All that there is to judge of a view."""

    dtype: torch.dtype
    shape: tuple[int, ...]
    strides: str  # and the offset


def _geometry(view: Tensor) -> _Geometry:
    if not view.numel():
        return _Geometry(view.dtype, tuple(view.shape), "")
    strides = tuple(stride if size > 1 else 1 for size, stride in zip(view.shape, view.stride()))
    return _Geometry(view.dtype, tuple(view.shape), f"{strides} at offset {view.storage_offset()}")


def _compare_views(actual: Observation, expected: Observation) -> Outcome:
    for output, geometry in expected.values.items():
        aspects = (Aspect.DTYPE, Aspect.SHAPE, Aspect.STRIDES)
        for aspect, got, wanted in zip(aspects, actual.values[output], geometry):
            if got != wanted:
                return metadata.wrong(aspect, output, got, wanted)
    return passed()


def _outputs(call: Invocation, returned: Any) -> dict[Output, Any]:
    """What a call returned and wrote, without what torch leaves to each device."""
    if isinstance(returned, tuple):
        returned = _asked_for(call, returned)
    written = {Output(name, Role.OPERAND): tensor for name, tensor in call.written().items()}
    fresh = {}
    for output, value in flattened(returned):
        is_written = any(value is tensor for tensor in written.values())
        if value is not None and not is_written:
            fresh[output] = value
    read = _geometry if call.overload.view else fetch
    found = fresh | written
    return {key: read(each) if isinstance(each, Tensor) else each for key, each in found.items()}


def _asked_for(call: Invocation, results: tuple[Any, ...]) -> list[Any]:
    """With None for the others, so that each result keeps its place."""
    spec = call.overload.spec
    if spec.private_results:
        return [results[0]]
    if spec.asked_by:
        mask = [True, *map(call.arguments.get, spec.asked_by)]
    else:
        mask = call.arguments.get("output_mask", [True] * len(results))
    return [each if wanted else None for each, wanted in zip(results, mask)]


def _raises(call: Invocation) -> bool:
    try:
        call.run()
    except Exception:
        return True
    return False


def _without_halves(values: Tensor) -> Tensor:
    return values.float() if values.dtype in (torch.float16, torch.bfloat16) else values


def _with_dtypes(call: Invocation, wide: torch.dtype) -> Invocation:
    """Dtypes among the arguments follow the widened operands."""
    arguments = dict(call.arguments)
    for name, value in call.arguments.items():
        if isinstance(value, torch.dtype) and value.is_floating_point:
            arguments[name] = wide
    if "half_to_float" in arguments:
        arguments["half_to_float"] = False
    return call.with_arguments(arguments)


def _with_rounded_numbers(call: Invocation) -> Invocation:
    """A GPU kernel gets each Python float as a float32. That is a rounding of an input too."""
    arguments = dict(call.arguments)
    for name, value in call.arguments.items():
        if isinstance(value, float) and abs(value) <= torch.finfo(torch.float32).max:
            arguments[name] = torch.tensor(value, dtype=torch.float32).item()
    return call.with_arguments(arguments)
