"""Reads the sizes and the arguments of a spec."""

import re
from collections.abc import Collection
from typing import Any

from harness.model import dtypes, operand_kinds
from harness.model.case import GENERAL_RECIPES, STRUCTURED_RECIPES
from harness.model.errors import suggest
from harness.model.layout import LAYOUTS, Shape
from harness.spec import expression
from harness.spec.expression import Expression
from harness.spec.node import Fields, Node, listed
from harness.spec.types import (
    CONTEXT,
    NUMBERS,
    Avoidance,
    Choices,
    Dims,
    Number,
    Omitted,
    Slice,
    TensorSpec,
    Unplanned,
)

MAX_CHOICES = 256
NAMED_SHAPES: dict[str, Shape] = {
    "3d": (3, 4, 5),
    "scalar": (),
    "1d": (7,),
    "2d": (5, 7),
    "4d": (2, 3, 4, 5),
    "5d": (2, 3, 2, 4, 3),
    "6d": (2, 3, 2, 2, 3, 2),
    "square": (4, 4),
    "single": (1,),
    "thin": (3, 1, 5),
    "column": (1, 4, 1),
    "empty": (0,),
    "hollow": (3, 0, 5),
    "no_rows": (0, 4),
}
SHAPE_SETS: dict[str, tuple[Shape, ...]] = {
    "any": tuple(NAMED_SHAPES.values()),
    "batch": ((2,), (), (2, 3), (1,), (0,), (2, 1, 3)),
}
FREE_SHAPE = "S"  # the size that `shape: any` stands for

TENSOR_KEYS = (
    "shape", "dtype", "layout", "strides", "offset", "values", "avoid", "range", "within", "index",
    "along", "nonzero", "data", "accepts", "grad", "written", "host", "label",
)  # fmt: skip
OTHER_KEYS = ("dim_of", "dims_of", "extra", "number", "text", "slice", "value", "label")
AVOID_KEYS = ("values", "when", "reason")
UNPLANNED_KEYS = ("when", "reason")
ACCEPTS = ("broadcast", *operand_kinds.BY_LABEL)
RECIPES = (*GENERAL_RECIPES, *STRUCTURED_RECIPES)
RECIPE_GROUPS = {
    "nonfinite": ("nan", "infinite", "masked", "special"),
    "extremes": ("large", "shifted", "huge", "tiny", "subnormal", "limits"),
    "mixed": ("ordinary",),
}

_NUMBER_GROUPS = {"any": NUMBERS, "finite": NUMBERS[:8], "moderate": NUMBERS[:5]}
_ONE_DIM = (-1, 0, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6)
_SEVERAL_DIMS = ((0, -1), (0, 1), (-1, -2), (1,), (2, 0, 1), (1, 3), (0, 2, 4))
_WORD = re.compile(r"[a-z][a-z0-9_-]*\Z")
_LABEL = re.compile(r"[A-Za-z0-9_.+-]+\Z")
_SPELLED = {"**": "pow", "*": "x", "//": "div", "/": "over", "%": "mod", "torch.": "", " ": ""}

_Labelled = tuple[str, Any]  # a choice, after its label


def label_of(value: Any) -> str:
    """How an id writes a literal."""
    if isinstance(value, tuple):
        joined = "_".join(map(label_of, value))
        return f"{joined}_" if len(value) < 2 else joined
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


