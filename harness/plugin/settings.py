"""Flags, checked and turned into what the packages take."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness.isolation.runner import DEFAULT_TIMEOUT
from harness.model.errors import InputError, NothingSelected, suggest
from harness.model.ids import EXIT_CHECK, has_axis
from harness.model.kinds import Kind
from harness.model.platform import Platform
from harness.model.sample import SAMPLE_AXIS
from harness.model.status import Status
from harness.model.wire import ChildOptions
from harness.plan.selection import Selection
from harness.plugin import options
from harness.plugin.project import project_defaults
from harness.results.run import MAX_LABEL, Launch, read_run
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
    label: str = ""

    @property
    def launch(self) -> Launch:
        return Launch(self.label, self.child.imports, self.child.python)


def given_flags(namespace: object, prefix: str = "") -> dict[str, Any]:
    values = {option.name: getattr(namespace, prefix + option.name, None) for option in options.ALL}
    return {name: value for name, value in values.items() if value is not None}


def settings_from(flags: Mapping[str, Any]) -> Settings:
    given = project_defaults() | dict(flags)
    return Settings(
        selection=_selection(given),
        child=_child_options(given),
        timeout=seconds("--timeout", given["timeout"]) if "timeout" in given else DEFAULT_TIMEOUT,
        xfail=given.get("xfail"),
        fail_on=tuple(_kind(word) for word in _words(given, "fail_on")),
        out=Path(given["out"]) if "out" in given else None,
        resume=bool(given.get("resume")),
        budget=seconds("--budget", given["budget"]) if "budget" in given else None,
        max_memory=_bytes("--max-memory", given["max_memory"]) if "max_memory" in given else None,
        label=_label(given.get("label", "")),
    )


def with_switches_of(platform: Platform, child: ChildOptions) -> ChildOptions:
    """These options, with the switches as they were in a recorded run."""
    return replace(
        child,
        allow_tf32="allow_tf32" in platform.settings,
        metal_validation="metal_validation" in platform.settings,
    )


def _selection(given: Mapping[str, Any]) -> Selection:
    seed = _seed(given["seed"]) if "seed" in given else None
    cases = _words(given, "case")
    if "failed" in given:
        cases += _failed_ids(given["failed"])
    return Selection(
        tier=_one_of("tier", given.get("tier", "smoke"), TIERS),
        ops=_words(given, "op"),
        dtypes=_words(given, "dtype"),
        checks=_words(given, "check"),
        cases=cases,
        specs=list(given.get("specs", ())),
        shard=given.get("shard"),
        seed=seed,
        examples=not given.get("no_examples"),
        huge=bool(given.get("huge")),
        kernels=_words(given, "kernel"),
        opinfo=bool(given.get("opinfo")) or any(has_axis(text, SAMPLE_AXIS) for text in cases),
    )


def _child_options(given: Mapping[str, Any]) -> ChildOptions:
    return ChildOptions(
        device=given["device"].lower() if "device" in given else None,
        python=given.get("python"),
        imports=tuple(given.get("import", ())),
        allow_tf32=bool(given.get("allow_tf32")),
        metal_validation=bool(given.get("metal_validation")),
    )


def _words(given: Mapping[str, Any], name: str) -> list[str]:
    """Of a flag that may be repeated, and may hold commas."""
    words = ",".join(given.get(name, ())).split(",")
    return [word.strip() for word in words if word.strip()]


def _label(text: str) -> str:
    label = " ".join(text.split())
    if len(label) > MAX_LABEL:
        raise InputError(f"--label takes up to {MAX_LABEL} characters, not {len(label):,}.")
    return label


def _seed(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise InputError(f"--seed takes a whole number, not {text!r}.")
    return int(text)


def _kind(text: str) -> Kind:
    return Kind(_one_of("kind of failure", text, [kind.value for kind in Kind]))


def _bytes(flag: str, text: str) -> int:
    return int(_quantity(flag, text, _BYTES, "6GB"))


def seconds(flag: str, text: str) -> float:
    return _quantity(flag, text, _SECONDS, "90s, 15m or 2h")


def _quantity(flag: str, text: str, units: Mapping[str, int], example: str) -> float:
    found = re.fullmatch(r"\s*([0-9]{0,12}\.?[0-9]{1,12})\s*([a-z]*)\s*", text.lower())
    if not found or found[2] not in units or not float(found[1]):
        raise InputError(f"{flag} takes an amount above zero, such as {example}, not {text!r}.")
    return float(found[1]) * units[found[2]]


def _one_of(what: str, text: str, known: Sequence[str]) -> str:
    word = text.strip().lower().replace("_", "-")
    if word not in known:
        raise InputError(f"unknown {what} {text!r}. {suggest(word, known)}")
    return word


def _failed_ids(path: str) -> list[str]:
    outcomes = read_run(path).outcomes.values()
    ids = [
        outcome.id
        for outcome in outcomes
        if outcome.status is Status.FAIL and outcome.check != EXIT_CHECK
    ]
    if not ids:
        raise NothingSelected(f"{path}: no case failed, so there is nothing to run again.")
    return ids
