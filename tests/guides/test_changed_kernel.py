"""docs/guides/changed-kernel.md, where `--kernel` has two ops to choose from."""

from tests.guides.following import Guide, python_at


def test_what_a_branch_broke_is_shown_beside_main(standin, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.mpsdiff]\nop = "nn.functional.[gs]elu"\n')
    python_at(tmp_path / "main/bin/python")
    python_at(tmp_path / "branch/bin/python", "STANDIN_FAULTS=core-gelu-tanh-grad-ignored")
    guide = Guide("changed-kernel.md", tmp_path)

    guide.follow(standin())

    advice = "triage branch.jsonl --out findings --python branch/bin/python"
    assert advice in guide.output_of("--label my-branch")
    header, *rows = (tmp_path / "site/matrix.csv").read_text().splitlines()
    assert "main" in header and "my-branch" in header
    assert {row.split(",")[0] for row in rows} == {"nn.functional.gelu"}
