"""What history keeps of a cell: enough to tell what changed, without the ids of the passes."""

import base64
import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from harness.model.ids import EXIT_CHECK
from harness.model.kinds import Kind
from harness.model.outcome import Outcome
from harness.model.status import Reason, Status
from harness.results.diff import SOUND, has_grown


class RecordedFailure(NamedTuple):
    kind: str
    digest: str
    share: float
    since: str  # the night on which it was first seen


class CellRecord(NamedTuple):
    plan: int = 0  # a checksum of the cases' ids and digests
    judged: int = 0
    unjudged: str = "0"  # in hexadecimal, a bit for each case in the order of ids
    worst: float = 0.0  # the largest share of its bound that a passing case used
    failures: Mapping[str, Sequence[Any]] = {}  # by id, as JSON has them; see `failure`
    tells_refusals: bool = False  # from passes, which format 1 did not
    # Of the cases that did not fail, to know them in a plan that has changed. Old nights lack it.
    fingerprints: str = ""

    def failure(self, case_id: str) -> RecordedFailure:
        return RecordedFailure(*self.failures[case_id])

    def failed_outcome(self, case_id: str) -> Outcome:
        kind, digest, share, _ = self.failure(case_id)
        return Outcome(case_id, Status.FAIL, Kind(kind), share=share, digest=digest)


def _fingerprint(outcome: Outcome, status: Status) -> int:
    return zlib.crc32(" ".join((outcome.id, outcome.digest, status)).encode(errors="replace"))


def _packed(fingerprints: Iterable[int]) -> str:
    numbers = list(fingerprints)
    return base64.b64encode(struct.pack(f"<{len(numbers)}I", *numbers)).decode()


def _unpacked(text: str) -> set[int]:
    return {number for (number,) in struct.iter_unpack("<I", base64.b64decode(text))}


class FixedPlan:
    """Tonight's outcomes of one cell, without the seeded ones."""

    def __init__(self, shown: Mapping[str, Outcome]) -> None:
        self.outcomes = {key: each for key, each in sorted(shown.items()) if not each.seeded}
        self._planned = [each for each in self.outcomes.values() if each.check != EXIT_CHECK]
        identities = "".join(f"{each.id}{each.digest}" for each in self._planned)
        self._plan = zlib.crc32(identities.encode(errors="replace"))
        self._unjudged = [at for at, each in enumerate(self._planned) if not each.status.is_judged]
        self._judged = len(self._planned) - len(self._unjudged)
        inexact = (each for each in self._planned if each.share > 0 and each.status is Status.PASS)
        # The pass that is nearest to its bound.
        self.nearest = max(inexact, key=lambda each: each.share, default=None)

    def is_as_in(self, earlier: CellRecord) -> bool:
        return earlier.plan == self._plan

    def baseline(self, earlier: CellRecord) -> dict[str, Outcome]:
        """The earlier outcomes that a record proves, for the cases that may have changed."""
        known = {each.id: each for each in self._once_sound(earlier)}
        known |= {key: earlier.failed_outcome(key) for key in earlier.failures}
        if not self.is_as_in(earlier):
            return known
        unjudged = int(earlier.unjudged, 16)
        passed = Status.PASS  # looked up once, as this loop runs over millions of cases
        reason = None if earlier.tells_refusals else Reason.PASS_OR_REFUSAL
        for at, outcome in enumerate(self._planned):
            if unjudged and unjudged >> at & 1:
                if not outcome.status.is_judged:  # no news, even if its failure was carried over
                    known.pop(outcome.id, None)
            elif outcome.status is not passed:
                known.setdefault(outcome.id, Outcome(outcome.id, passed, reason=reason))
            elif outcome.share > earlier.worst and has_grown(earlier.worst, outcome.share):
                known.setdefault(outcome.id, Outcome(outcome.id, passed, share=earlier.worst))
        return known

    def _once_sound(self, earlier: CellRecord) -> Iterator[Outcome]:
        """The earlier outcomes of those that do not pass tonight, and did not fail then."""
        passed = Status.PASS
        others = [each for each in self._planned if each.status is not passed]
        fingerprints = _unpacked(earlier.fingerprints) if others else set()
        for outcome in others:
            for status in SOUND:
                if _fingerprint(outcome, status) in fingerprints:
                    yield Outcome(outcome.id, status)

    def shortfall(self, earlier: CellRecord) -> int:
        """How many fewer cases were judged, where the record cannot name them."""
        if self.is_as_in(earlier):
            return 0
        judged = self._judged
        if not earlier.tells_refusals:
            judged += sum(each.status is Status.REFUSED for each in self._planned)
        return max(earlier.judged - judged, 0)

    def record(
        self, earlier: CellRecord | None, first_seen: Mapping[str, str], is_partial: bool
    ) -> CellRecord:
        """What did not run tonight is carried over, for the next night to compare with."""
        failures = self._carried_over(earlier, is_partial) if earlier else {}
        for key, since in first_seen.items():
            outcome = self.outcomes[key]
            failures[key] = RecordedFailure(str(outcome.kind), outcome.digest, outcome.share, since)
        if earlier and is_partial:
            return earlier._replace(failures=failures)
        unjudged = f"{sum(1 << at for at in self._unjudged):x}"
        worst = self.nearest.share if self.nearest else 0.0
        sound = (each for each in self._planned if each.status in SOUND)
        return CellRecord(
            self._plan,
            self._judged,
            unjudged,
            worst,
            failures,
            tells_refusals=True,
            fingerprints=_packed(_fingerprint(each, each.status) for each in sound),
        )

    def _carried_over(self, earlier: CellRecord, is_partial: bool) -> dict[str, RecordedFailure]:
        def is_open(key: str) -> bool:
            outcome = self.outcomes.get(key)
            if outcome is None:
                return is_partial
            return not outcome.status.is_judged and outcome.status is not Status.REFUSED

        return {key: earlier.failure(key) for key in earlier.failures if is_open(key)}
