"""Writes a report's folder: the page, the detail that it loads on demand, and other formats."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness import __version__, checks, page
from harness.expectations.lists import Lists
from harness.model.errors import InputError
from harness.page.data import as_json
from harness.report import wording
from harness.report.columns import Column
from harness.report.detail import Rerun, op_detail
from harness.report.findings import Findings
from harness.report.frames import across
from harness.report.history import History
from harness.report.markdown import markdown
from harness.report.square import COUNTS, Squares
from harness.report.survey import Survey, in_order, lines_of, survey
from harness.report.text import as_cell
from harness.report.trends import trends

FORMAT_VERSION = 1
_SIGNATURE = b'<meta name="generator" content="mpsdiff report">'
_FILES = ("index.html", "matrix.json", "matrix.md", "matrix.csv", "support.csv")
_DETAIL_CALL = "receiveDetail("
_DETAIL_FILES = "[0-9a-f]" * 16 + ".js"


def write_report(
    columns: Sequence[Column],
    out: Path,
    lists: Lists,
    history: History,
    findings: Findings,
    rerun: Rerun,
) -> Survey:
    """`out` has passed `check_folder`."""
    details: dict[str, str] = {}  # what the page asks for -> the name of its file

    def write_detail(key: str, detail: dict[str, Any]) -> None:
        # Named by content: no browser shows a cached night, and no op's name has to be a file's.
        text = f"{_DETAIL_CALL}{as_json({'key': key, **detail})})\n"
        details[key] = f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.js"
        _write(out / "cases" / details[key], text)

    def visit(op: str, squares: Squares) -> None:
        write_detail(f"op {op}", op_detail(squares, rerun, findings.by_case))
        findings.meet(op, squares)

    found = survey(columns, lists, history, visit)
    for folder, files in findings.files.items():
        write_detail(f"finding {folder}", {"files": files})
    data = _overview(found, history)
    links = {"details": list(details.items()), "triage": findings.overview(out)}
    _write(out / "index.html", page.report_page(data | _for_the_page(found) | links))
    _write_other_formats(out, found, data)
    _remove_old_details(out / "cases", keep=set(details.values()))
    for track in found.tracks:
        if not track.column.is_baseline:
            history.keep(track.night, track.records)
    history.prune(lines_of(found.tracks))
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


def check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise InputError(
            f"{out}: not a folder. Give --out a folder; it is made if it does not exist."
        )
    index = out / "index.html"
    if index.is_file() and _SIGNATURE in index.read_bytes()[:1000]:
        return
    for path in (out / name for name in _FILES):
        if path.exists():
            raise InputError(f"{path}: exists, and is not an mpsdiff report. Give another --out.")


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
        "changes": [group.as_data() for group in found.groups],
        "unexpected_passes": found.unexpected_passes(),
    }


def _for_the_page(found: Survey) -> dict[str, Any]:
    columns = {name: index for index, name in enumerate(found.names)}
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


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
