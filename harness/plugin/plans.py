"""Settings -> Plan. Some selections need the installed torch, and ask a child of their own."""

import contextlib
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.errors import InputError, NothingSelected
from harness.model.ids import Cell
from harness.model.wire import ListSamples, Reply, Request
from harness.plan.selection import Plan
from harness.plugin.settings import Settings
from harness.spec.catalog import Catalog, load_catalog

if TYPE_CHECKING:
    from harness.isolation.traces import Tracer

SAMPLING_SECONDS = 600


def open_plan(settings: Settings, cleanup: contextlib.ExitStack) -> Plan:
    """The plan can list cases until `cleanup` is closed."""
    selection = settings.selection
    # The shipped specs describe the ops of torch's own samples, whatever --specs says.
    catalog = load_catalog(() if selection.opinfo else selection.specs)
    only = _ops_reaching(settings, catalog) if selection.kernels else None
    if not selection.opinfo:
        return Plan(selection, catalog, only)
    from harness.plan.samples import SamplePlan

    # Not the child that runs the cases, which is often replaced and would import OpInfo each time.
    runner = Runner(settings.child, SAMPLING_SECONDS)
    cleanup.callback(runner.close, gently=False)
    return SamplePlan(selection, partial(_ask_about_samples, runner), catalog, only)


def ops_matching(catalog: Catalog, patterns: Sequence[str]) -> list[str]:
    """Each once. With no pattern, all of them."""
    matched = [op for pattern in patterns for op in catalog.matching(pattern)]
    return list(dict.fromkeys(matched or catalog.ops))


def _ask_about_samples(runner: Runner, request: Request[Reply]) -> Reply:
    try:
        return runner.ask(request)
    except Death as death:
        about = Cell(request.op, request.dtype) if isinstance(request, ListSamples) else "any op"
        raise InputError(
            f"torch died making OpInfo's samples of {about} ({death}). Select others."
        ) from None


def _ops_reaching(settings: Settings, catalog: Catalog) -> set[str]:
    """Those ops, and their aliases, that dispatch one of the selected kernels."""
    from harness.isolation.traces import Tracer

    selection = settings.selection
    with Runner(settings.child, settings.timeout) as runner:
        tracer = Tracer(runner, catalog)
        wanted: set[str] = set()
        for pattern in selection.kernels:
            wanted.update(tracer.kernels.matching(pattern))
        # With --opinfo the patterns are over OpInfo's names, which the specs may lack.
        candidates = ops_matching(catalog, () if selection.opinfo else selection.ops)
        traces = tracer.traces(candidates)
    ops = [op for op, trace in traces.items() if not wanted.isdisjoint(trace)]
    if not ops:
        kernels = ", ".join(selection.kernels)
        raise NothingSelected(f"no selected op reaches {kernels}. {_hint(tracer, wanted)}")
    return {name for op in ops for name in (op, *catalog.ops[op][0].aliases)}


def _hint(tracer: "Tracer", unreached: set[str]) -> str:
    overloads = tracer.kernels.overloads
    known = [overloads[name] for name in unreached if name in overloads]
    if known and not tracer.on_mps and not any(each.on_cpu for each in known):
        return "Only MPS dispatches it: select on a Mac."
    return "`mpsdiff coverage` prints what is reached."
