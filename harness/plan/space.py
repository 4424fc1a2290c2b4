"""The steps that the tiers and the checks build their plans from, for one spec and dtype."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from harness.model import dtypes, layout
from harness.model.steps import Step
from harness.plan import scalars, sizes
from harness.plan.axes import Axes, Context
from harness.plan.outside import Outside

SHARPEST_VALUES = ("special", "limits", "rows", "edges")


class Trial(NamedTuple):
    check: str
    step: Step


class Role(IntEnum):
    """Of a dtype among its spec's. Each gets all that the later ones get, and more."""

    LEAD = 0  # the first
    MAJOR = 1  # the first half: real models run in halves, on kernels of their own
    CLASS = 2  # the first integer, bool or complex dtype
    EVERY = 3


class Space:
    def __init__(self, axes: Axes, base: Context, is_first_variant: bool) -> None:
        self.axes = axes
        self.spec = axes.spec
        self.dtype = axes.dtype
        self.base = base
        self.here = [base.step]  # the default call
        self.is_first_variant = is_first_variant
        self.role = _role_of(self.dtype, self.spec.dtypes)
        self.leads = self.role <= Role.LEAD
        self.is_major = self.role <= Role.MAJOR
        self.leads_class = self.role <= Role.CLASS
        self.has_gradient = bool(axes.differentiable(base)) and "backward" in self.spec.checks

    @property
    def is_narrowest(self) -> bool:
        """Whether this is the spec's narrowest float, or narrowest dtype where it has no float."""
        floats = [name for name in self.spec.dtypes if dtypes.is_float(name)]
        return self.dtype == min(floats or self.spec.dtypes, key=dtypes.ITEM_SIZES.__getitem__)

    @cached_property
    def every(self) -> list[Step]:
        """The default call, then each value of each size and argument."""
        return [context.step for context in self.axes.contexts]

    @cached_property
    def arguments(self) -> list[Step]:
        """The default call, then each value of each argument."""
        return [context.step for context in self.axes.argument_contexts]

    def together(self, context: Context, labels: Iterable[str] = layout.LAYOUTS) -> list[Step]:
        """Each layout, for all the operands that can take it."""
        return [step for _, step in self.axes.layouts_together(context, labels)]

    def sharpest_values(self, context: Context) -> Iterator[Step]:
        return self.axes.values_together(context, SHARPEST_VALUES)

    def like_numbers(self) -> Iterator[Step]:
        """Each scalar argument after one that a graph's key could take for the same."""
        for axis, earlier, later in scalars.lookalikes(self.spec, self.dtype):
            yield self.base.step | {axis: later, "after": f"{axis}:{earlier}"}

    def outside(self, check: str) -> Outside:
        return Outside(self.axes, self.base, check)

    def ci_sizes(self, lengths: Iterable[int]) -> list[Step]:
        return sizes.grown(self.axes, lengths, sizes.CI_ELEMENTS)


def _role_of(dtype: str, among: tuple[str, ...]) -> Role:
    if dtype == among[0]:
        return Role.LEAD
    if dtype != next(each for each in among if dtypes.class_of(each) == dtypes.class_of(dtype)):
        return Role.EVERY
    return Role.MAJOR if dtype in dtypes.HALVES else Role.CLASS
