"""Loads spec files into one catalog of ops."""

import fnmatch
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from harness.model.errors import InputError, suggest
from harness.model.ids import CaseId
from harness.model.kernel_spec import KernelSpecs, StatedKernel
from harness.model.paths import SHIPPED_SPECS
from harness.spec import document
from harness.spec.document import Node
from harness.spec.inherit import Fields, overlay
from harness.spec.kernel_specs import loosest_comparison, read_kernels
from harness.spec.reader import OP_KEYS, read_op
from harness.spec.types import Spec

FORMAT_VERSION = 2
SHIPPED_FOR_TORCH = "2.13"  # whose CPU takes every shipped case
SECTIONS = ("templates", "ops", "kernels")
TEMPLATES = "templates.yaml"
MAX_LIKE_DEPTH = 16


class Catalog:
    """Op name -> its specs, one for each variant. Several files may add variants to one op."""

    def __init__(self) -> None:
        self.ops: dict[str, list[Spec]] = {}
        self.files: dict[Path, list[str]] = {}  # the ops that each file was the first to name
        self.kernels: list[StatedKernel] = []  # those that belong to no one op

    def add_file(self, path: Path, shared_templates: Fields) -> None:
        sections = _sections(path)
        known = shared_templates | sections.ops | sections.templates
        expander = _Expander(known)
        shipped = path.resolve().is_relative_to(SHIPPED_SPECS)
        self.files[path.resolve()] = [op for op in sections.ops if op not in self.ops]
        self.kernels += sections.kernels
        for op, node in sections.ops.items():
            for spec in read_op(op, node, expander.expand, sections.version):
                earlier = next(
                    (each for each in self.ops.get(op, []) if each.steps == spec.steps), None
                )
                if earlier:
                    raise InputError(
                        f"{spec.place}: {op} is also at {earlier.place}. Remove one, or make it a variant."
                    )
                for each in (spec, *spec.children) if shipped else ():
                    each.written_for = SHIPPED_FOR_TORCH
                self.ops.setdefault(op, []).append(spec)

    def digest(self, ops: Iterable[str]) -> str:
        """Changes with the files that describe these ops."""
        files = {spec.place.rpartition(":")[0] for op in ops for spec in self.ops[op]}
        sums = sorted(
            zlib.crc32(Path(file).read_bytes()) for file in {*files, str(SHIPPED_SPECS / TEMPLATES)}
        )
        return f"{zlib.crc32(str(sums).encode()):08x}"

    def matching(self, pattern: str) -> list[str]:
        """The ops that a name, an alias or a glob selects. `add_` and `torch.add` both select `add`."""
        name = pattern.strip().removeprefix("torch.").removeprefix("Tensor.")
        name = "nn.functional." + name[2:] if name.startswith("F.") else name
        for wanted in (name, name.removesuffix("_"), f"{name}_"):
            found = [
                op
                for op, specs in self.ops.items()
                if any(fnmatch.fnmatchcase(each, wanted) for each in (op, *specs[0].aliases))
            ]
            if found:
                return found
        raise InputError(
            f"unknown op {pattern!r}. {suggest(name, self.ops)} `mpsdiff list --ops` prints them all."
        )

    def spec_of(self, case_id: CaseId) -> Spec:
        """The variant, example or error that an id belongs to."""
        if case_id.op not in self.ops:
            raise InputError(f"unknown op {case_id.op!r}. {suggest(case_id.op, self.ops)}")
        steps = {
            axis: label
            for axis, label in case_id.point.items()
            if axis in ("variant", "example", "error")
        }
        specs = [each for spec in self.ops[case_id.op] for each in (spec, *spec.children)]
        for spec in specs:
            if spec.steps == steps:
                return spec
        wanted, *known = (
            "/".join(map(":".join, each.items()))
            for each in (steps, *(spec.steps for spec in specs))
        )
        raise InputError(
            f"{case_id.op} has no {wanted or 'spec without a variant'}. {suggest(wanted, known)}"
        )


def load_catalog(paths: Iterable[Path | str] = ()) -> Catalog:
    """The specs in these files and folders; without any, the shipped ones."""
    roots = [Path(path) for path in paths] or [SHIPPED_SPECS]
    files = list(
        {file.resolve(): file for root in roots for file in document.yaml_files(root)}.values()
    )
    catalog = Catalog()
    for file in files:
        catalog.add_file(
            file, _shared_templates([SHIPPED_SPECS / TEMPLATES, file.with_name(TEMPLATES)])
        )
    return catalog


@cache
def shipped_kernel_specs() -> KernelSpecs:
    catalog = load_catalog(sorted(SHIPPED_SPECS.glob("*.yaml")))  # not the captured models
    of_ops = [each for specs in catalog.ops.values() for spec in specs for each in spec.kernels]
    comparisons = {op: loosest_comparison(specs) for op, specs in catalog.ops.items()}
    return KernelSpecs(
        stated=(*catalog.kernels, *of_ops),
        comparisons={op: each for op, each in comparisons.items() if each},
    )


def _shared_templates(paths: Sequence[Path]) -> Fields:
    found: Fields = {}
    for path in paths:
        found |= _templates(path, path.stat().st_mtime_ns) if path.is_file() else {}
    return found


@cache
def _templates(path: Path, _modified: int) -> Fields:
    return _sections(path).templates


class _Sections(NamedTuple):
    version: int
    templates: Fields
    ops: Fields
    kernels: list[StatedKernel]


def _sections(path: Path) -> _Sections:
    fields = document.top_level(document.load(path), "a spec file", SECTIONS, FORMAT_VERSION)

    def section(key: str) -> Fields:
        return fields[key].mapping(key) if key in fields else {}

    version = fields["version"].count("version")
    return _Sections(
        version, section("templates"), section("ops"), read_kernels(fields.get("kernels"))
    )


class _Expander:
    """Applies `like`, which names templates, or other ops of the same file."""

    def __init__(self, known: Fields) -> None:
        self.known = known
        self.flattened: dict[str, Fields] = {}

    def expand(self, base: Fields, own: Fields, trail: tuple[str, ...] = ()) -> Fields:
        variants: Fields = {}
        for item in own["like"].items() if "like" in own else []:
            parent = self.flatten(item, trail)
            base = overlay(base, parent)
            if "variants" in parent:
                variants = {"variants": parent["variants"]}
        return overlay(base, variants | own)

    def flatten(self, like: Node, trail: tuple[str, ...]) -> Fields:
        name = like.string("like")
        if name not in self.known:
            raise like.error(
                f"`like` names no template, and no op of this file: {name!r}. {suggest(name, self.known)}"
            )
        if name in trail or len(trail) >= MAX_LIKE_DEPTH:
            raise like.error(
                f"`like` loops, or is over {MAX_LIKE_DEPTH} deep: {' -> '.join((*trail, name))}."
            )
        if name not in self.flattened:
            self.flattened[name] = self.expand(
                {}, self.known[name].mapping(name, OP_KEYS), (*trail, name)
            )
        return self.flattened[name]
