"""Spec files as people write them, and as they get them wrong."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.cli import main
from harness.model.errors import InputError
from harness.model.status import Status
from harness.plan.resolve import case_named
from harness.spec import expression
from harness.spec.catalog import load_catalog
from tests.engine.support import outcomes_in

CLEAN = """version: 1
ops:
  logit:
    like: unary
    dtypes: [float32, float16]
    args:
      eps: [0.00001, null]
"""
BOMB = "version: 1\na0: &a0 [x, x]\n" + "".join(
    f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12)
)


def listed(path, capsys):
    assert main(["list", "--specs", str(path), "--tier", "ci"]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"---\n# café\n{CLEAN}\n\n".encode(),
        CLEAN.replace("0.00001", "1e-5").encode(),
        CLEAN.replace("null", "None").encode(),
        CLEAN.replace("[float32, float16]", "[Float32, half]").encode(),
        CLEAN.replace("[float32, float16]", "[fp16, torch.float32]").encode(),
        CLEAN.replace("like: unary", "like: [unary]")
        .replace("version: 1", "version: '1'")
        .encode(),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, capsys, saved):
    (tmp_path / "clean.yaml").write_text(CLEAN)
    (tmp_path / "mes spécs").mkdir()
    (tmp_path / "mes spécs" / "à moi.yml").write_bytes(saved)
    assert listed(tmp_path / "mes spécs", capsys) == listed(tmp_path / "clean.yaml", capsys)
    assert (
        dict(
            case_named(
                load_catalog([tmp_path / "mes spécs"]), "logit/forward/float16"
            ).call.arguments
        )["eps"]
        == 1e-5
    )


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (CLEAN.replace("    like", "\tlike"), 4, "indent with spaces"),
        (f"```yaml\n{CLEAN}```\n", 1, "Markdown fence"),
        (CLEAN.replace("version: 1", "version:\xa01"), 2, "no-break space"),
        (CLEAN + "    like: binary\n", 8, "duplicate key 'like', first on line 4"),
        (CLEAN.replace("dtypes", "dtpyes"), 5, "Did you mean 'dtypes'"),
        (CLEAN.replace("unary", "unery"), 4, "Did you mean 'unary'"),
        (CLEAN.replace("float16", "flaot16"), 5, "Did you mean 'float16'"),
        (CLEAN.replace("version: 1", "version: 3\nnews: 1"), 1, "Upgrade mpsdiff"),
        (CLEAN.replace("version: 1\n", ""), 1, "Begin it with `version: 2`"),
        (CLEAN + "      input: {shape: [N]}\n", 8, "unknown name 'N'"),
        (CLEAN + "      input: {shape: [max(1, 2)]}\n", 8, "needs quotes"),
        (CLEAN + "      input: {shape: [9**9**9]}\n", 8, "exceeds 2**64"),
        (CLEAN + "      input: {shape: [100000, 100000, 1000]}\n", 3, "2**34 elements"),
        (CLEAN + "    sizes: {S: [[2], [100000, 100000, 1000]]}\n", 3, "2**34 elements"),
        (CLEAN + "      other: __import__('os').getcwd()\n", 8, "syntax that specs lack"),
        (CLEAN + "      a: b\n      b: a\n", 3, "depends on itself"),
        (CLEAN + "    require: 1 > 2\n", 3, "it needs 1 > 2"),
        (CLEAN + "    tolerance: 10\n", 8, "needs a reason"),
        (CLEAN.replace("like: unary", "like: logit"), 4, "loops"),
        (CLEAN + "      deep: " + "[" * 5000 + "]" * 5000, 8, "levels deep"),
        (BOMB, 8, "aliases expanded"),
        (CLEAN + "      x: \0\n", 8, "control character"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_mistake_gets_its_file_line_and_fix(tmp_path, capsys, text, line, words):
    (tmp_path / "bad.yaml").write_text(text)
    assert main(["lint", str(tmp_path / "bad.yaml")]) == 4
    message = capsys.readouterr().err
    assert f"bad.yaml:{line}: " in message and words in message


def test_a_bad_spec_stops_a_run_before_anything_is_written(mpsdiff, tmp_path):
    (tmp_path / "bad.yaml").write_text(CLEAN.replace("dtypes", "dtpyes"))
    done = mpsdiff("run", "--specs", "bad.yaml")
    assert done.returncode == 4 and "bad.yaml:5: " in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.yaml"]


def test_an_op_that_torch_has_replaced_by_a_stub_is_absent(mpsdiff, tmp_path):
    (tmp_path / "my.yaml").write_text("version: 2\nops: {symeig: {args: {input: {shape: [2, 2]}}}}")
    mpsdiff("run", "--specs", "my.yaml", "--device", "cpu", "--out", "run.jsonl")
    assert {each.status for each in outcomes_in(tmp_path).values()} == {Status.ABSENT}


def test_a_spec_cannot_call_out_of_torch_and_a_missing_op_is_absent(mpsdiff, tmp_path):
    (tmp_path / "own.yaml").write_text(
        "version: 1\nops:\n  shell: {call: torch.os.system, args: {command: {text: touch ran}}}\n"
        "  op_of_the_future: {like: unary}\n"
    )
    done = mpsdiff(
        "run", "--specs", "own.yaml", "--device", "cpu", "--check", "forward", "--dtype", "float32"
    )
    assert (
        done.returncode == 3 and "leads out of torch" in done.stdout and "1 absent" in done.stdout
    )
    assert not (tmp_path / "ran").exists()


def test_what_the_cpu_rejects_is_invalid_but_absent_for_a_shipped_spec_under_another_torch(
    mpsdiff, tmp_path
):
    rejected = ["--device", "cpu", "--case", "nn.functional.conv1d/forward/float32/stride:0"]
    for version, code, status in [("2.13.1", 3, "1 invalid"), ("2.99.0", 5, "1 absent")]:
        (tmp_path / "release.py").write_text(f"import torch\ntorch.__version__ = {version!r}\n")
        done = mpsdiff(
            "run", *rejected, "--import", "release", env={"PYTHONDONTWRITEBYTECODE": "1"}
        )
        assert done.returncode == code and status in done.stdout, done.stdout + done.stderr


TOKENS = [
    "N",
    "S",
    "1",
    "-1",
    "0",
    "9",
    "2.5",
    "'a'",
    "(",
    ")",
    "[",
    "]",
    ",",
    ":",
    "+",
    "*",
    "**",
    "//",
    "%",
    "<",
    " if ",
]
TOKENS += [
    " else ",
    " and ",
    "len(",
    "put(",
    "range(",
    "numel(",
    "sum(",
    "int(",
    "inf",
    "torch.",
    "lambda",
    ".",
]


@given(st.lists(st.sampled_from(TOKENS), max_size=9).map("".join) | st.text(max_size=20))
def test_any_text_is_an_expression_or_is_refused(text):
    with contextlib.suppress(InputError, expression.Undefined):
        parsed = expression.parse(text)
        assert parsed.text == text
        parsed({"N": 3, "S": (2, 3)}.__getitem__)


ARITHMETIC = st.recursive(
    st.integers(-9, 9).map(str) | st.just("N"),
    lambda inner: st.tuples(inner, st.sampled_from(["+", "-", "*", "<", "=="]), inner).map(
        "({0[0]} {0[1]} {0[2]})".format
    ),
    max_leaves=8,
)


@given(ARITHMETIC)
def test_an_expression_means_what_it_means_in_python(text):
    assert expression.parse(text)({"N": 3}.get) == eval(text, {"N": 3})
