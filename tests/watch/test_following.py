"""What the watcher notes of every call, judged or not: its signature and its site."""

import os
from pathlib import Path

import pytest
import torch
from torch import nn

from harness.watch.context import recording
from harness.watch.journal import read_flight, read_record

X = torch.ones(4, 4)
aten = torch.ops.aten


def signatures(folder, op, *calls):
    with recording(folder, "cpu"):
        for arguments in calls:
            op(*arguments)
    return len(read_record(folder).seen)


def test_each_dtype_shape_stride_alignment_and_class_of_number_is_a_new_signature(tmp_path):
    flat = torch.ones(40)
    shifted = [flat[offset:][:16].view(4, 4) for offset in (1, 2, 4)]
    lazy = [X.cfloat(), X.cfloat().conj(), torch._neg_view(X)]
    tensors = [X, X.half(), X[:2], X.t(), *shifted, *lazy]
    numbers = [0.0, 1.0, -2.0, float("inf"), 1, 300, True, 2j]
    calls = [(each, 2.0) for each in tensors] + [(X, each) for each in numbers]
    assert signatures(tmp_path, aten.mul.Tensor, *calls) == len(calls)


def test_numbers_and_offsets_of_one_class_share_a_signature(tmp_path):
    calls = [(X[1], 0.5), (X[2], 0.25), (X[3], 7.0)]
    assert signatures(tmp_path, aten.mul.Tensor, *calls) == 1


def test_dimensions_count_by_their_value(tmp_path):
    cube = torch.ones(2, 2, 2, 2)
    assert signatures(tmp_path, aten.flip.default, (cube, [2]), (cube, [3]), (cube, [2])) == 2


def test_a_call_inside_vmap_does_not_excuse_its_plain_twin(tmp_path):
    with recording(tmp_path, "cpu"):
        torch.vmap(nn.functional.linear, (0, None))(torch.ones(2, 4, 4), X)
        nn.functional.linear(X, X)
    assert read_record(tmp_path).counts["aten.linear", ""] == 1


class Twice(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Tanh()
        self.second = nn.Sequential(nn.Tanh())

    def forward(self, x):
        x = self.first(x)
        x = self.first(x)
        x = self.second(x)
        return x.neg()


def test_a_repeat_has_its_own_line_and_module(tmp_path):
    model = Twice()
    x = torch.ones(2, requires_grad=True)
    with recording(tmp_path, "cpu"):
        results = [model(x), model(x)]
        results[1].backward(x)

    sites = [each for each in read_record(tmp_path).sites if each.module]
    lines = Path(__file__).read_text().splitlines()
    forward = [
        ("x = self.first(x)", "first (Tanh in Twice)"),
        ("x = self.first(x)", "first (Tanh in Twice)"),
        ("x = self.second(x)", "second.0 (Tanh in Twice)"),
        ("return x.neg()", "Twice"),
    ]
    assert [(lines[each.line - 1].strip(), each.module) for each in sites] == [
        *forward,
        *reversed(forward),
    ]
    assert [each.phase for each in sites] == 4 * ["forward"] + 4 * ["backward"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_leaves_the_journal_alone(tmp_path):
    with recording(tmp_path, "cpu"):
        X.neg()
        if not (child := os.fork()):
            try:
                X.neg()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        assert read_flight(tmp_path).calls == 1
