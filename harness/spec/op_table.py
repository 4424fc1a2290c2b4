"""The specs of each op. A shipped one is read at its first use, since most commands need few."""

from collections.abc import Callable, Iterator, Mapping

from harness.model.errors import InputError
from harness.spec.types import Spec

Read = Callable[[], list[Spec]]


class OpTable(Mapping[str, list[Spec]]):
    """Op name -> its specs, one for each variant. Several files may add variants to one op."""

    def __init__(self) -> None:
        self._specs: dict[str, list[Spec]] = {}
        self._unread: dict[str, list[Read]] = {}

    def add(self, op: str, specs: list[Spec]) -> None:
        self._specs[op] = _joined(self.get(op, []), specs)

    def add_unread(self, op: str, read: Read) -> None:
        self._specs.setdefault(op, [])
        self._unread.setdefault(op, []).append(read)

    def __getitem__(self, op: str) -> list[Spec]:
        specs = self._specs[op]
        for read in self._unread.get(op, ()):
            specs = _joined(specs, read())
        self._specs[op] = specs
        self._unread.pop(op, None)
        return specs

    def __contains__(self, op: object) -> bool:
        return op in self._specs

    def __iter__(self) -> Iterator[str]:
        return iter(self._specs)

    def __len__(self) -> int:
        return len(self._specs)


def _joined(known: list[Spec], added: list[Spec]) -> list[Spec]:
    variants = list(known)
    for spec in added:
        for earlier in variants:
            if earlier.steps == spec.steps:
                raise InputError(
                    f"{spec.place}: {spec.op} is also at {earlier.place}. "
                    "Remove one, or make it a variant."
                )
        variants.append(spec)
    return variants
