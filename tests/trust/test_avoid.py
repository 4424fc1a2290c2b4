"""Values and calls are left out only with a reason, and only where it holds."""

import pytest

from harness.plan.selection import Plan, Selection
from harness.spec.catalog import load_catalog

SPEC = """version: %d
ops:
  mul:
    dtypes: float32
    args:
      input: {shape: [3], avoid: %s}
      other: [2, 0]
"""


def planned(**selected):
    plan = Plan(Selection(dtypes=["float32"], checks=["forward"], **selected))
    return [case.id for cell in plan.cells for case in plan.cases(cell)]


def test_avoid_needs_a_reason(mpsdiff, tmp_path):
    (tmp_path / "my.yaml").write_text(SPEC % (2, "nonfinite"))
    done = mpsdiff("lint", "my.yaml")
    assert done.returncode == 4
    assert "my.yaml:6" in done.stderr and "needs a reason" in done.stderr


def test_version_1_gets_a_note_instead(mpsdiff, tmp_path):
    (tmp_path / "my.yaml").write_text(SPEC % (1, "nonfinite"))
    done = mpsdiff("lint", "my.yaml")
    assert done.returncode == 0
    assert "gives no reason" in done.stdout


def test_a_condition_leaves_the_other_calls_their_values(tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text(SPEC % (2, "{values: nonfinite, when: other == 0, reason: Undefined.}"))
    with_nan = [each for each in planned(tier="nightly", specs=[str(path)]) if "values:nan" in each]
    assert with_nan
    assert not [each for each in with_nan if "other:0" in each]


@pytest.mark.parametrize(
    ("op", "operand"),
    [
        ("addmm", "mat1"),
        ("special.hermite_polynomial_h", "x"),
        ("special.hermite_polynomial_he", "x"),
    ],
)
def test_an_op_is_given_a_nan_where_its_result_is_defined(op, operand):
    assert any(f"{operand}.values:nan" in each for each in planned(tier="ci", ops=[op]))


def test_every_shipped_avoid_has_its_reason():
    specs = [spec for variants in load_catalog([]).ops.values() for spec in variants]
    avoidances = [each for spec in specs for each in spec.avoidances]
    assert avoidances
    assert all(each.reason for each in avoidances)


UNPLANNED = """version: 2
ops:
  take:
    dtypes: float32
    unplanned: %s
    args:
      input: {shape: [6]}
      index: {shape: [2], index: 6, dtype: [int64, int32]}
"""


def test_an_unplanned_call_is_in_no_plan_and_still_has_its_id(tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text(UNPLANNED % "{when: index.dtype == torch.int32, reason: The CPU refuses it.}")
    narrow = "take/forward/float32/index.dtype:int32"

    ids = planned(tier="nightly", specs=[str(path)])

    assert ids and not [each for each in ids if "int32" in each]
    assert planned(cases=[narrow], specs=[str(path)]) == [narrow]


def test_a_condition_can_ask_whether_a_tensor_is_contiguous(tmp_path):
    path = tmp_path / "my.yaml"
    path.write_text(UNPLANNED % "{when: not input.contiguous, reason: The CPU reads the gaps.}")

    ids = planned(tier="ci", specs=[str(path)])

    assert "take/forward/float32/input.layout:offset" in ids
    assert "take/forward/float32/index.layout:stepped" in ids
    assert not [each for each in ids if "input.layout:stepped" in each]


def test_an_unplanned_call_needs_a_reason(mpsdiff, tmp_path):
    (tmp_path / "my.yaml").write_text(UNPLANNED % "{when: backward}")
    done = mpsdiff("lint", "my.yaml")
    assert done.returncode == 4
    assert "my.yaml:5" in done.stderr and "a reason" in done.stderr
