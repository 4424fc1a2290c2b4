"""Every spec can fail: the ci tier must notice one corrupt element in each result and gradient.

    python benchmarks/corruption.py [--op NAME]... [--specs PATH]...

It runs on the CPU, in this process, in each spec's first dtype, and stops at the first case that
notices. Exit 1 lists what no case noticed.
"""

import argparse
import sys
import time
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from harness.execution.device import Device
from harness.execution.execution import Execution
from harness.execution.observation import Observation
from harness.judge.spec_case import run_case
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.evidence import Output, Role
from harness.model.ids import parse_id
from harness.model.status import Status
from harness.plan.planner import plan_cell
from harness.plugin.plans import ops_matching
from harness.spec.catalog import load_catalog
from harness.spec.types import Spec
from harness.tensors.fetch import fetch
from harness.tensors.numbers import is_inexact, widened

SHARE = 1 / 8  # of the largest element, by which a float moves
CPU = Device("cpu")


def corrupted(value: Any, name: str, rule: str) -> Any:
    if isinstance(value, bool):
        return not value
    if not isinstance(value, Tensor):
        return value + 1 if isinstance(value, int | float | complex) else f"{value}?"
    if rule == "metadata":  # its elements are uninitialised, so only its shape can be wrong
        return value.unsqueeze(0)
    flat = fetch(value).flatten().clone()
    if not len(flat):
        return value
    at, largest = (
        zlib.crc32(name.encode()) % len(flat),
        float(widened(flat).abs().nan_to_num(0, 0, 0).max()),
    )
    if flat.dtype == torch.bool:
        flat[at] = rule == "random" or not flat[at]
    elif rule == "random":  # a small step would be as good a draw as any
        flat[at] = torch.tensor(2 * largest + 1).to(flat.dtype)
    elif is_inexact(flat):
        flat[at] = widened(flat[at]).nan_to_num(0, 0, 0) + SHARE * (largest or 1)
    else:
        flat[at] = flat[at].item() ^ 1
    return flat.view(value.shape)


@contextmanager
def corrupting(name: Output | None, rule: str, names: set[Output]) -> Iterator[None]:
    """Corrupts one result of the device. `names` collects those that it has."""
    observe, run = Execution.observe, Execution.run

    def change(execution: Execution, results: dict[Output, Any]) -> None:
        if execution.side.under_test:
            names.update(key for key, value in results.items() if not _is_empty(value))
            if name in results:
                results[name] = corrupted(results[name], name.name, rule)

    def observe_corrupted(execution: Execution) -> Observation:
        seen = observe(execution)
        change(execution, seen.values)
        return seen

    def run_corrupted(execution: Execution, waits: bool = True) -> Any:
        results = run(execution, waits)
        change(execution, results)
        return results

    # Random ops are judged on many runs, and all others on one observation.
    patch = {"run": run_corrupted} if rule == "random" else {"observe": observe_corrupted}
    with mock.patch.multiple(Execution, **patch):
        yield


def _is_empty(value: Any) -> bool:
    return isinstance(value, Tensor) and not value.numel()


def outcome_with(case: Case, name: Output | None, names: set[Output]) -> Status:
    with corrupting(name, case.comparison.rule, names):
        return run_case(case, CPU).status


def try_spec(spec: Spec, siblings: Sequence[Spec]) -> tuple[set[Output], set[Output]]:
    """The results and gradients of the spec's cases, and those whose corruption is noticed."""
    found: set[Output] = set()
    noticed: set[Output] = set()
    tried: set[tuple[Any, ...]] = set()
    for _, case in plan_cell(siblings, spec.dtypes[0], "ci"):
        point = parse_id(case.id).point
        if (
            point.get("variant") != spec.steps.get("variant")
            or case.refusals.required
            or case.check == "sequence"
        ):
            continue
        # Another choice of an argument may bring another result, such as indices.
        kind = (case.gradient is None, *sorted(axis for axis in point if axis in spec.arguments))
        if (
            case.check == "double-backward"
            or case.operand_bytes > 2**20
            or (kind in tried and found == noticed)
        ):
            continue
        tried.add(kind)
        names: set[Output] = set()
        passes = outcome_with(case, None, names) is Status.PASS
        found |= names
        noticed |= {
            name
            for name in names - noticed
            if passes and outcome_with(case, name, set()) is Status.FAIL
        }
    return found, noticed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--op", action="append", default=[], metavar="NAME")
    parser.add_argument("--specs", action="append", default=[], metavar="PATH")
    arguments = parser.parse_args()
    try:
        catalog = load_catalog(arguments.specs)
        ops = ops_matching(catalog, arguments.op)
    except InputError as error:
        parser.exit(error.exit_code, f"error: {error}\n")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    started = time.process_time()
    specs = blind = caught = 0
    everything: list[Output] = []
    for op in ops:
        for spec in catalog.ops[op]:
            found, noticed = try_spec(spec, catalog.ops[op])
            specs += 1
            caught += len(noticed)
            everything += found
            if not found or found - noticed:
                blind += 1
                name = " ".join([op, *spec.steps.values()])
                missed = ", ".join(sorted(map(str, found - noticed)))
                print(f"{name}: {missed or 'no ci case has a result'}", flush=True)
    gradients = sum(name.role is Role.GRADIENT for name in everything)
    results = len(everything) - gradients
    print(
        f"{specs - blind} of {specs} specs of {len(ops)} ops notice every corruption: "
        f"{caught} of {len(everything)} ({results} results, {gradients} gradients), "
        f"in {time.process_time() - started:.0f} CPU-s"
    )
    return int(blind > 0)


if __name__ == "__main__":
    sys.exit(main())
