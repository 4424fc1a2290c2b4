"""A run: a platform, a plan and the outcomes. `docs/formats.md` describes the file."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.model.errors import InputError
from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.model.status import Reason, Status
from harness.results import version1

FORMAT_VERSION = 2
MAX_LINE = 64 * 2**20  # bytes; the first line holds every id that was named with --case or --failed
_STATUSES = {status.value: status for status in Status}
_BOM = b"\xef\xbb\xbf"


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
    cut_cells: set[str] = field(
        default_factory=set
    )  # --budget ran out before their cases were even listed
    ended: str | None = None  # the time of the end mark; None if the run was killed
    stopped: str | None = None  # why it ended early
    intact_bytes: int = 0  # up to the end of the last whole line

    @property
    def missing_cells(self) -> list[str]:
        """Cells that lack the outcomes of some or all of their cases."""
        return [cell for cell in self.cells if cell not in self.finished_cells]

    @property
    def is_complete(self) -> bool:
        return self.ended is not None and self.stopped is None and not self.missing_cells


def read_run(path: Path | str) -> Run:
    run, outcomes = stream_run(path)
    run.outcomes = {outcome.id: outcome for outcome in outcomes}
    return run


def stream_run(path: Path | str) -> tuple[Run, Iterator[Outcome]]:
    """The run without its outcomes, and those one by one; its marks are filled in as they are read.

    After a resume, an id that was `not-run` can come again: the later outcome counts.
    """
    path = Path(path)
    records = _records(path)
    number, header, end = next(records, (1, None, 0))
    if header is None:
        raise InputError(
            f"{path}: empty, or cut within its first line, so it holds no outcome. Start the run again."
        )
    if header.get("type") != "run":
        raise InputError(f"{path}:{number}: not a run file. Give a file that `mpsdiff run` wrote.")
    version = _version(header, f"{path}:{number}")
    try:
        platform = Platform(**header["platform"])
        run = Run(
            path,
            platform,
            header["started"],
            header["selection"],
            header["plan"],
            list(header["cells"]),
        )
    except (KeyError, TypeError) as error:
        raise _damaged(path, number, error) from None
    run.intact_bytes = end
    return run, _outcomes(run, records, version)


def _version(record: dict[str, Any], place: str) -> int:
    found = record.get("version")
    if found not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{place}: run format {found!r}, but this mpsdiff reads up to {FORMAT_VERSION}. Upgrade it."
        )
    return int(record["version"])


def _outcomes(
    run: Run, records: Iterator[tuple[int, dict[str, Any], int]], version: int
) -> Iterator[Outcome]:
    defaults: dict[str, dict[str, str]] = {"": {}}
    for number, record, run.intact_bytes in records:
        try:
            match record.get("type"):
                case None:
                    outcome = _outcome(record, defaults)
                    yield version1.upgraded(outcome) if version == 1 else outcome
                case "defaults":
                    defaults[record["key"]] = dict(record["labels"])
                case "cell":
                    run.finished_cells.add(record["cell"])
                    (run.cut_cells.add if record.get("cut") else run.cut_cells.discard)(
                        record["cell"]
                    )
                case "resume":
                    run.ended = run.stopped = None
                    if "version" in record:
                        version = _version(record, f"{run.path}:{number}")
                case "end":
                    run.ended, run.stopped = record["time"], record.get("stopped")
                case "run":
                    raise InputError(
                        f"{run.path}:{number}: a second run begins here. Keep each in a file of its own."
                    )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise _damaged(run.path, number, error) from None


def _outcome(record: dict[str, Any], defaults: dict[str, dict[str, str]]) -> Outcome:
    get, status = record.get, _STATUSES[record["status"]]
    if record["id"].count("/") < 2:
        raise ValueError("the id has no check and dtype")
    return Outcome(
        record["id"],
        status,
        Kind(record["kind"]) if status is Status.FAIL else None,
        str(get("detail", "")),
        float(get("share", 0.0)),
        get("digest", ""),
        int(get("rank", 0)),
        int(get("size", 0)),
        Evidence.from_json(record["evidence"]) if "evidence" in record else None,
        defaults[get("defaults", "")],
        Reason(record["reason"]) if "reason" in record else None,
    )


def _damaged(path: Path, number: int, error: Exception) -> InputError:
    return InputError(
        f"{path}:{number}: a damaged record ({type(error).__name__}: {error}). Remove or restore the line."
    )


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any], int]]:
    """(line number, record, bytes so far). A last line that was cut short is no error: the run was killed."""
    decode, end = json.JSONDecoder().decode, 0
    for number, line in enumerate(lines_of(path), 1):
        end += len(line)
        try:
            record = decode((line.removeprefix(_BOM) if number == 1 else line).decode())
            if not isinstance(record, dict):
                raise ValueError("not a JSON object")
        except (ValueError, RecursionError) as error:
            if not line.strip(b" \t\r\n\0") or (
                not line.endswith(b"\n") and (number > 1 or line.startswith(b'{"'))
            ):
                continue
            if number == 1:
                cause = (
                    "UTF-16 text. Save it as UTF-8"
                    if line[:2] in (b"\xff\xfe", b"\xfe\xff")
                    else ""
                )
                raise InputError(
                    f"{path}:1: {cause or 'not a run file. Give one that `mpsdiff run` wrote'}."
                ) from None
            raise _damaged(path, number, error) from None
        yield number, record, end


def lines_of(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as plain:
            file = gzip.GzipFile(fileobj=plain) if plain.peek(2)[:2] == b"\x1f\x8b" else plain
            while line := file.readline(MAX_LINE):
                if len(line) == MAX_LINE:
                    raise InputError(
                        f"{path}: has a line of over {MAX_LINE >> 20} MiB, so it is not a run file."
                    )
                yield line
    except EOFError:  # a compressed file that was cut short
        return
    except (OSError, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}."
        ) from None
