"""Copies a function of this package into a script, with all that it needs, so that the script needs only torch."""

import ast
import importlib
import inspect
from functools import cache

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
    tree = ast.parse(inspect.getsource(importlib.import_module(module)))
    found: dict[str, ast.stmt] = {}
    for statement in tree.body:
        _drop_annotations(statement)
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = statement
            case ast.AnnAssign(target=ast.Name(id=name) as target, value=ast.expr() as value):
                found[name] = ast.Assign([target], value, lineno=0)
            case ast.Assign(targets=targets):
                found |= {
                    each.id: statement
                    for t in targets
                    for each in ast.walk(t)
                    if isinstance(each, ast.Name)
                }
            case ast.Import(names=names):
                found |= {
                    each.asname or each.name.partition(".")[0]: ast.Import([each]) for each in names
                }
            case ast.ImportFrom(module=origin, names=names):
                found |= {
                    each.asname or each.name: ast.ImportFrom(origin, [each], 0) for each in names
                }
    return found


def _drop_annotations(statement: ast.stmt) -> None:
    """Those of signatures and of local variables. A class needs those of its fields."""
    for function in ast.walk(statement):
        if isinstance(function, ast.FunctionDef):
            function.returns = None
            for node in ast.walk(function):
                if isinstance(node, ast.arg):
                    node.annotation = None
            function.body = [
                ast.Assign([each.target], each.value, lineno=0)
                if isinstance(each, ast.AnnAssign) and each.value
                else each
                for each in function.body
            ]
