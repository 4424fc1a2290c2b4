from pathlib import Path

from harness.model.kinds import Kind
from harness.model.status import Status
from harness.results.run import read_run

EXAMPLE = Path(__file__).parents[2] / "examples" / "swiglu"


def test_the_layouts_find_the_stride_bug_and_clear_the_mended_kernel(mpsdiff, tmp_path):
    words = ["--specs", EXAMPLE / "specs.yaml", "--import", EXAMPLE / "fused.py", "--tier", "ci"]
    done = mpsdiff("run", *words, "--dtype", "float32", "--out", "run.jsonl")
    outcomes = read_run(tmp_path / "run.jsonl").outcomes
    failed = [
        each for each in outcomes.values() if each.status not in (Status.PASS, Status.REFUSED)
    ]
    assert done.returncode == 1
    assert outcomes["swiglu/forward/float32/gate.layout:transposed"].kind is Kind.WRONG_VALUES
    assert outcomes["swiglu_mended/forward/float32/gate.layout:transposed"].status is Status.PASS
    assert outcomes["swiglu_mended/forward/float32/up.dtype:float16"].status is Status.REFUSED
    assert all(each.op == "swiglu" and ".layout:" in each.id for each in failed)
