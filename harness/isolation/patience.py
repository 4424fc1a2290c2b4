"""How long to wait for the device, in a case that is like one that has hung."""

import math
from collections import defaultdict

from harness.isolation.repeats import Features, features_of
from harness.model.case import Case

LEAST_SECONDS = 2
TIMES_THE_SLOWEST = 10
TIMES_FOR_A_VERDICT = 3  # where the case will count as a hang, and not just as not run
LIKE_IN_SIZE = 4  # times the largest case that has ended
OPS_THAT_MAKE_A_RULE = 3  # a pattern that hung in so many is expected of any op


class Patience:
    """Learns through a whole run. The first hang of its kind always gets the full timeout."""

    def __init__(self) -> None:
        self._slowest: dict[str, float] = defaultdict(float)  # by op, in seconds
        self._largest: dict[str, int] = defaultdict(int)  # of its cases that ended, in bytes
        self._ops_that_hung: dict[Features, set[str]] = defaultdict(set)

    def note_time(self, case: Case, seconds: float) -> None:
        self._slowest[case.op] = max(self._slowest[case.op], seconds)
        self._largest[case.op] = max(self._largest[case.op], case.operand_bytes)

    def note_hang(self, op: str, pattern: Features) -> None:
        in_any_dtype = frozenset(each for each in pattern if each[0] != "dtype")
        self._ops_that_hung[in_any_dtype].add(op)

    def for_a_suspect(self, case: Case) -> float:
        return max(LEAST_SECONDS, math.ceil(TIMES_THE_SLOWEST * self._slowest[case.op]))

    def for_a_verdict(self, case: Case) -> float:
        return TIMES_FOR_A_VERDICT * self.for_a_suspect(case)

    def for_any(self, case: Case) -> float:
        """Infinite, unless a hang is to be expected of it."""
        return self.for_a_verdict(case) if self._may_hang(case) else math.inf

    def _may_hang(self, case: Case) -> bool:
        if not self._ops_that_hung:
            return False
        is_timed = case.operand_bytes <= LIKE_IN_SIZE * self._largest[case.op]
        if is_timed and any(case.op in ops for ops in self._ops_that_hung.values()):
            return True
        features = features_of(case)
        ops: set[str] = set()
        for pattern, hung in self._ops_that_hung.items():
            if pattern <= features:
                ops |= hung
        return case.op in ops or len(ops) >= OPS_THAT_MAKE_A_RULE
