"""The spec example that pins a finding, so that every tier runs it from now on."""

import json
import re
from pathlib import Path

from harness.model.ids import CaseId
from harness.spec.types import Spec


def example_text(spec: Spec, case_id: CaseId, name: str) -> str:
    """Empty for a case that an example or an error of the spec pins already."""
    if spec.steps.keys() - {"variant"}:
        return ""
    steps = {axis: label for axis, label in case_id.point.items() if axis not in spec.steps}
    point = {"check": case_id.check} | steps
    at = ", ".join(f"{axis}: {_scalar(label)}" for axis, label in point.items())
    variant = f", in its variant {spec.steps['variant']}" if "variant" in spec.steps else ""
    file, _, line = spec.place.rpartition(":")
    return (
        f"# For the spec of {spec.op}{variant} ({Path(file).name!r}, line {line}). "
        "Add `link:` once it is reported.\n"
        "examples:\n"
        f"  {_scalar(name)}:\n"
        f"    dtypes: {case_id.dtype}\n"
        f"    at: {{{at}}}\n"
    )


def _scalar(label: str) -> str:
    """As YAML spells it."""
    is_word = re.fullmatch(r"[a-z][a-z0-9_-]*|[1-9][0-9]*", label)
    return label if is_word and label not in ("null", "inf", "nan") else json.dumps(label)
