"""Lays one spec's keys over another's: for `like`, variants, examples and errors."""

from harness.spec.arguments import OTHER_KEYS
from harness.spec.node import Fields, Node

_OWN = ("like", "variants", "examples", "aliases", "kernels")  # never inherited
_ADDED_TO = ("require", "avoid", "unplanned", "skip")
_BOUNDS = ("range", "within", "index", "data")  # stating one replaces the others


def overlay(base: Fields, over: Fields, exact: bool = False) -> Fields:
    """With `exact`, changing an optional tensor also selects it: an example means one call."""
    merged = {key: node for key, node in base.items() if key not in _OWN}
    for key, node in over.items():
        if key in merged and key in ("args", "init"):
            node = node.holding(_arguments(merged[key].mapping(key), node.mapping(key), exact))
        elif key in merged and key in ("sizes", "errors", "grows") and node.value is not None:
            node = node.holding(merged[key].mapping(key) | node.mapping(key))
        elif key in merged and key in _ADDED_TO and node.value is not None:
            node = node.holding([*merged[key].items(), *node.items()])
        merged[key] = node
    return {key: node for key, node in merged.items() if node.value is not None}


def _arguments(base: Fields, over: Fields, exact: bool) -> Fields:
    """Arguments keep their places, and new ones follow. Naming them all sets the order."""
    order = over if base.keys() <= over.keys() and not exact else base | over
    return {
        name: _argument(base.get(name), over[name], exact) if name in over else base[name]
        for name in order
    }


def _argument(base: Node | None, over: Node, exact: bool) -> Node:
    if base is None or not _is_tensor(over):
        return over
    if not base.is_list:
        return _tensor(base, over) if _is_tensor(base) else over
    if "shape" in over.value:
        return over
    kept = [item for item in base.items() if not exact or item.is_mapping or item.is_list]
    return over.holding([_change_tensors(item, over) for item in kept]) if kept else over


def _change_tensors(choice: Node, over: Node) -> Node:
    if choice.is_mapping and "value" in choice.value:
        changed = _change_tensors(choice.value["value"], over)
        return choice.holding(choice.value | {"value": changed})
    if choice.is_list:
        return choice.holding([_change_tensors(item, over) for item in choice.items()])
    return _tensor(choice, over) if _is_tensor(choice) else choice


def _tensor(base: Node, over: Node) -> Node:
    dropped = _BOUNDS if any(key in over.value for key in _BOUNDS) else ()
    merged = {key: node for key, node in base.value.items() if key not in dropped} | over.value
    return over.holding({key: node for key, node in merged.items() if node.value is not None})


def _is_tensor(node: Node) -> bool:
    return node.is_mapping and not any(key in node.value for key in OTHER_KEYS if key != "label")
