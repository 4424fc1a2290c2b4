import os
import re
import subprocess
import sys

import pytest

from harness.model.errors import InputError
from harness.results.faulty_call import call_text, read_calls
from tests.conftest import run_mpsdiff
from tests.watch.replays import REPLAYS, TRAIN, expected, reported

RUN_EACH = "import runpy, sys; [runpy.run_path(path, run_name='__main__') for path in sys.argv[1:]]"


@pytest.fixture(scope="module")
def watched(standin, tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    words = "watch", "--out", "out", "--capture", "calls.yaml", "--budget", "60", TRAIN, "mps"
    return run_mpsdiff(*words, cwd=folder, env=standin(faults=REPLAYS)), folder


def test_each_faulty_op_is_named_once_in_order_at_its_line(watched):
    done, _ = watched
    assert done.returncode == 1
    assert reported(done.stdout) == [expected(replay) for replay in REPLAYS]
    for words in (
        "project (Linear in Net)",
        "project.weight (parameter of Net)",
        "SIGABRT",
        "random: aten.",
    ):
        assert words in done.stdout


def test_scripts_fail_until_the_device_is_mended(watched, standin):
    done, folder = watched
    scripts = sorted(folder.glob("out/*/repro.py"))
    assert len(scripts) == done.stdout.count("fails in a fresh process too") == len(REPLAYS)
    subprocess.run(
        [sys.executable, "-c", RUN_EACH, *scripts], env=os.environ | standin(), check=True
    )
    assert "which are your data" in done.stdout


def test_the_workaround_is_tried_and_prefers_copies(watched):
    done, folder = watched
    assert done.stdout.count("Its script passes with it.") == len(REPLAYS)
    rules = re.findall(r"^reroute\(.*, (\w+)\)$", (folder / "out/workaround.py").read_text(), re.M)
    needs_only_copies = [rule == "through_copies" for rule in rules]
    assert needs_only_copies == [True, True, False, False, False, True, True]
    assert "issues/139006" in done.stdout


def test_each_faulty_call_is_kept_as_data(watched, tmp_path):
    _, folder = watched
    calls = read_calls(folder / "out")
    assert [(each.case.op, each.site.phase) for each in calls] == list(REPLAYS.values())
    first = calls[0]
    assert (first.overload, first.confirmed, first.has_values) == ("aten.silu.default", True, True)
    [operand] = first.case.operands
    assert (operand.layout.strides, len(operand.values.data)) == ((96, 16, 2), 96)
    for call in calls:
        (tmp_path / "call.json").write_text(call_text(call), encoding="utf-8-sig")
        assert read_calls(tmp_path) == [call]
    (tmp_path / "call.json").write_text(call_text(first)[:-20])
    with pytest.raises(InputError, match="not as `mpsdiff watch` wrote it"):
        read_calls(tmp_path)


def test_a_capture_holds_no_data_and_catches_the_replays_without_the_model(watched, standin):
    _, folder = watched
    text = (folder / "calls.yaml").read_text()
    assert text.count(" call: ") == 60
    assert not any(str(token) in text for token in range(31337, 31350))
    assert run_mpsdiff("lint", "calls.yaml", cwd=folder).returncode == 0
    selection = "--specs", "calls.yaml", "--xfail", "none", "--check", "forward"
    words = "run", *selection, "--out", "run.jsonl"
    assert run_mpsdiff(*words, cwd=folder, env=standin()).returncode == 0
    silent = [replay for replay in REPLAYS if "aborts" not in replay]
    (folder / "run.jsonl").unlink()
    done = run_mpsdiff(*words, cwd=folder, env=standin(faults=silent))
    assert done.returncode == 1
    assert [replay for replay in silent if f" {REPLAYS[replay][0]}/" not in done.stdout] == []


def test_a_hang_is_named_and_repair_gets_past_it(mpsdiff, standin, tmp_path):
    (tmp_path / "pad.py").write_text(
        "import torch\nx = torch.ones(65536, 1, 2, device='mps', requires_grad=True)\n"
        "y = torch.nn.functional.pad(x, (1, 1), 'replicate')\ny.sum().backward()\n"
        "print(x.grad[0].tolist())\n"
    )
    env = standin(faults=["replicate-pad-grad-hangs-at-65536"])
    done = mpsdiff("watch", "--timeout", "3", "--repair", "pad.py", env=env)
    assert done.returncode == 1
    assert "1. aten.replication_pad1d_backward: hang in backward, at pad.py:3" in done.stdout
    assert "[[2.0, 2.0]]" in done.stdout
    assert len(list(tmp_path.glob("reports/watch-*/01-*/repro.py"))) == 1


def test_the_script_runs_as_under_python_and_its_own_failure_is_no_finding(mpsdiff, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "sibling.py").write_text("import sys\nassert 'torch' not in sys.modules\n")
    (tmp_path / "src" / "main.py").write_text(
        "import sibling, sys, torch\n"
        "print(__name__, sys.argv, torch.ones(2).sum().item())\n"
        "raise KeyError('mine')\n"
    )
    program = "src/main.py", "--out", "x", "-h"
    words = [sys.executable, "-m", "harness", "watch", "--device", "cpu", *program]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert "__main__ ['src/main.py', '--out', 'x', '-h'] 2.0" in done.stdout
    assert (done.returncode, "No faulty op" in done.stdout) == (2, True)
    assert "KeyError: 'mine'" in done.stderr
    assert "runpy" not in done.stderr
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["missing.py"], "no such file"),
        (["python", "train.py"], "Leave out `python`"),
        (["-m", "no_such_module"], "no module"),
        (["--capture", "train.py", "train.py"], ".yaml"),
        (["--capture", "mine.yaml", "train.py"], "no earlier capture"),
        (["--out", "train.py", "train.py"], "cannot write"),
        (["--budget", "0", "train.py"], "at least 1"),
        (["--timeout", "nan", "train.py"], "above 0"),
    ],
)
def test_bad_input_is_refused_before_the_script_runs(mpsdiff, tmp_path, words, advice):
    (tmp_path / "train.py").write_text("print('ran')")
    (tmp_path / "mine.yaml").write_text("version: 1")
    done = mpsdiff("watch", *words)
    assert (done.returncode, done.stdout) == (4, "")
    assert advice in done.stderr
    assert (tmp_path / "train.py").read_text() == "print('ran')"


def test_the_command_and_the_package_load_no_torch():
    lines = [
        "import harness, sys",
        "assert callable(harness.watch)",
        "import harness.cli.watch",
        "assert callable(harness.watch)",
        "assert 'torch' not in sys.modules",
    ]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)


PROBED = """
import torch, torch.nn.functional as F
rows = torch.randn(8, 3).to("mps")[4:].requires_grad_()
labels = torch.tensor([0, 1, 2, 0]).to("mps")
(F.cross_entropy(F.layer_norm(rows, [3]), labels) / 4).backward()
"""


def test_a_probes_values_and_calls_are_not_taken_for_the_programs(mpsdiff, standin, tmp_path):
    (tmp_path / "probed.py").write_text(PROBED)
    env = standin(faults=["layer-norm-ignores-offset", "nll-loss-ignores-upstream-grad"])

    printed = mpsdiff("watch", "--repair", "--out", "out", "probed.py", env=env).stdout

    assert "aten.layer_norm: wrong-values in forward" in printed
    assert "aten.nll_loss_backward: wrong-values in backward" in printed
    assert "made-up values" in printed and "your" not in printed.partition("To go on")[0]
    assert "aten.nll_loss_backward (1)" in printed
