"""Reads a YAML file into nodes that know their line.

PyYAML parses; scalars are resolved here, since it reads `1e-5` as text and `no` as false, forgets
that `15.10` was not `15.1`, and drops duplicate keys.
"""

import codecs
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from harness.model.errors import InputError
from harness.spec.node import Fields, Node, scalar_value

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_NODES = 1_000_000  # with aliases expanded

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def yaml_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        return [path]
    found = filter(_is_yaml_file, path.rglob("*"))
    return sorted(found, key=lambda file: (len(file.parts), file))


def _is_yaml_file(path: Path) -> bool:
    is_hidden = path.name.startswith(".")
    return path.suffix.lower() in (".yaml", ".yml") and path.is_file() and not is_hidden


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MiB. Split it into several files.")
    is_utf16 = data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    try:
        return data.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text. Save the file as UTF-8.") from None


def load(path: Path) -> Node:
    return parse(read_text(path), str(path))


def parse(text: str, file: str) -> Node:
    try:
        return _TreeReader(file).document(yaml.parse(text, Loader=_LOADER))
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise InputError(
            f"{file}:{line}: holds a control character. Remove it, or save as UTF-8 text."
        ) from None


def top_level(root: Node, what: str, keys: Collection[str], version: int) -> Fields:
    """A file's top-level mapping, once its format version is known to be from 1 to `version`."""
    fields = root.mapping(what)
    if "version" in fields:
        _check_version(fields["version"], version)
    root.mapping(what, {"version", *keys})
    if "version" not in fields:
        raise root.error(f"{what} has no format version. Begin it with `version: {version}`.")
    return fields


def _check_version(node: Node, newest: int) -> None:
    found = node.count("version")
    if not 1 <= found <= newest:
        fix = "Upgrade mpsdiff." if found > newest else f"Write `version: {newest}`."
        raise node.error(
            f"format version {found}, but this mpsdiff reads up to version {newest}. {fix}"
        )


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    lines = text.splitlines() or [""]
    index = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    fix = _syntax_fix(error, lines, index)
    return InputError(f"{file}:{index + 1}: not valid YAML: {error.problem}. {fix}")


def _syntax_fix(error: yaml.MarkedYAMLError, lines: list[str], index: int) -> str:
    if "nesting" in str(error.problem):
        return f"It may be {MAX_DEPTH} levels deep: flatten it."
    if lines[index].lstrip().startswith("```"):
        return "That is a Markdown fence: remove it, and the one at the end."
    if any("\xa0" in line for line in lines[max(index - 1, 0) : index + 1]):
        return (
            "This line or the one before holds a no-break space, as from a web page: "
            "type a plain space."
        )
    if "\t" in lines[index]:
        return "The line holds a tab: indent with spaces."
    fix = (
        "Check the indentation and brackets; "
        "quote text that holds `[`, `: ` or `,`, or begins with `>` or `*`."
    )
    if error.context_mark and error.context_mark.line != index:
        fix += f" The construct began on line {error.context_mark.line + 1}."
    return fix


class _TreeReader:
    """Turns the parser's events into nodes, within the limits on their number and depth."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.anchors: dict[str, Node] = {}
        self.nodes = 0

    def document(self, events: Iterator[Any]) -> Node:
        roots = []
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                root = self.node(next(events), events, 1)
                if root.value is not None:
                    roots.append(root)
        if len(roots) > 1:
            raise roots[1].error(
                "a second YAML document begins here. Remove the `---`, or split the file."
            )
        return roots[0] if roots else Node(None, self.file, 1)

    def node(self, event: Any, events: Iterator[Any], depth: int) -> Node:
        node = Node(None, self.file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(str(event.anchor), node, depth)
        before = self.nodes
        self.admit(node, node, depth)
        if isinstance(event, yaml.ScalarEvent):
            node.text = event.value
            node.value = event.value if event.style else scalar_value(event.value)
        else:
            children = self.children(events, depth + 1)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node.value = children if is_list else _pairs(children)
            node.weight = self.nodes - before
            node.height = 1 + max((child.height for child in children), default=0)
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def children(self, events: Iterator[Any], depth: int) -> list[Node]:
        found = []
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            found.append(self.node(event, events, depth))
        return found

    def alias(self, anchor: str, place: Node, depth: int) -> Node:
        if anchor not in self.anchors:
            raise place.error(
                f"`*{anchor}` names no earlier anchor. Quote text that begins with `*`."
            )
        self.admit(self.anchors[anchor], place, depth)
        return self.anchors[anchor]

    def admit(self, node: Node, place: Node, depth: int) -> None:
        self.nodes += node.weight
        if self.nodes > MAX_NODES:
            raise place.error(
                f"more than {MAX_NODES:,} values, with aliases expanded. Use fewer aliases."
            )
        if depth + node.height - 1 > MAX_DEPTH:
            raise place.error(f"nested more than {MAX_DEPTH} levels deep. Flatten it.")


def _pairs(children: list[Node]) -> Fields:
    merged: Fields = {}
    own: Fields = {}
    for key, value in zip(children[::2], children[1::2]):
        name = key.string("a key")
        if name == "<<":
            for source in reversed(value.items()):
                merged |= source.mapping("a merged value")
        elif name in own:
            raise key.error(
                f"duplicate key {name!r}, first on line {own[name].line}. "
                "Remove or merge one of the two."
            )
        else:
            own[name] = value.at_line(key.line)
    return merged | own
