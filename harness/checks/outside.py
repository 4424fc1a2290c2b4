"""A call just outside what the spec says is valid. Where the CPU raises, the device must raise;
where it accepts, the results must agree."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from harness.checks.check import Check
from harness.model.case import Case
from harness.model.steps import Step

if TYPE_CHECKING:
    from harness.judge.spec_case import SpecExperiment
    from harness.plan.resolve import Resolution
    from harness.plan.space import Space


class Outside(Check):
    name = "outside"
    position = 55
    words = "for a call that its spec does not promise"
    is_invalid = True
    ignores_the_spec = True

    def smoke(self, space: Space) -> Iterable[Step]:
        return ()

    def ci(self, space: Space) -> Iterator[Step]:
        if space.leads:
            yield from space.outside(self.name).each_way()
        if space.leads and space.is_first_variant:
            yield from space.outside(self.name).unlisted_dtypes()

    def nightly(self, space: Space) -> Iterator[Step]:
        if space.leads_class:
            yield from space.outside(self.name).each_way()
        if space.leads:
            yield from space.outside(self.name).operands_with_each_argument()
            yield from space.outside(self.name).unlisted_dtypes()

    def resolve(self, labels: Resolution, case: Case) -> Case:
        refusals = replace(case.refusals, cpu=True, required="any", cpu_decides=True)
        if _has_an_unlisted_dtype(labels):
            refusals = replace(refusals, any_answer=True)
        comparison = case.comparison
        # A spec's support is that of its own calls, and past a float's range no result is promised.
        if comparison.rule == "random" or case.has_a_stray_float:
            comparison = replace(comparison, rule="metadata", support=None)
        if case.writes_twice:  # the CPU can object only if it has the same layout
            comparison = replace(comparison, strides="read")
        return replace(case, refusals=refusals, comparison=comparison)

    @contextlib.contextmanager
    def setting(self) -> Iterator[None]:
        """The CPU's fused attention checks other things than the documented op does."""
        import torch

        was_on = torch.backends.cuda.flash_sdp_enabled()
        torch.backends.cuda.enable_flash_sdp(False)
        try:
            yield
        finally:
            torch.backends.cuda.enable_flash_sdp(was_on)

    def undefined(self, experiment: SpecExperiment) -> str | None:
        if experiment.case.writes_twice:
            return "elements that share their memory are written in no stated order"
        if not experiment.has_finite_reference():
            return "outside the op's domain, which elements are NaN depends on the formula"
        return None


def _has_an_unlisted_dtype(labels: Resolution) -> bool:
    """In an operand that otherwise has the cell's."""
    followers = (labels.operands[name] for name, each in labels.tensors.items() if not each.dtypes)
    return any(each.dtype not in labels.spec.dtypes for each in followers)
