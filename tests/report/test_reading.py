"""The page keeps the reader's place, and fits a phone."""

import pytest

from harness.model.evidence import Evidence
from tests.report.runs import CEIL, case, mac

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"width": 390, "height": 844}
EVIDENCE = Evidence(
    call=["torch.ceil(input)", "input: float32 shape (3, 4, 5) strides (20, 5, 1) offset 3"],
    worst=[
        {"index": [2, 3, 4], "device": "-0.123456789", "reference": "1.23456789e-05"}
        | {"referee": "1.2345678901234e-05", "bound": "1.2e-07"}
    ],
    picture=["9" * 32] * 12,
    stderr="/AppleInternal/Library/BuildRoots/" + "0123456789abcdef" * 8,
)
LONG_ID = CEIL + "".join(f"/operand{each}.layout:channels_last_chunk" for each in range(12))
# Elements that reach past either edge of the screen, or hide some of their content to the side.
CUT_OFF = """() => [...document.querySelectorAll("body *")]
    .filter(each => each.checkVisibility() && !each.matches("input, select, option"))
    .filter(each => {
        const box = each.getBoundingClientRect();
        const isScrolled = each.matches(".sheet, pre") && each.scrollWidth > each.clientWidth + 1;
        return box.left < 0 || box.right > innerWidth || isScrolled;
    })
    .map(each => each.outerHTML.slice(0, 100))"""


@pytest.fixture
def many(run, report):
    """Three platforms. On the last, a hundred cases of `ceil` break, and one of 80 other ops."""
    ids = [LONG_ID, *(f"{CEIL}/S:{size}" for size in range(100, 200))]
    ids += [f"nn.functional.some_operation_{number}/forward/int8" for number in range(80)]
    for day in range(2):
        word = ("pass", "wrong-values")[day]
        healthy = [run(list(map(case, ids)), mac(macos), day) for macos in ("14.4", "15.1")]
        beta = run([case(each, word, evidence=EVIDENCE) for each in ids], mac("26.0"), day)
        report(*healthy, beta, "--history", "history")


def top_of(link):
    return pytest.approx(link.bounding_box()["y"], abs=1)


def click_where_it_is(link, y):
    """Scrolls it to this height first, and clicks as a hand does, with no scrolling of its own."""
    link.evaluate("(link, y) => scrollBy(0, link.getBoundingClientRect().top - y)", y)
    box = link.bounding_box()
    link.page.mouse.click(box["x"] + 5, box["y"] + 5)


def test_opening_and_closing_cases_keeps_the_place(many, visit):
    page = visit("#/op?op=ceil")
    page.get_by_role("button", name="Show 41 more").click()
    first, second = (page.locator(f'[id="case {CEIL}/S:{size}"]') for size in (180, 181))

    for link in (first, second):
        click_where_it_is(link, 400)
        expect(link).to_have_attribute("aria-expanded", "true")
        expect(link).to_be_in_viewport(ratio=1)
        expect(page.locator(".opened h3")).to_be_in_viewport()

    page.get_by_role("button", name="Copy").focus()
    page.keyboard.press("j")
    expect(page.locator(":focus")).to_contain_text("S:182")

    click_where_it_is(second, 200)
    expect(page.locator(".opened")).to_have_count(0)
    expect(second).to_be_focused()
    assert top_of(second) == 200


def test_back_and_reload_return_to_the_place(many, visit):
    page = visit()
    page.get_by_role("button", name="Show 69 more").click()
    link = page.get_by_role("link", name="nn.functional.some_operation_60")
    click_where_it_is(link, 300)
    expect(page.locator(".opened")).to_be_visible()
    for go in (page.go_back, page.reload):
        go()
        expect(link).to_be_focused()
        assert top_of(link) == 300


def test_on_a_phone_nothing_is_cut_off_and_each_result_names_its_platform(many, visit):
    page = visit()
    page.set_viewport_size(PHONE)
    for view in ("matrix?open=ceil", "history", "support", f"op?op=ceil&case={LONG_ID}", "changes"):
        visit(f"#/{view}")
        expect(page.locator("tbody tr:visible").first).to_be_visible()
        assert page.evaluate(CUT_OFF) == [], view

    row = page.locator("tbody tr").first
    assert page.evaluate("scrollY") == 0
    row.scroll_into_view_if_needed()
    cell = row.locator("td:visible").last
    expect(cell).to_have_text("✖ 101 new")
    assert cell.evaluate("cell => getComputedStyle(cell, '::before').content") == '"macOS 26.0"'

    row.get_by_role("link", name="ceil").click()
    for text in ("ceil on macOS 26.0", "offset 3", "1.23456789e-05"):
        expect(page.locator(".opened").get_by_text(text)).to_be_in_viewport(ratio=1)
