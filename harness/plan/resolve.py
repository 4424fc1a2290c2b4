"""Spec + id -> Case. An id names its content, so it resolves whether or not a plan chooses it."""

import contextlib
import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any

from harness.model import dtypes, layout
from harness.model.case import (
    Arguments,
    Call,
    Case,
    Comparison,
    Constant,
    Gradient,
    Operand,
    Refusals,
    operands_in,
)
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId, axis_of, label_items, parse_id, parse_shape
from harness.model.layout import Shape
from harness.plan import operands, thresholds
from harness.plan.labels import size_elements
from harness.plan.scalars import real_arguments
from harness.plan.tensors import TensorResolution
from harness.spec import expression
from harness.spec.catalog import Catalog
from harness.spec.expression import Expression, Undefined
from harness.spec.types import Choices, Dims, Number, Omitted, Slice, Spec, TensorSpec

_PENDING = object()
_LITERAL = re.compile(r"(-?[0-9]{1,18}(\.[0-9]+)?(e[-+]?[0-9]{1,3})?|true|false|null)\Z")


def resolve(spec: Spec, case_id: CaseId) -> Case:
    return Resolution(spec, case_id).planned_case()


def case_named(catalog: Catalog, text: str) -> Case:
    case_id = parse_id(text.strip())
    try:
        return Resolution(catalog.spec_of(case_id), case_id).case()
    except NoSuchCase as error:
        raise NoSuchCase(
            f"there is no case {text}: {error}. `mpsdiff list --op {case_id.op}` prints ids."
        ) from None


