"""Loads spec files into one catalog of ops."""

import fnmatch
import zlib
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from harness.model.errors import InputError, suggest
from harness.model.ids import CaseId
from harness.model.kernel_spec import KernelSpecs, StatedKernel
from harness.model.paths import SHIPPED_SPECS, distinct_files
from harness.spec import document
from harness.spec.inherit import overlay
from harness.spec.kernel_specs import loosest_comparison, read_kernels
from harness.spec.node import Fields, Node, listed, section
from harness.spec.op_table import OpTable, Read
from harness.spec.reader import OP_KEYS, read_aliases, read_op
from harness.spec.types import Spec

FORMAT_VERSION = 2
SHIPPED_FOR_TORCH = "2.13"  # whose CPU takes every shipped case
SECTIONS = ("templates", "ops", "kernels")
TEMPLATES = "templates.yaml"
MAX_LIKE_DEPTH = 16
_SPEC_AXES = ("variant", "example", "error")


class Catalog:
    """The ops of some spec files, and what those files say of kernels."""

    def __init__(self) -> None:
        self.ops = OpTable()
        self.files: dict[Path, list[str]] = {}  # the ops that each file was the first to name
        self.kernels: list[StatedKernel] = []  # those that belong to no one op
        self._aliases: dict[str, list[str]] = {}

    def add_file(self, path: Path, shared_templates: Fields) -> None:
        shipped = path.resolve().is_relative_to(SHIPPED_SPECS)
        sections = _kept_sections(path, path.stat().st_mtime_ns) if shipped else _sections(path)
        expander = _Expander(shared_templates | sections.ops | sections.templates)
        self.files[path.resolve()] = [op for op in sections.ops if op not in self.ops]
        self.kernels += sections.kernels
        for op, node in sections.ops.items():
            read = partial(read_op, op, node, expander.expand, sections.version)
            if shipped:
                self.ops.add_unread(op, partial(_read_shipped, read))
            else:
                self.ops.add(op, read())
            self._aliases.setdefault(op, read_aliases(op, node))

    @property
    def stated_kernels(self) -> list[StatedKernel]:
        """Its own, and then each op's."""
        specs = [spec for variants in self.ops.values() for spec in variants]
        return [*self.kernels, *(kernel for spec in specs for kernel in spec.kernels)]

    def digest(self, ops: Iterable[str]) -> str:
        """Changes with the files that describe these ops."""
        files = {spec.place.rpartition(":")[0] for op in ops for spec in self.ops[op]}
        files.add(str(SHIPPED_SPECS / TEMPLATES))
        sums = sorted(zlib.crc32(Path(file).read_bytes()) for file in files)
        return f"{zlib.crc32(str(sums).encode()):08x}"

    def matching(self, pattern: str) -> list[str]:
        """The ops that a name, an alias or a glob selects. `add_` and `torch.add` select `add`."""
        name = pattern.strip().removeprefix("torch.").removeprefix("Tensor.")
        if name.startswith("F."):
            name = "nn.functional." + name.removeprefix("F.")
        for wanted in (name, name.removesuffix("_"), f"{name}_"):
            if found := [op for op in self.ops if self._is_called(op, wanted)]:
                return found
        hint = f"{suggest(name, self.ops)} `mpsdiff list --ops` prints those of the specs in use."
        raise InputError(f"unknown op {pattern!r}. {hint}")

    def _is_called(self, op: str, pattern: str) -> bool:
        names = (op, *self._aliases[op])
        return any(fnmatch.fnmatchcase(name, pattern) for name in names)

    def spec_of(self, case_id: CaseId) -> Spec:
        """The variant, example or error that an id belongs to."""
        if case_id.op not in self.ops:
            raise InputError(f"unknown op {case_id.op!r}. {suggest(case_id.op, self.ops)}")
        steps = {axis: label for axis, label in case_id.point.items() if axis in _SPEC_AXES}
        specs = [each for spec in self.ops[case_id.op] for each in spec.with_children]
        for spec in specs:
            if spec.steps == steps:
                return spec
        wanted = _spelled(steps)
        hint = suggest(wanted, [_spelled(spec.steps) for spec in specs])
        raise InputError(f"{case_id.op} has no {wanted or 'spec without a variant'}. {hint}")


def _read_shipped(read: Read) -> list[Spec]:
    specs = read()
    for spec in specs:
        for each in spec.with_children:
            each.written_for = SHIPPED_FOR_TORCH
    return specs


def _spelled(steps: dict[str, str]) -> str:
    return "/".join(f"{axis}:{label}" for axis, label in steps.items())


def load_catalog(paths: Iterable[Path | str] = ()) -> Catalog:
    """The specs in these files and folders; without any, the shipped ones."""
    roots = [Path(path) for path in paths] or [SHIPPED_SPECS]
    files = [file for root in roots for file in document.yaml_files(root)]
    catalog = Catalog()
    for file in distinct_files(files):
        catalog.add_file(file, _shared_templates(file))
    return catalog


@cache
def shipped_kernel_specs() -> KernelSpecs:
    catalog = load_catalog(sorted(SHIPPED_SPECS.glob("*.yaml")))  # not the captured models
    comparisons = {}
    for op, specs in catalog.ops.items():
        if comparison := loosest_comparison(specs):
            comparisons[op] = comparison
    return KernelSpecs(stated=tuple(catalog.stated_kernels), comparisons=comparisons)


def _shared_templates(file: Path) -> Fields:
    """The shipped templates, and those beside the file."""
    found: Fields = {}
    for path in (SHIPPED_SPECS / TEMPLATES, file.with_name(TEMPLATES)):
        if path.is_file():
            found |= _kept_sections(path, path.stat().st_mtime_ns).templates
    return found


class _Sections(NamedTuple):
    version: int
    templates: Fields
    ops: Fields
    kernels: list[StatedKernel]


def _sections(path: Path) -> _Sections:
    fields = document.top_level(document.load(path), "a spec file", SECTIONS, FORMAT_VERSION)
    return _Sections(
        version=fields["version"].count("version"),
        templates=section(fields, "templates"),
        ops=section(fields, "ops"),
        kernels=read_kernels(fields.get("kernels")),
    )


@cache
def _kept_sections(path: Path, _modified: int) -> _Sections:
    return _sections(path)


class _Expander:
    """Applies `like`, which names templates, or other ops of the same file."""

    def __init__(self, known: Fields) -> None:
        self.known = known
        self.flattened: dict[str, Fields] = {}

    def expand(self, base: Fields, own: Fields, trail: tuple[str, ...] = ()) -> Fields:
        variants: Fields = {}
        for item in listed(own, "like"):
            parent = self.flatten(item, trail)
            base = overlay(base, parent)
            if "variants" in parent:
                variants = {"variants": parent["variants"]}
        return overlay(base, variants | own)

    def flatten(self, like: Node, trail: tuple[str, ...]) -> Fields:
        name = like.string("like")
        if name not in self.known:
            hint = suggest(name, self.known)
            raise like.error(f"`like` names no template, and no op of this file: {name!r}. {hint}")
        if name in trail or len(trail) >= MAX_LIKE_DEPTH:
            chain = " -> ".join((*trail, name))
            raise like.error(f"`like` loops, or is over {MAX_LIKE_DEPTH} deep: {chain}.")
        if name not in self.flattened:
            own = self.known[name].mapping(name, OP_KEYS)
            self.flattened[name] = self.expand({}, own, (*trail, name))
        return self.flattened[name]
