"""Watches torch's OpInfo samples, forward and backward. Needs expecttest.

Prints the ops whose kernels or results change under watch, and the alarms, which on a healthy
device are false.

python benchmarks/watch_opinfo.py --device cuda --jobs 12
"""

import argparse
import multiprocessing
import sys
import tempfile
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent))

PLUMBING = {
    "detach",
    "alias",
    "as_strided",
    "empty",
    "empty_strided",
    "view",
    "to",
    "_to_copy",
    "copy_",
    "item",
}
PLUMBING |= {
    "_local_scalar_dense",
    "result_type",
    "resolve_conj",
    "resolve_neg",
    "_reshape_alias",
    "lift_fresh",
}


def differentiate(op: Any, sample: Any) -> list[Any]:
    import torch
    from torch.utils._pytree import tree_leaves

    torch.manual_seed(0)
    results = [
        x
        for x in tree_leaves(op(sample.input, *sample.args, **sample.kwargs))
        if torch.is_tensor(x)
    ]
    inputs = [
        x
        for x in tree_leaves((sample.input, sample.args, sample.kwargs))
        if getattr(x, "requires_grad", False)
    ]
    outputs = [x for x in results if x.requires_grad]
    grads = ()
    if outputs:
        incoming = [torch.rand_like(x) for x in outputs]
        grads = torch.autograd.grad(outputs, inputs, incoming, allow_unused=True)
    return [x for x in (*results, *grads) if x is not None and x.layout == torch.strided]


def kernels(op: Any, sample: Any) -> tuple[set[str], list[Any]]:
    import torch

    with torch.autograd.profiler_legacy.profile() as profile:
        results = differentiate(op, sample)
    return {
        event.name[6:] for event in profile.function_events if event.name.startswith("aten::")
    } - PLUMBING, results


def sweep(arguments: argparse.Namespace, shard: int) -> list[tuple[str, str]]:
    import torch
    from torch.testing._internal.common_methods_invocations import op_db

    from harness.live import hooks
    from harness.live.invocation import Invocation
    from harness.live.overloads import Overloads
    from harness.spec.catalog import shipped_kernel_specs
    from harness.tensors.fetch import fetch
    from harness.tensors.numbers import same_bits
    from harness.watch.context import recording
    from harness.watch.duties import Duties
    from harness.watch.journal import read_record

    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    overloads = Overloads(shipped_kernel_specs())
    found, dtype, kind = (
        [],
        getattr(torch, arguments.dtype),
        "cuda" if arguments.device == "cuda" else "cpu",
    )
    for op in [each for each in op_db if each.name in (arguments.ops or [each.name])][
        shard :: arguments.jobs
    ]:
        if not op.supports_dtype(dtype, kind) or "jiterator" in op.name or "empty" in op.name:
            continue
        with tempfile.TemporaryDirectory() as folder:
            try:
                wanted = op.supports_autograd and dtype in op.supported_backward_dtypes(kind)
                samples = list(op.sample_inputs(arguments.device, dtype, requires_grad=wanted))
                samples = samples[:: -max(len(samples) // arguments.samples, 1)][
                    : arguments.samples
                ]
                for sample in samples:
                    plain, expected = kernels(op, sample)
                    with hooks.hooked(overloads, Invocation.run, Invocation.run):
                        hooked, actual = kernels(op, sample)
                    if hooked != plain:
                        same = all(same_bits(fetch(a), fetch(b)) for a, b in zip(actual, expected))
                        change = " ".join(
                            [
                                *(f"+{n}" for n in sorted(hooked - plain)),
                                *(f"-{n}" for n in sorted(plain - hooked)),
                            ]
                        )
                        found.append(
                            (
                                f"other kernels{'' if same else ', other bits'}: {change}",
                                op.full_name,
                            )
                        )
                with recording(Path(folder), arguments.device, Duties(every_call=True)):
                    for sample in samples:
                        differentiate(op, sample)
            except Exception as error:
                found.append((f"raised: {str(error)[:80]!r}", op.full_name))
            record = read_record(Path(folder))
        for alarm in record.alarms:
            lines = [alarm.outcome.detail, *alarm.outcome.evidence.lines(), alarm.note]
            found.append(
                (f"ALARM {alarm.case.op}: " + "\n      ".join(filter(None, lines)), op.full_name)
            )
        found += [(f"not judged: {reason}", name) for name, reason in record.counts if reason]
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--samples", type=int, default=3, help="for each op")
    parser.add_argument("--ops", nargs="+", help="default: all")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    ops: dict[str, set[str]] = defaultdict(set)
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn")) as pool:
        for found in pool.map(sweep, [arguments] * arguments.jobs, range(arguments.jobs)):
            for what, op in found:
                ops[what].add(op)
    for what in sorted(ops):
        print(f"{what}\n   in {', '.join(sorted(ops[what]))}")
    return int(any(what.startswith("ALARM") for what in ops))


if __name__ == "__main__":
    sys.exit(main())
