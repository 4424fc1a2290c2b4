"""Nothing but a right answer passes, and nothing but its own fault is blamed on the CPU."""

import csv
import platform
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harness.judge.blame import RULES, judge
from harness.live.cases import case_of
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation
from harness.live.overloads import Overloads
from harness.model.evidence import Aspect, Role
from harness.model.status import Reason, Status
from harness.results.run import read_run
from harness.spec.catalog import shipped_kernel_specs
from tests.conftest import TESTS, run_mpsdiff
from tests.engine.support import OUT, cases, outcomes_in

FOLDER = TESTS / "specs" / "deceivers"
DECEIVERS = ["--specs", FOLDER, "--import", FOLDER / "deceivers.py"]
LUCK = [TESTS / "trust" / "luck.py"]
MIXED = "y.dtype:float16"
STEPPED = "x.layout:stepped"
HOLDERS = [
    "",
    "/holder:named",
    "/holder:object",
    "/holder:slots",
    "/holder:mapping",
    "/holder:nested",
    "/holder:list",
    "/holder:queue",
    "/holder:module",
]

# For each case: a kind of failure, a reason, or `pass`.
EXPECTED = {
    "mean_without_gradient/backward/float32": "wrong-values",
    "mean_without_gradient/backward/float16": "wrong-values",
    "mean_without_gradient/backward/bfloat16": "wrong-values",
    "small_result_is_zero/forward/float32": "wrong-values",
    f"raises_if_mixed/forward/float32/{MIXED}": "raised",
    f"raises_if_mixed/forward/float32/message:assertion/{MIXED}": "raised",
    f"raises_if_mixed/forward/float32/message:incidental/{MIXED}": "raised",
    f"raises_if_mixed/forward/float32/message:objecting/{MIXED}": "raised",
    f"raises_if_mixed/forward/float32/message:recognised/{MIXED}": "device-refuses",
    f"raises_if_mixed/forward/float32/message:expecting/{MIXED}": "device-refuses",
    f"raises_if_mixed/forward/float32/message:stated/{MIXED}": "device-refuses",
    f"raises_if_mixed/forward/float32/message:stated_assertion/{MIXED}": "raised",
    f"raises_if_mixed/forward/float32/message:stated_memory/{MIXED}": "raised",
    f"rejects_if_mixed/forward/float32/{MIXED}": "device-refuses",
    f"rejects_if_mixed/forward/float32/message:assertion/{MIXED}": "raised",
    f"both_raise_if_mixed/forward/float32/message:stated_assertion/{MIXED}": "wrong-error",
    f"both_raise_if_mixed/forward/float32/{MIXED}": "wrong-error",
    f"both_raise_if_mixed/forward/float32/message:assertion/{MIXED}": "wrong-error",
    f"both_raise_if_mixed/forward/float32/message:recognised/{MIXED}": "device-refuses",
    f"promises_to_mix/forward/float32/message:recognised/{MIXED}": "raised",
    "optional_and_refused/forward/float32": "device-refuses",
    "optional_and_broken/forward/float32": "raised",
    "small_and_out_of_memory/forward/float32": "raised",
    "small_and_out_of_memory/forward/float32/message:absurd": "raised",
    "large_and_out_of_memory/forward/float32": "out-of-memory",
    "large_and_out_of_memory/forward/float32/message:absurd": "raised",
    f"raises_if_strided/forward/float32/{STEPPED}": "cpu-fails-alike",
    f"raises_if_strided/forward/float32/on_device:boom/{STEPPED}": "raised",
    f"is_off_if_strided/forward/float32/{STEPPED}": "cpu-fails-alike",
    f"is_off_if_strided/forward/float32/on_device:2/{STEPPED}": "wrong-values",
    f"reads_new_memory_if_strided/forward/float32/{STEPPED}": "cpu-fails-alike",
    f"reads_new_memory_if_strided/forward/float32/wrong_on_device:1/{STEPPED}": "wrong-values",
    **{f"held/forward/float32{holder}": "pass" for holder in HOLDERS},
    **{f"held/forward/float32/excess:1{holder}": "wrong-values" for holder in HOLDERS},
    "held/forward/float32/holder:opaque": "not-comparable",
}


