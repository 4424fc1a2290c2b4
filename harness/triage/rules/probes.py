"""The cases that put a rule to the test: within it, and just outside each of its conditions."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from harness.triage.rules.calls import Call, Calls, Edit
from harness.triage.rules.conditions import Condition, Range, Remainder
from harness.triage.rules.facts import Fact, Facts, Scale

NEAR_MISSES = 16  # for each condition, besides one for each label
_AT_A_BOUND = 6  # cases just past a threshold
_CONTEXTS = 30  # cases within the rule, from which near misses are made
_SWEPT = 3  # failures from which every label is tried
_FOR_A_RIVAL = 16  # attempts
_ATTEMPTS = 5  # for each case that is wanted
_STEPS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 16, 24, 32, 32, 48, 64, 100, 128, 256, 512, 1024)


def is_control(condition: Condition, conditions: Sequence[Condition], facts: Facts) -> bool:
    """Whether a case breaks this condition, and no other that applies to it."""
    if condition.holds(facts):
        return False
    others = (each for each in conditions if each is not condition and each.fact in facts)
    return all(each.holds(facts) for each in others)


class Probes:
    def __init__(self, calls: Calls, conditions: Sequence[Condition], failures: list[Call]) -> None:
        """The failures are those within the rule. Those that are added later are used too."""
        self._calls = calls
        self._random = calls.random
        self._conditions = conditions
        self._failures = failures
        self._visited = list(failures[:1])  # cases within the rule, whether or not they were run
        self._breaking: dict[Condition, list[Edit]] = {}
        self._counts = list(dict.fromkeys(each.fact for each in conditions if _is_count(each)))

    def within(self, count: int) -> Iterator[Call]:
        """Small counts and round ones come first, as the likeliest to pass."""
        first = self._failures[0]
        for fact in self._counts:
            own = [each for each in self._conditions if each.fact is fact]
            small = (n for n in range(3, first.facts[fact]) if all(each.admits(n) for each in own))
            for target in (*islice(small, 1), 2 ** first.facts[fact].bit_length()):
                yield from self._kept_within([self._calls.aimed(first, fact, target)])
        yield from _some(count, self._random_within)

    def along_each_axis(self, call: Call) -> Iterator[Call]:
        """Those within the rule that differ from a case by one label."""
        for edits in self._calls.edits(call):
            yield from self._kept_within([self._calls.edited(call, edit) for edit in edits])

    def around(self, call: Call, count: int) -> Iterator[Call]:
        return _some(count, lambda: self._wandered(call, steps=2))

    def near_misses(self, condition: Condition) -> Iterator[Call]:
        if isinstance(condition, Range) and _is_count(condition):
            yield from self._past_the_bounds(condition)
        breaking = self._breaking[condition] = []
        others = self._random.sample(self._failures, min(_SWEPT - 1, len(self._failures)))
        for call in dict.fromkeys([self._failures[0], *others]):
            for edit, found in self._swept(call, condition):
                breaking.append(edit)
                yield found
        yield from _some(NEAR_MISSES, lambda: self._random_miss(condition, breaking))

    def around_a_control(self, control: Call, condition: Condition) -> Iterator[Call]:
        """With each label in turn, since another operand's layout, say, may do as well."""
        for edits in self._calls.edits(control):
            for call in filter(None, (self._calls.edited(control, edit) for edit in edits)):
                if is_control(condition, self._conditions, call.facts):
                    yield call

    def telling_apart(self, condition: Condition, rival: Condition) -> Iterator[Call]:
        """Near misses of a condition that fail if its rival is the true one."""
        both = Probes(self._calls, (*self._conditions, rival), self._failures)
        both._visited = self._visited  # a near miss is brought within the rival, if it can be
        breaking = self._breaking.get(condition, [])
        misses = (both._random_miss(condition, breaking) for _ in range(_FOR_A_RIVAL))
        return islice((each for each in misses if each and rival.holds(each.facts)), 3)

    def anywhere(self, count: int) -> Iterator[Call]:
        """Two conditions may hide each other's exceptions."""
        free = Probes(self._calls, (), self._failures)
        return _some(count, free._random_within)

    def with_count(self, call: Call, condition: Condition, value: int) -> Call | None:
        """A control for the condition, in which its fact has this value."""
        for attempt in range(_ATTEMPTS):
            found = self._calls.aimed(call, condition.fact, value, plainly=attempt == 0)
            found = self._as_control(found, condition)
            if found and found.facts.get(condition.fact) == value:
                return found
        return None

    def siblings_admit(self, condition: Condition, value: int) -> bool:
        others = (each for each in self._conditions if each is not condition)
        return all(each.admits(value) for each in others if each.fact is condition.fact)

    def _holds(self, call: Call) -> bool:
        return all(each.holds(call.facts) for each in self._conditions)

    def _kept_within(self, calls: list[Call | None]) -> Iterator[Call]:
        return (each for each in calls if each and self._holds(each))

    def _random_within(self) -> Call:
        """One walk goes on from another, so even a single failure leads to all kinds of cases."""
        start = self._random.choice(self._random.choice([self._failures, self._visited[-8:]]))
        self._visited.append(self._wandered(start, self._random.randint(2, 6)))
        return self._visited[-1]

    def _wandered(self, call: Call, steps: int) -> Call:
        """Steps that would leave the rule are not taken."""
        for _ in range(steps):
            moved = self._repaired(self._moved(call), self._conditions)
            if moved and self._holds(moved):
                call = moved
        return call

    def _moved(self, call: Call) -> Call | None:
        kind = self._random.random()
        if kind < 0.25 and self._counts:
            return self._aimed_within(call, self._random.choice(self._counts), self._conditions)
        return self._calls.reshaped(call) if kind < 0.55 else self._calls.relabelled(call)

    def _repaired(self, call: Call | None, conditions: Sequence[Condition]) -> Call | None:
        """With each count brought back within its conditions, where that can be done."""
        for condition in conditions:
            if call and _is_count(condition) and not condition.holds(call.facts):
                call = self._aimed_within(call, condition.fact, conditions)
        return call

    def _aimed_within(self, call: Call, fact: Fact, conditions: Sequence[Condition]) -> Call | None:
        own = [each for each in conditions if each.fact is fact]
        return self._aimed(call, fact, lambda value: all(each.admits(value) for each in own))

    def _aimed(self, call: Call, fact: Fact, wanted: Callable[[int], bool]) -> Call | None:
        numbers = (self._number(fact) for _ in range(200))
        target = next((each for each in numbers if each > 0 and wanted(each)), None)
        return None if target is None else self._calls.aimed(call, fact, target)

    def _number(self, fact: Fact) -> int:
        """Near a bound or a failure's value; often a multiple, since kernels work in tiles."""
        random = self._random
        centres = [random.choice(self._failures).facts[fact]]
        steps = [random.choice(_STEPS), 2 ** random.randint(1, max(centres[0], 2).bit_length())]
        for each in self._conditions:
            if isinstance(each, Range) and each.fact is fact:
                centres += [bound for bound in (each.low, each.high) if bound is not None]
            if isinstance(each, Remainder) and each.fact is fact:
                steps.append(each.modulus)
                steps += [each.modulus // prime for prime in (2, 3, 5) if not each.modulus % prime]
        centre, step = random.choice(centres), random.choice(steps)
        return random.choice(
            [
                centre + random.randint(-4, 4),
                centre + step * random.randint(-2, 2),
                (centre // step + random.randint(0, 3)) * step,
                (centre // step + 1) * step,
                random.randint(1, max(centre, 1)),
                random.randint(1, 3 * abs(centre) + 8),
            ]
        )

    def _past_the_bounds(self, condition: Range) -> Iterator[Call]:
        for bound, direction in ((condition.low, -1), (condition.high, 1)):
            if bound is None:
                continue
            beyond = (bound + direction * distance for distance in range(1, 4097))
            values = (each for each in beyond if each >= 0 and self.siblings_admit(condition, each))
            for order, value in enumerate(islice(values, 3)):
                for _ in range(1 if order else _AT_A_BOUND):
                    if found := self.with_count(self._context(), condition, value):
                        yield found

    def _swept(self, call: Call, condition: Condition) -> Iterator[tuple[Edit, Call]]:
        for edits in self._calls.edits(call):
            for edit in edits:
                if found := self._as_control(self._calls.edited(call, edit), condition):
                    yield edit, found

    def _context(self) -> Call:
        """Often a known failure, since the rule may not be whole."""
        while len(self._visited) < _CONTEXTS:
            self._random_within()
        return self._random.choice(self._random.choice([self._failures, self._visited]))

    def _random_miss(self, condition: Condition, breaking: list[Edit]) -> Call | None:
        call = self._context()
        kind = self._random.random()
        if _is_count(condition) and kind < 0.7:

            def breaks(value: int) -> bool:
                return not condition.admits(value) and self.siblings_admit(condition, value)

            found = self._aimed(call, condition.fact, breaks)
        elif breaking and kind < 0.8:
            found = self._calls.edited(call, self._random.choice(breaking))
        else:
            found = self._calls.reshaped(call)
        return self._as_control(found, condition)

    def _as_control(self, call: Call | None, condition: Condition) -> Call | None:
        if call is None or condition.holds(call.facts):
            return None
        others = [each for each in self._conditions if each.fact is not condition.fact]
        call = self._repaired(call, [each for each in others if each.fact in call.facts])
        return call if call and is_control(condition, self._conditions, call.facts) else None


def _is_count(condition: Condition) -> bool:
    return condition.fact.scale is Scale.COUNT


def _some(count: int, make: Callable[[], Call | None]) -> Iterator[Call]:
    attempts = (make() for _ in range(count * _ATTEMPTS))
    return islice(filter(None, attempts), count)
