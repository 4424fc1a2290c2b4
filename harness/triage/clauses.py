"""The simplest statement that holds wherever a case fails, and nowhere else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from harness.model import dtypes, operand_kinds
from harness.model.case import Case, Operand
from harness.model.layout import CONJUGATED, Layout, Shape, dense
from harness.triage.finding import AxisResult

_T = TypeVar("_T")
_MOST_LISTED = 8
_VALUES = {
    "nan": "a NaN",
    "special": "non-finite values",
    "infinite": "infinities",
    "masked": "-inf",
    "rows": "a row of zeros",
    "limits": "integers near the dtype's limits",
    "ties": "ties",
    "zeros": "all zeros",
    "ones": "all ones",
    "edges": "the ends of its range",
    "shifted": "values far from zero",
}
_PLACES = {
    **{label: kind.words for label, kind in operand_kinds.BY_LABEL.items()},
    "scalar": "a 0-d tensor",
    "row": "a broadcast row",
    "column": "a broadcast column",
    "first": "broadcast along its first dimension",
    "ones": "a broadcast element",
}


class LaidOut(NamedTuple):
    layout: Layout
    shape: Shape

    @property
    def is_contiguous(self) -> bool:
        dimensions = zip(self.shape, self.layout.strides, dense(self.shape))
        return all(size == 1 or stride == wanted for size, stride, wanted in dimensions)

    @property
    def is_channels_last(self) -> bool:
        rank = len(self.shape)
        return rank > 2 and self.layout.strides == dense(self.shape, [0, *range(2, rank), 1])

    @property
    def has_offset(self) -> bool:
        return bool(self.layout.offset)

    @property
    def has_gaps(self) -> bool:
        return self.layout.span(self.shape) > Layout("", dense(self.shape)).span(self.shape)


# The narrowest first.
_LAYOUTS: dict[str, Callable[[LaidOut], bool]] = {
    "is lazily conjugated": lambda each: each.layout.name in CONJUGATED,
    "is lazily negated": lambda each: each.layout.name == "negated",
    "is channels-last": lambda each: each.is_channels_last,
    "has a stride of 0": lambda each: 0 in each.layout.strides,
    "is contiguous with a storage offset": lambda each: each.has_offset and each.is_contiguous,
    "has a storage offset": lambda each: each.has_offset,
    "has gaps between its elements": lambda each: each.has_gaps,
    "is not contiguous": lambda each: not each.is_contiguous,
    "is not contiguous, or has a storage offset": lambda each: (
        each.has_offset or not each.is_contiguous
    ),
}


def listed(words: Sequence[str], last: str = "or") -> str:
    words = list(dict.fromkeys(words))
    if len(words) < 2:
        return "".join(words)
    if len(words) > _MOST_LISTED:
        shown = words[: _MOST_LISTED - 1]
        words = [*shown, f"{len(words) - len(shown)} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def quoted(names: Iterable[object]) -> list[str]:
    return [f"`{name}`" for name in names]


def _best_statement(
    tests: dict[str, Callable[[_T], bool]], fails: Sequence[_T], passes: Sequence[_T]
) -> str | None:
    """Of the statements that hold for every failure, the first that holds for the fewest passes."""
    best = None
    fewest = len(passes)
    for words, holds in tests.items():
        if not all(map(holds, fails)):
            continue
        exceptions = sum(map(holds, passes))
        if exceptions < fewest:
            best, fewest = words, exceptions
    return best


def layout_clause(name: str, fails: list[LaidOut], passes: list[LaidOut]) -> str:
    if words := _best_statement(_LAYOUTS, fails, passes):
        return f"{name} {words}"
    return f"{name} has the layout {listed([each.layout.name for each in fails])}"


def size_clause(fails: list[Case], passes: list[Case]) -> str | None:
    """In terms of the argument that the size sets, or else of the first operand that it shapes."""
    for name, value in fails[0].all_arguments:
        if isinstance(value, int) and value not in [argument(each, name) for each in passes]:
            return argument_clause(name, fails, passes)
    for operand in fails[0].operands:
        bad = [each.shape for each in _operands(fails) if each.name == operand.name]
        good = [each.shape for each in _operands(passes) if each.name == operand.name]
        if good and set(bad).isdisjoint(good):
            return f"`{operand.name}` {_shape_words(bad, good)}"
    return None


def _operands(cases: list[Case]) -> Iterator[Operand]:
    for case in cases:
        yield from case.operands


def _shape_words(fails: list[Shape], passes: list[Shape]) -> str:
    words = _best_statement(dict(_shape_tests(fails)), fails, passes)
    return words or f"has shape {listed([str(shape) for shape in fails])}"


def _shape_tests(fails: list[Shape]) -> Iterator[tuple[str, Callable[[Any], bool]]]:
    low, high = min(map(len, fails)), max(map(len, fails))
    for dim in range(-low, 0):
        if all(shape[dim] == 0 for shape in fails):
            yield f"is empty, with size 0 in dimension {dim}", partial(_has_length, dim, 0)
    yield "is empty", lambda shape: 0 in shape
    if low == high:
        yield f"has rank {low}", lambda shape: len(shape) == low
    yield f"has rank {high} or less", lambda shape: len(shape) <= high
    yield f"has rank {low} or more", lambda shape: len(shape) >= low
    for dim in range(-low, 0):
        length = fails[0][dim]
        yield f"has size {length} in dimension {dim}", partial(_has_length, dim, length)


def _has_length(dim: int, length: int, shape: Shape) -> bool:
    return len(shape) >= -dim and shape[dim] == length


def sequence_sentence(earlier: list[Case], last: Case | None) -> str:
    ids = quoted(each.id for each in earlier)
    sentence = f"The shortest sequence found has {listed(ids, 'and')}"
    if last is None or earlier[-1].signature != last.signature:
        return f"{sentence}."
    particulars = ["the same shapes"]
    for name, value in last.call.arguments:
        before = _spelled(argument(earlier[-1], name))
        if before != _spelled(value):
            particulars.append(f"`{name}` = {before}")
    return f"{sentence}, with {listed(particulars, 'and')}."


def argument(case: Case, name: str) -> Any:
    """NotImplemented where it is omitted."""
    return dict(case.all_arguments).get(name, NotImplemented)


def argument_clause(name: str, fails: list[Case], passes: list[Case]) -> str | None:
    bad = [_spelled(argument(case, name)) for case in fails]
    good = [_spelled(argument(case, name)) for case in passes]
    if set(bad) & set(good):
        return None
    if len(set(bad)) <= max(len(set(good)), 2):
        return f"`{name}` is {listed(bad)}"
    return f"`{name}` is not {listed(good)}"


def _spelled(value: Any) -> str:
    if isinstance(value, Operand):
        return f"a {len(value.shape)}-d {value.dtype} tensor"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return "omitted" if value is NotImplemented else repr(value)


def frozen_clause(fails: list[Case], passes: list[Case]) -> str | None:
    in_fails = {each.name for each in _operands(fails) if each.requires_grad}
    in_passes = dict.fromkeys(each.name for each in _operands(passes) if each.requires_grad)
    frozen = quoted(name for name in in_passes if name not in in_fails)
    if not frozen:
        return None
    verb = "do" if len(frozen) > 1 else "does"
    return f"{listed(frozen, 'and')} {verb} not require grad"


def label_clause(result: AxisResult, dtype: str) -> str:
    """For the axes whose labels say it all."""
    fails = result.fails
    name, _, suffix = result.axis.rpartition(".")
    match suffix:
        case "values":
            values = [_VALUES.get(each, f"{each} values") for each in fails]
            return f"`{name}` holds {listed(values)}"
        case "dtype" if name:
            return f"`{name}` is {listed(fails)} in a {dtype} call"
        case "shape":
            return f"`{name}` is {listed([_PLACES.get(each, each) for each in fails])}"
        case "form":
            forms = [each.replace("inplace", "in-place") for each in fails]
            return f"the call is in its {listed(forms)} form"
        case "wrt":
            return f"just {listed(quoted(fails))} requires grad"
        case "after":
            earlier, _, label = fails[0].partition(":")
            return f"an earlier call had the same shapes and `{earlier}` = {label}"
        case "history":
            return "the call is made twice" if fails[0] == "repeat" else "recycled memory is dirty"
    return f"`{result.axis}` is {listed(fails)}"


def dtype_sentence(result: AxisResult, every: Sequence[str]) -> str:
    fails = result.fails
    if result.passes:
        return f"Fails only in {dtype_words(fails)}; passes in {dtype_words(result.passes)}."
    noun = "float dtype" if all(map(dtypes.is_float, fails)) else "dtype"
    if set(fails) >= set(every):
        return f"Fails in every {noun}."
    return f"Fails in every {noun} that was tried: {listed(fails, 'and')}."


def dtype_words(names: Sequence[str]) -> str:
    for word, group in (("float", dtypes.FLOATS), ("integer", dtypes.INTEGERS)):
        if set(names) >= set(group):
            others = [name for name in names if name not in group]
            return listed([f"every {word} dtype", *others], "and")
    return listed(names, "and")
