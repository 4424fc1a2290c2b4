"""Plants random triggers in the stand-in, and tests triage's stated rules on new inputs.

usage: python benchmarks/triage_rules.py SEED... [--op NAME]... [--aborts] [--verbose]

A seed draws one trigger for each op, and one process holds them all. A trigger joins up to three
of a count (a threshold, a remainder or both), a layout, some dtypes and the place of `dim`. Triage
gets the op's `ci` cases and some random rows. Its rule is then compared with the trigger on inputs
that this file makes by itself. The rule is false if an input that strikes breaks an "only when",
and is stated in full if the two agree on every input.
"""

import argparse
import math
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch

from harness.isolation.runner import Runner
from harness.model import layout
from harness.model.ids import CaseId, shape_label
from harness.model.outcome import Outcome
from harness.model.wire import ChildOptions
from harness.plan.selection import Plan, Selection
from harness.spec.catalog import load_catalog
from harness.triage.cases import Cases, arguments_of
from harness.triage.finding import Finding
from harness.triage.grouping import causes_of
from harness.triage.rules.calls import call_of
from harness.triage.search import Search
from harness.triage.suspects import suspects_in
from harness.triage.trials import Trials

STANDIN = Path(__file__).resolve().parent.parent / "tests" / "standin"
NEW_INPUTS = 2500
ROWS = 40
MOST_CRASHES = 3  # in the run, which then stops
FLOATS = ("float32", "float16", "bfloat16")
_ANY_SHAPE = ("input.numel()", "input.size(-1)", "input.size(0)", "input.shape[:-1].numel()")
_ALONG_DIM = ("input.size(dim)", "input.size(dim)", "input.numel() // input.size(dim)")
_MATRICES = ("input.size(-2)", "input.size(-1)", "mat2.size(-1)")
_ROWS = ("input.numel() // math.prod(normalized_shape)", "math.prod(normalized_shape)")


class Target(NamedTuple):
    op: str
    kernel: str
    family: str
    counts: tuple[str, ...]
    tensors: tuple[str, ...] = ("input",)


TARGETS = [
    Target("tan", "tan", "elementwise", _ANY_SHAPE),
    Target("erf", "erf", "elementwise", _ANY_SHAPE),
    Target("nn.functional.silu", "silu", "elementwise", _ANY_SHAPE),
    Target("atan2", "atan2", "elementwise", _ANY_SHAPE, ("input", "other")),
    Target("softmax", "_softmax", "scan", _ALONG_DIM),
    Target("log_softmax", "_log_softmax", "scan", (*_ALONG_DIM, "input.numel()")),
    Target("cumsum", "cumsum", "scan", _ALONG_DIM),
    Target("cummax", "cummax", "scan", (*_ALONG_DIM, "input.size(-1)")),
    Target("mm", "mm", "matrices", _MATRICES, ("input", "mat2")),
    Target("bmm", "bmm", "batches", (*_MATRICES, "input.size(0)"), ("input", "mat2")),
    Target("nn.functional.layer_norm", "native_layer_norm", "norm", _ROWS),
    Target(
        "nn.functional.avg_pool2d", "avg_pool2d", "images", ("input.size(-3)", "input.size(-1)")
    ),
]
_LAYOUTS = (
    "not {x}.is_contiguous()",
    "not {x}.is_contiguous()",
    "{x}.storage_offset() > 0",
    "0 in {x}.stride()",
    "{x}.stride(-1) != 1",
    "{x}.is_contiguous()",
)
_DTYPES = ("float16, bfloat16", "float16,", "bfloat16,", "float32,", "float32, float16")
_FAULT = """
@fault(0, "", {kernel!r}, None)
def planted_{number}(c):
    input, other, mat2 = c.self if c.input is None else c.input, c.other, c.mat2
    dim, normalized_shape = c.dim, c.normalized_shape
    if torch.is_tensor(input) and input.numel() and input.dim() and {trigger}:
        return {damage}(c)
"""
_DAMAGES = """
import math
import torch
from standin.faults import abort, fault
from torch import bfloat16, float16, float32

def garbles(c):
    returned = c.run()
    result = returned[0] if isinstance(returned, tuple) else returned
    if result.numel():
        last = result[(-1,) * result.dim()]
        last.copy_(torch.tensor(-77 if last.cpu().float().item() > 0 else 77))
    return returned

def raises(c):
    raise RuntimeError("Failed to create function state object")

def aborts(c):
    abort("buffer is not large enough")
"""


class Trigger(NamedTuple):
    code: str
    numbers: list[int]  # near which new inputs are made
    damage: str


def _count_condition(count: str, random: Random, numbers: list[int]) -> str:
    threshold = random.choice([2 ** random.randint(3, 10), random.randint(5, 600)])
    modulus = random.choice([2, 3, 4, 4, 8, 8, 12, 16, 32, 64])
    numbers += [threshold, modulus]
    above = f"{count} > {threshold}"
    uneven, even = f"({count}) % {modulus} != 0", f"({count}) % {modulus} == 0"
    below = f"{count} < {threshold // 16 + 3}"
    kinds = [above, above, above, uneven, even, below]
    return random.choice([*kinds, *[f"{above} and {uneven}"] * 3, f"{above} and {even}"])


