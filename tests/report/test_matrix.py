import csv
from pathlib import Path

import pytest

from harness.model.evidence import Evidence, Role
from harness.model.status import Reason
from harness.report import frames
from tests.report.runs import CEIL, CEIL_OFFSET, EXP, EXP_BACKWARD, SORT, case, mac, plan

LISTED = {"op": "ceil", "expect": "wrong-values", "reason": "Ignores the offset."}


def rows_of(name):
    return list(csv.reader(Path("out", name).read_text().splitlines()))


def test_the_latest_run_is_shown_and_the_one_before_is_its_baseline(run, report):
    oldest = run(plan(case("neg/forward/float32"), case(CEIL, "crash")), day=0)
    before = run(plan(case(EXP, "raised"), case(EXP_BACKWARD, "raised")), day=1)
    latest = run(plan(case(CEIL, "crash"), case(EXP_BACKWARD, "hang"), without=[SORT]), day=2)
    found = report(latest, oldest, before)
    assert len(found.platforms) == 1
    assert found.news == {
        ("new", "ceil"): 1,
        ("fixed", "exp"): 1,
        ("changed", "exp"): 1,
        ("missing", "sort"): 1,
    }
    assert found.headline == "1 new failure in 1 op, on macOS 15.1"


def test_known_failures_stay_out_of_the_way_but_other_kinds_do_not(run, report):
    found = report(run(plan(case(CEIL_OFFSET, "wrong-values"))), entries=[LISTED])
    assert (found.news, found.headline, found.states["ceil", "float32"]) == (
        {},
        "No new failures",
        "known",
    )
    assert report(run(plan(case(CEIL_OFFSET, "crash"))), entries=[LISTED]).news == {
        ("changed", "ceil"): 1
    }


def test_a_flaky_entry_makes_no_news_either_way(run, report):
    runs = [
        run(plan(case(CEIL, word)), day=day)
        for day, word in enumerate(["pass", "wrong-values", "pass"])
    ]
    assert report(*runs[:2], entries=[LISTED | {"flaky": True}]).news == {}
    assert report(*runs[1:], entries=[LISTED | {"flaky": True}]).news == {}


def test_an_entry_passes_unexpectedly_only_if_all_its_cases_ran(run, report):
    assert [each["cases"] for each in report(run(plan()), entries=[LISTED]).unexpected_passes] == [
        2
    ]
    assert not report(run(plan(case(CEIL, "not-run"))), entries=[LISTED]).unexpected_passes
    assert not report(run(plan(), unfinished=["ceil/float16"]), entries=[LISTED]).unexpected_passes


def test_shards_are_joined_and_a_missing_one_is_missing(run, report):
    one, two = run([case(CEIL)], shard="1/2"), run([case(SORT, "crash")], shard="2/2", day=2)
    assert report(one, two).states == {("ceil", "float32"): "pass", ("sort", "int64"): "new"}
    found = report(one, run(plan(), mac("26.0")))
    assert found.platforms[0]["missing_shards"] == ["2/2"]
    assert ["sort", "int64", "missing", "pass"] in rows_of("matrix.csv")
    assert "missing shard 2/2" in Path("out/matrix.md").read_text()
    assert report(one).headline == "No new failures, but results are missing"


def test_last_nights_shard_does_not_stand_in_for_tonights_but_a_retry_keeps_its_fellows(
    run, report
):
    earlier = run([case(CEIL)], shard="1/2"), run([case(SORT, "crash")], shard="2/2")
    assert report(*earlier, run([case(CEIL)], shard="1/2", day=1)).news == {("missing", "sort"): 1}
    assert report(*earlier, run([case(CEIL)], shard="1/2", day=0.1)).news == {("new", "sort"): 1}


def test_unfinished_cells_are_missing_and_never_fixed(run, report):
    found = report(
        run(plan(case(SORT, "crash"))), run(plan(without=[SORT]), day=1, unfinished=["sort/int64"])
    )
    assert found.news == {("missing", "sort"): 1}
    assert ["sort", "int64", "untested"] in rows_of("support.csv")


