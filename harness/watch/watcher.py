"""Follows the calls of a program: says which is in flight, and has some of them judged."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from torch import Tensor

from harness.execution.device import Device
from harness.judge.blame import judge
from harness.live import cases, hooks
from harness.live.experiment import LiveExperiment
from harness.live.invocation import Invocation, is_plain
from harness.live.overloads import RANDOM
from harness.live.signature import signature_of
from harness.model import messages
from harness.model.case import Case
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason, Status
from harness.results.faulty_call import Site
from harness.watch.alarms import Alarms
from harness.watch.journal import CPUS_TURN, DEVICES_TURN, IDLE, Journal, Seen
from harness.watch.sampling import Attention, Sampler
from harness.watch.sites import Sites

_KERNEL_ERRORS = (RuntimeError, TypeError, IndexError, ValueError)
_Experiments = dict[int | None, LiveExperiment]  # by position in a listwise call; else under None
_Flight = tuple[int, int, int]  # the state, the case and the site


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
        self.device = device
        self.journal = journal
        self.sites = Sites(journal)
        self.sampler = Sampler(every_call)
        self.alarms = Alarms(journal, device.name)
        self.cases: list[Case] = []
        self.nesting = _Nesting()
        self._signatures: dict[Any, Signature] = {}
        self.in_fork = False  # a data loader inherits the hooks, but must leave the journal alone
        self._calls = 0
        self._flight: _Flight = IDLE, -1, -1

    def follows(self, call: Invocation) -> bool:
        return not self.in_fork and call.touches(self.device.type)

    def on_call(self, call: Invocation) -> Any:
        if not self.follows(call):
            return call.run()
        site, differentiated = self.sites.here()
        if within := self.nesting.composite:
            if call.overload.spec.private_results or call.op is within:
                return call.run()
            site = site if self.nesting.site is None else self.nesting.site
        signature = self.signature(call, differentiated and not call.overload.written)
        return self.run(call, signature, site)

    def signature(self, call: Invocation, differentiated: bool = False) -> Signature:
        nested = self.nesting.composite is not None
        key = signature_of(call), differentiated, nested
        if (known := self._signatures.get(key)) is None:
            with hooks.aside():
                known = self._signatures[key] = self._describe(call, differentiated, nested)
        return known

    def run(self, call: Invocation, signature: Signature, site: int) -> Any:
        """Gives the device's own result, or raises its own error."""
        self._calls += 1
        outer = self.take_off(DEVICES_TURN, signature.number, site)
        try:
            if signature.excuse:
                self.journal.counts[signature.label, signature.excuse] += 1
            elif self.nesting.site is not None or self.sampler.wants(signature.attention):
                return self._run_judged(call, signature, site)
            try:
                return call.run()
            except Exception as error:
                # A call that raises has seldom changed its operands.
                if signature.excuse in ("", RANDOM):
                    self._judge_refusal(self._prepare(call, signature), error, site)
                raise
        finally:
            self.land(outer)

    def take_off(self, state: int, case: int, site: int) -> _Flight:
        """Tells the journal of a call in flight. Give the result to `land` when the call ends."""
        outer = self._flight
        self._flight = state, case, site
        self.journal.fly(self._calls, state, case, site)
        return (IDLE, case, site) if outer[0] == IDLE else outer

    def land(self, outer: _Flight) -> None:
        self._flight = state, case, site = outer
        self.journal.fly(self._calls, state, case, site)

    def fly(self, state: int) -> None:
        """Tells the journal where the present call now runs."""
        _, case, site = self._flight
        self.take_off(state, case, site)

    def inner_call_fails(self, op: Any, site: int, again: Callable[[], Any]) -> bool:
        """Runs a faulty composite again and judges each call in it, to name the very kernel."""
        faults = self.alarms.faults
        before = self.nesting.composite, self.nesting.site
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
        case = cases.case_of(call, self.device.type, differentiated)
        self.cases.append(case)
        several = call.overload.listwise and len(call.positions()) > 1
        portable = cases.is_portable(call) and not nested and not several
        self.journal.write("seen", Seen(case, portable))
        return Signature(len(self.cases) - 1, call.label, excuse)

    def _run_judged(self, call: Invocation, signature: Signature, site: int) -> Any:
        started = time.perf_counter()
        faults = self.alarms.faults
        # An error that an earlier call left behind is the program's, and not this call's.
        self.device.synchronize()
        experiments = self._prepare(call, signature)
        try:
            self.fly(DEVICES_TURN)
            called = time.perf_counter()
            returned = call.run()
            self.device.synchronize()
            own_time = time.perf_counter() - called
        except Exception as error:
            if self.alarms.faults == faults:
                self._judge_refusal(experiments, error, site)
            raise
        if self.alarms.faults == faults:  # else a call within it has the blame
            self._judge_results(experiments, returned, site)
        self.sampler.spend(signature.attention, time.perf_counter() - started - own_time)
        self.journal.flush()
        return returned

    def _prepare(self, call: Invocation, signature: Signature) -> _Experiments:
        self.fly(CPUS_TURN)
        experiments: _Experiments = {}
        try:
            with hooks.aside():
                for position, part in self._parts(call, signature.attention.checks):
                    case = cases.case_of(part, self.device.type)
                    experiments[position] = LiveExperiment(part, case)
        except Exception as error:
            self.journal.counts[signature.label, own_failure(error).detail] += 1
            return {}
        return experiments

    def _parts(self, call: Invocation, checks: int) -> Iterable[tuple[int | None, Invocation]]:
        """For a listwise call, one position of each signature; each check takes the next ones."""
        if not call.overload.listwise:
            return [(None, call)]
        parts = list(enumerate(call.positions()))
        turn = checks % len(parts)
        by_signature = {}
        for position, part in reversed(parts[turn:] + parts[:turn]):
            by_signature[self.signature(part).number] = position, part
        return parts if self.sampler.every_call else by_signature.values()

    def _judge_results(self, experiments: _Experiments, returned: Any, site: int) -> None:
        for position, experiment in experiments.items():
            if position is None or returned is None:
                self._judge(experiment.returned(returned), site)
            else:
                self._judge(experiment.returned(returned[position : position + 1]), site)

    def _judge_refusal(self, experiments: _Experiments, error: Exception, site: int) -> None:
        """Other exceptions are no kernel's: a checkpoint stops its second forward with one."""
        if experiments and isinstance(error, _KERNEL_ERRORS):
            self._judge(next(iter(experiments.values())).raised(error), site)

    def _judge(self, experiment: LiveExperiment, site: int) -> None:
        self.fly(CPUS_TURN)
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
                named = self._named(site, call)
                self.alarms.add(named, case, outcome, self.cases, experiment.operands())

    def _named(self, site: int, call: Invocation) -> Site:
        found = self.sites.all[site]
        tensors: list[Tensor] = list(call.tensors().values())
        return found._replace(module=found.module or self.sites.parameter(tensors))


def own_failure(error: Exception) -> Outcome:
    detail = f"mpsdiff could not repeat it ({messages.summary(error)[:150]})"
    return replace(unjudged(Reason.OWN_ERROR), detail=detail)
