"""Watched calls under the xfail lists: under pytest, and in the report."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from harness.expectations.lists import load_lists
from harness.live.cases import case_of
from harness.live.invocation import Invocation
from harness.live.layouts import nearest_name
from harness.model import layout
from harness.model.case import Operand, Values
from harness.model.kinds import Kind
from harness.model.outcome import failure
from harness.model.paths import SHIPPED_LISTS
from harness.model.platform import Platform
from harness.watch.known import Acquaintance
from tests.watch.test_context import python
from tests.watch.test_repeat import OVERLOADS

aten = torch.ops.aten
LIBRARY = """\
import pytest, torch
def second(): return torch.tensor([1.2, 1.0], device='mps')[1].ceil()
@pytest.fixture
def rounded(): return second()
def test_sound(): torch.ones(4, device='mps').ceil()
@pytest.mark.parametrize('again', range(3))
def test_faulty(again): second()
def test_that_notices(): assert second() == 1
def test_with_a_fixture(rounded): pass
"""


def test_each_test_that_meets_a_fault_fails_until_it_is_listed(mpsdiff, standin, tmp_path):
    (tmp_path / "test_library.py").write_text(LIBRARY)
    env = standin(faults=["core-ceil-ignores-offset"]) | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    watch = "-m", "pytest", "--mpsdiff-watch", "--mpsdiff-out=out", "-rx", "-p"

    done = python(*watch, "harness.watch.plugin", "-p", "xdist", "-n2", cwd=tmp_path, env=env)
    assert done.returncode == 1
    assert "5 failed, 1 passed" in done.stdout
    assert "1. aten.ceil: wrong-values in forward, at test_library.py:2" in done.stdout

    assert mpsdiff("xfail", "update", "out/watched.jsonl", "--write").returncode == 0
    assert mpsdiff("lint", "xfail").returncode == 0
    done = python(*watch, "mpsdiff.watch.plugin", "-p", "xdist", "-n1", cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stdout
    assert "1 passed, 5 xfailed" in done.stdout
    assert "1 test also failed:\n   test_library.py::test_that_notices: " in done.stdout
    assert "No new faulty op" in done.stdout


def said(macos, version, op, *arguments):
    case = case_of(Invocation.of(OVERLOADS.of(op), arguments, {}), "cpu")
    outcome = failure(Kind.WRONG_VALUES, "").stamped(case)
    shipped = Acquaintance(load_lists([SHIPPED_LISTS]), Platform("mps", version, macos))
    return "\n".join(shipped.lines(case, outcome))


X = torch.ones(4, 4)
AFTER_SUM = torch.ones(()).expand(4), X[0]


@pytest.mark.parametrize(
    ("macos", "version", "call", "start", "report"),
    [
        ("14.5", "2.5.0", (aten.silu.default, X[:, ::2]), "known", "139006"),
        ("15.1", "2.5.0", (aten.silu.default, X[:, ::2]), "like a report", "139006"),
        ("14.5", "2.5.0", (aten.silu.default, X), "", ""),
        ("14.4", "2.3.0", (aten.mish_backward.default, *AFTER_SUM), "known", "123178"),
        ("14.4", "2.3.0", (aten.mish_backward.default, X[0], X[0]), "", ""),
        ("15.1", "2.11.0", (aten.mm.default, X[:1].expand(4, 4), X), "known", "180201"),
    ],
)
def test_a_shipped_entry_is_named_with_its_link(macos, version, call, start, report):
    words = said(macos, version, *call)
    assert words.startswith(start) and bool(words) == bool(start)
    assert report in words


@given(st.lists(st.integers(2, 5), min_size=4, max_size=4), st.sampled_from(layout.MAIN))
def test_a_planned_layout_is_known_again_by_its_strides(shape, name):
    laid = layout.lay_out(name, tuple(shape))
    stated = layout.Layout("stated", laid.strides, laid.offset)
    assert nearest_name(Operand("self", tuple(shape), "float32", stated, Values())) == name
