"""Takes a failed case back towards its spec's defaults, until each step that is left is one that it needs."""

from collections.abc import Iterator, Mapping

from harness.model.ids import CaseId
from harness.model.layout import SELF_OVERLAPPING
from harness.plan.labels import size_label
from harness.spec.types import Dims, Spec
from harness.triage.cases import Cases, arguments_of
from harness.triage.symptom import Symptom
from harness.triage.trials import Trials


def reduced(trials: Trials, case_id: CaseId, symptom: Symptom) -> CaseId:
    while simpler := next(
        (each for each in _simpler(trials.cases, case_id) if trials.fails(each, symptom)), None
    ):
        case_id = simpler
    return next(_beyond_scalars(trials, case_id, symptom), case_id)


def _beyond_scalars(trials: Trials, case_id: CaseId, symptom: Symptom) -> Iterator[CaseId]:
    """A scalar's gradient has no strides, like that of a sum. Which of the two matters shows at another rank."""
    spec = trials.cases.spec(case_id)
    for axis, label in trials.cases.steps(case_id).items():
        if spec and case_id.check == "backward" and axis in spec.sizes and label == "scalar":
            usual, *others = (
                trials.cases.edited(case_id, {axis: size_label(each)})
                for each in spec.sizes[axis].choices
            )
            for other in (
                others[:3] if not trials.fails(usual.changed({"gradient": "sum"}), symptom) else ()
            ):
                if not trials.fails(other, symptom) and trials.fails(
                    summed := other.changed({"gradient": "sum"}), symptom
                ):
                    yield summed


def _simpler(cases: Cases, case_id: CaseId) -> Iterator[CaseId]:
    """The boldest first: a trial that passes is cheap, and one that crashes is not."""
    spec, steps = cases.spec(case_id), cases.steps(case_id)
    if spec is None:
        return
    if "example" in case_id.point:
        yield cases.lifted(case_id)
    for check in _plainer_checks(case_id):
        yield cases.edited(
            case_id, {"check": check} | ({"form": None} if check == "inplace" else {})
        )
    kept = [
        [],
        *([axis] for axis in steps),
        *([other for other in steps if other != axis] for axis in steps),
    ]
    for each in kept:
        if len(each) < len(steps):
            yield cases.edited(case_id, {axis: None for axis in steps if axis not in each})
    for axis, label in steps.items():
        yield from (cases.edited(case_id, changes) for changes in _plainer_steps(spec, axis, label))
    if "seed" in case_id.point:
        yield case_id.changed({"seed": None})
    if case_id.dtype != spec.dtypes[0]:
        yield cases.edited(case_id, {"dtype": spec.dtypes[0]})


def _plainer_steps(spec: Spec, axis: str, label: str) -> list[Mapping[str, str | None]]:
    if (
        axis.endswith(".layout") and label in SELF_OVERLAPPING
    ):  # it repeats values, which may be all that matters
        return [
            {axis: None, f"{axis.partition('.')[0]}.values": recipe} for recipe in ("rows", "ties")
        ]
    # The first dimension exists at every rank, so that experiments can vary the rank alone.
    return [{axis: "0"}] * (
        isinstance(arguments_of(spec).get(axis, {}).get(label), Dims) and label != "0"
    )


def _plainer_checks(case_id: CaseId) -> list[str]:
    in_place = ["inplace"] * (case_id.point.get("form") == "inplace")
    if case_id.check in ("forward", "error"):
        return in_place
    with_gradient = case_id.check == "double-backward" or (
        "gradient" in case_id.point and case_id.check != "backward"
    )
    return [*in_place, "forward", *["backward"] * with_gradient]
