"""docs/guides/new-macos.md, on a stand-in whose new macOS has three bugs and one fix."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.guides.following import Guide, python_at
from tests.triage.conftest import SPECS
from tests.triage.test_scripts import verdicts

BETA_BUGS = [
    "mm-with-row-stride-zero-drops-rows",
    "core-gelu-grad-after-sum",
    "core-gelu-tanh-grad-ignored",
]
OLD_LIST = """\
version: 1
entries:
  - {op: roll, expect: unsupported, reason: Not there yet.}
"""


@pytest.fixture(scope="module")
def followed(standin, tmp_path_factory):
    """The folder in which the guide was followed."""
    folder = tmp_path_factory.mktemp("guide")
    (folder / "pyproject.toml").write_text(
        f'[tool.mpsdiff]\nspecs = {json.dumps(str(SPECS))}\ndtype = "float32"\n'
    )
    (folder / "xfail").mkdir()
    (folder / "xfail/macos-27.yaml").write_text(OLD_LIST)
    python_at(folder / "stable/bin/python")
    python_at(folder / "nightly/bin/python", "STANDIN_FAULTS=" + ",".join(BETA_BUGS[1:]))
    guide = Guide("new-macos.md", folder)
    guide.follow(standin("27.0", ["core-roll-not-implemented"]), until="beta.jsonl")
    guide.follow(standin("28.0", BETA_BUGS))
    return folder


@pytest.fixture(scope="module")
def summary(followed):
    return json.loads((followed / "site/triage/findings.json").read_text())


def test_one_kernel_in_two_ops_is_one_finding_and_two_bugs_in_one_kernel_are_two(summary):
    telling = re.compile("`input` has a stride of 0|`input` has rank 1|`approximate` is 'tanh'")
    found = {
        (each["kernel"], *telling.findall(" ".join(each["trigger"]))): sorted(each["ops"])
        for each in summary["findings"]
    }
    assert len(summary["findings"]) == 3
    assert found == {
        ("aten::mm", "`input` has a stride of 0"): ["matmul", "mm"],
        ("aten::gelu_backward", "`input` has rank 1"): ["nn.functional.gelu"],
        ("aten::gelu_backward", "`approximate` is 'tanh'"): ["nn.functional.gelu"],
    }


def test_scripts_are_short_and_confirmed_and_pass_once_fixed(followed, summary, standin):
    paths = [str(path) for path in (followed / "site/triage").glob("*/repro.py")]
    assert all(each["confirmed"] and each["shrunk"] for each in summary["findings"])
    assert all(len(Path(path).read_text().splitlines()) <= 25 for path in paths)
    assert list(verdicts(paths, os.environ | standin()).values()) == ["passes"] * 3


def test_each_torch_is_asked_and_two_builds_of_one_version_are_told_apart(summary):
    builds = [each["torch"] for each in summary["findings"][0]["appearances"]]
    assert builds[0].endswith(" in stable/bin/python") and builds[0] != builds[1]
    said = {
        each["kernel"]: [one["verdict"] for one in each["appearances"]]
        for each in summary["findings"]
    }
    assert said == {"aten::mm": ["fails", "passes"], "aten::gelu_backward": ["fails", "fails"]}


def test_the_page_says_what_is_fixed_and_the_report_links_to_it(followed, summary):
    assert list(summary["fixed"]) == ["roll"]
    assert "Not there yet." in [each["reason"] for each in summary["entries_to_remove"]]
    assert "Not there yet." in (followed / "site/triage/index.html").read_text()
    assert "aten::gelu_backward" in (followed / "site/index.html").read_text()
