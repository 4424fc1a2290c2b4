"""The page in a real browser, opened from a file, with no network."""

import re
import shutil

import pytest

from harness.model.evidence import Evidence
from harness.model.text import printable
from tests.report.runs import CEIL, CEIL_OFFSET, EXP, EXP_BACKWARD, SORT, case, mac, plan
from tests.report.test_text import MARKUP, NASTY, nasty_runs

playwright = pytest.importorskip(
    "playwright.sync_api", reason="the page's tests need `pip install playwright`"
)
expect = playwright.expect

EVIDENCE = Evidence(
    call=["torch.ceil(input)", "input: float32 shape (2, 3) strides (3, 1) offset 1"],
    result="result",
    shape=[2, 3],
    wrong=2,
    worst=[{"index": [1, 2], "device": "2.5", "reference": "1"}],
    picture=["009", "009"],
    stderr="failed assertion",
)
ENTRIES = [
    {
        "op": "sort",
        "expect": "raised",
        "reason": "Narrows int64.",
        "when": {"macos": "15"},
        "link": "https://example.invalid/1",
    }
]


@pytest.fixture
def nights(run, report):
    for day in range(3):
        older = plan(
            case(SORT, "raised"),
            case(EXP, share=0.2 + day / 10),
            case(EXP_BACKWARD, ("hang", "pass")[day % 2]),
        )
        newer = plan(case(CEIL_OFFSET, "wrong-values", evidence=EVIDENCE)) if day == 2 else plan()
        report(
            run(older, day=day),
            run(newer, mac("26.0"), day),
            "--history",
            "history",
            entries=ENTRIES,
        )


def test_it_opens_on_the_news_and_loads_a_failure_when_asked(nights, visit):
    page = visit()
    expect(page.locator("h1")).to_have_text("2 new failures in 2 ops, on macOS 15.1 and macOS 26.0")
    expect(page.locator("main")).not_to_contain_text("sort")
    assert len(page.requested) == 1
    page.get_by_role("link", name="ceil", exact=True).click()
    for _ in range(2):  # its address is enough to come back to it
        for text in (
            "offset 1",
            "[1, 2]",
            "2.5",
            "failed assertion",
            "None matches",
            f"run --case {CEIL_OFFSET}",
        ):
            expect(page.locator(".opened")).to_contain_text(text)
        expect(page.locator(".opened rect.wrong")).to_have_count(2)
        page.reload()
    visit(f"#/op?op=sort&case={SORT}")
    expect(page.locator(".opened")).to_contain_text("lists/common.yaml:2 Narrows int64.")
    expect(page.locator(".opened a")).to_have_attribute("href", "https://example.invalid/1")


