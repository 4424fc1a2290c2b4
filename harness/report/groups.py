"""The news of an op, in groups: the rows of the page's first screen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from harness.report.columns import Column
from harness.report.square import Note, Square, Squares

_MOST_DETAIL = 300  # characters


@dataclass
class Portion:
    """The part of a group that lies in one square. The page's filters choose among these."""

    column: int
    dtype: str
    cases: int  # 0 if that is unknown
    example: str  # the shortest id, if any is known
    detail: str
    listed: bool  # whether the lists excuse every one


@dataclass
class Group:
    """The cases of one op that share a topic and a kind."""

    topic: str
    op: str
    kind: str
    portions: list[Portion] = field(default_factory=list)

    @property
    def cases(self) -> Counter[int]:
        """By column."""
        counts: Counter[int] = Counter()
        for portion in self.portions:
            counts[portion.column] += portion.cases
        return counts

    @property
    def dtypes(self) -> list[str]:
        return list(dict.fromkeys(portion.dtype for portion in self.portions))

    @property
    def detail(self) -> str:
        return self._simplest.detail

    @property
    def _simplest(self) -> Portion:
        return min(self.portions, key=lambda each: (not each.example, len(each.example)))

    def as_data(self) -> dict[str, Any]:
        return {
            "topic": self.topic,
            "op": self.op,
            "kind": self.kind,
            "cases": self.cases,
            "dtypes": self.dtypes,
            "example": self._simplest.example,
            "detail": self.detail,
            "listed": all(portion.listed for portion in self.portions),
            "portions": [vars(portion) for portion in self.portions],
        }


def groups_of_op(op: str, squares: Squares, columns: Sequence[Column]) -> list[Group]:
    groups: dict[tuple[str, str], Group] = {}
    for dtype, row in squares.items():
        for index, square in enumerate(row):
            if columns[index].is_baseline:
                continue
            for key, portion in _portions(square, index, dtype).items():
                topic, kind = key
                groups.setdefault(key, Group(topic, op, kind)).portions.append(portion)
    return list(groups.values())


def _portions(square: Square, column: int, dtype: str) -> dict[tuple[str, str], Portion]:
    """By topic and kind."""
    found: dict[tuple[str, str], Portion] = {}
    for note in filter(_is_news, square.notes):  # the shortest id comes first
        key = note.topic, note.kind
        if key not in found:
            detail = _detail(note)[:_MOST_DETAIL]
            found[key] = Portion(column, dtype, 0, note.id, detail, listed=True)
        found[key].cases += 1
        found[key].listed &= note.is_listed
    unnamed = square.unnamed["missing"]
    if square.is_partial or unnamed:
        found.setdefault(("missing", ""), Portion(column, dtype, 0, "", "", listed=False))
        found["missing", ""].cases += unnamed
    return found


def _is_news(note: Note) -> bool:
    return note.topic not in ("known", "unjudged") and not note.is_a_dropped_pass


def _detail(note: Note) -> str:
    now, before = note.outcome, note.before
    if now and before and note.topic == "grew":
        return f"the error went from {before.share:.3g} to {now.share:.3g} of its bound"
    if now and note.topic == "changed":
        if before and before.kind and before.kind is not now.kind:
            return f"was {before.kind}; now {now.detail}"
        if note.judgement and note.judgement.entries:
            return f"listed as {note.judgement.entries[0].expectation}; now {now.detail}"
    return now.detail if now else "not in these runs"
