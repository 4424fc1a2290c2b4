"""`mpsdiff xfail`: updates the lists, explains them for a case, or judges runs under them."""

import argparse
import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from harness.cli import add_options
from harness.expectations.draft import Draft
from harness.expectations.entry import Entry
from harness.expectations.explain import explanation
from harness.expectations.lists import USER_FOLDER, Lists, list_folders, load_lists
from harness.expectations.update import Account, update
from harness.expectations.verdict import Tally, Verdict
from harness.isolation.runner import Runner
from harness.model.errors import Exit, InputError
from harness.model.ids import parse_id
from harness.model.outcome import untried
from harness.model.paths import distinct_files
from harness.model.sample import SAMPLE_AXIS
from harness.model.text import printable
from harness.plugin import options, wording
from harness.plugin.plans import open_plan
from harness.plugin.settings import Settings, given_flags, settings_from
from harness.results.merge import shard_of
from harness.results.run import Run, read_run

_GRAVEST_FIRST = (
    Exit.HARNESS_ERROR,
    Exit.UNEXPECTED,
    Exit.INTERRUPTED,
    Exit.NOTHING_SELECTED,
    Exit.OK,
)


class _NewsGroup(NamedTuple):
    verdict: str
    op: str
    kind: str


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, text: str, *flags: options.Option) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=text, description=text, allow_abbrev=False)
        add_options(own, "settings", (options.XFAIL, *flags))
        return own

    updating = action(
        "update", "add entries for the failures of runs, and retire those that now pass"
    )
    updating.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    updating.add_argument(
        "--write", action="store_true", help="change the lists, and not only show how"
    )
    updating.add_argument(
        "--reported", action="store_true", help="also retire entries that come from public reports"
    )

    explaining = action(
        "explain", "say which entry matches a case, or why none does", options.SPECS, *options.CHILD
    )
    explaining.add_argument("id", metavar="CASE")
    explaining.add_argument(
        "--run",
        type=Path,
        help="take the platform and the outcome from this run, not from this machine",
    )

    checking = action(
        "check", "judge runs under today's lists, and exit as `mpsdiff run` would", options.FAIL_ON
    )
    checking.add_argument("runs", nargs="+", type=Path, metavar="RUN")


def main(arguments: argparse.Namespace) -> Exit:
    settings = settings_from(given_flags(arguments))
    if arguments.action == "update":
        return _update(arguments, settings)
    lists = load_lists(list_folders(settings.xfail))
    if arguments.action == "explain":
        _say(_explain(arguments, settings, lists))
        return Exit.OK
    codes = [_check(read_run(path), settings, lists) for path in arguments.runs]
    return min(codes, key=_GRAVEST_FIRST.index)


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def _update(arguments: argparse.Namespace, settings: Settings) -> Exit:
    if (settings.xfail or "").lower() == "none":
        raise InputError(
            "`--xfail none` leaves no list to update. "
            "Give a folder, or leave the flag out for ./xfail."
        )
    draft = Draft(Path(settings.xfail) if settings.xfail else USER_FOLDER)
    runs = [read_run(path) for path in distinct_files(arguments.runs)]
    accounts = update(draft, runs, arguments.reported)
    if arguments.write:
        draft.write()
    _say(draft.diff())
    if draft.changed:
        print()
    for account in accounts:
        _say(_account_lines(account))
    _say(_defect_notes(runs))
    _say([_changed_files(draft, written=arguments.write)])
    return Exit.OK


def _account_lines(account: Account) -> Iterator[str]:
    yield f"{account.platform.label}:"
    added, retired = len(account.added), len(account.retired)
    yield f"  new failures: {account.failures:,}; entries added: {added}; retired: {retired}"
    for entry in account.retired:
        yield f"  retired {_about(entry)}"
    for entry in account.kept:
        fix = f"Run all of the {entry.tier} tier for it" if entry.tier else "Run them all for it"
        yield f"  kept {_about(entry)}: some of its cases did not run. {fix}"
    for entry in account.added:
        if entry.flaky:
            yield f"  flaky: {', '.join(entry.ops)} may have {entry.expectation}"
    for outcome in account.strays:
        cause = f"something ended its process once ({outcome.known.signal})"
        yield f"  not listed: {outcome.id}, since {cause}. Run it again"
    if account.reported:
        count = len(account.reported)
        yield f"  entries from public reports whose cases passed: {count}; --reported retires them"


def _about(entry: Entry) -> str:
    return f"{entry.place} ({', '.join(entry.ops)})"


def _defect_notes(runs: list[Run]) -> Iterator[str]:
    for run in runs:
        defects = sum(each.status.is_defect for each in run.outcomes.values())
        if defects:
            yield (
                f"note: {run.path} has {defects} invalid cases or harness errors, "
                "which no entry can excuse"
            )


def _changed_files(draft: Draft, written: bool) -> str:
    names = ", ".join(map(str, draft.changed))
    if not names:
        return "no change"
    return f"wrote {names}" if written else f"--write changes {names}"


def _explain(arguments: argparse.Namespace, settings: Settings, lists: Lists) -> Iterator[str]:
    parsed = parse_id(arguments.id.strip())
    case_id = str(parsed)
    run = read_run(arguments.run) if arguments.run else None
    if run and case_id in run.outcomes:
        return explanation(lists, run.platform, run.outcomes[case_id], judged=True)
    is_sample = SAMPLE_AXIS in parsed.point
    selection = replace(settings.selection, ops=[], cases=[case_id], opinfo=is_sample)
    with contextlib.ExitStack() as cleanup:
        plan = open_plan(replace(settings, selection=selection), cleanup)
        case = plan.case_named(case_id)
        platform = run.platform if run else cleanup.enter_context(Runner(settings.child)).platform()
    return explanation(lists, platform, untried(case), judged=False)


def _check(run: Run, settings: Settings, lists: Lists) -> Exit:
    tally = Tally(lists.for_platform(run.platform), settings.fail_on, shard_of(run).total)
    news: dict[_NewsGroup, list[str]] = defaultdict(list)
    for outcome in run.outcomes.values():
        judgement = tally.add(outcome)
        if judgement.is_news or judgement.verdict is Verdict.DEFECT:
            verdict = judgement.verdict.value.upper()
            group = _NewsGroup(verdict, outcome.op, outcome.kind or outcome.status)
            news[group].append(outcome.id)
    _say([f"{run.path}: {run.platform.label}"])
    _say(f"  {line}" for line in _check_lines(run, tally, news))
    return tally.exit_code(run.is_complete)


def _check_lines(run: Run, tally: Tally, news: dict[_NewsGroup, list[str]]) -> Iterator[str]:
    if tally.expectations.note:
        yield tally.expectations.note
    for group, ids in sorted(news.items()):
        yield f"{group.verdict} {group.op}: {len(ids)} {group.kind}, such as {ids[0]}"
    yield from wording.summary_lines(tally, _seconds(run))
    if run.cut_cells:
        yield f"{len(run.cut_cells)} more cells were not reached within the budget"
    if not run.is_complete:
        cause = run.stopped or "it has no end mark"
        yield f"INCOMPLETE: {cause}; {len(run.missing_cells)} cells are missing"


def _seconds(run: Run) -> float:
    try:
        started = datetime.fromisoformat(run.started)
        ended = datetime.fromisoformat(run.ended or "")
        return (ended - started).total_seconds()
    except (ValueError, TypeError):
        return 0.0
