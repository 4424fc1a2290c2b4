"""Reads one op's entry, with its templates applied, into specs: one for each variant."""

import re
from collections.abc import Callable
from typing import TypeVar

from harness import checks
from harness.model import dtypes
from harness.model.case import COMPARISONS, DECOMPOSITIONS, ERROR_CATEGORIES, PROPERTIES, Comparison
from harness.model.errors import suggest
from harness.model.ids import OP_NAME
from harness.spec.arguments import (
    FREE_SHAPE,
    SHAPE_SETS,
    ArgumentReader,
    label_of,
    read_label,
    read_size,
)
from harness.spec.document import Node
from harness.spec.inherit import Fields, overlay
from harness.spec.kernel_specs import read_kernels
from harness.spec.types import FORMS, RESERVED, TIERS, Choices, Size, Spec

BODY_KEYS = (
    "call", "reference", "method", "inplace", "operator", "forms", "positional", "dtypes", "sizes", "require", "args",
    "init", "compare", "property", "referee", "tolerance", "cancellation", "signed_zeros", "strides", "transfers",
    "normwise", "support", "differentiable", "promotes", "optional", "refuses", "avoid", "skip", "checks", "cost", "from_tier",
)  # fmt: skip
VARIANT_KEYS = (*BODY_KEYS, "like", "examples", "errors")
OP_KEYS = (*VARIANT_KEYS, "variants", "aliases", "kernels")
CHILD_KEYS = (
    "sizes",
    "args",
    "init",
    "dtypes",
    "call",
    "positional",
    "link",
    "at",
    "raises",
    "message",
)

_T = TypeVar("_T")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")


def read_op(
    op: str, node: Node, expand: Callable[[Fields, Fields], Fields], version: int
) -> list[Spec]:
    """`expand(base, own)` lays an entry's `like`s, and then its own keys, over `base`. `version` is its file's."""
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


def _variants(
    op: str, fields: Fields, expand: Callable[[Fields, Fields], Fields], version: int
) -> list[Spec]:
    if "examples" in fields:
        raise fields["examples"].error(
            "an op with variants keeps its examples inside them. Move these into one."
        )
    specs = []
    for name, entry in fields["variants"].mapping("variants").items():
        merged = expand(fields, entry.mapping(f"variant {name}", VARIANT_KEYS))
        merged |= {"aliases": fields["aliases"]} if "aliases" in fields else {}
        steps = {"variant": read_label(entry, "the variant", name)}
        specs.append(_with_children(op, entry, merged, steps, version))
    if not specs:
        raise fields["variants"].error("`variants` is empty. Add one, or remove the key.")
    return specs


def _with_children(
    op: str, node: Node, fields: Fields, steps: dict[str, str], version: int
) -> Spec:
    spec = _SpecReader(op, node, fields, version).read(steps)
    for axis in ("example", "error"):
        entries = fields[f"{axis}s"].mapping(f"{axis}s") if f"{axis}s" in fields else {}
        for name, entry in entries.items():
            if entry.value is not None:
                step = {axis: read_label(entry, f"the {axis}", name)}
                spec.children.append(_child(spec, entry, fields, steps | step, version))
    return spec


def _child(parent: Spec, node: Node, base: Fields, steps: dict[str, str], version: int) -> Spec:
    """An example or an error: the spec, with the arguments that it names laid over it."""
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
            raise item.error(
                f"unknown key {key!r}. {suggest(key, [*CHILD_KEYS, *parent.arguments])}"
            )
    for key, items in named.items():
        if items:
            own[key] = node.holding(own.get(key, node.holding({})).mapping(key) | items)
    inherited = {key: item for key, item in base.items() if key != "require"}
    spec = _SpecReader(parent.op, node, overlay(inherited, own, exact=True), version).read(steps)
    spec.dtypes = spec.dtypes if "dtypes" in own else parent.dtypes[:1]
    spec.link = own["link"].string("link") if "link" in own else None
    if "at" in own:
        spec.pinned = {axis: _pinned_label(item) for axis, item in own["at"].mapping("at").items()}
    if "error" in steps:
        spec.raises = (
            own["raises"].one_of("category of error", ERROR_CATEGORIES)
            if "raises" in own
            else "any"
        )
        spec.message = own["message"].string("message") if "message" in own else None
    return spec


