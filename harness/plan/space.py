"""The steps that the tiers and the checks build their plans from, for one spec and dtype."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from harness.model import dtypes, layout
from harness.model.steps import Step
from harness.plan import sizes
from harness.plan.axes import Axes, Context

SHARPEST_VALUES = ("special", "limits", "rows", "edges")


class Space:
    """The spec's first dtype leads, and gets every axis. The first of each other class (half,
    integer, bool, complex) gets the sizes. The rest get what depends on width and range."""

    def __init__(self, axes: Axes, base: Context, is_first_variant: bool) -> None:
        self.axes = axes
        self.spec = axes.spec
        self.dtype = axes.dtype
        self.base = base
        self.here = [base.step]  # the default call
        self.is_first_variant = is_first_variant
        self.leads = self.dtype == self.spec.dtypes[0]
        alike = [each for each in self.spec.dtypes if _class_of(each) == _class_of(self.dtype)]
        self.leads_class = self.dtype == alike[0]
        # Real models run in halves, on kernels of their own.
        self.is_major = self.leads or (self.leads_class and self.dtype in dtypes.HALVES)

    @cached_property
    def every(self) -> list[Step]:
        """The default call, then each value of each size and argument."""
        return [context.step for context in self.axes.contexts]

    @cached_property
    def arguments(self) -> list[Step]:
        """The default call, then each value of each argument."""
        return [context.step for context in self.axes.argument_contexts]

    @cached_property
    def strided(self) -> list[Step]:
        """The few layouts that every dtype gets."""
        return self.together(self.base, ("offset", "transposed", *layout.CONJUGATED))

    @cached_property
    def long(self) -> list[Step]:
        """Each size just past a threadgroup."""
        return sizes.grown(self.axes, [1025], sizes.CI_ELEMENTS, shapes=3)

    def together(self, context: Context, labels: Iterable[str] = layout.LAYOUTS) -> list[Step]:
        """Each layout, for all the operands that can take it."""
        return [step for _, step in self.axes.layouts_together(context, labels)]

    def sharpest_values(self, context: Context) -> Iterator[Step]:
        return self.axes.values_together(context, SHARPEST_VALUES)

    def ci_sizes(self, lengths: Iterable[int]) -> list[Step]:
        return sizes.grown(self.axes, lengths, sizes.CI_ELEMENTS)

    def backward_sizes(self) -> list[Step]:
        lengths = sizes.MANY if self.leads else sizes.SOME[::2]
        return sizes.grown(self.axes, lengths, sizes.NIGHTLY_ELEMENTS)


def _class_of(dtype: str) -> str:
    if dtype in dtypes.HALVES:
        return "half"
    if dtypes.is_integer(dtype):
        return "integer"
    return "complex" if dtypes.is_complex(dtype) else dtype
