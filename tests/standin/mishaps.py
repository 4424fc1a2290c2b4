"""Mishaps of a real device that are no bug in one kernel. They replay no report, and have no witness."""

import atexit
import os
import signal
import sys
import time
import warnings
from pathlib import Path

import torch
from standin.faults import abort, fault
from standin.kit import gapped


def mishap(op, kernels):
    return fault(0, op, kernels, None)


def first_time(name):
    """True once among all the processes that share the working folder."""
    try:
        Path(f"{name}.happened").touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def is_stepped(t):
    return t.dim() > 0 and t.stride(-1) == 2


@mishap("exp", "exp")
def gpu_fault_only_prints(c):
    if is_stepped(c.self):
        os.write(
            2,
            b"Error: command buffer exited with error status.\n\tInternal Error (0000000e:Internal Error)\n",
        )


def raise_at_next_synchronize(message):
    synchronize = torch._C._mps_deviceSynchronize

    def once():
        torch._C._mps_deviceSynchronize = synchronize
        raise getattr(torch, "AcceleratorError", RuntimeError)(message)

    torch._C._mps_deviceSynchronize = once


@mishap("nn.functional.embedding", "embedding")
def bad_index_raises_at_synchronize(c):
    if (c.indices >= len(c.weight)).any():
        raise_at_next_synchronize(
            f"index {len(c.weight)} is out of bounds: 0, range 0 to {len(c.weight)}"
        )
        return c.run(indices=c.indices * 0)


@mishap("ceil", "ceil")
def good_call_raises_at_synchronize(c):
    if is_stepped(c.self):
        raise_at_next_synchronize("index 9 is out of bounds")


@mishap("neg", "neg")
def crash_comes_three_calls_late(c, calls_left=[]):
    if is_stepped(c.self) and not calls_left and first_time("late"):
        calls_left += [True, False, False]
    elif calls_left and calls_left.pop():
        abort("command buffer was freed twice")


@mishap("neg", "neg")
def crash_at_exit(c):
    atexit.register(abort, "a graph outlived its device")


@mishap("mm", "mm")
def falls_back_with_one_warning(c, warned=[]):
    if not warned or torch.is_warn_always_enabled():
        warned.append(True)
        warnings.warn(
            "The operator 'aten::mm' is not currently supported on the MPS backend and will fall back to run on the CPU.",
            stacklevel=1,
        )


def flushed(t):
    if t.dtype not in (torch.float32, torch.bfloat16):
        return t
    return torch.where(t.abs() < torch.finfo(t.dtype).tiny, t * 0, t)


@mishap("ceil", "ceil exp")
def subnormals_are_flushed(c):
    if c.out is None:
        return c.run().copy_(flushed(c.run(self=flushed(c.self))))


@mishap("sum", "copy_ sum")
def empty_sum_reads_recycled_memory(c, freed={}):
    """Fresh memory is zeroed, so it shows only where a byte buffer of the result's size came and went before."""
    if c.src is not None:
        if c.src.dtype == torch.uint8 and c.src.is_cpu and c.src.dim() == 1:
            freed[c.src.nbytes] = c.src.clone()
    elif c.self.numel() == 0 and (result := c.run()).nbytes in freed and result.numel():
        return freed.pop(result.nbytes).view(result.dtype).view(result.shape).to("mps")


@mishap("exp", "exp copy_")
def gpu_stays_broken(c):
    if Path("broken.happened").exists():
        raise RuntimeError("Ignored (for causing prior/excessive GPU errors)")
    if c.src is None and gapped(c.self) and first_time("broken"):
        abort("the GPU has hung")


@mishap("exp", "exp")
def stderr_floods(c):
    if is_stepped(c.self):
        for _ in range(300):
            sys.stderr.write("noise " * 20_000)


@mishap("exp", "exp")
def memory_is_eaten(c, eaten=[]):
    while is_stepped(c.self) and len(eaten) < 100:
        eaten.append(bytearray(b"x") * 2**25)
        time.sleep(0.02)


@mishap("exp", "exp")
def kernel_hangs(c):
    if is_stepped(c.self):
        Path("hanging.happened").touch()
        time.sleep(3600)


@mishap("exp", "exp")
def child_is_killed(c):
    if is_stepped(c.self) and first_time("kill"):
        os.kill(os.getpid(), signal.SIGKILL)


@mishap("exp", "exp")
def worker_is_killed(c):
    if is_stepped(c.self) and first_time("kill"):
        os.kill(os.getppid(), signal.SIGKILL)


@mishap("exp", "exp sin cos neg")
def strided_input_hangs(c):
    if not c.self.is_contiguous():
        with open("hangs.log", "a") as log:
            print(c.self.dtype, file=log)
        time.sleep(3600)


@mishap("exp", "exp sin cos neg")
def four_ops_are_wrong(c):
    if c.self.is_floating_point():
        return c.run().mul_(1.5)


@mishap("copy_", "copy_")
def queued_copy_loses_its_tail(c):
    if c.non_blocking and c.self.device != c.src.device and c.self.dtype == torch.float16:
        c.run()[(-1,) * c.self.dim()] = 5
        return c.self


@mishap("exp", "exp")
def large_input_falls_back(c):
    if max(c.self.shape, default=0) > 1000:
        warnings.warn("'aten::exp' will fall back to run on the CPU.", stacklevel=1)


@mishap("exp", "exp")
def result_is_never_freed(c, kept=[]):
    kept.append(c.run())
    return kept[-1]


@mishap("sin", "sin")
def strided_call_leaks_on_the_host(c, kept=[]):
    if not c.self.is_contiguous():
        kept.append(bytearray(1024))


@mishap("tanh", "tanh")
def cache_fills_and_stops(c, kept=[]):
    if len(kept) < 40:
        kept.append(c.run())


@mishap("cos", "cos")
def heap_settles_slowly(c, kept=[]):
    if len(kept) < 250:
        kept.append(bytearray(600))
