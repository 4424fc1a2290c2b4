"""The code of every `workaround.py`, from the next paragraph on. mpsdiff never imports it."""

import atexit
import inspect
import platform
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import torch

Arguments = dict[str, Any]  # by their names in the op's schema
Kernel = Callable[[Arguments], Any]
Condition = Callable[[Arguments], bool]

_libraries: list[torch.library.Library] = []
_STATISTICS = ("running_mean", "running_var")  # the norms write them, though no schema says so
_COPIES = ("aten::copy_", "aten::_to_copy", "aten::_copy_from")

# torch aborts at exit if its autograd thread is still clearing up after the last `backward()`.
atexit.register(time.sleep, 0.05)


def reroute(names: list[str], device: str, route: Callable[..., Any], *trigger: Condition) -> None:
    """Sends the device's calls that meet every condition by the route, in any thread."""
    library = torch.library.Library("aten", "IMPL")
    _libraries.append(library)
    options = {"with_keyset": True}
    if "allow_override" in inspect.signature(library.impl).parameters:
        options["allow_override"] = True
    key = torch._C._dispatch_key_for_device(device)
    within = threading.local()
    for op in _overloads(names):
        # Autograd must see the route of a composite op, which has no derivative of its own.
        is_composite = op.has_kernel_for_dispatch_key(
            torch._C.DispatchKey.CompositeImplicitAutograd
        )
        keys = [f"Autograd{key}", key] if is_composite else [key]
        originals = {each: _present_kernel(op, each) for each in keys}
        if op._schema.name in _COPIES and not originals[key]:
            warnings.warn(f"{__file__} needs torch 2.9 or newer for {op}.", stacklevel=2)
            continue
        for each, original in originals.items():
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # torch warns of every kernel that is replaced
                kernel = _Rerouted(op, device, original, route, trigger, within)
                library.impl(op, kernel, each, **options)


def remove() -> None:
    """Gives torch its own kernels back."""
    while _libraries:
        _libraries.pop()._destroy()


def when(names: list[str], test: Callable[..., bool]) -> Condition:
    """These arguments, together, pass the test."""
    return lambda arguments: test(*(arguments[name] for name in names))


def warn_unless_seen_on(torch_version: str, macos: str | None) -> None:
    # A Python that was built for an older macOS reports 10.16 or 16.0.
    other_macos = macos and platform.mac_ver()[0] not in (macos, "10.16", "16.0")
    if other_macos or str(torch.__version__) != torch_version:
        seen = f"torch {torch_version}" + (f" on macOS {macos}" if macos else "")
        advice = "Its rules say how to tell whether they are still needed."
        warnings.warn(f"{__file__} was written for {seen}. {advice}", stacklevel=2)


