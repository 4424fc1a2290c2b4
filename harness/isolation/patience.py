"""How long to wait for the device, in a case that is like one that has hung."""

import math
from collections import defaultdict
from collections.abc import Iterable

from harness.isolation.repeats import Features, features_of
from harness.model.case import Case

LEAST_SECONDS = 2
TIMES_THE_SLOWEST = 10
TIMES_FOR_A_VERDICT = 3  # where the case will count as a hang, and not just as not run
OPS_THAT_MAKE_A_RULE = 3  # a pattern that hung in so many is expected of any op


class Patience:
    """Learns through a whole run. The first hang of its pattern always gets the full timeout."""

    def __init__(self) -> None:
        self._slowest: dict[str, float] = defaultdict(float)  # by op
        self._ops_that_hung: dict[Features, set[str]] = defaultdict(set)

    def note_time(self, case: Case, seconds: float) -> None:
        self._slowest[case.op] = max(self._slowest[case.op], seconds)

    def note_hangs(self, op: str, patterns: Iterable[Features]) -> None:
        for pattern in patterns:
            in_any_dtype = frozenset(each for each in pattern if each[0] != "dtype")
            self._ops_that_hung[in_any_dtype].add(op)

    def for_a_suspect(self, case: Case) -> float:
        return max(LEAST_SECONDS, math.ceil(TIMES_THE_SLOWEST * self._slowest[case.op]))

    def for_a_verdict(self, case: Case) -> float:
        return TIMES_FOR_A_VERDICT * self.for_a_suspect(case)

    def for_any(self, case: Case) -> float:
        """Infinite, unless its like has hung in an earlier cell."""
        if not self._ops_that_hung:
            return math.inf
        features, ops = features_of(case), set()
        for pattern, hung in self._ops_that_hung.items():
            if pattern <= features:
                ops |= hung
        is_expected = case.op in ops or len(ops) >= OPS_THAT_MAKE_A_RULE
        return self.for_a_verdict(case) if is_expected else math.inf
