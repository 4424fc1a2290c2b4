"""Reads xfail lists, and picks those of a platform."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from harness import checks
from harness.expectations.entry import ABSENT, Cause, Condition, Entry, Retirement, When, Where
from harness.expectations.ranges import Range, parse_range, version_of
from harness.expectations.verdict import Expectations
from harness.model import dtypes
from harness.model.errors import InputError
from harness.model.ids import op_of
from harness.model.kinds import Kind
from harness.model.paths import SHIPPED_LISTS
from harness.model.platform import Platform
from harness.spec import document
from harness.spec.arguments import label_of
from harness.spec.node import Node, listed
from harness.spec.types import TIERS

FORMAT_VERSION = 1
USER_FOLDER = Path("xfail")
SECTIONS = ("entries", "retired")
ENTRY_KEYS = (
    "op", "case", "where", "except", "when", "expect", "ceiling", "max_error", "max_fraction",
    "message", "cause", "reason", "link", "evidence", "run", "flaky", "tier",
)  # fmt: skip
RETIREMENT_KEYS = ("entry", "op", "when", "reason")
WHEN_KEYS = ("macos", "build", "torch", "chip", "vm", "settings")
_EVIDENCE = ("observed", "reported", "source")
_LIST_NAME = re.compile(r"macos-[0-9]+|(?!macos)[a-z][a-z0-9_]*")  # or common, or a device's name


ListItem = TypeVar("ListItem", Entry, Retirement)


@dataclass
class Lists:
    """List name (`common`, `macos-15`, `cuda`) -> its entries, a user's before the shipped ones."""

    entries: dict[str, list[Entry]]
    retired: dict[str, list[Retirement]] = field(default_factory=dict)

    def inherited_major(self, platform: Platform) -> int | None:
        """The macOS whose list a platform inherits, if it is newer than all that have one."""
        version = version_of(platform.macos or "")
        if platform.device != "mps" or version is None:
            return None
        newest = max((macos_major(name) or 0 for name in self.entries), default=0)
        return newest if 0 < newest < version.major else None

    def names_for(self, platform: Platform) -> list[str]:
        """The lists that a platform uses, its own first."""
        if platform.device != "mps":
            return [platform.device]
        version = version_of(platform.macos or "")
        if version is None:
            return ["common", "mps"]
        return [f"macos-{self.inherited_major(platform) or version.major}", "common", "mps"]

    def for_platform(self, platform: Platform) -> Expectations:
        inherited = self.inherited_major(platform)
        holding: list[Entry] = []
        retired: list[Retirement] = []
        for name in self.names_for(platform):
            counts_as = [platform]
            if inherited and macos_major(name) == inherited:
                counts_as.append(at_last_update(platform, inherited))
            holding += _holding(self.entries.get(name, ()), counts_as)
            retired += _holding(self.retired.get(name, ()), counts_as)
        left = [without(entry, retired) for entry in holding]
        note = None
        if inherited:
            note = f"macOS {platform.macos} has no list yet, so it inherits macos-{inherited}.yaml"
        are_on = bool(self.entries)  # `--xfail none` reads no list at all
        return Expectations([entry for entry in left if entry.ops], note, trusts_torch=are_on)


def _holding(items: Iterable[ListItem], platforms: list[Platform]) -> list[ListItem]:
    """Those that hold on any of the platforms."""
    return [item for item in items if not all(map(item.when.mismatch, platforms))]


def at_last_update(platform: Platform, major: int) -> Platform:
    return replace(platform, macos=f"{major}.999")


def without(entry: Entry, retired: list[Retirement]) -> Entry:
    """The entry, less the ops that it is retired for. One that is left whole is the same object."""
    if not retired or not is_shipped(entry):
        return entry
    key = entry.key
    gone: set[str] = set()
    for retirement in retired:
        if retirement.key == key:
            gone.update(retirement.ops)
    return replace(entry, ops=tuple(op for op in entry.ops if op not in gone)) if gone else entry


def is_shipped(entry: Entry) -> bool:
    return Path(entry.file).resolve().parent == SHIPPED_LISTS


def list_name(path: Path | str) -> str:
    return Path(path).stem.lower()


def macos_major(name: str) -> int | None:
    """Of a list that is for one version of macOS."""
    return int(name.removeprefix("macos-")) if name.startswith("macos-") else None


def list_folders(option: str | None) -> list[Path]:
    """What `--xfail` means: `none`, or a folder to lay over the shipped one.

    By default that is ./xfail, if there is one.
    """
    if option and option.lower() == "none":
        return []
    own = Path(option) if option else USER_FOLDER
    if (option or own.is_dir()) and own.resolve() != SHIPPED_LISTS:
        return [own, SHIPPED_LISTS]
    return [SHIPPED_LISTS]


def load_lists(folders: Iterable[Path]) -> Lists:
    paths = (path for folder in folders for path in document.yaml_files(folder))
    return parse_lists({path: document.read_text(path) for path in paths})


def parse_lists(texts: Mapping[Path, str]) -> Lists:
    lists = Lists({})
    for path, text in texts.items():
        name = list_name(path)
        if not _LIST_NAME.fullmatch(name):
            raise InputError(
                f"{path}: no platform would use this list. "
                "Name it common, macos-15 or cuda, with .yaml."
            )
        root = _parsed(text, str(path))
        lists.entries.setdefault(name, []).extend(read_list(root))
        lists.retired.setdefault(name, []).extend(read_retired(root))
    return lists


@lru_cache(maxsize=32)
def _parsed(text: str, file: str) -> Node:
    """`xfail update` reads every list again after each edit to one of them."""
    return document.parse(text, file)


def read_list(root: Node) -> list[Entry]:
    return [_entry(node) for node in _section(root, "entries")]