def through_copies(op: Any, device: str, original: Kernel, arguments: Arguments) -> Any:
    """The device's own kernel, on operands that fill a buffer of their own."""

    def copied(value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or _is_plain(value):
            return value
        return value.clone(memory_format=torch.contiguous_format)

    return _with_stand_ins(op, original, arguments, copied, lambda result: result)


def through_the_cpu(op: Any, device: str, original: Kernel | None, arguments: Arguments) -> Any:
    def on_the_cpu(value: Any) -> Any:
        if isinstance(value, torch.Generator) and value.device.type != "cpu":
            seed = torch.randint(2**31 - 1, (), generator=value, device=value.device)
            return torch.Generator().manual_seed(int(seed))
        if isinstance(value, torch.device):
            return torch.device("cpu")
        return value.cpu() if isinstance(value, torch.Tensor) else value

    def call(moved: Arguments) -> Any:
        args, kwargs = _split(op, moved)
        return op(*args, **kwargs)

    places = [each.device for each in _tensors(list(arguments.values())) if not each.is_cpu]
    home = arguments.get("device") or next(iter(places), device)
    try:
        return _with_stand_ins(op, call, arguments, on_the_cpu, lambda result: result.to(home))
    except NotImplementedError:  # the CPU lacks the kernel, or this dtype
        if original is None:
            raise
        return original(arguments)


class _Rerouted:
    """The kernel that takes the place of torch's own."""

    def __init__(
        self,
        op: Any,
        device: str,
        original: Any,
        route: Callable[..., Any],
        trigger: tuple[Condition, ...],
        within: threading.local,
    ) -> None:
        self.op = op
        self.device = device
        self.original = original
        self.route = route
        self.trigger = trigger
        self.within = within  # a route's own calls of the op go straight on
        schema = op._schema.arguments
        self.names = [each.name for each in schema]
        self.defaults = {each.name: each.default_value for each in schema}

    def __call__(self, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        def original(arguments: Arguments) -> Any:
            args, kwargs = _split(self.op, _with_numbers_as_tensors(self.op, arguments))
            return self.original.call_boxed(keys, *args, **kwargs)

        arguments = dict(zip(self.names, args)) | kwargs
        if self.original is None:
            return through_the_cpu(self.op, self.device, None, arguments)
        if getattr(self.within, "route", False) or not self._is_triggered(arguments):
            return original(arguments)
        self.within.route = True
        try:
            return self.route(self.op, self.device, original, arguments)
        finally:
            self.within.route = False

    def _is_triggered(self, arguments: Arguments) -> bool:
        """A condition that this call cannot answer, for lack of an argument or an axis, holds."""
        for condition in self.trigger:
            try:
                if not condition(self.defaults | arguments):
                    return False
            except (LookupError, AttributeError, TypeError, ArithmeticError, RuntimeError):
                continue
        return True


def _overloads(names: list[str]) -> list[Any]:
    found = []
    for name in names:
        namespace, op, *overloads = name.split(".")
        packet = getattr(getattr(torch.ops, namespace), op, None)
        for overload in packet.overloads() if packet else []:
            if not overloads or overload in overloads:
                found.append(getattr(packet, overload))
    return [op for op in dict.fromkeys(found) if torch._C._dispatch_has_kernel(op.name())]


def _present_kernel(op: Any, key: str) -> Any:
    """None before torch 2.9, which cannot call a replaced kernel: there all go to the CPU."""
    try:
        return torch.library.get_kernel(op, key)
    except (AttributeError, RuntimeError):
        return None


def _with_stand_ins(
    op: Any,
    kernel: Kernel,
    arguments: Arguments,
    stand_in: Callable[[Any], Any],
    bring_home: Callable[[torch.Tensor], torch.Tensor],
) -> Any:
    """Calls the kernel with a stand-in for each argument, and copies back what it wrote."""
    stand_ins: dict[int, Any] = {}

    def replaced(value: Any) -> Any:
        if id(value) not in stand_ins:
            stand_ins[id(value)] = stand_in(value)
        return stand_ins[id(value)]

    results = kernel({name: _mapped(value, replaced) for name, value in arguments.items()})
    written = {}
    for argument in op._schema.arguments:
        for tensor in _tensors(arguments.get(argument.name)):
            if argument.alias_info and argument.alias_info.is_write:
                written[id(replaced(tensor))] = tensor
                _copy_back(tensor, replaced(tensor))
            elif argument.name in _STATISTICS:
                _copy_back(tensor.data, replaced(tensor))

    def returned(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        return written[id(value)] if id(value) in written else bring_home(value)

    return _mapped(results, returned)


def _copy_back(tensor: torch.Tensor, stand_in: torch.Tensor) -> None:
    if stand_in is not tensor:
        if tensor.shape != stand_in.shape:
            tensor.resize_(stand_in.shape)
        tensor.copy_(stand_in)


def _is_plain(tensor: torch.Tensor) -> bool:
    if tensor.is_conj() or tensor.is_neg() or tensor.storage_offset():
        return False
    fills_its_buffer = tensor.untyped_storage().nbytes() == tensor.nbytes
    return fills_its_buffer and tensor.stride() == torch.empty(tensor.shape, device="meta").stride()


def _with_numbers_as_tensors(op: Any, arguments: Arguments) -> Arguments:
    """The 2 of `x / 2` reaches Python as a number, which the kernel would refuse."""
    changed = dict(arguments)
    for argument in op._schema.arguments:
        value = arguments.get(argument.name)
        if isinstance(argument.type, torch.TensorType) and isinstance(value, int | float | complex):
            other = _tensors(list(arguments.values()))[0]
            dtype = None if other.dim() else torch.result_type(other, value)
            changed[argument.name] = torch.tensor(value, dtype=dtype, device="cpu")
    return changed


def _split(op: Any, arguments: Arguments) -> tuple[list[Any], Arguments]:
    by_name = {each.name for each in op._schema.arguments if each.kwarg_only}
    args = [value for name, value in arguments.items() if name not in by_name]
    return args, {name: value for name, value in arguments.items() if name in by_name}


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        items = [_mapped(item, change) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return change(value)


def _tensors(value: Any) -> list[torch.Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []
