"""Writes a program's distinct calls as a spec file."""

import re
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import yaml

from harness.isolation.runner import Runner
from harness.model import dtypes
from harness.model.case import Case, Comparison, Constant, Operand
from harness.model.kernel_spec import TF32_TOLERANCE, WINOGRAD
from harness.model.wire import ChildOptions
from harness.spec.catalog import FORMAT_VERSION
from harness.watch import thinning
from harness.watch.journal import Transcript
from harness.watch.settings import CAPTURE_HEADING

Keys = dict[str, Any]


def write_capture(record: Transcript, path: Path, budget: int) -> str:
    """Returns a sentence for the report."""
    faulty = [alarm.case for alarm in record.alarms] + [record.seen[record.flight.case].case] * (
        record.flight.case >= 0
    )
    ranked = thinning.ranked((seen.case for seen in record.seen if seen.portable), faulty)
    kept, refused = chosen(ranked, budget)
    if not kept:
        return f"No call could be captured, so {path} was not written."
    name = re.sub(r"[^A-Za-z0-9_]+", "_", path.stem)[:40]
    path.write_text(
        spec_text([(case, variant(case)) for case in kept], name, CAPTURE_HEADING), encoding="utf-8"
    )
    left_out = f" Left out, as made-up values do not suit them: {', '.join(refused)}." * bool(
        refused
    )
    return f"Captured {len(kept)} of {len(ranked)} distinct calls in {path}, without their values.{left_out}"


def chosen(ranked: Iterable[Case], budget: int) -> tuple[list[Case], list[str]]:
    """The first that run, and the ops of those that do not."""
    refused: dict[str, None] = {}
    with Runner(ChildOptions("cpu")) as runner:
        tried = (thinning.runnable(case, runner) or refused.setdefault(case.op) for case in ranked)
        return list(islice(filter(None, tried), budget)), list(refused)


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
            lines += [
                f"      {label}:",
                *(f"        {k}: {_flow(v)}" for k, v in entry.items() if k != "args"),
            ]
            lines += [
                "        args:",
                *(f"          {k}: {_flow(v)}" for k, v in entry["args"].items()),
            ]
    return "\n".join(lines) + "\n"


def variant(case: Case) -> Keys:
    call = case.call
    arguments = dict(call.arguments)
    destinations = {
        name: value
        for name, value in call.arguments[call.positional :]
        if getattr(value, "written", False)
    }
    entry: Keys = {"call": call.target, "dtypes": case.dtype, "positional": call.positional}
    if list(destinations) == ["out"]:  # the harness makes the destination
        entry |= {"call": call.target.rpartition(".")[0], "forms": ["function", "out"]}
        laid = "contiguous" if arguments.pop("out").layout.name == "contiguous" else "stepped"
        entry["examples"] = {"out": {"at": {"check": "out", "out.layout": laid}}}
    entry |= _comparison(case)
    entry |= {} if case.gradient else {"differentiable": False}
    if "cpu" in arguments.values() or (
        case.op == "aten.copy_" and any(o.kind.on_host for o in case.operands)
    ):
        entry["transfers"] = True
    return entry | {"args": {name: _argument(value, case) for name, value in arguments.items()}}


def _comparison(case: Case) -> Keys:
    comparison, reason = (
        case.comparison,
        WINOGRAD if "convolution" in case.op else "as in the op's own spec",
    )
    stated = {
        name: getattr(comparison, name)
        for name in ("property", "referee", "cancellation", "normwise")
    }
    entry = {"compare": comparison.rule} | {
        k: v for k, v in stated.items() if v != getattr(Comparison(), k)
    }
    if comparison.tolerance not in (1, TF32_TOLERANCE):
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
    laid, values = operand.layout, operand.values
    keys = {
        "dtype": operand.dtype if operand.dtype != case.dtype else None,
        "strides": list(laid.strides) if laid.name == "stated" else None,
        "offset": laid.offset or None if laid.name == "stated" else None,
        "layout": laid.name if laid.name in ("conjugated", "negated") else None,
        "range" if values.bounds and values.bounds[0] < 0 else "within": values.bounds
        and [_short(x) for x in values.bounds],
        "values": values.recipe if values.recipe == "unique" else None,
        "along": values.along,
        "data": values.data and list(values.data),
        "nonzero": values.nonzero or None,
        "grad": False
        if case.gradient and dtypes.has_gradient(operand.dtype) and not operand.requires_grad
        else None,
        "written": operand.written or None,
        "host": operand.kind.on_host or None,
    }
    return {"shape": list(operand.shape) or "scalar"} | {
        key: value for key, value in keys.items() if value is not None
    }


def _short(number: float) -> float:
    return number if isinstance(number, int) else float(f"{number:.2g}")


def _flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=2**30).strip()[
        1:-1
    ]
