"""What a new entry is tied to: torch always; macOS, the chip and the VM where they can matter."""

import glob
from collections.abc import Sequence
from dataclasses import replace

from harness.expectations.entry import Cause, When
from harness.expectations.ranges import Range, parse_range, version_of
from harness.model import messages
from harness.model.kinds import Family, Kind
from harness.model.messages import Category
from harness.model.outcome import Outcome
from harness.model.platform import Platform


def where_it_will_recur(platform: Platform, failures: Sequence[Outcome]) -> When:
    when = from_now_on(platform)
    if not failures or not all(map(_is_the_hosts_doing, failures)):
        return when
    when = replace(when, chip=(), vm=None)
    return replace(when, macos=()) if all(map(_is_on_every_macos, failures)) else when


def from_now_on(platform: Platform) -> When:
    """This platform, and its later updates."""
    when = When(torch=_since(platform.torch), settings=dict(platform.settings))
    if platform.device != "mps":
        return when
    chip = (glob.escape(platform.chip),) if platform.chip else ()
    return replace(when, macos=_since(platform.macos), chip=chip, vm=platform.vm)


def _since(text: str | None) -> tuple[Range, ...]:
    version = version_of(text or "")
    return (parse_range(f">={version}"),) if version else ()


def _is_the_hosts_doing(failure: Outcome) -> bool:
    """Whether torch's own code decides it, and no GPU, driver or compiler."""
    kind = failure.kind
    if kind is None or Cause.of(failure):
        return False
    if kind.family is Family.EXCEPTION:
        return failure.known.category not in (Category.INTERNAL, Category.MEMORY)
    return kind in (Kind.FELL_BACK, Kind.WRONG_METADATA, Kind.DID_NOT_RAISE)


def _is_on_every_macos(failure: Outcome) -> bool:
    """torch takes other paths on other versions of macOS, but says so when it refuses for one."""
    is_lack = failure.kind is not None and failure.kind.is_lack
    return is_lack and not messages.names_macos(failure.known.said)