def test_a_run_of_a_few_cases_updates_only_those(run, report):
    found = report(run(plan(case(CEIL, "crash"))), run([case(CEIL)], day=0.1, cases=[CEIL]))
    assert found.news == {("fixed", "ceil"): 1}
    assert found.platforms[0]["totals"]["passed"] == 5


def test_seeded_cases_can_fail_but_are_never_missing_or_fixed(run, report):
    last_night = run(plan()), run([case(f"{CEIL}/seed:1", "crash")], seed=1)
    seeded = [case(f"{EXP}/seed:2", "crash"), case(f"{SORT}/seed:2", "not-run")]
    tonight = (
        run(plan(), day=1),
        run(seeded, seed=2, day=1, shard="1/4", unfinished=["ceil/float32"]),
    )
    found = report(*last_night, *tonight)
    assert (found.news, found.platforms[0]["warnings"]) == ({("new", "exp"): 1}, [])


@pytest.mark.parametrize(
    ("words", "level"),
    [
        (("pass", "pass", "pass", "did-not-raise"), "works"),
        (("pass", "pass", "raised", "pass"), "forward-only"),
        (("pass", "crash", "pass", "pass"), "partly"),
        (("crash", "crash", "crash", "pass"), "broken"),
        (("unsupported", "fell-back", "unsupported", "pass"), "unsupported"),
        (("absent", "absent", "absent", "pass"), "untested"),
    ],
)
def test_support(run, report, words, level):
    ids = CEIL, CEIL_OFFSET, "ceil/backward/float32", "ceil/error/float32/error:shape"
    report(run(list(map(case, ids, words))))
    assert rows_of("support.csv")[1] == ["ceil", "float32", level]


@pytest.mark.parametrize(
    ("refused", "level"),
    [
        (CEIL, "unsupported"),
        ("ceil/backward/float32", "forward-only"),
        ("ceil/inplace/float32", "partly"),
        ("ceil/deterministic/float32", "works"),
        ("ceil/out/float32/out.dtype:float16", "works"),
    ],
)
def test_support_counts_the_refusal_of_an_ordinary_call(run, report, refused, level):
    refusal = case(refused, "refused", reason=Reason.DEVICE_REFUSES)
    report(run({CEIL: case(CEIL), refused: refusal}.values()))
    assert rows_of("support.csv")[1] == ["ceil", "float32", level]


def test_a_dtype_that_never_tried_what_fails_in_another_is_unproven(run, report):
    chunk = "input.layout:chunk"
    failures = [
        f"neg/forward/float32/{chunk}",
        f"neg/backward/float32/S:7/{chunk}",  # the first explains it
        "neg/forward/float32/input.layout:narrowed",
    ]
    passes = [
        *(f"neg/forward/{dtype}" for dtype in ("float32", "float16", "int8", "int64")),
        f"neg/forward/int8/{chunk}",
        f"neg/forward/int64/S:9/{chunk}",
        "neg/out/int64/input.layout:narrowed",
    ]
    found = report(run([*map(case, passes), *(case(each, "crash") for each in failures)]))
    assert {each["dtype"]: (each["support"], each["fails"]) for each in found.squares} == {
        "float32": ("partly", "crashes when `input` has the layout chunk or narrowed"),
        "float16": ("unproven", "crashes when `input` has the layout chunk or narrowed"),
        "int8": ("unproven", "crashes when `input` has the layout narrowed"),
        "int64": ("works", ""),
    }


def test_a_case_that_varies_many_things_is_told_by_the_simple_failure_within_it(run, report):
    row = "S:7/input.layout:offset/input.values:ties/gradient:sum"
    in_forward = Evidence(role=Role.RETURNED)
    failures = [
        case(CEIL_OFFSET, "wrong-values"),
        case(f"ceil/backward/float16/{row}", "wrong-values", evidence=in_forward),
        case(f"ceil/backward/bfloat16/{row}", "crash"),
    ]
    passes = [case(f"ceil/forward/{dtype}") for dtype in ("float32", "float16", "bfloat16")]
    found = report(run(passes + failures))
    offset = "partly", "returns wrong values when `input` has the layout offset"
    assert [(each["support"], each["fails"]) for each in found.squares] == [
        offset,
        offset,
        ("forward-only", "crashes in the backward pass in a case that varies 4 things at once"),
    ]


