"""docs/guides/first-run.md, with three ops for the whole tier."""

from tests.guides.following import Guide


def test_a_first_run_is_red_and_then_its_own_baseline(standin, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.mpsdiff]\nop = ["ceil", "add", "roll"]\n')
    guide = Guide("first-run.md", tmp_path)

    guide.follow(standin(faults=["core-ceil-ignores-offset"]))

    assert "device 77," in guide.output_of("run --out first.jsonl")
    assert "op: ceil" in (tmp_path / "xfail/macos-15.yaml").read_text()
