"""What a real device does besides computing wrongly."""

from harness.model.kinds import Kind
from harness.model.status import Status
from harness.results.run import read_run
from tests.engine.support import (
    OUT,
    SAMPLE,
    STEPPED_EXP,
    cases,
    not_passed,
    outcomes_in,
    processes_in,
)


def test_faults_that_only_print_or_come_late_fall_on_their_own_case(mpsdiff, standin, tmp_path):
    faults = [
        "gpu-fault-only-prints",
        "good-call-raises-at-synchronize",
        "bad-index-raises-at-synchronize",
        "falls-back-with-one-warning",
    ]
    failing = {
        STEPPED_EXP: Kind.GPU_FAULT,
        "ceil/forward/float32/input.layout:stepped": Kind.RAISED,
        "mm/forward/float32": Kind.FELL_BACK,
        "mm/forward/float16": Kind.FELL_BACK,
    }
    passing = [
        "exp/forward/float32",
        "ceil/forward/float32",
        "nn.functional.embedding/error/float32/error:bad-index",
    ]
    done = mpsdiff("run", *SAMPLE, *cases(*failing, *passing), *OUT, env=standin(faults=faults))
    assert done.returncode == 1
    assert {key: outcome.kind for key, outcome in not_passed(tmp_path).items()} == failing
    assert len(outcomes_in(tmp_path)) == 7
    assert "Internal Error (0000000e" in done.stdout


def test_flushed_subnormals_and_a_flood_of_stderr_raise_no_alarm(mpsdiff, standin, tmp_path):
    ids = [
        f"{op}/forward/{dtype}/input.values:subnormal"
        for op in ("ceil", "exp")
        for dtype in ("float32", "bfloat16")
    ]
    ids += ["exp/forward/float32/input.values:large", STEPPED_EXP]
    done = mpsdiff(
        "run",
        *SAMPLE,
        *cases(*ids),
        *OUT,
        env=standin(faults=["stderr-floods", "subnormals-are-flushed"]),
    )
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "run.jsonl").stat().st_size < 10_000


def test_the_plan_finds_a_result_that_depends_on_recycled_memory(mpsdiff, standin, tmp_path):
    env = standin(faults=["empty-sum-reads-recycled-memory"])
    mpsdiff(
        "run", *SAMPLE, "--op", "sum", "--dtype", "float32", "--tier", "ci", "-x", *OUT, env=env
    )
    [failed] = not_passed(tmp_path).values()
    assert "history:dirty" in failed.id and failed.evidence.alone


def test_a_late_crash_is_a_failure_that_names_the_earlier_cases(mpsdiff, standin, tmp_path):
    cause = "neg/forward/float32/input.layout:stepped"
    later = [f"neg/forward/float32/S:{n}" for n in (2, 3, 4, 5)]
    done = mpsdiff(
        "run",
        *SAMPLE,
        *cases(cause, *later),
        *OUT,
        env=standin(faults=["crash-comes-three-calls-late"]),
    )
    [crash] = not_passed(tmp_path).values()
    assert (done.returncode, crash.id, crash.kind) == (1, later[2], Kind.CRASH)
    assert (crash.evidence.alone, crash.evidence.earlier) == (False, [cause, *later[:2]])


def test_a_crash_at_exit_is_reported(mpsdiff, standin, tmp_path):
    done = mpsdiff(
        "run", *SAMPLE, *cases("neg/forward/float32"), *OUT, env=standin(faults=["crash-at-exit"])
    )
    assert (done.returncode, list(not_passed(tmp_path))) == (1, ["neg/exit/float32"])
    assert "a graph outlived its device" in done.stdout


def test_a_hang_costs_one_case(mpsdiff, standin, tmp_path):
    ids = cases(STEPPED_EXP, "exp/forward/float16")
    done = mpsdiff(
        "run", *SAMPLE, *ids, "--timeout", "3", *OUT, env=standin(faults=["kernel-hangs"])
    )
    assert done.returncode == 1
    assert [outcome.kind for outcome in outcomes_in(tmp_path).values()] == [Kind.HANG, None]
    assert not processes_in(tmp_path)


