"""Changes the text of a list. Comments are kept, as are lines that a change does not concern."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import pairwise

import yaml

from harness.expectations import render
from harness.expectations.entry import Entry, Retirement
from harness.expectations.lists import FORMAT_VERSION, read_list, read_retired
from harness.expectations.positions import ListText
from harness.spec import document

EMPTY_LIST = f"version: {FORMAT_VERSION}\nentries: []\n"
_INDENT = 2
_DASH = "- "


def with_replaced(text: str, replaced: Mapping[int, Sequence[Entry]]) -> str:
    """`replaced` gives, for an entry's position, the entries that take its place."""
    # An edit could change what an alias stands for.
    text = _as_block(text, "entries", spell_out=ListText(text).has_aliases)
    source = ListText(text)
    entries = read_list(document.parse(text, ""))
    items = source.items("entries")
    lines = source.lines.copy()
    for position in sorted(replaced, reverse=True):
        span = source.span(items[position])
        written = []
        if replaced[position]:
            first, *others = replaced[position]
            written.append(_edited(source, items[position], entries[position], first))
            written += [render.item_text(entry, span.indent) for entry in others]
        lines[span.start : span.end] = written
    if len(replaced) == len(items) and not any(replaced.values()):
        key_line = source.key_line("entries")
        lines[key_line] = lines[key_line].replace(":", ": []", 1)
    return "".join(lines)


def with_added(text: str, section: str, added: Sequence[Entry | Retirement]) -> str:
    source = ListText(_as_block(text, section))
    if items := source.items(section):
        _, end, indent = source.span(items[-1])
    else:
        end = source.key_line(section) + 1
        indent = source.margin + _INDENT
    return source.spliced(end, end, [render.item_text(each, indent) for each in added])


def _as_block(text: str, section: str, spell_out: bool = False) -> str:
    """The text, with the section there, and each of its items on lines of its own after a dash."""
    text = text if text.endswith("\n") else f"{text}\n"
    source = ListText(text)
    if source.root.flow_style:  # the whole file is one {...}, as JSON is
        source.root.flow_style = False
        return _as_block(yaml.serialize(source.root, allow_unicode=True), section, spell_out)
    if not source.has_section(section):
        end = source.line_after(source.root)
        return source.spliced(end, end, [_heading(source, section)])
    _, value = source.section(section)
    if isinstance(value, yaml.SequenceNode) and not value.flow_style and not spell_out:
        return text
    root = document.parse(text, "")
    items = read_list(root) if section == "entries" else read_retired(root)
    return _with_section_rewritten(source, section, items)


def _heading(source: ListText, section: str) -> str:
    return f"{' ' * source.margin}{section}:\n"


def _with_section_rewritten(
    source: ListText, section: str, items: Sequence[Entry | Retirement]
) -> str:
    key, value = source.section(section)
    start, end = key.start_mark.line, source.line_after(key, value)
    indent = source.margin + _INDENT
    written = [_heading(source, section)]
    done = start
    for node, item in zip(source.items(section), items):
        past = max(source.line_after(node), done)
        written += source.comments(done, past, indent)
        written.append(render.item_text(item, indent))
        done = past
    written += source.comments(done, end, source.margin)
    return source.spliced(start, end, written)


def _edited(source: ListText, item: yaml.Node, old: Entry, new: Entry) -> str:
    """The item's text, with only the keys that differ written anew. Their comments move above."""
    start, end, indent = source.span(item)
    key_column = indent + len(_DASH)
    marks = [key.start_mark for key, _ in item.value]
    follows_the_dash = (marks[0].line, marks[0].column) == (start, key_column)
    if getattr(item, "flow_style", False) or not follows_the_dash:
        return "".join(source.comments(start, end, indent)) + render.item_text(new, indent)
    changed = _changed_fields(old, new, key_column)
    comments: list[str] = []
    body: list[str] = []
    extents = pairwise([*(mark.line for mark in marks), end])
    for (key, value), (first, following) in zip(item.value, extents):
        if key.value in changed:
            past = source.line_after(key, value)
            comments += source.comments(first, past, indent)
            body += [changed.pop(key.value), *source.lines[past:following]]
        else:
            body += source.lines[first:following]
    body += changed.values()
    return "".join(comments) + " " * indent + _DASH + "".join(body)[key_column:]


def _changed_fields(old: Entry, new: Entry, indent: int) -> dict[str, str]:
    """Key -> its new lines, which are none for a key that is gone."""
    before, after = render.fields_of(old), render.fields_of(new)
    changed = [key for key in after | before if before.get(key) != after.get(key)]
    return {key: textwrap.indent(after.get(key, ""), " " * indent) for key in changed}
