"""The page in a real browser, opened from a file, with no network."""

import os
import shutil
from pathlib import Path

import pytest

from harness.model.evidence import Evidence
from harness.model.text import printable
from tests.report.runs import CEIL_OFFSET, EXP, EXP_BACKWARD, SORT, case, mac, plan
from tests.report.test_text import MARKUP, NASTY, nasty_runs

playwright = pytest.importorskip(
    "playwright.sync_api", reason="the page's tests need `pip install playwright`"
)
expect = playwright.expect

BROWSERS = (
    "chromium",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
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


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, [os.environ.get("MPSDIFF_BROWSER", ""), *BROWSERS])), None
    )
    if not path:
        pytest.skip("no Chromium or Chrome on PATH, or in MPSDIFF_BROWSER")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens out/index.html. The page must raise no error, and ask for nothing but files."""
    context = browser.new_context(offline=True)
    page, errors = context.new_page(), []
    page.requested = []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: page.requested.append(request.url))

    def open_at(place=""):
        page.goto(Path("out/index.html").resolve().as_uri() + place)
        return page

    yield open_at
    context.close()
    assert not errors
    assert all(url.startswith("file:") for url in page.requested)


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
    for key in ("Escape", "j", "Enter"):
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
    expect(page.locator("tbody td")).to_have_text(["→ forward only float32", "✓ works float32"])
    visit("#/op?op=constructor")
    expect(page.locator("main")).to_contain_text("do not have this op")


def test_the_theme_follows_the_system_and_the_switch(nights, visit):
    page = visit()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    page.get_by_role("button", name="Switch theme").click()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_triage_is_linked_and_lost_detail_is_explained(run, report, visit):
    for folder, words in (("out/triage", []), ("my #1 findings", ["--triage", "my #1 findings"])):
        Path(folder).mkdir(parents=True)
        Path(folder, "index.html").write_text(f"<h1>{folder}</h1>")
        report(run(plan()), *words)
        page = visit()
        page.get_by_role("link", name="Triage").click()
        expect(page.locator("h1")).to_have_text(folder)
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
