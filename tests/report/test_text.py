"""Markup, formulas and control characters come out as text. test_page.py tests the page."""

import csv
import html
import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harness.model.evidence import Evidence
from harness.model.text import printable
from harness.report.text import as_markdown
from tests.report.runs import case, mac, plan

MARKUP = (
    "<script>document.title='ran'<\\script><!-- <img src=x> "
    "[a](b) **b** `c` | {{ 7*7 }} @all \x1b[2J\0\r\u202e"
)
NASTY = f"</script>{MARKUP}\n# heading \ud800"
FORMULA = f"=1+1 {MARKUP}"
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def nasty_runs(run):
    evidence = Evidence(
        call=[NASTY], result=NASTY, worst=[{"index": [0], NASTY: NASTY}], stderr=NASTY
    )
    failure = case(f"{FORMULA}/forward/@SUM(A1)", "crash", detail=NASTY, evidence=evidence)
    platform = mac(device=FORMULA, torch=NASTY, chip=NASTY)
    return (
        run(plan(case(failure.id)), platform),
        run(plan(failure), platform, day=1),
        run([failure]),
    )


def test_no_format_holds_markup_a_formula_or_a_control_character(run, report, command):
    old, new, other = nasty_runs(run)
    entries = [{"op": "=*", "expect": "crash", "reason": MARKUP}]
    found = report(old, new, other, "--history", "history", entries=entries)
    assert found.changes[0]["detail"] == printable(NASTY)
    texts = {path.name: path.read_bytes().decode() for path in Path("out").rglob("*.*")}
    texts |= {
        form: command("diff", old, new, *form.split()).out for form in ("", "--all", "--json")
    }
    for text in texts.values():
        assert text and text == printable(text)
    for name in ("matrix.csv", "support.csv"):
        cells = [cell for row in csv.reader(texts[name].splitlines()) for cell in row]
        assert "'@SUM(A1)" in cells and not any(
            cell.startswith(("=", "+", "-", "@")) for cell in cells
        )
    tags = set(re.findall(r"<([^/][^ >]*)", MARKDOWN.render(texts["matrix.md"])))
    assert tags == {"h2", "h3", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert "@all" not in texts["matrix.md"]
    assert texts["index.html"].count("</script>") == 2 and "<!--" not in texts["index.html"]


@given(st.text("ab1_*`[]()<>&;#|~\\!:/ \n\x1b"))
def test_markdown_renders_as_the_text_that_it_was(text):
    rendered = MARKDOWN.render(f"| {as_markdown(text)} |\n|---|")
    (cell,) = re.findall("<th>(.*)</th>", rendered)
    assert "<" not in cell and html.unescape(cell) == " ".join(printable(text).split())
