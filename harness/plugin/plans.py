"""Settings -> Plan. Some selections need the installed torch, which a child of their own is asked about."""

import contextlib

from harness.isolation.child import Death
from harness.isolation.runner import Runner
from harness.model.errors import InputError, NothingSelected
from harness.model.ids import Cell
from harness.model.wire import ListSamples, Reply, Request
from harness.plan.selection import Plan
from harness.plugin.settings import Settings
from harness.spec.catalog import Catalog, load_catalog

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

    # Not the child that runs the cases: that one is often replaced, and would import OpInfo each time.
    runner = Runner(settings.child, SAMPLING_SECONDS)
    cleanup.callback(runner.close, gently=False)

    def ask(request: Request[Reply]) -> Reply:
        try:
            return runner.ask(request)
        except Death as death:
            about = (
                Cell(request.op, request.dtype) if isinstance(request, ListSamples) else "any op"
            )
            raise InputError(
                f"torch died making OpInfo's samples of {about} ({death}). Select others."
            ) from None

    return SamplePlan(selection, ask, catalog, only)


def _ops_reaching(settings: Settings, catalog: Catalog) -> set[str]:
    """Those ops, and their aliases, that dispatch one of the selected kernels."""
    from harness.isolation.traces import Tracer

    selection = settings.selection
    with Runner(settings.child, settings.timeout) as runner:
        tracer = Tracer(runner, catalog)
        wanted = {
            name for pattern in selection.kernels for name in tracer.kernels.matching(pattern)
        }
        named = {
            op
            for pattern in selection.ops
            if not selection.opinfo
            for op in catalog.matching(pattern)
        }
        ops = [
            op
            for op, trace in tracer.traces(named or catalog.ops).items()
            if not wanted.isdisjoint(trace)
        ]
    if not ops:
        known = [
            tracer.kernels.overloads[name] for name in wanted & tracer.kernels.overloads.keys()
        ]
        blind = known and not tracer.on_mps and not any(each.on_cpu for each in known)
        hint = (
            "Only MPS dispatches it: select on a Mac."
            if blind
            else "`mpsdiff coverage` prints what is reached."
        )
        raise NothingSelected(f"no selected op reaches {', '.join(selection.kernels)}. {hint}")
    return {name for op in ops for name in (op, *catalog.ops[op][0].aliases)}
