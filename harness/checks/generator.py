"""An op that is given a generator draws from that one, and from no other."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from harness import checks
from harness.checks.check import Check
from harness.model.case import Case, Destination
from harness.model.errors import NoSuchCase
from harness.model.evidence import Aspect, Evidence, Role
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, failure
from harness.model.steps import Step, along, crossed

if TYPE_CHECKING:
    import torch

    from harness.execution.execution import Execution
    from harness.judge.spec_case import SpecExperiment
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space
    from harness.script.body import Body
    from harness.script.ending import Ending, Lines

_WITH_OUT = "generator.out"
_CALLS = 16  # of a fair coin, two such runs are each constant once in 2**30


class Generator(Check):
    name = "generator"
    position = 87
    words = "with a generator of its own"
    axes = (_WITH_OUT,)
    aspect = Aspect.GENERATOR
    needs_shapes = True

    def smoke(self, space: Space) -> Iterable[Step]:
        return super().smoke(space) if space.spec.takes_generator else ()

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads and space.spec.takes_generator:
            yield from space.arguments
            yield from crossed(space.arguments, along(_WITH_OUT, ["true"]))

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads_class and space.spec.takes_generator:
            yield from space.here
            yield from space.together(space.base, ["stepped"])

    def resolve(self, labels: Resolution, case: Case) -> Case:
        if not labels.spec.takes_generator:
            raise NoSuchCase("the op takes no generator")
        # The distribution is for the other checks.
        case = replace(case, comparison=replace(case.comparison, rule="metadata"))
        if not labels.one_of(_WITH_OUT, ("true",)):
            return case
        if "out" not in labels.spec.forms:
            raise NoSuchCase("the spec has no out form")
        return replace(case, destination=Destination())

    def extra_arguments(self, execution: Execution) -> dict[str, Any]:
        import torch

        out = checks.named("out").extra_arguments(execution) if execution.case.destination else {}
        return {"generator": torch.Generator(execution.side.device), **out}

    def follow_up(self, experiment: SpecExperiment) -> Outcome | None:
        execution = experiment.prepared()
        generator = execution.extra["generator"]
        complaint = misuse(lambda: next(iter(execution.run().values())), generator)
        if not complaint:
            return None
        evidence = Evidence(aspect=self.aspect, result="result", role=Role.RETURNED)
        return failure(Kind.WRONG_VALUES, complaint, evidence)

    def script_arguments(self, body: Body) -> list[tuple[str, str]]:
        body.lines.append("generator = torch.Generator(device)")
        out = checks.named("out").script_arguments(body) if body.case.destination else []
        return [("generator", "generator"), *out]

    def script_test(self, ending: Ending) -> tuple[Lines, Lines]:
        test = f"{ending.quote(misuse)}(lambda: {ending.body.call}, generator)"
        return [f"return {test}"], ending.assert_no_complaint()


def misuse(call: Callable[[], torch.Tensor], generator: torch.Generator) -> str:
    """Says what the call does wrong with the generator that it was given, if anything."""
    import torch

    def draws(seed: int, default_seed: int) -> list[str]:
        generator.manual_seed(seed)
        torch.manual_seed(default_seed)
        return [draw() for _ in range(_CALLS)]

    def draw() -> str:
        return repr(call().cpu().tolist())

    def default_draw() -> list[float]:
        return torch.rand(4, device=generator.device).tolist()

    first, after_the_calls = draws(1, 1), default_draw()
    if draws(1, 2) != first:
        return "one seed of the generator gives other draws under another default seed"
    torch.manual_seed(1)
    if default_draw() != after_the_calls:
        return "the call advances the default generator"
    other = draws(2, 1)
    if other == first and len(set(first)) > _CALLS // 2:
        return "two seeds of the generator give the same draws"
    if other != first and len(set(first)) == len(set(other)) == 1:
        return "the call does not advance the generator"
    state, expected = generator.get_state(), draw()
    generator.set_state(state)
    return "" if draw() == expected else "the generator's saved state gives other draws"
