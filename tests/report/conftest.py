import itertools
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from harness.cli import main
from tests.report.runs import write_run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """`mpsdiff`, in this process and in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        code = main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert "Traceback" not in err, err
        return SimpleNamespace(code=code, out=out, err=err)

    return call


@pytest.fixture
def run(tmp_path):
    numbers = itertools.count()
    return lambda outcomes, *words, **named: write_run(
        tmp_path / f"{next(numbers)}.jsonl", outcomes, *words, **named
    )


@pytest.fixture
def report(command):
    """Renders into out/, under the given list entries or none, and gives matrix.json."""

    def render(*words, entries=None):
        if entries:
            Path("lists").mkdir(exist_ok=True)
            Path("lists/common.yaml").write_text(yaml.safe_dump({"version": 1, "entries": entries}))
        done = command("report", *words, "--out", "out", "--xfail", "lists" if entries else "none")
        assert done.code == 0, done.err
        found = SimpleNamespace(**json.loads(Path("out/matrix.json").read_text()))
        found.news = {
            (each["topic"], each["op"]): sum(each["cases"].values()) for each in found.changes
        }
        found.states = {(each["op"], each["dtype"]): each["state"] for each in found.squares}
        return found

    return render
