"""Puts an experiment into words: the simplest statement that holds wherever the case fails, and nowhere else."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from harness.model import dtypes, operand_kinds
from harness.model.case import Case, Operand
from harness.model.layout import CONJUGATED, Layout, Shape, dense
from harness.triage.finding import Sweep

_T = TypeVar("_T")
_Laid = tuple[Layout, Shape]
_VALUES = {
    "nan": "a NaN", "special": "non-finite values", "infinite": "infinities", "masked": "-inf",
    "rows": "a row of zeros", "limits": "integers near the dtype's limits", "ties": "ties", "zeros": "all zeros",
    "ones": "all ones", "edges": "the ends of its range", "shifted": "values far from zero",
}  # fmt: skip
_PLACES = {
    **{label: kind.words for label, kind in operand_kinds.BY_LABEL.items()},
    "scalar": "a 0-d tensor", "row": "a broadcast row",
    "column": "a broadcast column", "first": "broadcast along its first dimension", "ones": "a broadcast element",
}  # fmt: skip


def _is_contiguous(laid: Layout, shape: Shape) -> bool:
    return all(
        size == 1 or stride == wanted
        for size, stride, wanted in zip(shape, laid.strides, dense(shape))
    )


def _is_channels_last(laid: Layout, shape: Shape) -> bool:
    return len(shape) > 2 and laid.strides == dense(shape, [0, *range(2, len(shape)), 1])


# The narrowest first.
_LAYOUTS: dict[str, Callable[[_Laid], bool]] = {
    "is lazily conjugated": lambda each: each[0].name in CONJUGATED,
    "is lazily negated": lambda each: each[0].name == "negated",
    "is channels-last": lambda each: _is_channels_last(*each),
    "has a stride of 0": lambda each: 0 in each[0].strides,
    "is contiguous with a storage offset": lambda each: (
        bool(each[0].offset) and _is_contiguous(*each)
    ),
    "has a storage offset": lambda each: bool(each[0].offset),
    "has gaps between its elements": lambda each: each[0].span(each[1]) > _count(each[1]),
    "is not contiguous": lambda each: not _is_contiguous(*each),
    "is not contiguous, or has a storage offset": lambda each: (
        bool(each[0].offset) or not _is_contiguous(*each)
    ),
}


def _count(shape: Shape) -> int:
    return Layout("", dense(shape)).span(shape)


def listed(words: Sequence[str], last: str = "or") -> str:
    words = list(dict.fromkeys(words))
    words = words if len(words) <= 8 else [*words[:7], f"{len(words) - 7} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def telling(
    tests: dict[str, Callable[[_T], bool]], fails: Sequence[_T], passes: Sequence[_T]
) -> str | None:
    """Of the statements that hold for every failure, the first that holds for the fewest passes."""
    wrong = {
        words: sum(map(test, passes)) for words, test in tests.items() if all(map(test, fails))
    }
    best = min(wrong, key=wrong.__getitem__, default=None)
    return best if best and wrong[best] < len(passes) else None


def layout_clause(name: str, fails: list[_Laid], passes: list[_Laid]) -> str:
    words = (
        telling(_LAYOUTS, fails, passes)
        or f"has the layout {listed([laid.name for laid, _ in fails])}"
    )
    return f"{name} {words}"


def size_clause(axis: str, fails: list[Case], passes: list[Case]) -> str | None:
    """In terms of the argument that the size sets, or else of the first operand that it shapes."""
    for name, value in (*(fails[0].call.init or ()), *fails[0].call.arguments):
        if isinstance(value, int) and value not in [argument(each, name) for each in passes]:
            return argument_clause(name, fails, passes)
    for operand in fails[0].operands:
        shapes = [
            [each.shape for case in cases for each in case.operands if each.name == operand.name]
            for cases in (fails, passes)
        ]
        if shapes[1] and not set(shapes[0]) & set(shapes[1]):
            words = (
                telling(dict(_shape_tests(shapes[0])), *shapes)
                or f"has shape {listed(list(map(str, shapes[0])))}"
            )
            return f"`{operand.name}` {words}"
    return None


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
    sentence = (
        f"The shortest sequence found has {listed([f'`{each.id}`' for each in earlier], 'and')}"
    )
    if last is None or earlier[-1].signature != last.signature:
        return f"{sentence}."
    pairs = (
        (name, _spelled(argument(earlier[-1], name)), _spelled(own))
        for name, own in last.call.arguments
    )
    changes = [f"`{name}` = {before}" for name, before, own in pairs if before != own]
    return f"{sentence}, with {listed(['the same shapes', *changes], 'and')}."


def argument(case: Case, name: str) -> Any:
    return dict((*(case.call.init or ()), *case.call.arguments)).get(name, NotImplemented)


def argument_clause(name: str, fails: list[Case], passes: list[Case]) -> str | None:
    bad, good = ([_spelled(argument(case, name)) for case in cases] for cases in (fails, passes))
    if set(bad) & set(good):
        return None
    return (
        f"`{name}` is {listed(bad)}"
        if len(set(bad)) <= max(len(set(good)), 2)
        else f"`{name}` is not {listed(good)}"
    )


def _spelled(value: Any) -> str:
    if isinstance(value, Operand):
        return f"a {len(value.shape)}-d {value.dtype} tensor"
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return "omitted" if value is NotImplemented else repr(value)


def frozen_clause(fails: list[Case], passes: list[Case]) -> str | None:
    wanted, never = (
        [each.name for case in cases for each in case.operands if each.requires_grad]
        for cases in (fails, passes)
    )
    frozen = [f"`{name}`" for name in dict.fromkeys(never) if name not in wanted]
    return (
        f"{listed(frozen, 'and')} {'do' if frozen[1:] else 'does'} not require grad"
        if frozen
        else None
    )


def label_clause(experiment: Sweep, dtype: str) -> str:
    """For the axes whose labels say it all."""
    axis, fails = experiment.axis, experiment.fails
    name, _, suffix = axis.rpartition(".")
    match suffix:
        case "values":
            return (
                f"`{name}` holds {listed([_VALUES.get(each, f'{each} values') for each in fails])}"
            )
        case "dtype" if name:
            return f"`{name}` is {listed(fails)} in a {dtype} call"
        case "shape":
            return f"`{name}` is {listed([_PLACES.get(each, each) for each in fails])}"
        case "form":
            return f"the call is in its {listed([each.replace('inplace', 'in-place') for each in fails])} form"
        case "wrt":
            return f"just {listed([f'`{each}`' for each in fails])} requires grad"
        case "after":
            earlier, _, label = fails[0].partition(":")
            return f"an earlier call had the same shapes and `{earlier}` = {label}"
        case "history":
            return "the call is made twice" if fails[0] == "repeat" else "recycled memory is dirty"
    return f"`{axis}` is {listed(fails)}"


def dtype_sentence(experiment: Sweep, every: Sequence[str]) -> str:
    fails, passes = experiment.fails, experiment.passes
    if not passes:
        whole = set(fails) >= set(every)
        kind = "float " * all(map(dtypes.is_float, fails))
        return f"Fails in every {kind}dtype" + (
            "." if whole else f" that was tried: {listed(fails, 'and')}."
        )
    return f"Fails only in {dtype_words(fails)}; passes in {dtype_words(passes)}."


def dtype_words(names: Sequence[str]) -> str:
    for word, group in (("float", dtypes.FLOATS), ("integer", dtypes.INTEGERS)):
        if set(names) >= set(group):
            return listed(
                [f"every {word} dtype", *(name for name in names if name not in group)], "and"
            )
    return listed(names, "and")
