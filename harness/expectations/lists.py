"""Reads xfail lists, and picks those of a platform."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness import checks
from harness.expectations.entry import ABSENT, Cause, Condition, Entry, Retirement, When, Where
from harness.expectations.ranges import parse_range, version_of
from harness.expectations.verdict import Expectations
from harness.model import dtypes
from harness.model.errors import InputError
from harness.model.ids import op_of
from harness.model.kinds import Kind
from harness.model.paths import SHIPPED_LISTS
from harness.model.platform import Platform
from harness.spec import document
from harness.spec.arguments import label_of
from harness.spec.document import Node
from harness.spec.types import TIERS

FORMAT_VERSION = 1
USER_FOLDER = Path("xfail")
SECTIONS = ("entries", "retired")
ENTRY_KEYS = (
    "op", "case", "where", "except", "when", "expect", "ceiling", "message", "cause",
    "reason", "link", "evidence", "run", "flaky", "tier",
)  # fmt: skip
RETIREMENT_KEYS = ("entry", "op", "when", "reason")
WHEN_KEYS = ("macos", "build", "torch", "chip", "vm", "settings")
_LIST_NAME = re.compile(r"macos-[0-9]+|(?!macos)[a-z][a-z0-9_]*")  # or common, or a device's name


@dataclass
class Lists:
    """List name (`common`, `macos-15`, `cuda`) -> its entries, a user's own before the shipped ones."""

    entries: dict[str, list[Entry]]
    retired: dict[str, list[Retirement]] = field(default_factory=dict)

    def names_for(self, platform: Platform) -> tuple[list[str], int | None]:
        """The lists of a platform, and the major version that it inherits from if it is newer than them all."""
        if platform.device != "mps":
            return [platform.device], None
        version = version_of(platform.macos or "")
        newest = max(
            (int(name[6:]) for name in self.entries if name.startswith("macos-")), default=None
        )
        inherited = newest if version and newest and version.major > newest else None
        return [
            *([f"macos-{inherited or version.major}"] if version else []),
            "common",
            "mps",
        ], inherited

    def for_platform(self, platform: Platform) -> Expectations:
        names, inherited = self.names_for(platform)
        last_update = replace(platform, macos=f"{inherited}.999") if inherited else platform

        def holds(name: str, when: When) -> bool:
            return not when.mismatch(platform) or (
                name.startswith("macos-") and not when.mismatch(last_update)
            )

        retired = [
            each for name in names for each in self.retired.get(name, ()) if holds(name, each.when)
        ]
        listed = (
            entry
            for name in names
            for entry in self.entries.get(name, ())
            if holds(name, entry.when)
        )
        chosen = [left for entry in listed if (left := without(entry, retired)).ops]
        note = (
            f"macOS {platform.macos} has no list yet, so it inherits macos-{inherited}.yaml"
            if inherited
            else None
        )
        return Expectations(chosen, note)


def without(entry: Entry, retired: list[Retirement]) -> Entry:
    """The entry, less the ops that it is retired for. An entry that is left whole is the same object."""
    key = entry.key if retired and is_shipped(entry) else None
    gone = {op for each in retired if each.key == key for op in each.ops}
    return replace(entry, ops=tuple(op for op in entry.ops if op not in gone)) if gone else entry


def is_shipped(entry: Entry) -> bool:
    return Path(entry.file).resolve().parent == SHIPPED_LISTS


def list_name(path: Path | str) -> str:
    return Path(path).stem.lower()


def list_folders(option: str | None) -> list[Path]:
    """What `--xfail` means: `none`, or a folder to lay over the shipped one; by default ./xfail, if there is one."""
    if option and option.lower() == "none":
        return []
    own = [Path(option)] if option else [USER_FOLDER] * USER_FOLDER.is_dir()
    return [*(each for each in own if each.resolve() != SHIPPED_LISTS), SHIPPED_LISTS]


def load_lists(folders: Iterable[Path]) -> Lists:
    return parse_lists(
        {
            path: document.read_text(path)
            for folder in folders
            for path in document.yaml_files(folder)
        }
    )


