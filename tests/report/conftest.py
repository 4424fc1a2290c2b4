import itertools
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from harness.cli import main
from tests.report.runs import write_run

BROWSERS = (
    "chromium",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """`mpsdiff`, in this process and in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def call(*words):
        code = main([str(word) for word in words])
        out, err = capsys.readouterr()
        assert "Traceback" not in err, err
        return SimpleNamespace(code=code, out=out, err=err)

    return call


@pytest.fixture
def run(tmp_path):
    numbers = itertools.count()
    return lambda outcomes, *words, **named: write_run(
        tmp_path / f"{next(numbers)}.jsonl", outcomes, *words, **named
    )


@pytest.fixture
def report(command):
    """Renders into out/, under the given list entries or none, and gives matrix.json."""

    def render(*words, entries=None):
        if entries:
            Path("lists").mkdir(exist_ok=True)
            Path("lists/common.yaml").write_text(yaml.safe_dump({"version": 1, "entries": entries}))
        done = command("report", *words, "--out", "out", "--xfail", "lists" if entries else "none")
        assert done.code == 0, done.err
        found = SimpleNamespace(**json.loads(Path("out/matrix.json").read_text()))
        found.news = {
            (each["topic"], each["op"]): sum(each["cases"].values()) for each in found.changes
        }
        found.states = {(each["op"], each["dtype"]): each["state"] for each in found.squares}
        return found

    return render


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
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
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    page, errors = context.new_page(), []
    page.requested = []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: page.requested.append(request.url))

    def open_at(place="", file="out/index.html"):
        page.goto(Path(file).resolve().as_uri() + place)
        return page

    yield open_at
    context.close()
    assert not errors
    assert all(url.startswith("file:") for url in page.requested)
