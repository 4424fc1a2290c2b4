import subprocess
import sys
from pathlib import Path

import pytest

from harness.execution.device import Device
from harness.execution.execution import Execution, Side
from harness.isolation.runner import Runner
from harness.judge.values import comparable
from harness.model.errors import InputError
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.model.wire import ChildOptions
from harness.plan.samples import SamplePlan
from harness.plan.selection import Selection
from harness.results.run import read_run
from harness.spec.catalog import load_catalog

FAULTS = Path(__file__).with_name("faults.py")


@pytest.fixture(scope="module")
def runner():
    with Runner(ChildOptions("cpu"), timeout=600) as runner:
        yield runner


@pytest.fixture(scope="module")
def select(runner):
    catalog = load_catalog()

    def cases(**selection):
        plan = SamplePlan(Selection(opinfo=True, **selection), runner.ask, catalog)
        return [case for cell in plan.cells for case in plan.cases(cell)]

    return cases


def test_a_run_finds_a_wrong_gradient_and_raises_no_other_alarm(mpsdiff, standin, tmp_path):
    env = standin(faults=["gelu-gradient-is-doubled"], catalogue=[FAULTS])
    ops = (
        "nn.functional.gelu,view,empty,bernoulli,nn.functional.dropout,"
        "arange,double,tensor_split,__getitem__"
    )
    done = mpsdiff(
        "run",
        "--opinfo",
        "--op",
        ops,
        "--dtype=float32",
        "--xfail=none",
        "--out=run.jsonl",
        env=env,
    )
    outcomes = read_run(tmp_path / "run.jsonl").outcomes.values()
    failed = [each for each in outcomes if each.status not in (Status.PASS, Status.REFUSED)]
    assert done.returncode == 1
    assert {each.op for each in outcomes} == set(ops.split(","))
    assert {(each.op, each.check, each.kind) for each in failed} == {
        ("nn.functional.gelu", "backward", Kind.WRONG_VALUES)
    }
    assert f"again: mpsdiff run --case {failed[0].id} " in done.stdout


def test_an_id_needs_no_flag_and_the_parent_never_imports_torch(tmp_path):
    wanted = "div/backward/float16/variant:trunc_rounding/opinfo:3"
    code = (
        f"import sys, harness.cli as c; c.main(['list', '--case', {wanted!r}]); "
        "print('torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == [wanted, "False"], done.stderr


def test_an_id_names_the_same_values_whatever_came_before(select):
    alone = select(cases=["add/forward/float32/opinfo:3"])
    among_others = {case.id: case for case in select(ops=["abs", "add"], dtypes=["floats"])}
    assert alone == [among_others["add/forward/float32/opinfo:3"]]


def test_the_selection_flags_apply(select):
    cases = select(ops=["absolute", "F.gelu"], dtypes=["half"], checks=["backward"])
    assert {(case.op, case.check, case.dtype) for case in cases} == {
        ("abs", "backward", "float16"),
        ("nn.functional.gelu", "backward", "float16"),
    }
    shards = [select(ops=["a?s", "add"], shard=f"{i}/2") for i in (1, 2)]
    assert sorted(case.id for shard in shards for case in shard) == sorted(
        c.id for c in select(ops=["a?s", "add"])
    )
    assert {case.id for case in select(cases=["add/*/int8/opinfo:[01]"])} == {
        f"add/forward/int8/opinfo:{i}" for i in (0, 1)
    }


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("ceil", {("exact", None)}),
        ("empty_like", {("metadata", None)}),
        ("randn", {("random", None)}),
        ("linalg.svd", {("accumulating", "svd")}),
        ("median", {("exact", None), ("exact", "selection")}),
    ],
)
def test_the_spec_says_how_to_compare(select, op, expected):
    assert {
        (c.comparison.rule, c.comparison.property) for c in select(ops=[op], dtypes=["float32"])
    } == expected


def test_only_the_samples_that_draw_are_judged_as_random(select):
    for case in select(ops=["nn.functional.dropout"], dtypes=["float32"]):
        arguments = dict(case.call.arguments)
        draws = arguments.get("training", True) and 0 < arguments.get("p", 0.5) < 1
        assert (case.comparison.rule == "random") == draws, case.id


def test_solvers_that_only_the_cpu_has_are_left_out(select):
    cases = select(ops=["linalg.lstsq"], dtypes=["float32"], checks=["forward"])
    assert {dict(case.call.arguments)["driver"] for case in cases} == {"gels"}


@pytest.mark.parametrize("op", ["kthvalue", "topk", "median", "sort"])
def test_a_property_finds_the_dimension_of_a_sample(select, op):
    for case in (each for each in select(ops=[op], dtypes=["int8"]) if each.comparison.property):
        seen = Execution(case, Side(), Device("cpu")).observe()
        found = {output.name: value for output, value in comparable(case, seen).items()}
        assert (
            found["input at the indices"].flatten().tolist() == found["values"].flatten().tolist()
        ), case.id


def test_a_sample_keeps_its_strides(select):
    operands = [
        each for case in select(ops=["clone"], dtypes=["float32"]) for each in case.operands
    ]
    operands += [
        each for case in select(ops=["as_strided"], dtypes=["float32"]) for each in case.operands
    ]
    assert any(each.layout.offset or each.layout.name == "stated" for each in operands)


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        ({"ops": ["ad"]}, "Did you mean 'add'"),
        ({"cases": ["add/forward/float32/opinfo:9999"]}, "has no sample"),
        ({"cases": ["nothing/forward/float32/opinfo:0"]}, "has no sample"),
        ({"cases": ["add/forward/float32"]}, "is no OpInfo sample"),
    ],
)
def test_a_bad_selection_is_refused(select, selection, words):
    with pytest.raises(InputError, match=words):
        select(**selection)
