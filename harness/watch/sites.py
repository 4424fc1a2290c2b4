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

import torch
from torch import Tensor
from torch.nn import Module

from harness.model.paths import PACKAGE
from harness.watch.journal import Journal, Site

REMEMBERED_NODES = 500_000
_TORCH = Path(torch.__file__).parent
_MODULE_CALL = Module._call_impl.__code__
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


class _Nodes:
    """The site of each autograd node that one thread made, by its sequence number."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self.sites: list[int] = []

    def claim(self, site: int) -> bool:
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
        self._names: weakref.WeakKeyDictionary[Module, dict[int, str]] = weakref.WeakKeyDictionary()
        self._owner = threading.get_ident()
        self._nodes: dict[int, _Nodes] = defaultdict(_Nodes)  # by thread

    def here(self, below_autograd: bool = True) -> tuple[int, bool]:
        """The site's number, and whether autograd has made a node for the call."""
        site, started_backward = self._walk(sys._getframe(1))
        number = self._number(site)
        nodes = self._nodes[threading.get_ident()]
        recorded = below_autograd and torch.is_grad_enabled()
        node = torch._C._current_autograd_node()
        claimed = (recorded or node is None) and nodes.claim(number)
        checkpoint_reruns_forward = site.module and not started_backward
        if node is None or checkpoint_reruns_forward:
            return number, claimed and recorded
        # A device's backward has a thread of its own, which makes nodes only for a reentrant
        # checkpoint.
        maker = nodes if started_backward else self._nodes[self._owner]
        forward = maker.site_of(node._sequence_nr())
        return self.in_backward(number if forward is None else forward), False

    def in_backward(self, forward: int) -> int:
        return self._number(self.all[forward]._replace(phase="backward"))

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

    def _walk(self, frame: FrameType | None) -> tuple[Site, bool]:
        """The site, and whether this thread is inside a call of `backward`."""
        phase = "forward"
        started_backward = False
        user = library = inner = outer = None
        while frame:
            if frame.f_code is _MODULE_CALL:
                inner = inner or frame
                outer = frame
            elif (origin := _origin(frame.f_code.co_filename)) == "user":
                user = user or frame
            elif origin == "engine":
                started_backward = True
            elif origin == "library" and not user:
                library = library or frame
            elif origin == "optimizer" and not user:
                phase = origin
            frame = frame.f_back
        module = ""
        if inner and outer:
            module = self._module(inner.f_locals["self"], outer.f_locals["self"])
        through = f"{library.f_code.co_filename}:{library.f_lineno}" if library and user else ""
        named = user or library
        place = (named.f_code.co_filename, named.f_lineno or 0) if named else ("", 0)
        return Site(phase, *place, through, module), started_backward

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