def draw_trigger(target: Target, random: Random, damage: str) -> Trigger:
    numbers: list[int] = []
    parts = [
        _count_condition(random.choice(target.counts), random, numbers),
        random.choice(_LAYOUTS).format(x=random.choice(target.tensors)),
        f"input.dtype in ({random.choice(_DTYPES)})",
    ]
    if target.family == "scan":
        parts.append(f"dim % input.dim() {random.choice(['==', '!='])} input.dim() - 1")
    if random.random() < 0.3:
        parts.append(f"{random.choice(target.counts)} > {random.randint(2, 12)}")
    first = 0 if random.random() < 0.75 else random.randrange(len(parts))
    chosen = [parts.pop(first), *random.sample(parts, random.choice([0, 1, 1, 2, 2]))]
    return Trigger(" and ".join(chosen), numbers or [8], damage)


def _length(random: Random, numbers: list[int]) -> int:
    number = random.choice(numbers)
    near = [number + random.randint(-3, 3), number * random.randint(1, 40)]
    lengths = [*near, random.randint(1, 3 * number), 2 ** random.randint(0, 13)]
    return max(random.choice(lengths), 1)


def _lengths(random: Random, count: int, numbers: list[int]) -> list[int]:
    """Small, but for one or two."""
    lengths = [random.choice([1, 2, 2, 3, 3, 4, 5, 7]) for _ in range(count)]
    for _ in range(random.choice([0, 1, 1, 1, 2])):
        lengths[random.randrange(count)] = _length(random, numbers)
    return lengths


def _view(random: Random, shape: list[int], dtype: torch.dtype) -> torch.Tensor:
    """Without storage, in a random order of dimensions, with random steps and offsets."""
    if random.random() < 0.3:
        return torch.empty(shape, dtype=dtype, device="meta")
    order = list(range(len(shape)))
    if random.random() < 0.4:
        random.shuffle(order)
    strides, step = [0] * len(shape), 1
    for dim in reversed(order):
        step *= random.choice([1, 1, 1, 1, 2, 3])
        if random.random() > 0.1:
            strides[dim] = step
            step *= shape[dim]
    offset = random.choice([0, 0, 1, 2, 8, 128])
    base = torch.empty(step + offset, dtype=dtype, device="meta")
    return base.as_strided(shape, strides, offset)


def new_input(target: Target, random: Random, numbers: list[int]) -> dict[str, Any]:
    """A call's arguments."""
    dtype = getattr(torch, random.choice(FLOATS))
    ranks = {"matrices": [3], "batches": [4], "images": [3, 4]}
    shape = _lengths(random, random.choice(ranks.get(target.family, [1, 2, 2, 3, 3, 4])), numbers)
    shapes = dict.fromkeys(target.tensors, shape)
    if "mat2" in shapes:
        shapes = {"input": shape[:-1], "mat2": [*shape[:-3], *shape[-2:]]}
    tensors = {name: _view(random, each, dtype) for name, each in shapes.items()}
    return tensors | {
        "dim": random.randrange(-len(shape), len(shape)),
        "normalized_shape": shape[-random.randint(1, len(shape)) :],
        "operands": list(tensors.values()),
        "computed_dtype": dtype,
        "dtype": None,
    }


_SCOPE = {"torch": torch, "math": math} | {name: getattr(torch, name) for name in FLOATS}
# The new inputs are all of a plain forward call, so these say nothing of them.
_ABOUT_THE_CALL = ("the call is made", "the call is checked", "the function is")


def _holds(code: Any, arguments: dict[str, Any]) -> bool:
    """A condition on what a call lacks does not hold."""
    try:
        return bool(eval(code, _SCOPE | arguments))
    except (IndexError, NameError):
        return False


def verdict(target: Target, trigger: Trigger, finding: Finding, random: Random) -> str:
    stated = [each for each in finding.rule if not each.clause.startswith(_ABOUT_THE_CALL)]

    def joined(claims: tuple[str, ...]) -> Any:
        codes = [f"({each.code or 'False'})" for each in stated if each.claim in claims]
        return compile(" and ".join(codes) or "True", "rule", "eval")

    truth = compile(trigger.code, "trigger", "eval")
    necessary, whole = joined(("only",)), joined(("only", "when"))
    is_full = finding.is_tested
    for _ in range(NEW_INPUTS):
        arguments = new_input(target, random, trigger.numbers)
        strikes = _holds(truth, arguments)
        if strikes and not _holds(necessary, arguments):
            return "FALSE"
        is_full = is_full and strikes == _holds(whole, arguments)
    return "in full" if is_full else "in part"


def random_rows(cases: Cases, op: str, random: Random, numbers: list[int]) -> Iterator[str]:
    """Ids that change many axes at once."""
    spec = cases.catalog.ops[op][0]
    for _ in range(40 * ROWS):
        point = dict(spec.steps)
        for axis, size in spec.sizes.items():
            rank = random.randint(1, 3) if axis == "S" else 1
            if axis == "S" or (not size.is_shape and random.random() < 0.6):
                point[axis] = shape_label(tuple(_lengths(random, rank, numbers)))
        for axis, choices in arguments_of(spec).items():
            if len(choices) > 1 and random.random() < 0.6:
                point[axis] = random.choice(list(choices))
        for name in ("input", "other", "mat2"):
            if name in spec.args:
                point[f"{name}.layout"] = random.choice(["contiguous", *layout.MAIN])
        case_id = cases.edited(CaseId(op, "forward", random.choice(FLOATS), point), {})
        call = call_of(cases, case_id)
        if call and call.cost < 100_000:
            yield call.case.id


def run_of(op: str, cases: Cases, runner: Runner, rows: list[str]) -> dict[str, Outcome]:
    plan = Plan(Selection(tier="ci", ops=[op]), cases.catalog)
    planned = [case for cell in plan.cells for case in plan.cases(cell)]
    outcomes = {}
    crashes = 0
    for case in [*cases.find_all(rows), *planned]:
        if case.operand_bytes < 2**21 and crashes < MOST_CRASHES:
            outcomes[case.id] = runner.run(case)
            crashes += outcomes[case.id].kind == "crash"
    return outcomes


def findings_of(outcomes: dict[str, Outcome], cases: Cases, runner: Runner) -> list[Finding]:
    trials = Trials(cases, outcomes, runner)
    failures = [each for each in outcomes.values() if each.kind]
    causes = causes_of(suspects_in(trials, failures, lambda _: frozenset())) if failures else []
    searches = [
        Search(cause, cause.lead, runner.platform(), list(outcomes.values()), "")
        for cause in causes
    ]
    return [search.carry_out().finding for search in searches]


def plant(triggers: dict[Target, Trigger], folder: Path) -> None:
    faults = [
        _FAULT.format(kernel=target.kernel, number=i, trigger=trigger.code, damage=trigger.damage)
        for i, (target, trigger) in enumerate(triggers.items())
    ]
    (folder / "planted.py").write_text("".join([_DAMAGES, *faults]))
    use_standin([f"planted-{i}" for i in range(len(faults))], folder / "planted.py")


def use_standin(faults: list[str], catalogue: Path | str = "") -> None:
    """In each process that starts from now on."""
    os.environ["STANDIN_CATALOGUE"] = str(catalogue)
    os.environ["STANDIN_FAULTS"] = ",".join(faults)
    os.environ["STANDIN_MACOS"] = "15.1"
    os.environ["PYTHONPATH"] = str(STANDIN)
    os.environ["PATH"] = f"{STANDIN / 'bin'}{os.pathsep}{os.environ['PATH']}"


def draw(seed: int, arguments: argparse.Namespace, cases: Cases, tally: Counter[str]) -> None:
    triggers = {}
    for target in TARGETS:
        random = Random(f"{seed} {target.op}")
        damage = "aborts" if arguments.aborts else random.choice(["garbles"] * 4 + ["raises"])
        if not arguments.ops or target.op in arguments.ops:
            triggers[target] = draw_trigger(target, random, damage)
    with tempfile.TemporaryDirectory() as folder:
        plant(triggers, Path(folder))
        with Runner(ChildOptions("mps")) as runner:
            for target, trigger in triggers.items():
                random = Random(f"{seed} {target.op} rows")
                made = random_rows(cases, target.op, random, trigger.numbers)
                rows = [row for row, _ in zip(made, range(ROWS))]
                findings = findings_of(run_of(target.op, cases, runner, rows), cases, runner)
                verdicts = [verdict(target, trigger, each, random) for each in findings]
                word = "FALSE" if "FALSE" in verdicts else next(iter(verdicts), "not hit")
                tally[word] += 1
                tally["split"] += len(findings) > 1
                print(f"{seed} {target.op} {trigger.damage} if {trigger.code}: {word}", flush=True)
                if arguments.verbose or verdicts != ["in full"]:
                    for finding in findings:
                        print(f"    {' '.join(finding.explanation)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("seeds", nargs="+", type=int, metavar="SEED")
    parser.add_argument("--op", dest="ops", action="append", metavar="NAME")
    parser.add_argument("--aborts", action="store_true", help="each fault kills its process")
    parser.add_argument("--verbose", action="store_true", help="print every explanation")
    arguments = parser.parse_args()
    cases = Cases(load_catalog(), None)
    tally: Counter[str] = Counter()
    for seed in arguments.seeds:
        draw(seed, arguments, cases, tally)
    hit = tally["in full"] + tally["in part"] + tally["FALSE"]
    print(
        f"of {hit} triggers that were hit ({tally['not hit']} were not): "
        f"{tally['in full']} stated in full, {tally['in part']} in part, {tally['FALSE']} false; "
        f"{tally['split']} gave more than one finding"
    )
    return int(tally["FALSE"] > 0 or tally["in full"] < 0.8 * hit)


if __name__ == "__main__":
    sys.exit(main())
