"""`report --baseline`, and runs with labels."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from harness.report import frames
from harness.results.run import read_run
from tests.report.runs import CEIL, CEIL_OFFSET, EXP, SORT, case, mac, plan

BEFORE = plan(case(SORT, "unsupported"), case(EXP, "raised"))
BETA = plan(case(CEIL_OFFSET, "wrong-values"), case(EXP, "raised"))
NEWS = {("new", "ceil"): 1, ("fixed", "sort"): 1, ("unlisted", "exp"): 1}


def test_a_beta_is_compared_with_the_run_before_it(run, report):
    before, beta = run(BEFORE), run(BETA, mac("26.0"), day=1)
    found = report(beta, "--baseline", before)
    assert found.news == NEWS
    assert [each["baseline"]["differences"] for each in found.platforms] == [
        {"macos": ["15.1", "26.0"]}
    ]
    assert frames.matrix(beta, baseline=before, xfail="none").loc["sort"].values == [["fixed"]]


def test_a_baseline_among_the_runs_has_a_column_and_no_news_or_history(run, report):
    before, beta = run(BEFORE), run(BETA, mac("26.0"), day=1)
    found = report(beta, before, "--baseline", before, "--history", "history")
    assert (found.news, found.headline) == (NEWS, "1 new failure in 1 op, on macOS 26.0")
    assert [each["is_baseline"] for each in found.platforms] == [True, False]
    assert len(list(Path("history").iterdir())) == 1


def test_the_baseline_may_be_the_later_run_of_one_platform(run, report):
    before, beta = run(BEFORE, day=5), run(BETA)
    found = report(beta, before, "--baseline", before)
    assert (found.news, len(found.platforms)) == (NEWS, 1)


def test_the_baseline_counts_instead_of_history_and_of_earlier_runs(run, report):
    report(run(BETA), "--history", "history")
    runs = run(BETA, day=1), run(BETA, day=2), run(BETA[:2], day=2.1, cases=[CEIL, CEIL_OFFSET])
    assert report(*runs, "--baseline", run(BEFORE), "--history", "history").news == NEWS


def test_each_platform_takes_the_baseline_that_is_most_like_it(run, report):
    baselines = "--baseline", run(BETA, mac("15.1")), "--baseline", run(BEFORE, mac("26.0"))
    found = report(run(BETA, mac("15.2")), run(BETA, mac("26.1")), *baselines)
    assert [each["totals"]["new"] for each in found.platforms] == [0, 1]


def test_a_run_of_one_op_does_not_miss_the_rest_of_its_baseline(run, report):
    found = report(run(BETA[:2], ops=["ceil"]), "--baseline", run(plan()))
    assert found.news == {("new", "ceil"): 1}
    assert found.states["sort", "int64"] == "dropped"


def random_outcomes(draw):
    words = ["pass", "pass", "crash", "raised", "not-run", "refused", "inconclusive"]
    return [
        case(
            f"op{op}/forward/float32/{axis}:{label}",
            draw.choice(words),
            digest=draw.choice("dddde"),
        )
        for op in draw.sample(range(8), 6)
        for axis in ("S", "seed")
        for label in draw.sample(range(30), 24)
    ]


@pytest.mark.parametrize("seed", range(3))
def test_it_counts_what_diff_counts(run, report, command, seed):
    draw = random.Random(seed)
    old, new = run(random_outcomes(draw)), run(random_outcomes(draw), mac("26.0"))
    changes = list(map(json.loads, command("diff", old, new, "--json").out.splitlines()))
    counts = Counter(each["change"] for each in changes)
    failing = Counter(each["change"] for each in changes if each["new"] and each["new"]["kind"])

    totals = report(new, "--baseline", old).platforms[0]["totals"]

    assert totals["new"] == counts["broke"] > 0
    assert totals["fixed"] == counts["fixed"] > 0
    assert totals["changed"] == counts["changed"] > 0
    assert totals["added"] == failing["added"] + failing["edited"] > 0
    assert totals["missing"] + totals["dropped"] == counts["missing"] + counts["not-run"] > 0


def test_labels_make_two_columns_of_one_platform(run, report):
    main, branch = run(BEFORE, label="main"), run(BETA, day=0.1, label="faster ceil")
    found = report(main, branch, "--baseline", main)
    assert [each["title"] for each in found.platforms] == ["main", "faster ceil"]
    assert (found.news, found.headline) == (NEWS, "1 new failure in 1 op, on faster ceil")
    assert len(frames.matrix(main, branch, xfail="none").columns) == 2


def test_labels_that_read_alike_in_a_link_still_differ_there(run, report):
    found = report(run(plan(), label="a/b"), run(plan(), label="a-b"))
    assert len({each["key"] for each in found.platforms}) == 2


def test_a_merge_keeps_labels_apart(run, command):
    shards = [run([case(CEIL)], shard="1/2", label=label) for label in ("main", "branch")]
    refused = command("merge", *shards, "--out", "one.jsonl")
    assert refused.code == 4 and "label 'main' and 'branch'" in refused.err
    command("merge", *shards, "--into", "merged")
    assert {read_run(each).launch.label for each in Path("merged").iterdir()} == {"main", "branch"}
