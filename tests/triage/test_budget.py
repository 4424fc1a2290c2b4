"""However a triage ends, each finding has its folder, and says how far it got."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.model.errors import InputError
from harness.triage.budget import Budget
from harness.triage.folder import OutputFolder
from harness.triage.trials import Trials
from harness.triage.turns import Turns
from tests.triage.conftest import write_run
from tests.triage.test_laptop import OFFSET, OLD

TRIAGE = ["triage", "run.jsonl", "--out", "out"]
NEVER_READY = ["--python", "./never-ready"]


@pytest.fixture(autouse=True)
def run_and_python(tmp_path):
    write_run(tmp_path / "run.jsonl", [OFFSET, OLD])
    python = tmp_path / "never-ready"
    python.write_text("#!/bin/sh\nwhile kill -0 $PPID; do sleep 0.2; done\n")
    python.chmod(0o755)


def assert_drafts(out):
    findings = json.loads((out / "findings.json").read_text())["findings"]
    assert [each["folder"] for each in findings] == ["01-ceil-wrong-values", "02-roll-unsupported"]
    for finding in findings:
        issue = (out / finding["folder"] / "issue.md").read_text()
        assert (out / finding["folder"] / "repro.py").read_text() in issue
        assert all(words in issue for words in ("not shrunk", "has not been run", "needs mpsdiff"))
        assert not finding["shrunk"] and not finding["finished"] and finding["confirmed"] is None


def test_with_no_time_the_script_still_tells_broken_from_fixed(mpsdiff, standin, tmp_path):
    assert mpsdiff(*TRIAGE, "--budget", "0.001s").returncode == 0
    assert_drafts(tmp_path / "out")

    command = [sys.executable, "out/01-ceil-wrong-values/repro.py"]
    for faults, code in (["core-ceil-ignores-offset"], 1), ([], 0):
        env = os.environ | standin(faults=faults)
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr


def test_the_budget_ends_the_wait_for_torch(mpsdiff, tmp_path):
    done = mpsdiff(*TRIAGE, *NEVER_READY, "--budget", "2s", timeout=200)
    assert done.returncode == 0
    assert "2 findings, 2 not finished" in done.stdout
    assert_drafts(tmp_path / "out")


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 2), (signal.SIGKILL, -9)])
def test_the_findings_outlive_the_process(ending, code, tmp_path):
    command = [sys.executable, "-m", "harness", *TRIAGE, *NEVER_READY]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "wrote a draft" in line)
        process.send_signal(ending)
        process.communicate()
    assert process.returncode == code
    assert_drafts(tmp_path / "out")


def test_stubborn_tasks_keep_no_other_from_its_turn():
    events = []

    def hangs():
        time.sleep(3600)

    def is_quick():
        events.append("done")
        return True

    def interrupted():
        events.append("interrupted")

    turns = Turns(Budget(3600), [Trials(None, {})], 0.01, lambda: None, interrupted)
    turns.until_done([hangs, is_quick], seconds=3)
    assert events[:2] == ["interrupted", "done"]


def contents(folder):
    files = (each for each in folder.rglob("*") if each.is_file() and each.name[0] != ".")
    return {str(each.relative_to(folder)): each.read_text() for each in files}


def test_what_a_user_does_meanwhile_is_kept(tmp_path):
    out = tmp_path / "out"
    output = OutputFolder(out)
    output.hold({f"0{n}-op/issue.md": "draft" for n in (1, 2, 3, 4)})
    mine = {"01-op/issue.md": "edited", "02-op/issue.md": "edited", "03-op/notes.txt": "mine"}
    for name, text in mine.items():
        (out / name).write_text(text)

    output.hold({"01-op/issue.md": "better", "01-op/repro.py": "new"})

    assert contents(out) == mine | {"01-op/repro.py": "new"}
    assert not (out / "04-op").exists()
    with pytest.raises(InputError, match="was edited"):
        OutputFolder(out)


@pytest.mark.parametrize("renames", range(5))
def test_a_kill_at_any_step_leaves_a_folder_that_the_next_triage_takes(
    renames, tmp_path, monkeypatch
):
    out = tmp_path / "out"
    output = OutputFolder(out)
    output.hold({"01-a/issue.md": "draft", "02-b/issue.md": "draft"})
    rename, allowed = Path.replace, iter(range(renames))

    def rename_or_die(source, target):
        if next(allowed, None) is None:
            raise SystemExit
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", rename_or_die)
        output.hold({"01-a/issue.md": "better", "02-c/issue.md": "renamed"})

    OutputFolder(out).hold({"index.html": "page"})
    assert sorted(each.name for each in out.iterdir()) == [".written.json", "index.html"]
