import random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from harness.expectations import draft
from harness.expectations.lists import load_lists, read_list
from harness.expectations.propose import entries_text
from harness.expectations.verdict import Expectations
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.status import Reason, Status
from harness.results.run import read_run
from harness.spec import document
from tests.expectations.nights import MAC, always, mac, when_offset

NIGHTLY = "2.14.0.dev20260301"


def test_nothing_is_written_without_the_flag(night):
    printed = night.command("xfail", "update", night.run(when_offset))
    assert "+    where: {input.layout: [offset, sliced]}" in printed
    assert not (night.folder / "xfail").exists()


@pytest.mark.parametrize(
    ("ops", "fault", "where"),
    [
        ("mm", lambda f: int(f["K"]) > 1000, '{K: ">=1025"}'),
        (
            "mm",
            lambda f: "transposed" in (f["input.layout"], f["mat2.layout"], f.get("out.layout")),
            "{layout: transposed}",
        ),
        ("mm", lambda f: f["empty"] == "true", "{empty: true}"),
        ("add", lambda f: f["mixed"] == "true", "{mixed: true}"),
        ("exp", lambda f: f["dtype"] in ("float16", "bfloat16"), "{dtype: halves}"),
        (
            "nn.functional.gelu",
            lambda f: f["gradient"] == "sum" and f["rank"] in "01",
            '{gradient: sum, rank: "<=1"}',
        ),
    ],
)
def test_an_entry_names_the_trigger(night, ops, fault, where):
    night.update(night.run(lambda facts: fault(facts) and Kind.CRASH, ops=ops))
    assert len(night.entries()) == 1
    assert f"where: {where}\n" in night.text()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 10**6), st.sampled_from([0, 0.03, 0.5]), st.sampled_from(["add", "sum", "sort"])
)
def test_any_failures_are_all_excused_and_no_pass_is_matched(night, seed, noise, op):
    def fault(facts):
        step = any(
            random.Random(f"{seed}{each}").random() < 0.08 for each in facts["id"].split("/")[1:]
        )
        draw = random.Random(f"{seed}{facts['id']}")
        kind = draw.choice(
            [Kind.WRONG_VALUES, Kind.WRONG_NONFINITE, Kind.IMPRECISE, Kind.RAISED][: 1 + seed % 4]
        )
        return step != (draw.random() < noise) and {
            "kind": kind,
            "share": 1 + draw.random() * 9,
            "detail": "No.",
        }

    run = read_run(night.run(fault, ops=op, dtypes=("float16", "int64")))
    failures = [each for each in run.outcomes.values() if each.kind]
    text = entries_text(run, failures)
    expectations = Expectations(
        read_list(document.parse(f"version: 1\nentries:\n{text}", "proposed"))
    )
    for outcome in run.outcomes.values():
        judgement = expectations.judge(outcome)
        assert not judgement.is_news if outcome.kind else not judgement.entries


def test_ops_with_one_trigger_share_an_entry_and_leave_it_one_by_one(night):
    night.update(night.run(when_offset, ops="ceil neg exp"))
    assert [entry.ops for entry in night.entries()] == [("ceil", "exp", "neg")]
    night.update(
        night.run(lambda facts: facts["op"] != "exp" and when_offset(facts), ops="ceil neg exp")
    )
    assert [entry.ops for entry in night.entries()] == [("ceil", "neg")]


def test_a_second_update_changes_nothing(night):
    run = night.run(when_offset)
    night.update(run)
    assert night.update(run).endswith("no change\n")


def test_an_entry_carries_forward_but_not_backward_or_sideways(night):
    night.update(night.run(when_offset, mac(macos="26.1", torch=NIGHTLY)))
    for changes in (
        {"torch": "2.14.0.dev20260302"},
        {"torch": "2.15.0"},
        {"macos": "26.4.1", "build": "25E1"},
    ):
        night.check(night.run(when_offset, mac(**{"macos": "26.1", "torch": NIGHTLY} | changes)))
    for changes in (
        {"torch": "2.14.0.dev20260228"},
        {"macos": "26.0"},
        {"macos": "27.0"},
        {"macos": "15.7"},
        {"vm": True},
    ):
        night.check(
            night.run(when_offset, mac(**{"macos": "26.1", "torch": NIGHTLY} | changes)), code=1
        )


@pytest.mark.parametrize("other", [{"chip": "Apple M4"}, {"torch": "2.12.0"}])
def test_the_same_failure_elsewhere_widens_the_entry(night, other):
    runs = night.run(when_offset), night.run(when_offset, mac(**other))
    for run in runs:
        night.update(run)
    night.check(*runs)
    assert len(night.entries()) == 1


