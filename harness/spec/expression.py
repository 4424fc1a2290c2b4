"""The expressions in specs: a small subset of Python's syntax, interpreted and never `eval`ed."""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

from harness.model import dtypes
from harness.model.case import Constant
from harness.model.errors import InputError, suggest

MAX_LENGTH = 500
MAX_DEPTH = 40
MAX_INTEGER = 2**64
MAX_ITEMS = 1024

Lookup = Callable[[str], Any]
_Evaluate = Callable[[Lookup], Any]


class Undefined(Exception):
    """The expression has no value for these sizes, as `S[1]` has none for a vector."""


@dataclass(frozen=True)
class Expression:
    text: str
    names: frozenset[str]
    _evaluate: _Evaluate

    def __call__(self, lookup: Lookup) -> Any:
        try:
            return self._evaluate(lookup)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise Undefined(f"`{self.text}` has no value: {error}") from None


def _put(shape: tuple[int, ...], dim: int, size: int) -> tuple[int, ...]:
    return tuple(size if i == dim % len(shape) else old for i, old in enumerate(shape))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "len": len,
    "min": min,
    "max": max,
    "abs": abs,
    "sum": sum,
    "int": int,
    "numel": lambda shape: reduce(_multiply, shape, 1),
    "size": lambda shape, dim: shape[dim] if shape else 1,
    "put": _put,
    "drop": lambda shape, dim: tuple(size for i, size in enumerate(shape) if i != dim % len(shape)),
    "range": lambda *ends: tuple(range(*ends)[: MAX_ITEMS + 1]),
}
_ATTRIBUTES = ("shape", "dtype", "contiguous", "far", "values", "strays")  # of a tensor
_CONSTANTS = {"inf": math.inf, "nan": math.nan, "true": True, "false": False, "null": None}


def _bounded(value: Any) -> Any:
    if isinstance(value, int) and abs(value) > MAX_INTEGER:
        raise InputError("a number in this expression exceeds 2**64. Use a smaller one.")
    if isinstance(value, tuple | str) and len(value) > MAX_ITEMS:
        raise InputError(
            f"a list in this expression has more than {MAX_ITEMS} items. Use a shorter one."
        )
    return value


def _power(base: Any, exponent: Any) -> Any:
    return _bounded(MAX_INTEGER + 1) if abs(exponent) > 1024 else base**exponent


def _multiply(left: Any, right: Any) -> Any:
    for items, times in ((left, right), (right, left)):
        if isinstance(items, tuple | str):
            if any(isinstance(item, tuple) for item in items):
                raise TypeError("a nested list cannot be repeated")
            return items * min(times, MAX_ITEMS + 1)
    return left * right


def _remainder(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        raise TypeError("text has no remainder")
    return left % right


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _multiply,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: _remainder,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    compiler = _Compiler(text)
    evaluate = compiler.compile(_syntax_tree(text), 0)
    expression = Expression(text, frozenset(compiler.names), evaluate)
    if not expression.names:
        try:
            expression(_CONSTANTS.get)
        except Undefined as error:
            raise InputError(f"{error}. Correct it.") from None
    return expression


def _syntax_tree(text: str) -> ast.expr:
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression has more than {MAX_LENGTH} characters. Split it.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        fix = "For literal text, write {text: ...}."
        if text.count("(") != text.count(")"):
            fix = "Inside [...] or {...}, an expression that holds a comma needs quotes."
        raise InputError(f"cannot read the expression {text!r}. {fix}") from None


def constant(value: Any) -> Expression:
    return Expression(repr(value), frozenset(), lambda _: value)


class _Compiler:
    def __init__(self, text: str) -> None:
        self.text = text
        self.names: set[str] = set()

    def compile(self, node: ast.AST | None, depth: int) -> _Evaluate:
        if depth > MAX_DEPTH:
            raise InputError(
                f"an expression is nested more than {MAX_DEPTH} levels deep. Simplify it."
            )
        evaluate = self._leaf(node) or self._compound(node, depth)
        if evaluate is None:
            raise InputError(
                f"{self.text!r} uses syntax that specs lack. They have arithmetic, comparisons, "
                f"`and`, `or`, `if`, lists, indexing and the functions {', '.join(FUNCTIONS)}."
            )
        return evaluate

    def _leaf(self, node: ast.AST | None) -> _Evaluate | None:
        match node:
            case None:
                return lambda _: None
            case ast.Constant(value=value) if not isinstance(value, bytes):
                _bounded(value)
                return lambda _: value
            case ast.Name(id=name) if name in _CONSTANTS:
                return lambda _: _CONSTANTS[name]
            case ast.Name(id=name):
                self.names.add(name)
                return lambda lookup: lookup(name)
            case ast.Attribute(value=ast.Name(id="torch"), attr=name):
                named = Constant(dtypes.canonical(name))
                return lambda _: named
            case ast.Attribute(value=ast.Name(id=name), attr=attribute) if attribute in _ATTRIBUTES:
                self.names.add(name)
                return lambda lookup: lookup(f"{name}.{attribute}")
        return None

    def _compound(self, node: ast.AST | None, depth: int) -> _Evaluate | None:
        def parts(*nodes: ast.AST | None) -> list[_Evaluate]:
            return [self.compile(each, depth + 1) for each in nodes]

        match node:
            case ast.List(elts=items) | ast.Tuple(elts=items):
                each = parts(*items)
                return lambda lookup: tuple(item(lookup) for item in each)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _applied(_OPERATORS[type(op)], parts(operand))
            case ast.BinOp(left=left, op=binary, right=right) if type(binary) in _OPERATORS:
                return _applied(_OPERATORS[type(binary)], parts(left, right))
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                return _applied(self._function(name), parts(*args))
            case ast.Subscript(value=base, slice=index):
                return _applied(operator.getitem, parts(base, index))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return _applied(slice, parts(lower, upper, step))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                return _compared(ops, parts(left, *rest))
            case ast.BoolOp(op=logic, values=values):
                terms = parts(*values)
                combine = all if isinstance(logic, ast.And) else any
                return lambda lookup: combine(term(lookup) for term in terms)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                condition, then, otherwise = parts(test, body, orelse)
                return lambda lookup: then(lookup) if condition(lookup) else otherwise(lookup)
        return None

    def _function(self, name: str) -> Callable[..., Any]:
        if name not in FUNCTIONS:
            hint = suggest(name, FUNCTIONS)
            raise InputError(f"unknown function {name!r} in {self.text!r}. {hint}")
        return FUNCTIONS[name]


def _compared(ops: list[ast.cmpop], sides: list[_Evaluate]) -> _Evaluate:
    tests = [_applied(_OPERATORS[type(op)], sides[i : i + 2]) for i, op in enumerate(ops)]
    if len(tests) == 1:
        return tests[0]
    return lambda lookup: all(test(lookup) for test in tests)


def _applied(function: Callable[..., Any], arguments: list[_Evaluate]) -> _Evaluate:
    match arguments:  # without a list, where it can: a plan evaluates millions of these
        case [only]:
            return lambda lookup: _bounded(function(only(lookup)))
        case [left, right]:
            return lambda lookup: _bounded(function(left(lookup), right(lookup)))
    return lambda lookup: _bounded(function(*[argument(lookup) for argument in arguments]))
