from pathlib import Path

import pytest

from tests.report.runs import CEIL, CEIL_OFFSET, EXP, EXP_BACKWARD, SORT, case, mac, plan


@pytest.fixture
def night(run, report):
    """Reports one night, each with a new torch and macOS build, and then throws its run away."""

    def render(day, outcomes, entries=None, **named):
        path = run(
            outcomes, mac(f"15.{day}", f"2.14.0.dev202603{day:02}", build=f"24B{day}"), day, **named
        )
        found = report(path, "--history", "history", entries=entries)
        path.unlink()
        found.history = found.platforms[0]["history"]
        return found

    return render


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_since_yesterday_survives_a_new_torch_and_macos(night):
    night(0, plan(case(EXP, "raised"), case(EXP_BACKWARD, "raised"), case(CEIL_OFFSET, "crash")))
    found = night(
        1,
        plan(
            case(CEIL, "crash"),
            case(CEIL_OFFSET, "crash"),
            case(EXP_BACKWARD, "hang"),
            without=[SORT],
        ),
    )
    assert found.news == {
        ("new", "ceil"): 1,
        ("unlisted", "ceil"): 1,
        ("fixed", "exp"): 1,
        ("changed", "exp"): 1,
        ("missing", "sort"): 1,
    }
    assert found.platforms[0]["baseline"]["differences"]["torch"] == [
        "2.14.0.dev20260300",
        "2.14.0.dev20260301",
    ]
    assert [each["failed"] for each in found.history["nights"]] == [3, 3]
    assert [(each["started"][:10], each["ops"]) for each in found.history["first_seen"]] == [
        ("2026-03-02", [["ceil", 1]]),
        ("2026-03-01", [["ceil", 1], ["exp", 1]]),
    ]


def test_a_listed_case_that_passed_yesterday_is_news_once(night):
    entries = [{"op": "ceil", "expect": "crash", "reason": "Aborts."}]
    night(0, plan(case(CEIL, "crash")), entries)
    assert night(1, plan(case(CEIL, "crash"), case(CEIL_OFFSET, "crash")), entries).news == {
        ("new", "ceil"): 1
    }
    assert night(2, plan(case(CEIL, "crash"), case(CEIL_OFFSET, "crash")), entries).news == {}


def test_reporting_a_night_again_changes_nothing(run, report, night):
    night(0, plan())
    runs = run(plan(case(CEIL, "crash")), mac("15.1"), 1), run(plan(), mac("15.2"), 1.01)
    report(*runs, "--history", "history")
    first = contents("history"), contents("out")
    assert report(*runs, "--history", "history").news == {("new", "ceil"): 1}
    assert (contents("history"), contents("out")) == first and len(first[0]) == 3


def test_a_late_shard_replaces_the_nights_summary(run, report):
    one, two = run([case(CEIL)], shard="1/2"), run([case(SORT)], shard="2/2", day=0.1)
    report(one, "--history", "history")
    assert report(one, two, "--history", "history").platforms[0]["baseline"] is None
    whole = contents("history")
    report(one, "--history", "history")
    assert contents("history") == whole and len(whole) == 1


def test_a_merged_run_that_lacks_a_shard_is_compared_with_whole_nights(run, report, command):
    report(run(plan(case(SORT, "crash"))), "--history", "history")
    command("merge", run(plan(without=[SORT]), day=1, shard="1/2"), "--out", "merged")
    found = report("merged", "--history", "history")
    assert (found.news, found.platforms[0]["warnings"]) == (
        {("missing", "sort"): 1},
        ["missing shard 2/2"],
    )


def test_a_platform_whose_run_never_came_is_named(run, report):
    report(run(plan()), run(plan(), mac("26.0")), "--history", "history")
    found = report(run(plan(), mac(torch="2.14.0"), day=1), "--history", "history")
    assert (found.absent_platforms, found.headline) == (
        [mac("26.0").label],
        "No new failures, but results are missing",
    )


def test_each_column_follows_its_own_line(run, report):
    def platforms(day):
        return (
            mac("15.1"),
            mac("15.1", f"2.14.0.dev{day}"),
            mac("15.2"),
            mac("26.0"),
            mac(chip="Apple M4"),
        )

    for day in range(4):
        failures = [
            [case(f"{CEIL}/n:{n}", "crash") for n in range(count + 1)] for count in range(5)
        ]
        runs = [
            run(plan(*each), p, day + at / 100)
            for at, (each, p) in enumerate(zip(failures, platforms(day)))
        ]
        found = report(*runs, "--history", "history")
    assert (found.news, found.absent_platforms) == ({("unlisted", "ceil"): 15}, [])
    for platform in found.platforms:
        assert [each["failed"] for each in platform["history"]["nights"]] == [
            platform["totals"]["failed"]
        ] * 4


@pytest.mark.parametrize(
    "gap",
    [
        {"outcomes": plan(case(SORT, "not-run"))},
        {"outcomes": plan(without=[SORT]), "unfinished": ["sort/int64"]},
        {"outcomes": plan(without=[SORT]), "shard": "1/2"},
    ],
)
def test_a_failure_that_did_not_run_for_a_night_is_neither_fixed_nor_new(night, gap):
    night(0, plan(case(SORT, "crash")))
    assert night(1, **gap).news == {("missing", "sort"): 1}
    found = night(2, plan(case(SORT, "crash")))
    assert found.news == {("unlisted", "sort"): 1}
    assert (found.history["first_seen"][0]["started"][:10], found.history["flakes"]) == (
        "2026-03-01",
        [],
    )


def test_a_failure_that_became_a_refusal_is_not_carried_on(night):
    night(0, plan(case(SORT, "crash")))
    assert night(1, plan(case(SORT, "refused"))).history["first_seen"] == []


