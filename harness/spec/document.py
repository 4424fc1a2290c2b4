"""Reads a YAML file into nodes that know their line.

PyYAML parses; scalars are resolved here, since it reads `1e-5` as text and `no` as false, forgets that `15.10`
was not `15.1`, and drops duplicate keys.
"""

import codecs
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml

from harness.model.errors import InputError, suggest

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 32
MAX_NODES = 1_000_000  # with aliases expanded

_T = TypeVar("_T")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,30}(_[0-9]{3}){0,9}\Z")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|\.?inf|\.?nan)\Z")


@dataclass(slots=True)
class Node:
    value: Any  # dict[str, Node], list[Node] or a scalar
    file: str
    line: int
    text: str = ""  # a scalar as it was typed
    weight: int = 1
    height: int = 1

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}:{self.line}: {message}")

    def holding(self, value: Any) -> "Node":
        return Node(
            value, self.file, self.line, "" if isinstance(value, dict | list) else str(value)
        )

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
                f"{what} must be a mapping. Write it as `key: value` lines, with a space after the colon."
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
        value = _resolve(self.text.strip())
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


def yaml_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    if not path.is_dir():
        return [path]
    found = (
        each
        for each in path.rglob("*")
        if each.suffix.lower() in (".yaml", ".yml") and each.is_file()
    )
    return sorted(
        (each for each in found if not each.name.startswith(".")), key=lambda p: (len(p.parts), p)
    )


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than {MAX_BYTES >> 20} MiB. Split it into several files.")
    try:
        return data.decode(
            "utf-16" if data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig"
        )
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text. Save the file as UTF-8.") from None


def load(path: Path) -> Node:
    return parse(read_text(path), str(path))


def parse(text: str, file: str) -> Node:
    try:
        return _Builder(file).document(yaml.parse(text, Loader=_LOADER))
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise InputError(
            f"{file}:{line}: holds a control character. Remove it, or save as UTF-8 text."
        ) from None


def top_level(root: Node, what: str, keys: Collection[str], version: int) -> dict[str, Node]:
    """A file's top-level mapping, once its format version is known to be from 1 to `version`."""
    fields = root.mapping(what)
    if "version" in fields and not 1 <= (found := fields["version"].count("version")) <= version:
        fix = "Upgrade mpsdiff." if found > version else f"Write `version: {version}`."
        raise fields["version"].error(
            f"format version {found}, but this mpsdiff reads up to version {version}. {fix}"
        )
    root.mapping(what, {"version", *keys})
    if "version" not in fields:
        raise root.error(f"{what} has no format version. Begin it with `version: {version}`.")
    return fields


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    lines = text.splitlines() or [""]
    number = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    fix = "Check the indentation and brackets; quote text that holds `[`, `: ` or `,`, or begins with `>` or `*`."
    if "nesting" in str(error.problem):
        fix = f"It may be {MAX_DEPTH} levels deep: flatten it."
    elif lines[number].lstrip().startswith("```"):
        fix = "That is a Markdown fence: remove it, and the one at the end."
    elif any("\xa0" in line for line in lines[max(number - 1, 0) : number + 1]):
        fix = "This line or the one before holds a no-break space, as from a web page: type a plain space."
    elif "\t" in lines[number]:
        fix = "The line holds a tab: indent with spaces."
    elif error.context_mark and error.context_mark.line != number:
        fix += f" The construct began on line {error.context_mark.line + 1}."
    return InputError(f"{file}:{number + 1}: not valid YAML: {error.problem}. {fix}")


def _resolve(text: str) -> Any:
    word = text.lower()
    if word in _WORDS:
        return _WORDS[word]
    if text == "None":
        return None
    if _INTEGER.match(word):
        return int(word)
    return float(word.replace(".inf", "inf").replace(".nan", "nan")) if _FLOAT.match(word) else text


class _Builder:
    def __init__(self, file: str) -> None:
        self.file = file
        self.anchors: dict[str, Node] = {}
        self.nodes = 0

    def document(self, events: Iterator[Any]) -> Node:
        roots = [
            self.node(next(events), events, 1)
            for event in events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        roots = [root for root in roots if root.value is not None]
        if len(roots) > 1:
            raise roots[1].error(
                "a second YAML document begins here. Remove the `---`, or split the file."
            )
        return roots[0] if roots else Node(None, self.file, 1)

    def node(self, event: Any, events: Iterator[Any], depth: int) -> Node:
        node = Node(None, self.file, event.start_mark.line + 1)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise node.error(
                    f"`*{event.anchor}` names no earlier anchor. Quote text that begins with `*`."
                )
            return self.admit(self.anchors[str(event.anchor)], node, depth)
        before = self.nodes
        self.admit(node, node, depth)
        if isinstance(event, yaml.ScalarEvent):
            node.text = event.value
            node.value = event.value if event.style else _resolve(event.value)
        else:
            children = []
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                children.append(self.node(inner, events, depth + 1))
            node.value = (
                children if isinstance(event, yaml.SequenceStartEvent) else _pairs(children)
            )
            node.weight, node.height = (
                self.nodes - before,
                1 + max((each.height for each in children), default=0),
            )
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def admit(self, node: Node, place: Node, depth: int) -> Node:
        self.nodes += node.weight
        if self.nodes > MAX_NODES:
            raise place.error(
                f"more than {MAX_NODES:,} values, with aliases expanded. Use fewer aliases."
            )
        if depth + node.height - 1 > MAX_DEPTH:
            raise place.error(f"nested more than {MAX_DEPTH} levels deep. Flatten it.")
        return node


def _pairs(children: list[Node]) -> dict[str, Node]:
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2]):
        name = key.string("a key")
        if name == "<<":
            for source in reversed(value.items()):
                merged |= source.mapping("a merged value")
        elif name in own:
            raise key.error(
                f"duplicate key {name!r}, first on line {own[name].line}. Remove or merge one of the two."
            )
        else:
            own[name] = Node(
                value.value, value.file, key.line, value.text, value.weight, value.height
            )
    return merged | own
