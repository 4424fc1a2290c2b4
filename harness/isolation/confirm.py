"""Tries a failure again, to tell whether it is the case's own, an earlier case's, or chance."""

import math

from harness.isolation.child import Death
from harness.isolation.nursery import DeviceLost
from harness.isolation.patience import Patience
from harness.isolation.runner import Runner
from harness.isolation.seat import outcome_of
from harness.model import messages
from harness.model.case import Case
from harness.model.kinds import Kind
from harness.model.outcome import Outcome, unjudged
from harness.model.status import Reason
from harness.model.wire import TryOnCpu

# Once a cell has a failure of its own it is red, so telling the others apart is worth few children.
MORE_CHILDREN = 3

Fault = tuple[str, Kind | None, str]  # the op, the kind and the message's signature


def _fault(outcome: Outcome) -> Fault:
    return outcome.op, outcome.kind, messages.signature(outcome.known.said)


class Confirmer:
    """One witness child serves many failures. It counts as fresh for an op that it has not run.

    A pass there is proof enough that a failure is not the case's own. Where it fails again in a
    witness that has run the op, a new witness is started, unless that fault is confirmed already.
    """

    def __init__(self, runner: Runner, patience: Patience) -> None:
        self._runner = runner
        self._patience = patience
        self._confirmed: set[Fault] = set()
        self._unsteady_ops: set[str] = set()
        self._children_left = MORE_CHILDREN

    def begin_cell(self) -> None:
        self._children_left = MORE_CHILDREN

    def confirm(self, case: Case, outcome: Outcome, earlier: list[str]) -> Outcome:
        assert outcome.kind is not None
        if outcome.kind.is_lack or outcome.known.alone is not None:
            return outcome
        try:
            if outcome.kind.is_fatal:
                return self._confirm_fatal(case, outcome, earlier)
            return self._confirm(case, outcome, earlier)
        except DeviceLost:  # the outcome is still to be recorded; the next case will stop the run
            return outcome

    def _confirm(self, case: Case, outcome: Outcome, earlier: list[str]) -> Outcome:
        witness = self._runner.witness
        was_fresh = case.op not in witness.ops
        fails = self._fails_in_the_witness(case)
        if fails and not was_fresh:
            if not self._deserves_a_child(outcome):
                return outcome
            witness.vacate(troubled=False)
            fails = self._fails_in_the_witness(case)
        self._record(outcome, fails, earlier)
        if not fails and self._runner.main.history:
            outcome.own_evidence().again = self._runner.run(case).kind is not None
        return outcome

    def _confirm_fatal(self, case: Case, outcome: Outcome, earlier: list[str]) -> Outcome:
        """Each try may cost a child, or a whole timeout, so a fault gets one."""
        if _fault(outcome) in self._confirmed:
            return outcome
        if case.op in self._runner.witness.ops:
            self._runner.witness.vacate(troubled=False)
        # A hang has had its whole timeout, and counts whatever the witness says.
        patience = self._patience.for_a_verdict(case) if outcome.kind is Kind.HANG else math.inf
        fails = self._fails_in_the_witness(case, patience)
        if fails and outcome.kind and outcome.kind.is_death and self._cpu_dies_alike(case, outcome):
            blamed = unjudged(Reason.CPU_FAILS_ALIKE, outcome.detail, outcome.evidence)
            return blamed.stamped(case)
        self._record(outcome, fails, earlier)
        return outcome

    def _fails_in_the_witness(self, case: Case, patience: float = math.inf) -> bool:
        return self._runner.run(case, self._runner.witness, patience=patience).kind is not None

    def _cpu_dies_alike(self, case: Case, outcome: Outcome) -> bool:
        timeout = self._runner.timeout_for(case)
        try:
            self._runner.main.ask(TryOnCpu(case, with_layouts=True), timeout)
        except Death as death:
            own = outcome_of(death).stamped(case)
            return _fault(own) == _fault(outcome) and own.known.signal == outcome.known.signal
        return False

    def _deserves_a_child(self, outcome: Outcome) -> bool:
        if _fault(outcome) not in self._confirmed:
            return True
        if outcome.op not in self._unsteady_ops or not self._children_left:
            return False
        self._children_left -= 1
        return True

    def _record(self, outcome: Outcome, alone: bool, earlier: list[str]) -> None:
        outcome.own_evidence().alone = alone
        if alone:
            self._confirmed.add(_fault(outcome))
        else:
            outcome.own_evidence().earlier = earlier
            self._unsteady_ops.add(outcome.op)
