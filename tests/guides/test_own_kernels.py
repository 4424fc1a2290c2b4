"""docs/guides/own-kernels.md, and its example."""

import shutil

import pytest

from harness.model.kinds import Kind
from harness.model.status import Status
from harness.results.run import read_run
from tests.conftest import TESTS
from tests.guides.following import Guide


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """Of all the guide's runs, on the CPU."""
    folder = tmp_path_factory.mktemp("own")
    shutil.copytree(TESTS.parent / "examples/swiglu", folder, dirs_exist_ok=True)
    Guide("own-kernels.md", folder).follow({})
    runs = map(read_run, folder.glob("reports/*.jsonl"))
    return {name: each for run in runs for name, each in run.outcomes.items()}


@pytest.mark.parametrize("op", ["gated_block", "moments", "lookup"])
def test_plain_torch_needs_no_reference(outcomes, op):
    assert outcomes[f"{op}/forward/float32"].status is Status.PASS
    assert outcomes[f"{op}/backward/float32"].status is Status.PASS


def test_the_layouts_find_the_stride_bug_and_clear_the_mended_kernel(outcomes):
    failed = [each for each in outcomes.values() if each.status is Status.FAIL]
    assert outcomes["swiglu/forward/float32/gate.layout:transposed"].kind is Kind.WRONG_VALUES
    assert outcomes["swiglu_mended/forward/float32/gate.layout:transposed"].status is Status.PASS
    assert outcomes["swiglu_mended/forward/float32/up.dtype:float16"].status is Status.REFUSED
    assert all(each.op == "swiglu" and ".layout:" in each.id for each in failed)
