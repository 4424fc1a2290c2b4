"""Scripts build what the harness builds, and judge every kind of case."""

import os
import re
import subprocess
import sys
import unittest
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import script as scripts
from harness.child import inspection
from harness.model import dtypes, layout
from harness.model.case import Call, Case, Comparison, Operand, Values
from harness.model.evidence import Aspect, Evidence, Role, Tolerance
from harness.model.inspection import ListOperands, WriteKernelScripts
from harness.model.kernel_spec import KernelSpecs
from harness.model.kinds import Kind
from harness.model.outcome import failure
from harness.model.wire import WriteScript
from harness.plan.operands import _recipes_for
from harness.plan.resolve import case_named
from harness.spec.catalog import load_catalog
from harness.tensors.fetch import fetch
from harness.tensors.numbers import same_bits
from harness.tensors.placed import Placed, elements_of
from harness.triage.regression import regression_test
from harness.triage.words import call_lines
from tests.conftest import SAMPLE_SPECS

CATALOG = load_catalog([SAMPLE_SPECS])
CRASH = failure(Kind.CRASH, "SIGABRT")
WRONG = failure(
    Kind.WRONG_VALUES, "", Evidence(aspect=Aspect.VALUES, result="result", role=Role.RETURNED)
)


def script_for(*arguments, **named):
    return scripts.script_for(WriteScript(*arguments, **named))


def executed(script, **scope):
    try:
        exec(script, scope)
    finally:
        torch._C._set_deterministic_algorithms(False)
    return scope


def case_of(operand, target="torch.ops.aten.alias.default", **changes):
    call = Call(target, (("input", operand),))
    return replace(
        Case("op/forward/float32", "op", "forward", operand.dtype, call, Comparison("exact")),
        **changes,
    )


def plainly(tensor):
    return fetch(tensor).contiguous()


@st.composite
def operands(draw):
    dtype = draw(st.sampled_from(dtypes.GROUPS["all"]))
    shape = tuple(draw(st.lists(st.sampled_from([0, 1, 2, 3, 3, 5, 11, 11]), max_size=4)))
    laid = layout.nearest(draw(st.sampled_from(layout.LAYOUTS)), shape, dtype)
    if draw(st.integers(0, 5)) == 0:
        strides = tuple(draw(st.integers(0, 30)) for _ in shape)
        laid = layout.Layout("stated", strides, draw(st.integers(0, 9)))
    recipe = draw(st.sampled_from(_recipes_for(dtype, "elementwise", False)))
    return Operand("input", shape, dtype, laid, Values(recipe, draw(st.integers(0, 2**32 - 1))))


@settings(max_examples=300)
@given(operands(), st.booleans())
def test_an_operand_has_the_same_strides_offset_and_bits(operand, thorough):
    script = script_for(case_of(operand), "cpu", WRONG, thorough=thorough)
    made = executed(script)["run"]("cpu")
    wanted = Placed(operand, elements_of(operand), torch.clone).value

    assert made.shape == wanted.shape
    assert made.stride() == wanted.stride()
    assert made.storage_offset() == wanted.storage_offset()
    assert (made.is_conj(), made.is_neg()) == (wanted.is_conj(), wanted.is_neg())
    assert same_bits(plainly(made), plainly(wanted))
    assert "harness" not in "".join(re.findall(r"^(?:import|from) .*", script, re.MULTILINE))


@pytest.mark.parametrize("recipe", ["zeros", "ones", "ties", "special"])
def test_a_negated_complex_zero_keeps_its_sign(recipe):
    shape = (40, 30)
    laid = layout.nearest("negated", shape, "complex64")
    operand = Operand("input", shape, "complex64", laid, Values(recipe))
    wanted = torch.view_as_real(elements_of(operand))

    placed = Placed(operand, upload=torch.clone).value
    scripted = executed(script_for(case_of(operand), "cpu", WRONG))["run"]("cpu")

    for made in (placed, scripted):
        stored = torch.view_as_real(made._neg_view())
        assert same_bits(-stored, wanted)
        assert same_bits(fetch(made), elements_of(operand))


