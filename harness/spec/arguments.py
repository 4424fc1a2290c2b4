"""Reads the sizes and the arguments of a spec."""

import re
from collections.abc import Collection
from typing import Any

from harness.model import dtypes, operand_kinds
from harness.model.case import GENERAL_RECIPES, STRUCTURED_RECIPES
from harness.model.errors import suggest
from harness.model.layout import LAYOUTS, Shape
from harness.spec import expression
from harness.spec.document import Node
from harness.spec.expression import Expression
from harness.spec.types import (
    CONTEXT,
    NUMBERS,
    Avoidance,
    Choices,
    Dims,
    Number,
    Omitted,
    Size,
    Slice,
    TensorSpec,
)

MAX_CHOICES = 256
NAMED_SHAPES: dict[str, Shape] = {
    "3d": (3, 4, 5), "scalar": (), "1d": (7,), "2d": (5, 7), "4d": (2, 3, 4, 5), "5d": (2, 3, 2, 4, 3),
    "6d": (2, 3, 2, 2, 3, 2), "square": (4, 4), "single": (1,), "thin": (3, 1, 5), "column": (1, 4, 1),
    "empty": (0,), "hollow": (3, 0, 5), "no_rows": (0, 4),
}  # fmt: skip
SHAPE_SETS: dict[str, tuple[Shape, ...]] = {
    "any": tuple(NAMED_SHAPES.values()),
    "batch": ((2,), (), (2, 3), (1,), (0,), (2, 1, 3)),
}
FREE_SHAPE = "S"  # the size that `shape: any` stands for

TENSOR_KEYS = (
    "shape", "dtype", "layout", "strides", "offset", "values", "avoid", "range", "within", "index", "along",
    "nonzero", "data", "accepts", "grad", "written", "host", "label",
)  # fmt: skip
OTHER_KEYS = ("dim_of", "dims_of", "extra", "number", "text", "slice", "value", "label")
AVOID_KEYS = ("values", "when", "reason")
ACCEPTS = ("broadcast", *operand_kinds.BY_LABEL)
RECIPES = (*GENERAL_RECIPES, *STRUCTURED_RECIPES)
RECIPE_GROUPS = {
    "nonfinite": ("nan", "infinite", "masked", "special"),
    "extremes": ("large", "shifted", "huge", "tiny", "subnormal", "limits"),
    "mixed": ("ordinary",),
}

_ONE_DIM = (-1, 0, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6)
_SEVERAL_DIMS = ((0, -1), (0, 1), (-1, -2), (1,), (2, 0, 1), (1, 3), (0, 2, 4))
_WORD = re.compile(r"[a-z][a-z0-9_-]*\Z")
_LABEL = re.compile(r"[A-Za-z0-9_.+-]+\Z")
_SPELLED = {"**": "pow", "*": "x", "//": "div", "/": "over", "%": "mod", "torch.": "", " ": ""}


def label_of(value: Any) -> str:
    """How an id writes a literal."""
    if isinstance(value, tuple):
        return "_".join(map(label_of, value)) + "_" * (len(value) < 2)
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = str(value)
    for symbol, word in _SPELLED.items():
        text = text.replace(symbol, word)
    return re.sub(r"[^A-Za-z0-9_.+-]+", ".", text).strip(".") or "blank"


def read_label(node: Node, what: str, text: str | None = None) -> str:
    text = node.string(what) if text is None else text
    if not _LABEL.match(text):
        raise node.error(
            f"{what} {text!r} goes into case ids. Use only letters, digits and `_.+-`."
        )
    return text


def read_recipes(node: Node) -> tuple[str, ...]:
    names = [item.one_of("kind of values", (*RECIPES, *RECIPE_GROUPS)) for item in node.items()]
    return tuple(recipe for name in names for recipe in RECIPE_GROUPS.get(name, (name,)))


