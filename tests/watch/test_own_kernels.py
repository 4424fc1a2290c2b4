"""What an author of kernels meets: lint, and a backward that has no derivative."""

from harness.results.run import read_run

KERNELS = """\
import torch
from torch.autograd.function import once_differentiable

class Cube(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x**3
    @staticmethod
    @once_differentiable
    def backward(ctx, grad):
        return grad * 3 * ctx.saved_tensors[0] ** 2

def cube(input): return Cube.apply(input) + input.sin()
def twin(input): return input**3 + input.sin()
"""
SPECS = """\
version: 2
ops:
  cube: {call: mine.cube, reference: mine.twin, dtypes: float32, args: {input: {shape: any}}}
  mm: {dtypes: floats, args: {input: {shape: [2, 3]}, mat2: {shape: [4, 5]}}}
"""


def test_lint_finds_a_spec_whose_cases_are_all_invalid(mpsdiff, tmp_path):
    (tmp_path / "mine.py").write_text(KERNELS)
    (tmp_path / "my.yaml").write_text(SPECS)
    done = mpsdiff("lint", "my.yaml", "--import", "mine.py")
    assert done.returncode == 4
    [problem] = done.stderr.splitlines()
    assert "my.yaml:4" in problem and "cannot be multiplied" in problem


def test_a_function_that_is_once_differentiable_refuses_a_second_derivative(mpsdiff, tmp_path):
    (tmp_path / "mine.py").write_text(KERNELS)
    (tmp_path / "my.yaml").write_text(SPECS)
    cases = "--case", "cube/double-backward/float32", "--case", "cube/backward/float32"
    words = "--specs", "my.yaml", "--import", "mine.py", "--device", "cpu", "--out", "run.jsonl"
    assert mpsdiff("run", *words, *cases).returncode == 0
    outcomes = read_run(tmp_path / "run.jsonl").outcomes.values()
    assert {each.check: each.status for each in outcomes} == {
        "backward": "pass",
        "double-backward": "refused",
    }