@pytest.mark.parametrize(
    ("failure", "spared"),
    [
        ("neg/backward/float32", {"int8"}),
        ("neg/forward/float32/input.values:nan", {"int8"}),
        ("neg/forward/int64/input.values:limits", {"float16"}),
        ("neg/forward/complex64/input.layout:conjugated", {"float16", "int8"}),
        ("neg/error/float32/error:shape", {"float16", "int8"}),
        ("neg/forward/complex64", {"float16", "int8"}),
    ],
)
def test_a_failure_casts_no_doubt_where_it_cannot_occur(run, report, failure, spared):
    others = case("neg/forward/float16"), case("neg/forward/int8")
    found = report(run([case(failure, "raised"), *others]))
    assert {each["dtype"] for each in found.squares if each["support"] == "works"} == spared


def test_columns_that_differ_only_in_chip_or_settings_say_so(run, report):
    platforms = mac(), mac(chip="Apple M4"), mac(settings={"PYTORCH_MPS_FAST_MATH": "1"})
    found = report(*(run(plan(), each) for each in platforms))
    assert len({(each["title"], each["subtitle"]) for each in found.platforms}) == 3


def test_the_markdown_stays_short_when_everything_fails(run, report):
    outcomes = [
        case(f"op{number}/forward/float32", "raised", detail="*" * 5000) for number in range(700)
    ]
    report(*(run(outcomes, mac(macos)) for macos in ("14.4", "15.1")))
    text = Path("out/matrix.md").read_text()
    assert len(text) < 20_000 and "685 more in index.html" in text


def test_a_run_with_no_outcome_renders(run, report):
    assert report(run([])).headline == "No case was judged"


def test_rendering_again_leaves_no_stale_detail_and_keeps_other_files(run, report):
    report(run(plan()))
    Path("out/cases/mine.js").write_text("")
    report(run([case(CEIL, "crash")]))
    assert len(list(Path("out/cases").iterdir())) == 2 and Path("out/cases/mine.js").exists()


def test_bad_input_names_the_file_and_loses_nothing(run, command):
    good = run(plan())
    for name in ("site", "empty", "cut"):
        Path(name).mkdir()
    Path("site/index.html").write_text("my page")
    Path("cut/findings.json").write_text('{"findings": [{')
    Path("undated.jsonl").write_text(good.read_text().replace("2026-03-01T", "soon"))
    for words, named in (
        (["absent.jsonl"], "absent.jsonl"),
        (["empty"], "empty"),
        (["undated.jsonl"], "undated.jsonl:1"),
        ([good, "--out", "site"], "site/index.html"),
        ([good, "--out", good], good.name),
        ([good, "--history", good], good.name),
        ([good, "--triage", "empty"], "empty/findings.json"),
        ([good, "--triage", "cut"], "cut/findings.json"),
        ([good, "--baseline", "absent.jsonl"], "absent.jsonl"),
        ([good, "--nights", "1"], "--nights"),
    ):
        done = command("report", *words, "--xfail", "none")
        assert done.code == 4 and named in done.err
    assert Path("site/index.html").read_text() == "my page"
    assert not Path("reports").exists()


def test_runs_as_dataframes(run, tmp_path):
    run(plan(case(SORT, "crash")), mac("26.0"))
    run(plan(case(EXP, share=0.5)), mac("9.1"))
    outcomes = frames.outcomes(tmp_path, xfail="none")
    assert len(outcomes) == 10 and outcomes["share"].max() == 0.5
    assert outcomes.query("verdict == 'new failure'")[["id", "kind"]].values.tolist() == [
        [SORT, "crash"]
    ]
    assert frames.matrix(tmp_path, xfail="none").loc[("sort", "int64")].tolist() == ["pass", "new"]
    assert frames.squares(tmp_path, xfail="none")["passed"].sum() == 9
