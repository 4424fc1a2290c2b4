import contextlib
import itertools
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.model import layout
from harness.model.errors import InputError
from harness.model.ids import parse_id
from harness.plan.resolve import case_named
from harness.plan.selection import Plan, Selection
from harness.spec.catalog import load_catalog
from tests.conftest import SAMPLE_SPECS

CATALOG = load_catalog([SAMPLE_SPECS])


def planned(catalog=CATALOG, **selection):
    plan = Plan(Selection(**selection), catalog)
    return [case for cell in plan.cells for case in plan.cases(cell)]


def ids(**selection):
    return [case.id for case in planned(**selection)]


def test_each_tier_includes_the_one_before_and_repeats_no_case():
    smoke, ci, nightly = (
        ids(tier=tier, ops=["add", "nn.LSTM"], dtypes=["halves"])
        for tier in ("smoke", "ci", "nightly")
    )
    assert set(smoke) < set(ci) < set(nightly)
    assert len(set(nightly)) == len(nightly)


def test_an_id_rebuilds_its_case_and_is_safe_in_a_shell():
    cases = planned(tier="ci", dtypes=["float32"]) + planned(tier="nightly", ops=["neg"])
    for case in cases[::7]:
        assert case_named(CATALOG, case.id) == case
        assert shlex.quote(case.id) == case.id and not set("=,") & set(case.id)


def test_an_id_that_no_plan_would_choose_still_resolves():
    case = case_named(
        CATALOG, "nn.functional.conv1d/backward/float16/L:777/stride:5/weight.layout:chunk"
    )
    assert case.operands[0].shape == (2, 3, 777) and dict(case.call.arguments)["stride"] == 5
    assert case.operands[1].layout.strides == (18, 3, 1)


def test_the_plan_is_the_same_in_every_process(mpsdiff):
    words = ["list", "--specs", SAMPLE_SPECS, "--tier", "nightly", "--op", "add"]
    listed = mpsdiff(*words, "--dtype", "float32", env={"PYTHONHASHSEED": "1"}).stdout.split()
    assert listed == ids(tier="nightly", ops=["add"], dtypes=["float32"])


@pytest.mark.parametrize(
    ("tier", "only_forward"),
    [
        ("ci", {"sliced", "detached", "stepped_rows", "expanded_last", "expanded_all"}),
        ("nightly", set()),
    ],
)
def test_every_operand_gets_every_layout_forward_and_backward(tier, only_forward):
    found = {
        (case.check, operand.name, operand.layout.name)
        for case in planned(tier=tier, ops=["nn.functional.conv1d"], dtypes=["float32"])
        for operand in case.operands
    }
    real = set(layout.LAYOUTS) - set(layout.CONJUGATED)
    assert set(itertools.product(["forward"], ["input", "weight"], real)) <= found
    assert set(itertools.product(["backward"], ["input", "weight"], real - only_forward)) <= found
    assert ("backward", "bias", "stepped") in found


def test_nightly_tries_every_length_backward_as_well():
    cases = planned(tier="nightly", ops=["neg"], dtypes=["float32"])
    found = {(case.check, case.operands[0].shape) for case in cases}
    shapes = [(length,) for length in (255, 256, 257, 65535, 65536, 65537)]
    assert set(itertools.product(["forward", "backward"], shapes)) <= found


def test_a_spec_edit_keeps_the_id_and_changes_the_digest(tmp_path):
    (tmp_path / "edited.yaml").write_text(
        SAMPLE_SPECS.read_text().replace("{M: [4, 1, 0]", "{M: [6, 1, 0]")
    )
    edited = load_catalog([tmp_path / "edited.yaml"])
    assert (
        case_named(edited, "mm/forward/float32").digest
        != case_named(CATALOG, "mm/forward/float32").digest
    )
    assert (
        case_named(edited, "mm/forward/float32/M:1").digest
        == case_named(CATALOG, "mm/forward/float32/M:1").digest
    )


BOUNDED_SPECS = """
version: 2
ops:
  cumprod:
    dtypes: float32
    sizes: {S: {choices: any, max: %(greatest)d}}
    args: {input: {shape: any}, dim: {dim_of: input}}
  rand_like:
    dtypes: float32
    compare: random
    differentiable: false
    sizes: {S: {choices: any, max: %(greatest)d}}
    args: {input: {shape: any}}
"""


@pytest.mark.parametrize("greatest", [17, 99, 1000])
@pytest.mark.parametrize("op", ["cumprod", "rand_like"])
def test_no_valid_call_is_longer_than_the_max_of_its_size(tmp_path, op, greatest):
    (tmp_path / "bounded.yaml").write_text(BOUNDED_SPECS % {"greatest": greatest})

    cases = planned(load_catalog([tmp_path / "bounded.yaml"]), tier="nightly", ops=[op])

    valid = [case for case in cases if case.check != "outside"]
    longest = max(length for case in valid for length in case.operands[0].shape)
    assert 16 <= longest <= greatest


def test_shards_divide_the_plan():
    assert sorted(each for i in (1, 2, 3) for each in ids(shard=f"{i}/3")) == sorted(ids())


def test_a_seed_gives_other_values_under_other_ids():
    [fixed], [seeded] = (planned(ops=["neg"], dtypes=["int8"], seed=seed) for seed in (None, 7))
    assert seeded.id == f"{fixed.id}/seed:7"
    assert seeded.operands[0].values.seed != fixed.operands[0].values.seed


def test_examples_huge_sizes_and_compile_come_and_go_on_request():
    assert any("/example:" in each for each in ids())
    assert not any("/example:" in each or "/compile/" in each for each in ids(examples=False))
    assert ids(ops=["neg"], checks=["compile"])[0] == "neg/compile/float32"
    assert max(case.operands[0].numel for case in planned(ops=["neg"], huge=True)) > 2**31


def test_an_unknown_op_suggests_the_nearest():
    with pytest.raises(InputError, match=r"Did you mean 'nn\.functional\.gelu'"):
        planned(ops=["gelu"])


@given(st.sampled_from(layout.LAYOUTS), st.lists(st.integers(0, 4), max_size=5).map(tuple))
def test_a_layout_stays_in_its_buffer_and_knows_when_it_overlaps(name, shape):
    if laid := layout.lay_out(name, shape):
        places = [
            laid.offset + sum(map(int.__mul__, at, laid.strides))
            for at in itertools.product(*map(range, shape))
        ]
        assert max(places, default=0) <= laid.buffer_length(shape) - layout.GUARD
        assert laid.overlaps(shape) == (len(set(places)) < len(places))


AXES = [
    "S",
    "dim",
    "keepdim",
    "input.layout",
    "input.values",
    "input.dtype",
    "after",
    "wrt",
    "gradient",
    "out.layout",
    "form",
]
LABELS = [
    "0",
    "-1",
    "7",
    "0_1",
    "3x0",
    "scalar",
    "true",
    "null",
    "same",
    "stepped",
    "nan",
    "int8",
    "dim:0",
    "sum",
    "1e999",
    "01",
    "_",
]
STEPS = st.lists(
    st.tuples(st.sampled_from(AXES), st.sampled_from(LABELS)).map("/{0[0]}:{0[1]}".format),
    max_size=3,
)


@given(
    st.sampled_from(["forward", "backward", "out", "sequence", "x"]),
    STEPS.map("".join) | st.text(max_size=12),
)
def test_any_text_names_a_case_or_is_refused(check, rest):
    text = f"sum/{check}/float32{rest}".strip()
    with contextlib.suppress(InputError):
        assert parse_id(case_named(CATALOG, text).id) == parse_id(text)
