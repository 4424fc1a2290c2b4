"""Takes a failed case back towards its spec's defaults, until it needs each step that is left."""

from collections.abc import Iterator, Mapping

from harness import checks
from harness.checks.backward import Backward
from harness.checks.error import Error
from harness.checks.forward import Forward
from harness.checks.inplace import InPlace
from harness.model.ids import CaseId, parse_shape
from harness.model.layout import SELF_OVERLAPPING
from harness.plan.labels import size_label
from harness.spec.types import Dims, Spec
from harness.triage.cases import Cases, arguments_of
from harness.triage.shrink import resized
from harness.triage.symptom import Symptom
from harness.triage.traits import LARGE
from harness.triage.trials import Trials

_ORDINARY_LENGTH = 5


def reduced(trials: Trials, case_id: CaseId, symptom: Symptom) -> CaseId:
    while True:
        failing = (each for each in _simpler(trials.cases, case_id) if trials.fails(each, symptom))
        simpler = next(failing, None)
        if simpler is None:
            return _beyond_scalars(trials, case_id, symptom)
        case_id = simpler


def _beyond_scalars(trials: Trials, case_id: CaseId, symptom: Symptom) -> CaseId:
    """A scalar's gradient has no strides, like a sum's. Another rank shows which of them counts."""
    spec = trials.cases.spec(case_id)
    if spec is None or case_id.check != Backward.name:
        return case_id
    for axis, label in trials.cases.steps(case_id).items():
        if axis not in spec.sizes or label != "scalar":
            continue
        labels = map(size_label, spec.sizes[axis].choices)
        usual, *others = (trials.cases.edited(case_id, {axis: each}) for each in labels)
        if trials.fails(_summed(usual), symptom):
            continue
        for other in others[:3]:
            if not trials.fails(other, symptom) and trials.fails(_summed(other), symptom):
                return _summed(other)
    return case_id


def _summed(case_id: CaseId) -> CaseId:
    return case_id.changed({"gradient": "sum"})


def _simpler(cases: Cases, case_id: CaseId) -> Iterator[CaseId]:
    """The boldest first: a trial that passes is cheap, and one that crashes is not."""
    spec, steps = cases.spec(case_id), cases.steps(case_id)
    if spec is None:
        return
    if "example" in case_id.point:
        yield cases.lifted(case_id)
    for changes in _plainer_checks(case_id):
        yield cases.edited(case_id, changes)
    for dropped in _steps_to_drop(list(steps)):
        yield cases.edited(case_id, dict.fromkeys(dropped))
    for axis, label in steps.items():
        yield from (cases.edited(case_id, changes) for changes in _plainer_steps(spec, axis, label))
    if "seed" in case_id.point:
        yield case_id.changed({"seed": None})
    if case_id.dtype != spec.dtypes[0]:
        yield cases.edited(case_id, {"dtype": spec.dtypes[0]})


def _steps_to_drop(axes: list[str]) -> Iterator[list[str]]:
    """All of them; then all but one; then one."""
    if axes:
        yield axes
    if len(axes) > 1:
        for kept in axes:
            yield [axis for axis in axes if axis != kept]
    for axis in axes:
        yield [axis]


def _plainer_steps(spec: Spec, axis: str, label: str) -> Iterator[Mapping[str, str | None]]:
    if axis.endswith(".layout") and label in SELF_OVERLAPPING:
        # It repeats values, which may be all that matters.
        operand = axis.partition(".")[0]
        for recipe in ("rows", "ties"):
            yield {axis: None, f"{operand}.values": recipe}
    elif axis in spec.sizes:
        # Another step may need its rank alone. One length at a time, since any may be the trigger.
        shape = parse_shape(label) or ()
        for dim, length in enumerate(shape):
            if length >= LARGE:
                yield {axis: resized(shape, dim, _ORDINARY_LENGTH)}
    elif label != "0" and isinstance(arguments_of(spec).get(axis, {}).get(label), Dims):
        # The first dimension exists at every rank, so that experiments can vary the rank alone.
        yield {axis: "0"}


def _plainer_checks(case_id: CaseId) -> Iterator[Mapping[str, str | None]]:
    check = checks.named(case_id.check)
    if case_id.point.get("form") == InPlace.form:
        yield {"check": InPlace.name, "form": None}
    if isinstance(check, Forward | Error):
        return
    yield {"check": Forward.name}
    has_gradient = check.derivatives > 0 or "gradient" in case_id.point
    if has_gradient and not isinstance(check, Backward):
        yield {"check": Backward.name}
