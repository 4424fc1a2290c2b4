"""What can be said of a tensor's strides and offset."""

from collections.abc import Callable
from typing import NamedTuple

from harness.model.layout import CONJUGATED, Layout, Shape, dense

# How a reader would make each of the harness's layouts.
_WORDS = {
    "offset": "at a storage offset",
    "sliced": "at an aligned storage offset",
    "detached": "at a storage offset, detached",
    "transposed": "`x.mT`",
    "stepped": "`x[..., ::2]`",
    "stepped_rows": "`x[::2]`",
    "narrowed": "`x[..., 1:-2]`",
    "chunk": "`x[:, 1:-2]`",
    "channels_last": "channels-last",
    "channels_last_chunk": "`x[:, 1:-2]` of channels-last",
    "permuted": "all dimensions reversed",
    "expanded": "expanded along dimension 0",
    "expanded_last": "expanded along dimension -1",
    "expanded_all": "expanded from one element",
    "overlapping": "windows of `unfold`",
    "unsqueezed": "sliced, then unsqueezed",
    "conjugated": "`x.conj()`",
    "conjugated_transposed": "`x.mH`",
    "negated": "lazily negated",
    "sum": "that of `.sum()`",
}


class LaidOut(NamedTuple):
    layout: Layout
    shape: Shape

    @property
    def words(self) -> str:
        name = self.layout.name
        if name == "stated":
            return f"strides {self.layout.strides}"
        return _WORDS.get(name, name.replace("_", " "))

    @property
    def is_contiguous(self) -> bool:
        return 0 in self.shape or self._has_order(range(len(self.shape)))

    @property
    def is_channels_last(self) -> bool:
        rank = len(self.shape)
        return rank > 2 and not self.is_contiguous and self._has_order([0, *range(2, rank), 1])

    @property
    def is_transposed(self) -> bool:
        last = len(self.shape) - 1
        order = [*range(last - 1), last, last - 1]
        return last > 0 and not self.is_contiguous and self._has_order(order)

    @property
    def has_offset(self) -> bool:
        return bool(self.layout.offset)

    @property
    def has_gaps(self) -> bool:
        return self.layout.span(self.shape) > Layout("", dense(self.shape)).span(self.shape)

    def _has_order(self, order: range | list[int]) -> bool:
        dimensions = zip(self.shape, self.layout.strides, dense(self.shape, order))
        return all(size == 1 or stride == wanted for size, stride, wanted in dimensions)


class Property(NamedTuple):
    words: str
    holds: Callable[[LaidOut], bool]
    code: str  # Python, about the tensor `{x}`
    cost: float = 0.9  # of two that fit, the cheaper is named: the wider, or else the plainer
    opposite: str = ""


PROPERTIES = (
    Property(
        "is not contiguous",
        lambda each: not each.is_contiguous,
        "not {x}.is_contiguous()",
        cost=0.8,
        opposite="is contiguous",
    ),
    Property(
        "has a storage offset",
        lambda each: each.has_offset,
        "{x}.storage_offset() > 0",
        cost=0.8,
        opposite="has no storage offset",
    ),
    Property(
        "is not contiguous, or has a storage offset",
        lambda each: each.has_offset or not each.is_contiguous,
        "(not {x}.is_contiguous() or {x}.storage_offset() > 0)",
    ),
    Property(
        "is contiguous with a storage offset",
        lambda each: each.has_offset and each.is_contiguous,
        "{x}.is_contiguous() and {x}.storage_offset() > 0",
    ),
    Property("has a stride of 0", lambda each: 0 in each.layout.strides, "0 in {x}.stride()", 0.85),
    Property(
        "has a stride of 0 in dimension 0",
        lambda each: each.layout.strides[:1] == (0,),
        "{x}.stride()[:1] == (0,)",
    ),
    Property(
        "has a stride of 0 in every dimension",
        lambda each: not any(each.layout.strides),
        "not any({x}.stride())",
    ),
    Property(
        "has a last stride other than 1",
        lambda each: each.layout.strides[-1:] not in ((), (1,)),
        "{x}.stride()[-1:] not in ((), (1,))",
        opposite="has a last stride of 1",
    ),
    Property(
        "has gaps between its elements",
        lambda each: each.has_gaps,
        "sum((n - 1) * step for n, step in zip({x}.shape, {x}.stride())) >= {x}.numel()",
    ),
    Property(
        "is channels-last",
        lambda each: each.is_channels_last,
        "{x}.dim() > 2 and not {x}.is_contiguous() and {x}.movedim(1, -1).is_contiguous()",
    ),
    Property(
        "is transposed",
        lambda each: each.is_transposed,
        "{x}.dim() > 1 and not {x}.is_contiguous() and {x}.mT.is_contiguous()",
    ),
    Property("is lazily conjugated", lambda each: each.layout.name in CONJUGATED, "{x}.is_conj()"),
    Property("is lazily negated", lambda each: each.layout.name == "negated", "{x}.is_neg()"),
)
