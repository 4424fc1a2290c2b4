"""`mpsdiff lint`: checks spec files and xfail lists, without torch."""

import argparse
import sys
from pathlib import Path

from harness.expectations import audit
from harness.expectations.entry import Entry
from harness.expectations.lists import SECTIONS, list_folders, load_lists
from harness.model.errors import Exit, InputError
from harness.model.paths import SHIPPED_SPECS
from harness.model.text import printable
from harness.plan.planner import validate
from harness.plugin.settings import settings_from
from harness.spec import document
from harness.spec.catalog import load_catalog


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="PATH", help="default: the specs and lists in use"
    )


def main(arguments: argparse.Namespace) -> Exit:
    settings = settings_from({})
    specs_in_use = [Path(each) for each in settings.selection.specs] or [SHIPPED_SPECS]
    roots = arguments.paths or [*specs_in_use, *list_folders(settings.xfail)]
    files = [file for root in roots for file in document.yaml_files(root)]
    if not files:
        raise InputError(f"{roots[0]}: holds no .yaml file. Check the path.")
    problems, spec_files, list_files, ops = [], [], [], 0
    for file in files:
        try:
            if document.load(file).mapping("a spec file or xfail list").keys() & SECTIONS:
                load_lists([file])
                list_files.append(file)
            else:
                for specs in load_catalog([file]).ops.values():
                    validate(specs)
                spec_files.append(file)
        except InputError as error:
            problems.append(str(error))
    if spec_files and not problems:
        ops = len(load_catalog(spec_files).ops)
    entries: list[Entry] = []
    if list_files and not problems:
        lists = load_lists({file.resolve(): file for file in list_files}.values())
        entries = [entry for each in lists.entries.values() for entry in each]
        sources = [spec_files, specs_in_use, [SHIPPED_SPECS]] if entries else []
        catalogs = {
            frozenset(file.resolve() for root in each for file in document.yaml_files(root)): each
            for each in sources
            if each
        }
        problems += audit.problems(
            entries, lists, [load_catalog(each) for each in catalogs.values()]
        )
    for problem in dict.fromkeys(problems):
        print(printable(f"error: {problem}"), file=sys.stderr)
    if not problems:
        print(f"{len(files)} files are sound: {ops} ops, {len(entries)} entries")
    return Exit.BAD_INPUT if problems else Exit.OK