@pytest.mark.parametrize(
    "fixed",
    [
        {"torch": NIGHTLY},
        {"macos": "26.4"},
        {"macos": "26.4", "torch": NIGHTLY},
        {"settings": {"A": "1"}},
    ],
)
def test_a_fix_in_a_later_version_ends_the_range_there(night, fixed):
    broken, mended = night.run(when_offset), night.run(platform=mac(**fixed))
    night.update(broken)
    night.check(mended, code=1)
    night.update(mended)
    night.check(broken, mended)
    night.check(night.run(when_offset, mac(**fixed)), code=1)


PLATFORMS = [
    mac(macos=macos, torch=torch, chip=chip)
    for macos in ("26.0", "26.2")
    for torch in ("2.13.0", NIGHTLY)
    for chip in ("Apple M1", "Apple M1 Max")
]


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([None, "int8", "int"]), min_size=9, max_size=9), st.booleans())
def test_one_update_makes_every_given_platform_green(night, triggers, listed):
    night.write(
        "  - {op: ceil, where: {dtype: int8}, expect: crash, reason: Everywhere.}\n" * listed
    )
    runs = [
        night.run(
            lambda facts, word=word: word and facts["dtype"].startswith(word) and Kind.CRASH,
            platform,
            tier="smoke",
        )
        for word, platform in zip(triggers, [*PLATFORMS, mac(build="25A5316a")])
    ]
    night.update(*runs)
    night.check(*runs)


def test_a_pass_on_one_macos_leaves_a_common_entry_to_the_others(night):
    night.write("  - {op: ceil, expect: wrong-values, reason: All.}\n", "common")
    night.update(night.run(tier="smoke"))
    night.check(
        night.run(tier="smoke"),
        *(night.run(always, mac(macos=each), tier="smoke") for each in ("15.1", "27.0")),
    )


@pytest.mark.parametrize(
    "narrow",
    [
        {"tier": "smoke"},
        {"dtypes": ("float32",)},
        {"checks": ("forward",)},
        {"shard": "1/2"},
        {"seed": 1},
        {"ops": "neg"},
    ],
)
def test_nothing_is_retired_on_cases_that_did_not_run(night, narrow):
    night.update(night.run(always))
    assert night.update(night.run(**narrow)).endswith("no change\n")


def test_nothing_is_retired_on_a_cut_run_or_a_spent_budget(night):
    night.update(night.run(always))
    cut = night.run()
    cut.write_bytes(cut.read_bytes()[:9000])
    for run in (
        cut,
        night.run(lambda facts: facts["dtype"] == "int8" and {"status": Status.NOT_RUN}),
    ):
        assert "some of its cases did not run" in night.update(run)
    assert len(night.entries()) == 1


def test_all_shards_or_just_the_failed_cases_do_retire(night):
    broken = night.run(when_offset)
    failed = tuple(key for key, outcome in read_run(broken).outcomes.items() if outcome.kind)
    for runs in (
        [night.run(shard="1/2"), night.run(shard="2/2")],
        [night.run(tier="smoke", cases=failed)],
    ):
        night.update(broken)
        night.update(*runs)
        assert night.entries() == []


@pytest.mark.parametrize(
    "narrow", [{"dtypes": ("int8",)}, {"cases": ("ceil/forward/float32/input.layout:offset",)}]
)
def test_a_narrow_run_excuses_nothing_that_it_left_out(night, narrow):
    run = night.run(always, **narrow)
    night.update(run)
    assert f"{len(read_run(run).outcomes)} expected failures" in night.check(
        night.run(always), code=1
    )


def test_a_partial_fix_narrows_the_entry_and_keeps_its_reason(night):
    night.update(night.run(when_offset))
    night.write(night.text().replace("Returns wrong values.", "Ignores the offset."))
    night.update(night.run(lambda facts: facts["input.layout"] == "sliced" and Kind.WRONG_VALUES))
    assert [entry.reason for entry in night.entries()] == ["Ignores the offset."]
    night.check(night.run(when_offset), code=1)


def test_another_kind_of_failure_replaces_the_entry(night):
    night.update(night.run(when_offset))
    night.update(night.run(lambda facts: when_offset(facts) and Kind.CRASH))
    assert [entry.expect for entry in night.entries()] == [(Kind.CRASH,)]


def test_a_case_that_passed_by_luck_may_fail_with_a_new_seed(night):
    night.update(night.run(lambda facts: facts["dtype"] != "uint8" and when_offset(facts)))
    night.check(night.run(when_offset, seed=7))
    night.check(night.run(when_offset), code=1)


def test_an_entry_that_names_a_case_holds_for_it_under_a_seed(night):
    listed = "ceil/forward/float32/input.layout:offset"
    night.write(f"- {{case: '{listed}', expect: crash, reason: It crashes.}}\n")

    def crashing(case_id):
        return lambda facts: facts["id"] == case_id and Kind.CRASH

    night.check(night.run(crashing(f"{listed}/seed:7"), seed=7))
    night.check(night.run(crashing("ceil/forward/float32/seed:7"), seed=7), code=1)


