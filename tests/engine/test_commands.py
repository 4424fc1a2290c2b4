"""The commands and the pytest plugin, as people use them."""

import os
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness.cli import main
from tests.conftest import SAMPLE_SPECS, TESTS
from tests.engine.support import OUT, SAMPLE, outcomes_in


def run_pytest(folder, *words, env=None):
    command = [sys.executable, "-m", "pytest", *map(str, words)]
    return subprocess.run(
        command, cwd=folder, env=os.environ | (env or {}), capture_output=True, text=True
    )


def test_a_failure_shows_enough_to_act_on_and_its_command_runs_it_again(mpsdiff, standin, tmp_path):
    env = standin(faults=["core-ceil-ignores-offset"])
    done = mpsdiff("run", *SAMPLE, "--op", "ceil", "--tier", "ci", "-x", *OUT, env=env)
    assert done.returncode == 1
    assert done.stdout.startswith("device mps, macOS 15.1")
    assert "input: float32 shape (3, 4, 5) strides (20, 5, 1) offset 3" in done.stdout
    assert re.search(
        r"worst element of result, at \[0, 0, \d\]: device 77, reference -?\d", done.stdout
    )
    command = shlex.split(re.search(r"again: (.*)", done.stdout)[1])
    again = mpsdiff(*command[1:], env=env)
    assert again.returncode == 1 and "1 case in" in again.stdout
    mended = mpsdiff(
        "run", *SAMPLE, "--failed", "run.jsonl", "--out", "again.jsonl.gz", env=standin()
    )
    assert mended.returncode == 0 and list(outcomes_in(tmp_path, "again.jsonl.gz")) == [command[3]]
    assert mended.stdout.splitlines()[0].endswith("; named cases")


def test_listed_cases_run_and_gate_only_on_news(mpsdiff, standin, tmp_path):
    def run(entry, faults, *flags):
        (tmp_path / "xfail").mkdir(exist_ok=True)
        (tmp_path / "xfail" / "macos-15.yaml").write_text(
            f"version: 1\nentries:\n- {{op: ceil, reason: r, {entry}}}\n"
        )
        cases = [
            "--case",
            "ceil/forward/float32",
            "--case",
            "ceil/forward/float32/input.layout:offset",
        ]
        done = mpsdiff("run", *SAMPLE, *cases, *flags, env=standin(faults=faults))
        return done.returncode, done.stdout

    bug = ["core-ceil-ignores-offset"]
    for entry, faults, flags, code, words in [
        ("expect: wrong-values", bug, [], 0, "1 expected failures"),
        ("expect: crash", bug, [], 1, "CHANGED"),
        ("expect: crash", bug, ["--fail-on", "hang"], 0, "1 changed failures"),
        ("expect: wrong-values", [], [], 1, "UNEXPECTED PASS"),
        ("expect: hang, run: false, where: {layout: offset}", bug, [], 0, "1 not-run"),
    ]:
        found, output = run(entry, faults, *flags)
        assert found == code and words in output, output


def test_pytest_has_an_item_for_each_op_and_dtype(standin, tmp_path):
    (tmp_path / "opspecs").mkdir()
    (tmp_path / "opspecs" / "sample.yaml").write_bytes(SAMPLE_SPECS.read_bytes())
    (tmp_path / "conftest.py").write_bytes((TESTS.parent / "conftest.py").read_bytes())
    words = ["opspecs", "--tier", "ci", "--check", "forward", "-k", "(ceil or neg) and float32"]
    first = run_pytest(
        tmp_path,
        *words,
        "-n",
        "2",
        "--junitxml",
        "j.xml",
        env=standin(faults=["core-ceil-ignores-offset"]),
    )
    assert first.returncode == 1 and "1 failed, 1 passed" in first.stdout, first.stdout
    assert (
        "macOS 15.1" in first.stdout
        and "again: mpsdiff run --case ceil/forward/float32/" in first.stdout
    )
    failed = [
        case.get("name")
        for case in ElementTree.parse(tmp_path / "j.xml").iter("testcase")
        if len(case)
    ]
    assert failed == ["ceil/float32"]
    second = run_pytest(tmp_path, *words, "--lf", env=standin())
    assert second.returncode == 0 and " 1 passed" in second.stdout.splitlines()[-1], second.stdout


