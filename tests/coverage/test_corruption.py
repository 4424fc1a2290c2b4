import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "corruption.py"
SPECS = """
version: 1
ops:
  exp: {like: unary, dtypes: bfloat16}
  sort: {like: scan, dtypes: float32, compare: exact, property: permutation}
  loose:
    like: exp
    call: torch.exp
    forms: function
    tolerance: {times: 1e6, reason: To be blind.}
"""


def test_it_names_the_spec_that_cannot_fail(tmp_path):
    (tmp_path / "mine.yaml").write_text(SPECS)
    done = subprocess.run(
        [sys.executable, BENCHMARK, "--specs", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 1, done.stderr
    missed, *classes, summary = done.stdout.splitlines()
    assert missed.startswith("loose bfloat16: grad of input (gross)")
    assert classes[0].startswith("float32: 3 of 3 gross, 3 of 3 small")
    assert summary.startswith("1 of 3 pairs")


@pytest.mark.parametrize(
    "op",
    [
        pytest.param("nn.functional.*_embedding_loss", id="labels of one and minus one"),
        pytest.param("nan_to_num", id="huge results of an exact op"),
    ],
)
def test_the_bound_is_not_widened_by(op):
    done = subprocess.run([sys.executable, BENCHMARK, "--op", op], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