def test_a_failure_of_a_seed_alone_leaves_the_fixed_plan_strict(night):
    night.update(night.run(), night.run(when_offset, seed=1))
    night.check(night.run(), night.run(when_offset, seed=2))
    night.check(night.run(when_offset), code=1)


def test_likely_repeats_of_a_crash_are_listed_with_it(night):
    first = "ceil/forward/int64"

    def fault(facts):
        if facts["dtype"] == "int64":
            skipped = {
                "status": Status.NOT_RUN,
                "reason": Reason.LIKELY_REPEAT,
                "evidence": Evidence(repeats=first),
            }
            return Kind.CRASH if facts["id"] == first else skipped

    night.update(night.run(fault))
    night.check(night.run(lambda facts: facts["dtype"] == "int64" and Kind.CRASH))


def test_a_flaky_entry_is_retired_after_three_clean_runs(night):
    flake = {"kind": Kind.WRONG_VALUES, "evidence": Evidence(alone=False)}
    night.update(night.run(lambda facts: facts["id"] == "ceil/forward/float32" and flake))
    assert night.update(night.run(), night.run()).endswith("no change\n")
    night.update(night.run(), night.run(), night.run())
    assert night.entries() == []


def test_runs_of_one_platform_that_disagree_give_a_flaky_entry(night):
    runs = night.run(when_offset), night.run()
    night.update(*runs)
    night.check(*runs)
    assert [entry.flaky for entry in night.entries()] == [True]


def test_a_crash_at_exit_is_listed_for_whichever_op_runs_last(night):
    def at_exit(facts):
        return facts["id"].endswith("/forward/int8") and {
            "id": f"{facts['op']}/exit/int8",
            "kind": Kind.CRASH,
        }

    night.update(night.run(at_exit))
    night.check(night.run(at_exit, ops="neg"))


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_other_devices_have_lists_of_their_own(night, device):
    run = night.run(when_offset, mac(device=device, macos=None, torch="2.11.0+cu130"))
    night.update(run)
    night.check(run)
    assert 'when: {torch: ">=2.11.0"}' in night.text(device)


def test_the_first_list_of_a_new_macos_keeps_what_it_inherited(night):
    night.update(night.run(when_offset, mac(macos="27.0"), ops="ceil neg"))
    assert night.update(night.run(when_offset, mac(macos="28.0"))).endswith("no change\n")
    before = night.text("macos-27")
    night.update(night.run(when_offset, mac(macos="28.0"), ops="exp"))
    night.check(night.run(when_offset, mac(macos="28.0"), ops="ceil neg exp"))
    assert night.text("macos-27") == before


def test_a_shipped_entry_is_retired_in_the_users_own_list(night, monkeypatch):
    shipped = night.folder.resolve() / "package"
    shipped.mkdir()
    text = "version: 1\nentries:\n  - {op: ceil, expect: wrong-values, reason: Shipped.}\n"
    (shipped / "macos-26.yaml").write_text(text)
    for module in ("lists", "draft"):
        monkeypatch.setattr(f"harness.expectations.{module}.SHIPPED_LISTS", shipped)
    night.check(night.run(), code=1)
    night.update(night.run())
    night.check(night.run(), night.run(always, mac(torch="2.12.0")))
    assert "your lists have retired it" in night.command(
        "xfail", "explain", "ceil/forward/int8", "--run", night.run()
    )
    assert (shipped / "macos-26.yaml").read_text() == text


def test_reported_entries_are_retired_only_on_request(night):
    night.write("  - {op: ceil, expect: crash, reason: Heard of., evidence: reported}\n")
    assert "--reported retires them" in night.update(night.run())
    assert len(night.entries()) == 1
    night.update(night.run(), "--reported")
    assert night.entries() == []


def test_the_folder_is_the_projects_and_never_the_installed_package(night, monkeypatch):
    run = night.run(when_offset)
    (night.folder / "pyproject.toml").write_text('[tool.mpsdiff]\nxfail = "known bugs/é"\n')
    night.update(run)
    assert load_lists([night.folder / "known bugs" / "é"]).for_platform(MAC).entries
    monkeypatch.setattr(draft, "INSTALLED", True)
    monkeypatch.setattr(draft, "PACKAGE", night.folder.resolve() / "site-packages")
    for folder in ("site-packages/xfail", "none", run, run / "below"):
        assert "--xfail" in night.command(
            "xfail", "update", run, "--write", "--xfail", folder, code=4
        )
    assert not (night.folder / "site-packages").exists()


@pytest.mark.parametrize(
    "detail",
    ["a: b # c", '"', "\x1b[31m\x85\u2028é😀", "- [x]", "*a &b !c %d", "null", "trailing:", ""],
)
def test_any_message_becomes_a_reason_that_loads(night, detail):
    run = night.run(lambda facts: {"kind": Kind.RAISED, "detail": detail}, tier="smoke")
    assert "\x1b" not in night.update(run)
    night.check(run)
