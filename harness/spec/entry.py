"""Reads the keys of one variant, example or error, with all that it inherits, into a spec."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from harness import checks
from harness.model import dtypes
from harness.model.case import COMPARISONS, DECOMPOSITIONS, PROPERTIES, Comparison
from harness.model.ids import OP_NAME
from harness.model.layout import Shape
from harness.spec.arguments import FREE_SHAPE, NAMED_SHAPES, SHAPE_SETS, ArgumentReader
from harness.spec.expression import Expression
from harness.spec.node import Fields, Node, listed, section
from harness.spec.types import FORMS, RESERVED, TIERS, Choices, Size, Spec

_T = TypeVar("_T")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_ALL_POSITIONAL = 2**16
_ENDS = (("least", "above"), ("greatest", "below"))  # of a support: closed, or open


class EntryReader:
    def __init__(self, op: str, node: Node, fields: Fields, version: int) -> None:
        self.op = op
        self.node = node
        self.fields = fields
        self.version = version
        names = [name for key in ("sizes", "args", "init") for name in section(fields, key)]
        self.arguments = ArgumentReader(names, needs_reasons=version > 1)

    def read(self, steps: dict[str, str]) -> Spec:
        fields, reader = self.fields, self.arguments
        if "args" not in fields:
            raise self.node.error(f"{self.op} has no arguments. Add `args`, or `like: unary`.")
        forms = self._forms()
        form_calls = self._form_calls()
        usual_call = f"torch.{self.op}" if "function" in forms else form_calls["method"]
        spec = Spec(
            op=self.op,
            place=f"{self.node.file}:{self.node.line}",
            steps=steps,
            call=self._get("call", _dotted, usual_call),
            reference=self._get("reference", _dotted, None),
            aliases=tuple(item.string("an alias") for item in listed(fields, "aliases")),
            dtypes=self._dtypes(),
            args=self._choices("args"),
            init=self._choices("init") if "init" in fields else None,
            sizes={name: _size(name, node) for name, node in section(fields, "sizes").items()},
            comparison=self._comparison(),
            positional=self._get("positional", _positional, 1),
            forms=forms,
            form_calls=form_calls,
            checks=self._checks(forms),
            require=tuple(map(reader.expression, listed(fields, "require"))),
            cost=reader.expression(fields["cost"]) if "cost" in fields else None,
            summands=reader.expression(fields["summands"]) if "summands" in fields else None,
            grows=self._growing_arguments(),
            thresholds=tuple(map(reader.expression, listed(fields, "thresholds"))),
            support=self._support(),
            avoid=tuple(map(reader.avoidance, listed(fields, "avoid"))),
            unplanned=tuple(map(reader.unplanned, listed(fields, "unplanned"))),
            differentiate=self._differentiated_results(),
            takes_generator=self._get("generator", Node.boolean, False),
            promotes=self._get("promotes", Node.boolean, False),
            optional=self._get("optional", Node.boolean, False),
            refuses=tuple(item.string("a refusal's words") for item in listed(fields, "refuses")),
            from_tier=self._one_of("from_tier", TIERS) or "smoke",
        )
        spec.sizes = self._used(spec.sizes)
        return spec

    def _get(self, key: str, read: Callable[[Node, str], _T], default: _T) -> _T:
        return read(self.fields[key], key) if key in self.fields else default

    def _one_of(self, key: str, known: tuple[str, ...]) -> str | None:
        return self.fields[key].one_of(f"`{key}`", known) if key in self.fields else None

    def _used(self, sizes: dict[str, Size]) -> dict[str, Size]:
        """The sizes that some expression names. The free shape needs no declaring."""
        used = {name: size for name, size in sizes.items() if name in self.arguments.used}
        if FREE_SHAPE in self.arguments.used:
            used.setdefault(FREE_SHAPE, Size(SHAPE_SETS["any"]))
        return used

    def _forms(self) -> tuple[str, ...]:
        forms = [item.one_of("form", FORMS) for item in listed(self.fields, "forms")]
        forms = forms or ["function"]
        for form in ("operator", "inplace"):
            if form in self.fields and form not in forms:
                forms.append(form)
        return tuple(forms)

    def _form_calls(self) -> dict[str, str]:
        name = self._get("method", _dotted, self.op.rpartition(".")[2])
        calls = {
            "method": f"torch.Tensor.{name}",
            "inplace": self._get("inplace", _dotted, f"torch.Tensor.{name}_"),
        }
        if "operator" in self.fields:
            calls["operator"] = f"operator.{_dotted(self.fields['operator'], 'operator')}"
        elif "operator" in self._forms():
            raise self.fields["forms"].error(
                "the operator form needs its name in Python's `operator`: `operator: add`."
            )
        return calls

    def _dtypes(self) -> tuple[str, ...]:
        if "dtypes" not in self.fields:
            return dtypes.FLOATS
        node = self.fields["dtypes"]
        named = _expanded_dtypes(node.items())
        if not named:
            raise node.error("`dtypes` is empty. Name some, such as [floats, integers].")
        return tuple(name for name in dtypes.ITEM_SIZES if name in named)

    def _choices(self, key: str) -> dict[str, Choices]:
        arguments = section(self.fields, key)
        sizes = section(self.fields, "sizes")
        for name, node in arguments.items():
            if not _NAME.match(name) or name in RESERVED or name in sizes:
                raise node.error(
                    f"{name!r} cannot name an argument. Rename it, and pass it with `positional`."
                )
        return {name: self.arguments.choices(node) for name, node in arguments.items()}

    def _growing_arguments(self) -> dict[str, int]:
        known = [*section(self.fields, "init"), *section(self.fields, "args")]
        if "grows" not in self.fields:
            return {}
        stated = self.fields["grows"].mapping("`grows`", known)
        return {
            name: node.count(f"the greatest {name}")
            for name, node in stated.items()
            if node.value is not None
        }

    def _support(self) -> tuple[Expression, Expression] | None:
        node = self.fields.get("support")
        if node is None or not node.is_mapping:
            return self._get("support", self.arguments.pair, None)
        stated = node.mapping("`support`", (*_ENDS[0], *_ENDS[1]))
        low, high = ([stated[key] for key in keys if key in stated] for keys in _ENDS)
        if len(low) != 1 or len(high) != 1:
            raise node.error(
                "`support` takes `least` or `above`, and `greatest` or `below`, "
                "such as {least: 0, below: 1}."
            )
        return self.arguments.expression(low[0]), self.arguments.expression(high[0])

    def _open_ends(self) -> tuple[bool, bool]:
        node = self.fields.get("support")
        stated = node.value if node and node.is_mapping else {}
        return "above" in stated, "below" in stated

    def _differentiated_results(self) -> tuple[int, ...] | None:
        node = self.fields.get("differentiable")
        if node is None or not node.is_list:
            return None
        return tuple(item.count("a result's position") for item in node.items())

    def _checks(self, forms: tuple[str, ...]) -> tuple[str, ...]:
        wanted = self._named_checks("checks") or set(checks.NAMES)
        skipped = self._named_checks("skip")
        derivatives = self._derivatives(skipped)
        possible = [
            check.name
            for check in checks.ALL
            if check.form in (None, *forms) and check.derivatives <= derivatives
        ]
        return tuple(name for name in possible if name in wanted and name not in skipped)

    def _named_checks(self, key: str) -> set[str]:
        return {item.read_with(checks.canonical, "a check") for item in listed(self.fields, key)}

    def _derivatives(self, skipped: set[str]) -> int:
        """The highest order that a check may take."""
        some_results = self._differentiated_results() is not None
        differentiable = some_results or self._get("differentiable", Node.boolean, True)
        if not differentiable or "backward" in skipped:
            return 0
        return 1 if self._one_of("compare", COMPARISONS) == "random" else 2

    def _property(self) -> str | None:
        named = self._one_of("property", PROPERTIES)
        # In a file of version 1, these arguments say that an op returns V and not Vh.
        if self.version == 1 and named == "svd":
            returns_v = section(self.fields, "args").keys() & {"some", "q"}
            return "svd_v" if returns_v else named
        return named

    def _comparison(self) -> Comparison:
        rule = self._one_of("compare", COMPARISONS) or "accumulating"
        decomposes = self._one_of("property", PROPERTIES) in DECOMPOSITIONS
        return Comparison(
            rule=rule,
            property=self._property(),
            referee=self._get("referee", Node.boolean, True),
            tolerance=self._get("tolerance", _tolerance, 1.0),
            tolerance_dtypes=self._get("tolerance", _tolerance_dtypes, ()),
            cancellation=self._get("cancellation", Node.boolean, False),
            rebuilds=self._get("rebuilds", Node.boolean, False),
            nan_or_infinity=self._get("nan_or_infinity", Node.boolean, False),
            normwise=self._get("normwise", Node.boolean, decomposes),
            signed_zeros=self._get("signed_zeros", Node.boolean, False),
            strides=self._one_of("strides", ("read", "promised")),
            transfers=self._get("transfers", Node.boolean, False),
            open_ends=self._open_ends(),
        )


def _size(name: str, node: Node) -> Size:
    if not _NAME.match(name) or not name[0].isupper():
        raise node.error(f"{name!r} cannot name a size. Begin it with a capital, as in N or Cin.")
    fields = {"choices": node}
    if node.is_mapping:
        fields = node.mapping("a size", ("choices", "max", "boundaries"))
    if not listed(fields, "choices"):
        raise node.error("a size needs choices, such as [3, 1].")
    choices = [choice for item in listed(fields, "choices") for choice in _size_choices(item)]
    if len({isinstance(choice, tuple) for choice in choices}) > 1:
        raise node.error(
            "a size mixes numbers and shapes. Write each shape as a list: [[2], [2, 3]]."
        )
    return Size(
        choices=tuple(dict.fromkeys(choices)),
        greatest=fields["max"].count("max") if "max" in fields else None,
        boundaries=tuple(item.count("a boundary") for item in listed(fields, "boundaries")),
    )


def _size_choices(node: Node) -> Sequence[int | Shape]:
    if node.is_list:
        return [tuple(size.count("a size") for size in node.value)]
    if isinstance(node.value, str) and not node.value.strip().isdigit():
        name = node.one_of("shape", (*SHAPE_SETS, *NAMED_SHAPES))
        return SHAPE_SETS.get(name) or [NAMED_SHAPES[name]]
    return [node.count("a size")]


def _dotted(node: Node, what: str) -> str:
    name = node.string(what)
    if not OP_NAME.match(name):
        raise node.error(f"`{what}` takes a dotted name, such as torch.add, not {name!r}.")
    return name


def _positional(node: Node, what: str) -> int:
    return _ALL_POSITIONAL if node.value == "all" else node.count(what)


def _tolerance(node: Node, what: str) -> float:
    fields = node.mapping(what, ("times", "reason", "dtypes")) if node.is_mapping else {}
    if not {"times", "reason"} <= fields.keys():
        raise node.error(
            "a tolerance needs a reason. "
            "Write {times: 4, reason: why honest kernels differ so much}."
        )
    fields["reason"].string("the reason")
    times = fields["times"].number("times")
    if not 0 < times <= 1e6:
        raise fields["times"].error("`times` must be above 0, and at most 1e6.")
    return times


def _tolerance_dtypes(node: Node, what: str) -> tuple[str, ...]:
    return _expanded_dtypes(listed(node.mapping(what), "dtypes"))


def _expanded_dtypes(items: list[Node]) -> tuple[str, ...]:
    return tuple(name for item in items for name in item.read_with(dtypes.expand, "a dtype"))