def read_retired(root: Node) -> list[Retirement]:
    return [_retirement(node) for node in _section(root, "retired")]


def _section(root: Node, name: str) -> list[Node]:
    fields = document.top_level(root, "an xfail list", SECTIONS, FORMAT_VERSION)
    return fields[name].items() if name in fields and fields[name].value is not None else []


def _retirement(node: Node) -> Retirement:
    fields = node.mapping("a retired entry", RETIREMENT_KEYS)
    if "entry" not in fields or "op" not in fields:
        raise node.error(
            "a retired entry needs `entry` and `op`. `mpsdiff xfail explain CASE` prints both."
        )
    when = _when(fields["when"]) if "when" in fields else When()
    key = fields["entry"].string("entry")
    return Retirement(key, _strings(fields, "op"), when, "".join(_strings(fields, "reason")))


def _strings(fields: dict[str, Node], key: str) -> tuple[str, ...]:
    return tuple(item.string(key) for item in listed(fields, key))


def _choice(fields: dict[str, Node], key: str, choices: Sequence[str]) -> str | None:
    return fields[key].one_of(key, choices) if key in fields else None


def _entry(node: Node) -> Entry:
    fields = node.mapping("an entry", ENTRY_KEYS)
    cases = _strings(fields, "case")
    ops = _strings(fields, "op") or tuple(map(op_of, cases))
    _require_keys(node, fields, ops)
    return Entry(
        file=node.file,
        line=node.line,
        ops=ops,
        cases=cases,
        expect=_expect(node, fields),
        reason=fields["reason"].string("the reason"),
        where=_where(fields["where"]) if "where" in fields else {},
        exceptions=tuple(map(_exception, listed(fields, "except"))),
        tier=_choice(fields, "tier", TIERS),
        when=_when(fields["when"]) if "when" in fields else When(),
        link=next(iter(_strings(fields, "link")), None),
        evidence=_choice(fields, "evidence", _EVIDENCE) or "observed",
        ceiling=fields["ceiling"].number("ceiling") if "ceiling" in fields else None,
        max_error=_limit(fields, "max_error"),
        max_fraction=_limit(fields, "max_fraction"),
        run="run" not in fields or fields["run"].boolean("run"),
        flaky="cause" in fields or ("flaky" in fields and fields["flaky"].boolean("flaky")),
        messages=_strings(fields, "message"),
        cause=Cause(_choice(fields, "cause", list(Cause))) if "cause" in fields else None,
    )


def _require_keys(node: Node, fields: dict[str, Node], ops: tuple[str, ...]) -> None:
    kinds = _strings(fields, "expect")
    if not ops:
        raise node.error("an entry needs `op`. Add it, as in `op: ceil`.")
    if not kinds:
        raise node.error("an entry needs `expect`. Add it, as in `expect: wrong-values`.")
    if "reason" not in fields:
        raise node.error("an entry needs a `reason`. Say in a sentence what goes wrong.")


def _expect(node: Node, fields: dict[str, Node]) -> tuple[Kind, ...]:
    words = [kind.value for kind in Kind]
    kinds = tuple(Kind(item.one_of("kind of failure", words)) for item in listed(fields, "expect"))
    if Kind.IMPRECISE in kinds and not fields.keys() & {"ceiling", "max_error"}:
        raise node.error(
            "`expect: imprecise` needs a `ceiling`: "
            "the largest error to excuse, as a share of the bound."
        )
    return kinds


def _limit(fields: dict[str, Node], key: str) -> float | None:
    if key not in fields:
        return None
    number = fields[key].number(key)
    if not number > 0:
        raise fields[key].error(f"`{key}` must be above zero. Write it as in `{key}: 1e-3`.")
    return number


def _exception(node: Node) -> Where | str:
    return _where(node) if node.is_mapping else node.string("an exception")


def _where(node: Node) -> Where:
    return {axis: _condition(axis, item) for axis, item in node.mapping("where").items()}


def _condition(axis: str, node: Node) -> Condition:
    if node.is_mapping:
        if list(node.mapping("a condition", ("not",))) != ["not"]:
            raise node.error("a condition is a label, a list of labels, or {not: ...}.")
        return replace(_condition(axis, node.value["not"]), negated=True)
    labels: set[str] = set()
    ranges = []
    for item in node.items():
        if item.text.lstrip().startswith(("<", ">")):
            ranges.append(item.read_with(parse_range, axis))
        else:
            labels.update(_labels(axis, item))
    return Condition(frozenset(labels), tuple(ranges))


def _labels(axis: str, item: Node) -> Iterable[str]:
    """More than one for a group of dtypes."""
    if axis == "check":
        return [item.read_with(checks.canonical, axis)]
    if axis == "dtype" or (axis.endswith(".dtype") and item.text not in ("same", "real", ABSENT)):
        return item.read_with(dtypes.expand, axis)
    if item.is_list:
        return [label_of(tuple(each.value for each in item.value))]
    if isinstance(item.value, str | dict):
        return [item.string(axis)]
    return [label_of(item.value)]


def _when(node: Node) -> When:
    fields = node.mapping("when", WHEN_KEYS)
    return When(
        macos=_ranges(fields, "macos"),
        torch=_ranges(fields, "torch"),
        build=_strings(fields, "build"),
        chip=_strings(fields, "chip"),
        vm=fields["vm"].boolean("vm") if "vm" in fields else None,
        settings=_settings(fields["settings"]) if "settings" in fields else {},
    )


def _ranges(fields: dict[str, Node], key: str) -> tuple[Range, ...]:
    return tuple(item.read_with(parse_range, key) for item in listed(fields, key))


def _settings(node: Node) -> dict[str, str | None]:
    given = node.mapping("settings")
    return {name: None if item.value is None else item.string(name) for name, item in given.items()}
