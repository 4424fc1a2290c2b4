"""`call.json`: a faulty call that `watch` found in a program. `docs/formats.md` describes it."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.model.case import Call, Case, Comparison, Constant, Gradient, Operand, Refusals, Values
from harness.model.errors import InputError
from harness.model.evidence import Evidence
from harness.model.ids import parse_id
from harness.model.kinds import Kind
from harness.model.layout import Layout
from harness.model.operand_kinds import ON_DEVICE, ON_HOST, OperandKind
from harness.model.outcome import Outcome, failure
from harness.model.paths import shown
from harness.model.platform import Platform
from harness.spec.document import read_text

FILE = "call.json"
FORMAT_VERSION = 1
MOST_VALUES = 2**16  # elements of all operands together; a larger call is kept without its values
_PARTS = {
    kind.__name__: kind
    for kind in (Case, Call, Operand, Layout, Values, Constant, Comparison, Gradient, Refusals)
}


class Site(NamedTuple):
    """Where a call came from. In backward, that is where its forward call came from."""

    phase: str = "forward"  # or backward, or optimizer
    file: str = ""
    line: int = 0
    library: str = ""  # file:line in a library between the user's line and torch
    module: str = ""

    @property
    def place(self) -> str:
        return f"{shown(self.file)}:{self.line}" if self.file else "an unknown line"


@dataclass(frozen=True)
class FaultyCall:
    # Its target is an ATen overload, and its arguments have the schema's names. Operands have the
    # program's own values (the recipe `data`) if `has_values`, and else made-up ones.
    case: Case
    outcome: Outcome
    platform: Platform
    site: Site
    has_values: bool = False
    confirmed: bool | None = None  # whether the script beside it failed in a fresh process

    @property
    def overload(self) -> str:
        """Such as `aten.div.Tensor_mode`."""
        return self.case.call.target.removeprefix("torch.ops.")


def call_text(call: FaultyCall) -> str:
    outcome = call.outcome
    record = {
        "version": FORMAT_VERSION,
        "platform": asdict(call.platform),
        "site": call.site._asdict(),
        "kind": outcome.kind,
        "detail": outcome.detail,
        "share": min(outcome.share, 1e30),
        "evidence": outcome.known.to_json(),
        "confirmed": call.confirmed,
        "has_values": call.has_values,
        "case": _encoded(call.case),
    }
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in record.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_calls(folder: Path) -> list[FaultyCall]:
    """Of one finding's folder, or of all those in watch's `--out`, in the report's order."""
    paths = sorted(folder.glob(f"[0-9]*/{FILE}"), key=lambda path: _number(path.parent.name))
    return [read_call(path) for path in ([folder / FILE] if (folder / FILE).is_file() else paths)]


def read_call(path: Path) -> FaultyCall:
    try:
        record = json.loads(read_text(path))
        if record["version"] != FORMAT_VERSION:
            raise InputError(
                f"{path}: format {record['version']!r}, but this mpsdiff reads {FORMAT_VERSION}. "
                "Upgrade it."
            )
        return _call(record)
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{path}: not as `mpsdiff watch` wrote it ({type(error).__name__}: {error}). "
            "Restore it, or watch the program again."
        ) from None


def _number(name: str) -> int:
    digits = name.partition("-")[0]
    return int(digits) if digits.isdecimal() else 0


def _call(record: Mapping[str, Any]) -> FaultyCall:
    case = _decoded(record["case"])
    parse_id(case.id)
    evidence = Evidence.from_json(record["evidence"])
    outcome = failure(Kind(record["kind"]), record["detail"], evidence, float(record["share"]))
    return FaultyCall(
        case=case,
        outcome=outcome.stamped(case),
        platform=Platform(**record["platform"]),
        site=Site(**record["site"]),
        has_values=record["has_values"],
        confirmed=record["confirmed"],
    )


def _encoded(value: Any) -> Any:
    """What JSON lacks is an object with a `type`. A field at its default is left out."""
    if isinstance(value, tuple):
        return [_encoded(item) for item in value]
    if isinstance(value, OperandKind):
        return {"type": "place", "on_device": value.on_device}
    if isinstance(value, complex):
        return {"type": "complex", "text": repr(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "text": repr(value)}
    if not is_dataclass(value):
        return value
    record = {"type": type(value).__name__}
    for field in fields(value):
        held = getattr(value, field.name)
        if field.compare and held != field.default:
            record[field.name] = _encoded(held)
    return record


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decoded(item) for item in value)
    if not isinstance(value, dict):
        return value
    match value["type"]:
        case "place":
            return ON_DEVICE if value["on_device"] else ON_HOST
        case "complex":
            return complex(value["text"])
        case "float":
            return float(value["text"])
    stated = {name: _decoded(item) for name, item in value.items() if name != "type"}
    return _PARTS[value["type"]](**stated)
