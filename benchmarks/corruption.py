"""Every spec can fail: the ci tier must notice one wrong element in each result and gradient.

    python benchmarks/corruption.py [--op NAME]... [--specs PATH]... [--every N]

A gross error is an eighth of the largest element. A small one is four times the bound, or the least
step where results are exact. Both are planted in the first dtype of each class that a spec has. It
runs on the CPU, in this process, and stops at the first case that notices. Exit 1 lists the rest.
"""

import argparse
import statistics
import sys
import time
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch import Tensor

from harness import checks
from harness.execution.device import Device
from harness.execution.execution import Execution
from harness.execution.observation import Observation
from harness.judge import values
from harness.judge.spec_case import SpecExperiment, run_case
from harness.model.case import Case
from harness.model.dtypes import class_of
from harness.model.errors import InputError
from harness.model.evidence import Output, Tolerance
from harness.model.ids import parse_id
from harness.model.status import Status
from harness.plan.planner import plan_cell
from harness.plugin.plans import ops_matching
from harness.spec.catalog import load_catalog
from harness.spec.types import Spec
from harness.tensors.fetch import fetch
from harness.tensors.numbers import finite, is_inexact, widened

GROSS_SHARE = 1 / 8
SMALL_TIMES = 4
MOST_BYTES = 2**20  # of a case's operands
CPU = Device("cpu")

Corrupt = Callable[[Any], Any]


class Planted(NamedTuple):
    size: str  # gross or small
    output: Output

    def __str__(self) -> str:
        return f"{self.output} ({self.size})"


@dataclass
class Trial:
    """Of one spec in one dtype."""

    planted: set[Planted] = field(default_factory=set)
    noticed: set[Planted] = field(default_factory=set)
    roundings: list[float] = field(default_factory=list)  # that each noticed small error came to


def with_one_element(value: Any, output: Output, change: Callable[[Tensor, int], Any]) -> Any:
    if isinstance(value, bool):
        return not value
    if not isinstance(value, Tensor):
        return value + 1 if isinstance(value, int | float | complex) else f"{value}?"
    flat = fetch(value).flatten().clone()
    at = zlib.crc32(output.name.encode()) % len(flat)
    flat[at] = change(flat, at)
    return flat.view(value.shape)


def gross(rule: str, flat: Tensor, at: int) -> Any:
    largest = float(finite(widened(flat).abs()).max())
    if rule == "random":  # a small step would be as good a draw as any
        return torch.tensor(2 * largest + 1).to(flat.dtype)
    if is_inexact(flat):
        return finite(widened(flat[at])) + GROSS_SHARE * (largest or 1)
    return least_step(flat, at)


def least_step(flat: Tensor, at: int) -> Any:
    if flat.dtype == torch.bool:
        return not flat[at]
    if not is_inexact(flat):
        return flat[at].item() ^ 1
    element, info = finite(widened(flat[at])), torch.finfo(flat.dtype)
    return element + max(float(element.abs()) * info.eps, info.tiny)


def small(tolerance: Tolerance, roundings: list[float], flat: Tensor, at: int) -> Any:
    if not is_inexact(flat) or tolerance == Tolerance():
        return least_step(flat, at)
    element = finite(widened(flat[at]))
    error = SMALL_TIMES * (tolerance.atol + tolerance.rtol * float(element.abs()))
    if largest := float(finite(widened(flat).abs()).max()):
        roundings.append(error / (largest * torch.finfo(flat.dtype).eps))
    return element + error


def tolerance_of(case: Case, output: Output) -> Tolerance:
    """A factor of a decomposition has none of its own, and gets the widest of its properties'."""
    experiment = SpecExperiment(case, CPU)
    expected = experiment.expected
    assert isinstance(expected, Observation)
    compared = values.comparable(case, expected)
    outputs = [output] if output in compared else list(compared)
    return max(values.tolerance_for(case, each, expected, experiment.referee) for each in outputs)


def corruption(case: Case, planted: Planted, roundings: list[float]) -> Corrupt:
    rule = case.comparison.rule
    if rule == "metadata":  # its elements are uninitialised, so only its shape can be wrong
        return lambda value: value.unsqueeze(0)
    change = partial(gross, rule)
    if planted.size == "small":
        change = partial(small, tolerance_of(case, planted.output), roundings)
    return partial(with_one_element, output=planted.output, change=change)


@contextmanager
def intercepting(case: Case, change: Callable[[dict[Output, Any]], None]) -> Iterator[None]:
    """Lets `change` at the device's results."""
    observe, run = Execution.observe, Execution.run

    def observe_changed(execution: Execution) -> Observation:
        seen = observe(execution)
        if execution.side.under_test:
            change(seen.values)
        return seen

    def run_changed(execution: Execution, waits: bool = True) -> Any:
        results = run(execution, waits)
        if execution.side.under_test:
            change(results)
        return results

    # Random ops are judged on many runs, and all others on one observation.
    is_random = case.comparison.rule == "random"
    patch = {"run": run_changed} if is_random else {"observe": observe_changed}
    with mock.patch.multiple(Execution, **patch):
        yield


