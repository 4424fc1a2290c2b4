"""`mpsdiff list`: case ids, or op names, one a line."""

import argparse
import contextlib
import sys

from harness.cli import add_options, streams
from harness.model.errors import Exit, NothingSelected
from harness.plan.selection import Plan
from harness.plugin import options
from harness.plugin.plans import open_plan
from harness.plugin.settings import given_flags, settings_from


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "selection", options.SELECTION)
    add_options(parser, "the torch that --opinfo and --kernel ask", options.CHILD)
    parser.add_argument("--ops", action="store_true", help="print op names instead")
    parser.add_argument(
        "--count", action="store_true", help="print the numbers of ops, cells, cases and signatures"
    )


def main(arguments: argparse.Namespace) -> Exit:
    with contextlib.ExitStack() as cleanup:
        return _list(open_plan(settings_from(given_flags(arguments)), cleanup), arguments)


def _list(plan: Plan, arguments: argparse.Namespace) -> Exit:
    narrowed = plan.selection.checks or plan.selection.cases
    ops, cells, cases, signatures = set(), 0, 0, set()
    for cell in plan.cells:
        planned = [] if arguments.ops and not narrowed else plan.cases(cell)
        if narrowed and not planned:
            continue
        if arguments.count:
            cells, cases = cells + 1, cases + len(planned)
            signatures |= {hash(case.signature) for case in planned}
        elif not arguments.ops:
            sys.stdout.writelines(f"{case.id}\n" for case in planned)
        elif cell.op not in ops:
            print(cell.op)
        ops.add(cell.op)
        if streams.reader_has_left():
            break
    if not ops:
        raise NothingSelected("no case is selected. Widen the selection, or try a deeper --tier.")
    if arguments.count:
        print(f"{len(ops)} ops, {cells} cells, {cases} cases, {len(signatures)} signatures")
    return Exit.OK