def parse_lists(texts: Mapping[Path, str]) -> Lists:
    lists = Lists({})
    for path, text in texts.items():
        name = list_name(path)
        if not _LIST_NAME.fullmatch(name):
            raise InputError(
                f"{path}: no platform would use this list. Name it common, macos-15 or cuda, with .yaml."
            )
        root = document.parse(text, str(path))
        lists.entries.setdefault(name, []).extend(read_list(root))
        lists.retired.setdefault(name, []).extend(read_retired(root))
    return lists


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
    return Retirement(
        fields["entry"].string("entry"),
        _strings(fields, "op"),
        when,
        "".join(_strings(fields, "reason")),
    )


def _strings(fields: dict[str, Node], key: str) -> tuple[str, ...]:
    return tuple(item.string(key) for item in fields[key].items()) if key in fields else ()


def _entry(node: Node) -> Entry:
    fields = node.mapping("an entry", ENTRY_KEYS)
    cases = _strings(fields, "case")
    ops = _strings(fields, "op") or tuple(map(op_of, cases))
    for key, given, example in (
        ("op", ops, "ceil"),
        ("expect", _strings(fields, "expect"), "wrong-values"),
    ):
        if not given:
            raise node.error(f"an entry needs `{key}`. Add it, as in `{key}: {example}`.")
    if "reason" not in fields:
        raise node.error("an entry needs a `reason`. Say in a sentence what goes wrong.")
    expect = tuple(
        Kind(item.one_of("kind of failure", [k.value for k in Kind]))
        for item in fields["expect"].items()
    )
    if Kind.IMPRECISE in expect and "ceiling" not in fields:
        raise node.error(
            "`expect: imprecise` needs a `ceiling`: the largest error to excuse, as a share of the bound."
        )
    exceptions = fields["except"].items() if "except" in fields else []
    return Entry(
        file=node.file,
        line=node.line,
        ops=ops,
        cases=cases,
        expect=expect,
        reason=fields["reason"].string("the reason"),
        where=_where(fields["where"]) if "where" in fields else {},
        exceptions=tuple(
            _where(item) if item.is_mapping else item.string("an exception") for item in exceptions
        ),
        tier=fields["tier"].one_of("tier", TIERS) if "tier" in fields else None,
        when=_when(fields["when"]) if "when" in fields else When(),
        link=next(iter(_strings(fields, "link")), None),
        evidence=fields["evidence"].one_of("evidence", ("observed", "reported", "source"))
        if "evidence" in fields
        else "observed",
        ceiling=fields["ceiling"].number("ceiling") if "ceiling" in fields else None,
        run="run" not in fields or fields["run"].boolean("run"),
        flaky="cause" in fields or ("flaky" in fields and fields["flaky"].boolean("flaky")),
        messages=_strings(fields, "message"),
        cause=Cause(fields["cause"].one_of("cause", list(Cause))) if "cause" in fields else None,
    )


def _where(node: Node) -> Where:
    return {axis: _condition(axis, item) for axis, item in node.mapping("where").items()}


def _condition(axis: str, node: Node) -> Condition:
    if node.is_mapping:
        if list(node.mapping("a condition", ("not",))) != ["not"]:
            raise node.error("a condition is a label, a list of labels, or {not: ...}.")
        return replace(_condition(axis, node.value["not"]), negated=True)
    labels, ranges = set(), []
    for item in node.items():
        if item.text.lstrip()[:1] in ("<", ">"):
            ranges.append(item.read_with(parse_range, axis))
        elif axis == "check":
            labels.add(item.read_with(checks.canonical, axis))
        elif axis == "dtype" or (
            axis.endswith(".dtype") and item.text not in ("same", "real", ABSENT)
        ):
            labels.update(item.read_with(dtypes.expand, axis))
        elif item.is_list:
            labels.add(label_of(tuple(each.value for each in item.value)))
        else:
            labels.add(
                item.string(axis) if isinstance(item.value, str | dict) else label_of(item.value)
            )
    return Condition(frozenset(labels), tuple(ranges))


def _when(node: Node) -> When:
    fields = node.mapping("when", WHEN_KEYS)
    macos, torch = (
        tuple(item.read_with(parse_range, key) for item in fields[key].items())
        if key in fields
        else ()
        for key in ("macos", "torch")
    )
    settings = fields["settings"].mapping("settings") if "settings" in fields else {}
    return When(
        macos=macos,
        torch=torch,
        build=_strings(fields, "build"),
        chip=_strings(fields, "chip"),
        vm=fields["vm"].boolean("vm") if "vm" in fields else None,
        settings={
            name: None if item.value is None else item.string(name)
            for name, item in settings.items()
        },
    )