def errors_to_plant(case: Case) -> tuple[set[Planted], bool]:
    """Those for each of its results that has an element, and whether it passes without them."""
    outputs: set[Output] = set()

    def note(results: dict[Output, Any]) -> None:
        outputs.update(key for key, value in results.items() if not _is_empty(value))

    with intercepting(case, note):
        passes = run_case(case, CPU).status is Status.PASS
    has_a_bound = case.comparison.rule not in ("random", "metadata")
    sizes = ("gross", "small") if has_a_bound else ("gross",)
    return {Planted(size, output) for size in sizes for output in outputs}, passes


def _is_empty(value: Any) -> bool:
    return isinstance(value, Tensor) and not value.numel()


def notices(case: Case, output: Output, corrupt: Corrupt) -> bool:
    def plant(results: dict[Output, Any]) -> None:
        if output in results:
            results[output] = corrupt(results[output])

    with intercepting(case, plant):
        return run_case(case, CPU).status is Status.FAIL


def small_cases(spec: Spec, siblings: Sequence[Spec], dtype: str) -> Iterator[Case]:
    for _, case in plan_cell(siblings, dtype, "ci", rows=False):
        check = checks.named(case.check)
        is_own = parse_id(case.id).point.get("variant") == spec.steps.get("variant")
        is_usual = not (check.is_invalid or check.aspect or check.derivatives > 1 or case.earlier)
        if is_own and is_usual and case.operand_bytes <= MOST_BYTES:
            yield case


def try_spec(spec: Spec, siblings: Sequence[Spec], dtype: str) -> Trial:
    trial = Trial()
    tried: set[tuple[Any, ...]] = set()
    for case in small_cases(spec, siblings, dtype):
        # Another choice of an argument may bring another result, such as indices.
        varied = sorted(axis for axis in parse_id(case.id).point if axis in spec.arguments)
        kind = (case.gradient is None, *varied)
        if kind in tried and trial.planted == trial.noticed:
            continue
        tried.add(kind)
        errors, passes = errors_to_plant(case)
        if not passes:
            continue
        trial.planted |= errors
        for planted in errors - trial.noticed:
            roundings: list[float] = []
            if notices(case, planted.output, corruption(case, planted, roundings)):
                trial.noticed.add(planted)
                trial.roundings += roundings[:1]
    return trial


def leaders(spec: Spec) -> dict[str, str]:
    """The first dtype of each class."""
    return {class_of(dtype): dtype for dtype in reversed(spec.dtypes)}


def report(trials: dict[str, list[Trial]]) -> None:
    for name, of_the_class in sorted(trials.items()):
        planted = Counter(each.size for trial in of_the_class for each in trial.planted)
        noticed = Counter(each.size for trial in of_the_class for each in trial.noticed)
        line = ", ".join(f"{noticed[size]} of {planted[size]} {size}" for size in sorted(planted))
        if roundings := [each for trial in of_the_class for each in trial.roundings]:
            median = statistics.median(roundings)
            line += f"; a small one is {median:.0f} roundings of the largest element, in the median"
        print(f"{name}: {line}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--op", action="append", default=[], metavar="NAME")
    parser.add_argument("--specs", action="append", default=[], metavar="PATH")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only each Nth op")
    arguments = parser.parse_args()
    try:
        catalog = load_catalog(arguments.specs)
        ops = list(ops_matching(catalog, arguments.op))[:: max(arguments.every, 1)]
    except InputError as error:
        parser.exit(error.exit_code, f"error: {error}\n")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    trials: dict[str, list[Trial]] = defaultdict(list)
    blind = unplanted = 0
    for spec in (spec for op in ops for spec in catalog.ops[op]):
        for name, dtype in leaders(spec).items():
            trial = try_spec(spec, catalog.ops[spec.op], dtype)
            trials[name].append(trial)
            unplanted += not trial.planted
            if missed := sorted(map(str, trial.planted - trial.noticed)):
                blind += 1
                cell = " ".join([spec.op, *spec.steps.values(), dtype])
                print(f"{cell}: {', '.join(missed)}", flush=True)
    report(trials)
    print(
        f"{blind} of {sum(map(len, trials.values()))} pairs of spec and dtype miss an error, and "
        f"{unplanted} have no small case that passes; {time.process_time():.0f} CPU-s"
    )
    return int(blind > 0)


if __name__ == "__main__":
    sys.exit(main())
