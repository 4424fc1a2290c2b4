"""The sweeps that `tiers.py` names. Each takes the default call along one axis."""

from collections.abc import Iterable, Iterator
from itertools import islice

from harness.model import dtypes, layout
from harness.model.case import SORTED_RECIPES
from harness.model.ids import parse_shape
from harness.model.steps import Step, along, crossed
from harness.plan import factors, sizes
from harness.plan.axes import Context
from harness.plan.space import Space
from harness.spec.arguments import FREE_SHAPE

_MOST_UNFILLED = 9 * 2**30  # bytes: 2^31 of int64 would fit few machines
_MANY_SLICES = 2**22 + 1
_LAYOUTS_OF_ONE_ROW = ("offset", "stepped", "expanded")  # the other main ones need more dimensions
# Each differs little from another layout, which `ci` also takes backward.
_LAYOUTS_WITH_A_TWIN = ("sliced", "detached", "stepped_rows", "expanded_last", "expanded_all")
_FAR_VALUES = ("large", "special")
# Several SIMD groups, and a part of one.
_RAGGED_VECTOR = {FREE_SHAPE: "100"}
_RAGGED_AXES = (("100x3", "0"), ("2x100x3", "1"), ("3x100", "-1"))
_LONG_COLUMNS = {FREE_SHAPE: "65537x2"}
_LONG_SHAPES = ("2x65537", "1x65600x2", "65540x1x2x1")


def default_call(space: Space) -> Iterable[Step]:
    return space.here


def default_call_of_the_first_variant(space: Space) -> Iterable[Step]:
    """Later variants have it in their lead dtype alone."""
    return space.here if space.leads or space.is_first_variant else ()


def forms_and_grad_modes(space: Space) -> Iterable[Step]:
    modes = along("grad_mode", ("no_grad", "inference"))
    return crossed(space.here, [*along("form", space.spec.forms), *modes])


# Arguments.


def arguments(space: Space) -> Iterable[Step]:
    return space.arguments


def extreme_numbers(space: Space) -> Iterator[Step]:
    """A scalar's range depends on the very dtype, not on its class."""
    for name, choices in space.spec.arguments.items():
        labels = [label for label in ("big", "greatest", "least") if label in choices]
        yield from crossed(space.here, along(name, labels))


# Dtypes and kinds of operand.


def stated_dtypes(space: Space) -> Iterable[Step]:
    return space.axes.stated_dtypes()


def commonest_mixes(space: Space) -> Iterable[Step]:
    return space.axes.mixes(2 if space.leads else 1)


def mixes(space: Space) -> Iterable[Step]:
    return space.axes.mixes()


def mixes_for_each_argument(space: Space) -> Iterable[Step]:
    """Rows would try few of these, since they give one class to all the mixes."""
    return crossed(space.axes.mixes(1), space.arguments)


def cpu_scalars_of_another_dtype(space: Space) -> Iterator[Step]:
    """Such an operand is passed to a kernel by value, and so is cast apart from the others."""
    for mix in space.axes.mixes(1):
        yield _also(mix, "dtype", "shape", "cpu_scalar")


def broadcasts(space: Space) -> Iterable[Step]:
    return space.axes.broadcasts()


def scalars_out_of_a_vector(space: Space) -> Iterator[Step]:
    """As `x[3]` is. In the narrowest dtype its address is the least aligned."""
    if space.is_narrowest:
        for step in space.axes.broadcasts(["scalar"]):
            yield _also(step, "shape", "layout", "offset")


def scalar_operands_for_each_argument(space: Space) -> Iterable[Step]:
    """Each is a kernel of its own, in which dtypes are promoted by other rules."""
    scalars = list(space.axes.broadcasts(("number", "cpu_scalar", "scalar")))
    return crossed(scalars, [*space.arguments, *space.axes.mixes(2)])


# Values.


def values(space: Space) -> Iterable[Step]:
    return space.axes.values_together(space.base)


def unordered_values(space: Space) -> Iterable[Step]:
    """Sorted and level values try a kernel's algorithm, which its dtypes share."""
    ordered = {*SORTED_RECIPES, "level"}
    return (step for step in values(space) if ordered.isdisjoint(step.values()))


def sharpest_values(space: Space) -> Iterable[Step]:
    return space.sharpest_values(space.base)


def values_of_each_operand(space: Space) -> Iterable[Step]:
    return space.axes.values()


