import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.model.status import Status
from harness.results.diff import Shift, changes, diff_runs, packed_changes
from harness.results.packed import PackedOutcomes
from harness.results.run import read_run
from tests.report.runs import CEIL, CEIL_OFFSET, EXP, EXP_BACKWARD, PLAN, SORT, case, mac, plan

SEEDED, AT_EXIT = f"{CEIL}/seed:7", "ceil/exit/float32"


@pytest.mark.parametrize(
    ("old", "new", "shift"),
    [
        (case(CEIL), case(CEIL, "crash"), "broke"),
        (case(CEIL, "inconclusive"), case(CEIL, "crash"), "broke"),
        (case(CEIL, "crash"), case(CEIL), "fixed"),
        (case(CEIL, "crash"), case(CEIL, "raised"), "changed"),
        (case(CEIL, "crash"), case(CEIL, "crash"), None),
        (case(CEIL, share=0.2), case(CEIL, share=0.8), "grew"),
        (case(CEIL, "imprecise", share=2), case(CEIL, "imprecise", share=9), "grew"),
        (case(CEIL, share=0.001), case(CEIL, share=0.01), None),
        (case(CEIL), case(CEIL, "crash", digest="other"), "edited"),
        (case(CEIL, "crash"), case(CEIL, digest="other"), "edited"),
        (None, case(CEIL, "crash"), "added"),
        (case(CEIL, "not-run"), case(CEIL, "crash"), "added"),
        (case(CEIL, "crash"), case(CEIL, "not-run"), "not-run"),
        (case(CEIL, "crash"), case(CEIL, "inconclusive"), "not-run"),
        (case(CEIL, "crash"), None, "missing"),
        (case(SEEDED, "crash"), None, None),
        (case(SEEDED, "crash"), case(SEEDED), None),
        (case(SEEDED), case(SEEDED, "crash"), "broke"),
        (None, case(AT_EXIT, "crash"), "broke"),
        (case(AT_EXIT, "crash"), None, None),
    ],
)
def test_each_pair_of_outcomes_is_one_shift(run, command, old, new, shift):
    paths = [run([case(EXP), *filter(None, [each])]) for each in (old, new)]
    diff = diff_runs(*map(read_run, paths))
    shifts = [shift] if shift else []
    assert [each.value for each in Shift if diff.of(each)] == shifts
    done = command("diff", *paths, "--json")
    assert [json.loads(line)["change"] for line in done.out.splitlines()] == shifts
    assert done.code == (shift == "broke")


OUTCOMES = st.lists(
    st.builds(
        case,
        st.sampled_from([*PLAN, SEEDED]),
        st.sampled_from(["pass", "crash", "raised", "not-run", "absent"]),
    )
)


@given(OUTCOMES, OUTCOMES)
def test_packed_runs_compare_as_whole_ones_do_and_only_a_pass_is_fixed(old, new):
    whole = list(changes(*({each.id: each for each in outcomes} for outcomes in (old, new))))
    packed = list(packed_changes(PackedOutcomes(old), PackedOutcomes(new)))
    assert sorted(whole, key=lambda each: each.id) == sorted(packed, key=lambda each: each.id)
    assert all(each.new.status is Status.PASS for each in whole if each.shift is Shift.FIXED)


def test_the_text_names_the_platforms_and_keeps_real_changes_apart(run, command):
    old = run(plan(case(EXP, "raised"), without=[EXP_BACKWARD]))
    news = case(CEIL_OFFSET, "wrong-values", detail="3 differ"), case(EXP_BACKWARD, "crash")
    new = run(plan(*news, without=[SORT]), mac("26.0"), unfinished=["sort/int64"])
    done = command("diff", old, new)
    assert done.code == 1
    assert "platform: macos 15.1 -> 26.0" in done.out
    assert "with 1 cells unfinished" in done.out
    assert (
        f"broke (1):\n  ceil: 1 in float32\n    {CEIL_OFFSET}: pass -> wrong-values (3 differ)"
        in done.out
    )
    assert "exp: 1 in float32, 1 failing" in done.out
    assert done.out.endswith("1 broke, 1 fixed, 1 added (1 failing), 1 missing\n")
    assert f"missing {SORT}: pass -> none" in command("diff", old, new, "--all").out
    assert command("diff", old, old).out.endswith("no case differs\n")


@pytest.mark.parametrize(
    "new",
    [
        plan(case(f"{CEIL}/S:7", "crash"), case(f"{CEIL}/S:9")),
        plan(case("neg/forward/int8", "crash"), case("abs/forward/int8")),
        plan(without=[CEIL_OFFSET, SORT]),
        plan(case(SORT, "crash", digest="edited")),
        plan(case(SORT, "inconclusive", digest="edited")),
        plan(case("neg/forward/int8"), case(AT_EXIT, "crash")),
    ],
    ids=["cases", "cells", "fewer", "edited", "edited and unjudged", "crash at exit"],
)
def test_no_change_of_plan_is_a_break(run, command, report, new):
    paths = run(plan()), run(new, mac("26.0"))
    done = command("diff", *paths)
    assert done.code == 0 and "\n0 broke" in done.out
    assert not report(paths[1], "--baseline", paths[0]).platforms[0]["totals"]["new"]


def test_a_file_that_is_no_run_is_bad_input(run, command, tmp_path):
    (tmp_path / "notes.txt").write_text("hello\n")
    for name in ("notes.txt", "absent.jsonl"):
        done = command("diff", run(plan()), name)
        assert (done.code, done.out) == (4, "")
        assert name in done.err
