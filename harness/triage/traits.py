"""What sets a reduced case apart, in words that hold across ops."""

from harness import checks
from harness.model.ids import CaseId, parse_shape
from harness.model.layout import CONJUGATED
from harness.model.wire import Cure
from harness.plan.labels import defaults
from harness.spec.types import Spec
from harness.triage.cases import Cases

LARGE = 16  # from here on, a length is a matter of size rather than of shape
ARGUMENT = "argument "
_BY_SUFFIX = {
    "values": "values",
    "dtype": "mixed dtypes",
    "shape": "shape",
    "after": "history",
    "history": "history",
}


def traits_of(cases: Cases, case_id: CaseId, cure: Cure | None) -> set[str]:
    spec = cases.spec(case_id)
    found = (
        {_trait(spec, axis, label) for axis, label in cases.steps(case_id).items()}
        if spec
        else set()
    )
    if checks.named(case_id.check).is_mode:
        found.add(case_id.check)
    if cure:  # the kernel knows best: the op may have made the view itself
        found = found - {"layout", "lazy"} | {"lazy" if cure.lazy else "layout"}
    return found - {""}


def _trait(spec: Spec, axis: str, label: str) -> str:
    suffix = axis.rpartition(".")[2]
    if axis in spec.sizes:
        lengths, usual = parse_shape(label) or (1,), parse_shape(defaults(spec)[axis]) or (1,)
        return "large" if max(lengths) >= max(LARGE, max(usual) + 1) else "shape"
    if suffix in ("layout", "gradient"):
        return (
            "" if label == "random" else "lazy" if label in (*CONJUGATED, "negated") else "layout"
        )
    return _BY_SUFFIX.get(suffix) or f"{ARGUMENT}{axis}"
