"""From a user's few lines, or `watch`'s findings, to the cases that triage starts from."""

import textwrap
from dataclasses import replace
from functools import cache

import pytest
import torch

from harness.live import hooks
from harness.live.cases import case_of
from harness.live.overloads import Overloads
from harness.model.kinds import Kind
from harness.snippet.matching import ids_like
from harness.snippet.pasted import program_in
from harness.snippet.seeds import Sowing
from harness.spec.catalog import load_catalog, shipped_kernel_specs
from harness.triage.cases import Cases
from tests.triage.conftest import MAC
from tests.triage.test_search import RuledDevice, wrong


@pytest.mark.parametrize("path", ["absent.py", "."])
def test_what_holds_no_program_is_named(mpsdiff, path):
    done = mpsdiff("triage", path, "--out", "out")
    assert done.returncode == 4 and f"{path}: " in done.stderr


PROGRAM = "\nimport torch\nfor i in range(2):\n    torch.ones(i)\n"


@pytest.mark.parametrize(
    "pasted",
    [
        b"Python 3.12\n>>> import torch\n>>> for i in range(2):\n...     torch.ones(i)\ntensor([])",
        b"\nIn [1]: import torch\nIn [2]: for i in range(2):\n   ...:     torch.ones(i)\nOut[2]: 1",
        b"```python" + PROGRAM.encode() + b"```\nIt prints:\n```\nnan nan\n```\n",
        textwrap.indent(PROGRAM, "    ").encode(),
        PROGRAM.replace("    ", "\xa0" * 4).encode(),
        PROGRAM.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_snippet_as_it_is_pasted_is_the_same_program_on_the_same_lines(pasted):
    assert program_in(pasted).rstrip() == PROGRAM.rstrip()


def test_a_snippet_that_stops_is_named_with_its_line(mpsdiff, tmp_path):
    (tmp_path / "snippet.py").write_text(">>> 1 + 1\n2\n>>> torch.ones(3)\n")
    done = mpsdiff("triage", "snippet.py", "--out", "out")
    assert done.returncode == 4
    assert "snippet.py:3: " in done.stderr and "name 'torch' is not defined" in done.stderr


@cache
def shipped():
    return Cases(load_catalog(), None)


def call_of(kernel, program):
    """The program's last call of a kernel, as `watch` describes it."""
    seen = []

    def note(call):
        if call.label == kernel:
            seen.append(case_of(call, "cpu"))
        return call.run()

    with hooks.below_autograd(Overloads(shipped_kernel_specs()), note):
        program()
    return seen[-1]


def ones(*shape):
    return torch.ones(shape, requires_grad=True)


@pytest.mark.parametrize(
    ("kernel", "program", "steps"),
    [
        ("aten._softmax", lambda: ones(9, 301).mT.softmax(0), "S:301x9 dim:0 layout:transposed"),
        ("aten.mm", lambda: ones(7, 33) @ ones(33, 4)[:, ::2], "K:33 M:7 N:2 mat2.layout:stepped"),
        ("aten.mul", lambda: ones(6, 9) * ones(9), "S:6x9 other.shape:row"),
        (
            "aten.gelu_backward",
            lambda: torch.nn.functional.gelu(ones(9), approximate="tanh").sum().backward(),
            "gelu/backward S:9 approximate:tanh gradient:sum",
        ),
        (
            "aten.native_layer_norm",
            lambda: torch.nn.functional.layer_norm(ones(33, 5), [5]),
            "B:33 D:5 weight:null",
        ),
    ],
)
def test_an_aten_call_is_put_in_its_specs_terms(kernel, program, steps):
    likest = str(ids_like(call_of(kernel, program), shipped())[0])
    assert all(step in likest for step in steps.split()), likest


def test_a_call_with_no_spec_gets_one_whose_sizes_can_vary():
    call = replace(call_of("aten.cumsum", lambda: ones(5, 70).mT.cumsum(0)), op="aten.unheard_of")
    device = RuledDevice([wrong(lambda case: case.operands[0].shape[0] > 64)])
    device.platform = lambda: MAC
    sowing = Sowing(shipped(), [device])

    assert sowing.add(call, Kind.WRONG_VALUES)
    (case_id,) = sowing.seeds.failures
    assert case_id.endswith("/S:70x5/dim:0/self.layout:transposed")
    assert "aten.unheard_of:" in sowing.seeds.specs
