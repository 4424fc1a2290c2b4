"""Where the watcher meets torch: a dispatch mode below autograd, and composites' kernels above it.

The kernels sit at the key PreDispatch, which eager torch never includes by itself. Unlike a torch
function mode, they see calls from within torch's own Python and C++, and turn off no fast path.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode, _pop_mode, _push_mode

from harness.live.invocation import Invocation
from harness.live.overloads import Overloads

Handler = Callable[[Invocation], Any]
_ABOVE = DispatchKey.PreDispatch
_ABOVE_ALONE = DispatchKeySet(_ABOVE)
_CONJUGATE = DispatchKey.Conjugate
_NEGATIVE = DispatchKey.Negative
_set_excluded = torch._C._dispatch_tls_set_dispatch_key_excluded


def _uncompiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keeps torch.compile out of the watcher's code, without taking seconds to load it."""
    frames: Any = torch._C._dynamo.eval_frame
    if hasattr(frames, "set_code_exec_strategy"):  # a mark on the code, which costs a call nothing
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(function.__code__, frames._FrameExecStrategy(skip, skip))
        return function
    disabled = torch._disable_dynamo(function)

    def choose(*args: Any, **kwargs: Any) -> Any:
        loaded = hasattr(sys.modules.get("torch._dynamo"), "disable")
        return (disabled if loaded else function)(*args, **kwargs)

    return choose


class _Mode(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self, overloads: Overloads, handle: Handler) -> None:
        super().__init__()
        self.overloads = overloads
        self.handle = handle

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # `_uncompiled` does, without importing it

    @_uncompiled
    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not isinstance(func, OpOverload):
            return func(*args, **(kwargs or {}))
        # A mode runs with these keys off, and a kernel that makes a lazy conjugate of its own
        # would misread it. The dispatcher puts them back.
        _set_excluded(_CONJUGATE, False)
        _set_excluded(_NEGATIVE, False)
        return self.handle(Invocation.of(self.overloads.of(func), args, kwargs or {}))


def below_autograd(
    overloads: Overloads, on_call: Handler
) -> contextlib.AbstractContextManager[Any]:
    return _Mode(overloads, on_call)


@contextlib.contextmanager
def in_this_thread(overloads: Overloads, on_call: Handler) -> Iterator[None]:
    """Entering a mode would also set flags of the whole process, which threads would fight over."""
    _push_mode(_Mode(overloads, on_call))
    try:
        yield
    finally:
        _pop_mode()


def are_hooked() -> bool:
    """By any copy of this package in the process."""
    return torch._C._dispatch_has_kernel_for_dispatch_key("aten::linear", _ABOVE)


@contextlib.contextmanager
def hooked(overloads: Overloads, on_call: Handler, on_composite: Handler) -> Iterator[None]:
    """In this thread, and in the backward passes that it starts."""

    @_uncompiled
    def kernel(op: OpOverload, *args: Any, **kwargs: Any) -> Any:
        with within_composite(), torch._C.DisableTorchFunction():
            return on_composite(Invocation.of(overloads.of(op), args, kwargs))

    _default_keys()  # now, since the thread that reads them must have no mode
    library = torch.library.Library("aten", "IMPL")
    try:
        for op in overloads.judged_whole():
            library.impl(op, partial(kernel, op), _ABOVE.name)
        with _Mode(overloads, on_call), torch._C._IncludeDispatchKeyGuard(_ABOVE):
            yield
    finally:
        library._destroy()


@contextlib.contextmanager
def aside() -> Iterator[None]:
    """Torch as a new thread finds it: no mode, no autocast, no transform, and with autograd."""
    with contextlib.ExitStack() as stack:
        # The modes must go, or a backward pass would turn their key on again.
        for _ in range(torch._C._len_torch_dispatch_stack()):
            stack.callback(_push_mode, _pop_mode())
        stack.enter_context(torch.enable_grad())
        stack.enter_context(torch._C.DisableTorchFunction())
        with torch.inference_mode(False), torch._C._ForceDispatchKeyGuard(*_default_keys()):
            yield


def within_composite() -> contextlib.AbstractContextManager[Any]:
    """Only the calls below autograd are seen."""
    return torch._C._ExcludeDispatchKeyGuard(_ABOVE_ALONE)


@cache
def _default_keys() -> tuple[DispatchKeySet, DispatchKeySet]:
    def read() -> tuple[DispatchKeySet, DispatchKeySet]:
        return (
            torch._C._dispatch_tls_local_include_set(),
            torch._C._dispatch_tls_local_exclude_set(),
        )

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(read).result()
