"""Ids -> cases, and the edits of an id that triage tries."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from harness import checks
from harness.model.case import Case
from harness.model.errors import InputError
from harness.model.ids import CaseId, axis_of, parse_id
from harness.model.sample import SAMPLE_AXIS
from harness.model.wire import Ask
from harness.plan.labels import defaults
from harness.plan.resolve import case_named
from harness.plan.samples import SamplePlan
from harness.plan.selection import Selection
from harness.results.run import Run
from harness.spec.catalog import Catalog
from harness.spec.types import Choices, Spec

_OF_GRADIENT = ("gradient", "wrt")


def specs_of(run: Run, given: Sequence[str] | None, project: Sequence[str]) -> Sequence[str]:
    """The specs given, or else those that the run names; if those are gone, the project's."""
    own = []
    if not run.selection.get("opinfo"):
        own = [str(each) for each in run.selection.get("specs") or ()]
    missing = next((each for each in own if not Path(each).exists()), None)
    if missing and not project:
        raise InputError(
            f"{run.path}: its specs were at {missing}, which is not here. Name them with --specs."
        )
    return given or (project if missing else own)


def arguments_of(spec: Spec) -> dict[str, Choices]:
    """By their axes."""
    return {axis_of(name): choices for name, choices in spec.arguments.items()}


class Cases:
    def __init__(self, catalog: Catalog, ask: Ask | None) -> None:
        """`ask` reaches a child, which only torch's own samples need."""
        self.catalog = catalog
        self._ask = ask
        self._found: dict[str, Case | None] = {}

    @cached_property
    def _samples(self) -> SamplePlan:
        if self._ask is None:
            raise InputError("only a child knows torch's own samples.")
        return SamplePlan(Selection(), self._ask, self.catalog)

    def named(self, text: str) -> Case:
        is_sample = SAMPLE_AXIS in parse_id(text.strip()).point
        return self._samples.case_named(text) if is_sample else case_named(self.catalog, text)

    def find(self, case_id: CaseId | str) -> Case | None:
        text = str(case_id)
        if text not in self._found:
            try:
                self._found[text] = self.named(text)
            except InputError:
                self._found[text] = None
        return self._found[text]

    def find_all(self, ids: Iterable[str]) -> list[Case]:
        """Those that exist."""
        return [case for case in map(self.find, ids) if case]

    def spec(self, case_id: CaseId) -> Spec | None:
        try:
            return None if SAMPLE_AXIS in case_id.point else self.catalog.spec_of(case_id)
        except InputError:
            return None

    def steps(self, case_id: CaseId) -> dict[str, str]:
        """How a case differs from its spec's defaults."""
        spec = self.spec(case_id)
        fixed = (*spec.steps, "seed") if spec else case_id.point
        return {axis: label for axis, label in case_id.point.items() if axis not in fixed}

    def edited(self, case_id: CaseId, changes: Mapping[str, str | None]) -> CaseId:
        """As the plan would spell it: with no default label, and no axis that a new check lacks."""
        check = changes.get("check") or case_id.check
        has_gradient = checks.named(check).derivatives > 0
        stale: list[str] = []
        if check != case_id.check:
            stale += checks.named(case_id.check).axes
            if not has_gradient:
                stale += _OF_GRADIENT
        changed = case_id.changed(dict.fromkeys(stale) | dict(changes))

        spec = self.spec(case_id)
        usual = (defaults(spec) if spec else {}) | {"out.layout": "contiguous"}
        if has_gradient:
            usual["gradient"] = "random"
        needless = [axis for axis, label in changed.point.items() if usual.get(axis) == label]
        return changed.changed(dict.fromkeys(needless))

    def lifted(self, case_id: CaseId) -> CaseId:
        """An example's case as steps from the op's own defaults, as far as labels can say it."""
        outside = case_id.changed({"example": None})
        example = self.spec(case_id)
        parent = self.spec(outside)
        if example is None or parent is None:
            return case_id
        axes = defaults(parent)
        labels = dict(defaults(example))
        for axis, choices in arguments_of(example).items():
            if axis in axes:
                labels[axis] = next(iter(choices))
        unstated = [axis for axis in axes if axis in labels and axis not in case_id.point]
        return self.edited(outside, {axis: labels[axis] for axis in unstated})