class Resolution(TensorResolution):
    """Works out one case. Arguments are resolved when first named, so any may refer to another."""

    def __init__(self, spec: Spec, case_id: CaseId) -> None:
        super().__init__(spec, case_id)
        self._choices = spec.arguments
        self._sizes: dict[str, int | Shape] = {}
        self.values: dict[str, Any] = {}  # of the arguments
        self.unlisted: set[str] = set()  # the axes of those that the id gives a literal of its own

    def case(self) -> Case:
        self._refuse_what_the_spec_lacks()
        try:
            self._refuse_unmet_requirements()
            call = self._call()
            self._refuse_undefined_values()
            comparison = self._comparison()
        except Undefined as error:
            raise NoSuchCase(str(error)) from None
        case = Case(
            id=str(self.id),
            op=self.spec.op,
            check=self.id.check,
            dtype=self.dtype,
            call=call,
            comparison=comparison,
            refusals=self._refusals(),
            gradient=self._gradient(),
            in_place=self.form == "inplace",
            grad_mode=self._grad_mode,
            history=self.one_of("history", ("repeat", "dirty")),
            defaults=self.defaults,
        )
        case = self.check.resolve(self, case)
        if self.unused:
            raise NoSuchCase(f"nothing here takes {', '.join(sorted(self.unused))}")
        return case

    def planned_case(self) -> Case:
        """For whoever chooses cases. One that is asked for by its id may be unplanned."""
        case = self.case()
        for each in self.spec.unplanned:
            with contextlib.suppress(Undefined):
                if each.when(self.lookup):
                    raise NoSuchCase(f"it is not planned: {each.reason}")
        return case

    def neighbour(self, changes: Mapping[str, str | None]) -> Case:
        """The case of this id with other labels."""
        return Resolution(self.spec, self.id.changed(changes)).case()

    def _refuse_what_the_spec_lacks(self) -> None:
        spec, check = self.spec, self.id.check
        takes_any_dtype = "example" in spec.steps
        if self.dtype not in (dtypes.ITEM_SIZES if takes_any_dtype else spec.dtypes):
            raise NoSuchCase(f"the spec has no dtype {self.dtype}")
        if (check == "error") != (spec.raises is not None) or check not in (*spec.checks, "error"):
            raise NoSuchCase(f"the spec has no {check} check here")

    def _refuse_unmet_requirements(self) -> None:
        for condition in () if self.check.ignores_the_spec else self.spec.require:
            if not condition(self.lookup):
                raise NoSuchCase(f"it needs {condition.text}")

    def broken_conditions(self) -> list[Expression]:
        """Those that have a value here, and do not hold."""
        return [each for each in self.spec.require if not self._may_hold(each)]

    def _comparison(self) -> Comparison:
        comparison = self.spec.comparison
        if support := self._pair(self.spec.support):
            comparison = replace(comparison, support=support)
        if self.spec.summands:
            comparison = replace(comparison, summands=self._count(self.spec.summands))
        return comparison

    def _count(self, expression: Expression | None) -> int:
        """0 where it has no value."""
        try:
            return int(expression(self.lookup)) if expression else 0
        except Undefined:
            return 0

    def _refusals(self) -> Refusals:
        spec = self.spec
        # The reference of an op that reads strides gets the incoming gradient strided too.
        strided_gradient = spec.comparison.strides is not None and "gradient" in self.id.point
        altered = self.check.unpromised or self.form == "inplace" or strided_gradient
        return Refusals(
            cpu=self.cpu_may_refuse or altered,
            device=frozenset(self.device_may_refuse),
            words=spec.refuses,
            wrapped=spec.calls_the_users_code,
            required=spec.raises,
            message=spec.message,
            written_for=spec.written_for,
        )

    def cost(self) -> int:
        """Roughly, the elements that the case touches. Call it after `case`."""
        stated = self._count(self.spec.cost)
        sizes = [size_elements(self._size(name)) for name in self.spec.sizes]
        return max(stated, *sizes, sum(operand.numel for operand in self.operands.values()))

    def lengths(self) -> list[int]:
        """Of the sizes that the id sets."""
        given = (name for name in self.spec.sizes if name in self.id.point)
        return [size_elements(self._size(name)) or 1 for name in given]

    def lookup(self, name: str) -> Any:
        """What a name means in an expression. A tensor stands for its shape."""
        if name in self.spec.sizes:
            return self._size(name)
        if "." in name:
            return self._attribute(*name.split("."))
        if name in self._choices and name not in ("dtype", "device"):
            return self._shapes(self._argument(name))
        if name == "finite":
            given = operands_in(tuple(map(self._argument, self._choices)))
            return all(each.values.are_finite for each in given)
        return _facts(self.dtype, self.id.check, self.form or "function", self.is_backward)[name]

    def _attribute(self, name: str, attribute: str) -> Shape | Constant | bool | str:
        """Of the tensor that the call gets, which may be smaller than the spec's shape."""
        operand = self._argument(name)
        if not isinstance(operand, Operand):
            raise Undefined(f"{name} is no tensor here")
        if attribute == "contiguous":
            return operand.layout.is_contiguous(operand.shape)
        if attribute == "far":
            return operand.layout.is_far
        if attribute == "strays":
            return operand.values.stray is not None
        if attribute == "values":
            return operand.values.recipe
        return operand.shape if attribute == "shape" else Constant(operand.dtype)

    def why_avoided(self, operand: str, recipe: str) -> Expression | None:
        """The condition by which the spec leaves these values out of this call."""
        conditions = operands.avoided_at_times(self.spec, self.tensors[operand], recipe)
        return next(filter(self._may_hold, conditions), None)

    def _may_hold(self, condition: Expression) -> bool:
        try:
            return bool(condition(self.lookup))
        except Undefined:
            return True

    def _refuse_undefined_values(self) -> None:
        for name, operand in self.operands.items():
            recipe = operand.values.recipe
            if condition := self.why_avoided(name, recipe):
                raise NoSuchCase(f"{recipe} values in {name} are avoided when {condition.text}")

    def _shapes(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._shapes, value))
        if isinstance(value, Operand):
            return self._full_shapes[value.name]
        return None if isinstance(value, Omitted) else value

    def _size(self, name: str) -> int | Shape:
        if name not in self._sizes:
            self._sizes[name] = self._labelled_size(name)
        return self._sizes[name]

    def _labelled_size(self, name: str) -> int | Shape:
        size = self.spec.sizes[name]
        if name not in self.id.point:
            return size.choices[0]
        shape = parse_shape(self.label(name) or "")
        if shape is None or not (size.is_shape or len(shape) == 1):
            raise NoSuchCase(f"{self.id.point[name]} is no value for the size {name}")
        return shape if size.is_shape else shape[0]

    def _call(self) -> Call:
        spec, form = self.spec, self.form or "function"
        if form not in spec.forms or form == "out":
            raise NoSuchCase(f"the spec has no {form} form")
        arguments = self._arguments(spec.args)
        init = None if spec.init is None else self._arguments(spec.init)
        if any(operand.values.recipe == "thresholds" for operand in self.operands.values()):
            arguments = thresholds.marked(arguments, self._thresholds((*(init or ()), *arguments)))
        # They were resolved as they were named. From here on they are in the order of the call.
        self.operands = {each.name: each for _, value in arguments for each in operands_in(value)}
        self._refuse_a_call_off_the_device(form, first=arguments[0][1] if arguments else None)
        if form == "operator" and len(arguments) > max(spec.positional, 1):
            raise NoSuchCase("an operator takes no further arguments")
        default_form = form == self.defaults["form"] and form != "inplace"
        return Call(
            target=spec.call if default_form else spec.form_calls.get(form, spec.call),
            arguments=arguments,
            positional=self._positional(arguments),
            reference=spec.reference if default_form else None,
            init=init,
            training=init is None or self.one_of("module_mode", ("train", "eval")) != "eval",
            seed=zlib.crc32(self._seed.encode()),
        )

    def _thresholds(self, arguments: Arguments) -> list[Any]:
        """The spec's, and the call's own numbers. A count or a dimension is no threshold."""
        stated = []
        for each in self.spec.thresholds:
            with contextlib.suppress(Undefined):
                stated.append(each(self.lookup))
        own = [value for name, value in arguments if name in real_arguments(self.spec)]
        return [*stated, *thresholds.of_moderate_size(own)]

    def _positional(self, arguments: Arguments) -> int:
        """An omitted argument ends those that go by position."""
        passed = {name for name, _ in arguments}
        unbroken = list(takewhile(passed.__contains__, self.spec.args))
        return min(self.spec.positional, len(unbroken))

    def _refuse_a_call_off_the_device(self, form: str, first: Any) -> None:
        operands = self.operands.values()
        if all(each.kind.on_device or self.tensors[each.name].host for each in operands):
            return
        kind = first.kind if isinstance(first, Operand) else None
        needs_the_first = form != self.defaults["form"]
        first_is_off = kind is None or not kind.on_device
        if not any(each.kind.on_device for each in operands) or (needs_the_first and first_is_off):
            raise NoSuchCase("no operand would be on the device")
        if form == "method" and kind and not kind.is_tensor:
            raise NoSuchCase("a number has no such method")

    def _arguments(self, declared: dict[str, Choices]) -> Arguments:
        values = ((name, self._argument(name)) for name in declared)
        return tuple((name, value) for name, value in values if not isinstance(value, Omitted))

    def _argument(self, name: str) -> Any:
        if name in self.values:
            if self.values[name] is _PENDING:
                raise InputError(
                    f"{self.spec.place}: `{name}` of {self.spec.op} depends on itself. "
                    "Break the loop."
                )
            return self.values[name]
        self.values[name] = _PENDING
        choices = self._choices[name]
        label = self.label(axis_of(name)) or next(iter(choices))
        choice = choices[label] if label in choices else _unlisted(name, label, choices)
        if label not in choices:
            self.unlisted.add(axis_of(name))
        self._resolving.append(name)
        self.values[name] = value = self._value(name, choice)
        self._resolving.pop()
        return value

    def _value(self, name: str, choice: Any) -> Any:
        match choice:
            case Expression():
                return choice(self.lookup)
            case TensorSpec():
                return self._operand(name, choice)
            case tuple():
                return tuple(self._value(f"{name}{i}", item) for i, item in enumerate(choice))
            case Slice(parts):
                return slice(*(part(self.lookup) for part in parts))
            case Number(kind):
                return self._number(kind)
            case Dims():
                return self._dims(choice)
        return choice

    def _number(self, kind: str) -> Any:
        value = operands.number(kind, self.dtype)
        if value is None:
            raise NoSuchCase(f"{self.dtype} has no {kind} number")
        if isinstance(value, float) and not dtypes.has_gradient(self.dtype):
            self.cpu_may_refuse = True
        return value

    def _dims(self, choice: Dims) -> int | tuple[int, ...]:
        shape = choice.of(self.lookup)
        if not isinstance(shape, tuple):
            raise NoSuchCase(f"{choice.of.text} has no dimensions")
        rank = max(len(shape) + choice.extra, 1)
        listed = choice.dims if isinstance(choice.dims, tuple) else (choice.dims,)
        distinct = {dim % rank for dim in listed if -rank <= dim < rank}
        if len(distinct) != len(listed) and not self.check.ignores_the_spec:
            raise NoSuchCase(f"{choice.of.text} has no such dimension")
        return choice.dims

    def _gradient(self) -> Gradient | None:
        if not self.is_backward:
            return None
        parameters = self.spec.init is not None and self._is_in_wrt("parameters")
        leaves = {operand.name for operand in self.operands.values() if operand.requires_grad}
        if parameters:
            leaves.add("parameters")
        has_the_leaves = bool(leaves) and leaves.issuperset(self._wrt or ())
        if "backward" not in self.spec.checks or not has_the_leaves:
            raise NoSuchCase("there is no such gradient")
        if self._grad_mode or self.check.form:
            raise NoSuchCase("this check takes no gradient")
        incoming = self.one_of("gradient", ("random", "sum", *layout.LAYOUTS)) or "random"
        order = max(self.check.derivatives, 1)
        return Gradient(incoming, parameters, order, self.spec.differentiate)


@lru_cache(maxsize=256)
def _facts(dtype: str, check: str, form: str, is_backward: bool) -> Mapping[str, Any]:
    """The names that any spec's expressions may use."""
    return {
        "dtype": Constant(dtype),
        "device": Constant("device"),
        "check": check,
        "form": form,
        "backward": is_backward,
        "floating": dtypes.is_float(dtype),
        "integral": not dtypes.has_gradient(dtype),
        "complex": dtypes.is_complex(dtype),
    }


def _unlisted(name: str, label: str, choices: Choices) -> Any:
    """A literal that the spec does not list: the id itself says what it is."""
    items = label_items(label)
    if not all(_LITERAL.match(item) for item in items):
        raise NoSuchCase(f"{name} is one of {', '.join(choices)}, not {label}")
    parsed = expression.parse(f"[{', '.join(items)}]" if "_" in label else label)
    dims = next((choice for choice in choices.values() if isinstance(choice, Dims)), None)
    if dims and all(item.lstrip("-").isdigit() for item in items):
        return replace(dims, dims=parsed(str))
    return parsed
