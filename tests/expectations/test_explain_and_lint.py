import json

import pytest

from harness.expectations.lists import load_lists
from harness.model.paths import SHIPPED_LISTS
from tests.conftest import SAMPLE_SPECS
from tests.expectations.nights import when_offset

CASE = "ceil/forward/float32/input.layout:offset"


def entries(*parts):
    return "".join(
        f"  - {{op: ceil, reason: R, {'' if 'expect' in each else 'expect: crash, '}{each}}}\n"
        for each in parts
    )


def lint(night, path, code=0):
    """A list alone, in a project that uses the sample specs."""
    settings = f"[tool.mpsdiff]\nspecs = {json.dumps(str(SAMPLE_SPECS))}\n"
    (night.folder / "pyproject.toml").write_text(settings)
    return night.command("lint", path, code=code)


def test_explain_gives_the_match_and_why_each_other_entry_misses(night):
    night.write(
        entries(
            "where: {dtype: halves}",
            "when: {torch: '<2.9'}",
            "where: {layout: offset}, link: 'https://x.test/1'",
        )
    )
    night.write(entries(""), "macos-15")
    printed = night.command("xfail", "explain", CASE, "--run", night.run(when_offset))
    for line in (
        "outcome   wrong-values: changed",
        "matches xfail/macos-26.yaml:5: expects crash; observed, strict",
        "https://x.test/1",
        "not xfail/macos-26.yaml:3: dtype is float32",
        "not xfail/macos-26.yaml:4: torch is 2.13.0, not <2.9",
        "not xfail/macos-15.yaml:3: this platform does not use the list macos-15",
    ):
        assert line in printed


def test_explain_knows_cases_that_the_run_lacks_and_refuses_those_that_do_not_exist(night):
    words = ["--run", night.run(tier="smoke"), "--specs", SAMPLE_SPECS]
    assert "none names ceil" in night.command("xfail", "explain", CASE, *words)
    assert "not a case id" in night.command("xfail", "explain", "ceil", *words, code=4)
    assert "Did you mean 'ceil'" in night.command(
        "xfail", "explain", "ciel/forward/float32", *words, code=4
    )


def test_explain_detects_this_platform(night, mpsdiff, standin):
    night.write(entries(""), "macos-14")
    assert (
        "matches xfail/macos-14.yaml:3"
        in mpsdiff("xfail", "explain", CASE, env=standin("14.4")).stdout
    )


@pytest.mark.parametrize(
    ("parts", "line", "complaint"),
    [
        (["where: {dtype: int8, input.layout: ofset}"], 3, "Did you mean 'offset'"),
        (["where: {dtype: int8, inptu.layout: offset}"], 3, "Did you mean 'input.layout'"),
        (["where: {dtype: int8, check: backward}"], 3, "matches no case of ceil"),
        (["where: {dtype: int8}, case: ceil/forward/int8/gone:1"], 3, "matches no case of ceil"),
        (["where: {seed: {not: none}, input.layout: ofset}"], 3, "Did you mean 'offset'"),
        (["when: {macos: '15.1'}"], 3, "no macos version"),
        (["when: {torch: '>=2.9, <2.9'}"], 3, "no torch version"),
        (["", ""], 4, "shadowed by"),
        (
            [
                "where: {dtype: float16, rank: '>=4'}, when: {torch: '2.13'}",
                "where: {dtype: floats, rank: '>2'}",
            ],
            3,
            "shadowed by",
        ),
        (["where: {dtype: {not: int8}}", "where: {dtype: {not: integers}}"], 4, "shadowed by"),
    ],
)
def test_lint_finds_entries_without_effect(night, parts, line, complaint):
    printed = lint(night, night.write(entries(*parts)), code=4)
    assert printed.count("error: ") == 1
    assert f"macos-26.yaml:{line}: " in printed
    assert complaint in printed


def test_lint_finds_an_unknown_op(night):
    path = night.write("  - {op: [ceil, ciel], expect: crash, reason: R}")
    assert "Did you mean 'ceil'" in lint(night, path, code=4)


@pytest.mark.parametrize(
    "parts",
    [
        [
            "where: {size: '>1000000'}",
            "case: ceil/forward/int8/S:7x11",
            "where: {check: exit}",
            "where: {check: compile}",
        ],
        [
            "where: {seed: {not: none}, size: '>1000000', input.layout: stepped, check: out}",
            "where: {seed: {not: none}}, expect: hang",
        ],
        ["", "expect: hang"],
        ["when: {torch: '<2.13'}", "when: {torch: '>=2.12'}"],
        ["evidence: reported", "where: {dtype: int8}"],
        ["except: {dtype: int8}", "where: {dtype: integers}"],
    ],
)
def test_lint_accepts_entries_that_each_have_an_effect(night, parts):
    assert f"{len(parts)} entries" in lint(night, night.write(entries(*parts)))


def test_shipped_entries_from_reports_are_linked_and_end_at_some_torch():
    lists = load_lists([SHIPPED_LISTS]).entries
    reported = [
        entry
        for name in lists
        if name not in ("cpu", "cuda")
        for entry in lists[name]
        if not entry.is_strict and not entry.flaky
    ]
    assert reported
    for entry in reported:
        assert entry.link.startswith("https://"), entry.place
        assert entry.when.torch, entry.place
        assert not any("99.0" in each for each in entry.when.torch), entry.place


@pytest.mark.parametrize(
    ("dim", "facts"),
    [
        ("1", "dim.length: 4, dim.place: outer, dim.slices: 15"),
        ("0_-1", "dim.length: 15, dim.place: outer, dim.slices: 4"),
        ("-1_-2", "dim.length: 20, dim.place: last, dim.slices: 3"),
        ("null", "dim.length: 60, dim.place: last, dim.slices: 1"),
    ],
)
def test_several_dimensions_count_as_one_axis(mpsdiff, dim, facts):
    assert facts in mpsdiff("xfail", "explain", f"nanmean/forward/float32/dim:{dim}").stdout
