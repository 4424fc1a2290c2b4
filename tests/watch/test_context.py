import json
import os
import subprocess
import sys

import pytest
import torch

import harness
from harness.model.errors import InputError
from tests.watch.replays import PROGRAMS

FAULTS = (
    "mm-with-row-stride-zero-drops-rows",
    "core-lstm-batch-first-grad-not-transposed",
    "zero-writes-past-view",
    "core-gelu-cache-key-omits-approximate",
)


def python(*words, cwd, env):
    return subprocess.run(
        [sys.executable, *words], cwd=cwd, env=os.environ | env, capture_output=True, text=True
    )


def scenes(names, folder, env):
    """The overloads are loaded with the first replay that is planted."""
    done = python(PROGRAMS / "scenes.py", *names.split(), cwd=folder, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def healthy(standin, tmp_path_factory):
    env = standin(faults=["core-roll-not-implemented"], catalogue=[PROGRAMS / "mac_overloads.py"])
    return scenes(
        "same_results unruly long_loop mac_overloads", tmp_path_factory.mktemp("healthy"), env
    )


@pytest.fixture(scope="module")
def faulty(standin, tmp_path_factory):
    env = standin(faults=FAULTS, catalogue=[PROGRAMS / "mac_overloads.py"]) | {"WRONG": "1"}
    names = "mac_overloads kernel_within lstm_gradient stray_write second_call"
    return scenes(names, tmp_path_factory.mktemp("faulty"), env)


def test_a_healthy_device_raises_no_alarm(healthy):
    for scene in healthy.values():
        assert scene["findings"] == [], scene["text"]
        assert scene["judged"] > 0
        assert "could not repeat" not in scene["text"]
        assert "CPU lacks" not in scene["text"]


def test_results_and_random_streams_are_unchanged(healthy):
    assert healthy["same_results"]["unchanged"]


def test_what_is_not_judged_is_named(healthy):
    assert ["aten.empty", "uninitialised memory"] in healthy["unruly"]["unjudged"]
    assert ["aten.normal_", "random"] in healthy["unruly"]["unjudged"]
    tie = ["aten.max_pool2d_backward", "chose another of two equal elements"]
    assert tie in healthy["mac_overloads"]["unjudged"]


def test_repeats_are_sampled_although_their_scalars_change(healthy):
    assert healthy["long_loop"]["judged"] < 300


@pytest.mark.parametrize(
    ("scene", "findings"),
    [
        (
            "mac_overloads",
            [[f"aten.{op}_backward", "wrong-values", ""] for op in ("linear", "max_pool2d")],
        ),
        ("kernel_within", [["aten.mm", "wrong-values", "0 (Linear in Sequential)"]]),
        ("lstm_gradient", [["aten.lstm", "wrong-values", "LSTM"]]),
        ("stray_write", [["aten.zero_", "wrote-outside", ""]]),
        ("second_call", [["aten.gelu", "imprecise", ""]]),
    ],
)
def test_a_fault_is_found_once_and_its_script_fails(faulty, scene, findings):
    assert faulty[scene]["findings"] == findings
    assert faulty[scene]["text"].count("fails in a fresh process too") == len(findings)


def test_an_abort_is_named_without_the_command(standin, tmp_path):
    (tmp_path / "scan.py").write_text(
        "import harness, torch\n"
        "with harness.watch():\n"
        "    torch.ones(2, 2, 2, 2, 2, device='mps').cumsum(0)"
    )
    done = python("scan.py", cwd=tmp_path, env=standin(faults=["cumsum-outer-axis-aborts"]))
    assert "1. aten.cumsum: crash in forward, at scan.py:3" in done.stderr


def test_judging_nothing_is_no_pass_and_watches_do_not_nest():
    with pytest.raises(AssertionError, match="Nothing was judged"), harness.watch("cpu"):
        pass
    with harness.watch("cpu") as watched:
        with pytest.raises(InputError, match="already"), harness.watch("cpu"):
            pass
        torch.ones(2).neg()
    assert watched.judged >= 2