@pytest.fixture(scope="module")
def folder(standin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deceivers")
    done = run_mpsdiff("run", *DECEIVERS, *cases(*EXPECTED), *OUT, cwd=folder, env=standin())
    assert done.returncode == 3, done.stdout + done.stderr  # for the result that cannot be read
    return folder


@pytest.mark.parametrize("case_id", EXPECTED)
def test_a_deceiver_gets_its_due(folder, case_id):
    outcome = outcomes_in(folder)[case_id]
    assert (outcome.kind or outcome.reason or outcome.status) == EXPECTED[case_id], outcome.detail


def test_a_failure_is_stored_as_data(folder):
    evidence = outcomes_in(folder)["mean_without_gradient/backward/float32"].known
    assert (evidence.aspect, evidence.role) == (Aspect.VALUES, Role.GRADIENT)
    assert evidence.result == "grad of x"
    assert evidence.wrong > 69000
    assert 0 < evidence.tolerance.atol < 1e-8


def test_what_is_refused_does_not_work(folder):
    run_mpsdiff("report", "run.jsonl", "--out", "site", cwd=folder)
    rows = csv.reader((folder / "site" / "support.csv").read_text().splitlines())
    assert ["optional_and_refused", "float32", "unsupported"] in rows


def test_a_script_has_the_judges_tolerance(mpsdiff, standin, tmp_path):
    case_id = "mean_without_gradient/backward/float32"
    mpsdiff("run", *DECEIVERS, *cases(case_id), *OUT, env=standin())
    tolerance = outcomes_in(tmp_path)[case_id].known.tolerance
    script = mpsdiff("repro", case_id, *DECEIVERS, env=standin()).stdout
    assert f"({tolerance.rtol}, {tolerance.atol})" in script


def test_an_abort_that_lands_in_the_reference_is_the_devices(mpsdiff, standin, tmp_path):
    selection = ["--op", "aborts_in_the_next_reference", "--tier", "ci"]
    done = mpsdiff("run", *DECEIVERS, *selection, *OUT, env=standin())
    found = {each.kind or each.status for each in outcomes_in(tmp_path).values()}
    assert done.returncode == 1
    assert "crash" in found
    assert Status.REFERENCE_FAILED not in found


def test_a_listed_hang_does_not_hide_the_rest_of_its_cell(mpsdiff, standin, tmp_path):
    op = "hangs_if_small_and_is_wrong_if_large"
    (tmp_path / "xfail").mkdir()
    (tmp_path / "xfail" / "common.yaml").write_text(
        f"version: 1\nentries:\n- {{op: {op}, where: {{S: 3x4x5}}, expect: hang, reason: Known.}}\n"
    )
    selection = ["--op", op, "--tier", "ci", "--timeout", "3"]

    done = mpsdiff("run", *DECEIVERS, *selection, "--out", "run.jsonl", env=standin())

    outcomes = read_run(tmp_path / "run.jsonl").outcomes.values()
    assert done.returncode == 1
    assert any(each.kind == "wrong-values" for each in outcomes)
    assert any(each.reason is Reason.LIKELY_REPEAT for each in outcomes)


def outcome_of(op, arguments, result):
    """Of a watched call that returned this."""
    call = Invocation.of(Overloads(shipped_kernel_specs()).of(op), arguments, {})
    return judge(LiveExperiment(call, case_of(call, "cpu")).returned(result))


def status_of(op, arguments, result):
    return outcome_of(op, arguments, result).status


@given(
    st.sampled_from(["sum", "cumsum", "mm", "add"]),
    st.sampled_from([torch.float32, torch.bfloat16]),
    st.integers(-90, 90),
)
def test_the_bound_scales_with_the_data(name, dtype, exponent):
    generator = torch.Generator().manual_seed(0)
    x, y = (torch.rand(6, 6, generator=generator).to(dtype) for _ in range(2))
    scale = 2.0**exponent
    op, arguments = {
        "sum": (torch.ops.aten.sum.default, (x * scale,)),
        "cumsum": (torch.ops.aten.cumsum.default, (x * scale, 0)),
        "mm": (torch.ops.aten.mm.default, (x * scale, y)),
        "add": (torch.ops.aten.add.Tensor, (x * scale, y * scale)),
    }[name]
    right = op(*arguments)
    one_step_off = torch.nextafter(right, torch.zeros_like(right))

    assert status_of(op, arguments, one_step_off) is Status.PASS
    assert status_of(op, arguments, right * 0.75) is Status.FAIL
    assert status_of(op, arguments, torch.zeros_like(right)) is Status.FAIL


def test_the_manual_shows_the_rules_as_they_stand():
    page = (TESTS.parent / "docs" / "judge.md").read_text()
    shown = re.findall(r"^\| \d+ \| (.*) \| `(.*)` \|$", page, re.MULTILINE)
    assert shown == [(rule.when, rule.then) for rule in RULES]


@pytest.mark.parametrize("garbage", ["0", "1", "165"])
def test_the_cpus_reads_of_stray_memory_are_never_the_devices(mpsdiff, standin, garbage):
    """The stand-in runs the CPU's kernels, and glibc fills what is allocated or freed."""
    ids = [
        "median/backward/float32/variant:along/S:1x1x1x1x15/dim:4/input.layout:expanded_last"
        "/input.values:negative/keepdim:true",
        "nanmedian/backward/float32/variant:along/S:129/gradient:sum/input.layout:expanded"
        "/input.values:thresholds/keepdim:true",
        "_native_batch_norm_legit/out/float32/variant:statistics/input.layout:expanded_all"
        "/out.layout:resized",
    ]
    done = mpsdiff("run", *cases(*ids), *OUT, env=standin() | {"MALLOC_PERTURB_": garbage})
    assert "new failure" not in done.stdout
    assert "3 cases" in done.stdout, done.stdout + done.stderr


def test_a_result_that_the_cpu_never_writes_is_no_reference(tmp_path, mpsdiff, standin):
    """For an empty batch, the CPU leaves the mean as it was allocated. The device gives NaN."""
    empty, full = (
        f"nn.functional.multi_margin_loss/{rest}"
        for rest in ("outside/float32/B:0", "forward/float32")
    )
    device = standin(faults=["mean-is-nan"], catalogue=LUCK)

    mpsdiff("run", *cases(empty, full), *OUT, env=device | {"MALLOC_PERTURB_": "255"})  # zeros

    outcomes = outcomes_in(tmp_path)
    assert outcomes[empty].reason is Reason.CPU_FAILS_ALIKE
    assert outcomes[full].status is Status.FAIL


def test_a_second_call_is_blamed_as_a_first_is(tmp_path, mpsdiff, standin):
    """The CPU's median misreads a stride of 0, and stray memory can make it right by luck."""
    expanded = "median/sequence/float32/variant:along/S:129/history:repeat/input.layout:expanded"
    plain = "median/sequence/float32/variant:along/history:repeat"
    device = standin(faults=["only-the-first-median-is-right"], catalogue=LUCK)

    mpsdiff("run", *cases(expanded, plain), *OUT, env=device)

    outcomes = outcomes_in(tmp_path)
    assert outcomes[expanded].reason is Reason.CPU_FAILS_ALIKE
    assert outcomes[plain].status is Status.FAIL
    assert outcomes[expanded].known.second_call and outcomes[plain].known.second_call


STRAY_READERS = """\
import torch
def on_the_cpu(kernel):
    return lambda x: kernel(x) if x.device.type == "cpu" else x * torch.nan
@on_the_cpu
def sound(x):
    return x.clone()
@on_the_cpu
def reads_scratch(x):
    return x + 0 * torch.empty(0).set_(torch.UntypedStorage(16384))[100]
@on_the_cpu
def reads_past_its_copy(x):
    behind = torch.empty(0).set_(x.contiguous().untyped_storage())[200:201]
    return x + 0 * behind.sum()
def reads_if_strided(x):
    if x.device.type != "cpu":
        return torch.cat([x[:1] * torch.nan, x[1:]])
    return x.clone() if x.is_contiguous() else reads_scratch(x)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="no other malloc fills on request")
def test_a_cpu_that_is_right_only_by_what_memory_holds_is_blamed(tmp_path, mpsdiff, standin):
    """The device gives NaN. The CPU's stray numbers are finite, and it multiplies them by zero."""
    ops = "sound", "reads_scratch", "reads_past_its_copy"
    specs = [f"  {op}: {{call: stray.{op}, args: {{x: {{shape: [8]}}}}}}" for op in ops]
    (tmp_path / "stray.py").write_text(STRAY_READERS)
    (tmp_path / "stray.yaml").write_text("\n".join(["version: 2", "ops:", *specs]))
    own = "--specs", "stray.yaml", "--import", "stray.py"
    ids = [f"{op}/forward/float32{laid}" for op in ops for laid in ("", f"/{STEPPED}")]

    mpsdiff("run", *own, *cases(*ids), *OUT, env=standin() | {"MALLOC_PERTURB_": "255"})

    outcomes = outcomes_in(tmp_path)
    assert [outcomes[each].status for each in ids[:2]] == [Status.FAIL] * 2
    assert [outcomes[each].reason for each in ids[2:]] == [Reason.CPU_FAILS_ALIKE] * 4


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="no other malloc fills on request")
def test_the_cpu_is_blamed_where_its_scratch_space_holds_nan_already(tmp_path, mpsdiff, standin):
    """Its strided kernel gives NaN everywhere, and the device's in one place."""
    spec = "reads_if_strided: {call: stray.reads_if_strided, args: {x: {shape: [8]}}}"
    nan_in_new_memory = "import ctypes; ctypes.CDLL(None).mallopt(-6, 256)\n"
    (tmp_path / "stray.py").write_text(nan_in_new_memory + STRAY_READERS)
    (tmp_path / "stray.yaml").write_text(f"version: 2\nops:\n  {spec}")
    own = "--specs", "stray.yaml", "--import", "stray.py"
    case = f"reads_if_strided/forward/float32/{STEPPED}"

    mpsdiff("run", *own, *cases(case), *OUT, env=standin() | {"MALLOC_PERTURB_": "256"})

    assert outcomes_in(tmp_path)[case].reason is Reason.CPU_FAILS_ALIKE


def test_honest_answers_of_the_nightly_tier_raise_no_alarm(tmp_path, mpsdiff, standin):
    other_half = "dot/autocast/float32/autocast:bfloat16/input.dtype:float16"
    # The stand-in's attention rounds otherwise than the CPU's, and so crosses one ReLU's kink.
    kink = (
        "nn.TransformerEncoderLayer/backward/bfloat16/N:1028/activation:relu/batch_first:false"
        "/src.layout:chunk/src.values:ascending/src_key_padding_mask:tensor.N.L.bool"
    )

    mpsdiff("run", *cases(other_half, kink), *OUT, env=standin())

    outcomes = outcomes_in(tmp_path)
    assert (outcomes[other_half].status, outcomes[kink].status) == (Status.REFUSED, Status.PASS)