def nonfinite_values_of_each_operand(space: Space) -> Iterable[Step]:
    """A NaN in one operand would hide that another's is dropped."""
    return (step for step in space.axes.values() if {"nan", "infinite"} & set(step.values()))


def far_values_for_each_formula(space: Space) -> Iterator[Step]:
    """A word or a switch picks another formula, which overflows and meets NaN in its own way."""
    for context in space.axes.formula_contexts:
        yield from space.axes.values_together(context, _FAR_VALUES)


def values_for_each_formula(space: Space) -> Iterator[Step]:
    """Rows would try few of these, since they draw one kind from each class of values."""
    for context in space.axes.formula_contexts:
        yield from space.axes.values_together(context)


def one_sign_beside_idle_lanes(space: Space) -> Iterable[Step]:
    """Idle lanes hold the op's identity, and a wrong one may win only over values of one sign."""
    return _of_one_sign(space, [_RAGGED_VECTOR]) if factors.axis_argument(space.spec) else ()


def one_sign_on_each_axis(space: Space) -> Iterable[Step]:
    """The same for each kernel: of a whole tensor, and of its first, middle and last axis."""
    if not factors.has_geometry(space.spec):
        return ()
    steps = [_RAGGED_VECTOR]
    if argument := factors.axis_argument(space.spec):
        steps += [{FREE_SHAPE: shape, argument: dim} for shape, dim in _RAGGED_AXES]
    return _of_one_sign(space, steps)


