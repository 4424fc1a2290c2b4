"""Reads `kernels`: what a spec says of the ATen overloads behind its op."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from harness.model import kernel_spec
from harness.model.case import Comparison
from harness.model.kernel_spec import StatedKernel
from harness.spec.node import Node
from harness.spec.types import Spec

_STRICTNESS = ("exact", "elementwise", "accumulating")


def _one_of(known: Collection[str], node: Node, what: str) -> str:
    return node.one_of(f"`{what}`", known)


def _names(node: Node, what: str) -> tuple[str, ...]:
    return tuple(item.string(what) for item in node.items())


def _switches(node: Node, what: str) -> dict[str, bool]:
    return {name: item.boolean(name) for name, item in node.mapping(what).items()}


def _reasons(node: Node, what: str) -> dict[str, str]:
    return {
        name: item.string(f"the reason for {name}") for name, item in node.mapping(what).items()
    }


def _ranges(node: Node, what: str) -> dict[str, tuple[float, float]]:
    ranges = {}
    for name, item in node.mapping(what).items():
        if len(item.items()) != 2:
            raise item.error(f"{name} takes the least and the greatest value, such as [0, 1].")
        low, high = item.items()
        ranges[name] = low.number(name), high.number(name)
    return ranges


READERS: dict[str, Callable[[Node, str], Any]] = {
    "whole": Node.boolean,
    "autocast": partial(_one_of, kernel_spec.AUTOCAST),
    "probe": Node.boolean,
    "reference": Node.string,
    "private_results": Node.boolean,
    "asked_by": _names,
    "unjudged": partial(_one_of, kernel_spec.UNJUDGED),
    "undefined": partial(_one_of, kernel_spec.UNDEFINED),
    "random": Node.boolean,
    "view": Node.boolean,
    "listwise": Node.boolean,
    "writes": _names,
    "overwrites": Node.boolean,
    "copies": Node.boolean,
    "unique_if": _switches,
    "unordered_if": _switches,
    "tf32": partial(_one_of, kernel_spec.TF32_SWITCHES),
    "winograd": Node.boolean,
    "within": _ranges,
    "indexes": _names,
    "capture": Node.boolean,
    "finite": Node.string,
    "fixed": _reasons,
}


def read_kernels(node: Node | None, property: str | None = None) -> list[StatedKernel]:
    """`property` is that of the op which names them, or of its first variant."""
    if node is None:
        return []
    stated = []
    for patterns, entry in node.mapping("kernels").items():
        given = entry.mapping(f"the kernel {patterns}", READERS)
        fields = {key: READERS[key](item, key) for key, item in given.items()}
        if property:
            fields["property"] = property
        stated += [StatedKernel(pattern, fields) for pattern in patterns.split()]
    return stated


def loosest_comparison(variants: Sequence[Spec]) -> Comparison | None:
    known = [spec.comparison for spec in variants if spec.comparison.rule in _STRICTNESS]
    if not known:
        return None
    rule = max((each.rule for each in known), key=_STRICTNESS.index)
    return Comparison(
        rule=rule,
        referee=all(each.referee for each in known if each.rule == rule),
        tolerance=max(each.tolerance for each in known),
        cancellation=any(each.cancellation for each in known),
        rebuilds=any(each.rebuilds for each in known),
        nan_or_infinity=any(each.nan_or_infinity for each in known),
        normwise=any(each.normwise for each in known),
    )
