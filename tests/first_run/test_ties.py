"""A baseline from one Mac holds on another, for what torch's own code decides."""

import pytest

from harness.model.evidence import Evidence
from harness.model.kinds import Kind
from harness.model.messages import Raised
from tests.expectations.nights import mac

HOSTED = mac(macos="15.7", chip="Apple M1", vm=True)
OTHER_CHIP = mac(macos="15.7", chip="Apple M3")
OTHER_MACOS = mac(macos="26.1", chip="Apple M3")


def failing(kind, message):
    category = Raised.of(RuntimeError(message)).category
    evidence = Evidence(message=message, category=category)
    return lambda facts: {"kind": kind, "detail": message, "evidence": evidence}


@pytest.mark.parametrize(
    ("kind", "message", "holds_on"),
    [
        (Kind.UNSUPPORTED, "MPS does not support ceil", [OTHER_CHIP, OTHER_MACOS]),
        (Kind.FELL_BACK, "Falling back on CPU", [OTHER_CHIP, OTHER_MACOS]),
        (Kind.UNSUPPORTED, "ceil requires macOS 26", [OTHER_CHIP]),
        (Kind.RAISED, "view size is not compatible", [OTHER_CHIP]),
        (Kind.DID_NOT_RAISE, "", [OTHER_CHIP]),
        (Kind.RAISED, "Failed to created pipeline state object", []),
        (Kind.WRONG_VALUES, "", []),
        (Kind.CRASH, "failed assertion", []),
    ],
)
def test_an_entry_is_tied_only_to_what_can_matter(night, kind, message, holds_on):
    def run(platform):
        return night.run(failing(kind, message), platform, tier="smoke")

    night.update(run(HOSTED))
    night.check(run(HOSTED))
    for platform in (OTHER_CHIP, OTHER_MACOS):
        night.check(run(platform), code=0 if platform in holds_on else 1)


@pytest.mark.parametrize("passing", [OTHER_CHIP, mac(macos="14.7"), mac(macos="27.0")])
def test_runs_that_disagree_tie_it_after_all(night, passing):
    lacking = failing(Kind.UNSUPPORTED, "MPS does not support ceil")
    runs = night.run(lacking, HOSTED, tier="smoke"), night.run(platform=passing, tier="smoke")
    night.update(*runs)
    night.check(*runs)


def test_diff_shows_an_undeclared_kernel_that_comes_or_goes(night):
    undeclared = {"kind": Kind.UNSUPPORTED, "evidence": Evidence(undeclared="ceil.out")}
    without, having = night.run(lambda facts: undeclared, tier="smoke"), night.run(tier="smoke")
    night.check(without)
    assert "fixed" in night.command("diff", without, having)
    assert "pass -> unsupported" in night.command("diff", having, without, code=1)