def test_a_case_that_stays_unrun_is_missing_only_once(night):
    night(0, plan(case(SORT, "crash")))
    night(1, plan(case(SORT, "not-run")))
    assert night(2, plan(case(SORT, "not-run"))).news == {}


def test_an_edited_case_is_not_fixed_and_seeds_leave_no_trace(night):
    night(
        0,
        plan(
            case(SORT, "crash"), case(f"{CEIL}/seed:1", "crash"), case("neg/forward/float32/seed:1")
        ),
    )
    assert night(1, plan(case(SORT, digest="edited"), case(f"{CEIL}/seed:2"))).news == {}


def test_a_run_of_one_op_neither_misses_the_rest_nor_becomes_their_baseline(night):
    night(0, plan(case(SORT, "crash")))
    assert night(1, [case(CEIL)], ops=["ceil"]).news == {}
    assert night(2, plan()).news == {("fixed", "sort"): 1}


def test_flakes_and_drift(night):
    for day, (word, share) in enumerate(
        [("crash", 0.3), ("pass", 0.4), ("crash", 0.5), ("pass", 0.6)]
    ):
        fixed_once = case(SORT, "crash" if day == 1 else "pass")
        found = night(day, plan(case(CEIL, word), case(EXP, share=share), fixed_once))
    assert found.history["flakes"] == [{"id": CEIL, "pattern": "FPFP"}]
    assert found.history["drifts"] == [{"id": EXP, "shares": [0.3, 0.4, 0.5, 0.6]}]
    assert ("grew", "exp") not in found.news
    assert night(4, plan(case(EXP, share=0.95))).news == {("grew", "exp"): 1}


def test_across_a_change_of_plan_only_a_case_that_passed_is_new(night):
    gone, gained, follow_up = (f"{CEIL}/S:{size}" for size in (1, 2, 3))
    night(0, plan(case(gone, "crash"), case(f"{EXP}/S:1"), case(EXP_BACKWARD, "refused")))
    failures = CEIL_OFFSET, EXP_BACKWARD, gained, follow_up, "neg/forward/int8"
    tonight = plan(*(case(each, "crash") for each in failures), case(SORT, "crash", digest="e"))
    assert night(1, tonight).news == {
        ("new", "ceil"): 1,
        ("new", "exp"): 1,
        ("added", "ceil"): 2,
        ("added", "neg"): 1,
        ("added", "sort"): 1,
        ("dropped", "ceil"): 1,
    }
    assert {topic for topic, _ in night(2, tonight).news} == {"unlisted"}


def test_follow_ups_that_go_with_their_failure_are_not_missing(night):
    night(0, plan(case(CEIL, "crash"), case(f"{CEIL}/S:1", "crash"), case(f"{CEIL}/S:2")))
    found = night(1, plan())
    assert (found.headline, found.states["ceil", "float32"]) == ("No new failures", "fixed")
    assert found.platforms[0]["totals"]["dropped"] == 2


def test_a_gained_case_is_neither_drift_nor_the_proof_of_a_crash_at_exit(night):
    night(0, plan(case(EXP, share=0.1)))
    larger = plan(case(EXP, share=0.1), case(f"{EXP}/S:9", share=0.9))
    at_exit = case("sort/exit/int64", "crash")
    found = night(1, [*larger, at_exit])
    assert (found.news, found.history["drifts"]) == ({("added", "sort"): 1}, [])
    night(2, larger)
    assert night(3, [*larger, at_exit]).news == {("new", "sort"): 1}


def test_only_the_last_nights_of_each_platform_are_kept(run, report):
    Path("history").mkdir()
    Path("history/notes.txt").write_text("mine")
    words = "--history", "history", "--nights", 3
    report(run(plan(), mac("14.4")), *words)
    passes = [case(f"{EXP}/S:{size}") for size in range(500)]
    for day in range(5):
        outcomes = plan(case(SORT, "crash"), *passes)
        runs = run(outcomes, mac("15.1"), day), run(plan(), mac("15.2"), day)
        found = report(*runs, *words)
    history = found.platforms[0]["history"]
    assert [each["started"][8:10] for each in history["nights"]] == ["03", "04", "05"]
    assert history["first_seen"][0]["started"].startswith("2026-03-01")

    kept = contents("history")
    days = sorted(path.name[6:8] for path in kept if path.suffix == ".gz")
    assert days == ["01", "03", "03", "04", "04", "05", "05"]
    assert kept[Path("history/notes.txt")] == b"mine"
    assert sum(len(each) > 2000 for each in kept.values()) == 2  # older ones only count passes
    assert report(*runs, *words).platforms == found.platforms
    assert contents("history") == kept


def test_each_label_follows_its_own_nights_and_a_new_one_the_unlabelled(run, report):
    broken = plan(case(CEIL, "crash"))
    report(run(plan()), "--history", "history")
    for day, label in ((1, "one"), (2, "two")):
        found = report(run(broken, day=day, label=label), "--history", "history")
        assert found.news == {("new", "ceil"): 1}
    found = report(run(broken, day=3, label="one"), "--history", "history")
    assert found.news == {("unlisted", "ceil"): 1}
    assert report(run(plan(), day=4), "--history", "history").news == {}


def test_a_damaged_summary_is_bad_input(night, run, command):
    night(0, plan())
    (summary,) = Path("history").iterdir()
    summary.write_bytes(summary.read_bytes()[:-30])
    done = command("report", run(plan(), day=1), "--history", "history", "--xfail", "none")
    assert done.code == 4 and summary.name in done.err
    assert list(Path("history").iterdir()) == [summary]
