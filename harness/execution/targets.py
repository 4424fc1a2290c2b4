"""Finds the callable that a spec names: in torch, in `calls`, or in a module of `--import`."""

import importlib
import operator
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from harness.execution import allowed, calls
from harness.model import messages
from harness.model.errors import InputError

_REMOVED_FUNCTIONS = "torch._linalg_utils"  # holds stubs that only raise, as 2.14's `torch.qr`
_roots: dict[str, Any] = {"torch": torch, "operator": operator, "mpsdiff": calls}


class Absent(Exception):
    """This torch lacks something that the case needs."""


class BadTarget(Exception):
    """The spec names something that it may not call."""


def import_module(name: str) -> None:
    """Imports a module by its name or its file's path, and lets specs call into it."""
    path = Path(name).resolve() if name.endswith(".py") else None
    if path and not path.is_file():
        raise InputError(f"--import {name}: no such file. Check the path.")
    given, name = name, path.stem if path else name
    folder = str(path.parent) if path else os.getcwd()
    sys.path.insert(0, folder)  # first, so that an installed package of the same name does not win
    known_ops = allowed.op_names()
    try:
        module = importlib.import_module(name)
    except Exception as error:
        raise InputError(
            f"--import {given} failed: {messages.summary(error)}. Check its name and path."
        ) from None
    finally:
        sys.path.remove(folder)
        sys.path.append(folder)
    if path and Path(getattr(module, "__file__", None) or "").resolve() != path:
        raise InputError(
            f"--import {given}: a module named {name} is loaded already. Rename the file."
        )
    allowed.admit_ops_since(known_ops)
    root = name.partition(".")[0]
    _roots[root] = sys.modules[root]


@cache
def find(target: str) -> Callable[..., Any]:
    root, *path = target.split(".")
    if root not in _roots:
        raise BadTarget(f"{target} is not in torch: load its module with --import {root}")
    found = _walk(root, path)
    if getattr(found, "__module__", None) == _REMOVED_FUNCTIONS:
        raise Absent(f"torch {torch.__version__} has removed {target}")
    if not _is_allowed(root, path, found):
        raise BadTarget(
            f"{target} is no op or module of torch. "
            "Wrap it in a function of your own, and load that with --import"
        )
    if callable(found):
        return found
    if hasattr(found, "__get__"):  # an attribute of Tensor, such as T or real
        return found.__get__
    raise BadTarget(f"{target} cannot be called")


def objection(target: str) -> str | None:
    """Why a spec may not call it. What this torch lacks, or what is not imported yet, may do."""
    root = target.partition(".")[0]
    if root not in _roots and root not in sys.stdlib_module_names:
        return None
    try:
        find(target)
    except BadTarget as error:
        return str(error)
    except Absent:
        pass
    return None


def _walk(root: str, path: list[str]) -> Any:
    target = ".".join([root, *path])
    package = _roots[root].__name__.partition(".")[0]
    found = _roots[root]
    for depth, name in enumerate(path, 1):
        if not hasattr(found, name):
            if root == "torch":
                raise Absent(f"torch {torch.__version__} has no {target}")
            raise BadTarget(f"there is no {target}")
        found = getattr(found, name)
        foreign = isinstance(found, ModuleType) and found.__name__.partition(".")[0] != package
        if foreign or (name.startswith("__") and depth < len(path)):
            raise BadTarget(f"{target} leads out of {root}")
    return found


def _is_allowed(root: str, path: list[str], found: Any) -> bool:
    if root == "torch":
        return allowed.is_torch_op(path, found)
    if root == "operator":
        return len(path) == 1 and allowed.is_operator(path[0])
    if root == "mpsdiff":
        return len(path) == 1 and getattr(found, "__module__", "").startswith(calls.__name__)
    return True  # the user has vouched for it, by --import
