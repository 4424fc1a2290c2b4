"""Where things lie in the text of a list. Lines count from 0."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import yaml


class ItemSpan(NamedTuple):
    start: int
    end: int  # the line after its last
    indent: int  # the column of its dash


class ListText:
    def __init__(self, text: str) -> None:
        self.root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
        self.lines = text.splitlines(keepends=True)
        first_key, _ = self.root.value[0]
        self.margin: int = first_key.start_mark.column
        tokens = list(yaml.scan(text, yaml.SafeLoader))
        self.has_aliases = any(isinstance(token, yaml.AliasToken) for token in tokens)
        self._dashes = [
            cast(yaml.Mark, each.start_mark)
            for each in tokens
            if isinstance(each, yaml.BlockEntryToken)
        ]
        self._code_ends = _code_ends(self.lines, tokens)

    def has_section(self, name: str) -> bool:
        return any(key.value == name for key, _ in self.root.value)

    def section(self, name: str) -> tuple[yaml.Node, yaml.Node]:
        """Its key and its value."""
        return next((key, value) for key, value in self.root.value if key.value == name)

    def key_line(self, section: str) -> int:
        key, _ = self.section(section)
        return key.end_mark.line

    def items(self, section: str) -> list[yaml.Node]:
        _, value = self.section(section)
        if isinstance(value, yaml.SequenceNode):
            return value.value
        return [value] if isinstance(value, yaml.MappingNode) else []

    def line_after(self, *nodes: yaml.Node) -> int:
        """After the last that holds a part of them; a block's end mark lies past later comments."""
        end = max((node.end_mark for node in nodes), key=lambda mark: mark.index)
        before_mark = self.lines[end.line][: end.column] if end.line < len(self.lines) else ""
        latest = end.line if before_mark.strip() else end.line - 1
        return 1 + next(line for line in range(latest, -1, -1) if self._code_ends[line])

    def span(self, item: yaml.Node) -> ItemSpan:
        earlier = [mark for mark in self._dashes if mark.index < item.start_mark.index]
        dash = earlier[-1]
        return ItemSpan(dash.line, self.line_after(item), dash.column)

    def comments(self, start: int, end: int, indent: int) -> Iterator[str]:
        """Those in these lines, each on a line of its own."""
        for line in range(start, end):
            rest = self.lines[line][self._code_ends[line] :].strip()
            if rest.startswith("#"):
                yield f"{' ' * indent}{rest}\n"

    def spliced(self, start: int, end: int, lines: list[str]) -> str:
        """The text, with other lines in the place of these."""
        return "".join([*self.lines[:start], *lines, *self.lines[end:]])


def _code_ends(lines: list[str], tokens: list[yaml.Token]) -> list[int]:
    """For each line, the column at which its last token ends."""
    columns = [0] * (len(lines) + 1)
    for token in tokens:
        start, end = cast(yaml.Mark, token.start_mark), cast(yaml.Mark, token.end_mark)
        if end.index > start.index:
            for line in range(start.line, end.line):
                columns[line] = len(lines[line].rstrip("\n"))
            columns[end.line] = max(columns[end.line], end.column)
    return columns
