"""Writes a report's folder: the page, the detail that it loads on demand, and other formats."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2

from harness import __version__, checks
from harness.expectations.lists import Lists
from harness.model.errors import InputError
from harness.report import wording
from harness.report.detail import Rerun, op_detail
from harness.report.frames import across
from harness.report.history import History
from harness.report.markdown import markdown
from harness.report.square import COUNTS
from harness.report.survey import Squares, Survey, in_order, survey
from harness.report.text import as_cell, as_json
from harness.report.trends import trends

FORMAT_VERSION = 1
_SIGNATURE = b'<meta name="generator" content="mpsdiff report">'
_FILES = ("index.html", "matrix.json", "matrix.md", "matrix.csv", "support.csv")
_DETAIL_CALL = "receiveDetail("
_DETAIL_FILES = "[0-9a-f]" * 16 + ".js"


def write_report(
    runs: Iterable[Path],
    out: Path,
    lists: Lists,
    history: History,
    triage: Path | None,
    rerun: Rerun,
) -> Survey:
    _check_folder(out)
    link = _triage_link(out, triage)
    details: dict[str, str] = {}  # op -> the name of its file

    def write_detail(op: str, squares: Squares) -> None:
        # Named by content: no browser shows a cached night, and no op's name has to be a file's.
        text = f"{_DETAIL_CALL}{as_json({'op': op, **op_detail(squares, rerun)})})\n"
        details[op] = f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.js"
        _write(out / "cases" / details[op], text)

    found = survey(runs, lists, history, write_detail)
    data = _overview(found, history)
    links = {"details": list(details.items()), "triage": link}
    _write(out / "index.html", _page(data | _for_the_page(found) | links))
    _write_other_formats(out, found, data)
    _remove_old_details(out / "cases", keep=set(details.values()))
    for track in found.tracks:
        history.keep(track.night, track.records)
    return found


def _write_other_formats(out: Path, found: Survey, overview: dict[str, Any]) -> None:
    data = overview | {"squares": found.squares.to_dict("records")}
    _write(out / "matrix.json", as_json(data) + "\n")
    _write(out / "matrix.md", markdown(found))
    _write(out / "matrix.csv", _csv(found, "state"))
    _write(out / "support.csv", _csv(found, "support"))


def _remove_old_details(folder: Path, keep: set[str]) -> None:
    for path in list(folder.glob(_DETAIL_FILES)):
        if path.name not in keep and path.read_bytes().startswith(_DETAIL_CALL.encode()):
            path.unlink()


def _check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(
            f"{out}: not a folder. Give --out a folder; it is made if it does not exist."
        )
    page = out / "index.html"
    if page.is_file() and _SIGNATURE in page.read_bytes()[:1000]:
        return
    for path in (out / name for name in _FILES):
        if path.exists():
            raise InputError(f"{path}: exists, and is not an mpsdiff report. Give another --out.")


def _triage_link(out: Path, triage: Path | None) -> str | None:
    page = (triage or out / "triage") / "index.html"
    if page.is_file():
        relative = os.path.relpath(page.resolve(), out.resolve())
        return "./" + quote(os.fsencode(relative))
    if triage:
        raise InputError(
            f"{page}: does not exist. Give --triage the folder that `mpsdiff triage` wrote."
        )
    return None


def _overview(found: Survey, history: History) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "mpsdiff": __version__,
        "headline": wording.headline(found),
        "platforms": [
            each | {"history": trends(track, history)}
            for each, track in zip(found.platforms(), found.tracks)
        ],
        "absent_platforms": found.absent_platforms,
        "changes": [vars(group) for group in found.groups],
        "unexpected_passes": found.unexpected_passes(),
    }


def _for_the_page(found: Survey) -> dict[str, Any]:
    columns = {label: index for index, label in enumerate(found.labels)}
    squares = found.squares.assign(platform=found.squares["platform"].map(columns))
    return {
        "squares": squares.to_dict("split", index=False),
        "counts": COUNTS,
        "dtypes": in_order(squares["dtype"]),
        "checks": checks.NAMES,
        "words": {
            "states": wording.STATES,
            "sections": wording.SECTIONS,
            "support": wording.SUPPORT,
        },
    }


def _csv(found: Survey, values: str) -> str:
    table = across(found, values).reset_index()
    table[["op", "dtype"]] = table[["op", "dtype"]].apply(lambda column: column.map(as_cell))
    return table.rename(columns=as_cell).to_csv(index=False, lineterminator="\n")


def _page(data: dict[str, Any]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "page")
    templates = jinja2.Environment(loader=loader, autoescape=True)
    return templates.get_template("index.html").render(data=as_json(data))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
