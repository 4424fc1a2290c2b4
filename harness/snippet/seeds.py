"""Finds, for each faulty call of a program, a case of some spec that fails in the same way."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.isolation.runner import Runner
from harness.model.case import GENERAL_RECIPES, Case
from harness.model.errors import InputError
from harness.model.ids import CaseId
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.platform import Platform
from harness.snippet import improvised
from harness.snippet.matching import ids_like
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases
from harness.watch.capture import Keys, spec_text

_HEADING = "Written by `mpsdiff triage`, for calls of a program that no other spec shows."
_VARIANT = "snippet"


@dataclass
class Seeds:
    failures: dict[str, Outcome] = field(default_factory=dict)  # by id
    platform: Platform | None = None  # of the first torch under which one fails
    variants: list[tuple[Case, Keys]] = field(default_factory=list)

    @property
    def specs(self) -> str:
        """The text of a spec file; empty if none is needed."""
        return spec_text(self.variants, _VARIANT, _HEADING) if self.variants else ""


class Sowing:
    def __init__(self, cases: Cases, runners: Sequence[Runner]) -> None:
        self.seeds = Seeds()
        self._cases = cases
        self._runners = runners

    def add(self, call: Case, kind: Kind) -> bool:
        """Whether a case shows the failure. The op's own spec knows more, so it comes first."""
        if self._any_fails(self._cases, ids_like(call, self._cases), kind):
            return True
        for keys, point in improvised.specs_for(call):
            cases = _cases_of(call, keys)
            if cases is None:
                continue
            (spec,) = cases.catalog.ops[call.op]
            start = CaseId(call.op, call.check, call.dtype, spec.steps)
            if self._any_fails(cases, [cases.edited(start, point)], kind):
                self.seeds.variants.append((call, keys))
                return True
        return False

    def add_if_it_fails(self, call: Case) -> None:
        """For a call that is right under the torch that ran the program."""
        kinds = (runner.run(call).kind for runner in self._runners)
        if kind := next(filter(None, kinds), None):
            self.add(call, kind)

    def _any_fails(self, cases: Cases, ids: list[CaseId], kind: Kind) -> bool:
        candidates = [*ids, *(each for first in ids[:1] for each in _other_values(cases, first))]
        for runner in self._runners:
            for case in filter(None, map(cases.find, candidates)):
                outcome = runner.run(case)
                if outcome.kind and _is_alike(outcome.kind, kind):
                    self.seeds.failures[case.id] = outcome
                    self.seeds.platform = self.seeds.platform or runner.platform()
                    return True
        return False


def _is_alike(one: Kind, other: Kind) -> bool:
    return one.family is other.family or (one.is_silent and other.is_silent)


def _other_values(cases: Cases, case_id: CaseId) -> Iterator[CaseId]:
    """The program's own may be what it takes."""
    case = cases.find(case_id)
    axes = [f"{each.name}.values" for each in case.operands] if case else []
    for recipe in GENERAL_RECIPES[1:]:
        yield from (cases.edited(case_id, {axis: recipe}) for axis in axes)
        if len(axes) > 1:
            yield cases.edited(case_id, dict.fromkeys(axes, recipe))


def _cases_of(call: Case, keys: Keys) -> Cases | None:
    """None if a spec cannot say it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "improvised.yaml")
        path.write_text(spec_text([(call, keys)], _VARIANT, _HEADING), encoding="utf-8")
        try:
            return Cases(load_catalog([path]), None)
        except InputError:
            return None
