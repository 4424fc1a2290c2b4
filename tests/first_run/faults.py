"""Faults of the device itself, and kernels that it lacks. They replay no report."""

import warnings
import weakref
from pathlib import Path

import psutil
import torch
from standin.faults import fault

TRIVIAL_KERNELS = "mul add eq sum abs"
NO_PIPELINE = "Failed to created pipeline state object, error: Compilation failed"


def planted(kernels):
    return fault(0, "", kernels, None)


def spoiled(tensor):
    tensor[(-1,) * tensor.dim()] = 5
    return tensor


@planted(f"{TRIVIAL_KERNELS} sin cos")
def compiler_dies(c):
    if "cos" in c.op.name():
        Path("compiler.dead").touch()
    if Path("compiler.dead").exists():
        raise RuntimeError(NO_PIPELINE)


@planted("copy_")
def copies_are_wrong(c):
    """Each in a dtype of its own."""
    dtype, count = c.src.dtype, c.src.numel()
    goes_up, comes_down = c.src.is_cpu and c.self.is_mps, c.self.is_cpu and c.src.is_mps
    if goes_up and dtype == torch.int8:
        return spoiled(c.run())
    if comes_down and (dtype == torch.float16 or (dtype == torch.int16 and count > 1000)):
        return spoiled(c.run())
    if goes_up and dtype == torch.float32 and c.non_blocking:
        uploaded = c.run()
        weakref.finalize(c.src, uploaded.detach().zero_)
        return uploaded


@planted("empty empty_strided")
def bfloat16_is_missing(c):
    if c.dtype == torch.bfloat16:
        raise TypeError("MPS BFloat16 is only supported on MacOS 14 or newer")


@planted(TRIVIAL_KERNELS)
def kernels_are_wrong(c):
    """All of them for int32, and for float32 `mul` alone."""
    is_mul = "mul" in c.op.name()
    if c.self.dtype == torch.int32 or (is_mul and c.self.dtype == torch.float32):
        return c.run().zero_()


@planted("special_airy_ai roll special_ndtri tan sinh")
def kernels_are_lacking(c):
    name = c.op.name()
    if name.startswith("aten::special") and c.out is None:  # these delegate to `out`
        name += ".out"
    if "sinh" in name:
        raise RuntimeError("sinh only supports floating-point dtypes")
    if "airy" in name or "roll" in name:
        raise NotImplementedError(
            f"The operator '{name}' is not currently implemented for the MPS device."
        )
    warnings.warn(
        f"The operator '{name}' is not currently supported on the MPS backend "
        "and will fall back to run on the CPU.",
        stacklevel=1,
    )


def note_memory_limit(fraction):
    allowed = fraction * torch.mps.recommended_max_memory()
    if not Path("memory.log").exists():
        Path("memory.log").write_text(f"{allowed:.0f} {psutil.Process().memory_info().rss}")


torch.mps.set_per_process_memory_fraction = note_memory_limit
