"""`mpsdiff xfail`: update the lists from runs, explain them for a case, or judge runs again under them."""

import argparse
import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path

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
from harness.model.text import printable
from harness.plugin import options, wording
from harness.plugin.plans import open_plan
from harness.plugin.settings import Settings, given_flags, settings_from
from harness.results.run import Run, read_run

_GRAVITY = (Exit.HARNESS_ERROR, Exit.UNEXPECTED, Exit.INTERRUPTED, Exit.NOTHING_SELECTED, Exit.OK)


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")

    def action(name: str, text: str, *flags: options.Option) -> argparse.ArgumentParser:
        own = actions.add_parser(name, help=text, description=text, allow_abbrev=False)
        add_options(own, "settings", (options.XFAIL, *flags))
        return own

    own = action("update", "add entries for the failures of runs, and retire those that now pass")
    own.add_argument("runs", nargs="+", type=Path, metavar="RUN")
    own.add_argument("--write", action="store_true", help="change the lists, and not only show how")
    own.add_argument(
        "--reported", action="store_true", help="also retire entries that come from public reports"
    )
    own = action(
        "explain", "say which entry matches a case, or why none does", options.SPECS, *options.CHILD
    )
    own.add_argument("id", metavar="CASE")
    own.add_argument(
        "--run",
        type=Path,
        help="take the platform and the outcome from this run, not from this machine",
    )
    fail_on = next(option for option in options.RUN if option.name == "fail_on")
    own = action(
        "check", "judge runs under today's lists, and exit as `mpsdiff run` would", fail_on
    )
    own.add_argument("runs", nargs="+", type=Path, metavar="RUN")


def main(arguments: argparse.Namespace) -> Exit:
    settings = settings_from(given_flags(arguments))
    if arguments.action == "update":
        return _update(arguments, settings)
    lists = load_lists(list_folders(settings.xfail))
    if arguments.action == "explain":
        _say(_explain(arguments, settings, lists))
        return Exit.OK
    return min(
        [_check(read_run(path), settings, lists) for path in arguments.runs], key=_GRAVITY.index
    )


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def _update(arguments: argparse.Namespace, settings: Settings) -> Exit:
    if (settings.xfail or "").lower() == "none":
        raise InputError(
            "`--xfail none` leaves no list to update. Give a folder, or leave the flag out for ./xfail."
        )
    draft = Draft(Path(settings.xfail) if settings.xfail else USER_FOLDER)
    runs = [read_run(path) for path in {path.resolve(): path for path in arguments.runs}.values()]
    accounts = update(draft, runs, arguments.reported)
    if arguments.write:
        draft.write()
    _say(draft.diff())
    _say([""] * bool(draft.changed))
    for account in accounts:
        _say(_account_lines(account))
    for run in runs:
        if defects := sum(each.status.is_defect for each in run.outcomes.values()):
            _say(
                [
                    f"note: {run.path} has {defects} invalid cases or harness errors, which no entry can excuse"
                ]
            )
    names = ", ".join(map(str, draft.changed))
    _say(
        [
            f"wrote {names}"
            if names and arguments.write
            else f"--write changes {names}"
            if names
            else "no change"
        ]
    )
    return Exit.OK


def _account_lines(account: Account) -> Iterator[str]:
    def about(entry: Entry) -> str:
        return f"{entry.place} ({', '.join(entry.ops)})"

    yield f"{account.platform.label}:"
    yield f"  new failures: {account.failures:,}; entries added: {len(account.added)}; retired: {len(account.retired)}"
    yield from (f"  retired {about(entry)}" for entry in account.retired)
    for entry in account.kept:
        yield f"  kept {about(entry)}: some of its cases did not run. Run all of the {entry.tier or 'same'} tier for it"
    for entry in account.added:
        if entry.flaky:
            yield f"  flaky: {', '.join(entry.ops)} may have {entry.expectation}"
    for outcome in account.strays:
        cause = f"something ended its process once ({outcome.known.signal})"
        yield f"  not listed: {outcome.id}, since {cause}. Run it again"
    if account.reported:
        yield f"  entries from public reports whose cases passed: {len(account.reported)}; --reported retires them"


def _explain(arguments: argparse.Namespace, settings: Settings, lists: Lists) -> Iterator[str]:
    case_id = parse_id(arguments.id.strip())
    run = read_run(arguments.run) if arguments.run else None
    if run and str(case_id) in run.outcomes:
        return explanation(lists, run.platform, run.outcomes[str(case_id)], judged=True)
    selection = replace(
        settings.selection, ops=[], cases=[str(case_id)], opinfo="opinfo" in case_id.point
    )
    with contextlib.ExitStack() as cleanup:
        case = open_plan(replace(settings, selection=selection), cleanup).case_named(str(case_id))
        platform = run.platform if run else cleanup.enter_context(Runner(settings.child)).platform()
    return explanation(lists, platform, untried(case), judged=False)


def _check(run: Run, settings: Settings, lists: Lists) -> Exit:
    tally = Tally(lists.for_platform(run.platform), settings.fail_on)
    news: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for outcome in run.outcomes.values():
        judgement = tally.add(outcome)
        if judgement.is_news or judgement.verdict is Verdict.DEFECT:
            news[
                judgement.verdict.value.upper(), outcome.op, outcome.kind or outcome.status
            ].append(outcome.id)
    lines = [
        f"{verdict} {op}: {len(ids)} {kind}, such as {ids[0]}"
        for (verdict, op, kind), ids in sorted(news.items())
    ]
    lines += wording.summary_lines(tally, _seconds(run))
    if run.cut_cells:
        lines.append(f"{len(run.cut_cells)} more cells were not reached within the budget")
    if not run.is_complete:
        lines.append(
            f"INCOMPLETE: {run.stopped or 'it has no end mark'}; {len(run.missing_cells)} cells are missing"
        )
    _say(
        [
            f"{run.path}: {run.platform.label}",
            *(f"  {line}" for line in (tally.expectations.note, *lines) if line),
        ]
    )
    return tally.exit_code(run.is_complete)


def _seconds(run: Run) -> float:
    with contextlib.suppress(ValueError, TypeError):
        return (
            datetime.fromisoformat(run.ended or "") - datetime.fromisoformat(run.started)
        ).total_seconds()
    return 0.0