def _of_one_sign(space: Space, steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        if context := _reshaped(space, space.base.step | step):
            yield from space.axes.values_together(context, ("negative", "positive"))


def long_sums(space: Space) -> Iterable[Step]:
    """Many terms of one sign, which stall an accumulator that is too narrow."""
    if space.spec.comparison.rule != "accumulating" or not dtypes.is_float(space.dtype):
        return ()
    positive = space.axes.values_together(space.base, ["positive"])
    return crossed(space.ci_sizes([10_000]), positive)


# Layouts.


def layouts(space: Space) -> Iterable[Step]:
    return space.together(space.base)


def layouts_of_each_operand(space: Space) -> Iterable[Step]:
    return space.axes.layouts()


def unlike_layouts_of_each_operand(space: Space) -> Iterable[Step]:
    return space.axes.layouts([name for name in layout.LAYOUTS if name not in _LAYOUTS_WITH_A_TWIN])


def displaced_layouts(space: Space) -> Iterable[Step]:
    return map(_displaced, space.together(space.base, layout.DISPLACEABLE))


def displaced_layouts_of_each_operand(space: Space) -> Iterable[Step]:
    return map(_displaced, space.axes.layouts(layout.DISPLACEABLE))


def _displaced(step: Step) -> Step:
    return _also(step, "layout", "offset", str(layout.DISPLACEMENT))


def lazy_conjugates(space: Space) -> Iterable[Step]:
    return space.axes.layouts(layout.CONJUGATED) if dtypes.is_complex(space.dtype) else ()


def layouts_at_each_rank(space: Space) -> Iterator[Step]:
    """Those that mean something else at another rank, as one element of a vector does."""
    by_rank: dict[int | None, list[str]] = {None: ["offset"], 0: ["offset"], 1: ["stepped"]}
    seen = set()
    for context in space.axes.contexts:
        rank = next((len(operand.shape) for operand in context.operands.values()), None)
        if rank not in seen and not context.is_empty:
            seen.add(rank)
            yield from space.together(context, by_rank.get(rank, ["channels_last"]))


def far_layouts(space: Space) -> Iterator[Step]:
    """Offsets and strides past 2^31. Those that take no memory go with each size and argument."""
    if space.is_narrowest:
        for step in space.axes.layouts(layout.FAR):
            found = space.axes.attempt(step)
            if found and found.case().unfilled_bytes <= _MOST_UNFILLED:
                yield step
    if space.leads:
        for context in space.axes.contexts:
            yield from space.together(context, ["far_unit"])


def one_tensor_twice(space: Space) -> Iterable[Step]:
    return space.axes.shared()


# Sizes.


def listed_sizes(space: Space) -> Iterable[Step]:
    return space.every


def equal_small_sizes(space: Space) -> Iterable[Step]:
    """A spec's sizes are unequal, but square and pointwise calls have kernels of their own."""
    if not _has_several_sizes(space):
        return ()
    return [sizes.all_at(space.axes, 3), sizes.all_at_one(space.axes)]


def pairs_of_listed_sizes(space: Space) -> Iterable[Step]:
    """Rows give one class to all the listed choices, and so would try few of these."""
    listed = [context.step for context in space.axes.contexts if not context.is_empty]
    of_sizes = [step for step in listed if not step.keys().isdisjoint(space.spec.sizes)]
    return crossed(of_sizes, of_sizes)


def _has_several_sizes(space: Space) -> bool:
    return len(space.spec.sizes) > 1


def boundaries(space: Space) -> Iterable[Step]:
    return sizes.boundaries(space.axes)


def a_length_of_each_class(space: Space) -> Iterable[Step]:
    return space.ci_sizes(sizes.SOME)


def a_long_draw(space: Space) -> Iterable[Step]:
    """Past 2^16. Any other case of a random op is smaller, since it makes many calls."""
    if not space.spec.is_random:
        return ()
    length = 2**16 + 1
    steps = (sizes.enabling(space.axes, name, length, 2 * length) for name in space.spec.sizes)
    return islice(filter(None, steps), 1)


def long_draws_in_each_layout(space: Space) -> Iterator[Step]:
    """A long draw comes in several blocks, which a strided fill has to place."""
    for step in a_long_draw(space):
        if context := space.axes.context(step):
            yield from space.together(context, _LAYOUTS_OF_ONE_ROW)
        if FREE_SHAPE in step and (context := _reshaped(space, step | _LONG_COLUMNS)):
            yield from space.together(context, ["transposed"])


def long_draws_of_each_rank(space: Space) -> Iterator[Step]:
    if space.spec.is_random and factors.has_geometry(space.spec):
        for shape in _LONG_SHAPES:
            if context := _reshaped(space, space.base.step | {FREE_SHAPE: shape}):
                yield context.step
                yield from space.together(context, layout.MAIN)


def every_length(space: Space) -> Iterable[Step]:
    return sizes.grown(space.axes, sizes.EVERY, sizes.NIGHTLY_ELEMENTS)


def one_long_size_among_wide_ones(space: Space) -> Iterable[Step]:
    wide = sizes.all_at(space.axes, sizes.WIDE)
    return sizes.grown(space.axes, (1025, 32769, 65537), sizes.NIGHTLY_ELEMENTS, wide)


def all_sizes_at_once(space: Space) -> Iterable[Step]:
    return (sizes.all_at(space.axes, length) for length in (16, 33, 64, 128, 257))


def all_sizes_with_each_optional_operand(space: Space) -> Iterator[Step]:
    """A product with a bias and one without are two kernels, at large sizes above all."""
    usual = space.base.operands.keys()
    others = [each.step for each in space.axes.argument_contexts if each.operands.keys() != usual]
    if others and _has_several_sizes(space):
        yield from crossed([sizes.all_at(space.axes, 257)], others)


def millions_of_elements(space: Space) -> Iterator[Step]:
    """Past 2^24 in all. Along an axis, also past 2^22 slices, and as long on an outer axis."""
    one_long_size = sizes.total(space.axes, 2**24)
    yield from one_long_size
    argument = factors.axis_argument(space.spec)
    if argument and any(FREE_SHAPE in step for step in one_long_size):
        wide, tall = f"2x{_MANY_SLICES}", f"{_MANY_SLICES}x2"
        for shape, dim in ((wide, "0"), (tall, "-1"), (tall, "0")):
            yield space.base.step | {FREE_SHAPE: shape, argument: dim}


def billions_of_elements(space: Space) -> Iterable[Step]:
    """Past 2^31."""
    return sizes.total(space.axes, 2**31) if space.is_narrowest else ()


def _reshaped(space: Space, step: Step) -> Context | None:
    """The call with the step's free shape, unless that is longer than the spec's `max`."""
    longest = max(parse_shape(step[FREE_SHAPE]) or [0])
    return space.axes.context(step) if space.spec.sizes[FREE_SHAPE].allows(longest) else None


def _also(step: Step, changed: str, further: str, label: str) -> Step:
    """The step, with a further axis set for each operand that it has changed in this way."""
    names = (axis.removesuffix(f".{changed}") for axis in step if axis.endswith(f".{changed}"))
    return step | {f"{name}.{further}": label for name in names}
