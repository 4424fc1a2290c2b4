"""`mpsdiff list`: case ids, or op names, one a line."""

import argparse
import contextlib
import sys
from collections.abc import Iterator

from harness.cli import add_options, streams
from harness.model.case import Case
from harness.model.errors import Exit, NothingSelected
from harness.model.ids import Cell
from harness.plan.selection import Plan
from harness.plugin import options
from harness.plugin.plans import open_plan
from harness.plugin.settings import given_flags, settings_from

_CellsWithCases = Iterator[tuple[Cell, list[Case]]]


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser, "selection", options.SELECTION)
    add_options(parser, "the torch that --opinfo and --kernel ask", options.CHILD)
    parser.add_argument("--ops", action="store_true", help="print op names instead")
    parser.add_argument(
        "--count", action="store_true", help="print the numbers of ops, cells, cases and signatures"
    )


def main(arguments: argparse.Namespace) -> Exit:
    with contextlib.ExitStack() as cleanup:
        plan = open_plan(settings_from(given_flags(arguments)), cleanup)
        cells = _selected_cells(plan, needs_cases=not arguments.ops)
        if arguments.count:
            _print_counts(cells)
        elif arguments.ops:
            _print_ops(cells)
        else:
            _print_ids(cells)
    return Exit.OK


def _selected_cells(plan: Plan, needs_cases: bool) -> _CellsWithCases:
    """Planning is slow, so the cases are left out unless they are needed, or select the cells."""
    is_narrowed = plan.selection.checks or plan.selection.cases
    found_any = False
    for cell in plan.cells:
        cases = plan.cases(cell) if needs_cases or is_narrowed else []
        if is_narrowed and not cases:
            continue
        found_any = True
        yield cell, cases
        if streams.reader_has_left():
            return
    if not found_any:
        raise NothingSelected("no case is selected. Widen the selection, or try a deeper --tier.")


def _print_ids(cells: _CellsWithCases) -> None:
    for _, cases in cells:
        sys.stdout.writelines(f"{case.id}\n" for case in cases)


def _print_ops(cells: _CellsWithCases) -> None:
    printed = set()
    for cell, _ in cells:
        if cell.op not in printed:
            print(cell.op)
            printed.add(cell.op)


def _print_counts(cells: _CellsWithCases) -> None:
    ops = set()
    signatures: set[int] = set()
    cell_count = case_count = 0
    for cell, cases in cells:
        ops.add(cell.op)
        signatures.update(hash(case.signature) for case in cases)
        cell_count += 1
        case_count += len(cases)
    print(f"{len(ops)} ops, {cell_count} cells, {case_count} cases, {len(signatures)} signatures")
