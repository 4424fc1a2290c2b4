"""Changes the text of a list. Lines that a change does not concern stay as they are, and comments are kept."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import cast

import yaml

from harness.expectations import render
from harness.expectations.entry import Entry, Retirement
from harness.expectations.lists import FORMAT_VERSION, read_list, read_retired
from harness.spec import document

EMPTY_LIST = f"version: {FORMAT_VERSION}\nentries: []\n"
_INDENT = 2


def with_replaced(text: str, replaced: Mapping[int, Sequence[Entry]]) -> str:
    """`replaced` gives, for an entry's position, the entries that take its place."""
    text = _as_block(text, "entries", spell_out=_Positions(text).has_aliases)
    layout, entries = _Positions(text), read_list(document.parse(text, ""))
    lines, items = layout.lines.copy(), layout.items("entries")
    for position in sorted(replaced, reverse=True):
        node, (start, end, indent) = items[position], layout.span(items[position])
        edited = [layout.edited(node, entries[position], entry) for entry in replaced[position][:1]]
        lines[start:end] = [
            *edited,
            *(render.item_text(entry, indent) for entry in replaced[position][1:]),
        ]
    if len(replaced) == len(items) and not any(replaced.values()):
        key = layout.section("entries")[0].end_mark
        head, _, tail = lines[key.line].partition(":")
        lines[key.line] = f"{head}: []{tail}"
    return "".join(lines)


def with_added(text: str, section: str, added: Sequence[Entry | Retirement]) -> str:
    text = _as_block(text, section)
    layout = _Positions(text)
    if items := layout.items(section):
        _, end, indent = layout.span(items[-1])
    else:
        end, indent = layout.section(section)[0].end_mark.line + 1, layout.margin + _INDENT
    return "".join(
        [
            *layout.lines[:end],
            *(render.item_text(each, indent) for each in added),
            *layout.lines[end:],
        ]
    )


def _as_block(text: str, section: str, spell_out: bool = False) -> str:
    """The text, with the section there, and each of its items on lines of its own after a dash. Aliases are spelled
    out where an edit could change what they stand for."""
    text = text if text.endswith("\n") else f"{text}\n"
    layout = _Positions(text)
    if layout.root.flow_style:  # the whole file is one {...}, as JSON is
        layout.root.flow_style = False
        return _as_block(yaml.serialize(layout.root, allow_unicode=True), section, spell_out)
    if all(key.value != section for key, _ in layout.root.value):
        end = layout.last_line(layout.root) + 1
        return "".join(
            [*layout.lines[:end], f"{' ' * layout.margin}{section}:\n", *layout.lines[end:]]
        )
    key, value = layout.section(section)
    if isinstance(value, yaml.SequenceNode) and not value.flow_style and not spell_out:
        return text
    start, end = key.start_mark.line, layout.last_line(key, value) + 1
    root = document.parse(text, "")
    items: Sequence[Entry | Retirement] = (
        read_list(root) if section == "entries" else read_retired(root)
    )
    written, done = [f"{' ' * layout.margin}{section}:\n"], start
    for node, item in zip(layout.items(section), items):
        last = max(layout.last_line(node) + 1, done)
        written += [
            *layout.comments(done, last, layout.margin + _INDENT),
            render.item_text(item, layout.margin + _INDENT),
        ]
        done = last
    return "".join(
        [
            *layout.lines[:start],
            *written,
            *layout.comments(done, end, layout.margin),
            *layout.lines[end:],
        ]
    )


class _Positions:
    """Where things lie in a list's text. Lines count from 0."""

    def __init__(self, text: str) -> None:
        self.root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
        self.lines = text.splitlines(keepends=True)
        self.margin = self.root.value[0][0].start_mark.column
        self._tokens = list(yaml.scan(text, yaml.SafeLoader))
        self.has_aliases = any(isinstance(token, yaml.AliasToken) for token in self._tokens)
        self._dashes = [
            token.start_mark for token in self._tokens if isinstance(token, yaml.BlockEntryToken)
        ]
        self._code = [0] * (len(self.lines) + 1)  # for each line, where its last token ends
        for token in self._tokens:
            start, end = token.start_mark, token.end_mark
            if end.index > start.index:
                for line in range(start.line, end.line):
                    self._code[line] = len(self.lines[line].rstrip("\n"))
                self._code[end.line] = max(self._code[end.line], end.column)

    def section(self, name: str) -> tuple[yaml.Node, yaml.Node]:
        return next((key, value) for key, value in self.root.value if key.value == name)

    def items(self, name: str) -> list[yaml.Node]:
        value = self.section(name)[1]
        return (
            value.value
            if isinstance(value, yaml.SequenceNode)
            else [value] * isinstance(value, yaml.MappingNode)
        )

    def last_line(self, *nodes: yaml.Node) -> int:
        """That holds a part of them. A block's own end mark lies past the comments that follow it."""
        end = max((node.end_mark for node in nodes), key=lambda mark: mark.index)
        shares_line = "".join(self.lines[end.line : end.line + 1])[: end.column].strip()
        return next(
            line for line in range(end.line - (not shares_line), -1, -1) if self._code[line]
        )

    def span(self, item: yaml.Node) -> tuple[int, int, int]:
        """An item's first line, the line after its last, and the column of its dash."""
        dash = max(
            (mark for mark in self._dashes if mark.index < item.start_mark.index),
            key=lambda mark: mark.index,
        )
        return dash.line, self.last_line(item) + 1, dash.column

    def comments(self, start: int, end: int, indent: int) -> Iterator[str]:
        for line in range(start, end):
            if (rest := self.lines[line][self._code[line] :].strip()).startswith("#"):
                yield f"{' ' * indent}{rest}\n"

    def edited(self, item: yaml.Node, old: Entry, new: Entry) -> str:
        """The item's text, with only the keys that differ written anew."""
        start, end, indent = self.span(item)
        before, after = render.fields_of(old), render.fields_of(new)
        keys = [key for key, _ in item.value]
        mark = keys[0].start_mark
        if getattr(item, "flow_style", False) or (mark.line, mark.column) != (start, indent + 2):
            return "".join(self.comments(start, end, indent)) + render.item_text(new, indent)
        self.lines[start] = self.lines[start].replace("-", " ", 1)
        changed = {key for key in before | after if before.get(key) != after.get(key)}
        fresh = {key: textwrap.indent(after.get(key, ""), " " * (indent + 2)) for key in changed}
        moved: list[str] = []
        parts: list[str] = []
        for (key, value), (first, last) in zip(
            item.value, pairwise([*(key.start_mark.line for key in keys), end])
        ):
            if key.value in changed:
                past = self.last_line(key, value) + 1
                moved += self.comments(first, past, indent)
                parts.append(fresh.pop(key.value))
                first = past
            parts += self.lines[first:last]
        body = "".join([*parts, *(fresh[key] for key in after if key in fresh)])
        return "".join(moved) + f"{' ' * indent}- {body[indent + 2 :]}"
