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
    "offset": "layout",
    "after": "history",
    "history": "history",
}


def traits_of(cases: Cases, case_id: CaseId, cure: Cure | None) -> set[str]:
    spec = cases.spec(case_id)
    found = set()
    if spec:
        found = {_trait(spec, axis, label) for axis, label in cases.steps(case_id).items()}
    if checks.named(case_id.check).is_mode:
        found.add(case_id.check)
    if cure:  # the kernel knows best: the op may have made the view itself
        found -= {"layout", "lazy"}
        found.add("lazy" if cure.lazy else "layout")
    return found - {""}


def _trait(spec: Spec, axis: str, label: str) -> str:
    suffix = axis.rpartition(".")[2]
    if axis in spec.sizes:
        longest = max(parse_shape(label) or (1,))
        usual = max(parse_shape(defaults(spec)[axis]) or (1,))
        return "large" if longest >= LARGE and longest > usual else "shape"
    if suffix in ("layout", "gradient"):
        if label == "random":
            return ""
        return "lazy" if label in (*CONJUGATED, "negated") else "layout"
    return _BY_SUFFIX.get(suffix) or f"{ARGUMENT}{axis}"
