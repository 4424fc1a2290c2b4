"""`mpsdiff bisect`, against a torch of a few lines: in a repository, and as local wheels."""

import os
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from harness.bisect.step import Standing
from harness.bisect.versions import between, boundary
from harness.cli import main

TORCH = """\
import os, time
__version__ = {version!r}
class Tensor:
    def to(self, device): return self
    def cpu(self): return self
def ones(size): return Tensor()
def ceil(number): return {body}
"""
SCRIPT = "import torch\nassert torch.ceil(1.5) == 2\n"
RIGHT, WRONG, ABORTS, HANGS, BROKEN = "2", "1", "os.abort()", "time.sleep(3600)", ")"


@pytest.fixture(autouse=True)
def in_a_folder_with_the_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    (tmp_path / "repro.py").write_text(SCRIPT)


def write_torch(folder, body, version="1.0"):
    (folder / "torch").mkdir(parents=True, exist_ok=True)
    (folder / "torch/__init__.py").write_text(TORCH.format(version=version, body=body))


@pytest.mark.parametrize(
    ("body", "code"), [(RIGHT, 0), (WRONG, 1), (ABORTS, 1), (HANGS, 1), (BROKEN, 125)]
)
def test_one_step(body, code, tmp_path):
    write_torch(tmp_path, body)
    assert main(["bisect", "repro.py", "--timeout", "1" if body == HANGS else "100"]) == code


def test_a_mistake_stops_git_and_marks_no_commit(tmp_path, capsys, monkeypatch):
    (tmp_path / "notes.py").write_text("not Python at all")
    for words in (["absent.py"], ["notes.py"], ["repro.py", "--python", "no/python"]):
        monkeypatch.delenv("GIT_EXEC_PATH", raising=False)
        assert main(["bisect", *words]) == 4
        monkeypatch.setenv("GIT_EXEC_PATH", "/usr/lib/git-core")
        assert main(["bisect", *words]) == 128
        assert words[-1] in capsys.readouterr().err


def test_git_finds_the_commit_past_one_that_does_not_import(tmp_path):
    source = tmp_path / "source"
    source.mkdir()

    def git(*words):
        command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *words]
        env = os.environ | {"PYTHONPATH": str(source)}
        done = subprocess.run(command, cwd=source, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    git("init")
    for number, body in enumerate([RIGHT, RIGHT, BROKEN, RIGHT, ABORTS, WRONG]):
        write_torch(source, body, version=str(number))
        git("add", ".")
        git("commit", "-m", f"change {number}")
    git("bisect", "start", "HEAD", "HEAD~5")
    said = git("bisect", "run", sys.executable, "-m", "harness", "bisect", "../repro.py")

    assert "untestable" in said
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "change 4\n"


def write_wheel(folder, version, body):
    folder.mkdir(parents=True, exist_ok=True)
    about = f"torch-{version}.dist-info"
    with zipfile.ZipFile(folder / f"torch-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr("torch/__init__.py", TORCH.format(version=version, body=body))
        wheel.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n"
        )
        wheel.writestr(
            f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(f"{about}/RECORD", "")


def test_the_release_is_found_among_wheels_whose_environments_are_kept(tmp_path, capsys):
    for version, body in {
        "2.9.0": RIGHT,
        "2.10.0.dev1": WRONG,
        "2.10.0": ABORTS,
        "2.11.0": WRONG,
    }.items():
        write_wheel(tmp_path / "wheels", version, body)
    words = ["bisect", "repro.py", "--good", "2.9", "--bad", "2.11.0", "--find-links", "wheels"]

    assert main(words) == 0
    assert capsys.readouterr().out.endswith("good torch is 2.9.0\nthe first bad torch is 2.10.0\n")

    (tmp_path / "repro.py").write_text("")
    assert main(words) == 4
    said = capsys.readouterr()
    assert "--bad 2.11.0 is good" in said.err and "installing" not in said.out


@given(st.integers(1, 30), st.integers(0, 30), st.sets(st.integers(1, 60)), st.booleans())
def test_the_boundary_holds_the_first_bad_version(first_bad, later, untestable, is_a_fix):
    available = [Version(f"2.0.dev{n}") for n in range(first_bad + later + 1)]
    ordered = available[::-1] if is_a_fix else available

    def test(version):
        if ordered.index(version) in untestable:
            return Standing.UNTESTABLE
        return Standing.BAD if ordered.index(version) >= first_bad else Standing.GOOD

    found = boundary(between(ordered[0], ordered[-1], available), test)
    assert ordered[first_bad] in [*found.untestable, found.bad]
    assert all(ordered.index(each) in untestable for each in found.untestable)
