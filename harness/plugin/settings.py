"""Flags, checked and turned into what the packages take."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.isolation.runner import DEFAULT_TIMEOUT
from harness.model.errors import InputError, NothingSelected, suggest
from harness.model.ids import EXIT_CHECK, has_axis
from harness.model.kinds import Kind
from harness.model.sample import SAMPLE_AXIS
from harness.model.status import Status
from harness.model.wire import ChildOptions
from harness.plan.selection import Selection
from harness.plugin import options
from harness.plugin.project import project_defaults
from harness.results.run import read_run
from harness.spec.types import TIERS

_SECONDS = {"": 1, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600}
_BYTES = {
    f"{prefix}{unit}": 1024**power
    for power, prefix in enumerate("kmgt", 1)
    for unit in ("", "b", "ib")
}


@dataclass(frozen=True)
class Settings:
    selection: Selection
    child: ChildOptions
    timeout: float
    xfail: str | None
    fail_on: tuple[Kind, ...]
    out: Path | None
    resume: bool
    budget: float | None
    max_memory: int | None


def given_flags(namespace: object, prefix: str = "") -> dict[str, Any]:
    values = {option.name: getattr(namespace, prefix + option.name, None) for option in options.ALL}
    return {name: value for name, value in values.items() if value is not None}


def settings_from(flags: Mapping[str, Any]) -> Settings:
    given = project_defaults() | dict(flags)

    def words(name: str) -> list[str]:
        return [
            word.strip() for text in given.get(name, ()) for word in text.split(",") if word.strip()
        ]

    if not re.fullmatch(r"[0-9]{1,18}", given.get("seed", "0")):
        raise InputError(f"--seed takes a whole number, not {given['seed']!r}.")
    cases = [*words("case"), *(_failed(given["failed"]) if "failed" in given else ())]
    selection = Selection(
        tier=_one_of("tier", given.get("tier", "smoke"), TIERS),
        ops=words("op"),
        dtypes=words("dtype"),
        checks=words("check"),
        cases=cases,
        specs=list(given.get("specs", ())),
        shard=given.get("shard"),
        seed=int(given["seed"]) if "seed" in given else None,
        examples=not given.get("no_examples"),
        huge=bool(given.get("huge")),
        kernels=words("kernel"),
        opinfo=bool(given.get("opinfo")) or any(has_axis(text, SAMPLE_AXIS) for text in cases),
    )
    child = ChildOptions(
        device=given["device"].lower() if "device" in given else None,
        python=given.get("python"),
        imports=tuple(given.get("import", ())),
        allow_tf32=bool(given.get("allow_tf32")),
        metal_validation=bool(given.get("metal_validation")),
    )
    return Settings(
        selection=selection,
        child=child,
        timeout=seconds("--timeout", given["timeout"]) if "timeout" in given else DEFAULT_TIMEOUT,
        xfail=given.get("xfail"),
        fail_on=tuple(
            Kind(_one_of("kind of failure", word, [k.value for k in Kind]))
            for word in words("fail_on")
        ),
        out=Path(given["out"]) if "out" in given else None,
        resume=bool(given.get("resume")),
        budget=seconds("--budget", given["budget"]) if "budget" in given else None,
        max_memory=int(_quantity("--max-memory", given["max_memory"], _BYTES, "6GB"))
        if "max_memory" in given
        else None,
    )


def seconds(flag: str, text: str) -> float:
    return _quantity(flag, text, _SECONDS, "90s, 15m or 2h")


def _quantity(flag: str, text: str, units: Mapping[str, int], example: str) -> float:
    found = re.fullmatch(r"\s*([0-9]{0,12}\.?[0-9]{1,12})\s*([a-z]*)\s*", text.lower())
    if not found or found[2] not in units or not float(found[1]):
        raise InputError(f"{flag} takes an amount above zero, such as {example}, not {text!r}.")
    return float(found[1]) * units[found[2]]


def _one_of(what: str, text: str, known: tuple[str, ...] | list[str]) -> str:
    word = text.strip().lower().replace("_", "-")
    if word not in known:
        raise InputError(f"unknown {what} {text!r}. {suggest(word, known)}")
    return word


def _failed(path: str) -> list[str]:
    outcomes = read_run(path).outcomes.values()
    ids = [
        outcome.id
        for outcome in outcomes
        if outcome.status is Status.FAIL and outcome.check != EXIT_CHECK
    ]
    if not ids:
        raise NothingSelected(f"{path}: no case failed, so there is nothing to run again.")
    return ids