def test_a_child_that_eats_memory_is_stopped(mpsdiff, standin, tmp_path):
    ids = cases(STEPPED_EXP, "exp/forward/float32", "exp/forward/float32/S:1000000000")
    done = mpsdiff(
        "run", *SAMPLE, *ids, "--max-memory", "1GB", *OUT, env=standin(faults=["memory-is-eaten"])
    )
    found = [each.kind or each.status for each in outcomes_in(tmp_path).values()]
    assert done.returncode == 1
    assert found == [Kind.CRASH, Status.PASS, Status.NOT_RUN]


def test_a_gpu_that_vanishes_is_not_replaced_by_the_cpu(mpsdiff, standin, tmp_path):
    (tmp_path / "vanishes.py").write_text(
        "import pathlib, torch\n"
        "if pathlib.Path('broken.happened').exists():\n"
        "    torch.backends.mps.is_available = lambda: False\n"
    )
    selection = "--op", "exp", "--tier", "ci", "--import", "vanishes.py"

    done = mpsdiff("run", *SAMPLE, *selection, *OUT, env=standin(faults=["gpu-stays-broken"]))

    assert done.returncode == 2 and "stays broken" in done.stderr
    assert not read_run(tmp_path / "run.jsonl").is_complete


def test_a_gpu_that_stays_broken_stops_the_run(mpsdiff, standin, tmp_path):
    done = mpsdiff(
        "run",
        *SAMPLE,
        "--op",
        "exp",
        "--tier",
        "ci",
        *OUT,
        env=standin(faults=["gpu-stays-broken"]),
    )
    assert done.returncode == 2 and "stays broken" in done.stderr
    assert [outcome.kind for outcome in not_passed(tmp_path).values()] == [Kind.CRASH]
    assert not read_run(tmp_path / "run.jsonl").is_complete
    assert not processes_in(tmp_path)


def test_a_crash_of_the_reference_is_not_blamed_on_the_device(mpsdiff, standin, tmp_path):
    (tmp_path / "own.py").write_text("import os\ndef dies(input):\n    os.kill(os.getpid(), 9)\n")
    (tmp_path / "own.yaml").write_text(
        "version: 1\nops:\n  neg: {like: unary}\n  abs: {like: unary, reference: own.dies}\n"
    )
    ids = cases("abs/forward/float32", "neg/forward/float32")
    done = mpsdiff("run", "--specs", "own.yaml", "--import", "own", *ids, *OUT, env=standin())
    assert done.returncode == 0
    assert not_passed(tmp_path)["abs/forward/float32"].status is Status.REFERENCE_FAILED


def test_with_three_aborting_replays_every_planned_case_has_one_outcome(mpsdiff, standin, tmp_path):
    faults = [
        "core-conv1d-channels-last-grad-aborts",
        "core-lstm-without-bias-aborts",
        "core-addcmul-mixed-dtypes-aborts",
    ]
    selection = ["--op", "nn.functional.conv1d,nn.LSTM,addcmul", "--dtype", "float32"]
    planned = mpsdiff("list", *selection).stdout.split()
    done = mpsdiff("run", *selection, "-n", "2", *OUT, env=standin(faults=faults))
    lines = (tmp_path / "run.jsonl").read_text().splitlines()
    recorded = [line.split('"')[3] for line in lines if line.startswith('{"id"')]
    assert done.returncode == 1
    assert sorted(recorded) == sorted(planned)
    crashes = [outcome for outcome in outcomes_in(tmp_path).values() if outcome.kind is Kind.CRASH]
    assert len({outcome.op for outcome in crashes}) == 3
    assert all(
        each.evidence.signal == "SIGABRT" and "failed assertion" in each.evidence.stderr
        for each in crashes
    )
