"""docs/guides/library-ci.md."""

from tests.guides.following import Guide
from tests.watch.test_context import python

WATCH = "-m", "pytest", "-p", "mpsdiff.watch.plugin", "--mpsdiff-watch", "--mpsdiff-out=watched"
UPDATE = "xfail", "update", "watched/watched.jsonl"


def test_a_fault_fails_its_test_until_it_is_listed_and_a_whole_run_retires_it(
    mpsdiff, standin, tmp_path
):
    guide = Guide("library-ci.md", tmp_path)
    guide.follow(standin(faults=["silu-ignores-strides"]), until="xfail update")
    assert "1 failed, 1 passed" in guide.output_of("pytest")
    assert "issues/139006" in next(tmp_path.glob("watched/01-*/issue.md")).read_text()

    guide.follow(standin(faults=["silu-ignores-strides"]))
    assert "1 passed, 1 xfailed" in guide.output_of("pytest")
    assert "are right here" not in guide.output_of("pytest")

    python(*WATCH, "-k", "gated", cwd=tmp_path, env=standin())
    assert "retired: 0" in mpsdiff(*UPDATE).stdout

    mended = python(*WATCH, cwd=tmp_path, env=standin())
    assert mended.returncode == 0 and "macos-15.yaml:3 are right here" in mended.stdout
    assert "retired: 1" in mpsdiff(*UPDATE).stdout
