"""A run: a platform, a plan and the outcomes. `docs/formats.md` describes the file."""

import codecs
import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from harness.model.errors import InputError
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Reason, Status
from harness.results import version1

FORMAT_VERSION = 2
MAX_LINE = 64 * 2**20  # bytes; the first line holds every id that was named with --case or --failed
MAX_LABEL = 100  # characters
_STATUSES = {status.value: status for status in Status}
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_GZIP_MARK = b"\x1f\x8b"


class Launch(NamedTuple):
    """The flags of a run that neither its platform nor its selection tells."""

    label: str = ""
    imports: tuple[str, ...] | None = None  # None: the file records neither these nor `python`
    python: str | None = None


@dataclass
class Run:
    path: Path
    platform: Platform
    started: str  # ISO 8601, in UTC
    selection: dict[str, Any]
    plan_digest: str
    cells: list[str]  # planned, as op/dtype
    outcomes: dict[str, Outcome] = field(default_factory=dict)  # by id
    finished_cells: set[str] = field(default_factory=set)
    cut_cells: set[str] = field(default_factory=set)  # --budget ran out before they were listed
    ended: str | None = None  # the time of the end mark; None if the run was killed
    stopped: str | None = None  # why it ended early
    intact_bytes: int = 0  # up to the end of the last whole line
    version: int = FORMAT_VERSION  # of the format that it was begun in
    launch: Launch = field(default_factory=Launch)

    @property
    def name(self) -> str:
        """Runs of one name share a column of the report."""
        return column_name(self.launch.label, self.platform)

    @property
    def missing_cells(self) -> list[str]:
        """Cells that lack the outcomes of some or all of their cases."""
        return [cell for cell in self.cells if cell not in self.finished_cells]

    @property
    def is_complete(self) -> bool:
        return self.ended is not None and self.stopped is None and not self.missing_cells


def column_name(label: str, platform: Platform) -> str:
    return f"{label}: {platform.label}" if label else platform.label


class _RecordLine(NamedTuple):
    number: int
    record: dict[str, Any]
    end: int  # bytes, from the start of the file


def read_run(path: Path | str) -> Run:
    run, outcomes = stream_run(path)
    run.outcomes = {outcome.id: outcome for outcome in outcomes}
    return run


def stream_run(path: Path | str) -> tuple[Run, Iterator[Outcome]]:
    """The run without its outcomes, and those one by one; its marks are filled in as they are read.

    After a resume, an id that was `not-run` can come again: the later outcome counts.
    """
    path = Path(path)
    lines = _records(path)
    first = next(lines, None)
    if first is None:
        raise InputError(
            f"{path}: empty, or cut within its first line, so it holds no outcome. "
            "Start the run again."
        )
    place = f"{path}:{first.number}"
    if first.record.get("type") != "run":
        raise InputError(f"{place}: not a run file. Give a file that `mpsdiff run` wrote.")
    version = _version(first.record, place)
    run = _begun_run(path, first)
    run.version = version
    return run, _outcomes(run, lines, version)


def _begun_run(path: Path, first: _RecordLine) -> Run:
    header = first.record
    try:
        return Run(
            path=path,
            platform=Platform(**header["platform"]),
            started=header["started"],
            selection=header["selection"],
            plan_digest=header["plan"],
            cells=list(header["cells"]),
            intact_bytes=first.end,
            launch=_launch(header),
        )
    except (KeyError, TypeError) as error:
        raise _damaged(path, first.number, error) from None


def _launch(header: dict[str, Any]) -> Launch:
    label, imports, python = header.get("label", ""), header.get("imports"), header.get("python")
    if not all(isinstance(text, str) for text in (label, python or "", *(imports or ()))):
        raise TypeError("label, imports and python must hold text")
    return Launch(label, None if imports is None else tuple(imports), python)


def _version(record: dict[str, Any], place: str) -> int:
    found = record.get("version")
    if found not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{place}: run format {found!r}, but this mpsdiff reads up to {FORMAT_VERSION}. "
            "Upgrade it."
        )
    return int(record["version"])


