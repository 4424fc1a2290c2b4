"""What each tier adds to the one before, as tables. Each check adds its own cases too."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from harness import checks
from harness.checks import Check
from harness.model.steps import Step
from harness.plan import sweeps
from harness.plan.covering import Depth
from harness.plan.rows import covering_rows, wide_rows
from harness.plan.space import Role, Space, Trial

LEAD, MAJOR, CLASS, EVERY = Role.LEAD, Role.MAJOR, Role.CLASS, Role.EVERY


class Direction(Enum):
    FORWARD = "forward"
    BACKWARD = "backward, where the op has a gradient; that compares the results too"
    BOTH = "both"


FORWARD, BACKWARD, BOTH = Direction


class Sweep(NamedTuple):
    """Cases that change one thing, and so explain a failure."""

    tier: str
    dtypes: Role  # and those that rank above it
    direction: Direction
    steps: Callable[[Space], Iterable[Step]]


SWEEPS = (
    Sweep("smoke", EVERY, BOTH, sweeps.default_call_of_the_first_variant),
    Sweep("ci", EVERY, BOTH, sweeps.default_call),
    Sweep("ci", EVERY, FORWARD, sweeps.stated_dtypes),
    Sweep("ci", CLASS, FORWARD, sweeps.arguments),
    Sweep("ci", LEAD, FORWARD, sweeps.values),
    Sweep("ci", CLASS, FORWARD, sweeps.unordered_values),
    Sweep("ci", EVERY, FORWARD, sweeps.sharpest_values),
    Sweep("ci", EVERY, FORWARD, sweeps.extreme_numbers),
    Sweep("ci", EVERY, FORWARD, sweeps.lazy_conjugates),
    Sweep("ci", LEAD, FORWARD, sweeps.nonfinite_values_of_each_operand),
    Sweep("ci", LEAD, FORWARD, sweeps.far_values_for_each_formula),
    Sweep("ci", CLASS, FORWARD, sweeps.one_sign_beside_idle_lanes),
    Sweep("ci", LEAD, FORWARD, sweeps.listed_sizes),
    Sweep("ci", LEAD, FORWARD, sweeps.layouts_of_each_operand),
    Sweep("ci", LEAD, BACKWARD, sweeps.unlike_layouts_of_each_operand),
    Sweep("ci", LEAD, BACKWARD, sweeps.displaced_layouts),
    Sweep("ci", LEAD, FORWARD, sweeps.layouts_at_each_rank),
    Sweep("ci", LEAD, BACKWARD, sweeps.broadcasts),
    Sweep("ci", EVERY, FORWARD, sweeps.scalars_out_of_a_vector),
    Sweep("ci", LEAD, BACKWARD, sweeps.one_tensor_twice),
    Sweep("ci", LEAD, FORWARD, sweeps.forms_and_grad_modes),
    Sweep("ci", LEAD, BOTH, sweeps.boundaries),
    Sweep("ci", LEAD, BACKWARD, sweeps.equal_small_sizes),
    Sweep("ci", CLASS, FORWARD, sweeps.commonest_mixes),
    Sweep("ci", LEAD, FORWARD, sweeps.cpu_scalars_of_another_dtype),
    Sweep("ci", LEAD, FORWARD, sweeps.a_length_of_each_class),
    Sweep("ci", CLASS, FORWARD, sweeps.long_sums),
    Sweep("ci", EVERY, FORWARD, sweeps.a_long_draw),
    Sweep("ci", LEAD, FORWARD, sweeps.long_draws_in_each_layout),
    Sweep("nightly", EVERY, BACKWARD, sweeps.listed_sizes),
    Sweep("nightly", CLASS, BOTH, sweeps.equal_small_sizes),
    Sweep("nightly", CLASS, BACKWARD, sweeps.pairs_of_listed_sizes),
    Sweep("nightly", EVERY, FORWARD, sweeps.values),
    Sweep("nightly", CLASS, FORWARD, sweeps.values_of_each_operand),
    Sweep("nightly", CLASS, FORWARD, sweeps.values_for_each_formula),
    Sweep("nightly", EVERY, FORWARD, sweeps.one_sign_on_each_axis),
    Sweep("nightly", EVERY, FORWARD, sweeps.mixes),
    Sweep("nightly", CLASS, FORWARD, sweeps.mixes_for_each_argument),
    Sweep("nightly", EVERY, FORWARD, sweeps.broadcasts),
    Sweep("nightly", CLASS, FORWARD, sweeps.scalar_operands_for_each_argument),
    Sweep("nightly", LEAD, BACKWARD, sweeps.layouts_of_each_operand),
    Sweep("nightly", LEAD, BOTH, sweeps.displaced_layouts_of_each_operand),
    Sweep("nightly", CLASS, FORWARD, sweeps.layouts),
    Sweep("nightly", EVERY, BOTH, sweeps.far_layouts),
    Sweep("nightly", CLASS, FORWARD, sweeps.boundaries),
    Sweep("nightly", EVERY, FORWARD, sweeps.long_sums),
    Sweep("nightly", EVERY, FORWARD, sweeps.long_draws_in_each_layout),
    Sweep("nightly", LEAD, FORWARD, sweeps.long_draws_of_each_rank),
    Sweep("nightly", LEAD, BOTH, sweeps.every_length),
    Sweep("nightly", MAJOR, FORWARD, sweeps.one_long_size_among_wide_ones),
    Sweep("nightly", MAJOR, BACKWARD, sweeps.all_sizes_at_once),
    Sweep("nightly", MAJOR, FORWARD, sweeps.all_sizes_with_each_optional_operand),
    Sweep("nightly", LEAD, FORWARD, sweeps.millions_of_elements),
)

_RowTable = dict[str, dict[Role, Depth]]  # by tier

# Cases that change many things at once. A dtype takes the first row here that it ranks for.
# What one dtype covers alone is, with the dtype, a pair; so its pairs are triples.
ROWS = {
    "ci": {
        LEAD: Depth(strength=2, most_rows=93, usual_cost=20_000, greatest_cost=600_000),
        EVERY: Depth(strength=1, most_rows=12, usual_cost=20_000, greatest_cost=600_000),
    },
    "nightly": {
        LEAD: Depth(strength=3, most_rows=700, usual_cost=50_000, greatest_cost=1_400_000),
        EVERY: Depth(strength=2, most_rows=100, usual_cost=50_000, greatest_cost=1_400_000),
    },
}
# The same, with all the sizes moderately large. That is one more class in each combination.
WIDE_ROWS = {
    "ci": {
        LEAD: Depth(strength=1, most_rows=6, usual_cost=100_000, greatest_cost=200_000),
        EVERY: Depth(strength=1, most_rows=1, usual_cost=100_000, greatest_cost=200_000),
    },
    "nightly": {
        LEAD: Depth(strength=2, most_rows=40, usual_cost=100_000, greatest_cost=200_000),
        EVERY: Depth(strength=1, most_rows=6, usual_cost=100_000, greatest_cost=200_000),
    },
}
# A case of a random op makes many calls, so its rows are fewer and smaller.
RANDOM_ROWS = {
    "ci": {
        LEAD: Depth(strength=2, most_rows=24, usual_cost=2_000, greatest_cost=20_000),
        EVERY: Depth(strength=1, most_rows=12, usual_cost=2_000, greatest_cost=20_000),
    },
    "nightly": {
        LEAD: Depth(strength=3, most_rows=240, usual_cost=2_000, greatest_cost=30_000),
        EVERY: Depth(strength=2, most_rows=30, usual_cost=2_000, greatest_cost=20_000),
    },
}
RANDOM_WIDE_ROWS = {
    "ci": {
        LEAD: Depth(strength=1, most_rows=6, usual_cost=24_000, greatest_cost=24_000),
        EVERY: Depth(strength=1, most_rows=1, usual_cost=24_000, greatest_cost=24_000),
    },
    "nightly": {
        LEAD: Depth(strength=2, most_rows=12, usual_cost=30_000, greatest_cost=30_000),
        EVERY: Depth(strength=1, most_rows=2, usual_cost=30_000, greatest_cost=30_000),
    },
}


def trials(space: Space, tier: str) -> Iterator[Trial]:
    """Those that this tier adds, rows aside. One that is not valid is dropped later."""
    for sweep in SWEEPS:
        if sweep.tier == tier and space.role <= sweep.dtypes:
            yield from _in_direction(space, sweep.direction, sweep.steps(space))
    for check in checks.ALL:
        if not check.on_request:
            yield from trials_of(check, space, tier)


def row_trials(space: Space, tier: str, seed: str | None) -> Iterator[Trial]:
    for table, rows in zip(_row_tables(space), (covering_rows, wide_rows)):
        depths = [depth for role, depth in table.get(tier, {}).items() if space.role <= role]
        if depths:
            yield from rows(space, depths[0], seed)


def drawn_depth(space: Space) -> Depth:
    """Of each further round of `--seed` with `--budget`."""
    covering, _ = _row_tables(space)
    return covering["nightly"][EVERY]


def _row_tables(space: Space) -> tuple[_RowTable, _RowTable]:
    """For the covering rows, and for the wide ones."""
    return (RANDOM_ROWS, RANDOM_WIDE_ROWS) if space.spec.is_random else (ROWS, WIDE_ROWS)


def trials_of(check: Check, space: Space, tier: str) -> Iterator[Trial]:
    if check.name not in space.spec.checks:
        return iter(())
    plan = {"smoke": check.smoke, "ci": check.ci, "nightly": check.nightly}[tier]
    return (Trial(check.name, step) for step in plan(space))


def huge_trials(space: Space) -> Iterator[Trial]:
    return _in_direction(space, FORWARD, sweeps.billions_of_elements(space))


def _in_direction(space: Space, direction: Direction, steps: Iterable[Step]) -> Iterator[Trial]:
    forward = space.axes.check
    backward = "backward" if space.has_gradient else forward
    for step in steps:
        if direction is not BACKWARD:
            yield Trial(forward, step)
        if direction is not FORWARD:
            yield Trial(backward, step)
