"""Follows the calls of a program: says which is in flight, and has some of them judged."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from torch import Tensor

from harness.execution.device import Device
from harness.judge.blame import judge
from harness.live import cases, hooks
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation, is_plain
from harness.live.overloads import RANDOM
from harness.model import messages
from harness.model.case import Case
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason, Status
from harness.watch.alarms import Alarms
from harness.watch.journal import IDLE, ON_CPU, ON_DEVICE, Journal, Seen, Site
from harness.watch.sampling import Attention, Sampler
from harness.watch.sites import Sites

_KERNEL_ERRORS = (RuntimeError, TypeError, IndexError, ValueError)


@dataclass(slots=True)
class Signature:
    number: int  # in the journal; -1 where it has no case
    label: str
    excuse: str  # why it is not judged
    attention: Attention = field(default_factory=Attention)


class _Nesting(threading.local):
    composite: Any = None  # the op that the present calls are part of
    site: int | None = None  # set while a faulty composite is run again, with every call judged


class Watcher:
    def __init__(self, device: Device, journal: Journal, every_call: bool) -> None:
        self.device, self.journal = device, journal
        self.sites, self.sampler, self.alarms = (
            Sites(journal),
            Sampler(every_call),
            Alarms(journal, device.name),
        )
        self.cases: list[Case] = []
        self.nesting = _Nesting()
        self._signatures: dict[Any, Signature] = {}
        self._process = os.getpid()
        self._calls, self._flight = 0, (IDLE, -1, -1)

    def follows(self, call: Invocation) -> bool:
        """A forked data loader inherits the hooks, but must leave the journal alone."""
        return call.touches(self.device.type) and os.getpid() == self._process

    def on_call(self, call: Invocation) -> Any:
        if not self.follows(call):
            return call.run()
        site, differentiated = self.sites.here()
        within = self.nesting.composite
        if within and (call.overload.spec.private_results or call.op is within):
            return call.run()
        site = site if self.nesting.site is None else self.nesting.site
        return self.run(
            call, self.signature(call, differentiated and not call.overload.written), site
        )

    def signature(
        self, call: Invocation, differentiated: bool = False, nested: bool | None = None
    ) -> Signature:
        nested = self.nesting.composite is not None if nested is None else nested
        key = call.signature(), differentiated, nested
        if (known := self._signatures.get(key)) is None:
            with hooks.aside():
                known = self._signatures[key] = self._describe(call, differentiated, nested)
        return known

    def run(self, call: Invocation, signature: Signature, site: int) -> Any:
        """Gives the device's own result, or raises its own error."""
        self._calls += 1
        with self.flying(ON_DEVICE, signature.number, site):
            if signature.excuse:
                self.journal.counts[signature.label, signature.excuse] += 1
            elif self.nesting.site is not None or self.sampler.wants(signature.attention):
                return self._run_judged(call, signature, site)
            try:
                return call.run()
            except Exception as error:
                if signature.excuse in (
                    "",
                    RANDOM,
                ):  # a call that raises has seldom changed its operands
                    self._judge_refusal(self._prepare(call, signature), error, site)
                raise

    @contextlib.contextmanager
    def flying(self, state: int, case: int, site: int) -> Iterator[None]:
        before = self._flight
        self.fly(state, case, site)
        try:
            yield
        finally:
            self.fly(*(before if before[0] != IDLE else (IDLE, case, site)))

    def fly(self, state: int, case: int | None = None, site: int | None = None) -> None:
        self._flight = (
            state,
            self._flight[1] if case is None else case,
            self._flight[2] if site is None else site,
        )
        self.journal.fly(self._calls, *self._flight)

    def inner_call_fails(self, op: Any, site: int, again: Callable[[], Any]) -> bool:
        """Runs a faulty composite once more and judges every call in it, so that the alarm names the very kernel."""
        faults, before = self.alarms.faults, (self.nesting.composite, self.nesting.site)
        self.nesting.composite, self.nesting.site = op, site
        with contextlib.suppress(Exception), hooks.within_composite():
            again()
        self.nesting.composite, self.nesting.site = before
        return self.alarms.faults > faults

    def _describe(self, call: Invocation, differentiated: bool, nested: bool) -> Signature:
        if not all(map(is_plain, call.tensors().values())):
            return Signature(-1, call.label, "sparse, nested, quantised, transformed or a subclass")
        excuse = call.overload.excuse
        if not excuse and call.overload.draws_numbers(call.arguments):
            excuse = RANDOM
        self.cases.append(cases.case_of(call, self.device.type, differentiated))
        several = call.overload.listwise and len(call.positions()) > 1
        self.journal.write(
            "seen", Seen(self.cases[-1], cases.is_portable(call) and not (nested or several))
        )
        return Signature(len(self.cases) - 1, call.label, excuse)

    def _run_judged(self, call: Invocation, signature: Signature, site: int) -> Any:
        started, faults, own_time = time.perf_counter(), self.alarms.faults, 0.0
        self.device.synchronize()  # an error that an earlier call left behind is the program's, and not this call's
        experiments = self._prepare(call, signature)
        try:
            self.fly(ON_DEVICE)
            own_time -= time.perf_counter()
            returned = call.run()
            self.device.synchronize()
            own_time += time.perf_counter()
        except Exception as error:
            if self.alarms.faults == faults:
                self._judge_refusal(experiments, error, site)
            raise
        if self.alarms.faults == faults:  # else a call within it has the blame
            for position, experiment in experiments.items():
                is_whole = position is None or returned is None
                part = returned if is_whole else returned[position:][:1]
                self._judge(experiment.returned(part), site)
        self.sampler.spend(signature.attention, time.perf_counter() - started - own_time)
        self.journal.flush()
        return returned

    def _prepare(self, call: Invocation, signature: Signature) -> dict[int | None, LiveExperiment]:
        """For a listwise call, one position of each signature, in turn."""
        self.fly(ON_CPU)
        parts: dict[int | None, Invocation] = {None: call}
        try:
            with hooks.aside():
                if call.overload.listwise:
                    listed = list(enumerate(call.positions()))
                    turn = signature.attention.checks % len(listed)
                    turned = reversed(listed[turn:] + listed[:turn])
                    distinct = {self.signature(each).number: (i, each) for i, each in turned}
                    parts = dict(listed if self.sampler.every_call else distinct.values())
                return {
                    i: LiveExperiment(each, cases.case_of(each, self.device.type))
                    for i, each in parts.items()
                }
        except Exception as error:
            self.journal.counts[signature.label, own_failure(error).detail] += 1
            return {}

    def _judge_refusal(
        self, experiments: dict[int | None, LiveExperiment], error: Exception, site: int
    ) -> None:
        """Other exceptions are no kernel's: a checkpoint stops its second forward with one."""
        if experiments and isinstance(error, _KERNEL_ERRORS):
            self._judge(next(iter(experiments.values())).raised(error), site)

    def _judge(self, experiment: LiveExperiment, site: int) -> None:
        self.fly(ON_CPU)
        call, case = experiment.call, experiment.case
        try:
            with hooks.aside():
                outcome = judge(experiment)
        except Exception as error:
            outcome = own_failure(error)
        if outcome.status is Status.FAIL and call.op is self.nesting.composite:
            with hooks.aside():
                again = experiment.snapshot.rebuild(home=True)
            if self.inner_call_fails(call.op, site, again.run):
                return
        if self.alarms.is_news(case, outcome):
            with hooks.aside():
                self.alarms.add(
                    self._named(site, call), case, outcome, self.cases, experiment.operands()
                )

    def _named(self, site: int, call: Invocation) -> Site:
        found = self.sites.all[site]
        tensors: list[Tensor] = list(call.tensors().values())
        return found._replace(module=found.module or self.sites.parameter(tensors))


def own_failure(error: Exception) -> Outcome:
    detail = f"mpsdiff could not repeat it ({messages.summary(error)[:150]})"
    return replace(unjudged(Reason.OWN_ERROR), detail=detail)
