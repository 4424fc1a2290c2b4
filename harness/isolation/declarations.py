"""Tells a kernel that the installed torch never had for MPS from one that has gone missing."""

import functools
from pathlib import Path

from harness.model import messages
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.wire import Greeting
from harness.spec.native_functions import NativeFunctions


def undeclared_kernel(outcome: Outcome, greeting: Greeting) -> str:
    """The overload that this failure lacks, if torch's own table gives MPS none either."""
    name = messages.lacking_overload(outcome.known.message)
    if not name or not greeting.native_functions:
        return ""
    table = _table(greeting.native_functions)
    if name not in table.names or name in table.overloads:
        return ""
    # torch sends some composite ops to the CPU whole, but never refuses one.
    return name if outcome.kind is Kind.FELL_BACK or name not in table.composites else ""


@functools.cache
def _table(path: str) -> NativeFunctions:
    return NativeFunctions(Path(path).read_text(encoding="utf-8"))
