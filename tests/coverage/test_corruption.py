import subprocess
import sys
from pathlib import Path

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


def test_labels_of_one_and_minus_one_do_not_widen_the_bound():
    ops = ["--op", "nn.functional.*_embedding_loss"]
    done = subprocess.run([sys.executable, BENCHMARK, *ops], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
