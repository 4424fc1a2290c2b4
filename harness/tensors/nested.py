"""The tensors within an argument, which may be a list of them."""

from collections.abc import Iterator
from typing import Any

from torch import Tensor


def named_tensors(name: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    """Under the names that a spec gives them: `tensors0`, `tensors1` for the items of a list."""
    if isinstance(value, Tensor):
        yield name, value
    elif isinstance(value, list | tuple):
        for i, item in enumerate(value):
            yield from named_tensors(f"{name}{i}", item)
