"""Some nights on the stand-in, as a maintainer would live them."""

import re

REPLAYS = {
    "core-ceil-ignores-offset": "ceil",
    "core-addcmul-mixed-dtypes-aborts": "addcmul",
    "core-roll-not-implemented": "roll",
}
SPECS = """\
version: 1
ops:
  ceil: {like: unary, dtypes: [float32], compare: exact, checks: [forward, inplace]}
  neg: {like: unary, dtypes: [float32], compare: exact, checks: [forward]}
  roll:
    dtypes: [float32]
    compare: exact
    checks: [forward]
    args: {input: {shape: [4, 3]}, shifts: 1}
  addcmul:
    dtypes: [float32]
    checks: [forward]
    args:
      input: {shape: [3]}
      tensor1: {shape: [3], dtype: [same, float16]}
      tensor2: {shape: [3]}
"""
# A newer build of the same torch: the child reports whatever `torch.__version__` says.
NEWER_TORCH = "import torch\ntorch.__version__ = '2.99.0.dev20300101'\n"


def test_a_regression_is_found_listed_fixed_and_retired(tmp_path, night, mpsdiff, standin):
    (tmp_path / "specs.yaml").write_text(SPECS)
    (tmp_path / "newer.py").write_text(NEWER_TORCH)
    (tmp_path / "pyproject.toml").write_text(
        '[tool.mpsdiff]\nspecs = "specs.yaml"\ntier = "ci"\ntimeout = 60\n'
    )

    def run(name, macos, faults, *flags, code):
        done = mpsdiff("run", "--out", name, *flags, env=standin(macos, faults))
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    run("15.jsonl", "15.1", [], code=0)
    run("26.jsonl", "26.0", REPLAYS, code=1)
    printed = night.command("diff", "15.jsonl", "26.jsonl", code=1)
    assert set(re.findall(r"\b(ceil|neg|roll|addcmul)\b", printed)) == set(REPLAYS.values())

    night.update("15.jsonl", "26.jsonl")
    assert [path.name for path in (tmp_path / "xfail").iterdir()] == ["macos-26.yaml"]
    assert sorted(entry.ops[0] for entry in night.entries()) == sorted(REPLAYS.values())
    night.check("15.jsonl", "26.jsonl")
    night.command("lint")
    printed = run("later.jsonl", "26.0.1", REPLAYS, "--seed", "8", "--import", "newer.py", code=0)
    assert "torch 2.99.0.dev20300101" in printed
    assert "expected failures" in printed

    assert run("mended.jsonl", "26.0", [], code=1).count("UNEXPECTED PASS") == len(REPLAYS)
    night.update("mended.jsonl")
    assert night.entries() == []
    night.check("mended.jsonl", "15.jsonl")
