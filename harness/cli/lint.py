"""`mpsdiff lint`: checks spec files and xfail lists."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path

from harness.cli import add_options, streams
from harness.expectations import audit
from harness.expectations.entry import Entry
from harness.expectations.lists import SECTIONS, list_folders, load_lists
from harness.isolation.runner import DEFAULT_TIMEOUT, Runner
from harness.model.errors import Exit, InputError
from harness.model.ids import WATCHED
from harness.model.outcome import Outcome
from harness.model.paths import SHIPPED_SPECS, distinct_files
from harness.model.status import Reason, Status
from harness.model.text import counted, printable
from harness.model.wire import ChildOptions, VetCallables
from harness.plan.planner import plan_cell, validate
from harness.plugin import options
from harness.plugin.settings import Settings, given_flags, settings_from
from harness.spec import document
from harness.spec.catalog import Catalog, load_catalog
from harness.spec.types import Spec

# The packages into which a call is allowed or refused, whatever is imported.
_ALWAYS_VETTED = ("torch", "operator", "mpsdiff", *sys.stdlib_module_names)
_MOST_TRIED = 50  # cases of one spec
_LARGEST_TRIED = 2**22  # bytes of operands
_SECONDS_FOR_A_CASE = 10


@dataclass
class _Files:
    specs: list[Path] = field(default_factory=list)
    lists: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # of the files that are in neither


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="default: the specs and lists in use"
    )
    add_options(parser, "the torch that is asked about callables", (options.IMPORT, options.PYTHON))


def main(arguments: argparse.Namespace) -> Exit:
    settings = settings_from(given_flags(arguments))
    specs_in_use = [Path(each) for each in settings.selection.specs] or [SHIPPED_SPECS]
    roots = arguments.paths or [*specs_in_use, *list_folders(settings.xfail)]
    paths = _yaml_files(roots)
    if not paths:
        raise InputError(f"{roots[0]}: holds no .yaml file. Check the path.")
    files = _read_each(paths)
    if files.problems:
        return _complain(files.problems)
    tries_cases = roots[0] != SHIPPED_SPECS or bool(arguments.paths)
    return _check_together(files, specs_in_use, settings, tries_cases)


def _check_together(
    files: _Files, specs_in_use: list[Path], settings: Settings, tries_cases: bool
) -> Exit:
    """What no file shows by itself: clashes, bad calls, and entries that fit no spec."""
    catalog = load_catalog(files.specs) if files.specs else Catalog()
    lists = load_lists(distinct_files(files.lists))
    entries = list(chain.from_iterable(lists.entries.values()))
    problems = _bad_calls(catalog, settings.child, tries_cases)
    if planned := [each for each in entries if not _is_for_watched_calls(each)]:
        catalogs = _catalogs([files.specs, specs_in_use, [SHIPPED_SPECS]])
        problems += audit.problems(planned, lists, catalogs)
    unchecked = list(_unloaded_modules(catalog, settings.child))
    notes = chain(unchecked, _outdated_forms(catalog, entries))
    for note in dict.fromkeys(notes):
        print(printable(f"note: {note}"))
    if problems:
        return _complain(problems)
    count = len(files.specs) + len(files.lists)
    sound = "1 file is sound" if count == 1 else f"{count} files are sound"
    if unchecked:
        sound += ", but for the calls that were not checked"
    listed = "1 entry" if len(entries) == 1 else f"{len(entries):,} entries"
    print(f"{sound}: {counted(len(catalog.ops), 'op')}, {listed}")
    return Exit.OK


def _complain(problems: list[str]) -> Exit:
    for problem in dict.fromkeys(problems):
        streams.complain(problem)
    return Exit.BAD_INPUT


def _yaml_files(roots: list[Path]) -> list[Path]:
    return [file for root in roots for file in document.yaml_files(root)]


def _read_each(paths: list[Path]) -> _Files:
    files = _Files()
    for path in paths:
        try:
            if document.load(path).mapping("a spec file or xfail list").keys() & SECTIONS:
                load_lists([path])
                files.lists.append(path)
            else:
                for specs in load_catalog([path]).ops.values():
                    validate(specs)
                files.specs.append(path)
        except InputError as error:
            files.problems.append(str(error))
    return files


def _catalogs(sources: list[list[Path]]) -> list[Catalog]:
    """One for each distinct set of files."""
    distinct = {}
    for roots in filter(None, sources):
        files = frozenset(file.resolve() for file in _yaml_files(roots))
        distinct[files] = roots
    return [load_catalog(roots) for roots in distinct.values()]


def _every_spec(catalog: Catalog) -> list[Spec]:
    variants = [spec for specs in catalog.ops.values() for spec in specs]
    return [each for spec in variants for each in spec.with_children]


def _is_for_watched_calls(entry: Entry) -> bool:
    """No spec plans those."""
    variants = entry.where["variant"].labels if "variant" in entry.where else ()
    return WATCHED in variants or any(f"/variant:{WATCHED}" in each for each in entry.cases)


def _bad_calls(catalog: Catalog, child: ChildOptions, tries_cases: bool) -> list[str]:
    """Only torch knows which of its names are ops, and what they accept, so a child is asked.

    All else needs no torch, so its lack is an error only if a Python or a module was named.
    """
    places = {}  # of the first spec that names each
    for spec in reversed(_every_spec(catalog)):
        for name in spec.callables:
            places[name] = spec.place
    if not places:
        return []
    try:
        with Runner(replace(child, device="cpu"), _SECONDS_FOR_A_CASE) as runner:
            objections = runner.ask(VetCallables(list(places)), DEFAULT_TIMEOUT)
            problems = [f"{places[name]}: {why}." for name, why in objections.items()]
            if tries_cases:
                problems += _specs_without_a_valid_case(catalog, runner)
            return problems
    except InputError as error:
        if child.python or child.imports:
            raise
        print(printable(f"note: what the specs call was not checked, since {error}"))
        return []


def _specs_without_a_valid_case(catalog: Catalog, runner: Runner) -> Iterator[str]:
    for spec in chain.from_iterable(catalog.ops.values()):
        if invalid := _first_if_all_are_invalid(spec, runner):
            yield (
                f"{spec.place}: every case of {spec.op} that was tried is invalid. "
                f"In {invalid.id}, {invalid.detail.rstrip('.')}. Mend its arguments."
            )


def _first_if_all_are_invalid(spec: Spec, runner: Runner) -> Outcome | None:
    """Of the smoke cases that the spec calls valid. A sound spec costs one call."""
    planned = (case for dtype in spec.dtypes for _, case in plan_cell([spec], dtype, "smoke"))
    promised = (case for case in planned if not case.refusals.cpu and not case.refusals.required)
    invalid = None
    for case in islice(promised, _MOST_TRIED):
        if case.operand_bytes > _LARGEST_TRIED:
            return None
        outcome = runner.run(case)
        if outcome.status is Status.INVALID and outcome.reason is not Reason.BAD_CALLABLE:
            invalid = invalid or outcome
        elif outcome.status is not Status.ABSENT:
            return None
    return invalid


def _unloaded_modules(catalog: Catalog, child: ChildOptions) -> Iterator[str]:
    """These are no errors, since a run may be given the `--import` that this command was not."""
    known = {*_ALWAYS_VETTED, *map(_package_of, child.imports)}
    for spec in _every_spec(catalog):
        for name in sorted(spec.callables):
            package = name.partition(".")[0]
            if package not in known:
                known.add(package)
                yield f"{spec.place}: {_why_unchecked(name, child)}"


def _why_unchecked(name: str, child: ChildOptions) -> str:
    package, _, function = name.partition(".")
    if not function:
        module = _package_of(child.imports[0]) if child.imports else "MODULE"
        return f"{name} lacks the name of its module. Write {module}.{name}."
    return (
        f"a run may call {name} only with --import {package}. "
        "Give that here too, to have it checked."
    )


def _package_of(imported: str) -> str:
    return Path(imported).stem if imported.endswith(".py") else imported.partition(".")[0]


def _outdated_forms(catalog: Catalog, entries: list[Entry]) -> Iterator[str]:
    """What files of an earlier release may hold, and should not."""
    for spec in _every_spec(catalog):
        if not all(avoidance.reason for avoidance in spec.avoidances):
            yield f"{spec.place}: `avoid` gives no reason. Write {{values: ..., reason: ...}}."
    for entry in entries:
        if entry.is_unbounded:
            yield (
                f"{entry.place}: this flaky entry would also excuse an op that always fails. "
                "Give it a `message`, a `cause` or a `where`, or remove it and update the lists."
            )