def _pinned_label(node: Node) -> str:
    text = node.string("a label")
    return text if isinstance(node.value, str) else label_of(node.value)


class _SpecReader:
    def __init__(self, op: str, node: Node, fields: Fields, version: int) -> None:
        self.op, self.node, self.fields, self.version = op, node, fields, version
        names = [name for key in ("sizes", "args", "init") for name in self.section(key)]
        self.arguments = ArgumentReader(names, needs_reasons=version > 1)

    def section(self, key: str) -> Fields:
        return self.fields[key].mapping(key) if key in self.fields else {}

    def listed(self, key: str) -> list[Node]:
        return self.fields[key].items() if key in self.fields else []

    def get(self, key: str, read: Callable[[Node, str], _T], default: _T) -> _T:
        return read(self.fields[key], key) if key in self.fields else default

    def named(self, key: str, known: tuple[str, ...]) -> str | None:
        return self.fields[key].one_of(f"`{key}`", known) if key in self.fields else None

    def read(self, steps: dict[str, str]) -> Spec:
        fields, reader = self.fields, self.arguments
        if "args" not in fields:
            raise self.node.error(f"{self.op} has no arguments. Add `args`, or `like: unary`.")
        forms = tuple(item.one_of("form", FORMS) for item in self.listed("forms")) or ("function",)
        form_calls = self.form_calls()
        if "operator" in forms and "operator" not in form_calls:
            raise fields["forms"].error(
                "the operator form needs its name in Python's `operator`: `operator: add`."
            )
        forms += tuple(
            form for form in ("operator", "inplace") if form in fields and form not in forms
        )
        spec = Spec(
            op=self.op,
            place=f"{self.node.file}:{self.node.line}",
            steps=steps,
            call=self.get(
                "call", _dotted, f"torch.{self.op}" if "function" in forms else form_calls["method"]
            ),
            reference=self.get("reference", _dotted, None),
            aliases=tuple(item.string("an alias") for item in self.listed("aliases")),
            dtypes=self.dtypes(),
            args=self.choices("args"),
            init=self.choices("init") if "init" in fields else None,
            sizes={name: _size(name, node) for name, node in self.section("sizes").items()},
            comparison=self.comparison(),
            positional=self.get("positional", _positional, 1),
            forms=forms,
            form_calls=form_calls,
            checks=self.checks(forms),
            require=tuple(map(reader.expression, self.listed("require"))),
            cost=reader.expression(fields["cost"]) if "cost" in fields else None,
            support=self.get("support", reader.pair, None),
            avoid=tuple(map(reader.avoidance, self.listed("avoid"))),
            differentiate=self.differentiated_results(),
            promotes=self.get("promotes", Node.boolean, False),
            optional=self.get("optional", Node.boolean, False),
            refuses=tuple(item.string("a refusal's words") for item in self.listed("refuses")),
            from_tier=self.named("from_tier", TIERS) or "smoke",
        )
        if FREE_SHAPE in reader.used:
            spec.sizes.setdefault(FREE_SHAPE, Size(SHAPE_SETS["any"]))
        spec.sizes = {name: size for name, size in spec.sizes.items() if name in reader.used}
        return spec

    def dtypes(self) -> tuple[str, ...]:
        if "dtypes" not in self.fields:
            return dtypes.FLOATS
        named = {
            name
            for item in self.listed("dtypes")
            for name in item.read_with(dtypes.expand, "a dtype")
        }
        if not named:
            raise self.fields["dtypes"].error(
                "`dtypes` is empty. Name some, such as [floats, integers]."
            )
        return tuple(name for name in dtypes.ITEM_SIZES if name in named)

    def choices(self, key: str) -> dict[str, Choices]:
        for name, node in self.section(key).items():
            if not _NAME.match(name) or name in RESERVED or name in self.section("sizes"):
                raise node.error(
                    f"{name!r} cannot name an argument. Rename it, and pass it with `positional`."
                )
        return {name: self.arguments.choices(node) for name, node in self.section(key).items()}

    def form_calls(self) -> dict[str, str]:
        name = self.get("method", _dotted, self.op.rpartition(".")[2])
        calls = {
            "method": f"torch.Tensor.{name}",
            "inplace": self.get("inplace", _dotted, f"torch.Tensor.{name}_"),
        }
        if "operator" in self.fields:
            calls["operator"] = f"operator.{_dotted(self.fields['operator'], 'operator')}"
        return calls

    def differentiated_results(self) -> tuple[int, ...] | None:
        node = self.fields.get("differentiable")
        return (
            tuple(item.count("a result's position") for item in node.items())
            if node and node.is_list
            else None
        )

    def checks(self, forms: tuple[str, ...]) -> tuple[str, ...]:
        def named(key: str) -> set[str]:
            return {item.read_with(checks.canonical, "a check") for item in self.listed(key)}

        wanted, skipped = named("checks") or checks.NAMES, named("skip")
        some_results = self.differentiated_results() is not None
        differentiable = some_results or self.get("differentiable", Node.boolean, True)
        if not differentiable or "backward" in skipped:
            derivatives = 0
        else:
            derivatives = 1 if self.named("compare", COMPARISONS) == "random" else 2
        return tuple(
            check.name
            for check in checks.ALL
            if check.name in wanted
            and check.name not in skipped
            and check.form in (None, *forms)
            and check.derivatives <= derivatives
        )

    def property(self) -> str | None:
        named = self.named("property", PROPERTIES)
        # Version 1 told from these arguments that an op returns V, as torch.svd does, and not Vh.
        if self.version == 1 and named == "svd" and self.section("args").keys() & {"some", "q"}:
            return "svd_v"
        return named

    def comparison(self) -> Comparison:
        return Comparison(
            rule=self.named("compare", COMPARISONS) or "accumulating",
            property=self.property(),
            referee=self.get("referee", Node.boolean, True),
            tolerance=self.get("tolerance", _tolerance, 1.0),
            tolerance_dtypes=self.get("tolerance", _tolerance_dtypes, ()),
            cancellation=self.get("cancellation", Node.boolean, False),
            normwise=self.get(
                "normwise", Node.boolean, self.named("property", PROPERTIES) in DECOMPOSITIONS
            ),
            signed_zeros=self.get("signed_zeros", Node.boolean, False),
            strides=self.named("strides", ("read", "promised")),
            transfers=self.get("transfers", Node.boolean, False),
        )


