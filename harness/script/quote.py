"""Copies a function of this package, and all that it uses, into a script that needs only torch."""

import ast
import importlib
import inspect
from functools import cache

from harness.model.package import own_name
from harness.script.source import Source


def quote(source: Source, module: str, name: str) -> str:
    """Adds a top-level name of a module to the script's helpers, and returns the name."""
    _add(source, module, name, set())
    return name


def _add(source: Source, module: str, name: str, seen: set[tuple[str, str]]) -> None:
    statement = _definitions(module).get(name)
    if statement is None or (module, name) in seen:
        return
    seen.add((module, name))
    if isinstance(statement, ast.ImportFrom) and (statement.module or "").startswith("harness."):
        _add(source, statement.module or "", name, seen)
    elif isinstance(statement, ast.Import | ast.ImportFrom):
        source.imports.add(ast.unparse(statement))
    else:
        for used in ast.walk(statement):
            if isinstance(used, ast.Name):
                _add(source, module, used.id, seen)
        text = ast.unparse(statement)
        source.helpers.setdefault(text, text)


@cache
def _definitions(module: str) -> dict[str, ast.stmt]:
    tree = ast.parse(inspect.getsource(importlib.import_module(own_name(module))))
    found: dict[str, ast.stmt] = {}
    for statement in tree.body:
        _drop_annotations(statement)
        found |= _defined_by(statement)
    return found


def _defined_by(statement: ast.stmt) -> dict[str, ast.stmt]:
    """Each name that it binds, with the least statement that does so."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name: statement}
        case ast.AnnAssign(target=ast.Name(id=name)):
            return {name: _unannotated(statement)} if statement.value else {}
        case ast.Assign(targets=targets):
            nodes = [node for target in targets for node in ast.walk(target)]
            return {node.id: statement for node in nodes if isinstance(node, ast.Name)}
        case ast.Import(names=names):
            return {_bound_name(alias): ast.Import([alias]) for alias in names}
        case ast.ImportFrom(module=origin, names=names):
            return {_bound_name(alias): ast.ImportFrom(origin, [alias], 0) for alias in names}
    return {}


def _bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _drop_annotations(statement: ast.stmt) -> None:
    """Those of signatures and of local variables. A class needs those of its fields."""
    for node in ast.walk(statement):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
            node.body = [_unannotated(each) for each in node.body]


def _unannotated(statement: ast.stmt) -> ast.stmt:
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return ast.Assign([statement.target], statement.value, lineno=0)
    return statement
