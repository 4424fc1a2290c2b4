"""Turns the trials of the tiers into a cell's cases: valid, distinct and in a fixed order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, product, zip_longest

from harness.checks import Check
from harness.model.case import Case
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId, parse_shape
from harness.plan.axes import Axes, main_check
from harness.plan.labels import TooLarge, defaults, size_label
from harness.plan.resolve import resolve
from harness.plan.rows import covering_rows
from harness.plan.space import Space, Trial
from harness.plan.tiers import drawn_depth, huge_trials, row_trials, trials, trials_of
from harness.spec.types import TIERS, Spec


def cell_dtypes(specs: Sequence[Spec]) -> list[str]:
    entries = [entry for spec in specs for entry in spec.with_children]
    return list(dict.fromkeys(dtype for entry in entries for dtype in entry.dtypes))


def plan_cell(
    specs: Sequence[Spec],
    dtype: str,
    tier: str,
    *,
    seed: int | None = None,
    examples: bool = True,
    huge: bool = False,
    requested: Sequence[Check] = (),
    rows: bool = True,
) -> Iterator[tuple[str, Case]]:
    """Each case of one op and dtype, with the tier that adds it; the shallowest tier first.

    `requested` are checks that no tier has by itself. Covering `rows` take most of the time.
    """
    cell = _CellPlanner(specs, dtype, None if seed is None else str(seed))
    tiers = TIERS[: TIERS.index(tier) + 1]
    for name in tiers:
        for case in cell.added_by(name, examples, rows):
            yield name, case
    for case in cell.on_request(tiers, huge, requested):
        yield tier, case


def endless_rows(specs: Sequence[Spec], dtype: str, seed: int) -> Iterator[Case]:
    """Round after round of covering rows, each under a seed of its own, such as `7.2`."""
    for turn in count(1):
        drawn = _CellPlanner(specs, dtype, f"{seed}.{turn}").drawn_rows()
        first = next(drawn, None)
        if first is None:
            return
        yield first
        yield from drawn


class _CellPlanner:
    """Gives each valid case once, however many trials lead to it."""

    def __init__(self, specs: Sequence[Spec], dtype: str, seed: str | None) -> None:
        self.dtype = dtype
        self.seed = seed
        self.spaces = _spaces(specs, dtype)
        self.children = [child for spec in specs for child in spec.children]
        self.seen: set[str] = set()

    def added_by(self, tier: str, examples: bool, rows: bool) -> Iterator[Case]:
        for space, stage in self._stages(tier):
            yield from self._cases(space.spec, trials(space, stage))
        for child in self.children:
            is_due = self.dtype in child.dtypes and child.from_tier == tier
            if is_due and (examples or child.raises):
                yield from self._cases(child, _exact_trials(child))
        if rows:
            for space, stage in self._stages(tier):
                yield from self._cases(space.spec, row_trials(space, stage, self.seed))

    def _stages(self, tier: str) -> Iterator[tuple[Space, str]]:
        """A spec that begins at a later tier takes its first stage there."""
        for space in self.spaces:
            stage = TIERS.index(tier) - TIERS.index(space.spec.from_tier)
            if stage >= 0:
                yield space, TIERS[stage]

    def on_request(
        self, tiers: Sequence[str], huge: bool, checks: Sequence[Check]
    ) -> Iterator[Case]:
        for space in self.spaces:
            if huge:
                yield from self._cases(space.spec, huge_trials(space))
            for check, tier in product(checks, tiers):
                yield from self._cases(space.spec, trials_of(check, space, tier))

    def drawn_rows(self) -> Iterator[Case]:
        """From each variant in turn, since time may run out at any moment."""
        of_each = [
            self._cases(space.spec, covering_rows(space, drawn_depth(space), self.seed))
            for space in self.spaces
        ]
        return filter(None, chain.from_iterable(zip_longest(*of_each)))

    def _cases(self, spec: Spec, wanted: Iterable[Trial]) -> Iterator[Case]:
        for case_id in _ids(spec, self.dtype, self.seed, wanted):
            text = str(case_id)
            if text in self.seen:
                continue
            self.seen.add(text)
            try:
                yield resolve(spec, case_id)
            except (NoSuchCase, TooLarge):
                continue


def _spaces(specs: Sequence[Spec], dtype: str) -> list[Space]:
    spaces: list[Space] = []
    for spec in specs:
        axes = Axes(spec, dtype)
        if dtype in spec.dtypes and axes.base:
            spaces.append(Space(axes, axes.base, is_first_variant=not spaces))
    return spaces


def _ids(spec: Spec, dtype: str, seed: str | None, wanted: Iterable[Trial]) -> Iterator[CaseId]:
    known = defaults(spec)
    fixed = spec.steps if seed is None else spec.steps | {"seed": seed}
    for check, step in wanted:
        if check in spec.checks or check == "error":
            point = {axis: label for axis, label in step.items() if known.get(axis) != label}
            yield CaseId(spec.op, check, dtype, point | fixed)


def _exact_trials(spec: Spec) -> Iterator[Trial]:
    point = {axis: label for axis, label in spec.pinned.items() if axis != "check"}
    yield Trial(_exact_check(spec), point)
    if not spec.raises and "check" not in spec.pinned:
        yield Trial("backward", point)
        yield Trial("backward", point | {"gradient": "sum"})


def _exact_check(spec: Spec) -> str:
    return "error" if spec.raises else spec.pinned.get("check", main_check(spec))


def validate(specs: Sequence[Spec]) -> None:
    """Refuses a spec that gives no case, or a tensor past the limits, before anything runs."""
    for spec in specs:
        axes = Axes(spec, spec.dtypes[0])
        axes.attempt({}, may_be_too_large=False)
        for child in spec.children:
            _require_a_case(child)
        if not axes.base:
            _require_a_case(spec)
        for name, size in spec.sizes.items():
            for label in map(size_label, size.choices[1:]):
                if _may_be_too_large(label):
                    axes.attempt({name: label}, may_be_too_large=False)


def _require_a_case(spec: Spec) -> None:
    check, point = next(_exact_trials(spec))
    try:
        resolve(spec, CaseId(spec.op, check, spec.dtypes[0], spec.steps | point))
    except NoSuchCase as error:
        raise InputError(
            f"{spec.place}: {spec.op} has no valid case here: {error}. Mend the first choices."
        ) from None


def _may_be_too_large(label: str) -> bool:
    """A size with many dimensions, or a long one. Trying every size would slow each start."""
    return len(label) > 12 or any(length >= 1000 for length in parse_shape(label) or ())
