"""How well a cell serves those who call its op. The lists excuse nothing here."""

from collections.abc import Iterable, Set

from harness import checks
from harness.checks.forward import Forward
from harness.model.evidence import Role
from harness.model.ids import trusted_id
from harness.model.outcome import Outcome
from harness.model.status import Reason


def faults_among(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The valid calls that failed, or were refused."""
    return [each for each in outcomes if _falls_short(each) and _is_valid(each.check)]


def support_level(faults: list[Outcome], passed_checks: Set[str], is_partial: bool) -> str:
    passed = set(filter(_is_valid, passed_checks))
    if not faults:
        return "works" if passed and not is_partial else "untested"
    forward_fails = any(each.check == Forward.name for each in faults)
    if not passed or (forward_fails and Forward.name not in passed):
        return "unsupported" if all(map(_is_lacking, faults)) else "broken"
    only_gradients = all(checks.named(check_at_fault(each)).derivatives for each in faults)
    return "forward-only" if only_gradients else "partly"


def check_at_fault(fault: Outcome) -> str:
    """A case that takes gradients compares the forward results first, and may fail there."""
    is_in_forward = checks.named(fault.check).derivatives and fault.known.role is Role.RETURNED
    return Forward.name if is_in_forward else fault.check


def _is_valid(check: str) -> bool:
    return not checks.named(check).is_invalid


def _falls_short(outcome: Outcome) -> bool:
    if outcome.kind:
        return True
    return outcome.reason is Reason.DEVICE_REFUSES and _is_an_ordinary_call(outcome)


def _is_an_ordinary_call(outcome: Outcome) -> bool:
    """One in no special mode, with its operands in the cell's own dtype and on the device."""
    axes = trusted_id(outcome.id).point
    has_an_odd_operand = any(axis.endswith((".dtype", ".shape")) for axis in axes)
    return not has_an_odd_operand and not checks.named(outcome.check).is_mode


def _is_lacking(fault: Outcome) -> bool:
    """A refusal has no kind."""
    return fault.kind is None or fault.kind.is_lack
