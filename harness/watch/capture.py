"""Writes a program's distinct calls as a spec file."""

import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from harness.isolation.runner import Runner
from harness.model import dtypes
from harness.model.case import Case, Comparison, Constant, Operand, Values
from harness.model.kernel_spec import TF32_TOLERANCE, WINOGRAD
from harness.model.layout import Layout
from harness.model.wire import ChildOptions
from harness.spec.catalog import FORMAT_VERSION, shipped_kernel_specs
from harness.watch import thinning
from harness.watch.journal import Transcript
from harness.watch.settings import CAPTURE_HEADING

Keys = dict[str, Any]


def write_capture(record: Transcript, path: Path, budget: int) -> str:
    """Returns a sentence for the report."""
    faulty = [alarm.case for alarm in record.alarms]
    if record.last_case:
        faulty.append(record.last_case)
    ranked = thinning.ranked((seen.case for seen in record.seen if seen.portable), faulty)
    kept, refused = chosen(ranked, budget)
    if not kept:
        return f"No call could be captured, so {path} was not written."
    name = re.sub(r"[^A-Za-z0-9_]+", "_", path.stem)[:40]
    text = spec_text([(case, planned_variant(case)) for case in kept], name, CAPTURE_HEADING)
    path.write_text(text, encoding="utf-8")
    done = f"Captured {len(kept)} of {len(ranked)} distinct calls in {path}, without their values."
    if not refused:
        return done
    return f"{done} Left out, as made-up values do not suit them: {', '.join(refused)}."


def chosen(ranked: Iterable[Case], budget: int) -> tuple[list[Case], list[str]]:
    """The first that run, and the ops of those that do not."""
    kept: list[Case] = []
    refused: list[str] = []
    with Runner(ChildOptions("cpu")) as runner:
        for case in ranked:
            if len(kept) == budget:
                break
            if runnable := thinning.runnable(case, runner):
                kept.append(runnable)
            elif case.op not in refused:
                refused.append(case.op)
    return kept, refused


def spec_text(variants: Iterable[tuple[Case, Keys]], name: str, heading: str) -> str:
    """A variant is named by its content, so that its ids outlast a new capture."""
    ops: dict[str, Keys] = {}
    for case, entry in variants:
        digest = zlib.crc32(repr((entry["call"], entry["args"], case.dtype)).encode())
        ops.setdefault(case.op, {})[f"{name}-{digest:08x}"] = entry
    lines = [f"# {heading}", f"version: {FORMAT_VERSION}", "ops:"]
    for op, entries in ops.items():
        lines += [f"  {op}:", "    variants:"]
        for label, entry in entries.items():
            lines += _variant_lines(label, entry)
    return "\n".join(lines) + "\n"


def _variant_lines(label: str, entry: Keys) -> Iterator[str]:
    yield f"      {label}:"
    for key, value in entry.items():
        if key != "args":
            yield f"        {key}: {_flow(value)}"
    yield "        args:"
    for name, value in entry["args"].items():
        yield f"          {name}: {_flow(value)}"


def planned_variant(case: Case) -> Keys:
    """For a spec whose values the planner will vary."""
    name, overload = case.call.target.split(".")[-2:]
    reason = shipped_kernel_specs().of(name, overload).finite
    unplanned = {"unplanned": {"when": "not finite", "reason": reason}} if reason else {}
    return variant(case) | unplanned


def variant(case: Case) -> Keys:
    call = case.call
    arguments = dict(call.arguments)
    by_keyword = call.arguments[call.positional :]
    destinations = [name for name, value in by_keyword if getattr(value, "written", False)]
    entry: Keys = {"call": call.target, "dtypes": case.dtype, "positional": call.positional}
    if destinations == ["out"]:
        entry |= _out_form(call.target, arguments.pop("out"))
    entry |= _comparison(case)
    if not case.gradient:
        entry["differentiable"] = False
    has_host_operand = any(operand.kind.on_host for operand in case.operands)
    if "cpu" in arguments.values() or (case.op == "aten.copy_" and has_host_operand):
        entry["transfers"] = True
    entry["args"] = {name: _argument(value, case) for name, value in arguments.items()}
    return entry


def _out_form(target: str, destination: Operand) -> Keys:
    """In a spec, the harness makes the destination."""
    layout = "contiguous" if destination.layout.name == "contiguous" else "stepped"
    return {
        "call": target.rpartition(".")[0],
        "forms": ["function", "out"],
        "examples": {"out": {"at": {"check": "out", "out.layout": layout}}},
    }


def _comparison(case: Case) -> Keys:
    comparison = case.comparison
    entry: Keys = {"compare": comparison.rule}
    for name in ("property", "referee", "cancellation", "rebuilds", "nan_or_infinity", "normwise"):
        value = getattr(comparison, name)
        if value != getattr(Comparison(), name):
            entry[name] = value
    if comparison.tolerance not in (1, TF32_TOLERANCE):
        reason = WINOGRAD if "convolution" in case.op else "as in the op's own spec"
        entry["tolerance"] = {"times": comparison.tolerance, "reason": reason}
    return entry


def _argument(value: Any, case: Case) -> Any:
    """A bare list would be a set of choices."""
    spelled = _value(value, case)
    return [spelled] if isinstance(spelled, list) else spelled


def _value(value: Any, case: Case) -> Any:
    if isinstance(value, tuple):
        return [_value(item, case) for item in value]
    if isinstance(value, Operand):
        return _tensor(value, case)
    if isinstance(value, Constant):
        return "dtype" if value.name == case.dtype else repr(value)
    if isinstance(value, str):
        return {"text": value}
    return str(value) if isinstance(value, complex) else value


def _tensor(operand: Operand, case: Case) -> Keys:
    keys: Keys = {"shape": list(operand.shape) or "scalar"}
    if operand.dtype != case.dtype:
        keys["dtype"] = operand.dtype
    keys |= _layout_keys(operand.layout)
    keys |= _values_keys(operand.values)
    if case.gradient and dtypes.has_gradient(operand.dtype) and not operand.requires_grad:
        keys["grad"] = False
    if operand.written:
        keys["written"] = True
    if operand.kind.on_host:
        keys["host"] = True
    return keys


def _layout_keys(layout: Layout) -> Keys:
    keys: Keys = {}
    if layout.name in ("conjugated", "negated"):
        keys["layout"] = layout.name
    elif layout.name == "stated":
        keys["strides"] = list(layout.strides)
        if layout.offset:
            keys["offset"] = layout.offset
    return keys


def _values_keys(values: Values) -> Keys:
    keys: Keys = {}
    if values.bounds:
        key = "range" if values.bounds[0] < 0 else "within"
        keys[key] = [_short(bound) for bound in values.bounds]
    if values.recipe == "unique":
        keys["values"] = "unique"
    if values.along is not None:
        keys["along"] = values.along
    if values.data is not None:
        keys["data"] = list(values.data)
    if values.nonzero:
        keys["nonzero"] = True
    return keys


def _short(number: float) -> float:
    return number if isinstance(number, int) else float(f"{number:.2g}")


def _flow(value: Any) -> str:
    """As one line of YAML. It is dumped in a list, since a lone scalar gets a document's end."""
    in_list = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**30)
    return in_list.strip()[1:-1]
