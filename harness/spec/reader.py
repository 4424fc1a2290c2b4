"""Reads one op's entry, with its templates applied, into specs: one for each variant."""

from collections.abc import Callable

from harness.model.case import ERROR_CATEGORIES
from harness.model.errors import suggest
from harness.model.ids import OP_NAME
from harness.spec.arguments import label_of, read_label
from harness.spec.entry import EntryReader
from harness.spec.inherit import overlay
from harness.spec.kernel_specs import read_kernels
from harness.spec.node import Fields, Node, listed, section
from harness.spec.types import Spec

BODY_KEYS = (
    "call", "reference", "method", "inplace", "operator", "forms", "positional", "dtypes", "sizes",
    "require", "args", "init", "compare", "property", "referee", "tolerance", "cancellation",
    "signed_zeros", "strides", "transfers", "normwise", "support", "differentiable", "promotes",
    "optional", "refuses", "avoid", "skip", "checks", "cost", "from_tier", "grows", "thresholds",
    "nan_or_infinity", "generator", "unplanned", "summands", "rebuilds",
)  # fmt: skip
VARIANT_KEYS = (*BODY_KEYS, "like", "examples", "errors")
OP_KEYS = (*VARIANT_KEYS, "variants", "aliases", "kernels")
CHILD_KEYS = (
    "sizes", "args", "init", "dtypes", "call", "positional", "link", "at", "raises", "message",
)  # fmt: skip

# `expand(base, own)` lays an entry's `like`s, and then its own keys, over `base`.
Expand = Callable[[Fields, Fields], Fields]


def read_op(op: str, node: Node, expand: Expand, version: int) -> list[Spec]:
    """`version` is the format version of its file."""
    if not OP_NAME.match(op):
        raise node.error(
            f"{op!r} cannot name an op. Use letters, digits, `_` and `.`, as in nn.functional.gelu."
        )
    fields = expand({}, node.mapping(f"the spec of {op}", OP_KEYS))
    if "variants" in fields:
        specs = _variants(op, fields, expand, version)
    else:
        specs = [_with_children(op, node, fields, {}, version)]
    specs[0].kernels = read_kernels(fields.get("kernels"), specs[0].comparison.property)
    return specs


def read_aliases(op: str, node: Node) -> list[str]:
    """They are never inherited, so the rest of the spec need not be read."""
    fields = node.mapping(f"the spec of {op}", OP_KEYS)
    return [item.string("an alias") for item in listed(fields, "aliases")]


def _variants(op: str, fields: Fields, expand: Expand, version: int) -> list[Spec]:
    if "examples" in fields:
        raise fields["examples"].error(
            "an op with variants keeps its examples inside them. Move these into one."
        )
    specs = []
    for name, entry in section(fields, "variants").items():
        merged = expand(fields, entry.mapping(f"variant {name}", VARIANT_KEYS))
        if "aliases" in fields:
            merged["aliases"] = fields["aliases"]
        steps = {"variant": read_label(entry, "the variant", name)}
        specs.append(_with_children(op, entry, merged, steps, version))
    if not specs:
        raise fields["variants"].error("`variants` is empty. Add one, or remove the key.")
    return specs


def _with_children(
    op: str, node: Node, fields: Fields, steps: dict[str, str], version: int
) -> Spec:
    spec = EntryReader(op, node, fields, version).read(steps)
    for axis in ("example", "error"):
        for name, entry in section(fields, f"{axis}s").items():
            if entry.value is not None:
                step = {axis: read_label(entry, f"the {axis}", name)}
                spec.children.append(_child(spec, entry, fields, steps | step, version))
    return spec


def _child(parent: Spec, node: Node, base: Fields, steps: dict[str, str], version: int) -> Spec:
    """An example or an error: the spec, with the arguments that it names laid over it."""
    own = _child_fields(parent, node)
    inherited = {key: item for key, item in base.items() if key not in ("require", "unplanned")}
    fields = overlay(inherited, own, exact=True)
    spec = EntryReader(parent.op, node, fields, version).read(steps)
    if "dtypes" not in own:
        spec.dtypes = parent.dtypes[:1]
    if "link" in own:
        spec.link = own["link"].string("link")
    spec.pinned = {axis: _pinned_label(item) for axis, item in section(own, "at").items()}
    if "error" in steps:
        spec.raises = _error_category(own)
        spec.message = own["message"].string("message") if "message" in own else None
    return spec


def _child_fields(parent: Spec, node: Node) -> Fields:
    """Its keys, with each argument that it names directly moved under `args` or `init`."""
    own: Fields = {}
    named: dict[str, Fields] = {"args": {}, "init": {}}
    for key, item in node.mapping("an example or error").items():
        if key in CHILD_KEYS:
            own[key] = item
        elif key in parent.arguments:
            named["args" if key in parent.args else "init"][key] = item
        elif key == "dtype":
            own["dtypes"] = item
        else:
            hint = suggest(key, [*CHILD_KEYS, *parent.arguments])
            raise item.error(f"unknown key {key!r}. {hint}")
    for key, items in named.items():
        if items:
            own[key] = node.holding(section(own, key) | items)
    return own


def _error_category(own: Fields) -> str:
    if "raises" not in own:
        return "any"
    return own["raises"].one_of("category of error", ERROR_CATEGORIES)


def _pinned_label(node: Node) -> str:
    text = node.string("a label")
    return text if isinstance(node.value, str) else label_of(node.value)