@pytest.mark.parametrize("recipe", ["ordinary", "large", "special", "invertible"])
def test_a_large_operand_keeps_the_script_short(recipe):
    operand = Operand(
        "input", (300, 300), "float32", layout.lay_out("transposed", (300, 300)), Values(recipe, 7)
    )
    assert len(script_for(case_of(operand), "mps", CRASH).splitlines()) <= 20


def test_long_stated_data_goes_beside_the_script(tmp_path):
    data = tuple(float(n * n % 1009) for n in range(900))
    operand = Operand(
        "input", (900,), "float32", layout.contiguous((900,)), Values("data", data=data)
    )
    script = script_for(case_of(operand), "cpu", folder=tmp_path)
    assert executed(script, __file__=tmp_path / "repro.py")["actual"].tolist() == list(data)
    assert len(script) < 800


def test_a_thorough_script_draws_the_result_that_was_wrong():
    operand = Operand("input", (4,), "float32", layout.contiguous((4,)), Values())
    call = Call("torch.native_dropout", (("input", operand), ("p", 0.5), ("train", True)), 3)
    case = case_of(operand, call=call, comparison=Comparison("random"))
    evidence = Evidence(aspect=Aspect.DISTRIBUTION, result="result[1]", role=Role.RETURNED)
    script = script_for(case, "cpu", failure(Kind.WRONG_VALUES, "", evidence), thorough=True)
    assert executed(script)["actual"].dtype == torch.bool


def test_a_near_miss_in_a_python_number_passes_once_fixed():
    operand = Operand("input", (), "float32", layout.contiguous(()), Values("ones"))
    worst = {"index": [], "device": "1.0000005", "reference": "1.0", "bound": "2e-7"}
    evidence = Evidence(result="result", worst=[worst], tolerance=Tolerance(1e-6, 0))
    case = case_of(operand, "torch.Tensor.item")
    script = script_for(case, "cpu", failure(Kind.IMPRECISE, "", evidence))
    assert "own bound" in script
    executed(script)


def test_a_crash_in_a_repeated_call_is_called_twice():
    case = case_named(CATALOG, "ceil/sequence/float32/history:repeat")
    assert script_for(case, "mps", CRASH).count('run("mps")') == 2


def test_a_script_knows_that_the_cpu_refuses_deterministic_mode():
    index = Operand("index", (2,), "int64", layout.contiguous((2,)), Values("zeros"))
    source = Operand("source", (2,), "float32", layout.contiguous((2,)), Values())
    arguments = ("input", replace(source, name="input")), ("index", index), ("source", source)
    case = case_of(source, call=Call("torch.put", arguments, 3), check="deterministic")
    assert "raises, as the CPU does" in script_for(case, "mps")


def test_a_draft_describes_the_destination_and_the_incoming_gradient():
    def described(text):
        case = case_named(CATALOG, text)
        return "\n".join(call_lines(case, inspection.answer(ListOperands(case))))

    out = described("neg/out/float32/S:2x3/out.layout:transposed")
    assert "out: float32, shape (2, 3), strides (1, 2)" in out
    assert "the incoming gradient of result: float32" in described("mm/backward/float32")


def test_a_functions_aten_call_gets_a_script_with_its_very_values():
    case = case_named(CATALOG, "mm/backward/float32/gradient:sum")
    request = WriteKernelScripts(WriteScript(case, "cpu", WRONG), "aten::mm", KernelSpecs())
    forward, *backward = inspection.answer(request)

    assert "torch.ops.aten.mm.default" in forward and len(backward) == 2
    wanted = executed(script_for(replace(case, gradient=None), "cpu", WRONG))["actual"]
    assert torch.equal(executed(forward)["actual"], wanted)


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("ceil/deterministic/float16", None),
        ("nn.functional.embedding/error/float32/error:bad-index", None),
        ("normal/forward/float32/S:2", None),
        ("sort/forward/float32/input.values:ties", WRONG),
        ("mm/double-backward/float32", CRASH),
    ],
)
def test_a_script_of_any_kind_becomes_a_method_that_passes_once_fixed(text, outcome):
    case = case_named(CATALOG, text)
    test = regression_test(script_for(case, "cpu", outcome), replace(WRONG, id=text))
    assert "SystemExit" not in test and "assert_close" not in test

    class TestCase(unittest.TestCase):
        """torch's own takes seconds to import."""

        def assertEqual(self, one, other, exact_dtype=True, **tolerances):
            torch.testing.assert_close(one, other, equal_nan=True, **tolerances)

    scope = executed(re.sub(r"from torch\.testing\..*", "", test), TestCase=TestCase)
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(scope["TestMPS"]).run(result)
    assert result.testsRun == 1 and result.wasSuccessful(), result.errors + result.failures