def _outcomes(run: Run, lines: Iterator[_RecordLine], version: int) -> Iterator[Outcome]:
    defaults: dict[str, dict[str, str]] = {"": {}}
    for number, record, end in lines:
        run.intact_bytes = end
        try:
            match record.get("type"):
                case None:
                    outcome = _outcome(record, defaults)
                    yield version1.upgraded(outcome) if version == 1 else outcome
                case "defaults":
                    defaults[record["key"]] = dict(record["labels"])
                case "cell":
                    _finish_cell(run, record)
                case "resume":
                    run.ended = run.stopped = None
                    if "version" in record:
                        version = _version(record, f"{run.path}:{number}")
                case "end":
                    run.ended = record["time"]
                    run.stopped = record.get("stopped")
                case "run":
                    raise InputError(
                        f"{run.path}:{number}: a second run begins here. "
                        "Keep each in a file of its own."
                    )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise _damaged(run.path, number, error) from None


def _finish_cell(run: Run, record: dict[str, Any]) -> None:
    cell = record["cell"]
    run.finished_cells.add(cell)
    if record.get("cut"):
        run.cut_cells.add(cell)
    else:
        run.cut_cells.discard(cell)


def _outcome(record: dict[str, Any], defaults: dict[str, dict[str, str]]) -> Outcome:
    status = _STATUSES[record["status"]]
    if record["id"].count("/") < 2:
        raise ValueError("the id has no check and dtype")
    return Outcome(
        id=record["id"],
        status=status,
        kind=Kind(record["kind"]) if status is Status.FAIL else None,
        detail=str(record.get("detail", "")),
        share=float(record.get("share", 0.0)),
        digest=record.get("digest", ""),
        rank=int(record.get("rank", 0)),
        size=int(record.get("size", 0)),
        evidence=Evidence.from_json(record["evidence"]) if "evidence" in record else None,
        defaults=defaults[record.get("defaults", "")],
        reason=Reason(record["reason"]) if "reason" in record else None,
    )


def _damaged(path: Path, number: int, error: Exception) -> InputError:
    cause = f"{type(error).__name__}: {error}"
    return InputError(f"{path}:{number}: a damaged record ({cause}). Remove or restore the line.")


def _records(path: Path) -> Iterator[_RecordLine]:
    decode = json.JSONDecoder().decode
    end = 0
    for number, line in enumerate(lines_of(path), 1):
        end += len(line)
        content = line.removeprefix(codecs.BOM_UTF8) if number == 1 else line
        try:
            record = decode(content.decode())
            if not isinstance(record, dict):
                raise ValueError("not a JSON object")
        except (ValueError, RecursionError) as error:
            if _is_blank_or_cut(line, number):
                continue
            raise _unreadable(path, number, line, error) from None
        yield _RecordLine(number, record, end)


def _is_blank_or_cut(line: bytes, number: int) -> bool:
    """A last line that was cut short is no error: the run was killed."""
    if not line.strip(b" \t\r\n\0"):
        return True
    is_of_a_run = number > 1 or line.startswith(b'{"')
    return is_of_a_run and not line.endswith(b"\n")


def _unreadable(path: Path, number: int, line: bytes, error: Exception) -> InputError:
    if number > 1:
        return _damaged(path, number, error)
    if line.startswith(_UTF16_MARKS):
        return InputError(f"{path}:1: UTF-16 text. Save it as UTF-8.")
    return InputError(f"{path}:1: not a run file. Give one that `mpsdiff run` wrote.")


def lines_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as plain:
            is_compressed = plain.peek(2).startswith(_GZIP_MARK)
            file = gzip.GzipFile(fileobj=plain) if is_compressed else plain
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{path}: has a line of over {MAX_LINE >> 20} MiB, so it is not a run file."
                    )
                yield line
    except EOFError:  # a compressed file that was cut short
        return
    except (OSError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read: {cause}.") from None
