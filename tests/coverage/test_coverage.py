import json
from pathlib import Path

import pytest

from harness.isolation.runner import Runner
from harness.isolation.traces import Tracer
from harness.model.errors import InputError
from harness.model.wire import ChildOptions, TraceCases
from harness.results.coverage import MPS_ONLY, SHARED, UNREACHED, measure
from harness.spec.catalog import load_catalog

SPECS = Path(__file__).with_name("specs.yaml")
FAULTS = Path(__file__).with_name("faults.py")


@pytest.fixture(scope="module")
def runner():
    with Runner(ChildOptions("cpu")) as runner:
        yield runner


@pytest.fixture(scope="module")
def tracer(runner, cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", cache["XDG_CACHE_HOME"])
        return Tracer(runner, load_catalog([SPECS]))


@pytest.fixture(scope="module")
def coverage(tracer):
    catalog = tracer.catalog
    return measure(tracer.kernels, tracer.traces(catalog.ops), False, catalog.stated_kernels)


def test_each_overload_is_reached_or_has_one_reason(tracer, coverage):
    listed = [*coverage.reached, *(name for names in coverage.missed.values() for name in names)]
    assert sorted(listed) == sorted(tracer.kernels.overloads)
    assert {"neg", "neg_", "gelu", "gelu_backward"} <= coverage.reached.keys()
    assert "neg.out" in coverage.missed[SHARED]
    assert "bmm" in coverage.missed[UNREACHED]
    assert "_lstm_mps" in coverage.missed[MPS_ONLY]


def test_a_kernel_under_a_composite_is_reached(coverage):
    assert coverage.reached["abs.out"] == ["abs"]


def test_making_operands_and_gradients_reaches_nothing(tracer):
    traces = tracer.traces(["neg", "nn.functional.leaky_relu"])
    assert traces["neg"].keys() == {"neg", "neg_"}
    assert (
        not {"as_strided", "copy_", "randint.generator"} & traces["nn.functional.leaky_relu"].keys()
    )


def test_arguments_that_no_case_varies_are_listed(coverage):
    assert coverage.unvaried["leaky_relu.out"] == {"negative_slope": "0.25"}
    assert "gelu.out" not in coverage.unvaried


def test_a_reason_explains_its_own_argument_alone(coverage):
    assert coverage.reasons["hardshrink.out"] == {"lambd": "It is only an example."}
    assert "leaky_relu.out" in coverage.unexplained
    assert not any(name.startswith("hardshrink") for name in coverage.unexplained)


@pytest.mark.parametrize(
    "name",
    [
        "aten::gelu_backward",
        "gelu_backward.grad_input",
        "torch.ops.aten.gelu_backward.default",
        "gelu_backward_out_mps",
        "gelu_b*",
    ],
)
def test_a_kernel_has_several_names(tracer, name):
    assert tracer.kernels.matching(name) == {"gelu_backward", "gelu_backward.grad_input"}


def test_an_unknown_kernel_suggests_the_nearest(tracer):
    with pytest.raises(InputError, match="Did you mean 'gelu_backward'"):
        tracer.kernels.matching("aten::gelu_backwards")


class Counting:
    """A runner that counts the traces that it is asked for."""

    def __init__(self, runner):
        self.runner, self.platform, self.traced = runner, runner.platform, 0

    def ask(self, request):
        self.traced += isinstance(request, TraceCases)
        return self.runner.ask(request)


def test_a_trace_is_kept_until_its_spec_changes_or_its_file_is_damaged(
    runner, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    counting, path = Counting(runner), tmp_path / "mine.yaml"

    def trace(call):
        path.write_text(
            "version: 1\nops:\n"
            f"  mine: {{call: {call}, checks: forward, args: {{input: {{shape: 3}}}}}}"
        )
        return list(
            Tracer(counting, load_catalog([path])).traces(["mine"])["mine"]
        ), counting.traced

    assert [trace("torch.sin"), trace("torch.sin"), trace("torch.cos")] == [
        (["sin"], 1),
        (["sin"], 1),
        (["cos"], 2),
    ]
    (kept,) = (tmp_path / "mpsdiff").iterdir()
    kept.write_bytes(kept.read_bytes()[:9])
    assert trace("torch.cos") == (["cos"], 3)


def test_the_command_prints_the_gaps_and_gates(mpsdiff, cache, coverage):
    done = mpsdiff("coverage", "--specs", SPECS, "--device", "cpu", "--min", 90, env=cache)
    assert done.returncode == 1
    assert "  aten::gelu_backward: nn.functional.gelu\n" in done.stdout
    assert "  aten::leaky_relu.out: negative_slope=0.25\n" in done.stdout
    assert (
        f"{len(coverage.reached)} of {coverage.total} MPS overloads reached"
        in done.stdout.splitlines()[-1]
    )


@pytest.mark.parametrize(("op", "code"), [("leaky_relu", 1), ("hardshrink", 0)])
def test_the_command_gates_on_arguments_without_a_reason(mpsdiff, cache, coverage, op, code):
    selection = ["--specs", SPECS, "--op", f"nn.functional.{op}", "--device", "cpu"]
    done = mpsdiff("coverage", *selection, "--every-argument", env=cache)
    assert done.returncode == code
    assert ("lambd=0.5. It is only an example." in done.stdout) == (code == 0)
    assert ("`kernels: {KERNEL: {fixed:" in done.stderr) == (code == 1)


def test_a_kernel_selects_the_ops_that_reach_it(mpsdiff, cache):
    words = ["--specs", SPECS, "--device", "cpu", "--kernel"]
    done = mpsdiff("list", "--ops", *words, "aten::gelu_backward,aten::abs.out", env=cache)
    assert done.stdout.split() == ["abs", "nn.functional.gelu"]
    done = mpsdiff("run", *words, "aten::_lstm_mps", env=cache)
    assert done.returncode == 5
    assert "select on a Mac" in done.stdout + done.stderr


def test_a_crash_costs_only_the_rest_of_its_op(mpsdiff, standin, cache, tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "version: 1\nops:\n"
        "  tril: {dtypes: float32, checks: forward,"
        " args: {input: {shape: [3, 3]}, diagonal: [0, -1]}}\n"
        "  sin: {dtypes: float32, checks: forward, args: {input: {shape: 3}}}\n"
    )
    env = cache | standin(faults=["tril-aborts-below-the-diagonal"], catalogue=[FAULTS])
    done = mpsdiff("coverage", "--specs", "mine.yaml", "--json", env=env)
    found = json.loads(done.stdout)
    assert "tril/forward/float32/diagonal:-1/grad_mode:inference crashed" in done.stderr
    assert (found["device"], found["reached"]) == ("mps", {"sin": ["sin"], "tril": ["tril"]})
    assert MPS_ONLY not in found["missed"]
