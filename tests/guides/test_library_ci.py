"""docs/guides/library-ci.md."""

from tests.guides.following import Guide


def test_a_fault_fails_its_test_until_it_is_listed(standin, tmp_path):
    guide = Guide("library-ci.md", tmp_path)

    guide.follow(standin(faults=["silu-ignores-strides"]))

    assert "1 failed, 1 passed" in guide.output_of("--mpsdiff-out")
    assert "1 passed, 1 xfailed" in guide.output_of("pytest")
