"""Finds the user's line and the module that a call came from."""

import sys
import sysconfig
import threading
import weakref
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from types import FrameType
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import Module

from harness.model.paths import PACKAGE
from harness.results.faulty_call import Site
from harness.watch.journal import Journal

REMEMBERED_NODES = 500_000
_TORCH = Path(torch.__file__).parent
_MODULE_CALL = Module._call_impl.__code__
_NOTE = "mpsdiff: scope"  # among the locals of a module's call, so that it ends with that call
_ORIGINS = (
    (_TORCH / "optim", "optimizer"),
    (_TORCH / "autograd" / "graph.py", "engine"),
    (_TORCH, "hidden"),
    (PACKAGE, "hidden"),
)


@cache
def _origin(file: str) -> str:
    path = Path(file)
    for folder, origin in _ORIGINS:
        if path.is_relative_to(folder):
            return origin
    if "site-packages" in path.parts or "dist-packages" in path.parts or file == "<string>":
        return "library"
    if file.startswith("<frozen") or path.is_relative_to(sysconfig.get_path("stdlib")):
        return "hidden"
    return "user"


_Line = tuple[str, int]
# The phase, the user's line, the library's line, the module, and whether `backward` was called.
_Stack = tuple[str, _Line | None, _Line | None, str, bool]


class _Scope(NamedTuple):
    """What is the same for every op within one call of a module."""

    stack: _Stack
    root: Module | None  # the outermost module


_NO_MODULE = _Scope(("forward", None, None, "", False), None)


def _site(stack: _Stack) -> Site:
    phase, user, library, module, _ = stack
    through = f"{library[0]}:{library[1]}" if library and user else ""
    file, line = user or library or ("", 0)
    return Site(phase, file, line, through, module)


class _Nodes:
    """The site of each autograd node that one thread made, by its sequence number."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.sites: list[int | None] = []

    def claim(self, site: int | None) -> bool:
        """Whether the call made a node. Nodes are numbered just before their ops run."""
        number = torch.autograd._get_sequence_nr() - 1
        if self.numbers and number <= self.numbers[-1]:
            return False
        if len(self.numbers) > 2 * REMEMBERED_NODES:
            del self.numbers[:REMEMBERED_NODES], self.sites[:REMEMBERED_NODES]
        self.numbers.append(number)
        self.sites.append(site)
        return True

    def site_of(self, number: int) -> int | None:
        at = bisect_right(self.numbers, number)
        return self.sites[at - 1] if at and number <= self.numbers[-1] + 2 else None


class Sites:
    """Numbers the sites, and writes each to the journal once."""

    def __init__(self, journal: Journal) -> None:
        self.all: list[Site] = []
        self._journal = journal
        self._numbers: dict[Site, int] = {}
        self._by_stack: dict[_Stack, int] = {}
        self._in_backward: dict[int, int] = {}
        self._names: weakref.WeakKeyDictionary[Module, dict[int, str]] = weakref.WeakKeyDictionary()
        self._owner = threading.get_ident()
        self._nodes: dict[int, _Nodes] = defaultdict(_Nodes)  # by thread
        self._nodes[self._owner].claim(None)  # the last node so far is no watched call's

    def here(self, below_autograd: bool = True) -> tuple[int, bool]:
        """The site's number, and whether autograd has made a node for the call."""
        stack, _ = self._walk(sys._getframe(2).f_back)  # the nearer frames are the watcher's
        if (number := self._by_stack.get(stack)) is None:
            number = self._by_stack[stack] = self._number(_site(stack))
        _, _, _, module, started_backward = stack
        nodes = self._nodes[threading.get_ident()]
        recorded = below_autograd and torch.is_grad_enabled()
        node = torch._C._current_autograd_node()
        claimed = (recorded or node is None) and nodes.claim(number)
        checkpoint_reruns_forward = module and not started_backward
        if node is None or checkpoint_reruns_forward:
            return number, claimed and recorded
        # A device's backward has a thread of its own, which makes nodes only for a reentrant
        # checkpoint.
        maker = nodes if started_backward else self._nodes[self._owner]
        forward = maker.site_of(node._sequence_nr())
        return self.in_backward(number if forward is None else forward), False

    def in_backward(self, forward: int) -> int:
        if forward not in self._in_backward:
            self._in_backward[forward] = self._number(self.all[forward]._replace(phase="backward"))
        return self._in_backward[forward]

    def parameter(self, tensors: list[Tensor]) -> str:
        """The name of the parameter that an optimizer's call works on."""
        for root in list(self._names):
            for name, parameter in root.named_parameters():
                if any(each is parameter or each is parameter.grad for each in tensors):
                    return f"{name} (parameter of {type(root).__name__})"
        return ""

    def _number(self, site: Site) -> int:
        if (number := self._numbers.get(site)) is None:
            number = self._numbers[site] = len(self.all)
            self.all.append(site)
            self._journal.write("sites", site)
        return number

    def _walk(self, frame: FrameType | None) -> tuple[_Stack, Module | None]:
        """The stack and the outermost module. Frames are read as far as a module's call."""
        phase = ""
        started_backward = False
        user = library = None
        while frame and (code := frame.f_code) is not _MODULE_CALL:
            origin = _origin(code.co_filename)
            if origin == "engine":
                started_backward = True
            elif origin == "hidden" or user:
                pass
            elif origin == "user":
                user = code.co_filename, frame.f_lineno or 0
            elif origin == "library":
                library = library or (code.co_filename, frame.f_lineno or 0)
            else:
                phase = origin
            frame = frame.f_back
        outer, root = self._scope(frame) if frame else _NO_MODULE
        outer_phase, outer_user, outer_library, module, outer_started = outer
        if not user:
            phase = phase or outer_phase
            user = outer_user
            library = library or outer_library
        return (phase or "forward", user, library, module, started_backward or outer_started), root

    def _scope(self, module_call: FrameType) -> _Scope:
        local = module_call.f_locals
        if (scope := local.get(_NOTE)) is None:
            module = local["self"]
            (phase, user, library, _, started_backward), root = self._walk(module_call.f_back)
            root = module if root is None else root
            stack = phase, user, library, self._module(module, root), started_backward
            scope = local[_NOTE] = _Scope(stack, root)
        return scope

    def _module(self, module: Module, root: Module) -> str:
        if not isinstance(root, Hashable):  # a dataclass
            return type(module).__name__
        names = self._names.get(root, {})
        if id(module) not in names:
            names = {id(each): name for name, each in root.named_modules()}
            names.setdefault(id(module), "")
            self._names[root] = names
        name = names[id(module)]
        kind = type(module).__name__
        return f"{name} ({kind} in {type(root).__name__})" if name else kind
