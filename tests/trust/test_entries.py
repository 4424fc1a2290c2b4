"""An entry excuses the failure that it was made from, and no other."""

import pytest

from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.status import Reason, Status
from tests.engine.support import SAMPLE
from tests.expectations.nights import always, mac, when_offset

STEPPED = "ceil/forward/float32/input.layout:stepped"
TRANSPOSED = "ceil/forward/float32/input.layout:transposed"


def at(case_id, kind, **evidence):
    fields = {"kind": kind, "evidence": Evidence(**evidence)}
    return lambda facts: fields if case_id in (facts["id"], "every case") else None


@pytest.mark.parametrize("kind", [Kind.RAISED, Kind.CRASH, Kind.GPU_FAULT, Kind.UNSUPPORTED])
def test_an_entry_is_tied_to_the_failures_words(night, kind):
    night.update(night.run(at(STEPPED, kind, message="buffer 0x1f of 240 bytes is too small")))

    night.check(night.run(at(STEPPED, kind, message="buffer 0xa0 of 16 bytes is too small")))
    night.check(night.run(at(STEPPED, kind, message="no pipeline state")), code=1)


def test_an_entry_tells_one_internal_assertion_from_another(night):
    def asserts(line, words):
        opening = (
            f'false INTERNAL ASSERT FAILED at "/a/b.mm":{line}, please report a bug to PyTorch.'
        )
        return night.run(at(STEPPED, Kind.RAISED, message=f"{opening} {words}"))

    night.update(asserts(12, "Placeholder tensor is empty!"))

    night.check(asserts(15, "Placeholder tensor is empty!"))
    night.check(asserts(12, "Failed to create metal library"), code=1)


def test_an_entry_outlives_a_change_of_advice_or_of_where_a_message_is_cut(night):
    def raises(kind, message):
        return night.run(at(STEPPED, kind, message=message[:400]))

    lack = "The operator 'aten::ceil' is not currently implemented for the MPS device."
    night.update(raises(Kind.UNSUPPORTED, f"{lack} Please comment."))
    night.check(raises(Kind.UNSUPPORTED, f"{lack} Please vote."))

    night.update(raises(Kind.RAISED, "it has 7 bytes, " * 30))
    night.check(raises(Kind.RAISED, "it has 700 bytes, " * 30))


def test_a_crash_now_and_then_excuses_no_dead_op(night):
    by_chance = {"message": "command buffer exhausted", "signal": "SIGABRT", "alone": False}
    night.update(night.run(at(STEPPED, Kind.CRASH, **by_chance)))

    night.check(night.run(at(TRANSPOSED, Kind.CRASH, **by_chance)))
    night.check(night.run(), code=0)
    night.check(night.run(at(STEPPED, Kind.CRASH, **by_chance | {"message": "boom"})), code=1)
    night.check(night.run(at("every case", Kind.CRASH, **by_chance | {"alone": True})), code=1)


def test_stale_state_excuses_no_failure_that_repeats_in_a_fresh_child(night):
    night.update(night.run(at(STEPPED, Kind.WRONG_VALUES, alone=False, again=True)))

    assert not any(entry.is_unbounded for entry in night.entries())
    night.check(night.run(at(TRANSPOSED, Kind.WRONG_VALUES, alone=False, again=True)))
    night.check(night.run(at(STEPPED, Kind.WRONG_VALUES, alone=True)), code=1)


@pytest.mark.parametrize("order", ["passing first", "failing first", "listed already"])
def test_platforms_that_look_alike_give_no_flaky_entry_for_a_whole_op(night, order):
    def run(fault, system, tier="smoke"):
        return night.run(fault, mac(system=system), tier=tier)

    if order == "listed already":
        night.update(run(always, "one"))
    runs = [run(always, "one"), run(lambda facts: None, "other")]
    if order == "passing first":
        runs = [runs[1], run(always, "one")]
    night.update(*runs)

    night.check(*runs)
    assert not any(entry.is_unbounded for entry in night.entries())
    night.check(run(always, "one", tier="ci"), code=1)


def test_a_failure_that_wavers_under_a_seed_excuses_nothing_in_the_fixed_plan(night):
    runs = night.run(when_offset, seed=1), night.run(seed=1)
    night.update(*runs)

    night.check(*runs)
    night.check(night.run(when_offset), code=1)


def test_a_crash_that_became_a_refusal_is_excused_no_longer(night):
    def when_mixed(result):
        return night.run(lambda facts: facts["mixed"] == "true" and result, ops="add")

    night.update(when_mixed(Kind.CRASH))
    night.update(when_mixed({"status": Status.REFUSED, "reason": Reason.DEVICE_REFUSES}))

    night.check(when_mixed(Kind.CRASH), code=1)


def test_an_entry_excuses_nothing_that_the_budget_left_untried(night):
    spent = {"status": Status.NOT_RUN, "reason": Reason.OUT_OF_TIME}
    night.update(night.run(lambda facts: always(facts) if facts["dtype"] == "float32" else spent))

    night.check(night.run(always, dtypes=("float32",)))
    night.check(night.run(always, dtypes=("int8",)), code=1)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_one_stray_signal_is_no_baseline(night, tmp_path, name):
    run = night.run(at(STEPPED, Kind.CRASH, signal=name, alone=False))
    night.update(run)
    assert not (tmp_path / "xfail").exists() or not night.entries()
    night.check(run, code=1)


def test_except_lists_only_what_ran_and_passed(night):
    def spent_on_integers(facts):
        if facts["dtype"].startswith(("int", "uint")):
            return {"status": Status.NOT_RUN, "reason": Reason.OUT_OF_TIME}
        return when_offset(facts)

    night.update(night.run(spent_on_integers))
    night.update(night.run(when_offset, dtypes=("float32",)))
    assert "except" not in night.text()


def test_a_live_run_confirms_what_a_flaky_entry_would_excuse(mpsdiff, standin):
    run = ["run", "--op", "nn.functional.gelu", "--dtype", "float32", "--tier", "ci"]
    run += [*SAMPLE, "--check", "backward,sequence"]
    stale = ["core-gelu-cache-key-omits-approximate"]
    assert mpsdiff(*run, "--out", "first.jsonl", env=standin(faults=stale)).returncode == 1
    assert mpsdiff("xfail", "update", "first.jsonl", "--write").returncode == 0

    assert mpsdiff(*run, env=standin(faults=stale)).returncode == 0
    assert mpsdiff(*run, env=standin(faults=[*stale, "core-gelu-grad-after-sum"])).returncode == 1
