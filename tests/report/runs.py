"""Run files written by hand, for tests that need no device."""

from datetime import datetime, timedelta, timezone

from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Status
from harness.results.run import Launch
from harness.results.writer import RunWriter

CEIL, CEIL_OFFSET = "ceil/forward/float32", "ceil/forward/float32/input.layout:offset"
EXP, EXP_BACKWARD, SORT = "exp/forward/float32", "exp/backward/float32", "sort/forward/int64"
PLAN = (CEIL, CEIL_OFFSET, EXP, EXP_BACKWARD, SORT)


def mac(macos="15.1", torch="2.13.0", **fields):
    usual = {"device": "mps", "build": "24B83", "chip": "Apple M1"}
    return Platform(torch=torch, macos=macos, **usual | fields)


def case(case_id, word="pass", **fields):
    """`word` is a status, or a kind of failure."""
    fields = {"digest": "d"} | fields
    if word in list(Kind):
        return Outcome(case_id, Status.FAIL, Kind(word), **fields)
    return Outcome(case_id, Status(word), **fields)


def plan(*others, without=()):
    """Every case of the plan passes, but for these."""
    cases = {each: case(each) for each in PLAN if each not in without}
    cases |= {each.id: each for each in others}
    return list(cases.values())


def write_run(path, outcomes, platform=None, day=0, unfinished=(), label="", **selection):
    cells = list(dict.fromkeys(f"{each.op}/{each.dtype}" for each in outcomes))
    started = datetime(2026, 3, 1, 2, tzinfo=timezone.utc) + timedelta(days=day)
    writer = RunWriter(path)
    planned = dict.fromkeys([*cells, *unfinished])
    selection = {"tier": "nightly"} | selection
    writer.begin(platform or mac(), selection, "plan", planned, started.isoformat(), Launch(label))
    for outcome in outcomes:
        writer.add(outcome)
    for cell in cells:
        if cell not in unfinished:
            writer.finish_cell(cell)
    writer.end("interrupted" if unfinished else None)
    writer.close()
    return path
