import pytest

from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.status import Status
from tests.expectations.nights import always, mac, when_offset

OFFSET = (
    "  - {{op: ceil, where: {{input.layout: [offset, sliced]}}, "
    "expect: wrong-values, reason: Offsets., {}}}\n"
)


def test_a_failure_is_news_until_it_is_listed(night):
    run = night.run(when_offset)
    assert "NEW FAILURE ceil" in night.check(run, code=1)
    night.write(OFFSET.format(""))
    assert "expected failures" in night.check(run)


def test_an_entry_excuses_only_its_kind(night):
    night.write(OFFSET.format(""))
    run = night.run(lambda facts: when_offset(facts) and Kind.CRASH)
    assert "CHANGED ceil" in night.check(run, code=1)
    night.check(run, "--fail-on", "hang")


@pytest.mark.parametrize(("share", "code"), [(3.9, 0), (4.1, 1)])
def test_a_near_miss_is_excused_up_to_its_ceiling(night, share, code):
    night.write("  - {op: ceil, expect: imprecise, ceiling: 4, reason: Near.}")
    night.check(night.run(lambda facts: {"kind": Kind.IMPRECISE, "share": share}), code=code)


@pytest.mark.parametrize(("error", "code"), [(9e-8, 0), (2e-7, 1), (0.0, 1)])
def test_wrong_numbers_are_excused_up_to_their_max_error(night, error, code):
    night.write("  - {op: ceil, expect: [imprecise, wrong-values], max_error: 1e-7, reason: Near.}")
    failure = {"kind": Kind.WRONG_VALUES, "evidence": Evidence(largest_error=error)}
    night.check(night.run(lambda facts: failure, tier="smoke"), code=code)


@pytest.mark.parametrize(("wrong", "code"), [(10, 0), (11, 1), (0, 1)])
def test_wrong_numbers_are_excused_up_to_their_max_fraction(night, wrong, code):
    night.write("  - {op: ceil, expect: wrong-values, max_fraction: 0.01, reason: Rare.}")
    failure = {"kind": Kind.WRONG_VALUES, "evidence": Evidence(shape=[4, 250], wrong=wrong)}
    night.check(night.run(lambda facts: failure, tier="smoke"), code=code)


@pytest.mark.parametrize(
    ("extra", "code"), [("", 1), ("evidence: reported", 0), ("flaky: true", 0)]
)
def test_only_a_strict_entry_gates_when_it_passes(night, extra, code):
    night.write(OFFSET.format(extra))
    assert ("UNEXPECTED PASS" in night.check(night.run(), code=code)) == bool(code)


@pytest.mark.parametrize(
    ("status", "code"), [(Status.NOT_RUN, 0), (Status.ABSENT, 0), (Status.INCONCLUSIVE, 1)]
)
def test_a_case_that_did_not_run_holds_back_an_unexpected_pass(night, status, code):
    night.write(OFFSET.format(""))
    night.check(
        night.run(lambda facts: facts["input.layout"] == "sliced" and {"status": status}), code=code
    )


def test_one_failing_case_keeps_an_entry_and_a_seed_never_disproves_it(night):
    night.write(OFFSET.format(""))
    night.check(night.run(lambda facts: facts["dtype"] == "int8" and when_offset(facts)))
    night.check(night.run(seed=3))


@pytest.mark.parametrize(
    ("status", "code"), [(Status.INVALID, 3), (Status.HARNESS_ERROR, 3), (Status.NOT_RUN, 5)]
)
def test_no_entry_makes_a_run_green_that_judged_nothing(night, status, code):
    night.write(OFFSET.format(""))
    night.check(night.run(lambda facts: {"status": status}), code=code)


def test_a_run_that_was_cut_is_not_green(night):
    run = night.run()
    run.write_bytes(run.read_bytes()[:5000])
    assert "INCOMPLETE" in night.check(run, code=2)


