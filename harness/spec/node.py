"""A YAML value that knows its line, and gives it in any complaint about that value."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from harness.model.errors import InputError, suggest

_T = TypeVar("_T")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}(_[0-9]{3}){0,9}\Z")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|\.?inf|\.?nan)\Z")


@dataclass(slots=True)
class Node:
    value: Any  # dict[str, Node], list[Node] or a scalar
    file: str
    line: int
    text: str = ""  # a scalar as it was typed
    weight: int = 1  # the nodes in it, with aliases expanded
    height: int = 1  # the levels in it

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}:{self.line}: {message}")

    def holding(self, value: Any) -> "Node":
        """Another value at the same place."""
        text = "" if isinstance(value, dict | list) else str(value)
        return Node(value, self.file, self.line, text)

    def at_line(self, line: int) -> "Node":
        return Node(self.value, self.file, line, self.text, self.weight, self.height)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list)

    def mapping(self, what: str, keys: Collection[str] | None = None) -> dict[str, "Node"]:
        if self.value is None:
            return {}
        if not self.is_mapping:
            raise self.error(
                f"{what} must be a mapping. "
                "Write it as `key: value` lines, with a space after the colon."
            )
        for key, item in self.value.items():
            if keys is not None and key not in keys:
                raise item.error(f"unknown key {key!r} in {what}. {suggest(key, keys)}")
        return dict(self.value)

    def items(self) -> list["Node"]:
        """A list's items. A single value counts as a list of one."""
        return list(self.value) if self.is_list else [self]

    def string(self, what: str) -> str:
        if self.is_mapping or self.is_list or not self.text.strip():
            raise self.error(
                f"{what} must be text. Put it in quotes if it holds a colon or brackets."
            )
        return self.text.strip()

    def boolean(self, what: str) -> bool:
        word = self.text.strip().lower()
        if word not in ("true", "false", "yes", "no", "on", "off"):
            raise self.error(f"{what} must be true or false.")
        return word in ("true", "yes", "on")

    def number(self, what: str) -> float:
        value = scalar_value(self.text.strip())
        if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
            raise self.error(f"{what} must be a number.")
        return value

    def count(self, what: str) -> int:
        value = self.number(what)
        if not 0 <= value < 2**63 or value % 1:
            raise self.error(f"{what} must be a whole number, 0 or more, not {self.text}.")
        return int(value)

    def one_of(self, what: str, known: Collection[str]) -> str:
        word = self.string(what)
        for name in known:
            if name.lower().replace("_", "-") == word.lower().replace("_", "-"):
                return name
        raise self.error(f"unknown {what} {word!r}. {suggest(word, known)}")

    def read_with(self, parse: Callable[[str], _T], what: str) -> _T:
        """Parses its text, and adds the place to the parser's complaint."""
        text = self.string(what)
        try:
            return parse(text)
        except InputError as error:
            raise self.error(str(error)) from None


Fields = dict[str, Node]


def section(fields: Fields, key: str) -> Fields:
    """The mapping under a key that may be absent."""
    return fields[key].mapping(key) if key in fields else {}


def listed(fields: Fields, key: str) -> list[Node]:
    """The items under a key that may be absent."""
    return fields[key].items() if key in fields else []


def scalar_value(text: str) -> Any:
    word = text.lower()
    if word in _WORDS:
        return _WORDS[word]
    if text == "None":
        return None
    if _INTEGER.match(word):
        return int(word)
    if _FLOAT.match(word):
        return float(word.replace(".inf", "inf").replace(".nan", "nan"))
    return text