def test_the_plugin_loads_only_when_asked(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "import sys\ndef test_it():\n    assert 'harness' not in sys.modules\n"
    )
    assert run_pytest(tmp_path).returncode == 0
    asked = run_pytest(tmp_path, "-p", "harness.plugin", "--collect-only", "-q", "--op", "neg")
    assert "neg/float32" in asked.stdout and "test_it" in asked.stdout


def test_an_absent_device_is_never_a_green_run(mpsdiff, standin, tmp_path):
    done = mpsdiff("run", *SAMPLE, "--device", "cuda", "-n", "2", *OUT, env=standin())
    assert done.returncode == 4 and "the device cuda is absent" in done.stderr
    assert not (tmp_path / "run.jsonl").exists()


def test_a_run_of_no_case_is_exit_5(mpsdiff):
    assert (
        mpsdiff("run", *SAMPLE, "--op", "neg", "--dtype", "int8", "--check", "backward").returncode
        == 5
    )


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["lst"], 4, "Did you mean 'list'"),
        ([], 4, "COMMAND"),
        (["list", "--teir", "ci"], 4, "--teir"),
        (["list", "--tier", "nighty"], 4, "Did you mean 'nightly'"),
        (["list", "--shard", "3/2"], 4, "I from 1 to N"),
        (["list", "--specs", "nowhere"], 4, "no such file"),
        (["list", *SAMPLE, "--case", "sum/forward/float32/dim:7"], 4, "no such dimension"),
        (["list", *SAMPLE, "--op", "ceil", "--dtype", "bool"], 5, "no case is selected"),
    ],
)
def test_bad_usage_gets_a_message(capsys, words, code, message):
    assert main(words) == code
    assert message in capsys.readouterr().err


def test_a_project_sets_defaults_and_flags_override_them(tmp_path, monkeypatch, capsys):
    (tmp_path / "own.yaml").write_text("version: 1\nops:\n  neg: {like: unary}\n")
    (tmp_path / "pyproject.toml").write_text(
        '[tool.mpsdiff]\nspecs = "own.yaml"\ndtype = ["half"]\ncheck = "forward"\n'
    )
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    assert (main(["list"]), main(["list", "--dtype", "bf16"])) == (0, 0)
    assert capsys.readouterr().out.split() == ["neg/forward/float16", "neg/forward/bfloat16"]
    (tmp_path / "pyproject.toml").write_text('[tool.mpsdiff]\nteir = "ci"\n')
    assert main(["list"]) == 4
    assert "pyproject.toml:2: unknown key 'teir'" in capsys.readouterr().err


def test_project_defaults_that_are_no_table_are_bad_input(tmp_path, monkeypatch, capsys):
    (tmp_path / "pyproject.toml").write_text('[[tool.mpsdiff]]\ntier = "ci"\n')
    monkeypatch.chdir(tmp_path)
    assert main(["list"]) == 4
    assert "tool.mpsdiff is not a table" in capsys.readouterr().err


def test_the_child_has_no_fallback_and_validates_metal_on_request(mpsdiff, tmp_path):
    (tmp_path / "probe.py").write_text(
        "import os\nopen('seen', 'w').write(repr(dict(os.environ)))\n"
    )
    done = mpsdiff(
        "env", "--import", "probe", "--metal-validation", env={"PYTORCH_ENABLE_MPS_FALLBACK": "1"}
    )
    seen = (tmp_path / "seen").read_text()
    assert "'PYTORCH_ENABLE_MPS_FALLBACK': '0'" in seen and "'MTL_SHADER_VALIDATION': '1'" in seen
    assert "metal_validation=1" in done.stdout
