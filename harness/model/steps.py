"""A step: some labels that take a case away from its spec's defaults."""

from collections.abc import Iterable
from itertools import product

Step = dict[str, str]  # axis -> label; more than one where the first is not valid alone


def join(*steps: Step) -> Step | None:
    """All the steps at once, or None where two of them disagree."""
    joined: Step = {}
    for step in steps:
        for axis, label in step.items():
            if joined.setdefault(axis, label) != label:
                return None
    return joined


def crossed(first: Iterable[Step], second: Iterable[Step]) -> list[Step]:
    pairs = (join(one, other) for one, other in product(first, second))
    return [step for step in pairs if step is not None]


def along(axis: str, labels: Iterable[str]) -> list[Step]:
    return [{axis: label} for label in labels]