def test_text_stays_text():
    hostile = "x')\nraise SystemExit(9) #\u2028\"\\"
    operand = Operand("class", (2,), "float32", layout.contiguous((2,)), Values())
    call = Call("mpsdiff.printed", (("input", operand),))
    in_id = replace(case_of(operand), id=hostile, call=call)
    executed(script_for(in_id, "cpu", failure(Kind.WRONG_VALUES, hostile)))
    concatenation = Call("operator.add", (("a", hostile), ("b", "")), 2)
    script = script_for(replace(case_of(operand), call=concatenation), "cpu")
    assert executed(script)["actual"] == hostile


# A case of each kind, and a replay that its script must notice.
SHOWN = {
    "ceil/forward/float32/input.layout:offset": "core-ceil-ignores-offset",
    "ceil/chain/float32/input.layout:offset": "core-ceil-ignores-offset",
    "ceil/sequence/float32/history:dirty/input.layout:offset": "core-ceil-ignores-offset",
    "ceil/deterministic/float16/form:method/input.layout:offset": "core-ceil-ignores-offset",
    "ceil/forward/int64/grad_mode:inference/input.layout:detached": "core-ceil-ignores-offset",
    "neg/out/float32/out.layout:stepped": "neg-out-ignores-strides",
    "add/inplace/float16/alpha:fraction/other.dtype:float32": "add-alpha-mixed-dtypes-raises",
    "mm/backward/float32/gradient:sum": "mm-with-row-stride-zero-drops-rows",
    "mm/double-backward/float32/input.layout:expanded": "mm-with-row-stride-zero-drops-rows",
    "mm/forward/complex64/input.layout:conjugated": "mm-skips-lazy-conjugate",
    "nn.functional.gelu/sequence/float32/after:approximate:tanh": (
        "core-gelu-cache-key-omits-approximate"
    ),
    "nn.functional.embedding/error/float32/error:bad-index": "embedding-accepts-bad-index",
    "nn.LSTM/backward/float32/batch_first:true": "core-lstm-batch-first-grad-not-transposed",
    "normal/forward/float32/S:2": "normal-repeats-itself",
    "sort/forward/int64/input.values:limits": "core-sort-narrows-int64",
    "sum/forward/float32/S:0x4/dim:0": "core-sum-of-empty-not-zeroed",
}
_RUN_ALL = """
import runpy, sys
for path in sys.argv[1:]:
    try:
        runpy.run_path(path, run_name="__main__")
        print("@passes")
    except (AssertionError, RuntimeError, SystemExit):
        print("@fails")
"""


def verdicts(paths, env):
    done = subprocess.run(
        [sys.executable, "-c", _RUN_ALL, *paths],
        env=env,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return dict(zip(paths, re.findall(r"^@(\w+)", done.stdout, re.MULTILINE), strict=True))


def test_scripts_of_every_check_fail_with_a_bug_and_pass_without(standin, tmp_path):
    paths = []
    for text in SHOWN:
        paths.append(str(tmp_path / f"{text.replace('/', ' ')}.py"))
        Path(paths[-1]).write_text(script_for(case_named(CATALOG, text), "mps"))

    assert verdicts(paths, os.environ | standin()) == dict.fromkeys(paths, "passes")
    faulty = os.environ | standin(faults=set(SHOWN.values()))
    assert verdicts(paths, faulty) == dict.fromkeys(paths, "fails")


def test_a_script_ends_a_hang_by_itself(standin, tmp_path):
    case = case_named(CATALOG, "exp/forward/float32/input.layout:stepped")
    script = script_for(case, "mps", failure(Kind.HANG, "no reply"), seconds=0.5)
    env = os.environ | standin(faults=["kernel-hangs"])
    done = subprocess.run(
        [sys.executable, "-c", script], env=env, cwd=tmp_path, capture_output=True, timeout=200
    )
    assert done.returncode == 1 and b"Timeout" in done.stderr
