"""Case -> a script that needs only torch, builds the same bits, and exits 0 if the device is right.

Writing one runs the case on the CPU alone, so the device need not be there.
"""

from pathlib import Path

import torch

from harness.model import messages
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.text import printable
from harness.model.wire import WriteScript
from harness.script.body import Body
from harness.script.ending import Ending
from harness.script.operands import OperandWriter
from harness.script.rehearsal import Rehearsal
from harness.script.source import Source, indented, literal

_LONGEST_HEADING = 400  # characters of a line


def script_for(request: WriteScript) -> str:
    _check_device(request.device)
    outcome = request.outcome if request.outcome and request.outcome.kind else None
    source = Source()
    for name in request.imports:
        source.imports.add(f"import {Path(name).stem if name.endswith('.py') else name}")
    writer = OperandWriter(source, request.folder)
    *earlier, last = (Body(Rehearsal(case), writer, request.device) for case in _cases(request))

    functions = []
    calls = _watchers(source, outcome, request.seconds)
    for number, body in enumerate(earlier, 1):
        name = f"earlier{number}" if len(earlier) > 1 else "earlier"
        body.write()
        functions.append(body.function(name, []))
        calls += _earlier_call(body, name)
    ending = Ending(last, outcome, request.thorough)
    last.write()
    last_lines, assertions = ending.write()
    writer.save()

    blocks = [*functions, last.function("run", last_lines), [*calls, *assertions]]
    return source.text(_heading(request.case, outcome), blocks)


def _cases(request: WriteScript) -> list[Case]:
    """Every call that the script makes, in order."""
    cases = []
    for case in (*request.before, request.case):
        if case.earlier:
            cases.append(case.earlier)
        cases.append(case)
    return cases


def _heading(case: Case, outcome: Outcome | None) -> list[str]:
    """A failure's script goes into a report, whose readers know nothing of ids."""
    lines = [case.id]
    if outcome and outcome.kind:
        lines = [f"{case.op} {outcome.kind.deed}: {outcome.detail}"]
    return [" ".join(printable(line).split())[:_LONGEST_HEADING] for line in lines]


def _check_device(name: str) -> None:
    try:
        torch.device(name)
    except RuntimeError:
        raise InputError(
            f"torch knows no device {name!r}. Use mps, cuda or cpu, or --import its backend."
        ) from None


def _earlier_call(body: Body, name: str) -> list[str]:
    lines = [f"{name}({literal(body.device)})"]
    if body.rehearsal.error or body.case.refusals.device:
        body.source.imports.add("import contextlib")
        lines = ["with contextlib.suppress(Exception):", *indented(lines)]
    return [*lines, *body.check.script_teardown]


def _watchers(source: Source, outcome: Outcome | None, seconds: float) -> list[str]:
    """For the failures that raise nothing: a hang, and what only prints."""
    if outcome is None or outcome.kind is Kind.HANG:
        source.imports.add("import faulthandler")
        return [f"faulthandler.dump_traceback_later({seconds:g}, exit=True)  # ends a hang"]
    words = messages.telltale(outcome.known.message)
    if not (outcome.kind and outcome.kind.is_only_printed and words):
        return []
    source.imports |= {"import subprocess", "import sys"}
    command = '[sys.executable, __file__, "again"]'
    failed = f"done.returncode or {literal(words)} in done.stderr"
    return [
        'if "again" not in sys.argv:  # the failure is only printed, so this reads a second run',
        f"    done = subprocess.run({command}, stderr=subprocess.PIPE, text=True)",
        f"    sys.exit(done.stderr or 1 if {failed} else 0)",
    ]