def _size(name: str, node: Node) -> Size:
    if not _NAME.match(name) or not name[0].isupper():
        raise node.error(f"{name!r} cannot name a size. Begin it with a capital, as in N or Cin.")
    return read_size(node)


def _dotted(node: Node, what: str) -> str:
    name = node.string(what)
    if not OP_NAME.match(name):
        raise node.error(f"`{what}` takes a dotted name, such as torch.add, not {name!r}.")
    return name


def _positional(node: Node, what: str) -> int:
    return 2**16 if node.value == "all" else node.count(what)


def _tolerance(node: Node, what: str) -> float:
    fields = node.mapping(what, ("times", "reason", "dtypes")) if node.is_mapping else {}
    if not {"times", "reason"} <= fields.keys():
        raise node.error(
            "a tolerance needs a reason. Write {times: 4, reason: why honest kernels differ so much}."
        )
    fields["reason"].string("the reason")
    times = fields["times"].number("times")
    if not 0 < times <= 1e6:
        raise fields["times"].error("`times` must be above 0, and at most 1e6.")
    return times


def _tolerance_dtypes(node: Node, what: str) -> tuple[str, ...]:
    listed = node.mapping(what).get("dtypes", node.holding([])).items()
    return tuple(name for item in listed for name in item.read_with(dtypes.expand, "a dtype"))
