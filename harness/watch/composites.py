"""Judges linear, attention, LSTM and the like whole, whichever overloads the device reaches.

What the program's own call cannot show is probed: the same signature runs once as a case, with
made-up values. That covers attention with dropout, and a backward that reads what only the device's
forward knows how to save.
"""

import warnings
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

from harness.execution.device import Device
from harness.execution.execution import Execution, Side
from harness.judge.spec_case import run_case
from harness.live import hooks
from harness.live.invocation import Invocation
from harness.live.overloads import RANDOM
from harness.model.case import Case
from harness.model.evidence import Role
from harness.model.ids import parse_id
from harness.model.outcome import Outcome
from harness.model.status import Status
from harness.model.wire import Phase
from harness.watch.journal import CPUS_TURN, DEVICES_TURN
from harness.watch.watcher import Signature, Watcher, own_failure

_Probe = tuple[int, bool]  # a signature's number, and whether its backward is asked for


class _Followed(Device):
    """Tells the journal which side of a probe is running."""

    def __init__(self, watcher: Watcher) -> None:
        super().__init__(watcher.device.name)
        self.watcher = watcher

    def enter(self, phase: Phase) -> None:
        self.watcher.fly(DEVICES_TURN if phase in (Phase.FORWARD, Phase.BACKWARD) else CPUS_TURN)


class Composites:
    def __init__(self, watcher: Watcher) -> None:
        self.watcher = watcher
        self.device = _Followed(watcher)
        self._probes = self.device.type != "cpu" and not watcher.duties.sought
        self._probed: set[_Probe] = set()
        self._failed_in_round: dict[_Probe, int] = {}
        self._faulty: set[int] = set()  # signatures that a probe blamed

    def on_call(self, call: Invocation) -> Any:
        watcher = self.watcher
        if not watcher.follows(call) or not self._settle_autocast(call):
            return call.run()
        site, _ = watcher.sites.here(below_autograd=False)
        wants_gradient = torch._C._any_requires_grad(*call.arguments.values())
        differentiated = wants_gradient and torch.is_grad_enabled()
        signature = watcher.signature(call, differentiated)
        number = signature.number
        is_probed = self._probes and number >= 0 and call.overload.spec.probe
        if is_probed and watcher.repairs:  # afterwards would be too late
            self._probe_ahead(call.op, signature, site, differentiated)
            if number in self._faulty:
                return watcher.repairs.of_composite(call)
        watcher.nesting.composite = call.op
        try:
            returned = watcher.run(call, signature, site)
        finally:
            watcher.nesting.composite = None
        if is_probed and signature.excuse == RANDOM:
            self._probe(call.op, number, site, backward=False)
        if is_probed and differentiated and self._is_due((number, True)):
            self._probe_in_backward(call.op, number, site, returned)
        return returned

    def _is_due(self, probe: _Probe) -> bool:
        """Once; and if it fails, again whenever the watcher has begun anew."""
        if probe not in self._probed:
            return True
        return self._failed_in_round.get(probe, self.watcher.round) != self.watcher.round

    def _probe_ahead(self, op: Any, signature: Signature, site: int, differentiated: bool) -> None:
        if signature.excuse == RANDOM:
            self._probe(op, signature.number, site, backward=False)
        if differentiated:
            self._probe(op, signature.number, site, backward=True)

    def _settle_autocast(self, call: Invocation) -> bool:
        """Whether the kernel's dtypes are known. If not, only the calls within are judged."""
        device = self.device.type
        if not (torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)):
            return True
        key = getattr(torch._C.DispatchKey, f"Autocast{device.upper()}", None)
        if key is None or not call.op.has_kernel_for_dispatch_key(key):
            return call.overload.spec.autocast == "keeps"
        if call.overload.spec.autocast == "lowers":
            call.lowered = torch.get_autocast_dtype(device)
        return call.lowered is not None

    def _probe_in_backward(self, op: Any, number: int, site: int, returned: Any) -> None:
        """Only once the program asks for this gradient."""
        for result in tree_leaves(returned):
            # A view's own node is dropped if the view is written to.
            base = result._base if isinstance(result, Tensor) and result._is_view() else result
            if node := getattr(base, "grad_fn", None):
                node.register_prehook(lambda _: self._probe(op, number, site, backward=True))

    def _probe(self, op: Any, number: int, site: int, backward: bool) -> None:
        watcher = self.watcher
        probe = number, backward
        if not self._is_due(probe) or watcher.journal.closed:
            return
        self._probed.add(probe)
        self._failed_in_round.pop(probe, None)
        case = watcher.cases[number] if backward else _forward_only(watcher.cases[number])
        in_flight = watcher.sites.in_backward(site) if backward else site
        outer = watcher.take_off(CPUS_TURN, number, in_flight)
        try:
            self._judge_probe(op, probe, case, site)
        finally:
            watcher.land(outer)

    def _judge_probe(self, op: Any, probe: _Probe, case: Case, site: int) -> None:
        watcher = self.watcher
        outcome = self._outcome(case)
        if case.gradient and outcome.known.role is not Role.RETURNED:
            site = watcher.sites.in_backward(site)
        if outcome.status is Status.FAIL:
            self._failed_in_round[probe] = watcher.round
            with watcher.probing():
                if watcher.inner_call_fails(op, site, lambda: self._perform(case)):
                    return
            self._faulty.add(probe[0])
        if outcome.status not in (Status.PASS, Status.FAIL, Status.HARNESS_ERROR):
            outcome.detail = f"its probe was {outcome.status}"
        if watcher.alarms.is_news(watcher.sites.all[site], case, outcome):
            with hooks.aside():
                watcher.alarms.add(
                    watcher.sites.all[site], case, outcome, [], None, is_made_up=True
                )

    def _outcome(self, case: Case) -> Outcome:
        try:
            with hooks.aside(), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return run_case(case, self.device)
        except Exception as error:
            return own_failure(error)

    def _perform(self, case: Case) -> None:
        with torch.enable_grad():
            Execution(case, Side.on(self.device), self.device).run()


def _forward_only(case: Case) -> Case:
    case_id = parse_id(case.id).changed({"check": "forward"})
    return replace(case, id=str(case_id), check="forward", gradient=None)
