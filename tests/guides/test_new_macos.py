"""The commands of docs/new-macos.md, on a stand-in whose new macOS has three bugs and one fix."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import TESTS
from tests.triage.conftest import SPECS
from tests.triage.test_scripts import verdicts

GUIDE = TESTS.parent / "docs" / "new-macos.md"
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


def python_at(path, variables=""):
    path.parent.mkdir(parents=True)
    path.write_text(f'#!/bin/sh\n{variables} exec {shlex.quote(sys.executable)} "$@"\n')
    path.chmod(0o755)


@pytest.fixture(scope="module")
def followed(standin, tmp_path_factory):
    """The folder, and each command with how it ended."""
    folder = tmp_path_factory.mktemp("guide")
    (folder / "pyproject.toml").write_text(
        f'[tool.mpsdiff]\nspecs = {json.dumps(str(SPECS))}\ndtype = "float32"\n'
    )
    (folder / "xfail").mkdir()
    (folder / "xfail/macos-27.yaml").write_text(OLD_LIST)
    python_at(folder / "stable/bin/python")
    python_at(folder / "nightly/bin/python", "STANDIN_FAULTS=" + ",".join(BETA_BUGS[1:]))
    old, beta = standin("27.0", ["core-roll-not-implemented"]), standin("28.0", BETA_BUGS)
    commands = "".join(re.findall(r"```sh\n(.*?)```", GUIDE.read_text(), re.DOTALL)).splitlines()
    prelude = (
        f'python() {{ {shlex.quote(sys.executable)} "$@"; }}; '
        'mpsdiff() { python -m harness "$@"; }; '
    )
    ended = []
    for i, command in enumerate(commands):
        if command.startswith("mpsdiff triage") and "--python" not in command:
            command += " --budget 1s"  # the next one does the same work, and more
        env = os.environ | (beta if i else old)
        done = subprocess.run(
            ["sh", "-c", prelude + command], cwd=folder, env=env, capture_output=True, text=True
        )
        ended.append((command, done))
    return folder, ended


@pytest.fixture(scope="module")
def summary(followed):
    return json.loads((followed[0] / "reports/beta/triage/findings.json").read_text())


def test_each_command_ends_as_the_guide_says(followed):
    for command, done in followed[1]:
        finds_bugs = re.match(r"mpsdiff (diff|run .*/beta\.)|python ", command)
        assert done.returncode == bool(finds_bugs), (
            f"{command}\n{done.stdout[-1500:]}{done.stderr[-1500:]}"
        )
    assert (followed[0] / "xfail/macos-28.yaml").exists()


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
    paths = [str(path) for path in (followed[0] / "reports/beta/triage").glob("*/repro.py")]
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
    assert "Not there yet." in (followed[0] / "reports/beta/triage/index.html").read_text()
    assert "aten::gelu_backward" in (followed[0] / "reports/beta/index.html").read_text()
