"""Dtypes by name, for the packages that cannot import torch."""

from harness.model.errors import InputError, suggest

FLOATS = ("float32", "float16", "bfloat16")
HALVES = ("float16", "bfloat16")
INTEGERS = ("int64", "int32", "int16", "int8", "uint8")
WIDE_UNSIGNED = ("uint16", "uint32", "uint64")

# In order of preference: an op's first dtype is its lead, which gets the deepest plan.
ITEM_SIZES = {
    "float32": 4, "float16": 2, "bfloat16": 2,
    "int64": 8, "int32": 4, "int16": 2, "int8": 1, "uint8": 1, "bool": 1,
    "complex64": 8, "complex32": 4, "uint16": 2, "uint32": 4, "uint64": 8,
    "float64": 8, "complex128": 16, "float8_e4m3fn": 1, "float8_e5m2": 1,
}  # fmt: skip

GROUPS = {
    "floats": FLOATS,
    "halves": HALVES,
    "integers": INTEGERS,
    "complex": ("complex64",),
    "reals": (*FLOATS, *INTEGERS, "bool"),
    "all": (*FLOATS, *INTEGERS, "bool", "complex64"),
    "storable": (*FLOATS, *INTEGERS, "bool", "complex64", "complex32", *WIDE_UNSIGNED),
}

_ALIASES = {
    "float": "float32", "fp32": "float32", "f32": "float32",
    "half": "float16", "fp16": "float16", "f16": "float16", "bf16": "bfloat16",
    "double": "float64", "fp64": "float64",
    "long": "int64", "int": "int32", "short": "int16", "byte": "uint8",
    "cfloat": "complex64", "chalf": "complex32", "cdouble": "complex128",
}  # fmt: skip

FLOAT_MAX = {
    "float16": 65504.0,
    "bfloat16": 3.3895313892515355e38,
    "float32": 3.4028234663852886e38,
}
REAL_PART = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}


def canonical(text: str) -> str:
    """`Float32`, `torch.float32` and `fp32` as `float32`. Other text comes back in lower case."""
    name = text.strip().lower().removeprefix("torch.")
    return _ALIASES.get(name, name)


def expand(text: str) -> tuple[str, ...]:
    """The dtypes that the name of one, or of a group, stands for."""
    name = canonical(text)
    if name in ITEM_SIZES:
        return (name,)
    if name in GROUPS:
        return GROUPS[name]
    raise InputError(f"unknown dtype {text!r}. {suggest(name, [*ITEM_SIZES, *GROUPS])}")


def is_float(dtype: str) -> bool:
    return "float" in dtype


def is_complex(dtype: str) -> bool:
    return dtype in REAL_PART


def is_integer(dtype: str) -> bool:
    return "int" in dtype


def has_gradient(dtype: str) -> bool:
    return is_float(dtype) or is_complex(dtype)


def limits(dtype: str) -> tuple[float, float]:
    """The least and the greatest finite value."""
    bits = 8 * ITEM_SIZES[dtype]
    if dtype == "bool":
        return 0, 1
    if is_integer(dtype):
        return (
            (0, 2**bits - 1) if dtype.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        )
    top = FLOAT_MAX.get(REAL_PART.get(dtype, dtype), FLOAT_MAX["float32"])
    return -top, top


def class_of(dtype: str) -> str:
    if dtype in HALVES:
        return "half"
    if is_integer(dtype):
        return "integer"
    return "complex" if is_complex(dtype) else dtype
