"""What a spec may call in torch: ops and modules. Anything else could load code or write files."""

import operator
from typing import Any

import torch
from torch._ops import OpOverload, OpOverloadPacket

# Torch's functions on tensors that are written in Python are defined in these.
_PYTHON_OPS = (
    "torch.functional", "torch.masked", "torch.signal", "torch.sparse", "torch.distributions",
    "torch.nn.functional", "torch.nn.grad", "torch.nn.init", "torch.nn.utils",
    "torch._lobpcg", "torch._lowrank", "torch._refs", "torch._decomp", "torch._tensor",
)  # fmt: skip
_MODULES = ("torch.nn.modules", "torch.ao.nn")
_OWN_NAMESPACES = ("aten", "prims", "quantized")
# Torch's functions on tensors that the dispatcher does not know.
_UNDISPATCHED = (
    "tensor", "as_tensor", "asarray", "numel", "is_tensor", "norm_except_dim", "hsmm", "dsmm",
    "saddmm", "spmm", "_assert",
)  # fmt: skip

_imported_namespaces: set[str] = set()


def op_names() -> set[str]:
    return set(torch._C._dispatch_get_all_op_names())


def admit_ops_since(before: set[str]) -> None:
    """Lets specs call those that an `--import` has registered."""
    _imported_namespaces.update(name.partition("::")[0] for name in op_names() - before)


def is_operator(name: str) -> bool:
    """Whether a function of Python's `operator` stands for a tensor's own."""
    special = f"__{name.strip('_')}__"
    stands_for_one = hasattr(torch.Tensor, special) or name in ("not_", "truth")
    return hasattr(operator, name) and stands_for_one


def is_torch_op(path: list[str], found: Any) -> bool:
    """`path` is its name, after `torch`."""
    if isinstance(found, OpOverload | OpOverloadPacket):
        packet = found.overloadpacket if isinstance(found, OpOverload) else found
        return _is_kernel(packet._qualified_op_name)
    if isinstance(found, type):
        return issubclass(found, torch.nn.Module) and _is_within(found.__module__, _MODULES)
    if len(path) == 2 and path[0] == "Tensor":
        return not hasattr(object, path[1]) or getattr(object, path[1]) is not found
    if len(path) == 1 and path[0] in _UNDISPATCHED:
        return True
    if isinstance(found, type(len)):
        return _is_kernel(f"aten::{found.__name__}")
    return _is_within(getattr(found, "__module__", None) or "", _PYTHON_OPS)


def _is_kernel(name: str) -> bool:
    """Whether the dispatcher has it, and it works on nothing but its arguments."""
    namespace = name.partition("::")[0]
    if namespace not in _OWN_NAMESPACES and namespace not in _imported_namespaces:
        return False
    schemas = torch._C._jit_get_schemas_for_operator(name)
    if any(argument.name == "filename" for each in schemas for argument in each.arguments):
        return False
    overloads = (f"{name}.{each.overload_name}".rstrip(".") for each in schemas)
    return any(map(torch._C._dispatch_has_kernel, overloads))


def _is_within(module: str, packages: tuple[str, ...]) -> bool:
    return any(f"{module}.".startswith(f"{package}.") for package in packages)