@pytest.mark.parametrize(
    ("when", "holds", "does_not"),
    [
        ("macos: 26.10", {"macos": "26.10"}, {"macos": "26.1"}),
        ('macos: ["<=26.3", "26.5.0"]', {"macos": "26.5"}, {"macos": "26.5.1"}),
        ("chip: m1", {"chip": "Apple M1 Max"}, {"chip": "Apple M10"}),
        ("vm: true", {"vm": True}, {"vm": False}),
        ("build: 25A5*", {"build": "25A5316a"}, {"build": "25A354"}),
        ("settings: {PYTORCH_MPS_FAST_MATH: 1}", {"settings": {"PYTORCH_MPS_FAST_MATH": "1"}}, {}),
        (
            "settings: {PYTORCH_MPS_FAST_MATH: null}",
            {},
            {"settings": {"PYTORCH_MPS_FAST_MATH": "0"}},
        ),
    ],
)
def test_when_picks_platforms(night, when, holds, does_not):
    night.write(OFFSET.format(f"when: {{{when}}}"))
    night.check(night.run(when_offset, mac(**holds)))
    night.check(night.run(when_offset, mac(**does_not)), code=1)


@pytest.mark.parametrize(
    ("name", "served"),
    [
        ("macos-15", {"15.1"}),
        ("macos-27", {"27.0", "28.0"}),
        ("common", {"15.1", "26.0", "27.0", "28.0"}),
        ("cuda", {"cuda"}),
    ],
)
def test_each_platform_gets_its_lists_and_a_new_macos_the_newest(night, name, served):
    night.write(OFFSET.format(""), name)
    platforms = {version: mac(macos=version) for version in ("15.1", "26.0", "27.0", "28.0")}
    for label, platform in (platforms | {"cuda": mac(device="cuda", macos=None)}).items():
        printed = night.check(night.run(when_offset, platform), code=int(label not in served))
        assert ("inherits macos-27.yaml" in printed) == (label == "28.0")


def test_exceptions_take_out_cases_of_the_fixed_plan_alone(night):
    night.write(
        "  - {op: ceil, except: [{dtype: int8}, ceil/forward/int16], "
        "expect: wrong-values, reason: All.}"
    )
    printed = night.check(night.run(always, tier="smoke"), code=1)
    assert "2 new failures" in printed
    night.check(night.run(always, tier="smoke", seed=1))


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ("{op: ceil, expect: wrong-value, reason: R}", "Did you mean 'wrong-values'"),
        ("{op: ceil, expect: crash}", "needs a `reason`"),
        ("{expect: crash, reason: R}", "needs `op`"),
        ("{op: ceil, expect: imprecise, reason: R}", "needs a `ceiling`"),
        ("{op: ceil, expect: crash, reason: R, wen: {}}", "Did you mean 'when'"),
        ("{op: ceil, expect: crash, reason: R, when: {macos: soon}}", "cannot read the range"),
        ("{op: ceil, expect: crash, reason: R, where: {dtype: flaot32}}", "Did you mean 'float32'"),
        ("{op: ceil, expect: crash, reason: R, where: {rank: {over: 1}}}", "unknown key 'over'"),
        ("{op: ceil, op: neg, expect: crash, reason: R}", "duplicate key"),
        ("{op: ceil, expect: crash, reason: R, except: [[1]]}", "must be text"),
    ],
)
def test_a_bad_list_gives_its_line_and_is_left_alone(night, entry, complaint):
    path = night.write(f"  - {entry}\n")
    before = path.read_text()
    for words in (["lint", path], ["xfail", "update", night.run(always, tier="smoke"), "--write"]):
        printed = night.command(*words, code=4)
        assert "macos-26.yaml:3: " in printed
        assert complaint in printed
    assert path.read_text() == before


def test_a_list_that_no_platform_would_use_is_refused(night):
    night.write("", "macos15")
    assert "no platform would use" in night.check(night.run(), code=4)