def read_size(node: Node) -> Size:
    fields = (
        node.mapping("a size", ("choices", "max", "boundaries"))
        if node.is_mapping
        else {"choices": node}
    )
    if "choices" not in fields or not fields["choices"].items():
        raise node.error("a size needs choices, such as [3, 1].")
    choices: list[int | Shape] = []
    for item in fields["choices"].items():
        if item.is_list:
            choices.append(tuple(size.count("a size") for size in item.value))
        elif isinstance(item.value, str) and not item.value.strip().isdigit():
            name = item.one_of("shape", (*SHAPE_SETS, *NAMED_SHAPES))
            choices += SHAPE_SETS.get(name) or [NAMED_SHAPES[name]]
        else:
            choices.append(item.count("a size"))
    if len({isinstance(choice, tuple) for choice in choices}) > 1:
        raise node.error(
            "a size mixes numbers and shapes. Write each shape as a list: [[2], [2, 3]]."
        )
    greatest = fields["max"].count("max") if "max" in fields else None
    boundaries = (
        [item.count("a boundary") for item in fields["boundaries"].items()]
        if "boundaries" in fields
        else []
    )
    return Size(tuple(dict.fromkeys(choices)), greatest, tuple(boundaries))


class ArgumentReader:
    """Reads the choices and expressions of one spec, in which `names` are the sizes and arguments."""

    def __init__(self, names: Collection[str], needs_reasons: bool) -> None:
        self.needs_reasons = needs_reasons
        self.names = {*names, *CONTEXT, FREE_SHAPE}
        self.used: set[str] = set()

    def expression(self, node: Node) -> Expression:
        if not isinstance(node.value, str | dict | list):
            return expression.constant(node.value)
        parsed = node.read_with(expression.parse, "an expression")
        for name in sorted(parsed.names - self.names):
            raise node.error(
                f"unknown name {name!r} in {parsed.text!r}. {suggest(name, sorted(self.names))} "
                "Sizes are declared under `sizes`; literal text is written {text: ...}."
            )
        self.used |= parsed.names
        return parsed

    def pair(self, node: Node, what: str) -> tuple[Expression, Expression]:
        if len(node.items()) != 2:
            raise node.error(f"{what} takes the least and the greatest value, such as [0, 1].")
        return self.expression(node.value[0]), self.expression(node.value[1])

    def avoidance(self, node: Node) -> Avoidance:
        if not node.is_mapping and not self.needs_reasons:
            return Avoidance(frozenset(read_recipes(node)), reason="")
        fields = node.mapping("avoid", AVOID_KEYS) if node.is_mapping else {}
        if "values" not in fields or "reason" not in fields:
            raise node.error(
                "`avoid` needs a reason. Write {values: nonfinite, reason: why the result is undefined}, "
                "and add `when: alpha == 0` if that holds for some calls only."
            )
        return Avoidance(
            recipes=frozenset(read_recipes(fields["values"])),
            reason=fields["reason"].string("the reason"),
            when=self.expression(fields["when"]) if "when" in fields else None,
        )

    def choices(self, node: Node) -> Choices:
        if not 0 < len(node.items()) <= MAX_CHOICES:
            raise node.error(
                f"an argument needs 1 to {MAX_CHOICES} choices. To pass an empty list, write [[]]."
            )
        found: Choices = {}
        for item in node.items():
            for label, choice in self._alternatives(item):
                if label in found:
                    raise item.error(
                        f"two choices would both be {label!r} in case ids. Remove one, or name it with `label:` "
                        "(for a plain value or a list, {value: ..., label: ...})."
                    )
                found[label] = choice
        return found

    def _alternatives(self, node: Node) -> list[tuple[str, Any]]:
        keys = node.value if node.is_mapping else {}
        if "dim_of" in keys or "dims_of" in keys:
            fields = node.mapping("a dimension", ("dim_of", "dims_of", "extra"))
            of = self.expression(fields.get("dim_of") or fields["dims_of"])
            extra = fields["extra"].count("extra") if "extra" in fields else 0
            return [
                (label_of(d), Dims(of, d, extra))
                for d in (_ONE_DIM if "dim_of" in keys else _SEVERAL_DIMS)
            ]
        if "number" in keys:
            groups = {"any": NUMBERS, "finite": NUMBERS[:8], "moderate": NUMBERS[:5]}
            items = node.mapping("a number", ("number",))["number"].items()
            names = [item.one_of("number", (*groups, *NUMBERS)) for item in items]
            return [(name, Number(name)) for group in names for name in groups.get(group, (group,))]
        return [self._choice(node)]

    def _choice(self, node: Node) -> tuple[str, Any]:
        if node.is_list:
            items = [self._choice(item) for item in node.value]
            return label_of(tuple(label for label, _ in items)), tuple(
                choice for _, choice in items
            )
        if node.is_mapping:
            label, choice = self._mapping(node)
            return (
                read_label(node.value["label"], "the label") if "label" in node.value else label
            ), choice
        if node.value == "default":
            return "default", Omitted()
        if (
            isinstance(node.value, str)
            and _WORD.match(node.value)
            and node.value.split("-")[0] not in self.names
        ):
            return node.value, expression.constant(node.value)
        return label_of(node.value), self.expression(node)

    def _mapping(self, node: Node) -> tuple[str, Any]:
        fields = node.mapping("an argument", (*TENSOR_KEYS, *OTHER_KEYS))
        if "value" in fields:
            return self._choice(node.mapping("a value", ("value", "label"))["value"])
        if "text" in fields:
            text = node.mapping("a text", ("text", "label"))["text"].text
            return label_of(text), expression.constant(text)
        if "slice" in fields:
            parts = node.mapping("a slice", ("slice", "label"))["slice"].items()
            if not 0 < len(parts) <= 3:
                raise node.error("a slice takes [start, stop, step], with null for an open end.")
            return "slice." + ".".join(label_of(p.value) for p in parts), Slice(
                tuple(map(self.expression, parts))
            )
        tensor = self._tensor(node)
        sizes = ".".join(label_of(part.text) for part in tensor.shape) or "scalar"
        return ".".join(["tensor", sizes, *tensor.dtypes[:1]]), tensor

    def _tensor(self, node: Node) -> TensorSpec:
        fields = node.mapping("a tensor", TENSOR_KEYS)
        if "shape" not in fields:
            raise node.error(
                "a tensor needs a shape. Add one, such as `shape: any` or `shape: [N, 3]`."
            )

        def listed(key: str) -> list[Node]:
            return fields[key].items() if key in fields else []

        def flag(key: str, default: bool = False) -> bool:
            return fields[key].boolean(key) if key in fields else default

        kinds = tuple(
            dict.fromkeys(name for item in listed("dtype") for name in _operand_dtypes(item))
        )
        bounds = next(
            (self.pair(fields[key], key) for key in ("within", "range") if key in fields), None
        )
        if "index" in fields:
            count = self.expression(fields["index"]).text
            bounds, kinds = (
                (expression.constant(0), expression.parse(f"({count}) - 1")),
                kinds or ("int64",),
            )
        recipes = read_recipes(fields["values"]) if "values" in fields else ()
        if ("data" in recipes and "data" not in fields) or (
            "data" in fields and not listed("data")
        ):
            raise node.error("`data` needs the elements, such as `data: [1, 2]`.")
        return TensorSpec(
            shape=tuple(self._shape_part(item) for item in listed("shape")),
            dtypes=kinds,
            layouts=tuple(item.one_of("layout", LAYOUTS) for item in listed("layout")),
            strides=tuple(item.count("a stride") for item in listed("strides"))
            if "strides" in fields
            else None,
            offset=fields["offset"].count("offset") if "offset" in fields else 0,
            recipes=("data",) if "data" in fields else recipes,
            avoid=tuple(map(self.avoidance, listed("avoid"))),
            bounds=bounds,
            confined="within" in fields or "index" in fields,
            along=self.expression(fields["along"]) if "along" in fields else None,
            nonzero=flag("nonzero"),
            data=tuple(map(self.expression, listed("data"))) or None,
            accepts=frozenset(
                item.one_of("kind of operand", ACCEPTS) for item in listed("accepts")
            ),
            grad=flag("grad", True),
            written=flag("written"),
            host=flag("host"),
        )

    def _shape_part(self, node: Node) -> Expression:
        if node.text in NAMED_SHAPES and node.text not in self.names:
            return Expression(node.text, frozenset(), expression.constant(NAMED_SHAPES[node.text]))
        return self.expression(node.holding(FREE_SHAPE) if node.value == "any" else node)


def _operand_dtypes(node: Node) -> tuple[str, ...]:
    return (
        (node.text,) if node.text in ("same", "real") else node.read_with(dtypes.expand, "a dtype")
    )
