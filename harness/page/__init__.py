"""One HTML file that draws its views from the data inside it, with no network."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.model.layout import GUARD_VALUE
from harness.page.data import as_json

if TYPE_CHECKING:
    import jinja2

# The scripts, in order. The views appear as tabs in this order too.
_BASICS = ("parts", "address", "place", "tables", "details")
_REPORT = ("scope", "states", "changes", "matrix", "history", "support", "op", "case")


def report_page(data: dict[str, Any]) -> str:
    return _render("report", (*_BASICS, *_REPORT, "triage", "main"), data)


def triage_page(triage: dict[str, Any]) -> str:
    return _render("triage", (*_BASICS, "triage", "main"), {"triage": triage})


def _render(command: str, scripts: tuple[str, ...], data: dict[str, Any]) -> str:
    text = as_json(data | {"guard": GUARD_VALUE})
    return (
        _templates().get_template("index.html").render(command=command, scripts=scripts, data=text)
    )


@cache
def _templates() -> "jinja2.Environment":
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    return jinja2.Environment(loader=loader, autoescape=True)
