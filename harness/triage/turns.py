"""Shares the time among tasks, so that a stubborn one keeps none of the others waiting for long."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from harness.triage.budget import Budget
from harness.triage.trials import Trials

# Does some of its work, and says whether that was all. Trials remember their outcomes, so a task
# that begins again soon stands where it stopped.
Task = Callable[[], bool]
_LEAST_SHARE = 1.0  # seconds


@dataclass
class _Waiting:
    task: Task
    grace: float
    is_done: bool = False

    def work(self) -> None:
        self.is_done = self.task()


@dataclass(frozen=True)
class Turns:
    """A task begins no trial after its share of the time, and is interrupted after its grace."""

    budget: Budget
    trials: Sequence[Trials]  # for each torch
    grace: float  # seconds. They double for a task each time that it is interrupted
    after_each: Callable[[], None]
    after_interruption: Callable[[], None]

    def one_round(self, works: Iterable[Callable[[], None]]) -> None:
        queue = deque(works)
        while queue and self.budget.left:
            share = self.budget.left / (len(queue) + 1)
            self._give_turn(queue.popleft(), share, self.grace)

    def until_done(self, tasks: Iterable[Task], seconds: float = math.inf) -> None:
        queue = deque(_Waiting(task, self.grace) for task in tasks)
        end = min(time.monotonic() + seconds, self.budget.end)
        while queue and (left := end - time.monotonic()) > 0:
            # Even the last task gets only half, which leaves time to write up what it found.
            share = left / (len(queue) + 1)
            waiting = queue.popleft()
            if not self._give_turn(waiting.work, share, waiting.grace):
                waiting.grace *= 2
            if not waiting.is_done:
                queue.append(waiting)

    def _give_turn(self, work: Callable[[], None], share: float, grace: float) -> bool:
        """Whether the work ended by itself."""
        share = max(share, _LEAST_SHARE)
        for trials in self.trials:
            trials.allow(share)
        has_ended = self.budget.run(work, share + grace)
        if not has_ended:
            self.after_interruption()
        self.after_each()
        return has_ended
