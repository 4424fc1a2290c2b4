"""Triage as a view of the report, and as a page of its own."""

import csv
import json
import shlex
import sys
from pathlib import Path

import pytest

from harness.model.text import printable
from tests.report.runs import CEIL, case, plan
from tests.report.test_reading import CUT_OFF, PHONE
from tests.report.test_text import MARKUP

expect = pytest.importorskip("playwright.sync_api").expect

SPEC = """\
version: 1
ops:
  div:
    dtypes: [int64]
    checks: [forward]
    args:
      input: {shape: [4]}
      other: 3
      rounding_mode: [trunc, floor]
"""
CRASH = "div/forward/int64/rounding_mode:floor"


def copied(page, button):
    button.click()
    expect(page.get_by_role("button", name="Copied").last).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_a_real_crash_from_run_to_report_to_finding(mpsdiff, standin, command, visit):
    Path("my.yaml").write_text(SPEC)
    Path("mine.py").write_text("")
    words = ["run", "--specs", "my.yaml", "--xfail", "none", "--case", CRASH]
    beta = standin("26.0", ["floor-div-int64-aborts"])
    mpsdiff(*words, "--out", "before.jsonl.gz", env=standin("15.1"))
    launch = ["--import", "mine.py", "--python", sys.executable]
    mpsdiff(*words, *launch, "--label", "beta", "--out", "beta.jsonl.gz", env=beta)
    compared = "beta.jsonl.gz", "--baseline", "before.jsonl.gz", "--xfail", "none"
    mpsdiff("triage", *compared, "--out", "reports/latest/triage", env=beta)

    assert command("report", "before.jsonl.gz", *compared).out == "reports/latest/index.html\n"
    heads, row = csv.reader(Path("reports/latest/matrix.csv").read_text().splitlines())
    assert "macOS 15.1" in heads[2] and heads[3].startswith("beta: mps, macOS 26.0")
    assert row == ["div", "int64", "pass", "new"]

    page = visit(file="reports/latest/index.html")
    page.set_viewport_size(PHONE)
    expect(page.locator("h1")).to_have_text("1 new failure in 1 op, on beta")
    expect(page.get_by_role("link", name="finding 1")).to_be_visible()
    page.get_by_role("link", name="div", exact=True).click()
    for text in ("SIGABRT", "no floor kernel for int64", "Before: pass"):
        expect(page.locator(".opened")).to_contain_text(text)
    assert page.evaluate(CUT_OFF) == []
    again = shlex.split(copied(page, page.get_by_role("button", name="Copy")))
    assert again[-4:] == launch
    assert mpsdiff(*again[1:], "--xfail", "none", env=beta).returncode == 1

    (folder,) = Path("reports/latest/triage").glob("01-*")
    page.get_by_role("link", name="Finding 1").click()
    expect(page.locator("h1")).to_contain_text("div crashes")
    script = page.locator('[data-name="repro.py"]').get_by_role("button")
    assert copied(page, script) == (folder / "repro.py").read_text()
    expect(page.get_by_role("heading", name="Describe the bug", exact=True)).to_be_visible()
    body = copied(page, page.get_by_role("button", name="Copy the body"))
    assert body == (folder / "issue.md").read_text().partition("\n\n")[2]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.get_by_role("link", name="div 1 case").click()
    expect(page.locator(".opened")).to_contain_text("no floor kernel for int64")

    visit(file="reports/latest/triage/index.html")
    page.get_by_role("link", name="div crashes").click()
    assert copied(page, script) == (folder / "repro.py").read_text()


def write_triage(folder, files):
    """One finding, with only the fields that every release has written."""
    finding = {
        "folder": "01-ceil",
        "files": [*files, "deleted.py", "../../secret.txt"],
        "title": MARKUP,
        "kind": "crash",
        "ops": ["ceil"],
        "failures": 1,
        "listed": 0,
        "kernel": "",
        "explanation": [MARKUP],
        "notes": [MARKUP],
        "confirmed": None,
        "appearances": [],
    }
    summary = {
        "platform": MARKUP,
        "baseline": "older",
        "complete": False,
        "findings": [finding],
        "fixed": {"exp": 2},
        "not_compared": 0,
        "entries_to_remove": [{"place": "a.yaml:3", "ops": ["exp"], "reason": MARKUP, "passed": 2}],
        "inherited": None,
    }
    (folder / "01-ceil").mkdir(parents=True)
    (folder / "findings.json").write_text(json.dumps(summary))
    for name, content in files.items():
        (folder / "01-ceil" / name).write_bytes(content)


def test_a_finding_shows_whatever_files_it_has_as_text(run, report, visit):
    draft = f"# Title\n\n<img src=x>\n\n[a](javascript:b) ![c](d) <b>\n\n```\n{MARKUP}\n```\n"
    files = {
        "issue.md": draft.encode(),
        "test_ceil.py": MARKUP.replace("\r", "").encode(),
        "values.pt": b"\xff\x00",
        "cases.txt": f"\ufeff{CEIL}\r\n".encode(),
    }
    write_triage(Path("my #1 findings"), files)
    Path("secret.txt").write_text("not for the site")
    report(run(plan(case(CEIL, "crash"))), "--triage", "my #1 findings")

    page = visit()
    page.keyboard.press("5")
    expect(page.locator("main")).to_contain_text("a.yaml:3")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("span.file")).to_have_text(list(files))
    expect(page.get_by_role("link", name="ceil 1 case")).to_be_visible()
    expect(page.locator("article")).to_contain_text("<img src=x>")
    expect(page.locator("main img, main script, article a, article b")).to_have_count(0)
    expect(page.locator("pre.file").first).to_have_text(printable(files["test_ceil.py"].decode()))

    page.get_by_text("cases.txt").click()
    page.get_by_role("link", name="Open the file").last.click()
    expect(page.locator("body")).to_have_text(CEIL)