class ArgumentReader:
    """Reads the choices and expressions of one spec. `names` are its sizes and arguments."""

    def __init__(self, names: Collection[str], needs_reasons: bool) -> None:
        self.needs_reasons = needs_reasons
        self.names = {*names, *CONTEXT, FREE_SHAPE}
        self.used: set[str] = set()

    def expression(self, node: Node) -> Expression:
        if not isinstance(node.value, str | dict | list):
            return expression.constant(node.value)
        parsed = node.read_with(expression.parse, "an expression")
        if unknown := parsed.names - self.names:
            name = min(unknown)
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
                "`avoid` needs a reason. "
                "Write {values: nonfinite, reason: why the result is undefined}, "
                "and add `when: alpha == 0` if that holds for some calls only."
            )
        return Avoidance(
            recipes=frozenset(read_recipes(fields["values"])),
            reason=fields["reason"].string("the reason"),
            when=self.expression(fields["when"]) if "when" in fields else None,
        )

    def unplanned(self, node: Node) -> Unplanned:
        fields = node.mapping("unplanned", UNPLANNED_KEYS) if node.is_mapping else {}
        if "when" not in fields or "reason" not in fields:
            raise node.error(
                "`unplanned` needs a condition and a reason. "
                "Write {when: backward and N == 0, reason: why no reference can judge the call}."
            )
        return Unplanned(self.expression(fields["when"]), fields["reason"].string("the reason"))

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
                        f"two choices would both be {label!r} in case ids. "
                        "Remove one, or name it with `label:` "
                        "(for a plain value or a list, {value: ..., label: ...})."
                    )
                found[label] = choice
        return found

    def _alternatives(self, node: Node) -> list[_Labelled]:
        """The choices that one item stands for."""
        keys = node.value if node.is_mapping else {}
        if "dim_of" in keys or "dims_of" in keys:
            return self._dims(node)
        if "number" in keys:
            return _numbers(node)
        return [self._choice(node)]

    def _dims(self, node: Node) -> list[_Labelled]:
        fields = node.mapping("a dimension", ("dim_of", "dims_of", "extra"))
        of = self.expression(fields.get("dim_of") or fields["dims_of"])
        extra = fields["extra"].count("extra") if "extra" in fields else 0
        tried = _ONE_DIM if "dim_of" in fields else _SEVERAL_DIMS
        return [(label_of(dims), Dims(of, dims, extra)) for dims in tried]

    def _choice(self, node: Node) -> _Labelled:
        if node.is_list:
            items = [self._choice(item) for item in node.value]
            labels = tuple(label for label, _ in items)
            return label_of(labels), tuple(choice for _, choice in items)
        if node.is_mapping:
            label, choice = self._mapping(node)
            if "label" in node.value:
                label = read_label(node.value["label"], "the label")
            return label, choice
        if node.value == "default":
            return "default", Omitted()
        if self._is_plain_word(node.value):
            return node.value, expression.constant(node.value)
        return label_of(node.value), self.expression(node)

    def _is_plain_word(self, value: Any) -> bool:
        """`nearest-exact` is text, but `dim-1` is an expression where `dim` is an argument."""
        if not isinstance(value, str) or not _WORD.match(value):
            return False
        return value.split("-")[0] not in self.names

    def _mapping(self, node: Node) -> _Labelled:
        fields = node.mapping("an argument", (*TENSOR_KEYS, *OTHER_KEYS))
        if "value" in fields:
            return self._choice(node.mapping("a value", ("value", "label"))["value"])
        if "text" in fields:
            text = node.mapping("a text", ("text", "label"))["text"].text
            return label_of(text), expression.constant(text)
        if "slice" in fields:
            return self._slice(node)
        tensor = self._tensor(node)
        sizes = ".".join(label_of(part.text) for part in tensor.shape) or "scalar"
        return ".".join(["tensor", sizes, *tensor.dtypes[:1]]), tensor

    def _slice(self, node: Node) -> _Labelled:
        parts = node.mapping("a slice", ("slice", "label"))["slice"].items()
        if not 0 < len(parts) <= 3:
            raise node.error("a slice takes [start, stop, step], with null for an open end.")
        label = "slice." + ".".join(label_of(part.value) for part in parts)
        return label, Slice(tuple(map(self.expression, parts)))

    def _tensor(self, node: Node) -> TensorSpec:
        fields = node.mapping("a tensor", TENSOR_KEYS)
        if "shape" not in fields:
            raise node.error(
                "a tensor needs a shape. Add one, such as `shape: any` or `shape: [N, 3]`."
            )
        stated_dtypes = _stated_dtypes(fields)
        bounds = self._bounds(fields)
        recipes = _stated_recipes(node, fields)
        return TensorSpec(
            shape=tuple(map(self._shape_part, listed(fields, "shape"))),
            dtypes=stated_dtypes,
            layouts=tuple(item.one_of("layout", LAYOUTS) for item in listed(fields, "layout")),
            strides=_stated_strides(fields),
            offset=fields["offset"].count("offset") if "offset" in fields else 0,
            recipes=recipes,
            avoid=tuple(map(self.avoidance, listed(fields, "avoid"))),
            bounds=bounds,
            confined="within" in fields or "index" in fields,
            along=self.expression(fields["along"]) if "along" in fields else None,
            nonzero=_flag(fields, "nonzero"),
            data=tuple(map(self.expression, listed(fields, "data"))) or None,
            accepts=_accepted_kinds(fields),
            grad=_flag(fields, "grad", default=True),
            written=_flag(fields, "written"),
            host=_flag(fields, "host"),
        )

    def _bounds(self, fields: Fields) -> tuple[Expression, Expression] | None:
        key = "within" if "within" in fields else "range"
        stated = self.pair(fields[key], key) if key in fields else None
        if "index" not in fields:
            return stated
        count = self.expression(fields["index"]).text
        return expression.constant(0), expression.parse(f"({count}) - 1")

    def _shape_part(self, node: Node) -> Expression:
        if node.text in NAMED_SHAPES and node.text not in self.names:
            return Expression(node.text, frozenset(), expression.constant(NAMED_SHAPES[node.text]))
        return self.expression(node.holding(FREE_SHAPE) if node.value == "any" else node)


def _numbers(node: Node) -> list[_Labelled]:
    names: list[str] = []
    for item in node.mapping("a number", ("number",))["number"].items():
        name = item.one_of("number", (*_NUMBER_GROUPS, *NUMBERS))
        names += _NUMBER_GROUPS.get(name, (name,))
    return [(name, Number(name)) for name in names]


def _stated_dtypes(fields: Fields) -> tuple[str, ...]:
    names: list[str] = []
    for item in listed(fields, "dtype"):
        if item.text in ("same", "real"):
            names.append(item.text)
        else:
            names += item.read_with(dtypes.expand, "a dtype")
    if not names and "index" in fields:
        return ("int64",)
    return tuple(dict.fromkeys(names))


def _stated_recipes(tensor: Node, fields: Fields) -> tuple[str, ...]:
    recipes = read_recipes(fields["values"]) if "values" in fields else ()
    if "data" not in recipes and "data" not in fields:
        return recipes
    if not listed(fields, "data"):
        raise tensor.error("`data` needs the elements, such as `data: [1, 2]`.")
    return ("data",)


def _stated_strides(fields: Fields) -> Shape | None:
    if "strides" not in fields:
        return None
    return tuple(item.count("a stride") for item in fields["strides"].items())


def _accepted_kinds(fields: Fields) -> frozenset[str]:
    return frozenset(item.one_of("kind of operand", ACCEPTS) for item in listed(fields, "accepts"))


def _flag(fields: Fields, key: str, default: bool = False) -> bool:
    return fields[key].boolean(key) if key in fields else default
