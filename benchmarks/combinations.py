"""Measures the pairs and triples of properties that the tiers reach, for each family of ops.

usage: python benchmarks/combinations.py [--ops N] [OP...]     N of each spec file, or those named

The seven properties are read off the first tensor that the op gets, from its strides and its
elements. They owe nothing to the planner's own classes. A combination is possible if a tier has it,
or one of many valid calls drawn at random, of up to 2^22 elements.
"""

import argparse
import math
import random
import sys
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations

import torch

from harness import checks
from harness.model import layout
from harness.model.case import Case, Operand, Values
from harness.model.errors import InputError
from harness.model.ids import CaseId, axis_of, shape_label
from harness.plan import operands
from harness.plan.labels import size_label
from harness.plan.planner import cell_dtypes, plan_cell
from harness.plan.resolve import Resolution
from harness.spec.catalog import load_catalog
from harness.spec.types import Size, Spec
from harness.tensors import recipes

TARGET = 0.9
STRENGTH = {"ci": 2, "nightly": 3}
DRAWS = 3000  # for each op
MOST_ELEMENTS = 2**22
LENGTHS = (1, 2, 3, 5, 20, 40, 300, 1500, 70_000)
LENGTH_CLASSES = (32, 1024, 2**16)
SLICE_CLASSES = (1, 32, 1024)

Properties = tuple[tuple[str, object], ...]


def properties(case: Case) -> Properties | None:
    """None for a call without a first tensor that has a dimension and elements."""
    first = next((each for each in case.operands if each.kind.is_tensor), None)
    if first is None or not first.shape or not first.numel:
        return None
    axis = _axis(case, first)
    length = first.shape[axis]
    found = {
        "dtype": first.dtype if first.dtype == case.dtype else None,
        "layout": _layout(first),
        "values": _values(first.values, first.shape[-2:], first.dtype),
        "length": bisect_left(LENGTH_CLASSES, length),
        "slices": bisect_left(SLICE_CLASSES, first.numel // length),
        "is last": axis == len(first.shape) - 1,
        "rank": min(len(first.shape), 4),
    }
    return tuple((name, value) for name, value in found.items() if value is not None)


def _axis(case: Case, first: Operand) -> int:
    """The one that the op works along, or else the longest."""
    dim, rank = dict(case.call.arguments).get("dim"), len(first.shape)
    if type(dim) is int and -rank <= dim < rank:
        return dim % rank
    return max(reversed(range(rank)), key=first.shape.__getitem__)


def _layout(operand: Operand) -> str:
    tensor = torch.empty_strided(operand.shape, operand.layout.strides, device="meta")
    if tensor.is_contiguous():
        return "offset" if operand.layout.offset else "contiguous"
    span = operand.layout.span(operand.shape)
    if span == operand.numel:
        return "permuted"
    return "with gaps" if span > operand.numel else "overlapping"


def _values(values: Values, shape: layout.Shape, dtype: str) -> str:
    return _sign(values, (8,) * len(shape), dtype)


@cache
def _sign(values: Values, shape: layout.Shape, dtype: str) -> str:
    """Of a sample of the elements."""
    made = recipes.make(values, shape, dtype).to(torch.complex128).real
    if not made.isfinite().all():
        return "not finite"
    if (made > 0).any():
        return "both signs" if (made < 0).any() else "none negative"
    return "none positive"


def random_calls(specs: list[Spec], draw: random.Random) -> Iterator[Case]:
    for _ in range(DRAWS):
        spec = draw.choice(specs)
        point = dict(spec.steps)
        point |= {name: _random_size(name, size, draw) for name, size in spec.sizes.items()}
        for name, choices in spec.arguments.items():
            if len(choices) > 1:
                point[axis_of(name)] = draw.choice(list(choices))
        dtype = draw.choice(spec.dtypes)
        call = _valid(spec, CaseId(spec.op, "forward", dtype, point))
        if call is None or not call.operands:
            continue
        name, first = next(iter(call.operands.items()))
        tensor = call.tensors[name]
        fitting = [each for each in layout.LAYOUTS if operands.layout_for(tensor, first, each)]
        if fitting and tensor.strides is None:
            point[f"{name}.layout"] = draw.choice(fitting)
        point[f"{name}.values"] = draw.choice(operands.recipes(spec, tensor, first.dtype))
        if call := _valid(spec, CaseId(spec.op, "forward", dtype, point)):
            yield call.case()


def _random_size(name: str, size: Size, draw: random.Random) -> str:
    listed = draw.choice(size.choices)
    lengths = [each for each in LENGTHS if size.allows(each)]
    if not lengths or draw.random() < 0.4:
        return size_label(listed)
    if not isinstance(listed, tuple):
        return str(draw.choice(lengths))
    shape = list(listed)
    for _ in range(2 if name == "S" else 1):
        if shape:
            shape[draw.randrange(len(shape))] = draw.choice(lengths)
    return shape_label(tuple(shape))


def _valid(spec: Spec, case_id: CaseId) -> Resolution | None:
    call = Resolution(spec, case_id)
    try:
        call.case()
    except InputError:
        return None
    return call if max(call.cost(), math.prod(call.lengths())) <= MOST_ELEMENTS else None


def combined(cases: Iterable[Case], strength: int) -> set[Properties]:
    valid = (case for case in cases if not checks.named(case.check).is_invalid)
    distinct = set(filter(None, map(properties, valid)))
    return {each for found in distinct for each in combinations(found, strength)}


def measure(specs: list[Spec]) -> Iterator[tuple[str, int, int]]:
    """For each tier, the combinations that it reaches and those that are possible."""
    cells = [plan_cell(specs, dtype, "nightly", examples=False) for dtype in cell_dtypes(specs)]
    planned = [each for cell in cells for each in cell]
    by_tier = {
        "ci": [case for tier, case in planned if tier != "nightly"],
        "nightly": [case for _, case in planned],
    }
    possible = [*by_tier["nightly"], *random_calls(specs, random.Random(0))]
    for tier, strength in STRENGTH.items():
        yield tier, len(combined(by_tier[tier], strength)), len(combined(possible, strength))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=2, metavar="N")
    parser.add_argument("named", nargs="*", metavar="OP")
    arguments = parser.parse_args()
    catalog = load_catalog([])
    families: dict[str, list[str]] = defaultdict(list)
    for path, ops in catalog.files.items():
        # A call that was captured from a model has one shape, and no tier but the last varies it.
        grown = [op for op in ops if any(spec.sizes for spec in catalog.ops[op])]
        drawn = random.Random(0).sample(grown, min(arguments.ops, len(grown)))
        families[path.stem] += [op for op in ops if op in (arguments.named or drawn)]
    totals: Counter[tuple[str, bool]] = Counter()
    is_short = False
    for family, ops in families.items():
        counts: Counter[tuple[str, bool]] = Counter()
        for op in ops:
            for tier, reached, possible in measure(catalog.ops[op]):
                counts.update({(tier, True): reached, (tier, False): possible - reached})
        if counts.total():
            is_short |= _report(family, counts)
            totals += counts
    _report("all", totals)
    return int(is_short)


def _report(name: str, counts: Counter[tuple[str, bool]]) -> bool:
    """Returns whether a share is short of the target."""
    pairs, triples = (
        counts[tier, True] / (counts[tier, True] + counts[tier, False]) for tier in STRENGTH
    )
    print(f"{name:20} pairs in ci {pairs:4.0%}   triples in nightly {triples:4.0%}", flush=True)
    return min(pairs, triples) < TARGET


if __name__ == "__main__":
    sys.exit(main())
