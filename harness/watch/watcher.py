"""Follows the calls of a program: says which is in flight, and has some of them judged."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator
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
from harness.watch import second_pass
from harness.watch.alarms import Alarms
from harness.watch.duties import Duties
from harness.watch.journal import CPUS_TURN, DEVICES_TURN, IDLE, Journal, Seen, Sighting
from harness.watch.lookout import Lookout, Post, first_post, has_values
from harness.watch.repair import Repairs
from harness.watch.sampling import Attention, Sampler
from harness.watch.screening import Overwritten
from harness.watch.sightings import Spot
from harness.watch.sites import Sites

_KERNEL_ERRORS = (RuntimeError, TypeError, IndexError, ValueError)
_Experiments = dict[int | None, LiveExperiment]  # by position in a listwise call; else under None
_Outcomes = dict[int | None, Outcome]
_Flight = tuple[int, int, int]  # the state, the case and the site


@dataclass(slots=True)
class Signature:
    number: int  # in the journal; -1 where it has no case
    label: str
    excuse: str  # why it is not judged
    post: Post | None = None  # what the lookout sees of each call
    is_screened: bool = False
    attention: Attention = field(default_factory=Attention)


class _Nesting(threading.local):
    composite: Any = None  # the op that the present calls are part of
    site: int | None = None  # set while a faulty composite is run again, with every call judged


class Watcher:
    def __init__(self, device: Device, journal: Journal, duties: Duties) -> None:
        self.device = device
        self.journal = journal
        self.duties = duties
        self.sites = Sites(journal)
        self.sampler = Sampler(duties.every_call, no_call=duties.sought is not None)
        self.alarms = Alarms(journal, device.name)
        self.lookout = Lookout(journal, self.sites, device.type, waits=duties.screen)
        self.repairs = Repairs(journal, device.name) if duties.repair else None
        self.cases: list[Case] = []
        self.nesting = _Nesting()
        self.in_fork = False  # a data loader inherits the hooks, but must leave the journal alone
        self.round = 0  # how often it has begun anew
        self._signatures: dict[Any, Signature] = {}
        self._judged_this_round: list[Signature] = []
        self._suspects: set[str] = set()  # ops of which each call is judged, until one fails
        self._has_met_sought = False
        self._is_probing = False
        self._calls = 0
        self._flight: _Flight = IDLE, -1, -1

    def begin_anew(self) -> None:
        """For the next test, which must meet a fault although an earlier one has."""
        self.round += 1
        self._suspects = set(self.alarms.faulty_ops)
        while self._judged_this_round:
            self._judged_this_round.pop().attention = Attention()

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
        """Gives the device's own result, or raises its own error, unless it is to repair them."""
        self._calls += 1
        if signature.post is None and not signature.is_screened:
            return self._run_in_flight(call, signature, site)
        if signature.post is Post.OPERANDS:
            with self._unseen(call):
                self.lookout.before(self._spot(signature, site), call)
        returned = self._run_in_flight(call, signature, site)
        with self._unseen(call):
            spot = self._spot(signature, site)
            signature.post = self.lookout.after(spot, signature.post, call, returned)
        if self.duties.sought:
            self._end_if_past(self.duties.sought)
        return returned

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

    @contextlib.contextmanager
    def probing(self) -> Iterator[None]:
        """Meanwhile the calls are not the program's, and nor are their values."""
        repairs, self.repairs = self.repairs, None
        self._is_probing = True
        try:
            yield
        finally:
            self.repairs = repairs
            self._is_probing = False

    def _describe(self, call: Invocation, differentiated: bool, nested: bool) -> Signature:
        if not self._signatures and self.duties.random_states:
            second_pass.pin_device_randomness(self.duties.random_states, self.device.type)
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
        is_screened = self.duties.screen and has_values(call)
        return Signature(len(self.cases) - 1, call.label, excuse, first_post(call), is_screened)

    def _end_if_past(self, sought: Sighting) -> None:
        """A second pass ends once it has no more to find."""
        has_met = self.lookout.sightings.include(sought)
        if has_met and not self._has_met_sought:
            self._has_met_sought = True
            self.journal.write("has_met_sought", True)
        last_call = sought.call if has_met else second_pass.most_calls(sought)
        if self.lookout.sightings.has_blamed or self._calls >= last_call:
            second_pass.end(self.journal)

    def _spot(self, signature: Signature, site: int) -> Spot:
        return Spot(self._calls, signature.label, signature.number, site)

    def _unseen(self, call: Invocation) -> contextlib.AbstractContextManager[Any]:
        """For the watcher's own ops. Below autograd, no hook sees them anyway."""
        return hooks.aside() if call.op is self.nesting.composite else contextlib.nullcontext()

    def _run_in_flight(self, call: Invocation, signature: Signature, site: int) -> Any:
        outer = self.take_off(DEVICES_TURN, signature.number, site)
        try:
            if signature.excuse:
                self.journal.attended += 1
                self.journal.counts[signature.label, signature.excuse] += 1
            elif (
                self.nesting.site is not None
                or signature.label in self._suspects
                or self.sampler.wants(signature.attention)
            ):
                return self._run_judged(call, signature, site)
            if signature.is_screened:
                return self._run_screened(call, signature, site)
            try:
                return call.run()
            except Exception as error:
                return self._after_unprepared_error(call, signature, site, error)
        finally:
            self.land(outer)

    def _run_judged(self, call: Invocation, signature: Signature, site: int) -> Any:
        started = time.perf_counter()
        faults = self.alarms.faults
        self.journal.attended += 1
        # An error that an earlier call left behind is the program's, and not this call's.
        self.device.synchronize()
        experiments = self._prepare(call, signature, every_position=self.duties.every_call)
        try:
            self.fly(DEVICES_TURN)
            called = time.perf_counter()
            returned = call.run()
            self.device.synchronize()
            own_time = time.perf_counter() - called
        except Exception as error:
            return self._after_error(experiments if self._may_blame(faults) else {}, site, error)
        to_judge = experiments if self._may_blame(faults) else {}
        outcomes = self._judge_results(to_judge, returned, site)
        with hooks.aside():
            self.lookout.after_judging(self._spot(signature, site), experiments, outcomes)
        if self.repairs:
            is_composite = call.op is self.nesting.composite
            returned = self.repairs.of_results(experiments, outcomes, returned, is_composite)
        if not signature.attention.checks:
            self._judged_this_round.append(signature)
        self.sampler.spend(signature.attention, time.perf_counter() - started - own_time)
        self.journal.flush()
        return returned

    def _may_blame(self, faults_before: int) -> bool:
        """Not if a call within this one was faulty, and left as it was."""
        return self.alarms.faults == faults_before or self.repairs is not None

    def _run_screened(self, call: Invocation, signature: Signature, site: int) -> Any:
        """Judges the call, after it has run, if its results are worse than before at its line."""
        faults = self.alarms.faults
        with self._unseen(call):
            overwritten = Overwritten(call)
        try:
            returned = call.run()
        except Exception as error:
            return self._after_unprepared_error(call, signature, site, error)
        spot = self._spot(signature, site)
        with self._unseen(call):
            extreme = self.lookout.screen(spot, call, returned)
        if extreme:
            is_judged = not signature.excuse and self._may_blame(faults)
            with self._unseen(call), overwritten.restored():
                is_made = self.lookout.is_made_by(call, extreme)
                experiments = self._prepare(call, signature, True) if is_judged else {}
            self.journal.attended += is_judged
            outcomes = self._judge_results(experiments, returned, site).values()
            self.lookout.note(spot, call, extreme, is_made, outcomes, signature.excuse)
        return returned

    def _after_unprepared_error(
        self, call: Invocation, signature: Signature, site: int, error: Exception
    ) -> Any:
        """A call that raises has seldom changed its operands."""
        is_judged = signature.excuse in ("", RANDOM)
        experiments = self._prepare(call, signature, self.duties.every_call) if is_judged else {}
        return self._after_error(experiments, site, error)

    def _after_error(self, experiments: _Experiments, site: int, error: Exception) -> Any:
        """Raises it, unless it is repaired.

        Only some exceptions are a kernel's: a checkpoint stops its second forward with another.
        """
        if not experiments or not isinstance(error, _KERNEL_ERRORS):
            raise error
        first = next(iter(experiments.values()))
        outcome = self._judge(first.raised(error), site)
        if not self.repairs or outcome.status is not Status.FAIL:
            raise error
        return self.repairs.of_error(experiments, error, first.call.op is self.nesting.composite)

    def _prepare(
        self, call: Invocation, signature: Signature, every_position: bool
    ) -> _Experiments:
        self.fly(CPUS_TURN)
        experiments: _Experiments = {}
        try:
            with hooks.aside():
                for position, part in self._parts(call, signature.attention.checks, every_position):
                    case = cases.case_of(part, self.device.type)
                    experiments[position] = LiveExperiment(part, case)
        except Exception as error:
            self.journal.counts[signature.label, own_failure(error).detail] += 1
            return {}
        return experiments

    def _parts(
        self, call: Invocation, checks: int, every_position: bool
    ) -> Iterable[tuple[int | None, Invocation]]:
        """For a listwise call, one position of each signature; each check takes the next ones."""
        if not call.overload.listwise:
            return [(None, call)]
        parts = list(enumerate(call.positions()))
        turn = checks % len(parts)
        by_signature = {}
        for position, part in reversed(parts[turn:] + parts[:turn]):
            by_signature[self.signature(part).number] = position, part
        return parts if every_position else by_signature.values()

    def _judge_results(self, experiments: _Experiments, returned: Any, site: int) -> _Outcomes:
        outcomes = {}
        for position, experiment in experiments.items():
            is_part = position is not None and returned is not None
            own = returned[position:][:1] if is_part else returned
            outcomes[position] = self._judge(experiment.returned(own), site)
        return outcomes

    def _judge(self, experiment: LiveExperiment, site: int) -> Outcome:
        self.fly(CPUS_TURN)
        call, case = experiment.call, experiment.case
        try:
            with hooks.aside():
                outcome = judge(experiment)
        except Exception as error:
            outcome = own_failure(error)
        if outcome.status is Status.FAIL:
            self._suspects.discard(case.op)
            is_composite = call.op is self.nesting.composite
            if is_composite and self._is_due_to_an_inner_call(experiment, site):
                return outcome
        if self.alarms.is_news(self.sites.all[site], case, outcome):
            with hooks.aside():
                named = self._named(site, call)
                values = experiment.operands()
                self.alarms.add(named, case, outcome, self.cases, values, self._is_probing)
        return outcome

    def _is_due_to_an_inner_call(self, experiment: LiveExperiment, site: int) -> bool:
        if self.repairs:  # each has been judged, and set right
            return False
        with hooks.aside():
            again = experiment.snapshot.rebuild(home=True)
        return self.inner_call_fails(experiment.call.op, site, again.run)

    def _named(self, site: int, call: Invocation) -> Site:
        found = self.sites.all[site]
        tensors: list[Tensor] = list(call.tensors().values())
        return found._replace(module=found.module or self.sites.parameter(tensors))


def own_failure(error: Exception) -> Outcome:
    detail = f"mpsdiff could not repeat it ({messages.summary(error)[:150]})"
    return replace(unjudged(Reason.OWN_ERROR), detail=detail)
