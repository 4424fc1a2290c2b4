"""What makes a run quick changes no outcome: cases sent ahead, queued copies, kept references."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harness.execution.device import Device
from harness.execution.observation import Observation
from harness.isolation import hazards
from harness.isolation.memory import MemoryBudget
from harness.judge import references, values
from harness.judge.spec_case import SpecExperiment
from harness.model.kinds import Kind
from harness.model.status import Status
from harness.plan.resolve import case_named
from harness.plan.selection import Plan, Selection
from harness.spec.catalog import load_catalog
from harness.tensors.store import Store
from tests.engine.support import OUT, SAMPLE, cases, not_passed, outcomes_in

EXP = ["run", *SAMPLE, "--op", "exp", "--tier", "ci", *OUT]


def test_a_line_on_stderr_falls_on_its_own_case_amid_a_cell(mpsdiff, standin, tmp_path):
    env = standin(faults=["large-input-falls-back"])
    assert mpsdiff(*EXP, "--dtype", "floats", env=env).returncode == 1
    outcomes = outcomes_in(tmp_path).values()
    large = {each.id for each in outcomes if each.size > 1000 and each.check != "inplace"}
    assert len(large) > 2
    assert {each.id for each in outcomes if each.kind is Kind.FELL_BACK} == large
    assert not_passed(tmp_path).keys() == large


def test_a_fault_in_queued_copies_is_not_blamed_on_the_op(mpsdiff, standin, tmp_path):
    ids = ["exp/forward/float16", "ceil/backward/float16", "neg/chain/float16"]
    mpsdiff("run", *SAMPLE, *cases(*ids), *OUT, env=standin(faults=["queued-copy-loses-its-tail"]))
    found = {key: each.kind or each.reason for key, each in not_passed(tmp_path).items()}
    assert len(outcomes_in(tmp_path)) == 4
    assert found == {"cpu/chain/float16": "wrong-values", "neg/chain/float16": "self-test"}


def test_only_the_first_hang_of_an_op_takes_the_whole_timeout(mpsdiff, standin, tmp_path):
    ids = cases(
        "exp/forward/float32",
        "exp/forward/float32/input.layout:transposed",
        "exp/forward/float32/input.layout:stepped",
        "exp/forward/float16/input.layout:transposed",
    )
    env = standin(faults=["strided-input-hangs"])
    mpsdiff("run", *SAMPLE, *ids, "--timeout", "8", *OUT, env=env)
    first, *later = not_passed(tmp_path).values()
    assert (first.detail, first.evidence.alone) == ("no reply in 8 s", True)
    assert [(each.kind, each.detail) for each in later] == [(Kind.HANG, "no reply in 6 s")] * 2


def test_a_case_that_needs_all_the_memory_gets_its_turn_among_workers(mpsdiff, standin, tmp_path):
    large = "exp/forward/float32/S:30000000"
    words = [*SAMPLE, "--tier", "ci", *cases(large, "add/*"), "--max-memory", "1500MB", "-n", "2"]
    assert mpsdiff("run", *words, *OUT, env=standin()).returncode == 0
    assert outcomes_in(tmp_path)[large].status is Status.PASS


def test_a_large_case_waits_only_for_the_shares_that_it_needs(tmp_path):
    slow, large, late = (MemoryBudget(300, workers=3, folder=tmp_path) for _ in range(3))
    assert slow.take_turn(0) == 100
    assert large.take_turn(101) == 200

    with ThreadPoolExecutor() as threads:
        turn = threads.submit(late.take_turn, 0)
        while not large.is_awaited():
            assert not turn.done()
        large.end_turn()
        assert turn.result() == 100


@pytest.mark.parametrize(
    ("case_id", "is_a_hazard"),
    [
        ("gather/error/float32/error:bad-index", True),
        ("gather/outside/float32/input.shape:shorter_last", True),
        ("masked_scatter/outside/float32/source.shape:empty_last", True),
        ("nn.functional.binary_cross_entropy/error/float32/error:not-a-probability", True),
        ("nn.functional.binary_cross_entropy/outside/float32/input.values:beyond", True),
        ("gather/forward/float32", False),
        ("add/error/float32/error:no-broadcast", False),
    ],
)
def test_only_a_shared_cuda_gpu_is_spared_the_calls_that_may_fault_it(case_id, is_a_hazard):
    case = case_named(load_catalog(()), case_id)

    assert bool(hazards.excuse(case, "cuda", is_shared=True)) is is_a_hazard
    assert hazards.excuse(case, "cuda", is_shared=False) is None
    assert hazards.excuse(case, "mps", is_shared=True) is None


def test_cells_that_another_plugin_skips_leave_no_outcome(standin, tmp_path):
    (tmp_path / "conftest.py").write_text(
        "import pytest\n"
        "def pytest_collection_modifyitems(items):\n"
        "    items[1].add_marker(pytest.mark.skip)\n"
    )
    words = ["-p", "harness.plugin", *EXP[1:], "--dtype", "floats"]
    command = [sys.executable, "-m", "pytest", *words]
    subprocess.run(command, cwd=tmp_path, env=os.environ | standin(), capture_output=True)
    assert {each.dtype for each in outcomes_in(tmp_path).values()} == {"float32", "bfloat16"}
    assert not not_passed(tmp_path)


@pytest.fixture
def one_thread():
    """As in the child. With more, the CPU accumulates in an order that varies."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.mark.usefixtures("one_thread")
