"""Turns the trials of the tiers into a cell's cases: valid, distinct and in a fixed order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from harness.checks import Check
from harness.model.case import Case
from harness.model.errors import InputError, NoSuchCase
from harness.model.ids import CaseId
from harness.plan.axes import Axes
from harness.plan.labels import TooLarge, defaults, size_label
from harness.plan.resolve import resolve
from harness.plan.space import Space
from harness.plan.tiers import Trial, huge_trials, trials, trials_of
from harness.spec.types import TIERS, Spec


def cell_dtypes(specs: Sequence[Spec]) -> list[str]:
    return list(
        dict.fromkeys(
            dtype for spec in specs for each in (spec, *spec.children) for dtype in each.dtypes
        )
    )


def plan_cell(
    specs: Sequence[Spec],
    dtype: str,
    tier: str,
    *,
    seed: int | None = None,
    examples: bool = True,
    huge: bool = False,
    requested: Sequence[Check] = (),
) -> Iterator[tuple[str, Case]]:
    """Each case of one op and dtype, with the tier that adds it; the shallowest tier first.

    `requested` are checks that no tier has by itself.
    """
    spaces = _spaces(specs, dtype)
    children = [child for spec in specs for child in spec.children if dtype in child.dtypes]
    depth = TIERS.index(tier) + 1
    seen: set[str] = set()

    def cases(name: str, spec: Spec, wanted: Iterable[Trial]) -> Iterator[tuple[str, Case]]:
        for case_id in _ids(spec, dtype, seed, wanted):
            if (text := str(case_id)) not in seen:
                seen.add(text)
                try:
                    yield name, resolve(spec, case_id)
                except (NoSuchCase, TooLarge):
                    continue

    for index, name in enumerate(TIERS[:depth]):
        for space in spaces:
            stage = index - TIERS.index(space.spec.from_tier)
            if stage >= 0:
                yield from cases(name, space.spec, trials(space, TIERS[stage], seed))
        for child in children:
            if child.from_tier == name and (examples or child.raises):
                yield from cases(name, child, _exact_trials(child))
    for space in spaces:
        if huge:
            yield from cases(tier, space.spec, huge_trials(space))
        for check, name in product(requested, TIERS[:depth]):
            yield from cases(tier, space.spec, trials_of(check, space, name))


def _spaces(specs: Sequence[Spec], dtype: str) -> list[Space]:
    spaces: list[Space] = []
    for axes in (Axes(spec, dtype) for spec in specs if dtype in spec.dtypes):
        if axes.base:
            spaces.append(Space(axes, axes.base, is_first_variant=not spaces))
    return spaces


def _ids(spec: Spec, dtype: str, seed: int | None, wanted: Iterable[Trial]) -> Iterator[CaseId]:
    known = defaults(spec)
    fixed = spec.steps if seed is None else spec.steps | {"seed": str(seed)}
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
    return "error" if spec.raises else spec.pinned.get("check", (*spec.checks, "forward")[0])


def validate(specs: Sequence[Spec]) -> None:
    """Refuses a spec that gives no case, or a tensor past the limits, before anything runs."""
    for spec in specs:
        axes = Axes(spec, spec.dtypes[0])
        axes.attempt({}, may_be_too_large=False)
        for exact in [*spec.children, *([] if axes.base else [spec])]:
            check, point = next(_exact_trials(exact))
            try:
                resolve(exact, CaseId(exact.op, check, exact.dtypes[0], exact.steps | point))
            except NoSuchCase as error:
                raise InputError(
                    f"{exact.place}: {spec.op} has no valid case here: {error}. Mend the first choices."
                ) from None
        for name, size in spec.sizes.items():
            for label in map(size_label, size.choices[1:]):
                if (
                    any(len(length) > 3 for length in label.split("x") if length.isdigit())
                    or len(label) > 12
                ):
                    axes.attempt({name: label}, may_be_too_large=False)
