import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.expectations.ranges import parse_range
from harness.model.errors import InputError


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("15", ["15.0", "15.7.1"], ["14.7", "26.0"]),
        ("15.1", ["15.1", "15.1.1"], ["15.10", "15.2"]),
        ("15.*", ["15.3"], ["26.3"]),
        ("<=26.3", ["26.3.1", "15.9"], ["26.4"]),
        (">26.3", ["26.4"], ["26.3.1"]),
        (">=14.4, <15.2", ["14.4", "15.1.1"], ["14.3.1", "15.2"]),
        ("27.0.0", ["27.0", "27.0 beta 3"], ["27.0.1"]),
        (
            ">=2.4",
            ["2.4.0a0+git0ff6d76", "2.10.0+cpu", "2.4.0.dev20240101"],
            ["2.3.1", None, "unknown"],
        ),
        ("<2.4", ["2.3.1"], ["2.4.0a0+git0ff6d76"]),
        ("<=2.4.0a0", ["2.4.0a0+git0ff6d76"], ["2.4.0"]),
        (
            ">=2.14.0.dev20260301",
            ["2.14.0.dev20260302", "2.14.0"],
            ["2.14.0.dev20260228", "2.13.1"],
        ),
    ],
)
def test_ranges_read_as_people_mean_them(text, inside, outside):
    versions = parse_range(text)
    assert [each for each in (*inside, *outside) if each in versions] == inside


@pytest.mark.parametrize("text", ["new", "15 to 26", "15, 26", ">=", "=>15", "1" * 300])
def test_a_bad_range_shows_a_good_one(text):
    with pytest.raises(InputError, match=r'">=14\.4, <15\.2"'):
        parse_range(text)


clauses = st.builds(
    lambda sign, numbers: sign + ".".join(map(str, numbers)),
    st.sampled_from([">=", "<=", "<", ">", "==", "!="]),
    st.lists(st.integers(0, 2), min_size=1, max_size=2),
)
VERSIONS = [f"{major}.{minor}" for major in range(5) for minor in range(5)]


@given(st.lists(clauses, min_size=1, max_size=3), clauses)
def test_narrowing_emptiness_and_inclusion_agree_with_membership(own, extra):
    first, second = parse_range(", ".join(own)), parse_range(extra)
    both = [each for each in VERSIONS if each in first and each in second]
    assert [each for each in VERSIONS if each in first.also(extra)] == both
    assert first.also(extra).is_empty == (not both)
    assert second.includes(first) == all(each in second for each in VERSIONS if each in first)