@pytest.mark.parametrize("op", ["add", "addmm", "clamp", "where", "index_put", "nn.LayerNorm"])
def test_a_kept_reference_is_the_one_that_the_case_itself_gives(op):
    plan = Plan(Selection(tier="ci", ops=[op], dtypes=["float32", "int64"]))
    cpu, kept = Device("cpu"), references.References(references.BUDGET)
    shared = []
    for case in (case for cell in plan.cells for case in plan.cases(cell)):
        own = SpecExperiment(case, cpu).expected
        given = SpecExperiment(case, cpu, references=kept).expected
        if not isinstance(own, Observation):
            assert given == own
            continue
        assert given.values.keys() == own.values.keys(), case.id
        assert given.placements == own.placements, case.id
        assert values.all_identical(given, own), case.id
        shared.append(given)
    assert len(set(map(id, shared))) < len(shared)


def test_a_write_to_a_large_operand_reaches_neither_the_other_side_nor_the_next_case(
    mpsdiff, standin, tmp_path
):
    ids = ["exp/inplace/float32/S:20000000", "exp/forward/float32/S:20000000"]
    assert mpsdiff("run", *SAMPLE, *cases(*ids), *OUT, env=standin()).returncode == 0
    outcomes = outcomes_in(tmp_path)
    assert [outcomes[each].status for each in ids] == [Status.PASS] * 2


@pytest.mark.parametrize("op", ["cumsum", "addmm"])
def test_a_cell_has_the_same_cases_whatever_was_planned_before_it(op):
    selection = Selection(tier="ci", ops=[op], dtypes=["float32", "float16", "int64"])
    first, second = Plan(selection), Plan(selection)

    forwards = [list(first.cases(cell)) for cell in first.cells]
    backwards = [list(second.cases(cell)) for cell in reversed(second.cells)]

    assert len(forwards) == 3
    assert forwards == backwards[::-1]


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 80_000))))
def test_a_store_keeps_to_its_budget_and_gives_back_what_was_put(requests):
    store, sizes = Store(100_000), {}
    for key, size in requests:
        if store.get(key) is None:
            sizes[key] = size
            store.put(key, (key, size), size)
    kept = [entry for entry in map(store.get, sizes) if entry]
    assert set(kept) <= set(sizes.items())
    assert sum(size for _, size in kept) <= 100_000


def test_a_torch_without_bytecode_gets_it_in_the_cache(mpsdiff, tmp_path):
    source = tmp_path / "site" / "torch"
    source.mkdir(parents=True)
    (source / "__init__.py").write_text("raise ImportError('as far as a stub goes')\n")
    env = {
        "PYTHONPATH": str(source.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
    }
    assert "as far as a stub goes" in mpsdiff("env", env=env).stderr
    assert not list(source.rglob("*.pyc"))
    assert any(each.parent.name == "torch" for each in (tmp_path / "cache").rglob("*.pyc"))
