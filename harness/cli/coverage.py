"""`mpsdiff coverage`: which MPS kernels the specs reach."""

import argparse
import json
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import asdict

from harness.cli import add_options
from harness.isolation.runner import Runner
from harness.isolation.traces import Tracer
from harness.model.errors import Exit, InputError
from harness.model.text import printable
from harness.plugin import options
from harness.plugin.plans import ops_matching
from harness.plugin.settings import given_flags, settings_from
from harness.results.coverage import Coverage, measure
from harness.spec.catalog import load_catalog

OPS_SHOWN = 4
_ADVICE = (
    "Some arguments are never varied. Give each a second choice in its op's spec, "
    "or a reason there: `kernels: {KERNEL: {fixed: {ARGUMENT: why}}}`."
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "selection", (options.OP, options.SPECS))
    add_options(parser, "device", (*options.CHILD, options.TIMEOUT))
    parser.add_argument(
        "--gaps", action="store_true", help="leave out the overloads that are reached"
    )
    parser.add_argument("--json", action="store_true", help="print it all as one JSON object")
    parser.add_argument(
        "--min",
        type=float,
        default=0,
        metavar="PERCENT",
        help="exit 1 if fewer overloads are reached",
    )
    parser.add_argument(
        "--every-argument",
        action="store_true",
        help="exit 1 if no case varies an argument, and no spec says why",
    )


def main(arguments: argparse.Namespace) -> Exit:
    if not 0 <= arguments.min <= 100:
        raise InputError(f"--min takes a percentage from 0 to 100, not {arguments.min:g}.")
    settings = settings_from(given_flags(arguments))
    with Runner(settings.child, settings.timeout) as runner:
        catalog = load_catalog(settings.selection.specs)
        ops = ops_matching(catalog, settings.selection.ops)
        tracer = Tracer(runner, catalog)
        coverage = measure(
            tracer.kernels, tracer.traces(ops), tracer.on_mps, catalog.stated_kernels
        )
    for case_id in tracer.died:
        note = f"note: {case_id} crashed or hung, so the trace of its op stops there"
        print(note, file=sys.stderr)
    torch = tracer.platform.torch
    device = "mps" if tracer.on_mps else "cpu"
    if arguments.json:
        print(json.dumps({"torch": torch, "device": device, **asdict(coverage)}))
    else:
        lines = [] if arguments.gaps else list(_reached(coverage))
        lines += _gaps(coverage)
        print(printable("\n".join(lines)))
        print(f"torch {torch}, traced on {device}: {_score(coverage)}")
    if arguments.every_argument and coverage.unexplained:
        print(_ADVICE, file=sys.stderr)
        return Exit.UNEXPECTED
    return Exit.UNEXPECTED if coverage.percent < arguments.min else Exit.OK


def _score(coverage: Coverage) -> str:
    reached = len(coverage.reached)
    return f"{reached} of {coverage.total} MPS overloads reached ({coverage.percent:.1f}%)"


def _reached(coverage: Coverage) -> Iterator[str]:
    yield f"reached ({len(coverage.reached)}), and by which ops:"
    for name, ops in coverage.reached.items():
        shown = ", ".join(ops[:OPS_SHOWN])
        if len(ops) > OPS_SHOWN:
            shown += f" and {len(ops) - OPS_SHOWN} more"
        yield f"  aten::{name}: {shown}"
    yield ""


def _gaps(coverage: Coverage) -> Iterator[str]:
    unexplained = coverage.unexplained
    yield f"arguments that no traced case varies ({sum(map(len, unexplained.values()))}):"
    for name, arguments in unexplained.items():
        spelled = ", ".join(f"{argument}={value}" for argument, value in arguments.items())
        yield f"  aten::{name}: {spelled}"
    yield ""
    yield f"arguments that are fixed for a reason ({sum(map(len, coverage.reasons.values()))}):"
    for name, reasons in coverage.reasons.items():
        for argument, reason in reasons.items():
            yield f"  aten::{name}: {argument}={coverage.unvaried[name][argument]}. {reason}"
    yield ""
    for area, names in coverage.left_out.items():
        title = f"left out, and not counted ({len(names)}): specs cannot describe {area}"
        yield from _names(title, names)
    for reason, names in coverage.missed.items():
        yield from _names(f"not reached ({len(names)}): {reason}", names)


def _names(title: str, names: list[str]) -> Iterator[str]:
    yield title
    yield from textwrap.wrap(" ".join(names), 100, initial_indent="  ", subsequent_indent="  ")
    yield ""