def test_the_matrix_opens_to_dtypes_checks_and_cases_by_keyboard(nights, visit):
    page = visit()
    page.keyboard.press("2")
    expect(page.locator("tbody tr")).to_have_count(3)
    expect(page).to_have_title("Matrix · mpsdiff")
    page.keyboard.type("/exp")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert page.url.endswith("#/matrix?q=exp")
    for key in ("Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("tr.inner")).to_contain_text(["float32"])
    for key in ("j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("tr.inner th")).to_have_text(["forward", "backward"])
    page.get_by_role("link", name="backward", exact=True).press("Enter")
    expect(page.locator("table").last.locator("tbody tr")).to_contain_text(["✖ newhang✓ pass"])
    page.go_back()
    expect(page.locator("table").last.locator("tbody tr")).to_have_count(2)


def test_filters_history_and_support(nights, visit):
    page = visit("#/matrix")
    page.get_by_label("State").select_option("known")
    expect(page.locator("tbody .name")).to_have_text(["sort"])
    visit("#/matrix?platform=1&state=new")
    expect(page.locator("tbody .name")).to_have_text(["ceil"])
    visit("#/history?platform=0")
    expect(page.locator("svg circle")).to_have_count(3)
    for text in ("✖·✖", "20% → 40%"):
        expect(page.locator("main")).to_contain_text(text)
    visit("#/support?support=forward-only")
    expect(page.locator("tbody td")).to_have_text(
        ["→ forward only float32It hangs in the backward pass.", "✓ works float32"]
    )
    visit("#/op?op=constructor")
    expect(page.locator("main")).to_contain_text("do not have this op")


def test_the_theme_follows_the_system_until_it_is_switched(nights, visit):
    page = visit()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="Switch theme").click()
    for _ in range(2):
        expect(page.locator("html")).to_have_css("color-scheme", "light")
        page.reload()


def test_a_link_names_its_platform_and_outlasts_an_update(nights, run, report, visit):
    page = visit("#/matrix?platform=1")  # as links once were
    expect(page.locator("thead th")).to_contain_text(["Op", "macOS 26.0"])
    page.get_by_role("link", name="ceil", exact=True).click()
    expect(page.locator("table").last.locator("thead th")).to_have_count(2)
    link = page.url[page.url.index("#") :]
    assert link == "#/op?op=ceil&platform=macos-26-apple-m1@26.0-torch-2.13.0"

    platforms = mac("13.7"), mac("14.4"), mac("26.1", "2.14.0"), mac("26.1", "2.15.0.dev1")
    report(*(run(plan(), each) for each in platforms))
    page.reload()
    expect(page.locator("thead th")).to_have_text(["Dtype and check", "macOS 26.1torch 2.14.0"])
    visit("#/matrix?platform=macos-15-apple-m1@15.1-torch-2.13.0")
    expect(page.locator(".warning")).to_contain_text("lacks. It shows every platform")


def test_the_dtype_filter_counts_only_its_dtype_and_is_kept(run, report, visit):
    ids = [CEIL_OFFSET, CEIL, "ceil/forward/float16/S:7", "exp/forward/bfloat16"]
    report(run([case(each, "crash") for each in ids]))
    page = visit()
    page.get_by_label("Dtype").select_option("float16")
    expect(page.locator("h1")).to_have_text("Changes in float16")
    expect(page.locator("h2")).to_have_text("New failures 1 case in 1 op")
    expect(page.locator("a.tag")).to_have_text(["✖ 1 new"] * 2)
    page.get_by_role("link", name="ceil", exact=True).click()
    expect(page.locator("a.opener")).to_have_text(["▾forward/float16/S:7"])
    page.get_by_role("link", name="Support", exact=True).click()
    expect(page.get_by_label("Dtype")).to_have_value("float16")
    page.get_by_role("button", name="Clear filters").click()
    expect(page.locator("tbody tr")).to_have_count(2)


def test_search_takes_names_dtypes_and_versions_as_people_type_them(run, report, visit):
    gelu = "nn.functional.gelu/forward/"
    older = [case("roll/forward/int8", "raised"), case(gelu + "bfloat16", "crash")]
    newer = [case(gelu + "float16", "crash"), case(gelu + "float32", "crash")]
    report(run(older), run(newer, mac("26.0")))
    page = visit()
    box, rows = page.get_by_label("Search"), page.locator("tbody tr")
    for view in ("changes", "matrix"):
        visit(f"#/{view}")
        for words, found in (
            ("torch.roll", r"roll.*1 new"),
            ("gelu float16", r"gelu[^✖]*\u2013✖ 1 new$"),
            ("F.gelu() torch.bfloat16", r"gelu.*1 new\u2013$"),
            ("26.0", r"gelu[^\u2013]*2 new$"),
        ):
            box.fill(words)
            expect(rows).to_have_text([re.compile(found)])
        box.press("Escape")
        expect(box).to_have_value("")
        expect(rows).to_have_count(2)
        assert page.url.endswith(f"#/{view}")
    box.fill(gelu + "float16")
    page.get_by_role("link", name="Open this case").click()
    expect(page.locator(".opened")).to_contain_text("crash")


def test_its_own_words_are_explained_where_they_appear(run, report, visit):
    worst = [{"index": [0], "device": "-77", "reference": "1", "referee": "1.0"}]
    failure = case(CEIL, "wrong-values", evidence=Evidence(worst=worst))
    outcomes = [failure, case("ceil/forward/int8")]
    report(run(outcomes), "--history", "history")
    report(run(outcomes, day=1), "--history", "history")
    page = visit()
    expect(page.locator("summary")).to_contain_text("no xfail list has it")
    page.get_by_role("link", name="ceil", exact=True).click()
    for words in ("no xfail list has it", "77 is the guard value", "on the CPU in float64"):
        expect(page.locator(".opened")).to_contain_text(words)
    visit("#/history")
    night = page.locator("tbody th:visible")
    expect(night).to_have_text("2026-03-01 02:00 or beforemacOS 15.1 · torch 2.13.0")
    visit("#/support")
    expect(page.locator(".fails")).to_have_text(["It returns wrong values."])


def test_lost_detail_is_explained(run, report, visit):
    report(run(plan()))
    shutil.rmtree("out/cases")
    expect(visit("#/op?op=ceil").locator("main")).to_contain_text("Cannot load cases/")


def test_markup_is_shown_as_text(run, report, visit):
    report(
        *nasty_runs(run),
        entries=[{"op": "=*", "expect": "crash", "reason": MARKUP, "link": "javascript:alert(1)"}],
    )
    page = visit()
    page.locator("tbody a.name").click()
    expect(page.locator(".opened pre").nth(1)).to_have_text(printable(NASTY))
    expect(page.locator(".opened")).to_contain_text(f"{printable(MARKUP)} javascript:alert(1)")
    expect(page.locator(".opened a")).to_have_count(0)
    for view in ("Changes", "Matrix", "History", "Support"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page).to_have_title(f"{view} · mpsdiff")
        expect(page.locator("main")).to_contain_text("<img src=x>")
        expect(page.locator("main img, main script")).to_have_count(0)
